"""The sentences of the Errors tab."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mnist_gui.recognition.result import RecognitionResult
from mnist_gui.services.evaluation import CellSelection, EvaluationReport, ExampleList
from mnist_gui.services.model_data import DataSplit
from mnist_gui.ui.state.samples import format_label
from trainer.arrays import Array
from trainer.formatting import format_count

SPLIT_TITLES = {
    DataSplit.TEST: "Test set",
    DataSplit.VALIDATION: "Validation set",
    DataSplit.TRAINING: "Training set",
    DataSplit.GENERATED: "Generated symbols",
    DataSplit.SAMPLES: "Your samples",
}
_SPLIT_WARNINGS: dict[DataSplit | Path, str] = {
    DataSplit.TRAINING: "The model trained on these, so this is not a test.",
    DataSplit.SAMPLES: "The model may have trained on these, so this is not a test.",
}


def format_data_title(data: DataSplit | Path) -> str:
    return data.name if isinstance(data, Path) else SPLIT_TITLES[data]


def format_score(report: EvaluationReport) -> tuple[str, str]:
    """Return the headline figure and its caption. Only data that the model has not trained on gets a percentage."""
    correct_count, total_count = int(report.confusion_matrix.trace()), int(report.confusion_matrix.sum())
    if report.data in _SPLIT_WARNINGS:
        return f"{correct_count:,}", f"of {total_count:,} correct"
    return f"{correct_count / total_count:.2%}", f"of {total_count:,} correct"


def format_warning(report: EvaluationReport) -> str:
    if report.has_data_changed:
        return "The data has changed since the model was trained, so it may have trained on these."
    return _SPLIT_WARNINGS.get(report.data, "")


def format_cell(count: int, noun: str, classes: Sequence[str], selection: CellSelection) -> str:
    """Return a phrase such as "3 images of “4” read as “9”"."""
    subject = format_count(count, noun) if count else f"No {noun}s"
    if selection.label is None:
        return f"{subject} misread" if count else "No errors"
    subject = f"{subject} of {format_label(classes[selection.label])}"
    if selection.prediction is None:
        return subject
    if selection.prediction == selection.label:
        return f"{subject} read correctly"
    return f"{subject} read as {format_label(classes[selection.prediction])}"


def format_examples(examples: ExampleList, classes: Sequence[str], selection: CellSelection) -> str:
    has_images, listed_count = examples.images is not None, len(examples.labels)
    text = format_cell(examples.total_count, "image" if has_images else "row", classes, selection)
    if listed_count < examples.total_count:
        text += f"; these are the first {listed_count:,}"
    if has_images and listed_count:
        return f"{text}. Click {'it' if listed_count == 1 else 'one'} to put it on the canvas."
    return f"{text}."


def explain_canvas_result(
    result: RecognitionResult, image: Array, prediction: str, classes: Sequence[str], known_cause: str | None
) -> str:
    """Say whether the canvas reads `image` as the tab's `prediction`, and if not, why.

    Args:
        result: What the canvas has made of the image.
        image: The image as the evaluated model received it.
        prediction: The label that the tab shows for it.
        classes: The classes among which the tab's prediction was chosen.
        known_cause: A reason that the window already knows, such as that the canvas uses another model.
    """
    if result.text == prediction:
        return f"The canvas also reads it as {format_label(prediction)}."
    if not result.symbols:
        return f"The canvas does not read it, because {known_cause or 'it finds no writing in it'}."
    symbol = result.symbols[0]
    if known_cause:
        reason = known_cause
    elif len(result.symbols) > 1:
        reason = "it splits the ink into several symbols"
    elif symbol.is_personalized:
        reason = "it also uses your samples"
    elif symbol.label not in classes:
        reason = "it chooses among more classes than this data has"
    elif not np.array_equal(symbol.model_input, image):
        reason = "it scales and centers the ink again"
    else:
        reason = "it also weighs a symbol’s proportions and how common it is"
    return (
        f"The canvas reads it as {format_label(result.text)} instead of {format_label(prediction)}, because {reason}."
    )
