from dataclasses import replace

import pytest

from mnist_gui.recognition.editing import label_symbol, merge_symbols, split_symbol
from tests.support import ink
from trainer.ink.drawing import Drawing, StrokeGroup
from trainer.label_set import SYMBOL_LABELS


@pytest.mark.parametrize("label", SYMBOL_LABELS)
def test_label_overrides_shape_and_survives_new_strokes(recognizer, label):
    drawing = Drawing(ink.create_row("385"))
    drawing = label_symbol(drawing, recognizer.recognize(drawing).symbols[1], label)
    drawing = replace(drawing, strokes=drawing.strokes + ink.create_strokes("7", origin=(240, 0)))
    assert recognizer.recognize(drawing).text == f"3{label}57"


def test_split_reverses_merge(recognizer):
    drawing = Drawing(ink.create_row("234"))
    merged = merge_symbols(drawing, recognizer.recognize(drawing).symbols[1:])
    symbols = recognizer.recognize(merged).symbols
    assert [symbol.stroke_indices for symbol in symbols] == [(0,), (1, 2, 3)]
    assert recognizer.recognize(split_symbol(merged, symbols[1])).text == "234"


def test_split_cuts_a_single_stroke_and_keeps_other_corrections(recognizer):
    drawing = Drawing(ink.create_row("07"))
    drawing = label_symbol(drawing, recognizer.recognize(drawing).symbols[1], "1")
    result = recognizer.recognize(split_symbol(drawing, recognizer.recognize(drawing).symbols[0]))
    assert (len(result.symbols), result.symbols[-1].label, result.stray_strokes) == (3, "1", ())


@pytest.mark.parametrize(("index", "expected"), [(0, "60"), (1, "06")])
def test_one_of_two_joined_digits_can_be_corrected(recognizer, index, expected):
    drawing = Drawing(ink.create_strokes("cursive 00"))
    corrected = label_symbol(drawing, recognizer.recognize(drawing).symbols[index], "6")
    assert recognizer.recognize(corrected).text == expected


def test_grouped_stroke_is_never_stray(recognizer):
    strokes = ink.create_row("42") + ink.create_strokes("dot", origin=(380, 280))
    assert recognizer.recognize(Drawing(strokes)).stray_strokes == (3,)
    assert recognizer.recognize(Drawing(strokes, groups=(StrokeGroup((3,)),))).stray_strokes == ()


def test_label_applies_to_a_single_digit_unless_the_model_lacks_it(recognizer):
    drawing = Drawing(ink.create_strokes("2"))
    (symbol,) = recognizer.recognize(drawing).symbols
    assert recognizer.recognize(label_symbol(drawing, symbol, "7"), single=True).text == "7"
    assert recognizer.recognize(label_symbol(drawing, symbol, "star")).text == "2"
