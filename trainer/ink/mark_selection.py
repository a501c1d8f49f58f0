"""Decide which marks are writing.

The marks that look most like handwriting define a reference: the pen's contrast and width, and the writing's height.
Every other mark is kept if it matches the reference, and needs to match less the nearer it is to kept marks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from trainer.arrays import Array
from trainer.ink.mark_scoring import MarkTable
from trainer.ink.marks import Mark

type DigitScorer = Callable[[Sequence[Mark]], Array]
"""Returns, for each mark, the probability that it is a digit."""


@dataclass(frozen=True)
class SelectionConfig:
    """Chosen on the photos and scans in docs/measurements.md, and on altered copies of them.

    Sizes and distances are in writing heights, and contrasts and widths are relative to the reference.
    A tolerance is the largest ratio to the reference, in either direction.
    """

    min_quality: float = 0.35
    high_quality: float = 0.8
    min_cleanness: float = 0.2
    straight_weight: float = 0.25  # Any straight edge or crease resembles a 1.
    max_straight_height: float = 80.0  # In pixels.
    non_digit_weight: float = 0.15
    height_exponent: float = 0.8  # Handwriting is larger than the print on the same page.
    max_scored_count: int = 60
    min_strict_score: float = 0.5  # An image has writing if one mark reaches this,
    min_confidence: float = 0.75  # or if its three best digits together reach this.
    max_distractor_count: int = 6  # Among more ignored marks of its size, weaker writing is part of a scene.

    pen_tolerance: float = 1.5
    height_tolerance: float = 1.8
    paper_tolerance: float = 3.2
    texture_tolerance: float = 2.0
    texture_margin: float = 0.035
    width_tolerance: float = 2.2
    max_height: float = 3.0
    min_seed_size: float = 0.45
    min_seed_contrast: float = 0.5
    max_border_contact: float = 0.3  # A mark that runs further along the border is the edge of the sheet.

    min_row_contrast: float = 0.35
    max_row_width: float = 3.5  # A symbol that was written over is wider.
    max_row_gap: float = 3.0
    max_row_offset: float = 0.75
    min_cropped_height: float = 0.6
    max_fragment_gap: float = 0.12
    max_fragment_size: float = 0.6
    min_fragment_contrast: float = 0.25

    max_dot_size: float = 0.2
    max_dot_gap: float = 0.7
    min_dot_contrast: float = 0.6
    min_leading_dot_contrast: float = 0.8
    min_leading_dot_width: float = 1.1
    min_dot_width: float = 0.85

    min_enclosed_height: float = 0.3  # Relative to the frame around it.


CONFIG = SelectionConfig()
_UNSCORED_PROBABILITY = 0.5
_SHORT_ROW_LENGTH = 3


class Selection(NamedTuple):
    """The marks that are writing, the distinct ones that are not, and how many clear digits there are (0 to 3)."""

    writing: list[Mark]
    ignored: list[Mark]
    confidence: float


class _Reference(NamedTuple):
    contrast: float
    line_width: float
    height: float
    paper_brightness: float
    texture: float


def select_writing(marks: Sequence[Mark], score_digits: DigitScorer | None = None) -> Selection | None:
    """Split `marks` into writing and clutter. Return None if there is no writing.

    Args:
        marks: The components of one image.
        score_digits: The classifier, if the writing is rows of digits. Without it, the writing may be any figure.
    """
    if not marks:
        return None
    table = MarkTable(marks)
    salience = (
        table.quality * table.contrast**2 * np.sqrt(table.paper_brightness) * table.height**CONFIG.height_exponent
    )
    is_frame = _find_frames(table) if score_digits else np.zeros(len(table), bool)
    salience[is_frame | (table.quality < CONFIG.min_quality)] = 0
    if not salience.any():
        return None
    probabilities = np.full(len(table), _UNSCORED_PROBABILITY)
    if score_digits:
        scored = _find_largest(salience)
        probabilities[scored] = score_digits([marks[index] for index in scored])
    weights = np.interp(table.curvature, (0, 1), (CONFIG.straight_weight, 1))
    weights *= np.interp(probabilities, (0, 1), (CONFIG.non_digit_weight, 1))

    # A long straight line is more likely the edge of the sheet than a large 1.
    length_discounts = np.minimum(CONFIG.max_straight_height / table.height, 1) ** (1.5 * (1 - table.curvature))
    reference, members = _find_reference(table, salience * weights * length_discounts)
    strict_scores = np.array([table.score_strictly(index, probabilities[index]) for index in members])
    confidence = float(np.sort(strict_scores * weights[members])[-_SHORT_ROW_LENGTH:].sum())
    if strict_scores.max() < CONFIG.min_strict_score and confidence < CONFIG.min_confidence:
        return None
    if score_digits:
        is_digit = (probabilities >= _UNSCORED_PROBABILITY) & (table.curvature > 0.5)
        is_seed = _find_seeds(table, reference, is_digit, members[0]) & ~is_frame
        is_on_paper = _match_paper(table, reference, is_seed) & ~is_frame
        is_kept = _grow_rows(table, reference, is_seed, is_digit, is_on_paper)
        is_kept |= _find_dots(table, reference, is_kept, is_on_paper)
    else:
        is_kept = _select_figure(table, reference, members)
    is_ignored = ~is_kept & (table.contrast >= CONFIG.min_row_contrast * reference.contrast)
    distractor_count = np.count_nonzero(is_ignored & (table.size >= CONFIG.min_seed_size * reference.height))
    if confidence < CONFIG.min_confidence and distractor_count > CONFIG.max_distractor_count:
        return None
    return Selection(list(compress(marks, is_kept)), list(compress(marks, is_ignored)), confidence)


def _find_largest(values: Array) -> Array:
    """Return the indices of the largest positive `values`, largest first."""
    return np.argsort(-values)[: min(np.count_nonzero(values), CONFIG.max_scored_count)]


def _is_within(values: Array, reference: Array | float, tolerance: float) -> Array:
    return np.asarray((values <= tolerance * reference) & (tolerance * values >= reference))


def _find_frames(table: MarkTable) -> Array:
    """Return whether each mark is a box or a circle that was drawn around another."""
    is_frame = np.zeros(len(table), bool)
    for index in _find_largest(table.thickness * (table.curvature == 1)):
        is_enclosed = (
            (table.low > table.low[index]).all(axis=1)
            & (table.high < table.high[index]).all(axis=1)
            & (table.height >= CONFIG.min_enclosed_height * table.height[index])
            & (table.contrast >= CONFIG.min_seed_contrast * table.contrast[index])
        )
        mask = table.marks[index].mask
        for x, y in (table.center[is_enclosed] - table.low[index]).astype(int):
            is_frame[index] |= all(ray.any() for ray in (mask[y, :x], mask[y, x:], mask[:y, x], mask[y:, x]))
    return is_frame


def _find_reference(table: MarkTable, evidence: Array) -> tuple[_Reference, Array]:
    """Return the style of the group of similar marks with the most `evidence`, and its members' indices, best first."""
    candidates = _find_largest(evidence)[:, None]
    is_similar = (
        _is_within(table.contrast, table.contrast[candidates], CONFIG.pen_tolerance)
        & _is_within(table.line_width, table.line_width[candidates], CONFIG.pen_tolerance)
        & _is_within(table.height, table.height[candidates], CONFIG.height_tolerance)
    )
    # Squares let a few distinct digits outweigh many weak marks, such as print that shows through the paper.
    members = _find_largest(evidence * is_similar[(is_similar @ evidence**2).argmax()])
    medians = (
        float(np.quantile(values[members], 0.5, weights=evidence[members], method="inverted_cdf"))
        for values in (table.contrast, table.line_width, table.height, table.paper_brightness, table.texture)
    )
    return _Reference(*medians), members


