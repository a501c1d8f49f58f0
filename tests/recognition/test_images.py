import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from mnist_gui.recognition.images import extract_writing
from mnist_gui.recognition.result import Box
from tests.support.images import (
    create_page,
    create_rectangle,
    create_ruling,
    create_texture,
    decode_image,
    draw_strokes,
    encode_image,
    simulate_photo,
)
from tests.support.ink import create_row, render_image
from trainer.data.loaders.bundled import load_mnist_validation

FIXTURES = Path(__file__).parents[1] / "fixtures" / "images"
PAGE_SIZE = (640, 360)
TEXT = "40725"
ROW = create_row(TEXT, 80, (160, 140))
TRANSPARENT = (0, 0, 0, 0)


def recognize_image(recognizer, source, region=None):
    return recognizer.recognize_drawing(extract_writing(recognizer, decode_image(source), region))


def paste_sheet(sheet, surface, angle):
    rotated = sheet.convert("RGBA").rotate(angle, Image.Resampling.BICUBIC, expand=True)
    surface.paste(rotated, ((surface.width - rotated.width) // 2, (surface.height - rotated.height) // 2), rotated)
    return surface


@pytest.mark.parametrize(("name", "expected"), json.loads((FIXTURES / "expected.json").read_text("utf-8")).items())
def test_regression_images(recognizer, name, expected):
    assert recognizer.recognize(FIXTURES / name).text == expected


@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    "style",
    [
        ("black", "white", 7),
        ("white", "black", 7),
        ("yellow", "white", 7),
        ("red", "lightyellow", 12),
        ("blue", "gold", 5),
        ("black", "white", 1),
        ((215, 215, 215), "white", 3),
    ],
    ids=str,
)
def test_any_ink_on_any_background(recognizer, file_format, style):
    assert recognize_image(recognizer, encode_image(render_image("2027", *style), file_format)).text == "2027"


@pytest.mark.parametrize("color", ["black", "white", "blue"])
def test_transparent_background(recognizer, color):
    assert recognize_image(recognizer, render_image("458", color, TRANSPARENT, mode="RGBA")).text == "458"


@pytest.mark.parametrize("color", ["navy", "darkgray"])
def test_hard_shadow_across_the_writing(recognizer, color):
    photo = simulate_photo(create_page(ROW, color=color), shadow=[(250, 0), (640, 0), (640, 360), (370, 360)])
    assert recognize_image(recognizer, photo).text == TEXT


@pytest.mark.parametrize(
    ("color", "spacing", "options"),
    [
        ("lightsteelblue", 45, {}),
        ("lightsteelblue", 45, {"is_grid": True}),
        ("gray", 110, {"sag": 10}),
        ("dimgray", 110, {"slope": -0.08}),
    ],
    ids=["ruled", "squared", "curled", "dark"],
)
def test_ruled_paper(recognizer, color, spacing, options):
    ruling = create_ruling(PAGE_SIZE, spacing, **options)
    photo = simulate_photo(draw_strokes(create_page(ROW), ruling, color, 2))
    drawing = extract_writing(recognizer, decode_image(photo))
    assert recognizer.recognize_drawing(drawing).text == TEXT
    assert len(drawing.ignored_strokes) >= len(ruling) - 2


@pytest.mark.parametrize(
    "lines",
    [
        [[(140, 222), (480, 222)]],
        [create_rectangle(130, 110, 500, 250)],
        [create_rectangle(130, 120, 500, 206)],
        [create_rectangle(152 + 64 * index, 125, 216 + 64 * index, 235) for index in range(len(TEXT))],
        [[(315 + 220 * np.cos(angle), 180 + 100 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi)]],
    ],
    ids=["touching underline", "box", "crossing box", "cells", "circle"],
)
def test_lines_around_the_writing(recognizer, lines):
    assert recognize_image(recognizer, draw_strokes(create_page(ROW), lines, "navy", 3)).text == TEXT


@pytest.mark.parametrize("angle", [-9, 3])
@pytest.mark.parametrize("is_textured", [False, True])
def test_tilted_sheet_on_a_surface(recognizer, angle, is_textured):
    surface = create_texture((760, 460)) if is_textured else Image.new("RGB", (660, 380), "saddlebrown")
    assert recognize_image(recognizer, simulate_photo(paste_sheet(create_page(ROW), surface, angle))).text == TEXT


def test_finger_creases_and_dust_are_ignored(recognizer):
    page = draw_strokes(create_page(ROW), [[(90, 20), (120, 330)], [(500, 150), (600, 230)]], "gainsboro", 9)
    page = draw_strokes(page, [[(60, 60)], [(300, 320)], [(560, 40)]], "black", 3)
    ImageDraw.Draw(page).ellipse((480, 260, 560, 460), "rosybrown")
    assert recognize_image(recognizer, simulate_photo(page)).text == TEXT


@pytest.mark.parametrize("text", ["1231", "427", "7", "2", "1", "222"])
@pytest.mark.parametrize("pen_width", [3, 12])
def test_tight_crop(recognizer, text, pen_width):
    image = render_image(text, pen_width=pen_width, mode="L")
    left, top, right, bottom = ImageOps.invert(image).getbbox()
    margin = 6 * (text == "1")  # Without any paper, a plain 1 is a uniform image.
    assert recognize_image(recognizer, image.crop((left - margin, top, right + margin, bottom))).text == text


@pytest.mark.parametrize("text", ["12.50", "7+5", "9-3", "12\n345"])
def test_punctuation_operators_and_rows(recognizer, text):
    assert recognize_image(recognizer, simulate_photo(create_page(create_row(text, 80, (120, 60))))).text == text


@pytest.mark.parametrize("text", ["35", "83", "90", "96"])
def test_touching_digits_are_cut(recognizer, text):
    image = decode_image(create_page(create_row(text, 120, (120, 100), pitch=0.55), pen_width=11))
    drawing = extract_writing(recognizer, image)
    assert len(drawing.strokes) < len(text)
    assert recognizer.recognize_drawing(drawing).text == text


@pytest.mark.parametrize("zoom", [1, 4])
def test_region_and_boxes_are_in_the_images_own_pixels(recognizer, zoom):
    page = create_page(ROW).resize((640 * zoom, 360 * zoom))
    result = recognize_image(recognizer, page, Box(283 * zoom, 100 * zoom, 126 * zoom, 900 * zoom))
    assert result.text == "72"
    assert result.symbols[0].box == pytest.approx(np.array([288, 140, 46, 80]) * zoom, abs=4 * zoom)


@pytest.mark.parametrize("region", [Box(-90, -90, 50, 50), Box(700, 0, 50, 50), Box(10, 10, 0, 0), Box(5, 5, 1, 90)])
def test_region_without_writing(recognizer, region):
    assert recognize_image(recognizer, create_page(ROW), region).text == ""


def test_box_in_a_glyph_sized_image(recognizer):
    (symbol,) = recognize_image(recognizer, create_page(create_row("7", 13, (17, 3)), (28, 28), pen_width=1.5)).symbols
    assert (symbol.label, symbol.box) == ("7", pytest.approx((17, 3, 7.5, 13), abs=1.5))


def test_two_digits_in_a_glyph_sized_image(recognizer):
    assert (
        recognize_image(recognizer, create_page(create_row("10", 20, (3, 4), 0.45), (28, 28), pen_width=2)).text == "10"
    )


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (255, 0), (235, 195)])
def test_mnist_images(recognizer, paper, ink):
    digits = load_mnist_validation().select_rows(slice(100))
    images = (paper + digits.inputs / 255 * (ink - paper)).round().astype(np.uint8)
    texts = [result.text for result in recognizer.recognize_batch(list(images))]
    assert np.mean(np.array(texts) == digits.labels.astype(str)) >= 0.97


