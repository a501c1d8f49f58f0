"""The text of a row: its labels, with a space between separate numbers."""

from collections.abc import Sequence
from itertools import pairwise

from mnist_gui.recognition.config import SpacingConfig
from mnist_gui.recognition.segmentation import Segment
from trainer.label_set import DIGIT_LABELS, PUNCTUATION_LABELS, REJECT_LABEL

_DIGIT_LIKE_LABELS = frozenset((*DIGIT_LABELS, REJECT_LABEL))
_NUMBER_LABELS = _DIGIT_LIKE_LABELS | set(PUNCTUATION_LABELS)


def join_labels(labels: Sequence[str], segments: Sequence[Segment], config: SpacingConfig) -> str:
    """Return the text of a row. A gap within a number is a space if it is wide, also compared with the others."""
    if len(labels) == 1:
        return labels[0]
    gaps = [_measure_gap(left, right, config) for left, right in pairwise(segments)]
    pairs = list(pairwise(labels))
    number_gaps = sorted([gap for gap, pair in zip(gaps, pairs, strict=True) if _NUMBER_LABELS.issuperset(pair)])
    usual_gap = number_gaps[(len(number_gaps) - 1) // 3] if number_gaps else 0
    threshold = min(max(config.min_gap, config.min_gap_ratio * usual_gap), config.certain_gap)

    text = labels[0]
    for (left, right), gap, next_gap in zip(pairs, gaps, [*gaps[1:], gaps[-1]], strict=True):
        is_separate_number = left in _NUMBER_LABELS and right in _NUMBER_LABELS and gap > threshold
        # A minus that is far from the number before it and near the next one is the sign of that next one.
        is_sign = (
            left in _DIGIT_LIKE_LABELS
            and right == "-"
            and gap > max(config.certain_gap, config.min_sign_ratio * next_gap)
        )
        text += f" {right}" if is_separate_number or is_sign else right
    return text


def _measure_gap(left: Segment, right: Segment, config: SpacingConfig) -> float:
    """Return the gap in digit heights. A narrow symbol, such as a 1, counts as wider: writers leave it space."""
    height = max(left.guide.height, right.guide.height)
    widths = [max(segment.ink.width / height, config.min_symbol_width) for segment in (left, right)]
    return (right.ink.x - left.ink.x) / height - sum(widths) / 2