def _match_pen(table: MarkTable, reference: _Reference) -> Array:
    """Return whether each mark has the reference's contrast and width, on clean and even paper."""
    return np.asarray(
        _is_within(table.contrast, reference.contrast, CONFIG.pen_tolerance)
        & _is_within(table.line_width, reference.line_width, CONFIG.pen_tolerance)
        & (table.cleanness * table.evenness >= CONFIG.high_quality)
    )


def _match_texture(table: MarkTable, reference: _Reference) -> Array:
    """Return whether the paper around each mark is about as smooth as the reference's."""
    limit = CONFIG.texture_tolerance * reference.texture + CONFIG.texture_margin * reference.contrast
    return np.asarray(table.texture <= limit)


def _match_region(table: MarkTable, writing: Array) -> Array:
    """Return whether each mark shares a smoothly lit region with one that `writing` indexes."""
    return np.asarray(np.isin(table.paper_region, table.paper_region[writing]) & (table.paper_region > 0))


def _match_paper(table: MarkTable, reference: _Reference, writing: Array) -> Array:
    """Return whether each mark lies on the same sheet as those that `writing` indexes.

    Beyond an edge, which may be that of a shadow or that of the sheet, a mark must match the pen.
    """
    is_in_region = (
        _match_region(table, writing)
        & (table.line_width <= CONFIG.max_row_width * reference.line_width)
        & (table.cleanness * table.evenness >= CONFIG.min_cleanness)
    )
    is_shadowed = (
        _is_within(table.contrast, reference.contrast, CONFIG.pen_tolerance)
        & (table.line_width <= CONFIG.pen_tolerance * reference.line_width)
        & (table.cleanness >= CONFIG.high_quality)
        & (table.evenness >= CONFIG.min_cleanness)
    )
    is_large = table.size >= CONFIG.min_seed_size * reference.height
    for index in np.flatnonzero(is_shadowed & is_large & ~is_in_region).tolist():
        is_shadowed[index] = table.score_strictly(index, _UNSCORED_PROBABILITY) >= CONFIG.min_strict_score
    return np.asarray((is_in_region | is_shadowed) & _match_texture(table, reference))


