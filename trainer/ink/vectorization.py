"""Convert an image to strokes, so that it can go wherever a drawing can."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from trainer import limits
from trainer.arrays import Array, Glyph
from trainer.ink.binarization import binarize_contrast, estimate_noise_level
from trainer.ink.components import find_components
from trainer.ink.contrast import Pen, compute_contrast, estimate_pens, resize_image
from trainer.ink.drawing import Drawing
from trainer.ink.gap_bridging import bridge_gaps
from trainer.ink.glyph_extraction import extract_glyph, has_adjacent_symbols, is_compact, separate_ink
from trainer.ink.image_decoding import DecodedImage
from trainer.ink.line_tracking import Line
from trainer.ink.mark_selection import Selection, select_writing
from trainer.ink.marks import Mark, measure_marks
from trainer.ink.rasterization import GLYPH_SIZE, normalize_ink, rasterize_strokes
from trainer.ink.ruled_lines import remove_ruled_lines
from trainer.ink.skeleton import trace_mask

type DigitClassifier = Callable[[Array], Array]
"""Maps glyphs, shaped (glyphs, 28, 28), to each digit's probability, shaped (glyphs, 10). Rows may sum to under 1."""

_SUFFICIENT_CONFIDENCE = 0.8  # With this much, no further pen is tried.
_MIN_CONFIDENCE_GAIN = 0.45
_MAX_BOLD_HEIGHT = 56  # In pixels of the contrast map: about 10 line widths.
_BOLD_MAGNIFICATION = 1.9
_MAX_REFINED_PIXEL_COUNT = 250_000
_HEIGHT_SAMPLE_SIZE = 9
_MAX_IGNORED_COUNT = 100
_MIN_GLYPH_PROBABILITY = 0.8  # For the gray pixels to be read as one digit.
_GLYPH_ZOOM = 3
_GLYPH_THRESHOLD = 0.4  # Of the maximum value.


class _Page(NamedTuple):
    """What was found under one hypothesis about the pen, in the coordinates of `contrast`."""

    pen: Pen
    selection: Selection
    ruled_lines: list[Line]
    contrast: Array
    zoom: float
    median_brightness: float


def trace_image(image: DecodedImage, classify_digits: DigitClassifier | None = None) -> Drawing:
    """Return the writing in `image`, with one stroke for each connected mark.

    Args:
        image: The image. The strokes are in its own pixels, and a blank image gives none.
        classify_digits: A classifier, if the writing is rows of digits. Without it, the writing may be any figure,
            so boxes and long lines are kept.

    Raises:
        InputError: The writing has more than `limits.MAX_STROKES` marks.
    """
    if image.pixels.shape[:2] == (GLYPH_SIZE, GLYPH_SIZE) and image.scale == 1:
        drawing = trace_glyph(separate_ink(image.pixels))
        if drawing.glyph is not None and _is_confident_digit(drawing.glyph, classify_digits):
            return drawing
        # The lighting may be uneven, or the image may hold two digits.
        traced = _trace_page(image, classify_digits)
        is_number = len(traced.strokes) > 1 and has_adjacent_symbols(traced.strokes)
        return traced if is_number or traced.glyph is not None or drawing.glyph is None else drawing
    return _trace_page(image, classify_digits)


def trace_glyph(ink: Array) -> Drawing:
    """Trace a small uint8 image of one symbol, ink 255 on 0.

    The image itself, normalized, becomes `Drawing.glyph` and is what a model reads. The strokes are in its pixels.
    """
    enlarged = resize_image(ink, _GLYPH_ZOOM)
    components = find_components((enlarged > _GLYPH_THRESHOLD * enlarged.max()).view(np.uint8), enlarged)
    strokes = tuple(
        (trace_mask(components.crop_mask(index)) + box[:2]) / _GLYPH_ZOOM for index, box in enumerate(components.boxes)
    )
    return Drawing(strokes, glyph=normalize_ink(ink) if strokes else None, is_traced=True)


def _trace_page(image: DecodedImage, classify_digits: DigitClassifier | None) -> Drawing:
    page = _find_best_page(image.pixels, classify_digits)
    if page is None:
        return Drawing(is_traced=True)
    limits.check_limit(len(page.selection.writing), limits.MAX_STROKES, "marks of ink", image.source)
    ignored = [mark.stroke for mark in page.selection.ignored[:_MAX_IGNORED_COUNT]]
    ignored += [line.points for line in page.ruled_lines]
    scale = image.scale / page.zoom
    return Drawing(
        strokes=tuple(mark.stroke * scale for mark in page.selection.writing),
        glyph=_select_glyph(page, classify_digits) if classify_digits else None,
        is_traced=True,
        ignored_strokes=tuple(stroke * scale for stroke in ignored),
    )


