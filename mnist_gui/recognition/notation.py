"""Detection of exponents and stacked fractions. Read as a plain row, they would give a wrong answer: 23 for 2³."""

from collections.abc import Sequence
from itertools import pairwise

from mnist_gui.recognition.components import Component
from mnist_gui.recognition.config import NotationConfig
from mnist_gui.recognition.rows import DecodedRow
from trainer.label_set import DIGIT_LABELS

EXPONENT_HINT = "Write a power as a product, such as 2×2×2"
FRACTION_HINT = "Write a fraction in one row, such as 1/2"


def find_notation_hint(
    row: DecodedRow, row_above: DecodedRow | None, strokes: Sequence[Component], config: NotationConfig
) -> str | None:
    """Return a hint if `row`, which ends in "=", is part of a two-dimensional expression, and otherwise None.

    Args:
        row: The row.
        row_above: The previous row, which may consist of this row's exponents.
        strokes: All ink of the page, with its skew corrected as in the rows.
        config: The thresholds.
    """
    bars = [stroke for stroke in strokes if stroke.width > config.min_bar_aspect * stroke.height]
    if any(_is_level(bar, row, config) and _has_operands(bar, strokes, config) for bar in bars):
        return FRACTION_HINT
    return EXPONENT_HINT if _has_exponent(row, row_above, config) else None


def _is_level(bar: Component, row: DecodedRow, config: NotationConfig) -> bool:
    """Whether `bar` is level with the center of the next symbol of `row`, as a fraction's is with an operator."""
    following = next((segment for segment in row.segments if segment.ink.x > bar.right), None)
    return following is not None and abs(bar.y - following.ink.y) < config.max_bar_offset * following.guide.height


def _has_operands(bar: Component, strokes: Sequence[Component], config: NotationConfig) -> bool:
    """Whether there is a tall stroke close above `bar`, and another close below it."""
    operands = [
        stroke
        for stroke in strokes
        if bar.left < stroke.x < bar.right and stroke.height > config.min_operand_aspect * min(stroke.width, bar.width)
    ]
    min_gap, max_gap = config.fraction_gap_range
    has_numerator = any(min_gap < (bar.y - stroke.bottom) / stroke.height < max_gap for stroke in operands)
    return has_numerator and any(min_gap < (stroke.top - bar.y) / stroke.height < max_gap for stroke in operands)


def _has_exponent(row: DecodedRow, row_above: DecodedRow | None, config: NotationConfig) -> bool:
    inks = [(symbol.label, segment.ink) for symbol, segment in zip(*row, strict=True)]
    for (label, base), (next_label, ink) in pairwise(inks):
        if _can_be_base(label) and next_label in DIGIT_LABELS and _is_raised(ink, base, config):
            return True
    # Exponents that are well above their bases form a row of their own, which holds nothing else.
    bases = [ink for label, ink in inks if _can_be_base(label)]
    return row_above is not None and all(
        any(_is_raised(segment.ink, base, config) for base in bases) for segment in row_above.segments
    )


def _can_be_base(label: str) -> bool:
    return label in DIGIT_LABELS or label == ")"


def _is_raised(ink: Component, base: Component, config: NotationConfig) -> bool:
    """Whether `ink` is smaller than `base`, and at its upper right."""
    min_depth, max_depth = (depth * base.height for depth in config.exponent_depth_range)
    return (
        base.x < ink.left < base.right + config.max_exponent_gap * base.height
        and ink.height < config.max_exponent_height * base.height
        and ink.top < base.top
        and min_depth < ink.bottom - base.top <= max_depth
    )
