"""Accuracy on ink that the generator has no part in: MNIST's test digits, traced to strokes and composed into rows."""

from dataclasses import replace

import numpy as np
import pytest

from mnist_gui import Recognizer
from mnist_gui.recognition.config import RecognitionConfig
from tests.support import ink
from trainer.data.loaders.bundled import load_bundled_source
from trainer.ink.drawing import Drawing
from trainer.ink.vectorization import trace_glyph

ROW_COUNT = 300


@pytest.fixture(scope="module")
def digits():
    examples = load_bundled_source("mnist").evaluation_split.select_rows(slice(600))
    return [
        (str(label), trace_glyph(image).strokes) for label, image in zip(examples.labels, examples.inputs, strict=True)
    ]


def compose_row(digits, separators, rng):
    """Return the text and strokes of two numbers and a separator, with uneven sizes, gaps and baseline."""
    symbols = [digits[index] for index in rng.integers(len(digits), size=4)]
    separator = str(rng.choice(separators))
    strokes, left = [], 0.0
    for index, (_, digit_strokes) in enumerate(symbols):
        points = np.concatenate(digit_strokes)
        scale = rng.uniform(85, 115) / np.ptp(points, axis=0).max()
        top = 50 - scale * np.ptp(points[:, 1]) / 2 + rng.normal(0, 5)
        parts = [[(stroke - points.min(axis=0)) * scale + (0, top) for stroke in digit_strokes]]
        if index == 1 and separator:
            parts.append([stroke + rng.normal(0, 2, stroke.shape) for stroke in ink.create_strokes(separator)])
        for part in parts:
            xs = np.concatenate(part)[:, 0]
            strokes += [stroke + (left - xs.min(), 0) for stroke in part]
            left += np.ptp(xs) + rng.uniform(0, 35)
    labels = [label for label, _ in symbols]
    return "".join([*labels[:2], separator, *labels[2:]]), Drawing(tuple(strokes), is_traced=True)


def recognize_rows(recognizer, digits, separators):
    rng = np.random.default_rng(0)
    texts, drawings = zip(*(compose_row(digits, separators, rng) for _ in range(ROW_COUNT)), strict=True)
    results = recognizer.recognize_drawings(drawings)
    return results, np.array([result.text == text for result, text in zip(results, texts, strict=True)])


@pytest.mark.parametrize(("separators", "min_accuracy"), [([""], 0.85), (list(".,:"), 0.85), (list("+-×÷="), 0.87)])
def test_rows_reach_their_accuracy(recognizer, digits, separators, min_accuracy):
    assert recognize_rows(recognizer, digits, separators)[1].mean() >= min_accuracy


@pytest.mark.parametrize(
    "changes", [{"geometry_weights": (0, 0, 0)}, {"cut_weight": 0}, {"inverse_temperature": 0.2}], ids=str
)
def test_accuracy_depends_on_each_source_of_evidence(recognizer, digits, changes):
    config = RecognitionConfig()
    ablated = Recognizer(recognizer.model, config=replace(config, scoring=replace(config.scoring, **changes)))
    accuracies = [recognize_rows(each, digits, ["", *".,:+-×÷="])[1].mean() for each in (recognizer, ablated)]
    assert accuracies[0] > accuracies[1]


def test_row_confidence_is_calibrated(recognizer, digits):
    results, is_correct = recognize_rows(recognizer, digits, ["", *".+-×"])
    confidences = np.array([np.prod([row.confidence for row in result.rows]) for result in results])
    assert confidences.mean() == pytest.approx(is_correct.mean(), abs=0.06)
    assert confidences[~is_correct].mean() < confidences[is_correct].mean() - 0.15
