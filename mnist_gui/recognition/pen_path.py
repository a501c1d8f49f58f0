"""Features of the pen's path. A 9 and a 3 can look alike, but the pen starts them in opposite directions."""

from collections.abc import Sequence

import numpy as np

from trainer.arrays import Array, Stroke
from trainer.ink.packing import pack_strokes

_SAMPLE_FRACTIONS = np.linspace(0, 1, 25)  # Of a stroke's length.
_KEY_POINTS = slice(None, None, 6)
_FIRST_THIRD, _SECOND_THIRD = 7, 15  # Indices of the turns between the samples.
_TIE_BREAKER = 1e-7 + 1e-10j  # Otherwise rounding error decides the turn where the pen stops or exactly reverses.
_MAX_TURN = 2.0  # In radians. At a sharper cusp, the direction of the turn is noise.
_MIN_ASPECT = 0.3


def extract_path_features(strokes: Sequence[Stroke]) -> Array:
    """Describe each of `strokes` independently of its position and size.

    Returns:
        An array shaped (strokes, 15): a constant; the x and y of five key points, from -1 to 1 in the stroke's
        bounding box; and the counterclockwise turning after one third, after two thirds, at most, and in total.
    """
    samples = pack_strokes(strokes).resample_evenly(_SAMPLE_FRACTIONS)
    coordinates = np.array([samples.real, samples.imag])
    low, high = coordinates.min(axis=2, keepdims=True), coordinates.max(axis=2, keepdims=True)
    half_widths, half_heights = (high - low) / 2
    half_sizes = np.maximum(np.maximum(half_widths, half_heights), 1e-300)
    x, y = (coordinates - (low + high) / 2)[..., _KEY_POINTS]

    directions = (samples[:, 1:] - samples[:, :-1]) / half_sizes
    turns = np.angle(directions[:, 1:] * directions[:, :-1].conj() + _TIE_BREAKER).clip(-_MAX_TURN, _MAX_TURN)
    turning = turns.cumsum(axis=1) / -np.pi
    return np.hstack(
        [
            np.ones_like(half_sizes),
            x / np.maximum(half_widths, _MIN_ASPECT * half_sizes),
            y / half_sizes,
            np.tanh(turning[:, [_FIRST_THIRD, _SECOND_THIRD]] * (2, 1)),
            turning.max(axis=1, keepdims=True).clip(0, 2) - 1,
            turning[:, -1:].clip(-2, 2) / 2,
        ]
    )
