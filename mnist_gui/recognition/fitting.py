"""Fit `parameters.json` to segmented handwriting: `python -m mnist_gui.recognition.fitting FILE...`.

Each file is a drawing file of single rows. Every record also has "symbols": a list of objects with a "label" and the
indices of its "strokes". The stored parameters come from the training parts of the CROHME numbers and expressions.
The weights of the pen path come from generated digits alone.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from mnist_gui.recognition.components import create_components, merge_components
from mnist_gui.recognition.config import SegmentationConfig
from mnist_gui.recognition.measurements import measure_segments
from mnist_gui.recognition.parameters import PARAMETERS_PATH, Distribution, FittedParameters
from mnist_gui.recognition.pen_path import extract_path_features
from mnist_gui.recognition.segmentation import CutFeatures, Segment, measure_cuts, order_row
from trainer.arrays import Array
from trainer.files import read_lines, write_text
from trainer.handwriting.styles import sample_template
from trainer.handwriting.variation import render_templates
from trainer.ink.rasterization import rasterize_batch
from trainer.label_set import DIGIT_LABELS
from trainer.softmax import compute_softmax

_LABEL_GROUPS = ("023456789", "1", "+", "-", "×", "÷", "/", "=", "()", ".")
_MIN_SCALES = (0.17, 0.4, 0.11)  # Other writers vary more than those of one data set.
_UNFITTED_GEOMETRY = {  # The data has none of these, or too few.
    ",": Distribution((-0.7, -1.4, 0.52), (0.33, 0.5, 0.13)),
    ":": Distribution((-0.4, -1.7, 0.05), (0.25, 0.4, 0.15)),
    "?": Distribution((0.0, -0.2, 0.0), (0.5, 0.9, 0.3)),
}
_RIDGE_PENALTY = 0.3
_PATH_RIDGE_PENALTY = 3.0
_GENERATED_COUNT = 800  # Of each digit.


class SegmentedSymbol(msgspec.Struct):
    label: str
    strokes: list[int]


class SegmentedRow(msgspec.Struct):
    strokes: list[list[tuple[float, float]]]
    symbols: list[SegmentedSymbol]


def fit_parameters(rows: Sequence[SegmentedRow]) -> FittedParameters:
    """Fit the logistic regression of cuts, and the geometry of each group of labels that occurs in `rows`."""
    cuts, is_cut = [], []
    geometry: dict[str, list[Array]] = defaultdict(list)
    for row in rows:
        components = create_components([np.array(stroke) for stroke in row.strokes])
        ordered = order_row(components, SegmentationConfig(), is_numeric=False)
        symbol_indices = {
            components[index]: position for position, symbol in enumerate(row.symbols) for index in symbol.strokes
        }
        order = [symbol_indices[component] for component in ordered.components]
        cuts += measure_cuts(ordered)
        is_cut += [set(order[:count]).isdisjoint(order[count:]) for count in range(1, len(order))]

        guides = dict(zip(ordered.components, ordered.guides, strict=True))
        parts = [[components[index] for index in symbol.strokes] for symbol in row.symbols]
        segments = [Segment(0, len(part), merge_components(part), guides[part[0]]) for part in parts]
        glyphs = rasterize_batch([segment.ink.strokes for segment in segments])
        for symbol, features in zip(row.symbols, measure_segments([segments], glyphs).geometry, strict=True):
            geometry[next((group for group in _LABEL_GROUPS if symbol.label in set(group)), "")].append(features)

    weights = _fit_logistic_regression(np.array(cuts), np.array(is_cut))
    return FittedParameters(
        dict(zip(CutFeatures._fields, weights.round(2).tolist(), strict=True)),
        {group: _fit_distribution(np.array(geometry[group])) for group in _LABEL_GROUPS if group in geometry}
        | _UNFITTED_GEOMETRY,
        _fit_path_weights(),
    )


def read_rows(path: Path) -> Iterator[SegmentedRow]:
    """Yield the records of a plain or gzipped drawing file."""
    return (msgspec.json.decode(line, type=SegmentedRow) for line in read_lines(path))


def _fit_path_weights() -> dict[str, tuple[float, ...]]:
    """Fit a softmax regression from the pen path to the digit, on generated digits of one stroke."""
    labels, rng = DIGIT_LABELS * _GENERATED_COUNT, Random(0)
    drawings = render_templates([sample_template(label, rng) for label in labels], np.random.default_rng(0))
    is_one_stroke = [len(strokes) == 1 for strokes in drawings]
    features = extract_path_features([strokes[0] for strokes in drawings])[is_one_stroke]
    targets = np.equal.outer(labels, DIGIT_LABELS)[is_one_stroke]
    weights, velocity = np.zeros((2, features.shape[1], len(DIGIT_LABELS)))
    for _ in range(300):  # Gradient descent with momentum.
        gradient = features.T @ (compute_softmax(features @ weights) - targets) + _PATH_RIDGE_PENALTY * weights
        velocity = 0.9 * velocity - gradient / len(features)
        weights += velocity
    return dict(zip(DIGIT_LABELS, map(tuple, weights.T.round(1).tolist()), strict=True))


def _fit_logistic_regression(features: Array, targets: Array) -> Array:
    """Newton's method, with a ridge penalty."""
    weights = np.zeros(features.shape[1])
    for _ in range(25):
        probabilities = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        gradient = features.T @ (probabilities - targets) + _RIDGE_PENALTY * weights
        hessian = features.T * (probabilities * (1 - probabilities)) @ features + _RIDGE_PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def _fit_distribution(features: Array) -> Distribution:
    low, locations, high = np.percentile(features, [10, 50, 90], axis=0)
    scales = np.maximum((high - low) / 3, _MIN_SCALES)  # About 80% of the distribution lies within ±1.5 scales.
    return Distribution(tuple(locations.round(2).tolist()), tuple(scales.round(2).tolist()))


if __name__ == "__main__":
    parameters = fit_parameters([row for name in sys.argv[1:] for row in read_rows(Path(name))])
    write_text(PARAMETERS_PATH, msgspec.json.format(msgspec.json.encode(parameters)).decode() + "\n")
