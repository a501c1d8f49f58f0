"""The features that rasterization discards: a segment's size and position in its row, and the path of the pen."""

from collections.abc import Sequence
from operator import attrgetter
from statistics import median, median_low
from typing import NamedTuple

import numpy as np

from mnist_gui.recognition.pen_path import extract_path_features
from mnist_gui.recognition.segmentation import Segment
from trainer.arrays import Array
from trainer.ink.packing import pack_strokes
from trainer.ink.rasterization import measure_main_axes

type SegmentRows = Sequence[Sequence[Segment]]

_LOG_OFFSET = 0.1  # Added to a length before its logarithm, since a dot or a straight line has none.
_MIN_REFERENCE_HEIGHT = 0.6

_get_lengths = attrgetter("guide.height", "ink.height", "ink.width", "ink.y", "guide.y", "ink.max_stroke_size")
_get_cuts = attrgetter("start", "end", "clearance", "gap_difference", "cut_score")
_get_flags = attrgetter("ink.is_fixed", "is_plausible", "is_traced")


class Measurements(NamedTuple):
    """Each array has one value per segment. Lengths are in the local digit height, unless noted."""

    row_indices: Array
    heights: Array
    widths: Array
    offsets: Array  # Of the center, below the row's center line.
    max_stroke_sizes: Array
    clearances: Array
    gap_differences: Array
    stroke_counts: Array
    cut_scores: Array
    is_fixed: Array
    is_plausible: Array
    is_first: Array
    is_last: Array
    is_reference: Array  # One tall piece, which is probably a digit.
    is_joined: Array  # Of several pieces.
    is_one_pen_stroke: Array
    path_features: Array  # Of the first stroke; see `extract_path_features`.
    path_lengths: Array  # Of the pen, in the segment's own size; 0 for traced ink.
    end_distances: Array  # Between the ends of a single pen stroke, in its own size; otherwise 1.
    spreads: Array  # Of the glyph's ink around its main axis, in pixels.
    relative_slants: Array  # This and the next are relative to the median of the row's references.
    relative_clearances: Array

    @property
    def sizes(self) -> Array:
        return np.asarray(np.maximum(self.heights, self.widths))

    @property
    def geometry(self) -> Array:
        """The features with a fitted distribution: log height, log width and offset, shaped (segments, 3)."""
        return np.array([np.log(self.heights + _LOG_OFFSET), np.log(self.widths + _LOG_OFFSET), self.offsets]).T


def measure_segments(rows: SegmentRows, glyphs: Array) -> Measurements:
    """Measure the segments of all `rows`, whose `glyphs` are shaped (segments, 28, 28)."""
    segments = [segment for row in rows for segment in row]
    row_indices = np.arange(len(rows)).repeat([len(row) for row in rows])
    lengths = np.array(list(map(_get_lengths, segments))).T
    heights, widths, ys, guide_ys, max_stroke_sizes = lengths[1:] / lengths[0]
    starts, ends, clearances, gap_differences, cut_scores = np.array(list(map(_get_cuts, segments))).T
    is_fixed, is_plausible, is_traced = np.array(list(map(_get_flags, segments))).T
    stroke_counts = np.array([len(segment.ink.strokes) for segment in segments])
    is_joined, is_one_pen_stroke = ends > starts + 1, ~is_traced & (stroke_counts == 1)
    is_reference = ~is_joined & (heights > _MIN_REFERENCE_HEIGHT)
    slants, spreads = measure_main_axes(glyphs)

    references: list[list[tuple[float, float]]] = [[] for _ in rows]
    for row_index, slant, clearance in np.array([row_indices, slants, clearances]).T[is_reference].tolist():
        references[int(row_index)].append((slant, clearance))
    row_slants = np.array([median([slant for slant, _ in pairs] or [0]) for pairs in references])
    row_clearances = np.array([median_low([clearance for _, clearance in pairs] or [0]) for pairs in references])
    path_lengths, end_distances = _measure_pen_paths(segments, stroke_counts)
    return Measurements(
        row_indices=row_indices,
        heights=heights,
        widths=widths,
        offsets=ys - guide_ys,
        max_stroke_sizes=max_stroke_sizes,
        clearances=clearances,
        gap_differences=gap_differences,
        stroke_counts=stroke_counts,
        cut_scores=cut_scores,
        is_fixed=is_fixed,
        is_plausible=is_plausible,
        is_first=starts == 0,
        is_last=ends == np.array([row[-1].end for row in rows])[row_indices],
        is_reference=is_reference,
        is_joined=is_joined,
        is_one_pen_stroke=is_one_pen_stroke,
        path_features=extract_path_features([segment.ink.strokes[0] for segment in segments]),
        path_lengths=~is_traced * path_lengths,
        end_distances=np.where(is_one_pen_stroke, end_distances, 1),
        spreads=spreads,
        relative_slants=slants - row_slants[row_indices],
        relative_clearances=clearances - row_clearances[row_indices],
    )


def _measure_pen_paths(segments: Sequence[Segment], stroke_counts: Array) -> tuple[Array, Array]:
    """Return the length of each segment's strokes, and the distance from its first point to its last, in its size."""
    packed = pack_strokes([stroke for segment in segments for stroke in segment.ink.strokes])
    last_strokes = stroke_counts.cumsum() - 1
    firsts, lasts = packed.starts[last_strokes + 1 - stroke_counts], packed.ends[last_strokes] - 1
    points, sizes = packed.complex_points, np.array([segment.ink.size or 1 for segment in segments])
    return np.add.reduceat(packed.measure_steps(), firsts) / sizes, abs(points[lasts] - points[firsts]) / sizes