def _find_best_page(pixels: Array, classify_digits: DigitClassifier | None) -> _Page | None:
    """Try the likely pens in turn, until one gives convincing writing. Return None if none gives any."""
    best_page, pens = None, estimate_pens(pixels)
    for pen in pens:
        page = _analyze_page(pixels, pen, classify_digits)
        if page is None or (pen is not pens[0] and not _is_better_page(page, best_page, pens[0])):
            continue
        best_page, (_, ignored, confidence) = page, page.selection
        if confidence >= _SUFFICIENT_CONFIDENCE or (not ignored and _is_on_plain_paper(page)):
            break
    return best_page and _refine_bold_page(best_page, pixels, classify_digits)


def _is_better_page(page: _Page, best_page: _Page | None, likeliest_pen: Pen) -> bool:
    """Return whether `page`, found with a less likely pen, is clearly better than `best_page` or than nothing."""
    if page.pen.is_light != likeliest_pen.is_light and not _is_on_plain_paper(page):
        return False  # The opposite polarity has found the gaps between the strokes.
    best_confidence = best_page.selection.confidence if best_page else 0
    return page.selection.confidence > best_confidence + _MIN_CONFIDENCE_GAIN


def _is_on_plain_paper(page: _Page) -> bool:
    """Return whether the image's median brightness is nearer to the paper under the writing than to its ink."""
    mark = page.selection.writing[0]
    return page.median_brightness > mark.paper_brightness * (1 - mark.contrast / 2)


def _refine_bold_page(page: _Page, pixels: Array, classify_digits: DigitClassifier | None) -> _Page:
    """Analyze bold writing again at a higher resolution, which keeps its small loops and narrow gaps open."""
    height = np.median([len(mark.mask) for mark in page.selection.writing[:_HEIGHT_SAMPLE_SIZE]])
    if height > _MAX_BOLD_HEIGHT or page.contrast.size > _MAX_REFINED_PIXEL_COUNT:
        return page
    refined = _analyze_page(pixels, page.pen, classify_digits, _BOLD_MAGNIFICATION)
    return refined if refined and refined.selection.confidence > page.selection.confidence / 2 else page


def _analyze_page(
    pixels: Array, pen: Pen, classify_digits: DigitClassifier | None, magnification: float = 1.0
) -> _Page | None:
    contrast_map = compute_contrast(pixels, pen, magnification)
    noise_level = estimate_noise_level(contrast_map.contrast)
    contrast = cv2.subtract(contrast_map.contrast, noise_level)
    ruled_mask = binarize_contrast(contrast, noise_level)
    contrast, ruled_lines = remove_ruled_lines(contrast, ruled_mask, is_text=classify_digits is not None)
    mask = binarize_contrast(contrast, noise_level) if ruled_lines else ruled_mask
    marks = measure_marks(bridge_gaps(mask, contrast), ruled_mask, contrast, contrast_map)
    selection = select_writing(marks, partial(_score_marks, classify_digits) if classify_digits else None)
    median_brightness = float(np.median(contrast_map.brightness[::4, ::4])) / 255
    return _Page(pen, selection, ruled_lines, contrast, contrast_map.zoom, median_brightness) if selection else None


def _score_marks(classify_digits: DigitClassifier, marks: Sequence[Mark]) -> Array:
    return np.asarray(classify_digits(np.array([rasterize_strokes([mark.stroke]) for mark in marks])).sum(axis=1))


def _is_confident_digit(glyph: Glyph, classify_digits: DigitClassifier | None) -> bool:
    """Return whether `glyph` is clearly one digit. Without a classifier, any glyph is accepted."""
    return classify_digits is None or bool(classify_digits(glyph[None]).max() >= _MIN_GLYPH_PROBABILITY)


def _select_glyph(page: _Page, classify_digits: DigitClassifier) -> Glyph | None:
    """Return the gray pixels of a lone digit, if they read more clearly than its strokes."""
    strokes = [mark.stroke for mark in page.selection.writing]
    if not is_compact(strokes):
        return None
    glyph = extract_glyph(page.selection.writing, page.contrast)
    gray_probability, traced_probability = classify_digits(np.array([glyph, rasterize_strokes(strokes)])).max(axis=1)
    is_better = gray_probability > traced_probability or len(strokes) > 1
    return glyph if is_better and gray_probability >= _MIN_GLYPH_PROBABILITY else None
