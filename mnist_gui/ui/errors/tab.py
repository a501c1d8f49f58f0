"""The Errors tab: one model, evaluated on its own data."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QMenu, QStackedLayout, QWidget

from mnist_gui.services.evaluation import (
    CellSelection,
    EvaluationReport,
    EvaluationRequest,
    EvaluationService,
    ExampleList,
)
from mnist_gui.services.model_data import DataSplit
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.errors import texts
from mnist_gui.ui.errors.confusion_matrix import ConfusionMatrix
from mnist_gui.ui.errors.row_table import RowTable
from mnist_gui.ui.task_runner import LatestTask, Task
from mnist_gui.ui.training.controller import TrainingController
from mnist_gui.ui.training.model_picker import ModelPicker
from mnist_gui.ui.training.settings_drawer import ask_for_data_file
from mnist_gui.ui.widgets.controls import create_button, create_combo_box, create_label, create_menu_button
from mnist_gui.ui.widgets.elided_label import ElidedLabel
from mnist_gui.ui.widgets.figures import Figure, add_export_actions
from mnist_gui.ui.widgets.gallery import Gallery
from mnist_gui.ui.widgets.layouts import create_column, create_row
from trainer.arrays import Array

_OTHER_FILE_TEXT = "Other file…"


class _OpenedImage(NamedTuple):
    pixels: Array
    prediction: str


class ErrorsTab(QWidget):
    def __init__(self, context: AppContext, controller: TrainingController) -> None:
        super().__init__()
        self._context, self._service = context, EvaluationService(context.data_directory)
        self.report: EvaluationReport | None = None
        self.examples = ExampleList(0, [], [])
        self._data: DataSplit | Path | None = None  # The user's choice. None is the model's best test.
        self._data_choices: list[DataSplit | Path] = []
        self._revision = 0
        self._is_outdated = True
        self._opened_image: _OpenedImage | None = None
        self._task = LatestTask(context.tasks.background, self._create_task, self._on_evaluated, self._on_task_failed)

        self.model_picker = ModelPicker(context, controller, offers_live_run=False)
        self.data_box = create_combo_box("Data to evaluate on", on_activated=self._on_data_chosen)
        self.score_label, self.score_caption = create_label(role="figure"), ElidedLabel()
        self.message_label = ElidedLabel(max_line_count=2)
        self.matrix, self.row_table = ConfusionMatrix(), RowTable()
        self.gallery = Gallery("Images. Choose one to put it on the canvas.")
        self.all_errors_button = create_button(
            "All errors", partial(self.matrix.set_selection, CellSelection()), role="flat"
        )
        self._create_layout()

        self.model_picker.entry_changed.connect(partial(self.select_data, None))
        self.matrix.selection_changed.connect(self._request_evaluation)
        self.gallery.clicked.connect(self._open_image)
        self.gallery.activated.connect(self._open_image)
        context.samples.changed.connect(self._on_samples_changed)
        context.recognition.changed.connect(self._on_recognition_changed)
        self.select_data(None)

    def select_data(self, data: DataSplit | Path | None) -> None:
        """Evaluate the model on a split, on a file, or with None on the best test that it has."""
        self._data = data
        self._revision += 1
        self._clear_results("Evaluating…")
        self._request_evaluation()

    def create_figure(self) -> Figure | None:
        if self.report is None:
            return None
        score = " ".join(texts.format_score(self.report))
        return self.matrix.create_figure(
            f"{self.model_picker.title} · {texts.format_data_title(self.report.data)} · {score}"
        )

    def showEvent(self, _event: QShowEvent) -> None:
        if self._is_outdated:
            self._request_evaluation()

    def _create_layout(self) -> None:
        menu = QMenu(self)
        add_export_actions(menu, self._context, self, self.create_figure)
        export_button = create_menu_button("Export the confusion matrix", menu)
        self._context.theme.bind_icon(export_button, "ph.export")
        self.data_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.data_box.setMinimumContentsLength(13)
        self.data_box.setPlaceholderText("Data")
        self._example_views = QStackedLayout()
        self._example_views.addWidget(self.gallery)
        self._example_views.addWidget(self.row_table)
        score_row = create_row(self.score_label, (self.score_caption, 1), self.all_errors_button, spacing=5)
        details = create_column(score_row, (self._example_views, 1), spacing=2)
        body = create_row((self.matrix, 6), (details, 5), spacing=10)
        header = create_row((self.model_picker, 1), self.data_box, export_button, spacing=6)
        self.setLayout(create_column(header, (body, 1), self.message_label, spacing=5))

    def _request_evaluation(self) -> None:
        self._is_outdated = True
        self._task.discard_result()
        self._task.request_run()

    def _create_task(self) -> Task[tuple[EvaluationReport, ExampleList]] | None:
        if not self.isVisible():
            return None
        self._is_outdated = False
        request = EvaluationRequest(self.model_picker.entry.path, self._data, self._revision)
        return partial(self._service.evaluate_model, request, self.matrix.selection)

    def _clear_results(self, message: str) -> None:
        self.report = self._opened_image = None
        self.matrix.selection = CellSelection()
        self.matrix.set_counts((), np.zeros((0, 0), int))
        self.score_label.clear()
        self.score_caption.set_text("")
        self.message_label.set_text("")
        self.all_errors_button.hide()
        self._show_examples(ExampleList(0, [], [], np.empty((0, 1, 1), np.uint8)))
        self.gallery.empty_text = message

    def _show_examples(self, examples: ExampleList) -> None:
        self.examples, self.gallery.empty_text = examples, ""
        self._example_views.setCurrentWidget(self.row_table if examples.images is None else self.gallery)
        if examples.images is None:
            self.row_table.set_examples(examples)
        else:
            pairs = zip(examples.labels, examples.predictions, strict=True)
            captions = [label if label == prediction else f"{label} → {prediction}" for label, prediction in pairs]
            self.gallery.set_items(examples.images, captions)

    def _show_data_choices(self, choices: list[DataSplit | Path], current: DataSplit | Path | None) -> None:
        self._data_choices = list(dict.fromkeys([*choices, *([current] if current else [])]))
        self.data_box.clear()
        self.data_box.addItems([*map(texts.format_data_title, self._data_choices), _OTHER_FILE_TEXT])
        self.data_box.setCurrentIndex(self._data_choices.index(current) if current else -1)

    def _on_evaluated(self, result: tuple[EvaluationReport, ExampleList]) -> None:
        report, examples = result
        self.report, self._opened_image = report, None
        self.matrix.set_counts(report.classes, report.confusion_matrix)
        score, caption = texts.format_score(report)
        self.score_label.setText(score)
        self.score_caption.set_text(caption)
        selection = self.matrix.selection
        sentences = texts.format_warning(report), texts.format_examples(examples, report.classes, selection)
        self.message_label.set_text(" ".join(filter(None, sentences)))
        self.all_errors_button.setVisible(selection != CellSelection())
        self._show_data_choices([*report.available_splits], report.data)
        self._show_examples(examples)

    def _on_task_failed(self, error: BaseException) -> None:
        self._clear_results(f"{self._context.notifier.format_error(error)} Choose other data above.")
        self._show_data_choices(self._data_choices if self._data else [], None)

    def _on_data_chosen(self) -> None:
        index = self.data_box.currentIndex()
        if index < len(self._data_choices):
            self.select_data(self._data_choices[index])
        elif path := ask_for_data_file(self):
            self.select_data(path)
        else:
            self._show_data_choices(self._data_choices, self.report.data if self.report else None)

    def _on_samples_changed(self) -> None:
        if self.report and self.report.data == DataSplit.SAMPLES:
            self.select_data(DataSplit.SAMPLES)
        elif self.report and DataSplit.SAMPLES not in self.report.available_splits:
            self._revision += 1
            self._is_outdated = True  # The next evaluation lists the samples among the choices.

    def _open_image(self, index: QModelIndex) -> None:
        self._opened_image = _OpenedImage(self.gallery.images[index.row()], self.examples.predictions[index.row()])
        self._context.images.open_glyph(self._opened_image.pixels)

    def _on_recognition_changed(self) -> None:
        if self._opened_image:
            self._context.recognition.call_when_current(self._explain_canvas_result)

    def _explain_canvas_result(self) -> None:
        opened, photo, context = self._opened_image, self._context.document.page.photo, self._context
        if not (opened and photo and self.report and np.array_equal(255 - photo.preview[..., 0], opened.pixels)):
            return
        known_cause = None
        if context.models.needs_training:
            known_cause = "the active symbol set has no model yet"
        elif context.models.current.entry.path != self.model_picker.entry.path:
            known_cause = f"it uses another model, “{context.models.current.entry.title}”"
        self.message_label.set_text(
            texts.explain_canvas_result(context.recognition.result, *opened, self.report.classes, known_cause)
        )
