"""From a drawing to its rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise, product
from typing import NamedTuple

from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.components import (
    Component,
    estimate_writing_height,
    find_components,
    measure_distances,
    merge_components,
)
from mnist_gui.recognition.config import LayoutConfig, RecognitionConfig
from mnist_gui.recognition.layout import find_rows, remove_frames
from mnist_gui.recognition.skew import estimate_skew
from trainer.arrays import Glyph
from trainer.ink.drawing import Drawing, StrokeGroup
from trainer.ink.rasterization import rasterize_batch, rotate_strokes
from trainer.label_set import REJECT_LABEL


class RowInput(NamedTuple):
    """One row of a page, ready for segmentation."""

    components: list[Component]
    is_traced: bool
    glyph: Glyph | None = None  # Set if the row is one symbol that came as a 28×28 image.
    row_index: int = 0
    skew: float = 0.0  # The angle by which the components were rotated back.


class _Prediction(NamedTuple):
    label: str
    is_confident: bool  # And not rejected.


def split_page(drawing: Drawing, classifier: Classifier, config: RecognitionConfig, *, single: bool) -> list[RowInput]:
    """Return the rows of `drawing` from top to bottom. With `single`, all its ink is one symbol."""
    is_numeric = classifier.labels.is_numeric
    if any(group.label is not None and group.label not in classifier.labels.names for group in drawing.groups):
        drawing = replace(drawing, groups=tuple(StrokeGroup(group.stroke_indices) for group in drawing.groups))
    components = find_components(drawing)
    if not components:
        return []
    if single or drawing.glyph is not None:
        ink = merge_components(remove_specks(components, config.layout) if is_numeric else components)
        label = next((component.label for component in components if component.label), None)
        return [RowInput([replace(ink, is_fixed=True, label=label)], drawing.is_traced, drawing.glyph)]

    if is_numeric:
        components = remove_frames(components, config.layout)
    if skew := estimate_skew(components, config.skew):
        kept_indices = {component.stroke_indices for component in components}
        rotated = find_components(replace(drawing, strokes=rotate_strokes(drawing.strokes, -skew)))
        components = [component for component in rotated if component.stroke_indices in kept_indices]
    rows = find_rows(components, config.layout, is_numeric=is_numeric)
    rows = _merge_stacked_rows(rows, classifier, config.layout)
    if is_numeric and not drawing.is_traced and _is_one_figure(rows, config.layout):
        rows = [list(chain.from_iterable(rows))]
    return [RowInput(row, drawing.is_traced, row_index=index, skew=skew) for index, row in enumerate(rows)]


def remove_specks(components: list[Component], config: LayoutConfig) -> list[Component]:
    """Drop stray dots from the ink of one symbol. Without a tall stroke, as in ÷, the dots are part of the symbol."""
    height = estimate_writing_height(components)
    if all(component.height < config.min_anchor_height * height for component in components):
        return components
    min_size = config.max_speck_size * height
    return [component for component in components if component.size >= min_size or component.is_fixed]


def _is_one_figure(rows: list[list[Component]], config: LayoutConfig) -> bool:
    """Whether a few strokes form rows that all touch, which is a doodle more often than writing."""
    components = list(chain.from_iterable(rows))
    if len(rows) < 2 or len(components) > config.max_figure_strokes:
        return False
    height = estimate_writing_height(components)
    pair_lists = [list(product(upper_row, lower_row)) for upper_row, lower_row in pairwise(rows)]
    return all(
        min(measure_distances(pairs, [height] * len(pairs))) < config.max_touching_distance for pairs in pair_lists
    )


def _merge_stacked_rows(
    rows: list[list[Component]], classifier: Classifier, config: LayoutConfig
) -> list[list[Component]]:
    """Merge rows that are the upper and lower part of one symbol, such as the rings of an 8 or the parts of a "!"."""
    is_stacked = _is_stacked_digit if classifier.labels.is_numeric else _is_stacked_custom_symbol
    merged = rows[:1]
    for row in rows[1:]:
        if is_stacked(merged[-1], row, classifier, config):
            merged[-1] = merged[-1] + row
        else:
            merged.append(row)
    return merged


def _is_stacked_digit(
    upper_row: list[Component], lower_row: list[Component], classifier: Classifier, config: LayoutConfig
) -> bool:
    """Whether one row is a lone stroke that completes a digit in the other."""
    if len(upper_row) > 1 and len(lower_row) > 1:
        return False
    larger_row = max(upper_row, lower_row, key=len)
    max_height = config.max_stacked_height * max([component.height for component in larger_row])
    for pair in [(upper, lower) for upper in upper_row for lower in lower_row]:
        (upper, lower), ink = pair, merge_components(pair)
        is_adjacent = lower.top - upper.bottom < config.max_stacked_gap * max(upper.size, lower.size)
        is_aligned = ink.width < upper.width + lower.width + config.max_stacked_gap * ink.height
        fits_row = len(larger_row) == 1 or ink.height <= max_height
        if is_adjacent and is_aligned and fits_row and not (upper.is_fixed or lower.is_fixed):
            whole, *parts = _classify_components([ink, *pair], classifier, config)
            has_bar = any(part.width > config.min_bar_aspect * part.height for part in pair)
            # A 7 above a 1 also looks like a 7, and two lines like a 1, so those are not merged.
            if whole.is_confident and (has_bar or whole.label not in ["1", *[part.label for part in parts]]):
                return True
    return False


def _is_stacked_custom_symbol(
    upper_row: list[Component], lower_row: list[Component], classifier: Classifier, config: LayoutConfig
) -> bool:
    """Whether two short rows read as a symbol together, and not both apart."""
    components = upper_row + lower_row
    if len(components) > config.max_custom_strokes or any(component.is_fixed for component in components):
        return False
    inks = [merge_components(row) for row in (components, upper_row, lower_row)]
    whole, *parts = _classify_components(inks, classifier, config)
    has_dot = any(ink.size < config.max_speck_size * inks[0].size for ink in inks)
    return whole.is_confident and (has_dot or not all(part.is_confident for part in parts))


def _classify_components(inks: Sequence[Component], classifier: Classifier, config: LayoutConfig) -> list[_Prediction]:
    scores = classifier.compute_scores(rasterize_batch([ink.strokes for ink in inks]))
    labels = [classifier.labels.names[index] for index in scores.argmax(axis=1)]
    return [
        _Prediction(label, label != REJECT_LABEL and score > config.min_stacked_score)
        for label, score in zip(labels, scores.max(axis=1).tolist(), strict=True)
    ]
