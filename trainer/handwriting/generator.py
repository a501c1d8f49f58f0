"""Batches of generated glyphs."""

from collections.abc import Sequence
from random import Random

import numpy as np

from trainer.arrays import Array
from trainer.handwriting.rejects import sample_doodle, sample_reject, sample_scribble
from trainer.handwriting.styles import Template, sample_template
from trainer.handwriting.variation import render_templates
from trainer.ink.rasterization import GLYPH_SIZE, PEN_WIDTH, rasterize_batch
from trainer.label_set import DIGIT_LABELS, HANDWRITING_LABELS, OPERATOR_LABELS, REJECT_LABEL

_CLASS_WEIGHTS = dict.fromkeys(DIGIT_LABELS, 6) | dict.fromkeys(OPERATOR_LABELS, 2) | {"1": 9, REJECT_LABEL: 24}
# With one pen width, the model could tell generated ink from MNIST by it.
_PEN_WIDTHS = [PEN_WIDTH + change for change in (0, -2, 0, 2, 0, 4)]


def generate_glyphs(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return `count` uint8 glyphs, shaped (count, 28, 28), and their indices in `HANDWRITING_LABELS`."""
    scalar_rng = _create_scalar_rng(rng)
    labels = scalar_rng.choices(list(_CLASS_WEIGHTS), list(_CLASS_WEIGHTS.values()), k=count)
    templates = [
        sample_reject(scalar_rng) if label == REJECT_LABEL else sample_template(label, scalar_rng) for label in labels
    ]
    return _rasterize_templates(templates, rng), np.array([HANDWRITING_LABELS.get_index(label) for label in labels])


def generate_rejects(count: int, rng: np.random.Generator) -> Array:
    """Return glyphs of scribbles and doodles. Letters and simple shapes are left out: they may be a user's class."""
    scalar_rng = _create_scalar_rng(rng)
    samplers = scalar_rng.choices([sample_scribble, sample_doodle], k=count)
    return _rasterize_templates([sample(scalar_rng) for sample in samplers], rng)


def _create_scalar_rng(rng: np.random.Generator) -> Random:
    """The standard library draws single values ten times as fast as NumPy."""
    return Random(int(rng.integers(2**63)))


def _rasterize_templates(templates: Sequence[Template], rng: np.random.Generator) -> Array:
    drawings = render_templates(templates, rng)
    glyphs = np.empty((len(drawings), GLYPH_SIZE, GLYPH_SIZE), np.uint8)
    for offset, pen_width in enumerate(_PEN_WIDTHS[: len(drawings)]):
        every_nth = slice(offset, None, len(_PEN_WIDTHS))
        glyphs[every_nth] = rasterize_batch(drawings[every_nth], pen_width)
    return glyphs
