"""A labeled drawing, in the form in which it is stored."""

from collections.abc import Sequence
from typing import NamedTuple
lazy import hashlib

import numpy as np

from trainer.arrays import Array, Glyph
from trainer.ink.drawing import Drawing, encode_strokes


class Sample(NamedTuple):
    key: str
    label: str
    strokes: str  # JSON.
    glyph: bytes  # 28×28.

    @classmethod
    def from_drawing(cls, drawing: Drawing, label: str, glyph: Glyph) -> Sample:
        strokes = encode_strokes(drawing.strokes)
        return cls(hashlib.blake2b(strokes.encode(), digest_size=12).hexdigest(), label, strokes, glyph.tobytes())


def stack_glyphs(samples: Sequence[Sample]) -> Array:
    """Return the glyphs of `samples` as uint8, shaped (samples, 28, 28)."""
    return np.frombuffer(b"".join(sample.glyph for sample in samples), np.uint8).reshape(-1, 28, 28)
