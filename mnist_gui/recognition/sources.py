"""The inputs that the public interface accepts, and their conversion to a drawing."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from trainer.arrays import Array
from trainer.errors import InputError
from trainer.ink.drawing import Drawing, convert_strokes, iterate_drawings
from trainer.ink.image_decoding import decode_images, is_image_file
lazy from mnist_gui.recognition.images import extract_writing
lazy from mnist_gui.recognition.recognizer import Recognizer

type Source = str | os.PathLike[str] | Image.Image | Array | Sequence[ArrayLike] | Drawing


def convert_source(source: Source, recognizer: Recognizer) -> Drawing:
    """Return the strokes of `source`. For an image, `recognizer` helps to tell the writing from other marks.

    Raises:
        InputError: If `source` is not valid, or holds several drawings or pages.
        OSError: If a file cannot be read.
    """
    match source:
        case Drawing():
            return source
        case np.ndarray() if source.shape[-1:] == (2,) and source.dtype != np.uint8:  # Points, not pixels.
            return convert_source(source.tolist(), recognizer)
        case Image.Image() | np.ndarray():
            return extract_writing(recognizer, next(decode_images(source)))
        case str() | os.PathLike() if is_image_file(path := Path(source)):
            return extract_writing(recognizer, _get_only_item(decode_images(path), path, "pages"))
        case str() | os.PathLike():
            _, drawing = _get_only_item(iterate_drawings(Path(source)), Path(source), "drawings")
            if isinstance(drawing, InputError):
                raise drawing
            return drawing
        case _:
            return convert_strokes(source, "The list of strokes")


def _get_only_item[T](items: Iterable[T], path: Path, unit: str) -> T:
    first_items = list(islice(items, 2))
    if len(first_items) != 1:
        amount = "several" if first_items else "no"
        raise InputError(f"{path} holds {amount} {unit}; expected one. `mnist-gui read` takes any number.")
    return first_items[0]
