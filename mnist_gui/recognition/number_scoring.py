"""The evidence besides shape on which symbol a segment is: size, position, stroke count and pen path."""

from collections.abc import Iterable, Mapping
from typing import override

import numpy as np

from mnist_gui.recognition.config import ScoringConfig
from mnist_gui.recognition.measurements import Measurements
from mnist_gui.recognition.parameters import FittedParameters
from mnist_gui.recognition.scoring import TokenScorer
from trainer.arrays import Array
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL, SYMBOL_LABELS


def _create_mask(labels: Iterable[str]) -> Array:
    return np.isin(SYMBOL_LABELS.names, list(labels))


def _expand_groups[T](values: Mapping[str, T]) -> Array:
    """Return one value for each label, from a mapping whose keys are strings of labels."""
    by_label = {label: value for labels, value in values.items() for label in labels}
    return np.array([by_label[label] for label in SYMBOL_LABELS])


_ONE, _SLASH, _POINT, _COMMA, _COLON, _REJECT = map(SYMBOL_LABELS.get_index, ("1", "/", ".", ",", ":", REJECT_LABEL))
_MINUS, _EQUALS = map(SYMBOL_LABELS.get_index, "-=")
_IS_DIGIT = _create_mask(DIGIT_LABELS)
_IS_ONE_STROKE_DIGIT = _create_mask("02369")
_IS_OPEN_DIGIT = _create_mask("12345679")
_IS_DISTINCT_DIGIT = _create_mask("023456789")  # A 1 differs from a comma or a slash only in size and position.
_IS_REJECTED_WHEN_ALONE = _create_mask((*"+-×÷=", REJECT_LABEL))
_STROKE_COUNT_RANGES = {
    "-/().,": (1, 1),
    "0123456789+": (1, 3),
    "×": (1, 4),
    "÷=": (2, 4),
    ":": (2, 2),
    "?": (1, np.inf),
}


