"""Predictions from logits, and their loss, accuracy and confusion matrix."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from trainer.arrays import Array
from trainer.data.examples import Batch
from trainer.inference import BULK_BATCH_SIZE, Predictor
from trainer.label_set import REJECT_LABEL
from trainer.model import Model
from trainer.softmax import compute_log_softmax, compute_softmax


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's predictions on a batch. `labels` and `predictions` have shape (n,) and index into `classes`."""

    classes: tuple[str, ...]
    inputs: Array
    labels: Array
    predictions: Array
    loss: float  # The mean cross-entropy, over all of the model's classes.

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.labels == self.predictions))

    @property
    def confusion_matrix(self) -> Array:
        """Counts of shape (classes, classes), with a row per true class and a column per predicted class."""
        size = len(self.classes)
        return np.bincount(self.labels * size + self.predictions, minlength=size * size).reshape(size, size)


def compute_probabilities(model: Model, inputs: Array) -> Array:
    """Map n preprocessed inputs to probabilities of shape (n, len(model.output_labels))."""
    class_indices = list(map(model.architecture.labels.get_index, model.output_labels))
    logits = Predictor(model, BULK_BATCH_SIZE).compute_logits(inputs)
    return compute_softmax(logits[:, class_indices])


def predict_labels(model: Model, inputs: Array) -> list[str]:
    """Return the most probable of `model.output_labels` for each preprocessed input."""
    labels = model.output_labels
    return [labels[index] for index in compute_probabilities(model, inputs).argmax(axis=1)]


def evaluate_batch(model: Model, batch: Batch) -> Evaluation:
    """Evaluate `model` on a non-empty batch whose labels index into `model.architecture.labels`.

    Predictions are among `model.output_labels`, as for `predict`. If the batch has an auxiliary label, such as `+` for
    the shipped model, they are among all classes; the reject class is included only if the batch has it.
    """
    label_set = model.architecture.labels
    classes = _select_classes(model, {label_set.names[index] for index in np.unique(batch.labels)})
    class_indices = [label_set.get_index(label) for label in classes]
    logits = Predictor(model, BULK_BATCH_SIZE).compute_logits(batch.inputs)
    with np.errstate(invalid="ignore"):  # The logits of a diverged run are NaN, which the training loop reports.
        losses = -compute_log_softmax(logits)[np.arange(len(logits)), batch.labels]
    labels, predictions = np.searchsorted(class_indices, batch.labels), logits[:, class_indices].argmax(axis=1)
    return Evaluation(classes, batch.inputs, labels, predictions, float(losses.mean()))


def format_evaluation(evaluation: Evaluation) -> str:
    """Return the accuracy and the confusion matrix as aligned text."""
    matrix = evaluation.confusion_matrix
    rows = [["", *evaluation.classes]]
    rows += [[label, *map(str, counts)] for label, counts in zip(evaluation.classes, matrix, strict=True)]
    cell_width = max(len(cell) for row in rows for cell in row)
    return "\n".join(
        [
            f"Accuracy {evaluation.accuracy:.2%}: {matrix.trace():,} of {matrix.sum():,} correct.",
            "Rows are the true classes, and columns the predictions.",
            *(" ".join(cell.rjust(cell_width) for cell in row) for row in rows),
        ]
    )


def _select_classes(model: Model, batch_labels: Collection[str]) -> tuple[str, ...]:
    if set(batch_labels) <= set(model.output_labels):
        return model.output_labels
    return tuple(label for label in model.architecture.labels if label != REJECT_LABEL or label in batch_labels)
