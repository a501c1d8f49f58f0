"""Turning files, pasted images and data set images into ink for the canvas."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from PIL import Image

from mnist_gui.recognition.result import Box
from mnist_gui.services.base import Service, get_service
from mnist_gui.services.recognition import ModelFile, RecognitionService
from trainer.arrays import Array
from trainer.errors import InputError
from trainer.ink.drawing import Drawing
lazy from mnist_gui.recognition.images import extract_writing
lazy from mnist_gui.services.sources import iterate_inputs
lazy from trainer.ink.image_decoding import DecodedImage, decode_images
lazy from trainer.ink.vectorization import trace_glyph

_MAX_PREVIEW_SIZE = 1600  # Pixels along the longer side.


class Photo(NamedTuple):
    """An image that is shown behind the ink that was traced from it."""

    source: Path | bytes | None  # None for an image of a data set, which is always read whole.
    preview: Array  # RGB uint8, shaped (height, width, 3).
    box: Box  # The whole image, in its own pixels, which are also the units of the ink.


class OpenedInk(NamedTuple):
    drawing: Drawing
    photo: Photo | None = None
    has_more_inputs: bool = False  # Whether the file has further pages or drawings.


class ImageService(Service):
    def __init__(self, data_directory: Path) -> None:
        super().__init__(data_directory)
        self._last_decoded: tuple[Path | bytes, DecodedImage] | None = None

    def open_source(self, source: Path | bytes, model_file: ModelFile) -> OpenedInk:
        """Open the first page or drawing of a file, or an encoded image. Raise InputError if it cannot be read."""
        inputs = (item for _, item in iterate_inputs([source])) if isinstance(source, Path) else _decode_pages(source)
        item = next(inputs, Drawing())
        if isinstance(item, InputError):
            raise item
        has_more_inputs = next(inputs, None) is not None
        if isinstance(item, Drawing):
            return OpenedInk(item, None, has_more_inputs)
        self._last_decoded = source, item
        return OpenedInk(self.extract_region(source, model_file, None), _create_photo(source, item), has_more_inputs)

    def extract_region(self, source: Path | bytes, model_file: ModelFile, region: Box | None) -> Drawing:
        """Trace the writing in `region` of an image, in the image's own pixels. None is the whole image."""
        if self._last_decoded is None or self._last_decoded[0] != source:
            self._last_decoded = source, next(_decode_pages(source))
        recognizer = get_service(RecognitionService, self.data_directory).get_recognizer(model_file)
        return extract_writing(recognizer, self._last_decoded[1], region)

    def open_glyph(self, pixels: Array) -> OpenedInk:
        """Open an image of a data set: uint8, with ink 255 on 0."""
        height, width = pixels.shape
        return OpenedInk(trace_glyph(pixels), Photo(None, np.dstack([255 - pixels] * 3), Box(0, 0, width, height)))


def _decode_pages(source: Path | bytes) -> Iterator[DecodedImage]:
    return decode_images(source, None if isinstance(source, Path) else "The pasted image")


def _create_photo(source: Path | bytes, image: DecodedImage) -> Photo:
    height, width = image.pixels.shape[:2]
    preview = Image.fromarray(image.pixels).reduce(math.ceil(max(height, width) / _MAX_PREVIEW_SIZE))
    return Photo(source, np.asarray(preview), Box(0, 0, width * image.scale, height * image.scale))
