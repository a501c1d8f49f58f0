"""Synthetic handwriting for timing and for the animation: splines through a few control points, slightly perturbed."""

import string
from collections.abc import Iterator

import numpy as np

from trainer.ink.drawing import Drawing

SYMBOL_HEIGHT = 100
_SYMBOL_GAP = 24
_SLANT = 0.1
_POINTS_PER_SPAN = 6

# The control points of each stroke as x, y pairs, with y growing downward. A repeated point makes a corner.
_CONTROL_POINTS = {
    "0": ["34,2 9,20 2,62 24,99 50,76 54,28 32,1 20,10"],
    "1": ["0,24 13,13 24,0 24,0 23,50 21,100"],
    "2": ["3,22 24,1 49,15 40,52 2,98 2,98 30,95 60,97"],
    "3": ["4,12 29,0 47,19 20,46 20,46 52,65 36,97 0,90"],
    "4": ["27,0 14,34 0,64 0,64 30,65 62,62", "46,22 45,60 44,102"],
    "5": ["12,3 9,24 6,46 6,46 34,39 54,66 33,98 0,89", "12,3 34,2 57,0"],
    "6": ["44,0 14,28 2,72 24,100 51,76 33,52 4,70"],
    "7": ["0,4 28,3 57,1 57,1 37,48 20,100"],
    "8": ["47,13 26,0 6,20 28,48 51,77 27,100 3,79 27,47 48,12"],
    "9": ["49,9 24,0 2,25 22,47 50,14 50,14 47,58 40,100"],
    ".": ["0,96 2,99 3,96"],
    "+": ["0,55 26,54 52,53", "26,28 26,54 25,80"],
    "×": ["0,32 22,56 45,80", "45,31 23,55 0,81"],
    "=": ["0,43 26,42 54,41", "0,68 27,68 55,66"],
}


def create_strokes(text: str, rng: np.random.Generator, jitter: float = 1.5) -> list[np.ndarray]:
    """Return the `(n, 2)` strokes of `text` in one row, `SYMBOL_HEIGHT` high, that starts near the origin.

    Args:
        text: Digits and any of `.+×=`.
        rng: The source of the perturbation.
        jitter: The standard deviation of each control point's displacement.
    """
    strokes, left = [], 0.0
    for symbol in text:
        outlines = [np.array([pair.split(",") for pair in line.split()], float) for line in _CONTROL_POINTS[symbol]]
        for outline in outlines:
            distinct_points, indices = np.unique(outline, axis=0, return_inverse=True)
            stroke = _interpolate_spline((distinct_points + rng.normal(0, jitter, distinct_points.shape))[indices])
            stroke[:, 0] += left + _SLANT * (SYMBOL_HEIGHT - stroke[:, 1])
            strokes.append(stroke)
        left += np.concatenate(outlines)[:, 0].max() + _SYMBOL_GAP
    return strokes


def generate_digits(count: int, seed: int = 0) -> Iterator[Drawing]:
    """Yield `count` labeled drawings that cycle through the ten digits."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        label = string.digits[index % len(string.digits)]
        yield Drawing(tuple(stroke.round(1) for stroke in create_strokes(label, rng, jitter=3)), label)


def _interpolate_spline(points: np.ndarray) -> np.ndarray:
    """Sample the Catmull-Rom spline through `points`, except between repeated points."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    weights = np.vander(np.linspace(0, 1, _POINTS_PER_SPAN, endpoint=False), 4, increasing=True) @ basis
    spans = [weights @ padded[i : i + 4] for i in range(len(points) - 1) if (points[i] != points[i + 1]).any()]
    return np.concatenate([*spans, points[-1:]])
