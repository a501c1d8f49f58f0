import gzip
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ink
from tests.support.data_files import write_file
from trainer import limits
from trainer.errors import InputError
from trainer.ink.drawing import Drawing, encode_drawing_line, encode_strokes, iterate_drawings, parse_drawing

RECORDS = [
    {"label": "7", "strokes": [[[0, 0], [6, 0], [2, 9]], [[1, 5], [5, 5]]]},
    {"label": "1", "strokes": [[[3, 0], [3, 9]]]},
]
SEVEN, ONE = (json.dumps(record) + "\n" for record in RECORDS)

coordinates = st.floats(-1e9, 1e9)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=10,
)


def convert_to_record(drawing):
    return {"label": drawing.label, "strokes": [stroke.tolist() for stroke in drawing.strokes]}


def encode_quick_draw(record, *, has_times=False):
    strokes = [[*zip(*stroke, strict=True), *([[0] * len(stroke)] * has_times)] for stroke in record["strokes"]]
    return json.dumps({"word": record["label"], "recognized": True, "drawing": strokes}) + "\n"


@given(st.lists(st.lists(st.lists(coordinates, min_size=2, max_size=2), min_size=1)), st.sampled_from("0123456789?"))
def test_a_drawing_round_trips(strokes, label):
    drawing = parse_drawing(json.dumps({"label": label, "strokes": [*strokes, []], "other": [1]}), "a")
    line = encode_drawing_line(drawing.label, encode_strokes(drawing.strokes))
    assert convert_to_record(parse_drawing(line, "b")) == {"label": label, "strokes": strokes}


@given(
    st.text() | st.dictionaries(st.sampled_from(["strokes", "drawing", "label", "word"]), json_values).map(json.dumps)
)
def test_any_line_is_a_drawing_or_is_rejected_by_source(line):
    try:
        is_handled = all(stroke.shape[1:] == (2,) for stroke in parse_drawing(line, "a.jsonl:3").strokes)
    except InputError as error:
        is_handled = str(error).startswith("a.jsonl:3")
    assert is_handled


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ("\ufeff" + SEVEN + ONE, [1, 2]),
        ((SEVEN + ONE).replace("\n", "\r\n"), [1, 2]),
        (f"\n{SEVEN}  \n\n{ONE.strip()}", [2, 5]),
        ((SEVEN + ONE).upper(), [1, 2]),
        (gzip.compress((SEVEN + ONE).encode(), mtime=0), [1, 2]),
        (SEVEN.replace('"7"', "7") + ONE.replace('"1"', "1.0"), [1, 2]),
        (json.dumps(RECORDS), [1, 2]),
        (json.dumps(RECORDS, indent=2), [1, 2]),
        ("\n" + "".join(json.dumps(record, indent=1) + "\n" for record in RECORDS), [2, 31]),
        (encode_quick_draw(RECORDS[0]) + encode_quick_draw(RECORDS[1], has_times=True), [1, 2]),
    ],
    ids=range(10),
)
def test_every_usual_save_gives_the_same_drawings(content, numbers):
    sources, drawings = zip(*iterate_drawings(write_file("d.json", content)), strict=True)
    assert list(map(convert_to_record, drawings)) == RECORDS
    assert list(sources) == [f"d.json:{number}" for number in numbers]


@pytest.mark.parametrize("bad_line", ["{oops\n", "// A comment.\n", "[1, 2]x\n", SEVEN[:30] + "\n"])
@pytest.mark.parametrize("index", [0, 1])
def test_an_invalid_line_does_not_hide_the_others(bad_line, index):
    lines = [SEVEN, ONE]
    lines.insert(index, bad_line)
    items = [item for _, item in iterate_drawings(write_file("d.jsonl", "".join(lines)))]
    assert str(items.pop(index)).startswith(f"d.jsonl:{index + 1} ")
    assert list(map(convert_to_record, items)) == RECORDS


def test_an_invalid_indented_document_is_one_error():
    with pytest.raises(InputError, match=r"d\.json is not valid JSON.*line 3"):
        list(iterate_drawings(write_file("d.json", '{\n "strokes": [\n  oops\n ]\n}')))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"strokes": [[[1, 2], [float("nan"), 4]]]}, "whole JSON object"),
        ({"strokes": [[1, 2], [3, 4]]}, r"lists of \[x, y\] points"),
        ({"points": []}, 'no "strokes"'),
        ({"drawing": [[[1, 2], [3]]]}, "equal length"),
        ({"strokes": [], "label": [7]}, "text or a number"),
        ({"strokes": [[[0, 0], [1e300, 1]]]}, "limit"),
        ({"strokes": [[[0, 0]] * (limits.MAX_POINTS + 1)]}, "200,000 points"),
        ({"strokes": [[[0, 0]]] * (limits.MAX_STROKES + 1)}, "2,000 strokes"),
    ],
)
def test_an_invalid_drawing_is_rejected_with_the_cause(record, message):
    with pytest.raises(InputError, match=message):
        parse_drawing(json.dumps(record), "a")


@pytest.mark.parametrize("text", ["", "7", "12+4.5="])
def test_a_pickled_drawing_is_unchanged(text):
    drawing = Drawing(ink.create_row(text), "label", is_traced=True)
    restored = pickle.loads(pickle.dumps(drawing))
    assert [stroke.tolist() for stroke in restored.strokes] == [stroke.tolist() for stroke in drawing.strokes]
    assert vars(restored) | {"strokes": ()} == vars(drawing) | {"strokes": ()}
