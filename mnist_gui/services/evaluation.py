"""A model's errors on its own data: the confusion matrix, and the examples behind each cell."""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnist_gui.services.base import Service, get_service
from mnist_gui.services.model_data import DataSplit, ModelDataService
from trainer import serialization
from trainer.arrays import Array
from trainer.data.examples import Examples
from trainer.errors import InputError
from trainer.model import Card
lazy from trainer.evaluation import evaluate_batch

MAX_LISTED_EXAMPLES = 2000
_MAX_LISTED_COLUMNS = 30


class EvaluationRequest(NamedTuple):
    model_path: Path
    data: DataSplit | Path | None = None  # A split that the model lacks, or None, selects the best that it has.
    revision: int = 0  # Distinguishes requests between which the data may have changed.


class CellSelection(NamedTuple):
    """A cell or a row of the confusion matrix, as class indices. The default selects every error."""

    label: int | None = None
    prediction: int | None = None


class EvaluationReport(NamedTuple):
    data: DataSplit | Path
    available_splits: list[DataSplit]
    classes: tuple[str, ...]
    confusion_matrix: Array  # (true classes, predicted classes).
    has_data_changed: bool  # The test accuracy is not the one that the run measured.


class ExampleList(NamedTuple):
    """The first `MAX_LISTED_EXAMPLES` of `total_count` examples: images for an image model, and rows otherwise."""

    total_count: int
    labels: list[str]
    predictions: list[str]
    images: Array | None = None
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


class _CachedEvaluation(NamedTuple):
    report: EvaluationReport
    inputs: Array
    labels: Array  # These and the predictions index into the report's classes.
    predictions: Array
    table: Examples | None


class EvaluationService(Service):
    def __init__(self, data_directory: Path) -> None:
        super().__init__(data_directory)
        self._get_evaluation = lru_cache(maxsize=1)(self._compute_evaluation)

    def evaluate_model(
        self, request: EvaluationRequest, selection: CellSelection
    ) -> tuple[EvaluationReport, ExampleList]:
        """Evaluate a model, or reuse the last evaluation, and list the examples in `selection`.

        Raises:
            InputError: The model's data cannot be found or does not suit it.
        """
        report, inputs, labels, predictions, table = self._get_evaluation(request)
        is_selected = labels != predictions if selection.label is None else labels == selection.label
        if selection.prediction is not None:
            is_selected &= predictions == selection.prediction
        indices = np.flatnonzero(is_selected)[:MAX_LISTED_EXAMPLES]
        names = np.array(report.classes, object)
        examples = ExampleList(
            int(is_selected.sum()), names[labels[indices]].tolist(), names[predictions[indices]].tolist()
        )
        if table is None:
            return report, examples._replace(images=inputs[indices])
        columns, rows = _format_table(table.select_rows(indices))
        return report, examples._replace(columns=columns, rows=rows)

    def _compute_evaluation(self, request: EvaluationRequest) -> _CachedEvaluation:
        model = serialization.load(request.model_path)
        card, data_service = model.card, get_service(ModelDataService, self.data_directory)
        splits, source = data_service.list_splits(card), request.data
        if isinstance(source, Path):
            data = data_service.load_file(card, source)
        elif splits:
            source = source if source in splits else splits[0]
            data = data_service.load_split(card, source)
        else:
            raise InputError(f"This model was trained on {card.data_path or card.own_data}, which cannot be found.")
        evaluation = evaluate_batch(model, data.batch)
        has_changed = source == DataSplit.TEST and _has_score_changed(card, evaluation.accuracy)
        report = EvaluationReport(source, splits, evaluation.classes, evaluation.confusion_matrix, has_changed)
        table = None if card.architecture.is_image_model else data.examples
        return _CachedEvaluation(report, evaluation.inputs, evaluation.labels, evaluation.predictions, table)


def _has_score_changed(card: Card, accuracy: float) -> bool:
    """The tolerance allows for a run on a GPU, whose rounding flips a few close predictions."""
    recorded = card.scores.test
    return card.data_path is not None and (recorded is None or not math.isclose(accuracy, recorded, abs_tol=1e-3))


def _format_table(examples: Examples) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    """Return the names and the cell texts of the first columns, with the values that the file has."""
    values = examples.inputs.reshape(len(examples), math.prod(examples.inputs.shape[1:]))[:, :_MAX_LISTED_COLUMNS]

    def format_cell(column: int, value: float) -> str:
        if math.isnan(value):
            return ""
        return examples.categories[column][int(value)] if column in examples.categories else f"{value:.10g}"

    columns = examples.columns[:_MAX_LISTED_COLUMNS] or tuple(str(index + 1) for index in range(values.shape[1]))
    return columns, tuple(tuple(format_cell(*cell) for cell in enumerate(row)) for row in values.tolist())
