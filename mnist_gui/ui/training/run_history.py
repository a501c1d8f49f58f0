"""The saved runs as the window sees them: their records, the curves of the visible ones, and the current one."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import msgspec
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from mnist_gui.services.curves import Curves
from mnist_gui.services.training import TrainingRun
from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.storage.run_store import (
    RemovedRun,
    RunRecord,
    RunSettings,
    RunStatus,
    RunStore,
    find_unused_color_index,
)
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.undo import push_undo_command

SHIPPED_RUN_ID = "shipped"
_SHOW_SHIPPED_KEY = "training/show_shipped_run"


class _StoreContents(NamedTuple):
    records: list[RunRecord]
    curves: dict[str, Curves]
    errors: list[str]


class RunHistory(QObject):
    """The run that trained the shipped model comes last. It is visible by default only while it is the only run."""

    changed = Signal()
    current_changed = Signal()

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self.records: list[RunRecord] = []  # Newest first.
        self._context = context
        self._store = RunStore(context.data_directory)
        self._shipped_curves = Curves(context.models.registry.shipped.card.history)
        self._curves: dict[str, Curves] = {}
        self._live_run: TrainingRun | None = None
        self._current_id: str | None = None
        self._reported_errors: set[str] = set()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._on_application_state_changed)
        self.reload_runs()

    @property
    def visible_records(self) -> list[RunRecord]:
        return [record for record in self.records if record.is_visible]

    @property
    def current_record(self) -> RunRecord | None:
        """The run that the figures and the axes describe: the live one, the chosen one, or the newest visible one."""
        if self._live_run:
            return self.find_record(self._live_run.record.id) or self._live_run.record
        visible = self.visible_records
        return next((record for record in visible if record.id == self._current_id), next(iter(visible), None))

    def find_record(self, run_id: str) -> RunRecord | None:
        return next((record for record in self.records if record.id == run_id), None)

    def find_model(self, record: RunRecord) -> ModelEntry | None:
        """Return the model that a run produced, unless there is none or it has been deleted."""
        models = self._context.models
        if record.id == SHIPPED_RUN_ID:
            return models.registry.shipped
        return next((entry for entry in models.entries if entry.path.name == record.model_file_name), None)

    def get_curves(self, record: RunRecord) -> Curves:
        """Return the curves of a visible or live run. Those of other runs are not loaded, and are empty."""
        if record.id == SHIPPED_RUN_ID:
            return self._shipped_curves
        return self._curves.get(record.id) or Curves()

    def is_live(self, record: RunRecord) -> bool:
        return self._live_run is not None and self._live_run.record.id == record.id

    def set_live_run(self, run: TrainingRun | None) -> None:
        self._live_run = run
        if run:
            self._curves[run.record.id], self._current_id = run.curves, run.record.id
        self.reload_runs()

    def set_current_run(self, run_id: str) -> None:
        self._current_id = run_id
        self.current_changed.emit()

    def reload_runs(self) -> None:
        self._change_store(lambda: None)

    def set_visible(self, run_ids: Collection[str], is_visible: bool) -> None:
        self._set_visibility(dict.fromkeys(run_ids, is_visible))

    def show_only(self, run_ids: Collection[str]) -> None:
        self._set_visibility({record.id: record.id in run_ids for record in self.records})

    def rename_run(self, run_id: str, name: str) -> None:
        if name := " ".join(name.split()):
            self._change_store(partial(self._store.update_record, run_id, name=name))

    def remove_runs(self, run_ids: Collection[str]) -> None:
        """Remove runs that have ended, as one step that can be undone."""
        removed: list[RemovedRun] = []

        def remove_from_store() -> None:
            removed.clear()
            for run_id in run_ids:
                with suppress(FileNotFoundError):  # Another window has removed it.
                    removed.append(self._store.remove_run(run_id))

        def restore_to_store() -> None:
            for run in removed:
                self._store.restore_run(run)

        self._change_store(remove_from_store)
        undo, redo = partial(self._change_store, restore_to_store), partial(self._change_store, remove_from_store)
        push_undo_command(self._context.undo_stack, "Remove Run" if len(run_ids) == 1 else "Remove Runs", undo, redo)

    def _set_visibility(self, visibility: dict[str, bool]) -> None:
        if SHIPPED_RUN_ID in visibility:
            self._context.settings.setValue(_SHOW_SHIPPED_KEY, visibility[SHIPPED_RUN_ID])
        self._change_store(partial(self._store.set_visibility, visibility))

    def _change_store(self, change: Callable[[], object]) -> None:
        """Apply `change` on the storage thread, and then list the runs and load the curves that are missing."""
        final_ids = {record.id for record in self.records if record.status != RunStatus.RUNNING}
        if self._live_run:
            final_ids.add(self._live_run.record.id)
        known_curves = {run_id: curves for run_id, curves in self._curves.items() if run_id in final_ids}

        def apply_and_list() -> _StoreContents:
            change()
            records, errors = self._store.list_runs()
            curves = {
                record.id: known_curves.get(record.id) or Curves(self._store.load_events(record.id))
                for record in records
                if record.is_visible
            }
            return _StoreContents(records, curves, errors)

        self._context.tasks.storage.run(apply_and_list, self._on_store_listed)

    def _on_store_listed(self, contents: _StoreContents) -> None:
        if new_errors := [error for error in contents.errors if error not in self._reported_errors]:
            self._context.notifier.show_error(new_errors[0])
        self._reported_errors = set(contents.errors)
        self.records = [*contents.records, self._create_shipped_record(contents.records)]
        self._curves = contents.curves | ({self._live_run.record.id: self._live_run.curves} if self._live_run else {})
        self.changed.emit()

    def _create_shipped_record(self, records: list[RunRecord]) -> RunRecord:
        card = self._context.models.registry.shipped.card
        record = RunRecord(
            id=SHIPPED_RUN_ID,
            name="Shipped model",
            created_at=datetime.fromtimestamp(0, UTC),
            settings=RunSettings(card.recipe),
            status=RunStatus.FINISHED,
            scores=card.scores,
            color_index=find_unused_color_index(record for record in records if record.is_visible),
        )
        is_visible = bool(self._context.settings.value(_SHOW_SHIPPED_KEY, not records, bool))
        return msgspec.structs.replace(record, is_visible=is_visible)

    def _on_application_state_changed(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:  # Another window or a command may have added runs.
            self.reload_runs()
