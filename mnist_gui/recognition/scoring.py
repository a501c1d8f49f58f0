"""From segments and their scores to the decoder's tokens."""

from typing import override

import numpy as np

from mnist_gui.recognition.config import ScoringConfig
from mnist_gui.recognition.decoding import Token
from mnist_gui.recognition.grammar import STRAY_LABEL
from mnist_gui.recognition.measurements import Measurements, SegmentRows
from trainer.arrays import Array
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL, LabelSet


class TokenScorer:
    """Scores segments by shape alone, as custom symbols need. Subclasses add other evidence."""

    def __init__(self, labels: LabelSet, config: ScoringConfig) -> None:
        self._columns = (*labels, STRAY_LABEL)
        self._config = config

    def score_geometry(self, measurements: Measurements) -> Array:
        """Return the part of each label's score that does not depend on the classifier. It broadcasts to the other."""
        return np.array(-self._config.custom_symbol_cost)

    def score_shapes(self, measurements: Measurements, shape_scores: Array) -> Array:
        """Return the part that depends on `shape_scores`, the log-probabilities, shaped (segments, labels)."""
        return shape_scores

    def create_tokens(self, rows: SegmentRows, scores: Array) -> list[list[Token]]:
        """Return the hypotheses for the segments of each of `rows`, given the sum of the two parts of their scores."""
        segments = [(row_index, segment) for row_index, row in enumerate(rows) for segment in row]
        for index, (_, segment) in enumerate(segments):
            if segment.ink.label is not None:  # The user's correction is the only hypothesis.
                scores[index] = -np.inf
                scores[index, self._columns.index(segment.ink.label)] = 0

        indices, columns = np.nonzero(scores >= scores.max(axis=1, keepdims=True) - self._config.label_beam)
        token_rows: list[list[Token]] = [[] for _ in rows]
        for index, column, score in zip(
            indices.tolist(), columns.tolist(), scores[indices, columns].tolist(), strict=True
        ):
            row_index, segment = segments[index]
            total = score + self._config.cut_weight * segment.cut_score
            token_rows[row_index].append(Token(segment.start, segment.end, self._columns[column], total, index))
        return token_rows


class SingleScorer(TokenScorer):
    """For ink that is known to be one digit, or one symbol of a custom class."""

    def __init__(self, labels: LabelSet, config: ScoringConfig) -> None:
        super().__init__(labels, config)
        self._is_allowed = [label in DIGIT_LABELS if labels.is_numeric else label != REJECT_LABEL for label in labels]

    @override
    def score_geometry(self, measurements: Measurements) -> Array:
        return np.where(self._is_allowed, 0, -np.inf)
