import json
import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_gui
import trainer
from mnist_gui import InputError, Recognizer
from mnist_gui.recognition.pen_path import extract_path_features
from tests.support import FIXTURES, ink
from tests.support.commands import run_process
from trainer.ink.drawing import Drawing
from trainer.ink.rasterization import rotate_strokes

STYLES = [*"0123456789", "flagged 1", "footed 1", "crossed 7", "closed 4", "two-stroke 5", "two-ring 8"]
CASES = json.loads((FIXTURES / "ink/expected.json").read_text("utf-8"))

numbers = st.from_regex(r"[0-9]{1,3}([.,][0-9]{1,2})?", fullmatch=True)
expressions = st.tuples(numbers, st.sampled_from("+-×÷/"), numbers, st.sampled_from(["", "="])).map("".join)


@pytest.mark.parametrize("style", STYLES)
@given(st.floats(8, 3000), st.floats(0.65, 1.3), st.floats(-0.3, 0.15))
def test_digit_is_recognized_at_any_size_width_and_slant(recognizer, style, size, width, slant):
    strokes = [stroke @ [[width, 0], [slant, 1]] for stroke in ink.create_strokes(style, size, (500, -40))]
    assert recognizer.recognize(strokes).text == style[-1]


@pytest.mark.parametrize(("name", "expected"), CASES.items())
def test_fixture_is_recognized(recognizer, name, expected):
    assert recognizer.recognize(FIXTURES / "ink" / name).text == expected


@given(expressions, st.floats(0.72, 1.1), st.randoms())
def test_expression_is_independent_of_stroke_order(recognizer, text, pitch, rng):
    strokes = list(ink.create_row(text, pitch=pitch))
    rng.shuffle(strokes)
    assert recognizer.recognize(strokes).text == text


@pytest.mark.parametrize("degrees", [-20, -10, -4, 4, 10, 20])
def test_tilted_rows_keep_their_text_and_boxes(recognizer, degrees):
    strokes = rotate_strokes(ink.create_row("3856+27\n  90.45\n7263"), math.radians(degrees))
    result = recognizer.recognize(strokes)
    assert result.text == "3856+27\n90.45\n7263"
    assert [symbol.row for symbol in result.symbols] == [0] * 7 + [1] * 5 + [2] * 4
    assert result.symbols[0].box == pytest.approx((*strokes[0].min(axis=0), *np.ptp(strokes[0], axis=0)))


@pytest.mark.parametrize(
    ("strokes", "expected"),
    [
        (ink.create_row("2027", pitch=0.55), "2027"),
        (ink.create_row("2027", pitch=1.5), "2027"),
        (ink.create_row("20 27"), "20 27"),
        (ink.create_row("2  7  5"), "2 7 5"),
        (ink.create_row("36", 200) + ink.create_row("45", 100, (330, 100)), "3645"),
        (ink.create_row("36", 200) + ink.create_row("45", 50, (0, 260)), "36\n45"),
        (ink.create_row("1\n1\n0\n0"), "1\n1\n0\n0"),
        (ink.create_strokes("5") + ink.create_strokes("cursive 00", origin=(80, 0)), "500"),
        (ink.create_row("3 4") + ink.create_strokes("cross", 70, (80, 20)), "3×4"),
        ((*ink.create_row("3×4"), np.array([(110, 26), (110, 86)])), "3×4"),
        (ink.create_row("3 4") + ink.create_strokes("star", origin=(60, 0)), "3?4"),
        (ink.create_row("3  4") + ink.create_strokes("letter W", origin=(100, 0)), "3?4"),
    ],
    ids=[
        "overlap",
        "wide",
        "space",
        "digits",
        "sizes",
        "row sizes",
        "column",
        "cursive",
        "x",
        "asterisk",
        "doodle",
        "letter",
    ],
)
def test_layout(recognizer, strokes, expected):
    assert recognizer.recognize(strokes).text == expected


@pytest.mark.parametrize("name", ["dash", "dot", "cross", "+", "=", "letter A", "letter W", "star", "house"])
def test_ink_without_a_digit_is_rejected(recognizer, name):
    assert recognizer.recognize(ink.create_strokes(name)).text == "?"
    assert recognizer.recognize(ink.create_strokes(name), single=True).text.isdecimal()


@pytest.mark.parametrize("lean", [20, 40, 60, 80])
def test_lone_slanted_stroke_is_a_one(recognizer, lean):
    assert recognizer.recognize([[(lean, 0), (0, 100)]]).text == "1"


