"""Many strokes as one array, so that a few NumPy calls serve them all."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from trainer.arrays import Array, Stroke, Strokes


class PackedStrokes(NamedTuple):
    """Stroke i is `points[starts[i] : ends[i]]`."""

    points: Array  # float64, shaped (points, 2).
    starts: Array
    ends: Array

    @property
    def complex_points(self) -> Array:
        """A view of the points as x + iy, shaped (points,)."""
        return self.points.view(complex)[:, 0]

    def unpack_strokes(self) -> tuple[Stroke, ...]:
        """Return each stroke as a view of `points`."""
        return tuple(
            self.points[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        )

    def measure_steps(self) -> Array:
        """Return each point's distance from the previous point of its stroke, which is 0 for the first."""
        points, steps = self.complex_points, np.empty(len(self.points))
        steps[1:] = abs(points[1:] - points[:-1])
        steps[self.starts] = 0
        return steps

    def resample_evenly(self, fractions: Array) -> Array:
        """Return complex points at `fractions` of each stroke's length, shaped (strokes, fractions)."""
        steps = self.measure_steps()
        # Each stroke's steps are scaled to sum to 1, so that one interpolation serves strokes of any size.
        steps /= np.maximum(np.add.reduceat(steps, self.starts), 1e-300).repeat(self.ends - self.starts)
        steps[self.starts] = 2
        positions = steps.cumsum()
        first, last = positions[self.starts, None], positions[self.ends - 1, None]
        return np.asarray(np.interp(first + (last - first) * fractions, positions, self.complex_points))


def pack_strokes(strokes: Strokes) -> PackedStrokes:
    """Pack one or more strokes, none of which may be empty."""
    bounds = np.array([0, *accumulate(map(len, strokes))])
    return PackedStrokes(np.ascontiguousarray(np.concatenate(strokes), float), bounds[:-1], bounds[1:])
