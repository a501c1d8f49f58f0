"""Nearest-neighbor adaptation: the user's samples shift the scores of glyphs that resemble them.

Resemblance is the cosine similarity between embeddings. These are centered direction features, so they are the same
for every model. The shift comes from a kernel ridge regression on the nearest samples.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.config import PersonalizationConfig
from mnist_gui.recognition.embedding import compute_embeddings
from trainer.arrays import Array
from trainer.label_set import PUNCTUATION_LABELS, REJECT_LABEL, SYMBOL_LABELS, LabelSet
from trainer.softmax import compute_log_softmax

type GlyphLoader = Callable[[Sequence[str]], Mapping[str, Array]]

_MAX_MISLABEL_CANDIDATES = 200  # `find_mislabeled_samples` examines only the newest.
_NO_PREDICTION = -1


class _SampleScores(NamedTuple):
    """One classifier's scores for the samples. Each array has one entry per sample."""

    labels: Array  # Indices into the classifier's labels.
    margins: Array  # Of the sample's own label over the best other one.
    predictions: Array  # `_NO_PREDICTION` unless the classifier is confident.
    is_usable: Array  # False for a label that the classifier's label set lacks.


class Adjustment(NamedTuple):
    scores: Array  # Log-probabilities, shaped (glyphs, labels).
    offsets: Array  # What was added to the logits, with the same shape.
    match_weights: Array  # From 0 to 1 for each glyph: how closely it resembles some sample.


