"""Over-segmentation of a row: every run of adjacent strokes that might be one symbol.

The strokes are sorted by x, and a logistic regression scores the cut between each two. Strokes that certainly belong
together form a piece. A segment is a run of pieces, and the decoder selects segments that cover each piece once.
"""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from mnist_gui.recognition.components import Component, estimate_writing_height, measure_distances, merge_components
from mnist_gui.recognition.config import SegmentationConfig

_MAX_GAP = 1.0


class Guide(NamedTuple):
    """The center line and the digit height of a row, at one x."""

    y: float
    height: float


class CutFeatures(NamedTuple):
    """The evidence on whether two adjacent strokes belong to different symbols. Lengths are in digit heights."""

    bias: float
    gap: float  # Horizontal; negative if the strokes overlap.
    overlap: float  # As a fraction of the narrower stroke.
    center_distance: float
    log_distance: float  # Between the nearest points.
    shorter_height: float
    taller_height: float
    flatness: float  # Of the shorter stroke: 1 for a bar.
    baseline_mark: float  # 1 if the shorter stroke is small and low, as a decimal mark is.
    stacked_marks: float  # 1 if both strokes are short and one is above the other, as in =, ÷ and a colon.
    tall_pair: float  # 1 if both strokes are nearly as tall as a digit.


@dataclass(slots=True, eq=False)
class Segment:
    """The pieces from `start` up to `end`, as a candidate symbol.

    `cut_score` is the log-odds of joining those pieces, against cutting between them.
    """

    start: int
    end: int
    ink: Component
    guide: Guide
    cut_score: float = 0.0
    clearance: float = 0.0  # The smaller of the gaps to the strokes on either side, in digit heights.
    gap_difference: float = 0.0  # Between those two gaps.
    is_traced: bool = False
    is_plausible: bool = True  # False if the segment can only be "?".


class _Piece(NamedTuple):
    ink: Component
    guide: Guide
    cut_logit: float  # This and `gap` describe the cut before the piece.
    gap: float
    is_dot: bool


class OrderedRow(NamedTuple):
    components: list[Component]  # From left to right.
    guides: list[Guide]  # One for each component.


def order_row(components: Sequence[Component], config: SegmentationConfig, *, is_numeric: bool = True) -> OrderedRow:
    """Sort a row by x, estimate the guide at each stroke, and remove dots that lie over or under a digit."""
    height = estimate_writing_height(components)
    ordered = sorted(components, key=_get_sort_key)
    tall = [component for component in ordered if component.height >= config.min_tall_height * height]
    tall = [part for index, part in enumerate(tall) if not (index and _hangs_below(part, tall[index - 1], config))]
    tall_keys = [_get_sort_key(component) for component in tall]
    row = OrderedRow([], [])
    for component in ordered:
        index = bisect(tall_keys, _get_sort_key(component))
        neighbors = tall[max(index - config.neighbor_count - 1, 0) : index + config.neighbor_count]
        nearest = tall[max(index - 2, 0) : index + 1]
        guide = _estimate_guide(neighbors, nearest) if neighbors else Guide(component.y, height)
        if not (is_numeric and _is_speck(component, guide, neighbors, ordered, config)):
            row.components.append(component)
            row.guides.append(guide)
    return row


def measure_cuts(row: OrderedRow) -> list[CutFeatures]:
    """Return the features of the cut after each component but the last.

    The constants here define the features, so `parameters.json` must be fitted again if they change.
    """
    components, guides, pairs, units = row.components, row.guides[:-1], [], []
    for index, guide in enumerate(guides):
        before, after = components[max(index - 2, 0) : index + 1], components[index + 1 : index + 4]
        # A bar or a dot may be adjacent in the order, while the strokes that decide the cut are one further on.
        left, right = max(before, key=attrgetter("right")), min(after, key=attrgetter("left"))
        pairs.append((left, right))
        units.append(max(min(guide.height, 1.2 * max(left.size, right.size)), 0.5 * guide.height))
    return list(map(_measure_cut, pairs, guides, units, measure_distances(pairs, units), strict=True))


def _measure_cut(pair: tuple[Component, Component], guide: Guide, unit: float, distance: float) -> CutFeatures:
    """Gaps are relative to `unit`, which follows the size of the strokes beside the cut."""
    left, right = pair
    shorter, taller = (left, right) if left.height < right.height else (right, left)
    gap = (right.left - left.right) / unit
    is_small, is_low = shorter.size < 0.45 * guide.height, shorter.y > guide.y + 0.25 * guide.height
    return CutFeatures(
        bias=1.0,
        gap=min(max(gap, -0.6), _MAX_GAP),
        overlap=min(max(-gap / (min(left.width, right.width) / unit + 0.1), 0), 1.5),
        center_distance=min((right.x - left.x) / unit, 1.5),
        log_distance=math.log(distance + 0.03),
        shorter_height=min(shorter.height / guide.height, 1.2),
        taller_height=min(taller.height / guide.height, 1.2),
        flatness=float(shorter.width > 1.5 * shorter.height and shorter.width > 0.2 * guide.height),
        baseline_mark=float(is_small and is_low and taller.height > 0.6 * guide.height),
        stacked_marks=float(taller.height < 0.35 * guide.height and abs(right.x - left.x) < 0.25 * guide.height),
        tall_pair=float(shorter.height > 0.7 * guide.height),
    )


