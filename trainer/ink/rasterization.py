"""From strokes to the 28×28 image that a model takes. Training and recognition share this one rasterizer."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np

from trainer.arrays import Array, Glyph, Stroke, Strokes
from trainer.ink.drawing import Drawing
from trainer.ink.packing import pack_strokes

GLYPH_SIZE = 28
INK_SIZE = 20  # The ink of an MNIST digit fits a square of this many pixels.
SUPERSAMPLING = 4  # Ink is drawn this much larger and then downsampled, which antialiases it.
PEN_WIDTH = 7  # In supersampled pixels. Slightly finer than MNIST's usual pen, which keeps small loops open.

_SIDE = GLYPH_SIZE * SUPERSAMPLING
_CENTER = (GLYPH_SIZE + 1) / 2 * SUPERSAMPLING  # MNIST has the center of mass in the middle of pixel 14.
_MIN_SIZE = 1e-300  # Smaller ink is a dot; its scale would overflow.
_STRIP_SIZE = 16  # Glyphs that are drawn together: few enough to stay in the processor's cache.
_UNCENTERED_PEN_WIDTH = 5


def rasterize_strokes(strokes: Strokes) -> Glyph:
    """Return the glyph of one symbol. See `rasterize_batch`."""
    return np.asarray(rasterize_batch([strokes])[0])


def rasterize_batch(symbols: Sequence[Strokes], pen_width: int = PEN_WIDTH) -> Array:
    """Scale each of `symbols` to MNIST's ink size, center it by mass as MNIST does, and then draw it.

    Drawing comes last, so the pen has the same width for any size of writing.

    Args:
        symbols: The strokes of each symbol. No symbol or stroke may be empty.
        pen_width: In supersampled pixels.

    Returns:
        A uint8 array shaped (symbols, 28, 28).
    """
    points, stroke_starts, stroke_ends = pack_strokes([stroke for symbol in symbols for stroke in symbol])
    stroke_bounds = np.array([0, *accumulate(map(len, symbols))])
    starts = stroke_starts[stroke_bounds[:-1]]
    counts = stroke_ends[stroke_bounds[1:] - 1] - starts

    minima = np.minimum.reduceat(points, starts)
    extents = np.maximum.reduceat(points, starts) - minima
    sizes = extents.max(axis=1, keepdims=True)
    scales = (INK_SIZE * SUPERSAMPLING - pen_width) / np.where(sizes > _MIN_SIZE, sizes, 1)
    points = (points - minima.repeat(counts, axis=0)) * scales.repeat(counts, axis=0)

    # A point's mass is the length of line that is nearest to it. The ends of a stroke also have the pen's round cap.
    lengths = np.append(np.hypot(*(points[1:] - points[:-1]).T), 0)
    lengths[stroke_ends - 1] = pen_width
    masses = (lengths + np.append(pen_width, lengths[:-1]))[:, None]
    centers = np.add.reduceat(points * masses, starts) / np.add.reduceat(masses, starts)
    offsets = np.minimum(np.maximum(_CENTER - centers, pen_width / 2), _SIDE - pen_width / 2 - extents * scales)
    return _draw_glyphs(points + offsets.repeat(counts, axis=0), stroke_ends, counts, pen_width)


def rasterize_drawing(drawing: Drawing) -> Glyph:
    """Return a whole drawing as one glyph. A drawing without strokes gives a blank one."""
    if drawing.glyph is not None:
        return drawing.glyph
    return rasterize_strokes(drawing.strokes) if drawing.strokes else np.zeros((GLYPH_SIZE, GLYPH_SIZE), np.uint8)


def rasterize_uncentered(strokes: Strokes, width: float, height: float) -> Glyph:
    """Downsample a whole canvas of `width` by `height`, wherever the ink lies. This shows why centering matters."""
    points, _, stroke_ends = pack_strokes(strokes)
    points = (points - (width / 2, height / 2)) * (_SIDE / max(width, height)) + _SIDE / 2
    return np.asarray(_draw_glyphs(points, stroke_ends, stroke_ends[-1:], _UNCENTERED_PEN_WIDTH)[0])


def normalize_ink(ink: Array) -> Glyph:
    """Scale and center a uint8 image of ink on black. An image that already follows MNIST's convention is unchanged."""
    left, top, width, height = cv2.boundingRect(ink)
    scale = INK_SIZE / max(width, height, 1)
    center = (np.indices(ink.shape) * ink).sum(axis=(1, 2)) / max(ink.sum(), 1)
    if ink.shape == (GLYPH_SIZE, GLYPH_SIZE) and 1 <= scale < 1.2 and abs(center - GLYPH_SIZE / 2).max() <= 1:
        return ink
    size = (max(round(width * scale * SUPERSAMPLING), 1), max(round(height * scale * SUPERSAMPLING), 1))
    return _center_ink(cv2.resize(ink[top : top + height, left : left + width], size, interpolation=cv2.INTER_CUBIC))