class Personalizer:
    """Holds the user's samples.

    Attributes:
        revision: Increases with each `replace_samples`, so that callers can invalidate cached results.
    """

    def __init__(self, labels: LabelSet = SYMBOL_LABELS, config: PersonalizationConfig | None = None) -> None:
        self.revision = 0
        self.config = config or PersonalizationConfig()
        self._labels = labels
        self._sample_labels: dict[str, str] = {}
        self._glyphs: dict[str, Array] = {}
        self._embeddings: dict[str, Array] = {}
        self._matrix = np.empty((0, 0), np.float32)
        self._classifier: Classifier | None = None
        self._scores: dict[str, Array] = {}  # Of `_classifier`, by key.
        self._sample_scores: _SampleScores | None = None

    def __len__(self) -> int:
        return len(self._sample_labels)

    def replace_samples(self, labels: Mapping[str, str], load_glyphs: GlyphLoader) -> None:
        """Replace the samples.

        Args:
            labels: Each sample's label by its key, oldest first.
            load_glyphs: Returns the 28×28 glyphs of some keys. It is called only with keys that are new.
        """
        labels = {key: label for key, label in labels.items() if label in self._labels or label == REJECT_LABEL}
        if new_glyphs := load_glyphs([key for key in labels if key not in self._glyphs]):
            self._glyphs |= new_glyphs
            self._embeddings |= zip(new_glyphs, compute_embeddings(np.stack(list(new_glyphs.values()))), strict=True)
        self._sample_labels = {key: label for key, label in labels.items() if key in self._glyphs}
        self._glyphs, self._embeddings, self._scores = (
            {key: values[key] for key in self._sample_labels if key in values}
            for values in (self._glyphs, self._embeddings, self._scores)
        )
        self._matrix = np.array(list(self._embeddings.values()), np.float32)
        self._sample_scores = None
        self.revision += 1

    def adjust_scores(self, classifier: Classifier, glyphs: Array, scores: Array, is_small: Array) -> Adjustment:
        """Shift `classifier`'s scores of `glyphs` towards the labels of similar samples.

        Args:
            classifier: The source of `scores`.
            glyphs: Shaped (glyphs, 28, 28).
            scores: Log-probabilities, shaped (glyphs, labels).
            is_small: For each glyph, whether its ink is small enough to be punctuation. Samples of punctuation apply
                to no other glyph, since at 28×28 a comma looks like a 1.
        """
        config, samples = self.config, self._score_samples(classifier)
        is_punctuation = np.array([label in PUNCTUATION_LABELS for label in classifier.labels])[samples.labels]
        is_applicable = samples.is_usable & (is_small[:, None] | ~is_punctuation | (not classifier.labels.is_numeric))
        similarities = compute_embeddings(glyphs) @ self._matrix.T * is_applicable

        scores, offsets = scores.copy(), np.zeros_like(scores)
        for index in np.flatnonzero(similarities.max(axis=1) > config.similarity_range[0]):
            logits = np.maximum(scores[index], scores[index].max() - config.max_logit_deficit)
            offsets[index] = self._compute_offsets(logits, similarities[index], samples)
            scores[index] = compute_log_softmax(logits + offsets[index])
        return Adjustment(scores, offsets, np.interp(similarities.max(axis=1), config.match_similarity_range, (0, 1)))

    def find_mislabeled_samples(self, classifier: Classifier) -> dict[str, str]:
        """Return the key of each sample that appears mislabeled, with the label that `classifier` gives it."""
        if not self:
            return {}
        samples, names = self._score_samples(classifier), classifier.labels.names
        items, mislabeled = list(self._sample_labels.items()), {}
        is_misclassified = (samples.predictions != _NO_PREDICTION) & (samples.predictions != samples.labels)
        for index in np.flatnonzero(is_misclassified & samples.is_usable)[-_MAX_MISLABEL_CANDIDATES:]:
            (key, label), prediction = items[index], samples.predictions[index]
            neighbors = np.union1d(self._find_neighbors(self._matrix @ self._matrix[index]), [index])
            has_no_competitor = prediction not in samples.labels[neighbors] and label != REJECT_LABEL
            if has_no_competitor or self._find_outliers(neighbors, samples)[neighbors == index].any():
                mislabeled[key] = names[prediction]
        return mislabeled

    def _compute_offsets(self, logits: Array, all_similarities: Array, samples: _SampleScores) -> Array:
        config, neighbors = self.config, self._find_neighbors(all_similarities)
        labels, margins, similarities = (
            samples.labels[neighbors],
            samples.margins[neighbors],
            all_similarities[neighbors],
        )
        is_inlier = ~self._find_outliers(neighbors, samples)

        embeddings = self._matrix[neighbors]
        kernel = np.exp((embeddings @ embeddings.T - 1) / config.kernel_bandwidth) * np.outer(is_inlier, is_inlier)
        weights = np.linalg.solve(
            kernel + config.ridge_penalty * np.eye(len(neighbors)),
            np.exp((similarities - 1) / config.kernel_bandwidth) * is_inlier,
        )
        offsets: Array = np.bincount(
            labels, weights * np.interp(margins, config.margin_range, config.offset_range), len(logits)
        )
        best_similarities = _compute_label_maxima(similarities * is_inlier, labels, len(logits))
        if logits.argmax() in labels:
            offsets *= np.interp(best_similarities, config.similarity_range, (0, 1))
        else:  # The predicted label has no samples, so those of other labels must be more similar, and do less.
            offsets *= np.interp(best_similarities, config.no_competitor_similarity_range, (0, 1))
            offsets = np.minimum(
                offsets, _compute_label_maxima(-margins, labels, len(logits)) + config.no_competitor_margin
            )

        nearest = len(neighbors) - 1 - similarities[::-1].argmax()  # Of equally similar samples, the newest.
        deficit = (logits + offsets).max() - (logits + offsets)[labels[nearest]]
        duplicate_weight = np.interp(similarities[nearest], config.duplicate_similarity_range, (0, 1))
        offsets[labels[nearest]] += duplicate_weight * (deficit + config.duplicate_margin)
        return offsets

    def _find_neighbors(self, similarities: Array) -> Array:
        count = min(self.config.neighbor_count, len(similarities))
        return np.sort(np.argpartition(similarities, -count)[-count:])

    def _find_outliers(self, indices: Array, samples: _SampleScores) -> Array:
        """Mask the misclassified samples that are also nearest to samples of their predicted label."""
        labels, predictions = samples.labels[indices], samples.predictions[indices]
        is_misclassified = (predictions != _NO_PREDICTION) & (predictions != labels)
        if not is_misclassified.any():
            return np.asarray(is_misclassified)
        similarities = self._matrix[indices] @ self._matrix[indices].T - np.eye(len(indices))
        to_predicted, to_own = (
            (similarities * (labels == side[:, None])).max(axis=1) for side in (predictions, labels)
        )
        threshold = np.maximum(to_own + self.config.min_mislabel_margin, self.config.min_mislabel_similarity)
        return np.asarray(is_misclassified & (to_predicted > threshold))

    def _score_samples(self, classifier: Classifier) -> _SampleScores:
        if classifier is not self._classifier:
            self._classifier, self._scores, self._sample_scores = classifier, {}, None
        if self._sample_scores is None:
            if new_keys := [key for key in self._sample_labels if key not in self._scores]:
                new_scores = classifier.compute_scores(np.stack([self._glyphs[key] for key in new_keys]))
                self._scores |= zip(new_keys, new_scores, strict=True)
            scores = np.array([self._scores[key] for key in self._sample_labels])
            self._sample_scores = self._summarize_scores(scores, classifier.labels)
        return self._sample_scores

    def _summarize_scores(self, scores: Array, label_set: LabelSet) -> _SampleScores:
        names = self._sample_labels.values()
        labels = np.array([label_set.get_index(name) if name in label_set else 0 for name in names])
        is_label = np.arange(len(label_set)) == labels[:, None]
        margins = scores[is_label] - np.where(is_label, -np.inf, scores).max(axis=1)
        is_confident = scores.max(axis=1) > np.log(self.config.min_mislabel_confidence)
        is_confident &= [not (label_set.is_numeric and name in PUNCTUATION_LABELS) for name in names]
        return _SampleScores(
            labels,
            np.maximum(margins, -self.config.max_logit_deficit),
            np.where(is_confident, scores.argmax(axis=1), _NO_PREDICTION),
            np.array([name in label_set for name in names]),
        )


def _compute_label_maxima(values: Array, labels: Array, label_count: int) -> Array:
    """Return the largest of `values` for each label, or 0 if that is larger."""
    maxima = np.zeros(label_count)
    np.maximum.at(maxima, labels, values)
    return maxima