def find_segments(
    row: OrderedRow,
    cut_weights: Mapping[str, float],
    config: SegmentationConfig,
    *,
    is_numeric: bool = True,
    is_traced: bool = False,
) -> list[Segment]:
    """Return the candidate symbols of a row, in order of `start`.

    Args:
        row: The result of `order_row`.
        cut_weights: The weight of each field of `CutFeatures`.
        config: The thresholds.
        is_numeric: Whether a dot or a comma is kept apart from the tall strokes beside it.
        is_traced: Whether the strokes were traced from an image.
    """
    pieces = _find_pieces(row, cut_weights, config, is_numeric=is_numeric)

    def create_segment(start: int, end: int, *, is_plausible: bool = True) -> Segment:
        run = pieces[start:end]
        cut_score = -sum([piece.cut_logit for piece in run[1:]])
        clearance, wider_gap = sorted((run[0].gap, pieces[end].gap if end < len(pieces) else _MAX_GAP))
        ink = merge_components([piece.ink for piece in run])
        return Segment(
            start, end, ink, run[0].guide, cut_score, clearance, wider_gap - clearance, is_traced, is_plausible
        )

    segments = []
    for start in range(len(pieces)):
        segments.append(create_segment(start, start + 1))
        for end in range(start + 2, min(start + config.max_pieces, len(pieces)) + 1):
            if not _can_join(pieces[start:end], config):
                break
            segments.append(create_segment(start, end))

    # Ink without a clear gap may be one doodle, whatever its size and stroke count.
    has_whole_row = any(segment.end - segment.start == len(pieces) for segment in segments)
    if not has_whole_row and all(piece.cut_logit < config.max_doodle_logit for piece in pieces[1:]):
        segments.insert(0, create_segment(0, len(pieces), is_plausible=False))
    return segments


def _find_pieces(
    row: OrderedRow, cut_weights: Mapping[str, float], config: SegmentationConfig, *, is_numeric: bool
) -> list[_Piece]:
    weights, cuts = [cut_weights[name] for name in CutFeatures._fields], measure_cuts(row)
    logits = [math.inf, *(min(math.sumprod(weights, cut), config.max_cut_logit) for cut in cuts)]
    gaps = [_MAX_GAP, *(cut.gap for cut in cuts)]
    is_detached = [True, *(cut.log_distance > math.log(config.min_comma_distance) for cut in cuts), True]
    pieces: list[_Piece] = []
    follows_mark = False
    for ink, guide, logit, gap, sides in zip(
        row.components, row.guides, logits, gaps, pairwise(is_detached), strict=True
    ):
        is_dot = is_numeric and ink.size < config.max_dot_size * guide.height
        is_mark = is_numeric and all(sides) and _is_decimal_mark(ink, guide, config)
        if not pieces or ink.is_fixed or pieces[-1].ink.is_fixed:
            logit = math.inf
        elif is_mark or follows_mark:
            logit = max(logit, config.min_mark_logit)
        if logit < config.certain_join_logit and not (is_dot or pieces[-1].is_dot):
            pieces[-1] = pieces[-1]._replace(ink=merge_components([pieces[-1].ink, ink]))
        else:
            pieces.append(_Piece(ink, guide, max(logit, config.certain_join_logit), gap, is_dot))
        follows_mark = is_mark
    return pieces


def _can_join(pieces: Sequence[_Piece], config: SegmentationConfig) -> bool:
    height = pieces[0].guide.height
    is_tall = any(piece.ink.height > config.min_tall_height * height for piece in pieces)
    return (
        pieces[-1].cut_logit <= config.certain_cut_logit
        and pieces[-1].ink.right - pieces[0].ink.left <= config.max_width * height
        and not (is_tall and any(piece.is_dot for piece in pieces))
    )


def _hangs_below(component: Component, previous: Component, config: SegmentationConfig) -> bool:
    """Whether `component` starts in the lower half of `previous` and ends well below it, as a long comma does."""
    return component.top > previous.y and component.bottom > previous.bottom + config.min_descent * previous.height


def _get_sort_key(component: Component) -> float:
    """The center, except that a bar is sorted by its left part: that of a 5 may reach over the next digit."""
    return component.left + (0.3 if component.width > 2 * component.height else 0.5) * component.width


def _estimate_guide(neighbors: list[Component], nearest: list[Component]) -> Guide:
    """The `nearest` of the `neighbors` count for half, so that the guide follows writing that changes size."""
    centers, heights = [], []
    for group in (neighbors, nearest):
        group_heights = [part.height for part in group]
        centers.append(math.sumprod([part.y for part in group], group_heights) / sum(group_heights))
        heights.append(sorted(group_heights)[len(group) // 2])
    return Guide(sum(centers) / 2, sum(heights) / 2)


def _is_decimal_mark(component: Component, guide: Guide, config: SegmentationConfig) -> bool:
    """Whether `component` is a large point on the baseline, or an upright stroke that hangs from it like a comma."""
    offset = (component.y - guide.y) / guide.height
    is_point = offset > config.baseline_range[0] and component.size < config.max_point_size * guide.height
    is_upright = component.width < component.height < config.max_comma_height * guide.height
    return is_point or (is_upright and offset > config.min_comma_offset)


def _is_speck(
    component: Component, guide: Guide, neighbors: list[Component], row: list[Component], config: SegmentationConfig
) -> bool:
    """Whether `component` is a dot within the width of a tall stroke, off the baseline and not part of ÷ or a colon."""
    if component.size >= config.max_dot_size * guide.height or component.is_fixed:
        return False
    if config.baseline_range[0] < (component.y - guide.y) / guide.height < config.baseline_range[1]:
        return False
    if not any(neighbor.left <= component.x <= neighbor.right for neighbor in neighbors):
        return False
    index = bisect(row, _get_sort_key(component), key=_get_sort_key)
    return not any(
        other is not component
        and other.height < config.max_partner_height * guide.height
        and abs(other.x - component.x) < config.max_partner_distance * guide.height
        for other in row[max(index - 3, 0) : index + 2]
    )
