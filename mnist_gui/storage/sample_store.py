"""The user's samples and symbol sets. Each change is one transaction, so windows and commands can share the store."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
lazy import sqlite3

from mnist_gui.storage.sample import Sample
from mnist_gui.storage.sample_database import check_integrity, open_for_reading, open_for_writing
from mnist_gui.storage.sample_queries import (
    StoreChange,
    replace_class,
    select_sample,
    select_samples,
    select_symbol_set,
    select_symbol_sets,
    write_change,
)
from mnist_gui.storage.symbol_set import (
    DIGIT_SET,
    SymbolSet,
    append_class,
    find_by_name,
    normalize_name,
    validate_class_name,
)
from trainer.errors import InputError
from trainer.files import write_text
from trainer.formatting import format_count
from trainer.ink.drawing import encode_drawing_line

_NEW_STORE_NAME = "samples-new-{}.sqlite"


class SampleStore:
    """Every method that writes returns the `StoreChange` that undoes it.

    All methods raise InputError if the store cannot be used, and its subclass DamagedStoreError if it is corrupt.
    """

    def __init__(self, data_directory: Path) -> None:
        self._data_directory = data_directory

    @property
    def path(self) -> Path:
        """The store in use: `samples.sqlite`, unless `start_new_store` has replaced it."""
        generation = self._get_generation()
        return self._data_directory / (_NEW_STORE_NAME.format(generation) if generation else "samples.sqlite")

    def start_new_store(self) -> Path:
        """Create an empty store beside the current one, which is not modified, and return its path."""
        path = self._data_directory / _NEW_STORE_NAME.format(self._get_generation() + 1)
        with open_for_writing(path):
            return path

    def get_revision(self) -> tuple[object, ...]:
        """Return a value that changes when the store does, without opening it."""
        path = self.path
        try:
            status = path.stat()
        except OSError:
            return ()
        return path, status.st_mtime_ns, status.st_size

    def check_integrity(self) -> None:
        with open_for_reading(self.path) as connection:
            check_integrity(connection)
            connection.execute("SELECT 1 FROM samples, symbol_sets LIMIT 1")  # It fails if a table is missing.

    def get_symbol_sets(self) -> list[SymbolSet]:
        """Return the built-in digit set, and then the user's sets by name."""
        with open_for_reading(self.path) as connection:
            return select_symbol_sets(connection)

    def find_symbol_set(self, name: str) -> SymbolSet:
        """Return the set called `name`, ignoring case. Raise InputError, which lists the sets, if there is none."""
        symbol_sets = self.get_symbol_sets()
        if symbol_set := find_by_name(symbol_sets, name):
            return symbol_set
        names = ", ".join(symbol_set.name for symbol_set in symbol_sets)
        raise InputError(f"Unknown symbol set '{name}'; expected one of: {names}.")

    def get_labels(self, set_id: str = DIGIT_SET.id) -> dict[str, str]:
        """Return each sample's label by its key, oldest first."""
        with open_for_reading(self.path) as connection:
            query = "SELECT key, label FROM samples INDEXED BY sample_labels WHERE set_id = ? ORDER BY rowid"
            return dict(connection.execute(query, (set_id,)))

    def get_samples(self, keys: Iterable[str], set_id: str = DIGIT_SET.id) -> list[Sample]:
        """Return the samples that still exist, in the order of `keys`."""
        with open_for_reading(self.path) as connection:
            return [sample for key in keys if (sample := select_sample(connection, set_id, key))]

    def export_samples(self, path: Path, set_id: str = DIGIT_SET.id) -> int:
        """Write a set's samples as a drawing file, and return their count."""
        with open_for_reading(self.path) as connection:
            lines = [encode_drawing_line(sample.label, sample.strokes) for sample in select_samples(connection, set_id)]
        write_text(path, "".join(lines))
        return len(lines)

    def check_trainable(self, symbol_set: SymbolSet) -> None:
        """Raise InputError if `symbol_set` has fewer than two classes, or a class without samples."""
        if symbol_set.is_digits:
            return
        if len(symbol_set.labels) < 2:
            class_count = "one class" if symbol_set.labels else "no classes"
            raise InputError(f"“{symbol_set.name}” has {class_count}, and a model needs at least two. Add a class.")
        used_labels = set(self.get_labels(symbol_set.id).values())
        if empty_labels := [f"“{label}”" for label in symbol_set.labels if label not in used_labels]:
            raise InputError(f"There are no samples of {', '.join(empty_labels)}. Draw some, or remove the class.")

    def add_samples(self, samples: Iterable[Sample], set_id: str = DIGIT_SET.id) -> StoreChange:
        """Add `samples`, or relabel those that the set already holds. An unknown label becomes a new class."""
        with open_for_writing(self.path) as connection:
            symbol_set = select_symbol_set(connection, set_id)
            return write_change(connection, StoreChange(set_id, symbol_set, _index_by_key(samples)))

    def delete_samples(self, keys: Iterable[str], set_id: str = DIGIT_SET.id) -> StoreChange:
        with open_for_writing(self.path) as connection:
            symbol_set = select_symbol_set(connection, set_id)
            return write_change(connection, StoreChange(set_id, symbol_set, dict.fromkeys(keys)))

    def create_symbol_set(self, name: str, labels: Iterable[str] = (), samples: Iterable[Sample] = ()) -> StoreChange:
        """Create a set with the classes `labels` and those of `samples`. Its id is the returned change's `set_id`."""
        set_id = os.urandom(8).hex()
        with open_for_writing(self.path) as connection:
            symbol_set = SymbolSet(set_id, _validate_set_name(connection, name, set_id))
            for label in labels:
                symbol_set = append_class(symbol_set, label)
            return write_change(connection, StoreChange(set_id, symbol_set, _index_by_key(samples)))

    def rename_symbol_set(self, set_id: str, name: str) -> StoreChange:
        with open_for_writing(self.path) as connection:
            symbol_set = replace(_get_custom_set(connection, set_id), name=_validate_set_name(connection, name, set_id))
            return write_change(connection, StoreChange(set_id, symbol_set, {}))

    def delete_symbol_set(self, set_id: str) -> StoreChange:
        with open_for_writing(self.path) as connection:
            _get_custom_set(connection, set_id)
            keys = [sample.key for sample in select_samples(connection, set_id)]
            return write_change(connection, StoreChange(set_id, None, dict.fromkeys(keys)))

    def add_class(self, set_id: str, name: str) -> StoreChange:
        with open_for_writing(self.path) as connection:
            symbol_set = append_class(_get_custom_set(connection, set_id), name)
            return write_change(connection, StoreChange(set_id, symbol_set, {}))

    def rename_class(self, set_id: str, label: str, name: str) -> StoreChange:
        with open_for_writing(self.path) as connection:
            symbol_set = _get_custom_set(connection, set_id)
            return replace_class(connection, symbol_set, label, validate_class_name(symbol_set, name, label))

    def merge_classes(self, set_id: str, label: str, target_label: str) -> StoreChange:
        """Give the samples of `label` to `target_label`, and remove the class `label`."""
        with open_for_writing(self.path) as connection:
            return replace_class(connection, _get_custom_set(connection, set_id), label, target_label)

    def remove_class(self, set_id: str, label: str) -> StoreChange:
        """Remove a class and its samples."""
        with open_for_writing(self.path) as connection:
            return replace_class(connection, _get_custom_set(connection, set_id), label, None)

    def apply_change(self, change: StoreChange) -> StoreChange:
        with open_for_writing(self.path) as connection:
            return write_change(connection, change)

    def _get_generation(self) -> int:
        """Return the number of the newest store that `start_new_store` has created, or 0."""
        paths = self._data_directory.glob(_NEW_STORE_NAME.format("*"))
        return max((int(match[1]) for path in paths if (match := re.search(r"new-(\d+)$", path.stem))), default=0)


def format_addition(sample_count: int, undo: StoreChange) -> str:
    """Summarize the addition of `sample_count` samples, given the change that undoes it."""
    added_count = sum(previous is None for previous in undo.samples.values())
    counts = {"relabelled": len(undo.samples) - added_count, "already known": sample_count - len(undo.samples)}
    details = "".join(f", {count:,} {outcome}" for outcome, count in counts.items() if count)
    return f"{format_count(added_count, 'sample')} added{details}."


def _index_by_key(samples: Iterable[Sample]) -> dict[str, Sample]:
    return {sample.key: sample for sample in samples}


def _get_custom_set(connection: sqlite3.Connection, set_id: str) -> SymbolSet:
    if set_id == DIGIT_SET.id:
        raise InputError(f"“{DIGIT_SET.name}” is built in, and cannot be changed. Create a symbol set.")
    return select_symbol_set(connection, set_id)


def _validate_set_name(connection: sqlite3.Connection, name: str, set_id: str) -> str:
    if (existing := find_by_name(select_symbol_sets(connection), name)) and existing.id != set_id:
        raise InputError(f"There is already a symbol set called “{existing.name}”.")
    return normalize_name(name, "symbol set")
