"""Find the writing in an image, with the classifier's help."""

import math
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from mnist_gui.recognition.result import Box
from trainer.arrays import Array
from trainer.ink.drawing import Drawing
from trainer.ink.image_decoding import DecodedImage
from trainer.ink.vectorization import trace_image
from trainer.label_set import DIGIT_LABELS, LabelSet


class GlyphClassifier(Protocol):
    """The part of `Recognizer` that this module uses."""

    @property
    def labels(self) -> LabelSet: ...

    def classify_glyphs(self, glyphs: Array) -> Array: ...


def extract_writing(recognizer: GlyphClassifier, image: DecodedImage, region: Box | None = None) -> Drawing:
    """Return the writing in `image` as strokes for `Recognizer.recognize_drawing`.

    Args:
        recognizer: Its confidence helps to tell digits from clutter.
        image: The image. The strokes are in its own pixels.
        region: The part of the image to read, in its own pixels; by default all of it.

    Raises:
        InputError: The writing has more than `limits.MAX_STROKES` marks.
    """
    classify_digits = partial(_classify_digits, recognizer) if recognizer.labels.is_numeric else None
    if region is None:
        return trace_image(image, classify_digits)
    left, top = (max(math.floor(value / image.scale), 0) for value in (region.x, region.y))
    right, bottom = (
        max(math.ceil(value / image.scale), 0) for value in (region.x + region.width, region.y + region.height)
    )
    pixels = np.ascontiguousarray(image.pixels[top:bottom, left:right])
    if not pixels.size:
        return Drawing(is_traced=True)
    drawing = trace_image(replace(image, pixels=pixels), classify_digits)
    offset = np.array([left, top]) * image.scale
    return replace(
        drawing,
        strokes=tuple(stroke + offset for stroke in drawing.strokes),
        ignored_strokes=tuple(stroke + offset for stroke in drawing.ignored_strokes),
    )


def _classify_digits(recognizer: GlyphClassifier, glyphs: Array) -> Array:
    return recognizer.classify_glyphs(glyphs)[:, [recognizer.labels.get_index(label) for label in DIGIT_LABELS]]
