"""Each label's shape score: the classifier's output, adjusted by the pen's path and the user's samples."""

import math
from typing import NamedTuple

import numpy as np

from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.config import ScoringConfig
from mnist_gui.recognition.measurements import Measurements
from mnist_gui.recognition.parameters import load_parameters
from mnist_gui.recognition.personalization import Personalizer
from trainer.arrays import Array
from trainer.label_set import DIGIT_LABELS, PUNCTUATION_LABELS, REJECT_LABEL, SYMBOL_LABELS
from trainer.softmax import compute_log_softmax

_DIGIT_COLUMNS, _PUNCTUATION_COLUMNS, _COMMA_SHAPE_COLUMNS = (
    np.array([SYMBOL_LABELS.get_index(label) for label in labels])
    for labels in (DIGIT_LABELS, PUNCTUATION_LABELS, "1/()")
)


class ShapeScores(NamedTuple):
    """Each field has one entry per segment."""

    scores: Array  # Log-probabilities, shaped (segments, labels).
    personalized_labels: list[str | None]  # The best label, where it is the best only because of the user's samples.


class ShapeScorer:
    """Combines the scores of a classifier with the pen's path and, if given, a personalizer."""

    def __init__(self, classifier: Classifier, personalizer: Personalizer | None, config: ScoringConfig) -> None:
        self._classifier, self._personalizer, self._config = classifier, personalizer, config
        self._path_weights = np.transpose([load_parameters().path_weights[label] for label in DIGIT_LABELS])

    def adjust_scores(self, scores: Array, glyphs: Array, measurements: Measurements) -> ShapeScores:
        """Adjust the classifier's `scores` of `glyphs`, which are shaped (segments, labels) and (segments, 28, 28)."""
        if self._classifier.labels.is_numeric:
            self._add_path_evidence(measurements, scores)
        offsets, bonuses = np.zeros((2, *scores.shape))
        personalized_labels: list[str | None] = [None] * len(scores)
        if self._personalizer:
            config, predictions = self._personalizer.config, scores.argmax(axis=1)
            is_small = measurements.sizes < self._config.max_punctuation_size
            scores, offsets, match_weights = self._personalizer.adjust_scores(
                self._classifier, glyphs, scores, is_small
            )
            bonuses += config.match_bonus * (match_weights * measurements.is_joined)[:, None]
            for index in np.flatnonzero(scores.argmax(axis=1) != predictions):
                label_index = scores[index].argmax()
                personalized_labels[index] = self._classifier.labels.names[label_index]
                bonuses[index, label_index] += config.correction_bonus
        if self._classifier.labels.is_numeric:
            self._fill_missing_classes(scores, offsets)
        return ShapeScores(scores + bonuses, personalized_labels)

    def _add_path_evidence(self, measurements: Measurements, scores: Array) -> None:
        """Update the probability of each digit by the pen's path, for segments of one pen stroke."""
        config, is_one_stroke = self._config, measurements.is_one_pen_stroke
        logits = measurements.path_features[is_one_stroke] @ self._path_weights
        # The floor limits the penalty, so that a digit that is drawn in an unusual direction still reads by shape.
        evidence = np.logaddexp(compute_log_softmax(logits), math.log(config.min_path_probability))
        updated = scores[is_one_stroke]
        updated[:, _DIGIT_COLUMNS] += config.path_weight * evidence + config.path_bonus
        scores[is_one_stroke] = compute_log_softmax(updated)

    def _fill_missing_classes(self, scores: Array, offsets: Array) -> None:
        """Score the labels that the model has no class for, so that geometry and grammar can decide on them."""
        get_index, config = SYMBOL_LABELS.get_index, self._config
        scores[:, _PUNCTUATION_COLUMNS] = offsets[:, _PUNCTUATION_COLUMNS] - offsets.max(axis=1, keepdims=True)
        comma = get_index(",")
        line_scores = np.logaddexp.reduce(scores[:, _COMMA_SHAPE_COLUMNS], axis=1, initial=-config.irregular_comma_cost)
        scores[:, comma] += np.where(offsets[:, comma] > 0, 0, line_scores)
        for index in map(get_index, self._classifier.missing_operators):
            reject_scores = np.logaddexp(scores[:, get_index(REJECT_LABEL)], -config.missing_operator_cost)
            scores[:, index] = np.maximum(scores[:, index], reject_scores - config.missing_operator_cost)
