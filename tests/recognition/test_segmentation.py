"""Layout, segmentation and decoding, without a model."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_gui.recognition.components import clip_strokes, create_components
from mnist_gui.recognition.config import GrammarConfig, LayoutConfig, SegmentationConfig, SkewConfig
from mnist_gui.recognition.decoding import Token, find_best_path
from mnist_gui.recognition.fitting import SegmentedRow, SegmentedSymbol, fit_parameters
from mnist_gui.recognition.grammar import ArithmeticGrammar, Grammar
from mnist_gui.recognition.layout import find_rows
from mnist_gui.recognition.parameters import load_parameters
from mnist_gui.recognition.segmentation import find_segments, order_row
from mnist_gui.recognition.skew import estimate_skew
from tests.support import ink
from trainer.ink.rasterization import rotate_strokes


def segment_strokes(strokes):
    config = SegmentationConfig()
    segments = find_segments(order_row(create_components(strokes), config), load_parameters().cut_weights, config)
    return {frozenset(segment.ink.stroke_indices): segment for segment in segments if segment.is_plausible}


@given(st.text("0123456789+-×÷/=().,:", max_size=6), st.floats(0.7, 1.2))
def test_every_true_symbol_is_a_candidate(text, pitch):
    text = f"3{text}8"
    ends = np.cumsum([0, *(len(ink.create_strokes(character)) for character in text)])
    assert {frozenset(range(*span)) for span in pairwise(ends)} <= segment_strokes(
        ink.create_row(text, pitch=pitch)
    ).keys()


def test_distant_strokes_are_never_joined():
    assert segment_strokes(ink.create_row("70", pitch=1.5)).keys() == {frozenset([0]), frozenset([1])}


def test_cut_score_falls_as_the_gap_grows():
    scores = [
        segment_strokes(ink.create_row("11", pitch=pitch))[frozenset([0, 1])].cut_score for pitch in (0.1, 0.2, 0.3)
    ]
    assert scores[0] > scores[1] > scores[2]


def test_indented_rows_are_found_from_top_to_bottom():
    rows = find_rows(create_components(ink.create_row("   12\n3.6\n 78")), LayoutConfig())
    assert [sorted(part.stroke_indices[0] for part in row) for row in rows] == [[0, 1], [2, 3, 4], [5, 6]]


@pytest.mark.parametrize("degrees", [-24, -10, 0, 12])
def test_skew_is_estimated(degrees):
    strokes = rotate_strokes(ink.create_row("238690"), math.radians(degrees))
    assert math.degrees(estimate_skew(create_components(strokes), SkewConfig())) == pytest.approx(degrees, abs=2)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=2), st.floats(0, 99))
def test_clipping_keeps_the_total_length(points, x):
    def measure_length(strokes):
        return sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)

    strokes = [np.array(points, float)]
    left, right = clip_strokes(strokes, -math.inf, x), clip_strokes(strokes, x, math.inf)
    assert measure_length(left + right) == pytest.approx(measure_length(strokes))
    assert all(stroke[:, 0].max() <= x + 1e-9 for stroke in left)


@given(st.lists(st.floats(-9, 0), min_size=10, max_size=10))
def test_best_path_equals_exhaustive_search(scores):
    spans = dict(zip([(start, end) for start in range(4) for end in range(start + 1, 5)], scores, strict=True))
    path = find_best_path([Token(*span, "1", score, 0) for span, score in spans.items()], Grammar())
    cut_lists = ([0, *np.flatnonzero(is_cut) + 1, 4] for is_cut in product([0, 1], repeat=3))
    expected = max(sum(spans[span] for span in pairwise(cuts)) for cuts in cut_lists)
    assert sum(step.token.score for step in path) == pytest.approx(expected)


@pytest.mark.parametrize(("one_score", "expected"), [(1.0, "(2)"), (20.0, "(21")])
def test_grammar_is_a_preference_and_not_a_constraint(one_score, expected):
    tokens = [Token(0, 1, "(", 0, 0), Token(1, 2, "2", 0, 1), Token(2, 3, ")", 0, 2), Token(2, 3, "1", one_score, 2)]
    assert "".join(step.token.label for step in find_best_path(tokens, ArithmeticGrammar(GrammarConfig()))) == expected


def test_probabilities_include_competing_segmentations():
    tokens = [Token(0, 1, "1", 0, 0), Token(0, 2, "4", math.log(3), 1), Token(1, 2, "1", 0, 2)]
    (step,) = find_best_path(tokens, Grammar())
    assert step.probabilities == pytest.approx({"4": 0.75, "1": 0.25})


def test_fitting_recovers_spacing_and_geometry():
    def create_segmented_row(text, pitch):
        ends = np.cumsum([0, *(len(ink.create_strokes(character)) for character in text)])
        symbols = [SegmentedSymbol(label, list(range(*span))) for label, span in zip(text, pairwise(ends), strict=True)]
        return SegmentedRow([stroke.tolist() for stroke in ink.create_row(text, pitch=pitch)], symbols)

    parameters = fit_parameters([create_segmented_row("42.5+34=", pitch) for pitch in (0.7, 0.8, 0.9, 1.0)])
    assert parameters.cut_weights["gap"] > 0
    assert parameters.geometry["."].locations[2] == pytest.approx(0.48, abs=0.05)
