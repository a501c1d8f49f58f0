"""Names and chooses the one model that a tab shows."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.services.training import RunOutcome
from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.training.controller import TrainingController
from mnist_gui.ui.widgets.controls import create_combo_box, set_tooltip
from mnist_gui.ui.widgets.layouts import create_row


class ModelPicker(QWidget):
    """It shows the canvas's model, until the user chooses another or a run produces one that the canvas does not use.

    Args:
        offers_live_run: Whether to list the run in progress, and switch to it when it starts.
    """

    entry_changed = Signal()

    def __init__(self, context: AppContext, controller: TrainingController, *, offers_live_run: bool) -> None:
        super().__init__()
        self._models, self._controller, self._offers_live_run = context.models, controller, offers_live_run
        self.entry = self._canvas_entry = context.models.selected.entry
        self.is_showing_live_run = False
        self._chosen_entry: ModelEntry | None = None
        self._live_name: str | None = None
        self._item_entries: list[ModelEntry | None] = []  # None stands for the live run.
        self.box = set_tooltip(
            create_combo_box("Model", on_activated=self._on_activated), "The model that this tab shows"
        )
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(create_row(self.box))
        context.models.changed.connect(self._on_canvas_model_changed)
        context.models.list_changed.connect(self._on_list_changed)
        context.models.symbol_set_changed.connect(self._update_items)
        controller.snapshot_changed.connect(self._on_snapshot_changed)
        controller.run_finished.connect(self._on_run_finished)
        self._update_items()

    @property
    def title(self) -> str:
        """The name of the model, for a caption."""
        snapshot = self._controller.snapshot
        return (
            f"{self._live_name}, step {snapshot.version:,}"
            if self.is_showing_live_run and snapshot
            else self.entry.title
        )

    def choose_entry(self, entry: ModelEntry | None) -> None:
        """Show a stored model, or with None the live run."""
        self.is_showing_live_run = entry is None
        self._chosen_entry = None if entry is None or entry.path == self._canvas_entry.path else entry
        self._update_items()

    def _update_items(self) -> None:
        entries = {entry.path: entry for entry in (self._canvas_entry, self._chosen_entry) if entry}
        entries |= {entry.path: entry for entry in reversed(self._models.entries)}
        shown = entries[(self._chosen_entry or self._canvas_entry).path]
        canvas_path = None if self._models.needs_training else self._canvas_entry.path
        texts = [
            f"{entry.title} · on the canvas" if path == canvas_path else entry.title for path, entry in entries.items()
        ]
        self._item_entries = list(entries.values())
        index = self._item_entries.index(shown)
        if self._live_name is not None:
            texts, self._item_entries = [f"{self._live_name} · training", *texts], [None, *self._item_entries]
            index = 0 if self.is_showing_live_run else index + 1
        self.box.clear()
        self.box.addItems(texts)
        self.box.setCurrentIndex(index)
        snapshot = self._controller.snapshot
        self._set_entry(snapshot.entry if self.is_showing_live_run and snapshot else shown)

    def _set_entry(self, entry: ModelEntry) -> None:
        is_changed, self.entry = entry.path != self.entry.path, entry
        if is_changed:
            self.entry_changed.emit()

    def _on_activated(self) -> None:
        self.choose_entry(self._item_entries[self.box.currentIndex()])

    def _on_canvas_model_changed(self) -> None:
        if (entry := self._models.selected.entry) != self._canvas_entry:
            self._canvas_entry, self._chosen_entry = entry, None
            self._update_items()

    def _on_list_changed(self) -> None:
        if self._chosen_entry and not self._chosen_entry.path.exists():
            self._chosen_entry = None
        self._update_items()

    def _on_snapshot_changed(self) -> None:
        snapshot, run = self._controller.snapshot, self._controller.run
        live_name = run.record.name if self._offers_live_run and snapshot and run else None
        if live_name != self._live_name:
            self._live_name, self.is_showing_live_run = live_name, live_name is not None
            self._update_items()
        elif self.is_showing_live_run and snapshot:
            self._set_entry(snapshot.entry)

    def _on_run_finished(self, outcome: RunOutcome) -> None:
        self.choose_entry(outcome.entry)
