"""Measure how far each pixel stands out from the paper, whatever the colors, the lighting and the pen's width."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from trainer.arrays import Array


@dataclass(frozen=True)
class ContrastConfig:
    """Chosen on the photos and scans in docs/measurements.md. Lengths are in pixels of the contrast map."""

    max_pixel_count: int = 1_500_000
    min_pixel_count: int = 64 * 64
    """Smaller images are upsampled to this size before the pen is estimated."""
    pen_width: float = 4.7
    """The image is resampled so that its lines have about this width."""
    paper_window: int = 19
    """Dark regions wider than this are shadows or objects, not lines."""
    blur_sigma: float = 1.0
    min_paper_brightness: int = 70
    """Contrast is relative to at least this brightness, so that noise in dark regions is not amplified."""
    max_peak_count: int = 2
    fallback_widths: tuple[float, ...] = (3.5, 9.0)
    """Dark pens to try last, since the surroundings of a sheet may outweigh the writing. In pixels of level 0."""
    light_ink_weight: float = 0.4
    """The prior weight of light ink on dark paper, relative to dark ink on light paper."""


CONFIG = ContrastConfig()


class Pen(NamedTuple):
    """A hypothesis about the lines in an image: their polarity, and their width in the image's pixels."""

    is_light: bool
    width: float


@dataclass(frozen=True, eq=False)
class ContrastMap:
    """An image resampled so that its lines are about `ContrastConfig.pen_width` wide.

    Attributes:
        contrast: uint8 (height, width): the darkness relative to the paper, 0 to 255.
        brightness: uint8 (height, width): the image with dark ink on light paper.
        paper: `brightness` with the lines erased.
        zoom: Pixels of this map per pixel of the image.
    """

    contrast: Array
    brightness: Array
    paper: Array
    zoom: float


def estimate_pens(pixels: Array) -> list[Pen]:
    """Return hypotheses about the pen that wrote on RGB `pixels`, most likely first.

    A line detector runs on each level of an image pyramid, and responds most where lines are about 3 pixels wide.
    """
    pixel_count = pixels.shape[0] * pixels.shape[1]
    zoom = math.sqrt(np.clip(pixel_count, CONFIG.min_pixel_count, CONFIG.max_pixel_count / 2) / pixel_count)
    pixels = resize_image(pixels, zoom)
    peaks = []
    for is_light in (False, True):
        level = cv2.GaussianBlur(_compute_brightness(pixels, is_light), (0, 0), 0.9)
        scores = _score_levels(level)
        weight = CONFIG.light_ink_weight if is_light else 1
        padded = np.pad(scores, 1)
        for index in np.flatnonzero((scores >= padded[:-2]) & (scores > padded[2:])):
            offset = np.average([-1, 0, 1], weights=padded[index : index + 3])
            peaks.append((weight * scores[index], Pen(is_light, 2.5 * 2 ** (index + offset) / zoom)))
    pens = [pen for _, pen in sorted(peaks, reverse=True)[: CONFIG.max_peak_count]]
    for width in CONFIG.fallback_widths if pens else ():
        if not any(not pen.is_light and 0.6 < pen.width * zoom / width < 1.7 for pen in pens):
            pens.append(Pen(is_light=False, width=width / zoom))
    return pens


def compute_contrast(pixels: Array, pen: Pen, magnification: float = 1.0) -> ContrastMap:
    """Return the contrast of the lines that `pen` drew on RGB `pixels`, with the lighting divided out.

    With a `magnification` above 1, the lines come out that many times as wide as usual.
    """
    max_zoom = math.sqrt(CONFIG.max_pixel_count / (pixels.shape[0] * pixels.shape[1]))
    zoom = min(magnification * CONFIG.pen_width / pen.width, max_zoom)
    brightness = _compute_brightness(resize_image(pixels, zoom), pen.is_light)
    brightness = cv2.GaussianBlur(brightness, (0, 0), CONFIG.blur_sigma)
    # A morphological closing erases lines narrower than its window, but follows the edge of a shadow or a sheet.
    window = np.ones((round(magnification * CONFIG.paper_window) | 1,) * 2, np.uint8)
    paper = cv2.morphologyEx(brightness, cv2.MORPH_CLOSE, window)
    contrast = cv2.divide(paper - brightness, np.maximum(paper, CONFIG.min_paper_brightness), scale=255)
    return ContrastMap(contrast, brightness, paper, zoom)


def resize_image(image: Array, zoom: float) -> Array:
    """Resample `image` by the factor `zoom` without aliasing. The result has at least one pixel."""
    height, width = image.shape[:2]
    size = (max(round(width * zoom), 1), max(round(height * zoom), 1))
    while zoom <= 0.5 and min(image.shape[:2]) > 1:  # Halving is much faster than a general area average.
        image, zoom = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), zoom * 2
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR)


def _compute_brightness(pixels: Array, is_light: bool) -> Array:
    """Convert RGB to one channel in which ink of any color is darker than the paper."""
    pixels = cv2.bitwise_not(pixels) if is_light else pixels
    step = max(min(pixels.shape[:2]) // 32, 1)
    paper_color = np.maximum(np.median(pixels[::step, ::step], axis=(0, 1)), CONFIG.min_paper_brightness)
    gains = paper_color.max() / paper_color
    red, green, blue = (
        cv2.convertScaleAbs(channel, alpha=gain) for channel, gain in zip(cv2.split(pixels), gains, strict=True)
    )
    darkest_channel = cv2.min(cv2.min(red, green), blue)
    return cv2.addWeighted(darkest_channel, 0.5, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0.5, 0)


def _score_levels(level: Array) -> Array:
    """Return the evidence for dark handwriting on each level of the image pyramid of `level`."""
    scores = [_score_lines(level)]
    while max(level.shape) >= 24:
        level = cv2.pyrDown(level)
        scores.append(_score_lines(level))
    return np.array(scores)


def _score_lines(brightness: Array) -> float:
    """Sum the response of a line detector. Edges, spots and lines of a single direction score little."""
    height, width = brightness.shape
    margin = 6
    padded = cv2.copyMakeBorder(brightness, margin, margin, margin, margin, cv2.BORDER_REPLICATE)

    def measure_valley(dx: int, dy: int) -> Array:
        """The depth below the pixels on both sides, less the differences among them: paper is even, texture is not."""
        sides = [padded[margin + step * dy :, margin + step * dx :][:height, :width] for step in (-2, -1, 1, 2)]
        darkest, brightest = reduce(cv2.min, sides), reduce(cv2.max, sides)
        return cv2.subtract(cv2.subtract(darkest, brightness), cv2.subtract(brightest, darkest) // 2)

    energies = []
    for dx, dy in ((3, 0), (2, 2)):
        response = cv2.absdiff(measure_valley(dx, dy), measure_valley(-dy, dx))
        histogram = cv2.calcHist([response], [0], None, [256], [0, 256]).ravel()
        energies.append(histogram @ np.arange(256.0) ** 4)
    axial, diagonal = energies
    return float(math.sqrt(axial * diagonal) + 0.02 * (axial + diagonal))
