"""Decode image files, Pillow images and arrays into upright, opaque RGB pixels of a bounded size."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from trainer import limits
from trainer.arrays import Array
from trainer.errors import InputError

pillow_heif.register_heif_opener(thumbnails=False)

type ImageSource = Path | bytes | Image.Image | Array

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".tif", ".tiff", ".bmp"),
    *(".avif", ".heic", ".heif"),
)
"""The usual suffixes of the supported formats, for file dialogs and directory listings. Decoding ignores them."""

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_FORMAT_NAMES = "PNG, JPEG, WebP, GIF, TIFF, BMP, AVIF or HEIC"
_SIGNATURE_LENGTH = 16
_MAX_DECODED_PIXELS = 3_000_000  # Larger images are downsampled by an integer factor.
_MIN_SHEET_COVERAGE = 0.6  # The opaque part of an image is a sheet of paper above this fraction, and ink below it.


@dataclass(frozen=True, eq=False)
class DecodedImage:
    """One image, or one page of a TIFF file.

    Attributes:
        pixels: Upright RGB values, uint8 of shape (height, width, 3). A large image is downsampled.
        scale: The factor that converts coordinates in `pixels` to the upright image's own pixels.
        source: The image's name, followed by `:page` (from 1) in a file of several pages.
    """

    pixels: Array
    scale: float = 1.0
    source: str = "image"


def is_image_file(path: Path) -> bool:
    """Return whether `path` starts with the signature of a supported image format, whatever its suffix.

    Raises:
        OSError: The file cannot be read.
    """
    if not path.is_file():  # Reading the signature from a pipe would consume it.
        return False
    with path.open("rb") as file:
        signature = file.read(_SIGNATURE_LENGTH)
    if signature.startswith(b"BM") and b"\0" not in signature:  # Text, such as a table whose first column is "BMI".
        return False
    Image.init()
    checks = (Image.OPEN[name][1] for name in _FORMATS)
    return any(check and check(signature) for check in checks)


def decode_images(source: ImageSource, name: str | None = None) -> Iterator[DecodedImage]:
    """Yield each page of a TIFF file, or the one image of any other source.

    Args:
        source: A path, a file's content, a Pillow image, or an array of shape (height, width) or
            (height, width, channels) with 1 to 4 channels.
        name: The source's name in results and error messages. Defaults to the path, or to "image".

    Raises:
        InputError: The source is not a complete image in a supported format, or exceeds `limits.MAX_PIXELS`.
        OSError: The file cannot be read.
    """
    name = name or (str(source) if isinstance(source, Path) else "image")
    if isinstance(source, np.ndarray):
        source = _convert_array(source, name)
    if isinstance(source, Image.Image):
        with _translate_errors(name):
            decoded = _decode_page(source, name)
        yield decoded
        return
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        with _translate_errors(name):
            image = Image.open(file, formats=_FORMATS)
            frame_indices = _find_page_frames(image)
        for page_number, frame_index in enumerate(frame_indices, 1):
            page_name = f"{name}:{page_number}" if len(frame_indices) > 1 else name
            with _translate_errors(page_name):
                image.seek(frame_index)
                decoded = _decode_page(image, page_name, use_draft=True)
            yield decoded


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    """Convert the decoders' exceptions to `InputError`, and silence their warnings about damaged metadata."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} has more than the limit of {limits.MAX_PIXELS:,} pixels.") from None
    except OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, KeyError, struct.error:
        raise InputError(f"{name} is not a complete {_FORMAT_NAMES} image.") from None


def _find_page_frames(image: Image.Image) -> list[int]:
    """Return the indices of the frames that are pages. Animation frames, depth maps and thumbnails are not."""
    if image.format != "TIFF":
        return [image.tell()]
    frame_indices = []
    for frame_index in range(getattr(image, "n_frames", 1)):
        image.seek(frame_index)
        is_thumbnail = image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
        if not is_thumbnail:
            frame_indices.append(frame_index)
    return frame_indices or [0]


def _convert_array(array: Array, name: str) -> Image.Image:
    """Convert an array to an image. Its range is taken as 0-1, 0-255 or its own, whichever is the first to fit."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    has_image_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not has_image_shape or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"{name} has shape {array.shape} and dtype {array.dtype}; "
            "expected numbers of shape (height, width) or (height, width, channels) with 1 to 4 channels."
        )
    limits.check_limit(array.shape[0] * array.shape[1], limits.MAX_PIXELS, "pixels", name)
    return Image.fromarray(_quantize_values(array, name))


def _quantize_values(values: Array, name: str) -> Array:
    """Scale `values` of any numeric dtype to uint8."""
    low, high = min(float(values.min()), 0), float(values.max())
    if not math.isfinite(high - low):
        raise InputError(f"{name} contains NaN or infinite pixel values.")
    is_eight_bit = low == 0 and 2 <= high <= 255
    gain = 1 if is_eight_bit else 255 / max(high - low, 1)
    if values.dtype == np.uint8 and is_eight_bit:
        return values
    quantized = cv2.convertScaleAbs(values.astype(np.float32), alpha=gain, beta=-low * gain)
    return quantized.reshape(values.shape)


def _decode_page(image: Image.Image, name: str, *, use_draft: bool = False) -> DecodedImage:
    """Decode the current frame. `use_draft` lets a JPEG decoder downsample, which modifies `image`."""
    pixel_count, longest_side = image.width * image.height, max(image.size)
    limits.check_limit(pixel_count, limits.MAX_PIXELS, "pixels", name)
    if not pixel_count:
        raise InputError(f"{name} has no pixels.")
    if use_draft:
        factor = _compute_reduction_factor(image)
        image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
    image.load()
    exif = image.getexif()
    if image.mode.startswith(("I", "F")):  # Pillow's conversion would clip these at 255 instead of scaling them.
        image = Image.fromarray(_quantize_values(np.asarray(image), name))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = (image if image.mode == mode else image.convert(mode)).reduce(_compute_reduction_factor(image))
    image.getexif()[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(image, in_place=True)
    return DecodedImage(_flatten_alpha(np.asarray(image)), longest_side / max(image.size), name)


def _compute_reduction_factor(image: Image.Image) -> int:
    return math.ceil(math.sqrt(image.width * image.height / _MAX_DECODED_PIXELS))


def _flatten_alpha(pixels: Array) -> Array:
    """Composite RGBA `pixels` on a background that matches a sheet of paper, or that contrasts with bare ink."""
    if pixels.shape[2] == 3:
        return pixels
    color, alpha = pixels[..., :3], pixels[..., 3:] / np.float32(255)
    mean_color = (color * alpha).sum(axis=(0, 1), dtype=float) / max(alpha.sum(), 1)
    is_sheet = alpha.mean() > _MIN_SHEET_COVERAGE and color[alpha[..., 0] > 0.5].std(axis=0).max() > 1
    background = mean_color if is_sheet else 255 * (mean_color.mean() < 128)
    return np.asarray(color * alpha + np.float32(background) * (1 - alpha) + 0.5, np.uint8)
