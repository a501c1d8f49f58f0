"""Cutting digits apart that share a stroke: a cursive 00, or digits that touch in an image."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.components import Component, SlicedStroke, create_components, merge_components, slice_stroke
from mnist_gui.recognition.config import CuttingConfig, CuttingThresholds
from mnist_gui.recognition.decoding import Token, find_best_path
from mnist_gui.recognition.grammar import Grammar
from mnist_gui.recognition.result import Symbol
from mnist_gui.recognition.segmentation import Segment
from trainer.ink.rasterization import rasterize_batch


class _Cut(NamedTuple):
    x: float
    crossing_count: int


def is_cut_candidate(symbol: Symbol, segment: Segment, config: CuttingConfig) -> bool:
    """Whether `segment` is wide enough for two digits, and does not read well as `symbol`."""
    ink, thresholds = segment.ink, config.traced if segment.is_traced else config.pen
    return (
        (symbol.is_rejected or (symbol.confidence < thresholds.max_confidence and ink.width > ink.height))
        and not (ink.is_fixed or symbol.is_personalized)
        and len(ink.strokes) <= thresholds.max_stroke_count
        and ink.height > config.min_digit_height * segment.guide.height
        and config.min_aspect * ink.height < ink.width < config.max_aspect * ink.height
    )


def cut_joined_digits(segment: Segment, classifier: Classifier, config: CuttingConfig) -> list[Component] | None:
    """Cut `segment` along vertical lines into parts that each read as a digit.

    Returns:
        Two or more parts from left to right, or None if no cuts give confident digits.
    """
    thresholds = config.traced if segment.is_traced else config.pen
    cuts = [_Cut(-math.inf, 0), *_find_cuts(segment, config, thresholds), _Cut(math.inf, 0)]
    parts = _find_parts(segment.ink, cuts, config, thresholds)
    reachable = {0}
    for start, end in parts:
        if start in reachable:
            reachable.add(end)
    if len(cuts) - 1 not in reachable:
        return None

    scores = classifier.compute_scores(rasterize_batch([part.strokes for part in parts.values()]))
    digit_scores = scores[:, list(map(classifier.labels.get_index, thresholds.labels))].max(axis=1).tolist()
    tokens = [
        Token(
            start,
            end,
            "digit",
            score - config.part_cost - config.crossing_cost * max(cuts[end].crossing_count - 1, 0),
            0,
        )
        for (start, end), score in zip(parts, digit_scores, strict=True)
    ]
    path = [step.token for step in find_best_path(tokens, Grammar(), beam=1)]
    if -sum(token.score for token in path) > thresholds.max_cost_per_cut * (len(path) - 1):
        return None
    return [parts[token.start, token.end] for token in path]


def _find_cuts(segment: Segment, config: CuttingConfig, thresholds: CuttingThresholds) -> list[_Cut]:
    """Return evenly spaced lines, less those that cross the ink too often to lie between two digits."""
    ink = segment.ink
    line_count = min(round(ink.width / ink.height / config.slice_width), config.max_line_count)
    lines = np.linspace(ink.left, ink.right, line_count + 2)[1:-1]
    counts = np.sum([np.diff(stroke[:, :1] < lines, axis=0).sum(axis=0) for stroke in ink.strokes], axis=0)
    if segment.is_traced:
        counts //= 2  # A trace passes along each line in both directions.
    return [
        cut
        for cut in map(_Cut, lines.tolist(), counts.tolist(), strict=True)
        if cut.crossing_count <= thresholds.max_crossings
    ]


def _find_parts(
    ink: Component, cuts: Sequence[_Cut], config: CuttingConfig, thresholds: CuttingThresholds
) -> dict[tuple[int, int], Component]:
    """Return the ink between each two cuts, by their indices, if it has the size of a digit."""
    sliced = [slice_stroke(stroke, [cut.x for cut in cuts]) for stroke in ink.strokes]
    parts = {}
    for (start, left), (end, right) in combinations(enumerate(cuts), 2):
        width = (min(right.x, ink.right) - max(left.x, ink.left)) / ink.height
        if thresholds.min_digit_width <= width <= config.max_digit_width and (start, end) != (0, len(cuts) - 1):
            part = _extract_part(sliced, ink.stroke_indices, left.x, right.x)
            if part and part.height >= config.min_digit_height * ink.height:
                parts[start, end] = part
    return parts


def _extract_part(
    sliced: Sequence[SlicedStroke], stroke_indices: Sequence[int], left: float, right: float
) -> Component | None:
    strokes, part_indices = [], []
    for stroke, index in zip(sliced, stroke_indices, strict=True):
        for start, end in stroke.find_spans(left, right):
            strokes.append(stroke.points[start:end])
            part_indices.append(index)
    if not strokes:
        return None
    return replace(merge_components(create_components(strokes, part_indices)), is_fixed=True)
