"""Tracing without a classifier, as for training data, and its stages."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support.images import create_page, create_rectangle, create_ruling, decode_image, draw_strokes
from tests.support.ink import create_row, create_strokes
from trainer import limits
from trainer.data.loaders.bundled import load_mnist_validation
from trainer.errors import InputError
from trainer.ink.contrast import estimate_pens
from trainer.ink.line_tracking import find_lines
from trainer.ink.rasterization import rasterize_strokes
from trainer.ink.skeleton import trace_mask
from trainer.ink.vectorization import trace_image


def trace_page(page):
    return trace_image(decode_image(page))


def get_bounds(strokes):
    points = np.concatenate(strokes)
    return [*points.min(axis=0), *points.max(axis=0)]


def find_page_lines(page):
    contrast = 255 - np.asarray(page.convert("L"))
    return find_lines(contrast, (contrast > 100).view(np.uint8))


@pytest.mark.parametrize("pen_width", [3, 8, 24])
@pytest.mark.parametrize("is_light", [False, True])
def test_pen_is_estimated(pen_width, is_light):
    page = create_page(create_row("25", 240, (100, 60)), pen_width=pen_width)
    pen = estimate_pens(np.asarray(ImageOps.invert(page) if is_light else page))[0]
    assert pen.is_light == is_light
    assert 0.6 < pen.width / pen_width < 1.7


@pytest.mark.parametrize("pen_width", [1, 6, 22])
@pytest.mark.parametrize("digit", "248")
def test_any_pen_gives_the_center_line(digit, pen_width):
    strokes = create_strokes(digit, 240, (200, 60))
    drawing = trace_page(create_page(strokes, pen_width=pen_width))
    assert drawing.is_traced
    assert len(drawing.strokes) == 1
    assert get_bounds(drawing.strokes) == pytest.approx(get_bounds(strokes), abs=3 + pen_width / 2)
    actual, expected = (rasterize_strokes(ink).ravel() for ink in (drawing.strokes, strokes))
    assert np.corrcoef(actual, expected)[0, 1] > 0.85


def test_dot_is_traced_as_one_point():
    assert trace_mask(np.ones((5, 6), np.uint8)).tolist() == [[3, 2.5]]


def test_broken_line_is_joined():
    angles = np.linspace(0, 2 * np.pi, 400)
    oval = np.column_stack([300 + 70 * np.cos(angles), 180 + 120 * np.sin(angles)])
    drawing = trace_page(create_page([oval[4:20], oval[24:45], oval[49:]]))
    assert len(drawing.strokes) == 1
    assert get_bounds(drawing.strokes) == pytest.approx([230, 60, 370, 300], abs=4)


def test_curved_line_is_tracked_from_end_to_end():
    (line,) = find_page_lines(create_page(create_ruling((640, 360), 400, sag=12)[1:]))
    assert line.length == pytest.approx(640, abs=25)


def test_aligned_bars_are_not_one_line():
    lines = find_page_lines(create_page(create_row("7777", 150, (40, 80), pitch=0.7)))
    assert all(line.length < 200 for line in lines if abs(line.angle) < 20)


@pytest.mark.parametrize(
    "strokes",
    [
        [create_rectangle(200, 60, 440, 300), [(270, 130)], [(370, 130)], [(270, 230), (320, 250), (370, 230)]],
        [[(100, 180), (540, 180)], [(490, 140), (540, 180), (490, 220)]],
        [[(100, 180), (540, 180)]],
    ],
    ids=["face", "arrow", "dash"],
)
def test_figure_keeps_its_frame_lines_and_dots(strokes):
    drawing = trace_page(create_page(strokes, pen_width=6))
    assert get_bounds(drawing.strokes) == pytest.approx(get_bounds(strokes), abs=6)
    assert drawing.ignored_strokes == ()


def test_figure_is_separated_from_ruled_paper():
    strokes = create_strokes("star", 200, (200, 80))
    page = draw_strokes(create_page(strokes), create_ruling((640, 360), 70), "lightsteelblue", 2)
    assert get_bounds(trace_page(page).strokes) == pytest.approx(get_bounds(strokes), abs=8)


@pytest.mark.parametrize("is_inverted", [False, True])
def test_glyph_sized_image_is_not_resampled(is_inverted):
    glyph = load_mnist_validation().inputs[0]
    drawing = trace_page(Image.fromarray(255 - glyph if is_inverted else glyph))
    np.testing.assert_array_equal(drawing.glyph, glyph)


def test_too_many_marks_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STROKES", 3)
    with pytest.raises(InputError, match="limit of 3 marks"):
        trace_page(create_page(create_row("2027", 100, (100, 100))))