def test_slanted_ones_in_slanted_writing_are_not_slashes(recognizer):
    assert recognizer.recognize([stroke @ [[1, 0], [-0.4, 1]] for stroke in ink.create_row("21314")]).text == "21314"


@pytest.mark.parametrize("digit", "0123456789")
def test_small_comma_close_to_a_digit_is_a_comma(recognizer, digit):
    strokes = ink.create_strokes(digit)
    comma = np.array([(3, 88), (2, 102), (-5, 116)]) + (np.concatenate(strokes)[:, 0].max() + 20, 0)
    assert (
        recognizer.recognize([*strokes, comma, *ink.create_row("000", origin=(comma[0, 0] + 20, 0))]).text
        == f"{digit},000"
    )


@pytest.mark.parametrize("text", ["5   -3   7", "12,   34", "11 17 18", " 12\n+34"])
def test_spacing_beside_signs_and_narrow_digits(recognizer, text):
    assert recognizer.recognize(ink.create_row(text)).text == re.sub(" +", " ", text.strip())


@pytest.mark.parametrize(
    ("upper", "lower"), [("7", "345"), ("7", "12"), ("12", "7"), ("1", "1"), ("7", "1"), ("7", "2")]
)
def test_close_rows_stay_separate(recognizer, upper, lower):
    assert (
        recognizer.recognize(ink.create_row(upper) + ink.create_row(lower, origin=(0, 118))).text == f"{upper}\n{lower}"
    )


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("42", [(70 + 120 * math.cos(angle), 50 + 95 * math.sin(angle)) for angle in np.linspace(0, 6.3, 30)]),
        ("100", [(-25, -30), (250, -30), (250, 130), (-25, 130), (-25, -30)]),
        ("12\n34\n56", [(-60, -20), (-60, 440)]),
        ("3", [(-600, 98)]),
    ],
    ids=["ring", "box", "margin", "distant dot"],
)
def test_frame_or_distant_mark_is_a_stray_stroke(recognizer, text, frame):
    result = recognizer.recognize([frame, *ink.create_row(text)])
    assert (result.text, result.stray_strokes) == (text, (0,))


@pytest.mark.parametrize("text", ["7+", "12:30", "0.5"])
def test_clear_symbols_are_not_uncertain(recognizer, text):
    assert not any(symbol.is_uncertain for symbol in recognizer.recognize(ink.create_row(text)).symbols)


@pytest.mark.parametrize("digit", "0123456789")
def test_digit_is_recognized_when_drawn_backwards(recognizer, digit):
    assert recognizer.recognize([stroke[::-1] for stroke in ink.create_strokes(digit)]).text == digit


def test_pen_direction_is_evidence(recognizer):
    (three,) = ink.create_strokes("3")
    forward, backward = (recognizer.recognize([stroke], single=True).symbols[0] for stroke in (three, three[::-1]))
    assert forward.confidence > backward.confidence


def test_empty_drawing_has_no_text(recognizer):
    assert recognizer.recognize([]).text == recognizer.recognize([], single=True).text == ""


@pytest.mark.parametrize("position", [(-60, 20), (30, -50), (30, 30), (90, 10), (400, 400)])
def test_stray_dot_is_reported_and_leaves_the_digit_unchanged(recognizer, position):
    (clean,) = recognizer.recognize(ink.create_strokes("3")).symbols
    result = recognizer.recognize(ink.create_strokes("3") + ink.create_strokes("dot", origin=position))
    assert (result.text, result.stray_strokes) == ("3", (1,))
    np.testing.assert_array_equal(result.symbols[0].glyph, clean.glyph)


@pytest.mark.parametrize("text", ["427", "7"])
def test_underline_is_a_stray_stroke(recognizer, text):
    strokes = (*ink.create_row(text), np.array([(-10, 122), (80 * len(text), 125)]))
    result = recognizer.recognize(strokes)
    assert (result.text, result.stray_strokes) == (text, (len(strokes) - 1,))


coordinates = st.floats(-1e9, 1e9) | st.floats(0, 200)


@given(st.lists(st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=5), max_size=8), st.booleans())
def test_every_stroke_is_in_a_symbol_or_stray(recognizer, strokes, single):
    result = recognizer.recognize(strokes, single=single)
    used = {index for symbol in result.symbols for index in symbol.stroke_indices}
    assert sorted([*used, *result.stray_strokes]) == list(range(len(strokes)))
    assert bool(result.text) == bool(strokes)
    assert all(sum(symbol.probabilities.values()) == pytest.approx(1) for symbol in result.symbols)
    assert json.dumps(result.to_record("source"), allow_nan=False)