def _match_dot(table: MarkTable, reference: _Reference) -> Array:
    is_small = table.size < CONFIG.max_dot_size * reference.height
    return np.asarray((is_small & (table.elongation < 1)) | (table.elongation < CONFIG.min_quality))


def _find_seeds(table: MarkTable, reference: _Reference, is_digit: Array, best_index: int) -> Array:
    """Return whether each mark is writing even if it stands alone, as mark `best_index` is."""
    is_plausible = (
        (table.size >= CONFIG.min_seed_size * reference.height)
        & (table.height <= CONFIG.max_height * reference.height)
        & (table.contrast >= CONFIG.min_seed_contrast * reference.contrast)
        & _is_within(table.line_width, reference.line_width, CONFIG.width_tolerance)
        & _is_within(table.paper_brightness, reference.paper_brightness, CONFIG.paper_tolerance)
        & (table.quality >= CONFIG.min_quality)
        & _match_texture(table, reference)
    )
    is_same_pen = _match_pen(table, reference) & (table.quality >= CONFIG.high_quality) & (table.border_contact == 0)
    is_same_height = _is_within(table.height, reference.height, CONFIG.height_tolerance)
    is_seed = np.arange(len(table)) == best_index
    is_similar = is_plausible & is_same_pen & (is_same_height | is_digit)
    # A clear digit of the same height may come from another pen, or lie in a shadow.
    for index in np.flatnonzero(is_plausible & is_same_height & is_digit).tolist():
        if not is_seed[index] and table.score_strictly(index, 1.0) >= CONFIG.min_strict_score:
            is_seed[index] = True
    return np.asarray(is_seed | (is_similar & _match_region(table, is_seed)))


