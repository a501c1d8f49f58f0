import itertools

from mnist_gui.services.reading import recognize_inputs
from tests.support import ink
from trainer.errors import InputError
from trainer.ink.drawing import Drawing


def test_results_and_errors_keep_the_order_of_the_inputs(recognizer):
    error = InputError("bad line")
    inputs = [("a", Drawing(ink.create_strokes("2"))), ("b", error), ("c", Drawing(ink.create_strokes("3")))]
    outputs = [(source, getattr(result, "text", result)) for source, result in recognize_inputs(recognizer, inputs)]
    assert outputs == [("a", "2"), ("b", error), ("c", "3")]


def test_results_are_streamed_from_an_endless_input(recognizer):
    inputs = zip(map(str, itertools.count()), itertools.repeat(Drawing(ink.create_strokes("7"))))
    source, result = next(recognize_inputs(recognizer, inputs))
    assert (source, result.text) == ("0", "7")
