"""Take the glyph of a single symbol from its gray pixels, which keep details that tracing loses."""

from collections.abc import Sequence

import cv2
import numpy as np

from trainer.arrays import Array, Glyph, Strokes
from trainer.ink.components import keep_seeded_components
from trainer.ink.marks import Mark
from trainer.ink.rasterization import normalize_ink

_MIN_CONTRAST = 15  # Of 255. A fainter image is blank.
_MIN_SIGNAL_TO_NOISE = 5  # The ink's peak over the paper's median deviation.
_MIN_INK_LEVEL = 0.2  # Of the peak. Fainter pixels count only beside such ink.
_MIN_SEED_LEVEL = 0.4  # Of the peak. Each component must reach it.
_FULL_LEVEL = 250  # An image with this peak is not rescaled, so that MNIST's images stay exactly as they are.
_MAX_GAP = 0.08  # Between the parts of one symbol, relative to its height.
_MAX_ASPECT = 1.4
_MIN_DIGIT_HEIGHT = 0.6  # Relative to the whole.
_NEIGHBORHOOD = np.ones((3, 3), np.uint8)


def separate_ink(pixels: Array) -> Array:
    """Return the ink of a tiny, evenly lit RGB image as uint8 (height, width): 255 on 0, and all 0 if it is blank."""
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    paper = np.quantile(rim, 0.5, axis=0, method="nearest")
    ink = abs(pixels.astype(np.int16) - paper).max(axis=2).astype(np.uint8)
    noise = np.quantile(ink, 0.35)  # A bold symbol may cover more than half of the image.
    peak = int(ink.max())
    if peak < max(_MIN_CONTRAST, _MIN_SIGNAL_TO_NOISE * 1.5 * noise):
        return np.zeros_like(ink)
    is_distinct = ink > max(_MIN_INK_LEVEL * peak, 4 * noise)
    mask = keep_seeded_components(is_distinct.view(np.uint8), (ink > _MIN_SEED_LEVEL * peak).view(np.uint8))
    ink *= cv2.dilate(mask, _NEIGHBORHOOD) & (ink > 3 * noise)
    return np.asarray(cv2.convertScaleAbs(ink, alpha=1 if peak >= _FULL_LEVEL else 255 / peak))


def extract_glyph(marks: Sequence[Mark], contrast: Array) -> Glyph:
    """Return the pixels of the contrast map `contrast` that `marks` cover, as a glyph."""
    mask = np.zeros_like(contrast)
    for mark in marks:
        height, width = mark.mask.shape
        mask[mark.top : mark.top + height, mark.left : mark.left + width] |= mark.mask
    ink_level = max(mark.contrast for mark in marks)
    glyph = normalize_ink(cv2.convertScaleAbs(contrast * cv2.dilate(mask, _NEIGHBORHOOD), alpha=1 / ink_level))
    return np.asarray(cv2.convertScaleAbs(glyph, alpha=255 / max(int(glyph.max()), 1)), np.uint8)


def has_adjacent_symbols(strokes: Strokes) -> bool:
    """Return whether two of `strokes` stand side by side, each nearly as tall as all of them together."""
    height = np.ptp(np.concatenate(strokes)[:, 1])
    tall = [stroke[:, 0] for stroke in strokes if np.ptp(stroke[:, 1]) >= _MIN_DIGIT_HEIGHT * height]
    return bool(tall) and bool(max(x.mean() for x in tall) > min(x.max() for x in tall))


def is_compact(strokes: Strokes) -> bool:
    """Return whether `strokes` may be one digit: they are not wide, and no gap separates them in x or in y."""
    low = np.array([stroke.min(axis=0) for stroke in strokes])
    high = np.array([stroke.max(axis=0) for stroke in strokes])
    width, height = high.max(axis=0) - low.min(axis=0)
    gaps = np.sort(low, axis=0)[1:] - np.sort(high, axis=0)[:-1]
    is_connected = gaps.max(initial=0) <= _MAX_GAP * height
    return bool(is_connected and width <= _MAX_ASPECT * height and not has_adjacent_symbols(strokes))