@pytest.mark.parametrize("size", [(1, 1), (28, 28), (300, 200), (3000, 2)])
@pytest.mark.parametrize("color", ["white", "black", TRANSPARENT])
def test_uniform_image_has_no_ink(recognizer, size, color):
    assert extract_writing(recognizer, decode_image(Image.new("RGBA", size, color))).strokes == ()


@pytest.mark.parametrize(
    "create_image",
    [
        create_page,
        lambda: create_page([[(60, 60)], [(300, 320), (303, 324)]], pen_width=3),
        lambda: create_page(create_ruling(PAGE_SIZE, 50), color="gray", pen_width=2),
        lambda: create_page(create_ruling(PAGE_SIZE, 40, is_grid=True), color="gray", pen_width=2),
        lambda: paste_sheet(create_page(), Image.new("RGB", (660, 380), "saddlebrown"), 3),
        lambda: paste_sheet(create_page(), create_texture((760, 460)), 5),
        lambda: create_texture(PAGE_SIZE, grain=12),
    ],
    ids=["blank", "dust", "ruled", "squared", "table", "cloth", "texture"],
)
def test_photo_without_writing_is_not_a_number(recognizer, create_image):
    text = recognize_image(recognizer, simulate_photo(create_image())).text
    assert not any(map(str.isdigit, text))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 999))
def test_strokes_of_any_pixels_lie_in_the_image(recognizer, width, height, seed):
    pixels = np.random.default_rng(seed).choice(np.uint8([0, 255]), (height, width), p=[0.1, 0.9])
    drawing = extract_writing(recognizer, decode_image(pixels))
    assert all((stroke >= 0).all() and (stroke <= (width + 1, height + 1)).all() for stroke in drawing.strokes)
    assert set(recognizer.recognize_drawing(drawing).text) <= {*recognizer.labels, " ", "\n"}
