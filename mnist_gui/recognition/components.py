"""Components: strokes with their bounding box. Layout and segmentation work on these boxes, not on points."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, batched, chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from trainer.arrays import Array, Stroke, Strokes
from trainer.ink.drawing import Drawing
from trainer.ink.packing import pack_strokes

_SAMPLE_FRACTIONS = np.linspace(0, 1, 24)  # Of a stroke's length.
_MAX_DISTANCE = 0.3
_MIN_DIGIT_ASPECT = 0.15  # Height over width. Even several joined digits are taller than this.

_get_merged_fields = attrgetter("strokes", "stroke_indices", "left", "top", "right", "bottom", "max_stroke_size")


@dataclass(slots=True, eq=False)
class Component:
    """One stroke, or several that are treated as a unit.

    Attributes:
        stroke_indices: The index of each of `strokes` in the drawing.
        is_fixed: Whether the user made this one symbol, so that it is neither merged nor cut.
        label: The label that the user gave it, if any.
    """

    strokes: tuple[Stroke, ...]
    stroke_indices: tuple[int, ...]
    left: float
    top: float
    right: float
    bottom: float
    max_stroke_size: float
    is_fixed: bool = False
    label: str | None = None
    width: float = field(init=False)
    height: float = field(init=False)
    size: float = field(init=False)
    x: float = field(init=False)
    y: float = field(init=False)

    def __post_init__(self) -> None:
        self.width, self.height = self.right - self.left, self.bottom - self.top
        self.size = max(self.width, self.height)
        self.x, self.y = (self.left + self.right) / 2, (self.top + self.bottom) / 2


def create_components(strokes: Strokes, stroke_indices: Sequence[int] | None = None) -> list[Component]:
    """Return one component for each of `strokes`, which must not be empty."""
    points, starts, _ = pack_strokes(strokes)
    corners = zip(
        np.minimum.reduceat(points, starts).tolist(), np.maximum.reduceat(points, starts).tolist(), strict=True
    )
    indices = stroke_indices or range(len(strokes))
    return [
        Component((stroke,), (index,), left, top, right, bottom, max(right - left, bottom - top))
        for stroke, index, ((left, top), (right, bottom)) in zip(strokes, indices, corners, strict=True)
    ]


def merge_components(components: Sequence[Component]) -> Component:
    """Return one component that holds the strokes of all `components`."""
    if len(components) == 1:
        return components[0]
    strokes, indices, lefts, tops, rights, bottoms, sizes = zip(*map(_get_merged_fields, components), strict=True)
    return Component(
        tuple(chain(*strokes)), tuple(chain(*indices)), min(lefts), min(tops), max(rights), max(bottoms), max(sizes)
    )


def find_components(drawing: Drawing) -> list[Component]:
    """Return one component for each of the drawing's groups, and one for each other stroke."""
    if not drawing.strokes:
        return []
    ungrouped = dict(enumerate(create_components(drawing.strokes)))
    grouped = []
    for stroke_indices, label in drawing.groups:
        group = merge_components([ungrouped.pop(index) for index in stroke_indices])
        grouped.append(replace(group, is_fixed=True, label=label))
    return [*ungrouped.values(), *grouped]


def estimate_writing_height(components: Sequence[Component]) -> float:
    """Return the height of a typical digit: the median height, weighted by height so that marks do not count."""
    ordered = sorted(components, key=lambda component: component.height)
    totals = list(accumulate([component.height for component in ordered]))
    median = ordered[bisect_left(totals, totals[-1] / 2)]
    if median.height > _MIN_DIGIT_ASPECT * median.width:
        return median.height
    return max([component.size for component in components]) or 1.0  # The ink has only bars and dots.


def measure_distances(pairs: Sequence[tuple[Component, Component]], units: Sequence[float]) -> list[float]:
    """Return the distance between the first strokes of each pair, in that pair's unit, up to `_MAX_DISTANCE`."""
    distances = [_MAX_DISTANCE] * len(pairs)
    near_indices = [index for index, pair in enumerate(pairs) if _measure_gap(*pair) < _MAX_DISTANCE * units[index]]
    if near_indices:
        strokes = [component.strokes[0] for index in near_indices for component in pairs[index]]
        samples = pack_strokes(strokes).resample_evenly(_SAMPLE_FRACTIONS)
        minima = abs(samples[::2, :, None] - samples[1::2, None]).min(axis=(1, 2))
        for index, minimum in zip(near_indices, minima.tolist(), strict=True):
            distances[index] = min(minimum / units[index], _MAX_DISTANCE)
    return distances


def _measure_gap(first: Component, second: Component) -> float:
    """Return the larger of the horizontal and the vertical gap between two bounding boxes."""
    return max(
        second.left - first.right, first.left - second.right, second.top - first.bottom, first.top - second.bottom
    )


class SlicedStroke(NamedTuple):
    """A stroke with an extra point wherever it crosses one of some vertical lines."""

    points: Stroke
    midpoints: Array  # The x of the middle of each line segment.

    def find_spans(self, left: float, right: float) -> list[tuple[int, int]]:
        """Return the index ranges of `points` that lie between two of the lines."""
        is_inside = np.concatenate([[False], (left <= self.midpoints) & (self.midpoints < right), [False]])
        edges = (is_inside[1:] != is_inside[:-1]).nonzero()[0].tolist()
        return [(start, end + 1) for start, end in batched(edges, 2, strict=True)]


def slice_stroke(stroke: Stroke, lines: Sequence[float]) -> SlicedStroke:
    """Insert the points at which `stroke` crosses the vertical `lines`."""
    x, indices = stroke[:, 0], np.arange(len(stroke))
    before, crossed = np.diff(x[:, None] < lines, axis=0).nonzero()
    crossings = before + (np.array(lines)[crossed] - x[before]) / (x[before + 1] - x[before])
    points = np.column_stack([np.interp(np.union1d(indices, crossings), indices, axis) for axis in stroke.T])
    return SlicedStroke(points, (points[:-1, 0] + points[1:, 0]) / 2 if len(points) > 1 else x)


def clip_strokes(strokes: Strokes, left: float, right: float) -> list[Stroke]:
    """Return the parts of `strokes` whose x lies between `left` and `right`, cut exactly at those lines."""
    parts = []
    for stroke in strokes:
        slices = slice_stroke(stroke, [left, right])
        parts += [slices.points[start:end] for start, end in slices.find_spans(left, right)]
    return parts
