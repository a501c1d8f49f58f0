"""Saved training runs: one directory for each, which several processes can read while one of them writes.

    runs/ID/run.json        the format version and the `RunRecord`, replaced atomically
    runs/ID/events.jsonl    the trainer's events, one per line, only ever appended to
    runs/ID/drawings.jsonl  the training data, if the run trained on a symbol set
    runs/ID/scratch/        snapshots and other files that exist only while the run is in progress
    runs/ID/run.lock        locked by the process that supervises the run

The operating system releases the lock however that process ends, so a run that is recorded as running and is not
locked was interrupted.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
lazy import filelock

from trainer import events
from trainer.data.options import LoadOptions
from trainer.errors import InputError, format_error
from trainer.events import Event, Scores
from trainer.files import read_bytes, remove_path, write_atomically
from trainer.formatting import create_unique_name
from trainer.recipe import Recipe

FORMAT_VERSION = 1
MAX_AUTO_VISIBLE_RUNS = 6
"""A new run hides the oldest visible runs beyond this count."""

_RECORD_FILE = "run.json"
_EVENTS_FILE = "events.jsonl"
_DRAWINGS_FILE = "drawings.jsonl"
_SCRATCH_DIRECTORY = "scratch"
_LOCK_FILE = "run.lock"


class RunStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class RunSettings(msgspec.Struct, frozen=True):
    """The recipe of a run and the source of its data."""

    recipe: Recipe
    data_path: str | None = None  # Absolute. None selects the recipe's bundled data, or the symbol set.
    load_options: LoadOptions = LoadOptions()
    symbol_set_name: str | None = None


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Everything about a run except its curves. The field names are stored keys."""

    id: str
    name: str
    created_at: datetime
    settings: RunSettings
    status: RunStatus = RunStatus.RUNNING
    scores: Scores = Scores()
    seconds: float | None = None
    model_file_name: str | None = None  # In the model registry's directory.
    error: str | None = None
    is_visible: bool = True
    color_index: Annotated[int, msgspec.Meta(ge=0)] = 0


class RemovedRun(NamedTuple):
    """The files of a removed run, from which `RunStore.restore_run` recreates it."""

    id: str
    contents: dict[str, bytes]


class _VersionHeader(msgspec.Struct):
    format: int


class _RunFile(_VersionHeader):
    run: RunRecord