def test_ambiguous_symbol_is_uncertain(recognizer):
    strokes = [[[(30 - flag, 6), (30, 0), (25 - flag / 4, 100)]] for flag in range(4, 50)]
    symbols = [result.symbols[0] for result in recognizer.recognize_batch(strokes, single=True)]
    assert (symbols[0].label, symbols[0].is_uncertain, symbols[-1].label, symbols[-1].is_uncertain) == ("1", 0, "7", 0)
    uncertain = [symbol for symbol in symbols if symbol.is_uncertain]
    assert uncertain
    assert all(min(symbol.probabilities["1"], symbol.probabilities["7"]) > 0.1 for symbol in uncertain)


def test_record_accepts_only_digits(recognizer):
    record = recognizer.recognize(ink.create_row("1/2=\n7", origin=(10, 20))).to_record("source")
    assert (record["text"], record["answers"]) == ("1/2=\n7", ["0.5", None])
    entries = [(entry["label"], entry["accepted"], entry["row"]) for entry in record["digits"]]
    assert entries == [("1", True, 0), ("/", False, 0), ("2", True, 0), ("=", False, 0), ("7", True, 1)]
    assert record["digits"][-1]["box"] == [10, 181, 58, 99]
    assert all(
        sum(entry["probabilities"]) + entry["not_a_digit"] == pytest.approx(1, abs=1e-3) for entry in record["digits"]
    )


def test_batch_gives_the_same_results_as_single_calls(recognizer):
    sources = [ink.create_row(text) for text in ("12.5×4=", "7", "", "7", "88\n-3")]
    expected = [recognizer.recognize(source).to_record("") for source in sources]
    assert [result.to_record("") for result in recognizer.recognize_batch(sources)] == expected


def test_model_without_operators_rejects_them(softmax_model):
    assert Recognizer(softmax_model).recognize(ink.create_row("30-3.0")).text == "30?3.0"


def test_custom_classes_are_separated_by_spaces():
    names = ["star", "house", "letter W", "exclamation"]
    lines = [
        ink.encode_line(ink.create_jittered_drawing(name, seed).strokes, label=name)
        for name in names
        for seed in range(3)
    ]
    Path("symbols.jsonl").write_text("".join(lines))
    recognizer = Recognizer(trainer.fit(data="symbols.jsonl"))
    strokes = [
        stroke for index, name in enumerate(names[:3]) for stroke in ink.create_strokes(name, origin=(140 * index, 0))
    ]
    assert recognizer.recognize(strokes).text == "star house letter W"
    assert recognizer.recognize(ink.create_strokes("exclamation")).text == "exclamation"


def test_public_function_takes_paths_images_arrays_and_lists():
    image = ink.render_image("42")
    image.save("number.png")
    strokes = [stroke.tolist() for stroke in ink.create_row("42")]
    Path("number.jsonl").write_text(ink.encode_line(ink.create_row("42")))
    sources = ["number.png", Path("number.jsonl"), image, np.asarray(image), strokes, Drawing(ink.create_row("42"))]
    assert [mnist_gui.recognize(source).text for source in sources] == ["42"] * len(sources)


@pytest.mark.parametrize("source", [[(0, 0), (1, 1)], [[(0, math.nan)]], 7, [[object()]], "two.jsonl"], ids=str)
def test_invalid_source_is_refused(recognizer, source):
    Path("two.jsonl").write_text(ink.encode_line(ink.create_row("7")) * 2)
    with pytest.raises(InputError):
        recognizer.recognize(source)


def test_array_of_points_is_strokes(recognizer):
    assert recognizer.recognize(np.array(ink.create_strokes("2"))).text == "2"


def test_public_interface_loads_no_qt_and_keeps_the_environment():
    script = (
        "import os, sys; before = dict(os.environ); import mnist_gui, trainer; is_unchanged = os.environ == before;"
        "print(mnist_gui.recognize([[(0, 0), (0, 9)]]).text, is_unchanged, 'PySide6' in sys.modules)"
    )
    assert run_process([sys.executable, "-c", script]).stdout == "1 True False\n"


def test_a_retraced_stroke_has_the_same_path_features_in_any_batch():
    retraced = np.array([[0.3, 0], [7.1, 90.7], [0.3, 0], [40, 10]])
    (expected,) = extract_path_features([retraced])
    for features in extract_path_features([retraced] * 300):
        np.testing.assert_allclose(features, expected, atol=1e-3)