def _grow_rows(table: MarkTable, reference: _Reference, is_seed: Array, is_digit: Array, is_on_paper: Array) -> Array:
    """Add to the seeds the symbols in their rows and the fragments beside them, repeatedly."""
    contrast, size = table.contrast / reference.contrast, table.size / reference.height
    is_same_pen, is_inside = _match_pen(table, reference), table.border_contact == 0
    is_stroke = is_on_paper & ~_match_dot(table, reference)
    is_stroke &= table.height <= CONFIG.max_height * reference.height

    is_cropped = is_same_pen & ~is_inside & (table.height >= CONFIG.min_cropped_height * reference.height)
    is_tight_crop = (is_cropped & is_digit & _is_within(table.height, reference.height, CONFIG.pen_tolerance)).any()
    is_off_border = table.border_contact <= CONFIG.max_border_contact
    is_symbol = (
        is_stroke
        & (contrast >= CONFIG.min_row_contrast)
        & (size >= CONFIG.max_dot_size)
        & (table.line_width >= reference.line_width / CONFIG.width_tolerance)
        & (is_inside | (is_cropped & (is_off_border | is_tight_crop)))
    )
    is_faint_fragment = is_inside & (contrast >= CONFIG.min_fragment_contrast) & (size <= CONFIG.max_fragment_size)
    is_fragment = is_stroke & is_off_border & (is_same_pen | is_faint_fragment)

    is_kept, queue = is_seed.copy(), np.flatnonzero(is_seed).tolist()
    while queue:
        index = queue.pop()
        is_adjacent = table.measure_gaps(index).max(axis=1) <= CONFIG.max_fragment_gap * reference.height
        is_in_row = _find_row_neighbors(table, reference, index, CONFIG.max_row_gap)
        is_new = ~is_kept & ((is_symbol & is_in_row) | (is_fragment & is_adjacent))
        is_kept |= is_new
        queue += np.flatnonzero(is_new & is_symbol).tolist()
    return is_kept


def _find_row_neighbors(table: MarkTable, reference: _Reference, index: int, max_gap: float) -> Array:
    """Return whether each mark is level with mark `index`, and at most `max_gap` writing heights beside it."""
    offsets = abs(table.center[:, 1] - table.center[index, 1]) / max(table.height[index], reference.height)
    is_near = table.measure_gaps(index)[:, 0] <= max_gap * reference.height
    return np.asarray(is_near & (offsets <= CONFIG.max_row_offset))


def _find_dots(table: MarkTable, reference: _Reference, is_kept: Array, is_on_paper: Array) -> Array:
    """Return whether each mark is a dot of the same pen that precedes a kept symbol, as a decimal point does."""
    is_dot = (
        _match_dot(table, reference)
        & is_on_paper
        & (table.contrast >= CONFIG.min_dot_contrast * reference.contrast)
        & (table.thickness >= CONFIG.min_dot_width * reference.line_width)
        & (table.border_contact == 0)
    )
    for index in np.flatnonzero(is_dot).tolist():
        x = table.center[is_kept & _find_row_neighbors(table, reference, index, CONFIG.max_dot_gap), 0]
        is_bold = table.contrast[index] >= CONFIG.min_leading_dot_contrast * reference.contrast
        is_bold &= table.thickness[index] >= CONFIG.min_leading_dot_width * reference.line_width
        is_dot[index] = (x >= table.center[index, 0]).any() and (is_bold or (x <= table.center[index, 0]).any())
    return np.asarray(is_dot)


def _select_figure(table: MarkTable, reference: _Reference, members: Array) -> Array:
    """Keep every mark of the reference's pen that is large, or near one of its `members`."""
    is_near = np.zeros(len(table), bool)
    for index in members:
        is_near |= table.measure_gaps(index).max(axis=1) <= CONFIG.max_dot_gap * table.size[index]
    is_large = (table.size >= CONFIG.min_seed_size * reference.height) & (table.quality >= CONFIG.high_quality)
    is_kept = (is_near | is_large) & _match_paper(table, reference, members)
    is_kept &= table.contrast >= CONFIG.min_seed_contrast * reference.contrast
    is_kept &= table.border_contact <= CONFIG.max_border_contact
    is_kept[members] = True
    return np.asarray(is_kept)
