"""Rows of digits and operators for drawing on the canvas, laid out by the widths of their symbols."""

import numpy as np

from tests.support import ink

_OPERATOR_STROKES = {
    ".": [[(2, 97)]],
    ",": [[(9, 88), (7, 102), (0, 116)]],
    "+": [[(0, 55), (55, 55)], [(28, 28), (27, 82)]],
    "×": [[(0, 30), (45, 80)], [(45, 30), (0, 80)]],
    "÷": [[(0, 55), (55, 55)], [(28, 32)], [(28, 78)]],
    "=": [[(0, 42), (50, 41)], [(0, 66), (50, 65)]],
}
_GAP = 22


def create_line(text, size=80, origin=(30, 80)):
    """Return the strokes of `text`, whose digits are `size` high."""
    strokes, left = [], 0
    for character in text:
        symbol = _OPERATOR_STROKES.get(character) or ink.create_strokes(character)
        strokes += [np.array(stroke, float) + (left, 0) for stroke in symbol]
        left = max(stroke[:, 0].max() for stroke in strokes) + _GAP
    return [stroke * size / 100 + origin for stroke in strokes]


def create_figure(name, seed=0):
    """Return a large, slightly varied drawing of the figure `name`, in the middle of the canvas."""
    return [1.6 * stroke + (120, 110) for stroke in ink.create_jittered_drawing(name, seed).strokes]
