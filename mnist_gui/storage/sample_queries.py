"""The queries that read and write the sample store's rows, inside a transaction that the caller has opened."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
lazy import sqlite3

import msgspec

from mnist_gui.storage.sample import Sample
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet
from trainer import limits
from trainer.errors import InputError
from trainer.label_set import REJECT_LABEL, get_class_key

_LABELS_DECODER = msgspec.json.Decoder(tuple[str, ...])


class StoreChange(NamedTuple):
    """The new state of one symbol set and of some of its samples. None stands for deleted."""

    set_id: str
    symbol_set: SymbolSet | None
    samples: Mapping[str, Sample | None]


def select_symbol_sets(connection: sqlite3.Connection) -> list[SymbolSet]:
    """Return the built-in digit set, and then the user's sets by name."""
    rows = connection.execute("SELECT id, name, labels FROM symbol_sets ORDER BY name COLLATE NOCASE")
    try:
        return [DIGIT_SET, *(SymbolSet(set_id, name, _LABELS_DECODER.decode(labels)) for set_id, name, labels in rows)]
    except msgspec.DecodeError as error:
        raise sqlite3.DatabaseError(error) from None


def select_symbol_set(connection: sqlite3.Connection, set_id: str) -> SymbolSet:
    """Return the set with `set_id`. Raise InputError if it has been deleted."""
    if symbol_set := _find_symbol_set(connection, set_id):
        return symbol_set
    raise InputError("The symbol set has been deleted.")


def select_samples(connection: sqlite3.Connection, set_id: str) -> Iterator[Sample]:
    """Return the samples of a set, oldest first."""
    query = "SELECT key, label, strokes, glyph FROM samples WHERE +set_id = ? ORDER BY rowid"  # `+` avoids a sort.
    return map(Sample._make, connection.execute(query, (set_id,)))


def select_sample(connection: sqlite3.Connection, set_id: str, key: str) -> Sample | None:
    """Return the sample with `key`, or None if the set has none."""
    query = "SELECT key, label, strokes, glyph FROM samples WHERE set_id = ? AND key = ?"
    if (row := connection.execute(query, (set_id, key)).fetchone()) is None:
        return None
    sample = Sample._make(row)
    if not isinstance(sample.glyph, bytes) or len(sample.glyph) != 28 * 28:
        raise sqlite3.DatabaseError("a glyph has the wrong size")
    return sample


def replace_class(
    connection: sqlite3.Connection, symbol_set: SymbolSet, label: str, new_label: str | None
) -> StoreChange:
    """Move the samples of `label` to the new or existing class `new_label`, or with None delete them."""
    if new_label is None or (new_label != label and new_label in symbol_set.labels):
        labels = tuple(name for name in symbol_set.labels if name != label)
    else:
        labels = tuple(new_label if name == label else name for name in symbol_set.labels)
    samples = {
        sample.key: None if new_label is None else sample._replace(label=new_label)
        for sample in select_samples(connection, symbol_set.id)
        if sample.label == label
    }
    return write_change(connection, StoreChange(symbol_set.id, replace(symbol_set, labels=labels), samples))


def write_change(connection: sqlite3.Connection, change: StoreChange) -> StoreChange:
    """Write `change`, and return the change that undoes it."""
    set_id, previous_set, previous_samples = change.set_id, _find_symbol_set(connection, change.set_id), {}
    spellings = {get_class_key(label): label for label in change.symbol_set.labels} if change.symbol_set else {}
    for key, sample in change.samples.items():
        if sample:  # `Cat` in one student's file and `cat` in another's are one class.
            sample = sample._replace(label=spellings.setdefault(get_class_key(sample.label), sample.label))
        previous = select_sample(connection, set_id, key)
        if (previous and previous.label) != (sample and sample.label):
            previous_samples[key] = previous
            _write_sample(connection, set_id, key, sample)
    if set_id != DIGIT_SET.id:
        _write_symbol_set(connection, set_id, change.symbol_set)
    return StoreChange(set_id, previous_set, previous_samples)


def _find_symbol_set(connection: sqlite3.Connection, set_id: str) -> SymbolSet | None:
    return next((symbol_set for symbol_set in select_symbol_sets(connection) if symbol_set.id == set_id), None)


def _write_sample(connection: sqlite3.Connection, set_id: str, key: str, sample: Sample | None) -> None:
    if sample is None:
        connection.execute("DELETE FROM samples WHERE set_id = ? AND key = ?", (set_id, key))
    else:
        upsert = "INSERT INTO samples VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET label = excluded.label"
        connection.execute(upsert, (set_id, *sample))


def _write_symbol_set(connection: sqlite3.Connection, set_id: str, symbol_set: SymbolSet | None) -> None:
    """Write a set's definition. Every label that its samples have is a class, even if `symbol_set` omits it."""
    if symbol_set is None:
        connection.execute("DELETE FROM symbol_sets WHERE id = ?", (set_id,))
        return
    query = "SELECT label FROM samples WHERE set_id = ? AND label != ? GROUP BY label ORDER BY min(rowid)"
    used_labels = [label for (label,) in connection.execute(query, (set_id, REJECT_LABEL))]
    labels = list(dict.fromkeys([*symbol_set.labels, *used_labels]))
    limits.check_limit(len(labels), limits.MAX_CLASSES - 1, "classes", f"“{symbol_set.name}”")
    row = (set_id, symbol_set.name, msgspec.json.encode(labels).decode())
    connection.execute("INSERT OR REPLACE INTO symbol_sets VALUES (?, ?, ?)", row)
