"""The symbol sets, the active one, and undoable changes to the sample store. A change is confirmed once it is saved."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QUndoStack

from mnist_gui.services.samples import load_sample_files
from mnist_gui.storage.sample import Sample
from mnist_gui.storage.sample_database import DamagedStoreError
from mnist_gui.storage.sample_queries import StoreChange
from mnist_gui.storage.sample_store import SampleStore, format_addition
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet, find_by_name, normalize_name
from mnist_gui.ui.notifier import Notice, Notifier
from mnist_gui.ui.task_runner import ErrorHandler, TaskRunners
from mnist_gui.ui.undo import push_undo_command
from trainer.formatting import format_count
from trainer.label_set import REJECT_LABEL

_ACTIVE_SET_KEY = "samples/active_set"


class SampleState(QObject):
    changed = Signal()
    """The samples or the sets have changed."""
    active_set_changed = Signal()
    """Another set is active, or the active one has another name or other classes."""
    class_renamed = Signal(str, str, str)
    """With the set's id, the former name and the new one. Undo commands that a slot pushes are undone with it."""

    def __init__(
        self,
        data_directory: Path,
        tasks: TaskRunners,
        undo_stack: QUndoStack,
        notifier: Notifier,
        settings: QSettings,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._tasks, self._undo_stack, self._notifier, self._settings = tasks, undo_stack, notifier, settings
        self.store = SampleStore(data_directory)
        self.symbol_sets = [DIGIT_SET]
        self.active_set = DIGIT_SET
        self.change_count = 0
        self._active_set_id = str(settings.value(_ACTIVE_SET_KEY, DIGIT_SET.id))
        self._revision: object = None

    def activate_set(self, set_id: str) -> None:
        self._active_set_id = set_id
        self._settings.setValue(_ACTIVE_SET_KEY, set_id)
        self._update_active_set()

    def check_store(self) -> None:
        """Report a damaged store now, before the user relies on it."""
        self._tasks.storage.run(self.store.check_integrity, on_error=self.report_error)

    def reload_if_changed(self) -> None:
        """Pick up the changes that another window or a command has made."""
        if (revision := self.store.get_revision()) != self._revision:
            self._revision = revision
            self._tasks.storage.run(self.store.get_symbol_sets, self._on_store_changed, self.report_error)

    def report_error(self, error: BaseException, prefix: str = "") -> None:
        """Show an error of the store. For a damaged one, offer to continue with a new store."""
        text = prefix + self._notifier.format_error(error)
        actions = {"Start a new store": self._start_new_store} if isinstance(error, DamagedStoreError) else {}
        self._notifier.show_notice(Notice(text, actions, is_error=True))

    def add_sample(
        self,
        sample: Sample,
        set_id: str,
        undo_text: str,
        on_saved: Callable[[], object],
        on_failed: Callable[[], object] = lambda: None,
    ) -> None:
        """Store a "Correction" or an "Example". The undo commands that `on_saved` pushes are undone with it."""

        def report_failure(error: BaseException) -> None:
            self.report_error(error, f"The {undo_text.lower()} was not saved. ")
            on_failed()

        self._change_store(
            undo_text, partial(self.store.add_samples, [sample], set_id), lambda _: on_saved(), report_failure
        )

    def relabel_samples(self, keys: Sequence[str], label: str) -> None:
        store, symbol_set = self.store, self.active_set

        def store_new_labels() -> StoreChange:
            samples = store.get_samples(keys, symbol_set.id)
            return store.add_samples([sample._replace(label=label) for sample in samples], symbol_set.id)

        self._change_store(
            "Relabel", store_new_labels, partial(self._show_sample_count, f"relabeled as {format_label(label)}.")
        )

    def delete_samples(self, keys: Sequence[str]) -> None:
        task = partial(self.store.delete_samples, keys, self.active_set.id)
        self._change_store("Delete Samples", task, partial(self._show_sample_count, "deleted. Undo restores them."))

    def create_set(
        self, name: str, labels: Sequence[str], on_saved: Callable[[], object], on_error: ErrorHandler
    ) -> None:
        """Create a set, and activate it."""

        def on_created(undo: StoreChange) -> None:
            self.activate_set(undo.set_id)
            on_saved()

        self._change_store("New Symbol Set", partial(self.store.create_symbol_set, name, labels), on_created, on_error)

    def rename_set(self, name: str) -> None:
        self._change_store("Rename Symbol Set", partial(self.store.rename_symbol_set, self.active_set.id, name))

    def delete_set(self) -> None:
        text = f"“{self.active_set.name}” deleted. Undo restores it."
        task = partial(self.store.delete_symbol_set, self.active_set.id)
        self._change_store("Delete Symbol Set", task, lambda _: self._notifier.show_status(text))

    def add_class(self, name: str, on_saved: Callable[[], object] = lambda: None) -> None:
        self._change_store("Add Class", partial(self.store.add_class, self.active_set.id, name), lambda _: on_saved())

    def rename_class(self, label: str, name: str) -> None:
        self._change_store(
            "Rename Class",
            partial(self.store.rename_class, self.active_set.id, label, name),
            lambda undo: self.class_renamed.emit(undo.set_id, label, normalize_name(name, "class")),
        )

    def merge_classes(self, label: str, target_label: str) -> None:
        task = partial(self.store.merge_classes, self.active_set.id, label, target_label)
        self._change_store("Merge Classes", task, partial(self._show_sample_count, f"moved to “{target_label}”."))

    def remove_class(self, label: str) -> None:
        task = partial(self.store.remove_class, self.active_set.id, label)
        self._change_store(
            "Remove Class", task, partial(self._show_sample_count, "deleted with it. Undo restores the class.")
        )

    def import_files(self, paths: Sequence[Path], *, as_new_set: bool = False) -> None:
        """Add the samples in `paths` to the active set, or to a new one that is named after the first path.

        Files that hold other classes than the digit set's always become a new set, if that set is the active one.
        """
        on_loaded = partial(self._on_files_loaded, paths, None if as_new_set else self.active_set)
        self._tasks.background.run(partial(load_sample_files, paths), on_loaded)

    def export_set(self, path: Path) -> None:
        self._tasks.storage.run(
            partial(self.store.export_samples, path, self.active_set.id),
            lambda count: self._notifier.show_status(f"{format_count(count, 'sample')} written to {path}."),
        )

    def _on_files_loaded(
        self, paths: Sequence[Path], target: SymbolSet | None, loaded: tuple[list[Sample], list[str]]
    ) -> None:
        samples, errors = loaded
        if errors:
            others = f" {format_count(len(errors) - 1, 'other input')} could not be used either." if errors[1:] else ""
            self._notifier.show_error(errors[0] + others)
        if errors and not samples:
            return

        def on_done(undo: StoreChange) -> None:
            self.activate_set(undo.set_id)
            self._notifier.show_status(f"{self.active_set.name}: {format_addition(len(samples), undo)}")

        if target and (not target.is_digits or all(sample.label in target.sample_labels for sample in samples)):
            task = partial(self.store.add_samples, samples, target.id)
        else:
            task = partial(self.store.create_symbol_set, self._create_set_name(paths[0]), samples=samples)
        self._change_store("Import", task, on_done)

    def _create_set_name(self, path: Path) -> str:
        stem = Path(path.name.removesuffix(".gz")).stem[:100].strip() or "Imported"
        names = [stem, *(f"{stem} {number}" for number in range(2, len(self.symbol_sets) + 2))]
        return next(name for name in names if not find_by_name(self.symbol_sets, name))

    def _show_sample_count(self, outcome: str, undo: StoreChange) -> None:
        self._notifier.show_status(f"{format_count(len(undo.samples), 'sample')} {outcome}")

    def _change_store(
        self,
        undo_text: str,
        task: Callable[[], StoreChange],
        on_saved: Callable[[StoreChange], object] = lambda _: None,
        on_error: ErrorHandler | None = None,
    ) -> None:
        def on_success(outcome: tuple[StoreChange, list[SymbolSet]]) -> None:
            inverse, symbol_sets = outcome

            def apply_inverse() -> list[SymbolSet]:  # Applying an undo returns its redo, and vice versa.
                nonlocal inverse
                inverse = self.store.apply_change(inverse)
                return self.store.get_symbol_sets()

            revert = partial(self._tasks.storage.run, apply_inverse, self._on_store_changed, self.report_error)
            self._on_store_changed(symbol_sets)
            self._undo_stack.beginMacro(undo_text)
            try:
                push_undo_command(self._undo_stack, undo_text, revert, revert)
                on_saved(inverse)
            finally:
                self._undo_stack.endMacro()

        self._tasks.storage.run(
            lambda: (task(), self.store.get_symbol_sets()), on_success, on_error or self.report_error
        )

    def _start_new_store(self) -> None:
        def on_done(path: Path) -> None:
            self._undo_stack.clear()  # Its commands refer to the damaged store.
            self._on_store_changed([DIGIT_SET])
            self._notifier.show_status(f"Samples are now saved in {path}.")

        self._tasks.storage.run(self.store.start_new_store, on_done)

    def _on_store_changed(self, symbol_sets: list[SymbolSet]) -> None:
        self.symbol_sets = symbol_sets
        self.change_count += 1
        self._revision = self.store.get_revision()
        self._update_active_set()
        self.changed.emit()

    def _update_active_set(self) -> None:
        """While the chosen set does not exist, the digit set is active. Undoing its deletion activates it again."""
        active_set = next((item for item in self.symbol_sets if item.id == self._active_set_id), DIGIT_SET)
        if active_set != self.active_set:
            self.active_set = active_set
            self.active_set_changed.emit()


def format_label(label: str) -> str:
    """Return a label for use in a sentence."""
    return "“not a symbol”" if label == REJECT_LABEL else f"“{label}”"
