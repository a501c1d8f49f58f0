"""Pixel conventions: detect the value range and polarity of training images, and bring any image to a model's."""

from dataclasses import dataclass

import numpy as np

from trainer.arrays import Array
from trainer.data.options import LoadOptions, Polarity

type PixelRange = tuple[float, float]

BYTE_RANGE: PixelRange = (0.0, 255.0)

_BYTE_MAX = 255
_UCI_MAX = 16  # Full intensity in the UCI and scikit-learn 8×8 digits.
_CHUNK_VALUES = 1 << 18  # Images are converted in chunks, so that the temporary arrays fit the cache.


@dataclass(frozen=True)
class PixelConfig:
    """Thresholds, chosen on MNIST's training images and the 8×8 digits in their usual conventions."""

    overshoot: float = 0.1  # Values may leave a range by this fraction of it, as resampling and noise cause.
    unit_max: float = 1.5  # An image with no larger value is in the range 0 to 1.
    outlier_ratio: float = 0.1  # So is one with this few values above 1 for each value between 0 and 1.
    background_margin: float = 0.25  # A background is within this fraction of the image's range from one end.
    min_agreement: float = 0.9  # Training images have a range or polarity if this fraction of them share it.
    sample_size: int = 2000  # The number of training images that decide the convention.


_CONFIG = PixelConfig()