class RunStore:
    """Reads and writes the runs in a data directory. It creates nothing until a run is created."""

    def __init__(self, data_directory: Path) -> None:
        self.directory = data_directory / "runs"

    def list_runs(self) -> tuple[list[RunRecord], list[str]]:
        """Return the runs, newest first, and an error message for each unreadable one, which is left unchanged.

        A run whose process has died is marked as interrupted, and its scratch files are removed.
        """
        records, errors = [], []
        for path in sorted(self.directory.glob(f"*/{_RECORD_FILE}"), reverse=True):
            try:
                record = self.load_record(path.parent.name)
                records.append(self._recover_run(record) if record.status == RunStatus.RUNNING else record)
            except FileNotFoundError:
                continue  # Another process has just removed the run.
            except (InputError, OSError) as error:
                errors.append(format_error(error))
        return records, errors

    def load_record(self, run_id: str) -> RunRecord:
        """Return the record of a run. Raise InputError if it is damaged or has a newer format version."""
        path = self.directory / run_id / _RECORD_FILE
        content = read_bytes(path)
        try:
            if (version := msgspec.json.decode(content, type=_VersionHeader).format) > FORMAT_VERSION:
                raise InputError(f"{path} has run format {version}, which needs a newer MNIST GUI.")
            record = msgspec.json.decode(content, type=_RunFile).run
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a valid run file ({error}).") from None
        return msgspec.structs.replace(record, id=run_id)  # The user may have copied or renamed the directory.

    def load_events(self, run_id: str) -> list[Event]:
        """Return the events of a run, without invalid lines, such as one that a kill has truncated."""
        decoded = []
        with suppress(FileNotFoundError):
            for line in read_bytes(self.directory / run_id / _EVENTS_FILE).splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    decoded.append(events.decode_event(line))
        return decoded

    def create_run(self, name: str, settings: RunSettings) -> RunWriter:
        """Create a running run, with a number after `name` if another run has it. The caller must close the writer."""
        records, _ = self.list_runs()
        visible = [record for record in records if record.is_visible]
        for record in visible[MAX_AUTO_VISIBLE_RUNS - 1 :]:
            self.update_record(record.id, is_visible=False)
        now = datetime.now(UTC)
        record = RunRecord(
            id=f"{now:%Y%m%d-%H%M%S-%f}-{os.getpid()}",
            name=create_unique_name(name, {record.name for record in records}),
            created_at=now,
            settings=settings,
            color_index=find_unused_color_index(visible[: MAX_AUTO_VISIBLE_RUNS - 1]),
        )
        return RunWriter(self, record)

    def save_record(self, record: RunRecord) -> None:
        content = msgspec.json.format(msgspec.json.encode(_RunFile(FORMAT_VERSION, record)))
        write_atomically(self.directory / record.id / _RECORD_FILE, content)

    def update_record(self, run_id: str, **changes: object) -> RunRecord:
        """Change fields of the stored record, keeping what other processes have changed, and return the result."""
        record = msgspec.structs.replace(self.load_record(run_id), **changes)
        self.save_record(record)
        return record

    def set_visibility(self, visibility: Mapping[str, bool]) -> None:
        """Show or hide runs, by ID. A run that is shown gets another color if a visible run already has its own."""
        records, _ = self.list_runs()
        visible = [record for record in records if record.is_visible and visibility.get(record.id, True)]
        for record in records:
            if visibility.get(record.id, record.is_visible) == record.is_visible:
                continue
            if record.is_visible:
                self.update_record(record.id, is_visible=False)
            else:
                is_color_used = any(other.color_index == record.color_index for other in visible)
                color_index = find_unused_color_index(visible) if is_color_used else record.color_index
                visible.append(self.update_record(record.id, is_visible=True, color_index=color_index))

    def remove_run(self, run_id: str) -> RemovedRun:
        """Remove a run, but not its model. Raise InputError if it is in progress."""
        record, directory = self.load_record(run_id), self.directory / run_id
        if record.status == RunStatus.RUNNING:
            raise InputError(f"“{record.name}” is still running; stop it before you remove it.")
        paths = (directory / name for name in (_DRAWINGS_FILE, _EVENTS_FILE, _RECORD_FILE))
        removed = RemovedRun(run_id, {path.name: read_bytes(path) for path in paths if path.exists()})
        remove_path(directory)
        return removed

    def restore_run(self, removed: RemovedRun) -> None:
        (self.directory / removed.id).mkdir(parents=True, exist_ok=True)
        for name, content in removed.contents.items():  # The record comes last, so no reader sees a partial run.
            write_atomically(self.directory / removed.id / name, content)

    def _recover_run(self, record: RunRecord) -> RunRecord:
        directory = self.directory / record.id
        with suppress(filelock.Timeout), _create_lock(directory):
            record = self.load_record(record.id)  # The run may have ended since the caller read it.
            if record.status == RunStatus.RUNNING:
                _remove_scratch_files(directory)
                record = self.update_record(record.id, status=RunStatus.INTERRUPTED)
        return record


class RunWriter:
    """Holds the lock of a run in progress, and appends its events."""

    def __init__(self, store: RunStore, record: RunRecord) -> None:
        self.record = record
        self._store = store
        self._directory = store.directory / record.id
        self.drawings_path = self._directory / _DRAWINGS_FILE
        self.scratch_directory = self._directory / _SCRATCH_DIRECTORY
        self.scratch_directory.mkdir(parents=True)
        self._lock = _create_lock(self._directory)
        self._lock.acquire()  # Before the record exists, or a reader could take the run for an interrupted one.
        store.save_record(record)

    def append_events(self, new_events: Iterable[Event]) -> None:
        with (self._directory / _EVENTS_FILE).open("a", encoding="utf-8") as file:
            file.writelines(f"{events.encode_event(event)}\n" for event in new_events)

    def close(self, status: RunStatus, **changes: object) -> RunRecord:
        """Store the final `status` and other `changes`, remove the scratch files, and release the lock."""
        try:
            _remove_scratch_files(self._directory)
            self.record = self._store.update_record(self.record.id, status=status, **changes)
        finally:
            self._lock.release()
        return self.record


def find_unused_color_index(records: Iterable[RunRecord]) -> int:
    """Return the lowest color index that none of `records` has."""
    used = {record.color_index for record in records}
    return next(index for index in count() if index not in used)


def _create_lock(directory: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(directory / _LOCK_FILE, blocking=False, thread_local=False)


def _remove_scratch_files(directory: Path) -> None:
    with suppress(PermissionError):  # On Windows, a snapshot that a worker is reading cannot be removed.
        remove_path(directory / _SCRATCH_DIRECTORY)
