import numpy as np
import pytest

from trainer.handwriting.generator import generate_glyphs, generate_rejects
from trainer.handwriting.styles import IS_CORNER, IS_STROKE_START, MAX_POINT, MIN_POINT, parse_template
from trainer.label_set import HANDWRITING_LABELS


def test_generator_is_deterministic_and_covers_every_class():
    (glyphs, labels), (repeated, _) = (generate_glyphs(600, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(glyphs, repeated)
    assert set(labels) == set(range(len(HANDWRITING_LABELS)))
    assert glyphs.max(axis=(1, 2)).min() > 150


@pytest.mark.parametrize("count", [1, 5, 40])
def test_any_number_of_rejects_is_generated(count):
    glyphs = generate_rejects(count, np.random.default_rng(0))
    assert glyphs.shape == (count, 28, 28)
    assert glyphs.any(axis=(1, 2)).all()


def test_template_syntax():
    template = parse_template("0,0 10~20,50 30,60! 0,100 / 5,5 6,6")
    assert (template[2, MIN_POINT].tolist(), template[2, MAX_POINT].tolist()) == ([10, 50], [20, 50])
    assert template[2:4, IS_CORNER].tolist() == [False, True]
    assert np.flatnonzero(template[:, IS_STROKE_START]).tolist() == [0, 6]
