"""The angle at which a page's rows run."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from mnist_gui.recognition.components import Component, estimate_writing_height
from mnist_gui.recognition.config import SkewConfig
from trainer.arrays import Array

_MAX_SQUARED_DISTANCE = 100  # Further pairs count for nothing, and `exp` is slow where it underflows.


def estimate_skew(components: Sequence[Component], config: SkewConfig) -> float:
    """Return the angle of the rows in radians, clockwise, or 0 if they are nearly level or too short to tell."""
    if len(components) < config.min_stroke_count:
        return 0.0
    height = estimate_writing_height(components)
    tall = [component for component in components if component.height >= config.min_stroke_height * height]
    centers = np.array([complex(component.x, component.y) for component in tall[: config.max_stroke_count]]) / height
    vectors = (centers[:, None] - centers).ravel()
    vectors = vectors[(vectors.real > config.min_pair_distance) & (abs(vectors) < config.max_pair_distance)]

    # At the true angle, many pairs of strokes have no vertical distance.
    level_count = _count_aligned_pairs(vectors.imag / config.tolerance)
    required_count = level_count + config.min_gain + config.min_gain_deviations * math.sqrt(level_count)
    if required_count >= len(vectors):
        return 0.0
    angles, normals = _create_candidates(config)
    pair_counts = _count_aligned_pairs(normals @ (vectors.real, vectors.imag))
    return float(angles[pair_counts.argmax()]) if pair_counts.max() > required_count else 0.0


def _count_aligned_pairs(distances: Array) -> Array:
    """Sum a Gaussian of `distances` over their last axis."""
    return np.asarray(np.exp(-0.5 * np.minimum(distances.astype(np.float32) ** 2, _MAX_SQUARED_DISTANCE)).sum(axis=-1))


@cache
def _create_candidates(config: SkewConfig) -> tuple[Array, Array]:
    """Return the angles to try, and their normals over `config.tolerance`, shaped (angles, 2)."""
    angles = np.radians(np.arange(0, config.max_degrees + 1, config.step_degrees))
    angles = np.concatenate([angles, -angles[1:]])
    return angles, np.column_stack([-np.sin(angles), np.cos(angles)]) / config.tolerance
