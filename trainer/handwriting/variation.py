"""Turning templates into strokes, with the random variation of handwriting.

The control points of all templates are in one array, so each step is a few NumPy calls for the whole batch.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from trainer.arrays import Array, Stroke
from trainer.handwriting.styles import IS_CORNER, IS_STROKE_START, MAX_POINT, MIN_POINT, TEMPLATE_SIZE, Template

_SAMPLES_PER_CURVE = 4  # From one control point to the next.
_TEMPLATE_CENTER = (30, 50)


def render_templates(templates: Sequence[Template], rng: np.random.Generator) -> list[list[Stroke]]:
    """Return the strokes of each of `templates`. Lengths in the body are in template units: a digit is 100 high."""
    rows = np.concatenate(templates)
    template_indices = np.repeat(np.arange(len(templates)), [len(template) for template in templates])
    is_first = rows[:, IS_STROKE_START] > 0
    is_last = np.roll(is_first, -1)

    def sample_uniform(low: float, high: float, probability: float = 1.0) -> Array:
        values = rng.uniform(low, high, len(templates)) * (rng.random(len(templates)) < probability)
        return np.asarray(values[template_indices, None])

    points = rng.uniform(rows[:, MIN_POINT], rows[:, MAX_POINT])
    points += rng.normal(size=points.shape) * (sample_uniform(1, 4.5) + sample_uniform(0, 3, 0.15))
    points += rng.normal(size=(is_first.sum(), 2))[is_first.cumsum() - 1] * sample_uniform(0, 3)  # Per stroke.
    hooks = rng.normal(0, 6, points.shape) * (rng.random((len(rows), 1)) < 0.15) * sample_uniform(0.3, 1.2, 0.7)
    points[is_first] = points[np.roll(is_first, 1)] + hooks[is_first]
    points[is_last] = points[np.roll(is_last, -1)] + hooks[is_last]

    corner_sharpness = rows[:, IS_CORNER, None] * (1 - sample_uniform(0, 0.9, probability=0.5))
    curves = _interpolate_curves(points, np.maximum(corner_sharpness, sample_uniform(0.5, 1, 0.08)), is_last)
    curves += rng.normal(size=curves.shape) * sample_uniform(0.3, 1.6, 0.25)[:, None]  # The jitter of a mouse.
    curves = _deform_curves(curves, template_indices, rng)
    grid = sample_uniform(0.03, 0.1, probability=0.07)[:, None] + 1e-6  # A mouse moves in whole pixels.
    samples = (np.round(curves / grid) * grid).reshape(-1, 2)

    drawings: list[list[Stroke]] = [[] for _ in templates]
    for start, end in pairwise([*np.flatnonzero(is_first).tolist(), len(rows)]):
        drawings[template_indices[start]].append(
            samples[start * _SAMPLES_PER_CURVE : (end - 1) * _SAMPLES_PER_CURVE + 1]
        )
    return drawings


def _interpolate_curves(points: Array, sharpness: Array, is_last: Array) -> Array:
    """Return a cubic Hermite curve from each control point to the next, shaped (points, samples, 2)."""
    chords = np.where(is_last[:, None], 0, np.roll(points, -1, axis=0) - points)
    lengths = np.linalg.norm(chords, axis=1, keepdims=True)
    directions = chords + np.roll(chords, 1, axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9
    start_tangents, end_tangents = (
        np.roll(sharpness, shift, axis=0) * chords
        + (1 - np.roll(sharpness, shift, axis=0)) * 1.08 * lengths * np.roll(directions, shift, axis=0)
        for shift in (0, -1)
    )
    t = np.arange(_SAMPLES_PER_CURVE) / _SAMPLES_PER_CURVE
    basis = np.stack([np.ones_like(t), t * t * (3 - 2 * t), t * (1 - t) ** 2, t * t * (t - 1)], axis=1)
    return np.asarray(basis @ np.stack([points, chords, start_tangents, end_tangents], axis=1))


def _deform_curves(curves: Array, template_indices: Array, rng: np.random.Generator) -> Array:
    """Give each template its own taper, bend, width, slant and rotation."""

    def sample_normal(mean: float, deviation: float) -> Array:
        values = mean + deviation * rng.normal(size=template_indices[-1] + 1).clip(-2.3, 2.3)
        return np.asarray(values[template_indices, None])

    x, y = np.moveaxis((curves - _TEMPLATE_CENTER) / TEMPLATE_SIZE, -1, 0)
    bend = np.cos(np.pi * y.clip(-0.5, 0.5))
    x = x * (1 + sample_normal(0, 0.33) * y) + sample_normal(0, 0.03) * bend
    y = y + sample_normal(0, 0.08) * bend
    x = x * np.exp(sample_normal(-0.05, 0.26)) - sample_normal(0.06, 0.17) * y
    angle = sample_normal(0, 0.08)
    return np.stack([x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)], axis=-1)
