"""File access that is safe between processes on every platform, and transparent gzip.

Windows refuses to replace or delete a file while another process has it open, and to open one that is being replaced.
Either raises `PermissionError` for a moment, so the functions here retry. They do so on every platform.
"""

import errno
import io
import os
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast
lazy import gzip
lazy import shutil

from trainer import limits
from trainer.errors import InputError

SHARING_RETRY_DELAYS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
"""Seconds between attempts. The total outlasts a reader of the largest model, or a virus scan of a new file."""

STALE_DRAFT_SECONDS = 600
"""A draft that has not been modified for this long belongs to no running writer."""

_GZIP_MAGIC = b"\x1f\x8b"
_DRAFT_TOKEN_BYTES = 8
_DRAFT_PATTERN = f".{'[0-9a-f]' * 2 * _DRAFT_TOKEN_BYTES}.draft"


def get_content_suffix(path: Path) -> str:
    """Return the lowercase suffix that names the content's format: `.csv` for `Table.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    """Open `path` for binary reading, and decompress it if its content is gzipped, whatever its name.

    Raises:
        InputError: The gzip data is truncated or corrupt.
    """
    try:
        with path.open("rb") as file:
            is_gzipped = file.peek().startswith(_GZIP_MAGIC)  # Peeking works on pipes, which cannot seek.
            with gzip.open(file) if is_gzipped else file as content:
                yield cast("IO[bytes]", content)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise InputError(f"{path} is a truncated or corrupt gzip file.") from None


def read_lines(path: Path) -> Generator[str]:
    """Yield the lines of a UTF-8 text file, plain or gzipped.

    Raises:
        InputError: The file is not UTF-8, or a line is longer than `limits.MAX_LINE_LENGTH`.
    """
    with open_decompressed(path) as file, io.TextIOWrapper(file, encoding="utf-8-sig") as text:
        try:
            while line := text.readline(limits.MAX_LINE_LENGTH + 1):
                limits.check_limit(len(line), limits.MAX_LINE_LENGTH, "characters in a line", path)
                yield line
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it again with that encoding.") from None


def read_bytes(path: Path) -> bytes:
    """Return the content of a file that another process may be replacing."""
    return retry_on_sharing_violation(path.read_bytes)


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to a draft file and rename that to `path`, so that a crash never leaves a partial file.

    Raises:
        OSError: The write failed. The error names `path`, whose previous content is intact.
    """
    with _reserve_draft_path(path) as draft_path:
        with draft_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        retry_on_sharing_violation(lambda: draft_path.replace(path))
    remove_stale_drafts(path.parent)


def write_text(path: Path, text: str) -> None:
    """Write `text` atomically as UTF-8, gzipped if the name of `path` ends in `.gz`."""
    write_atomically(path, gzip.compress(text.encode()) if path.suffix.lower() == ".gz" else text.encode())


def check_writable(path: Path) -> None:
    """Check that `write_atomically` can write `path`, by creating and removing a draft beside it.

    `os.access` cannot tell: on Windows it ignores access control lists, and reports every directory as writable.

    Raises:
        OSError: `path` is a directory or a device, or its parent is missing or read-only. The error names `path`.
    """
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    with _reserve_draft_path(path) as draft_path:
        draft_path.touch(exist_ok=False)


def remove_path(path: Path) -> None:
    """Remove a file, a symbolic link or a directory tree that another process may be reading, if it exists."""
    if path.is_dir(follow_symlinks=False):
        retry_on_sharing_violation(lambda: shutil.rmtree(path))
    else:
        retry_on_sharing_violation(lambda: path.unlink(missing_ok=True))


def remove_stale_drafts(directory: Path) -> None:
    """Remove the drafts that killed writers have left in `directory`. Errors are ignored."""
    for draft_path in directory.glob(_DRAFT_PATTERN):
        with suppress(OSError):
            if time.time() - draft_path.stat().st_mtime > STALE_DRAFT_SECONDS:
                draft_path.unlink()


def retry_on_sharing_violation[T](operation: Callable[[], T]) -> T:
    """Return `operation()`, retrying after each of `SHARING_RETRY_DELAYS` while it raises `PermissionError`."""
    for delay in SHARING_RETRY_DELAYS:
        try:
            return operation()
        except PermissionError:
            time.sleep(delay)
    return operation()


@contextmanager
def _reserve_draft_path(path: Path) -> Iterator[Path]:
    """Yield an unused path beside `path` and remove it on exit. An `OSError` is reported against `path`."""
    draft_path = path.with_name(f".{os.urandom(_DRAFT_TOKEN_BYTES).hex()}.draft")
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):  # Renaming over /dev/null would replace the device.
            raise OSError(errno.EINVAL, "Not a regular file")
        yield draft_path
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft_path.unlink()