def resize_glyph(glyph: Glyph, shape: tuple[int, ...]) -> Array:
    """Return `glyph` for a model of images of another `shape`, framed like the 8×8 digits: bold, and at full height."""
    if shape == glyph.shape:
        return glyph
    image = np.zeros(shape, np.uint8)
    left, top, width, height = cv2.boundingRect(glyph // 64)
    if width:
        row_count, column_count = shape
        even_width = 2 * round(column_count * width / height / 2 + 0.3)
        ink_width = max(int(np.clip(even_width, column_count / 2, column_count * 0.75)), 1)
        ink = _resize_image(glyph[top : top + height, left : left + width], ink_width, row_count)
        image[:, (column_count - ink_width) // 2 :][:, :ink_width] = cv2.convertScaleAbs(ink, alpha=1.5)
    return image


def rotate_strokes(strokes: Strokes, angle: float) -> tuple[Stroke, ...]:
    """Rotate `strokes` clockwise around the origin by `angle`, in radians."""
    if not angle:
        return tuple(strokes)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return tuple(stroke @ rotation for stroke in strokes)


def measure_main_axes(glyphs: Array) -> tuple[Array, Array]:
    """Fit a line x = a + b·y to the ink of each of `glyphs`, shaped (glyphs, 28, 28).

    Returns:
        The slant of each line, positive if it leans to the right; and the spread of the ink around it, as a standard
        deviation in pixels.
    """
    moments = glyphs.reshape(len(glyphs), -1).astype(np.float32) @ _get_moment_basis()
    x, y, xx, xy, yy = moments[:, 1:].T / np.maximum(moments[:, 0], 1)
    covariance = xy - x * y
    slope = covariance / (yy - y * y + 1)
    return -slope, np.sqrt(np.maximum(xx - x * x - slope * covariance, 0))


@cache
def _get_moment_basis() -> Array:
    y, x = np.indices((GLYPH_SIZE, GLYPH_SIZE), np.float32).reshape(2, -1) - GLYPH_SIZE / 2
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])


def _draw_glyphs(points: Array, stroke_ends: Array, point_counts: Array, pen_width: int) -> Array:
    """Draw strokes that are given in supersampled pixels, with `point_counts` points for each glyph.

    Several glyphs lie side by side in one wide image: OpenCV's cost is mostly per call and per row.
    """
    glyph_indices = np.arange(len(point_counts)).repeat(point_counts)
    pixels = (points + 1e-5).astype(np.int32)  # The addend keeps rounding error from moving a point off a pixel's edge.
    pixels[:, 0] += glyph_indices % _STRIP_SIZE * _SIDE
    strips: list[list[Array]] = [[] for _ in range(0, len(point_counts), _STRIP_SIZE)]
    strip_indices = (glyph_indices[stroke_ends - 1] // _STRIP_SIZE).tolist()
    for (start, end), index in zip(pairwise([0, *stroke_ends.tolist()]), strip_indices, strict=True):
        strips[index].append(pixels[start:end] if end > start + 1 else pixels[[start, start]])

    images = []
    for index, lines in enumerate(strips):
        image = np.zeros((_SIDE, min(len(point_counts) - index * _STRIP_SIZE, _STRIP_SIZE) * _SIDE), np.uint8)
        cv2.polylines(image, lines, isClosed=False, color=255)
        images.append(_downsample_image(cv2.dilate(image, _get_pen_kernel(pen_width))))
    return np.concatenate(images, axis=1).reshape(GLYPH_SIZE, -1, GLYPH_SIZE).swapaxes(0, 1).copy()


def _downsample_image(image: Array) -> Array:
    """Undo the supersampling. OpenCV halves an image twice several times as fast as it divides it by four."""
    for _ in range(2):
        image = _resize_image(image, image.shape[1] // 2, image.shape[0] // 2)
    return image


@cache
def _get_pen_kernel(pen_width: int) -> Array:
    y, x = np.indices((pen_width, pen_width)) - (pen_width - 1) / 2
    return np.asarray(np.hypot(x, y) <= pen_width / 2, np.uint8)


def _center_ink(ink: Array) -> Glyph:
    """Center a supersampled image of ink by mass, but keep all of it inside the glyph."""
    moments = cv2.moments(ink)
    height, width = ink.shape
    left, top = (
        min(max(round(_CENTER - 0.5 - moments[name] / (moments["m00"] or 1)), 0), _SIDE - extent)
        for name, extent in (("m10", width), ("m01", height))
    )
    image = np.zeros((_SIDE, _SIDE), np.uint8)
    image[top : top + height, left : left + width] = ink
    return _downsample_image(image)


def _resize_image(image: Array, width: int, height: int) -> Array:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
