"""The SQLite file of the sample store: its schema, its migration, and transactions that never write into damage."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
lazy import sqlite3

from trainer.errors import InputError

VERSION = 2
_LOCK_TIMEOUT_SECONDS = 20

# `PRAGMA integrity_check` evaluates the CHECK constraints, so it also finds damage inside a row.
_SCHEMA = (
    """CREATE TABLE symbol_sets (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        labels TEXT NOT NULL CHECK (json_valid(labels))  -- An array of class names.
    )""",
    """CREATE TABLE samples (
        set_id TEXT NOT NULL,  -- An id from symbol_sets, or 'digits'.
        key TEXT NOT NULL,  -- A hash of the strokes, so that a set holds a drawing once.
        label TEXT NOT NULL,
        strokes TEXT NOT NULL CHECK (json_valid(strokes)),  -- As in a drawing file.
        glyph BLOB NOT NULL CHECK (length(glyph) = 784),  -- 28×28 bytes.
        PRIMARY KEY (set_id, key)
    )""",
    "CREATE INDEX sample_labels ON samples (set_id, label, key)",  # Covers the queries that need no large column.
)

_UPGRADES = {
    0: _SCHEMA,
    1: (
        "ALTER TABLE samples RENAME TO samples_1",
        *_SCHEMA,
        "INSERT INTO samples SELECT 'digits', key, label, strokes, glyph FROM samples_1 ORDER BY rowid",
        "DROP TABLE samples_1",
    ),
}
"""The statements that bring a database of each older version to `VERSION`. An empty database has version 0."""


class DamagedStoreError(InputError):
    """The sample store is corrupt. It has not been modified."""


@contextmanager
def open_for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a read transaction. It creates no file, and upgrades an older version only in a copy in memory."""
    with (
        _translate_errors(path, "read"),
        closing(_open_connection(path if path.exists() else ":memory:")) as connection,
    ):
        connection.execute("BEGIN")
        if _get_version(connection, path) == VERSION:
            yield connection
            return
        with closing(_open_connection(":memory:")) as copy:
            connection.backup(copy)
            _upgrade_schema(copy, path)
            yield copy


@contextmanager
def open_for_writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a write transaction on an intact, current database. It is committed unless an exception is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _translate_errors(path, "changed"), closing(_open_connection(path)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        check_integrity(connection)
        _upgrade_schema(connection, path)
        yield connection


def check_integrity(connection: sqlite3.Connection) -> None:
    """Raise sqlite3.DatabaseError for any damage. A query detects only damage in the pages that it visits."""
    (report,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if report != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's integrity check")


def _open_connection(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)
    connection.text_factory = bytes.decode  # Invalid text then raises UnicodeDecodeError, which identifies damage.
    return connection


def _get_version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise InputError(f"{path} has version {version}, and needs a newer MNIST GUI.")
    if version < 0 or (version == 0 and connection.execute("SELECT 1 FROM sqlite_schema").fetchone()):
        raise sqlite3.DatabaseError("it is not a sample store")
    return version


def _upgrade_schema(connection: sqlite3.Connection, path: Path) -> None:
    if (version := _get_version(connection, path)) < VERSION:
        for statement in (*_UPGRADES[version], f"PRAGMA user_version = {VERSION}"):
            connection.execute(statement)


@contextmanager
def _translate_errors(path: Path, participle: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # SQLITE_ERROR, such as a missing table, means a damaged schema. The other operational errors are transient.
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise InputError(f"Your samples in {path} cannot be {participle}: {error}.") from None
        raise DamagedStoreError(f"{path} is damaged ({error}) and has been left as it is.") from None
