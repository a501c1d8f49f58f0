"""The recognition result of the canvas, kept current with the ink, the model and the samples; and its corrections."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QObject, QTimer, Signal

from mnist_gui.recognition.editing import label_symbol, merge_symbols, split_symbol
from mnist_gui.recognition.result import Box, RecognitionResult, Row, Symbol
from mnist_gui.services.recognition import RecognitionRequest, RecognitionResponse, RecognitionService
from mnist_gui.services.result_delta import ResultAssembler
from mnist_gui.storage.sample import Sample
from mnist_gui.ui.notifier import Notifier
from mnist_gui.ui.state.document import CanvasDocument, get_bounds
from mnist_gui.ui.state.models import ModelState
from mnist_gui.ui.state.samples import SampleState, format_label
from mnist_gui.ui.task_runner import LatestTask, Task, TaskRunner
from trainer.arrays import Stroke
from trainer.ink.drawing import Drawing, StrokeGroup

REJECTION_DELAY_MS = 700  # Longer than the usual pause between two strokes of one symbol.
PENDING_TEXT = "…"


class RecognitionState(QObject):
    changed = Signal()
    centering_changed = Signal()

    def __init__(
        self,
        data_directory: Path,
        runner: TaskRunner,
        notifier: Notifier,
        document: CanvasDocument,
        models: ModelState,
        samples: SampleState,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._notifier, self._document, self._models, self._samples = notifier, document, models, samples
        self._service = RecognitionService(data_directory)
        self._assembler = ResultAssembler()
        self.result = RecognitionResult()
        self.is_centering_enabled = True
        self.selected_symbol: Symbol | None = None  # The one that the user has selected, or else the newest.
        self._selection_box: Box | None = None  # Identifies the user's selection across results.
        self._is_single_symbol = False
        self._sample_error: str | None = None
        self._deferred_calls: list[Callable[[], object]] = []
        self._task = LatestTask(runner, self._create_task, self._on_recognized, self._on_recognition_failed)
        self._rejection_timer = QTimer(self, singleShot=True, interval=REJECTION_DELAY_MS)
        self._rejection_timer.timeout.connect(self.changed)
        document.changed.connect(self._on_ink_changed)
        models.changed.connect(self._request_result)
        samples.changed.connect(self._request_result)

    @property
    def selected_row(self) -> Row | None:
        symbol = self.selected_symbol
        return self.result.rows[symbol.row] if symbol else None

    @property
    def is_writing(self) -> bool:
        """Whether the last symbol may still be incomplete."""
        return self._document.is_pointer_down or self._rejection_timer.isActive()

    @property
    def stray_strokes(self) -> dict[int, Stroke]:
        """The strokes that belong to no symbol, by index. The newest is left out while the user is writing."""
        strokes = self._document.page.drawing.strokes
        settled_count = len(strokes) - self.is_writing
        return {index: strokes[index] for index in self.result.stray_strokes if index < settled_count}

    def get_display_text(self, symbol: Symbol) -> str:
        """Return the symbol's label. Ink that may still become a symbol is not yet shown as rejected."""
        if not (symbol.is_rejected and self.is_writing):
            return symbol.label
        is_newest = max(symbol.stroke_indices) >= len(self._document.page.drawing.strokes) - 1
        return PENDING_TEXT if is_newest else symbol.label

    def call_when_current(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the result is that of the present ink. Keys can be pressed faster than results come."""
        if self._task.is_running:
            self._deferred_calls.append(callback)
        else:
            callback()

    def select_symbol(self, symbol: Symbol) -> None:
        """Select `symbol`, or its counterpart if it comes from an earlier result."""
        self.selected_symbol, self._selection_box = _find_selection(self.result.symbols, symbol.box), symbol.box
        self.changed.emit()

    def select_neighbor(self, step: int) -> None:
        """Move the selection by `step` symbols in reading order."""
        if symbol := self.selected_symbol:
            symbols = self.result.symbols
            self.select_symbol(symbols[(symbols.index(symbol) + step) % len(symbols)])

    def select_row(self, step: int) -> None:
        """Move the selection by `step` rows, to the horizontally nearest symbol."""
        if symbol := self.selected_symbol:
            row = self.result.rows[(symbol.row + step) % len(self.result.rows)]
            self.select_symbol(min(row.symbols, key=lambda other: abs(other.box.x - symbol.box.x)))

    def set_centering_enabled(self, is_enabled: bool) -> None:
        self.is_centering_enabled = is_enabled
        self.centering_changed.emit()
        self._request_result()

    def read_as_single_symbol(self) -> None:
        """Read all the ink as one symbol, until the ink changes."""
        self._is_single_symbol = True
        self._request_result()

    def correct_selected(self, label: str) -> None:
        """Give the selected symbol `label`, and store it as a sample."""
        self.call_when_current(partial(self._correct_selected, label))

    def merge_selected(self) -> None:
        """Merge the selected symbol with its left neighbor, or with its right one if it begins its row."""
        self.call_when_current(self._merge_selected)

    def split_selected(self) -> None:
        self.call_when_current(self._split_selected)

    def promote_stray_stroke(self, stroke_index: int) -> None:
        """Make a stray stroke a symbol of its own, so that it can be corrected or merged."""
        drawing = self._document.drawing
        groups = (*drawing.groups, StrokeGroup((stroke_index,)))
        self._regroup_strokes(
            "Read Stray Mark", replace(drawing, groups=groups), get_bounds([drawing.strokes[stroke_index]])
        )

    def _correct_selected(self, label: str) -> None:
        symbol, symbol_set, drawing = self.selected_symbol, self._models.correctable_set, self._document.drawing
        if not self.is_centering_enabled:
            self._notifier.show_status("Switch centering back on to correct a symbol.")
        elif symbol_set is None:
            self._notifier.show_status("This model’s classes belong to no symbol set, so it cannot be corrected.")
        elif label not in symbol_set.sample_labels:
            self._notifier.show_status(f"“{symbol_set.name}” no longer has the class “{label}”. Retrain its model.")
        elif symbol:

            def on_saved() -> None:
                if self._document.drawing is drawing:
                    self._regroup_strokes("Correction", label_symbol(drawing, symbol, label), symbol.box)
                self._notifier.show_status(f"Learned as {format_label(label)}. Undo takes it back.")

            self._samples.add_sample(
                Sample.from_drawing(symbol.ink, label, symbol.glyph), symbol_set.id, "Correction", on_saved
            )

    def _merge_selected(self) -> None:
        symbol, row = self.selected_symbol, self.selected_row
        if symbol and row and len(row.symbols) > 1:
            start = max(row.symbols.index(symbol) - 1, 0)
            merged = merge_symbols(self._document.drawing, row.symbols[start : start + 2])
            self._regroup_strokes("Merge", merged, symbol.box)

    def _split_selected(self) -> None:
        if symbol := self.selected_symbol:
            self._regroup_strokes("Split", split_symbol(self._document.drawing, symbol), symbol.box)

    def _regroup_strokes(self, undo_text: str, drawing: Drawing, selection_box: Box) -> None:
        deferred_calls = self._deferred_calls
        self._document.regroup_strokes(undo_text, drawing)
        self._selection_box, self._deferred_calls = selection_box, deferred_calls
        self._rejection_timer.stop()

    def _on_ink_changed(self) -> None:
        self._selection_box, self._is_single_symbol, self._deferred_calls = None, False, []
        if not self._document.page.drawing.is_traced:
            self._rejection_timer.start()
        self._request_result()

    def _request_result(self) -> None:
        if self._document.has_ink and not self._models.needs_training:
            self._task.request_run()
        else:
            self._task.discard_result()
            self._deferred_calls = []
            self._set_result(RecognitionResult())

    def _create_task(self) -> Task[RecognitionResponse] | None:
        drawing, model_file, symbol_set = (
            self._document.drawing,
            self._models.current.file,
            self._models.correctable_set,
        )
        if not drawing.strokes or self._models.needs_training:
            return None
        if not self.is_centering_enabled and (frame := self._document.page.frame):
            return partial(self._service.recognize_uncentered, model_file, drawing, frame)
        request = RecognitionRequest(
            drawing,
            model_file,
            symbol_set.id if symbol_set else None,
            self._samples.change_count,
            "," if QLocale().decimalPoint() == "," else ".",
            single=self._is_single_symbol,
            known_row_keys=self._assembler.known_row_keys,
        )
        return partial(self._service.recognize, request)

    def _on_recognized(self, response: RecognitionResponse) -> None:
        if response.sample_error and response.sample_error != self._sample_error:
            self._samples.check_store()  # It reports the same error, with the offer of a new store.
        self._sample_error = response.sample_error
        self._set_result(self._assembler.assemble_result(response.delta))

    def _set_result(self, result: RecognitionResult) -> None:
        self.result, self.selected_symbol = result, _find_selection(result.symbols, self._selection_box)
        self.changed.emit()
        while self._deferred_calls and not self._task.is_running:
            self._deferred_calls.pop(0)()

    def _on_recognition_failed(self, error: BaseException) -> None:
        self._set_result(RecognitionResult())
        if not (self._models.snapshot and isinstance(error, FileNotFoundError)):  # A run deletes its old snapshots.
            self._notifier.report_error(error)
            self._models.reload_models()  # The model's file may have been deleted.


def _find_selection(symbols: Sequence[Symbol], selection_box: Box | None) -> Symbol | None:
    """Return the symbol whose box is most like `selection_box`, or without one the symbol that was drawn last."""
    if selection_box is None:
        return max(reversed(symbols), key=lambda symbol: max(symbol.stroke_indices), default=None)
    x, y = selection_box.x + selection_box.width / 2, selection_box.y + selection_box.height / 2

    def get_distances(symbol: Symbol) -> tuple[float, float]:
        left, top, width, height = symbol.box
        to_edge = math.hypot(max(left - x, x - left - width, 0), max(top - y, y - top - height, 0))
        return to_edge, math.dist(symbol.box, selection_box)

    return min(symbols, key=get_distances, default=None)
