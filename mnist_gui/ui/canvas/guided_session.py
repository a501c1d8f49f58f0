"""The guided session: a banner on the canvas asks for a few drawings of each class, and stores them as samples."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut

from mnist_gui.services.recognition import RecognitionService
from mnist_gui.storage.sample import Sample
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.undo import push_undo_command
from mnist_gui.ui.widgets.banner import Banner
from mnist_gui.ui.widgets.controls import create_button, format_shortcut
from trainer.formatting import format_count
from trainer.label_set import DIGIT_LABELS

DIGIT_ROUND_COUNT = 3
TARGET_SAMPLE_COUNT = 5  # For each class of a custom set.


def plan_prompts(symbol_set: SymbolSet, sample_counts: Mapping[str, int]) -> list[str]:
    """Return the labels to ask for. Classes alternate, so that the drawings of one class vary."""
    if symbol_set.is_digits:
        return list(DIGIT_LABELS * DIGIT_ROUND_COUNT)
    missing = [
        label
        for count in range(TARGET_SAMPLE_COUNT)
        for label in symbol_set.labels
        if sample_counts.get(label, 0) <= count
    ]
    return missing or list(symbol_set.labels * 2)


class GuidedSession(Banner):
    retrain_requested = Signal()
    text_changed = Signal()

    def __init__(self, context: AppContext) -> None:
        self.next_button = create_button("Next", self._submit_drawing, "Keep this drawing", "primary")
        self.retrain_button = create_button("Retrain", self._request_retraining, role="primary")
        self.stop_button = create_button("Stop", self._end_session, role="flat")
        super().__init__(self.next_button, self.retrain_button, self.stop_button)
        self.label.setProperty("role", "heading")
        self._context = context
        self._service = RecognitionService(context.data_directory)
        self._symbol_set = DIGIT_SET
        self._prompts: list[str] = []  # Empty unless a session is running.
        self._outcomes: list[bool] = []  # For each drawing so far, whether the model alone read it right.
        self._is_saving = False
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            QShortcut(QKeySequence(key), self.next_button).activated.connect(self.next_button.click)
        context.document.page_changed.connect(self._update_next_button)
        context.samples.active_set_changed.connect(self._close_banner)

    @property
    def is_running(self) -> bool:
        return bool(self._prompts)

    def start_session(self) -> None:
        samples = self._context.samples
        symbol_set = samples.active_set
        if not symbol_set.labels:
            self._context.notifier.show_error(f"“{symbol_set.name}” has no classes yet. Add some in the Samples tab.")
            return
        task = partial(samples.store.get_labels, symbol_set.id)
        self._context.tasks.storage.run(task, partial(self._on_labels_loaded, symbol_set), samples.report_error)

    def hide_summary(self) -> None:
        """Hide the summary of a finished session. A running session continues."""
        if not self.is_running:
            self._close_banner()

    def _on_labels_loaded(self, symbol_set: SymbolSet, labels: dict[str, str]) -> None:
        self._symbol_set, self._prompts = symbol_set, plan_prompts(symbol_set, Counter(labels.values()))
        self._context.document.clear()
        self._set_outcomes(self._prompts, [])

    def _submit_drawing(self) -> None:
        self._set_saving(True)
        model_file = self._context.models.selected.file if self._symbol_set.is_digits else None
        label = self._prompts[len(self._outcomes)]
        task = partial(self._service.create_guided_sample, self._context.document.drawing, label, model_file)
        self._context.tasks.recognition.run(task, self._on_sample_created, self._on_error)

    def _on_sample_created(self, created: tuple[Sample, bool]) -> None:
        sample, is_correct = created
        on_saved, on_failed = partial(self._on_sample_saved, is_correct), partial(self._set_saving, False)
        self._context.samples.add_sample(sample, self._symbol_set.id, "Example", on_saved, on_failed)

    def _on_sample_saved(self, is_correct: bool) -> None:
        self._set_saving(False)
        if not self.is_running:
            return
        self._context.document.clear()
        before, after = self._outcomes, [*self._outcomes, is_correct]
        undo, redo = (partial(self._set_outcomes, self._prompts, outcomes) for outcomes in (before, after))
        push_undo_command(self._context.undo_stack, "Example", undo, redo)  # Undo asks for the drawing again.
        redo()

    def _set_outcomes(self, prompts: list[str], outcomes: list[bool]) -> None:
        """Move to the prompt after `outcomes`, unless the session that had `prompts` has ended."""
        if prompts is not self._prompts:
            return
        self._outcomes, index = outcomes, len(outcomes)
        if index == len(prompts):
            self._end_session()
            return
        label = prompts[index] if self._symbol_set.is_digits else f"“{prompts[index]}”"
        self._show_text(
            f"Draw {label} your way, then press {format_shortcut('Enter')}.  ({index + 1} of {len(prompts)})"
        )

    def _on_error(self, error: BaseException) -> None:
        self._set_saving(False)
        self._context.notifier.report_error(error)

    def _end_session(self) -> None:
        outcomes, self._outcomes, self._prompts = self._outcomes, [], []
        if not outcomes:
            self._show_text("")
        elif self._symbol_set.is_digits:
            self._show_text(f"Before you taught it, it read {sum(outcomes)} of these {len(outcomes)} right.")
        else:
            self._show_text(f"{format_count(len(outcomes), 'example')} saved. Now fit a model to them.")

    def _close_banner(self) -> None:
        self._outcomes = []
        self._end_session()

    def _request_retraining(self) -> None:
        self._close_banner()
        self.retrain_requested.emit()

    def _show_text(self, text: str) -> None:
        self.next_button.setVisible(self.is_running)
        self.retrain_button.setVisible(not (self.is_running or self._symbol_set.is_digits))
        self.stop_button.setText("Stop" if self.is_running else "Close")
        self._update_next_button()
        self.set_text(text)
        self.text_changed.emit()

    def _set_saving(self, is_saving: bool) -> None:
        self._is_saving = is_saving
        self._update_next_button()

    def _update_next_button(self) -> None:
        self.next_button.setEnabled(self._context.document.has_ink and not self._is_saving)
