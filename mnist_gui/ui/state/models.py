"""Which models there are, and which of them reads the canvas."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from mnist_gui.services.recognition import ModelFile
from mnist_gui.storage.model_registry import DeletedModel, ModelEntry, ModelRegistry
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet
from mnist_gui.ui.notifier import Notifier
from mnist_gui.ui.state.samples import SampleState
from mnist_gui.ui.task_runner import TaskRunner
from mnist_gui.ui.undo import push_undo_command

DELETE_MODEL_TEXT = "Delete Model"


class ActiveModel(NamedTuple):
    """A model that the window can use: one from the registry, or the snapshot of a run."""

    entry: ModelEntry
    version: int = 0

    @property
    def file(self) -> ModelFile:
        return ModelFile(self.entry.path, (self.version, self.entry.labels.names))


class _RegistryContents(NamedTuple):
    entries: list[ModelEntry]
    selections: dict[str, ModelEntry | None]
    errors: list[str]


class ModelState(QObject):
    """The canvas is read by the followed snapshot, or else the trial model, or else the active set's selection."""

    changed = Signal()
    """Another model reads the canvas, or another symbol set is active."""
    list_changed = Signal()
    symbol_set_changed = Signal()

    def __init__(
        self,
        data_directory: Path,
        storage: TaskRunner,
        undo_stack: QUndoStack,
        notifier: Notifier,
        samples: SampleState,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._storage, self._undo_stack, self._notifier, self._samples = storage, undo_stack, notifier, samples
        self.registry = ModelRegistry(data_directory)
        self.entries = [self.registry.shipped]
        self.selections: dict[str, ModelEntry | None] = {DIGIT_SET.id: self.registry.shipped}  # By the set's id.
        self.trial: ModelEntry | None = None  # It is not remembered after the window closes.
        self.snapshot: ActiveModel | None = None
        self._active_set_id = DIGIT_SET.id
        self._reported_errors: set[str] = set()
        samples.active_set_changed.connect(self._on_active_set_changed)
        samples.class_renamed.connect(self._on_class_renamed)
        samples.changed.connect(self._on_samples_changed)

    @property
    def symbol_set(self) -> SymbolSet:
        return self._samples.active_set

    @property
    def selected(self) -> ActiveModel:
        """The model that reads the canvas when no run is followed."""
        return ActiveModel(self.trial or self.selections.get(self.symbol_set.id) or self.registry.shipped)

    @property
    def current(self) -> ActiveModel:
        return self.snapshot or self.selected

    @property
    def needs_training(self) -> bool:
        """Whether the active set has no model yet. The canvas is then not recognized."""
        return not (self.snapshot or self.trial or self.selections.get(self.symbol_set.id))

    @property
    def is_outdated(self) -> bool:
        """Whether the classes of the active set have changed since its model was trained."""
        selection = self.selections.get(self.symbol_set.id)
        return (
            not self.symbol_set.is_digits
            and selection is not None
            and not self.symbol_set.has_same_classes(selection.labels)
        )

    @property
    def correctable_set(self) -> SymbolSet | None:
        """The active set, unless the current model has other classes, so that the set's samples do not apply to it."""
        symbol_set, entry = self.symbol_set, self.current.entry
        if symbol_set.is_digits:
            return symbol_set if entry.labels.is_numeric else None
        is_own_model = self.needs_training or entry == self.selections.get(symbol_set.id)
        return symbol_set if is_own_model or symbol_set.has_same_classes(entry.labels) else None

    def reload_models(self) -> None:
        self._change_registry(lambda: None)

    def use_model(self, entry: ModelEntry) -> None:
        """Read the canvas with an image model: as the selection of a set if it qualifies, and otherwise on trial."""
        if not entry.card.architecture.is_image_model:
            return
        symbol_set = self.find_symbol_set(entry)
        if symbol_set or entry.labels.is_numeric:
            self._samples.activate_set((symbol_set or DIGIT_SET).id)
        self._set_models(entry, self.selections)  # At once, and even if the selection cannot be saved.
        if symbol_set and self.registry.check_selection(entry.card, symbol_set) is None:
            self._change_registry(partial(self.registry.select_model, entry, symbol_set))
        else:
            self.reload_models()

    def find_symbol_set(self, entry: ModelEntry) -> SymbolSet | None:
        """Return the set that has `entry` as its selection, or else one for which it qualifies, or None."""
        candidates = [self.symbol_set, *self._samples.symbol_sets]
        owners = (item for item in candidates if self.selections.get(item.id) == entry)
        matches = (item for item in candidates if self.registry.check_selection(entry.card, item) is None)
        return next(owners, None) or next(matches, None)

    def end_trial(self) -> None:
        self._set_models(None, self.selections)

    def follow_snapshot(self, snapshot: ActiveModel | None) -> None:
        if snapshot != self.snapshot:
            self.snapshot = snapshot
            self.changed.emit()

    def rename_model(self, entry: ModelEntry, title: str) -> None:
        self._change_registry(partial(self.registry.rename_model, entry, title))

    def import_model(self, path: Path) -> None:
        self._change_registry(partial(self.registry.import_model, path))

    def export_model(self, entry: ModelEntry, path: Path) -> None:
        task = partial(self.registry.export_model, entry, path)
        self._storage.run(task, lambda _: self._notifier.show_status(f"Model written to {path}."))

    def delete_model(self, entry: ModelEntry) -> None:
        def on_deleted(deleted: DeletedModel) -> None:
            restore = partial(self._change_registry, partial(self.registry.restore_model, deleted))
            push_undo_command(self._undo_stack, DELETE_MODEL_TEXT, restore, partial(self._change_registry, delete))
            self._notifier.show_status(f"“{entry.title}” deleted. Undo restores it.")
            self.reload_models()

        delete = partial(self.registry.delete_model, entry)
        self._storage.run(delete, on_deleted)

    def _change_registry(self, change: Callable[[], object]) -> None:
        """Apply `change` on the storage thread, and then list the registry again."""
        set_ids = [symbol_set.id for symbol_set in self._samples.symbol_sets]

        def apply_and_list() -> _RegistryContents:
            change()
            entries, errors = self.registry.list_models()
            outcomes = {set_id: self.registry.get_selected(set_id) for set_id in set_ids}
            selections = {set_id: entry for set_id, (entry, _) in outcomes.items()}
            return _RegistryContents(
                entries, selections, [*errors, *(error for _, error in outcomes.values() if error)]
            )

        self._storage.run(apply_and_list, self._on_registry_listed)

    def _on_registry_listed(self, contents: _RegistryContents) -> None:
        for error in contents.errors:
            if error not in self._reported_errors:
                self._notifier.show_error(error)
        self._reported_errors = set(contents.errors)
        is_list_changed, self.entries = contents.entries != self.entries, contents.entries
        trial = next((entry for entry in self.entries if self.trial and entry.path == self.trial.path), None)
        self._set_models(trial, contents.selections)
        if is_list_changed:
            self.list_changed.emit()

    def _set_models(self, trial: ModelEntry | None, selections: dict[str, ModelEntry | None]) -> None:
        trial = None if trial == selections.get(self.symbol_set.id) else trial
        if (trial, selections) != (self.trial, self.selections):
            self.trial, self.selections = trial, selections
            self.changed.emit()

    def _on_active_set_changed(self) -> None:
        if self.symbol_set.id != self._active_set_id:
            self._active_set_id, self.trial = self.symbol_set.id, None
        self.symbol_set_changed.emit()
        self.changed.emit()

    def _on_class_renamed(self, set_id: str, label: str, new_label: str) -> None:
        """Rename the class in the set's model too, so that it needs no retraining."""
        if entry := self.selections.get(set_id):
            undo, redo = (
                partial(self._change_registry, partial(self.registry.rename_class, entry.path, *names))
                for names in ((new_label, label), (label, new_label))
            )
            redo()
            push_undo_command(self._undo_stack, "Rename Class", undo, redo)

    def _on_samples_changed(self) -> None:
        if any(symbol_set.id not in self.selections for symbol_set in self._samples.symbol_sets):
            self.reload_models()


def format_model_summary(entry: ModelEntry) -> str:
    accuracy = entry.card.scores.test
    return entry.title if accuracy is None else f"{entry.title} · {accuracy:.1%}"