class NumberScorer(TokenScorer):
    """Scores segments as each of `SYMBOL_LABELS`, and as a stray mark."""

    def __init__(self, parameters: FittedParameters, config: ScoringConfig) -> None:
        super().__init__(SYMBOL_LABELS, config)
        self._locations = _expand_groups({labels: value.locations for labels, value in parameters.geometry.items()})
        self._scales = _expand_groups({labels: value.scales for labels, value in parameters.geometry.items()})
        self._max_path_lengths = _expand_groups(config.max_path_lengths)

        counts = np.arange(1, len(config.reject_bonus_by_stroke_count) + 1)[:, None]
        excess_counts = abs(counts - counts.clip(*_expand_groups(_STROKE_COUNT_RANGES).T))
        self._priors = -_expand_groups(config.label_costs) - config.stroke_count_cost * excess_counts
        self._priors[1:, _IS_ONE_STROKE_DIGIT] -= config.second_stroke_cost
        self._priors[:, _REJECT] += config.reject_bonus_by_stroke_count

    @override
    def score_geometry(self, measurements: Measurements) -> Array:
        scores = (
            self._priors.take(measurements.stroke_counts - 1, axis=0, mode="clip")
            + self._score_boxes(measurements)
            + self._score_pen_paths(measurements)
        )
        scores[:, _SLASH] += self._score_slashes(measurements)
        scores[:, _REJECT] += self._config.reject_cut_weight * np.minimum(measurements.cut_scores, 0)
        scores[~self._find_possible_labels(measurements)] = -np.inf
        return np.column_stack([scores, self._score_strays(measurements)])

    @override
    def score_shapes(self, measurements: Measurements, shape_scores: Array) -> Array:
        """A slash may be a slanted 1, and an operator that is alone in its row may be a letter or a doodle."""
        scores = np.zeros((len(shape_scores), len(self._columns)))  # A stray mark may have any shape.
        scores[:, :-1] = shape_scores
        scores[:, _ONE] = np.logaddexp(shape_scores[:, _ONE], shape_scores[:, _SLASH] - self._config.slash_as_one_cost)
        scores[:, _ONE] += self._score_ones(measurements, shape_scores)
        if (is_alone := measurements.is_first & measurements.is_last).any():
            scores[is_alone, _REJECT] = np.logaddexp.reduce(shape_scores[is_alone][:, _IS_REJECTED_WHEN_ALONE], axis=1)
        return scores

    def _score_boxes(self, measurements: Measurements) -> Array:
        """Return the log-density under each label's Student's t distributions, relative to their modes."""
        config, degrees = self._config, self._config.degrees_of_freedom
        deviations = (measurements.geometry[:, None] - self._locations) / self._scales
        scores = -(degrees + 1) / 2 * np.log1p(deviations**2 / degrees) @ config.geometry_weights
        # Writers change size, so a digit that touches no other may be much smaller or larger than its neighbors.
        is_resizable = (measurements.heights > config.min_resized_height) & (
            measurements.clearances > config.min_resized_clearance
        )
        is_resizable &= measurements.offsets < config.max_resized_offset * np.maximum(measurements.heights, 1)
        floors = np.where(np.outer(is_resizable, _IS_DISTINCT_DIGIT), -config.resize_cost, -np.inf)
        return np.asarray(np.maximum(scores, floors))

    def _score_pen_paths(self, measurements: Measurements) -> Array:
        """A doodle is often a long or closed line with the overall shape of a digit, such as a thin outline for a 1."""
        config = self._config
        excess_lengths = np.maximum(measurements.path_lengths[:, None] - self._max_path_lengths, 0)
        closures = np.outer((2 - measurements.end_distances / config.max_closed_distance).clip(0, 1), _IS_OPEN_DIGIT)
        return np.asarray(-config.excess_length_cost * excess_lengths - config.closure_cost * closures)

    def _score_ones(self, measurements: Measurements, shape_scores: Array) -> Array:
        """Where a row's ones have flags, a straight stroke is seldom another 1."""
        config, is_one = self._config, shape_scores[:, _ONE] > np.log(self._config.min_flag_probability)
        is_flagged = is_one & measurements.is_reference & (measurements.spreads > config.min_flag_spread)
        row_has_flags = np.bincount(measurements.row_indices, is_flagged)[measurements.row_indices] > 0
        return np.asarray(-config.bare_one_cost * (row_has_flags & (measurements.spreads < config.max_bare_spread)))

    def _score_slashes(self, measurements: Measurements) -> Array:
        """A slash is taller and leans further than the digits, has equal space on both sides, and seldom ends a row."""
        config = self._config
        slants = measurements.relative_slants.clip(*config.slash_slant_range)
        clearances = measurements.relative_clearances.clip(*config.slash_clearance_range)
        scores = config.slash_slant_weight * slants + config.slash_clearance_weight * clearances
        scores += config.slash_height_weight * (measurements.heights - 1).clip(*config.slash_height_range)
        scores -= config.slash_asymmetry_weight * measurements.gap_differences
        return np.asarray(np.where(measurements.is_last, np.minimum(scores, 0), scores))

    def _find_possible_labels(self, measurements: Measurements) -> Array:
        """Return a mask, shaped (segments, labels), that rules labels out by size. Any ink can be "?"."""
        config, heights, sizes = self._config, measurements.heights, measurements.sizes
        is_possible = (heights >= config.min_digit_height)[:, None] | ~_IS_DIGIT
        is_possible[:, _SLASH] = (heights >= config.min_slash_height) & (measurements.offsets < config.max_slash_offset)
        is_possible[:, _MINUS] = measurements.offsets > config.min_minus_offset
        is_possible[:, _EQUALS] = measurements.widths > config.min_equals_width
        is_near_neighbor = measurements.clearances <= config.max_punctuation_clearance
        is_possible[:, _POINT] = is_near_neighbor & (sizes <= config.max_dot_length)
        is_possible[:, _COMMA] = is_near_neighbor & (sizes <= config.max_punctuation_size)
        is_possible[:, _COLON] = measurements.max_stroke_sizes < np.minimum(
            config.max_dot_length, heights / config.min_colon_height
        )
        is_possible[
            ~measurements.is_plausible | (measurements.widths > config.max_symbol_width * np.maximum(heights, 1))
        ] = False
        is_possible[:, _REJECT] = True
        return np.asarray(is_possible)

    def _score_strays(self, measurements: Measurements) -> Array:
        config = self._config
        costs = config.stray_cost + config.stray_cost_per_size * np.maximum(
            measurements.sizes - config.max_speck_size, 0
        )
        is_underline = (measurements.widths > config.min_underline_aspect * measurements.heights) & (
            measurements.offsets > config.min_underline_offset
        )
        costs = np.where(is_underline, np.minimum(costs, config.underline_cost), costs) * measurements.stroke_counts
        return np.where(measurements.is_fixed | ~measurements.is_plausible, -np.inf, -costs)