def detect_convention(images: Array, options: LoadOptions) -> tuple[PixelRange, Polarity | None]:
    """Return the value range and polarity of training images, of shape (images, height, width).

    The polarity is None unless nearly all images show ink on the same kind of plain background.
    """
    sample = _fill_missing_pixels(images[:: max(len(images) // _CONFIG.sample_size, 1)].astype(np.float32))
    background = _measure_backgrounds(sample)
    low, high = sample.min(axis=(1, 2)), sample.max(axis=(1, 2))
    has_ink = high > low
    is_light = _has_light_background(sample, background)[has_ink]
    is_dark = (background - low <= _CONFIG.background_margin * (high - low))[has_ink]
    polarity = options.polarity
    if polarity is None and has_ink.any():
        if is_light.mean() >= _CONFIG.min_agreement:
            polarity = "dark-on-light"
        elif is_dark.mean() >= _CONFIG.min_agreement:
            polarity = "light-on-dark"

    if options.pixel_max:
        return (0.0, options.pixel_max), polarity
    if np.mean(_is_unit_range(sample, low, high)) >= _CONFIG.min_agreement:
        return (0.0, 1.0), polarity
    if high.max() > _UCI_MAX and np.mean(_is_within(low, high, BYTE_RANGE)) >= _CONFIG.min_agreement:
        return BYTE_RANGE, polarity
    return (min(float(np.nanmin(images)), 0.0), max(float(np.nanmax(images)), 0.0)), polarity


def normalize_images(images: Array, pixel_range: PixelRange, has_polarity: bool, options: LoadOptions) -> Array:
    """Convert images to a model's input. Each result depends on its own image alone.

    Args:
        images: Numbers of shape (images, height, width), in any range. NaN is replaced by the image's median.
        pixel_range: The range of the model's training images, which is assumed for an image that fits it.
        has_polarity: Whether the model takes light ink on black, so that dark ink on light paper must be inverted.
        options: `pixel_max` and `polarity` override what is inferred.

    Returns:
        uint8 images of the same shape.
    """
    normalized = np.empty(images.shape, np.uint8)
    chunk_size = max(_CHUNK_VALUES // max(images.shape[1] * images.shape[2], 1), 1)
    for start in range(0, len(images), chunk_size):
        chunk = _fill_missing_pixels(images[start : start + chunk_size])
        if options.pixel_max:
            low, high = np.zeros(len(chunk)), np.full(len(chunk), options.pixel_max)
        else:
            low, high = _infer_ranges(chunk, pixel_range, has_polarity)
        chunk = _rescale_to_bytes(chunk, low, high)
        if options.polarity == "dark-on-light":
            chunk = _BYTE_MAX - chunk
        elif has_polarity and options.polarity is None:
            chunk = _invert_light_backgrounds(chunk)
        normalized[start : start + chunk_size] = chunk
    return normalized


def _infer_ranges(images: Array, pixel_range: PixelRange, has_polarity: bool) -> tuple[Array, Array]:
    """Return each image's values of zero and full intensity: the first usual range that fits it, or else its own."""
    low, high = images.min(axis=(1, 2)).astype(np.float64), images.max(axis=(1, 2)).astype(np.float64)
    # Ink reaches full intensity, so its maximum reveals a smaller range. A photograph may simply be dark.
    is_too_faint = has_polarity & (high - pixel_range[0] < (pixel_range[1] - pixel_range[0]) / 4)
    candidates = [
        (_is_unit_range(images, low, high) & (has_polarity or pixel_range == BYTE_RANGE), (0, 1)),
        (_is_within(low, high, pixel_range) & ~is_too_faint, pixel_range),
        (has_polarity & (low >= 0) & (high > _UCI_MAX / 2) & (high <= _UCI_MAX), (0, _UCI_MAX)),
        (_is_within(low, high, BYTE_RANGE) & ((high > _UCI_MAX) | (not has_polarity)), BYTE_RANGE),
    ]
    fits = [fit for fit, _ in candidates]
    return (
        np.select(fits, [bounds[0] for _, bounds in candidates], np.minimum(low, 0)),
        np.select(fits, [bounds[1] for _, bounds in candidates], np.maximum(high, 0)),
    )


def _is_within(low: Array, high: Array, pixel_range: PixelRange) -> Array:
    start, end = pixel_range
    # The lower margin is relative to the image, so that standardized values, from -0.4 to 2.8, do not fit 0 to 255.
    return (low >= start - _CONFIG.overshoot * (high - start)) & (high <= end + _CONFIG.overshoot * (end - start))


def _is_unit_range(images: Array, low: Array, high: Array) -> Array:
    above_count = (images > 1).sum(axis=(1, 2), dtype=np.int32)
    within_count = (images > 0).sum(axis=(1, 2), dtype=np.int32) - above_count
    has_few_outliers = above_count < _CONFIG.outlier_ratio * within_count
    return np.asarray((low >= -_CONFIG.overshoot) & ((high <= _CONFIG.unit_max) | has_few_outliers))


def _rescale_to_bytes(images: Array, low: Array, high: Array) -> Array:
    """Map each image's `low` to 0 and its `high` to 255, and clip the rest."""
    if images.dtype == np.uint8 and not low.any() and (high == _BYTE_MAX).all():
        return images
    gain = _BYTE_MAX / np.where(high > low, high - low, 1)
    scaled = images - low[:, None, None]
    scaled *= gain[:, None, None]
    return np.asarray(np.rint(scaled, out=scaled).clip(0, _BYTE_MAX, out=scaled), np.uint8)


def _invert_light_backgrounds(images: Array) -> Array:
    """Turn dark ink on white or gray paper into light ink on black."""
    background = _measure_backgrounds(images)
    is_light = _has_light_background(images, background)
    inverted = images.copy()
    paper = background[is_light].astype(np.float64)
    inverted[is_light] = _rescale_to_bytes(paper[:, None, None] - images[is_light], np.zeros_like(paper), paper)
    return inverted


def _measure_backgrounds(images: Array) -> Array:
    """Return the median of each image's border."""
    border = np.concatenate([images[:, 0], images[:, -1], images[:, 1:-1, 0], images[:, 1:-1, -1]], axis=1)
    return np.asarray(np.sort(border, axis=1, kind="stable")[:, border.shape[1] // 2])


def _has_light_background(images: Array, background: Array) -> Array:
    """Return whether each image is light along its border and on average. A bold glyph is only the latter."""
    low, high = images.min(axis=(1, 2)).astype(np.float64), images.max(axis=(1, 2)).astype(np.float64)
    is_light = (high - background <= _CONFIG.background_margin * (high - low)) & (background > 0)
    is_light[is_light] = images[is_light].mean(axis=(1, 2)) >= (low + high)[is_light] / 2
    return np.asarray(is_light)


def _fill_missing_pixels(images: Array) -> Array:
    if images.dtype.kind != "f" or not (is_missing := np.isnan(images)).any():
        return images
    medians = np.ma.median(np.ma.masked_array(images, is_missing), axis=(1, 2), keepdims=True).filled(0)
    return np.where(is_missing, medians, images)
