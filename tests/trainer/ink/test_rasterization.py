import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support import ink
from trainer.data.loaders.bundled import load_mnist_validation
from trainer.ink.rasterization import (
    measure_main_axes,
    normalize_ink,
    rasterize_batch,
    rasterize_strokes,
    rasterize_uncentered,
)

points = st.tuples(st.integers(0, 300), st.integers(0, 300))
strokes = st.lists(points, min_size=1, max_size=8).map(lambda values: np.array(values, float))
symbols = st.lists(strokes, min_size=1, max_size=4)


@given(symbols, st.floats(1e-3, 1e3), st.floats(-1e4, 1e4), st.floats(-1e4, 1e4))
def test_glyph_is_independent_of_position_and_size(symbol, scale, x, y):
    transformed = [(stroke + np.array([x, y])) * scale for stroke in symbol]
    np.testing.assert_array_equal(rasterize_strokes(transformed), rasterize_strokes(symbol))


@given(symbols)
def test_glyph_is_independent_of_stroke_order_and_direction(symbol):
    reversed_symbol = [stroke[::-1] for stroke in symbol[::-1]]
    np.testing.assert_array_equal(rasterize_strokes(reversed_symbol), rasterize_strokes(symbol))


@given(st.lists(symbols, min_size=1, max_size=4), st.integers(1, 9))
def test_glyph_is_independent_of_the_batch(batch, repeat_count):
    expected = [rasterize_strokes(symbol) for symbol in batch]
    np.testing.assert_array_equal(rasterize_batch(batch * repeat_count), expected * repeat_count)


@given(symbols)
def test_ink_spans_twenty_pixels(symbol):
    assume(np.ptp(np.concatenate(symbol), axis=0).any())
    assert max(np.ptp(np.argwhere(rasterize_strokes(symbol)), axis=0)) + 1 in (20, 21)


@pytest.mark.parametrize("digit", "0123456789")
def test_digit_is_centered_by_mass(digit):
    glyph = rasterize_strokes(ink.create_strokes(digit))
    assert (np.indices(glyph.shape) * glyph).sum(axis=(1, 2)) / glyph.sum() == pytest.approx([14, 14], abs=0.6)


def test_uncentered_ink_stays_in_its_corner():
    glyph = rasterize_uncentered(ink.create_strokes("7", 80, (10, 10)), 400, 400)
    assert glyph[:8, :8].sum() == glyph.sum() > 0


def test_mnist_images_are_unchanged_by_normalization():
    images = load_mnist_validation().inputs[:200]
    assert np.mean([(normalize_ink(image) == image).all() for image in images]) > 0.97


def test_main_axis_has_the_slant_and_spread_of_the_ink():
    glyphs = rasterize_batch([[np.array([(50.0, 0), (0, 100)])], ink.create_strokes("1"), ink.create_strokes("0")])
    slants, spreads = measure_main_axes(glyphs)
    assert slants == pytest.approx([0.5, 0, 0], abs=0.06)
    assert spreads[0] < 1 < 3 < spreads[2]
