"""A model as a classifier of glyphs, whatever its image size and classes."""

from collections.abc import Callable

import numpy as np

from mnist_gui.recognition.config import ScoringConfig
from trainer.arrays import Array, Glyph
from trainer.errors import InputError
from trainer.inference import Predictor
from trainer.ink.rasterization import resize_glyph
from trainer.label_set import OPERATOR_LABELS
from trainer.model import Model
from trainer.softmax import compute_log_softmax

MIN_LOG_PROBABILITY = -50.0
"""The score of a label that the model has no class for."""


class Classifier:
    """Scores glyphs with a model.

    Attributes:
        labels: The columns of the scores. They include the reject class, and for a model of digits every symbol.
        missing_operators: The operators among `labels` that the model has no class for.
    """

    def __init__(self, model: Model, config: ScoringConfig) -> None:
        """Raise InputError if `model` does not take images."""
        architecture = model.architecture
        if not architecture.is_image_model:
            raise InputError("This model takes table rows, not images; use it with `mnist-train predict`.")
        own_labels = architecture.labels
        self.labels = own_labels.result_labels
        self.missing_operators = [
            label for label in OPERATOR_LABELS if own_labels.is_numeric and label not in own_labels
        ]
        self._columns = np.array([self.labels.get_index(label) for label in own_labels])
        self._inverse_temperature = config.inverse_temperature if model.card.recipe.smoothing else 1.0
        self._input_shape = architecture.shape
        self._predictor = Predictor(model)

    def prepare_input(self, glyph: Glyph) -> Array:
        """Return `glyph` at the model's image size."""
        return resize_glyph(glyph, self._input_shape)

    def compute_scores(self, glyphs: Array) -> Array:
        """Return calibrated log-probabilities, shaped (glyphs, labels)."""
        return self.dispatch_scores(glyphs)()

    def dispatch_scores(self, glyphs: Array) -> Callable[[], Array]:
        """Start `compute_scores` on JAX's threads, and return a function that waits for its result."""
        inputs = glyphs if glyphs.shape[1:] == self._input_shape else np.array(list(map(self.prepare_input, glyphs)))
        wait_for_logits = self._predictor.dispatch_logits(inputs)
        return lambda: self._calibrate_logits(wait_for_logits())

    def _calibrate_logits(self, logits: Array) -> Array:
        log_probabilities = compute_log_softmax(logits * self._inverse_temperature)
        scores = np.full((len(logits), len(self.labels)), MIN_LOG_PROBABILITY)
        scores[:, self._columns] = np.maximum(log_probabilities, MIN_LOG_PROBABILITY)
        return scores
