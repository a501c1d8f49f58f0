"""Atomic writes, writability checks and cleanup. Windows sharing violations are injected as `PermissionError`."""

import errno
import gzip
import os
import time
from pathlib import Path

import pytest

from tests.support.commands import requires_posix
from trainer import files
from trainer.errors import InputError


@pytest.fixture
def directory(tmp_path):
    (path := tmp_path / "output").mkdir()
    return path


@pytest.fixture
def inject_sharing_violations(monkeypatch):
    """Make `owner.name` raise `PermissionError` for its next `count` calls, as Windows does for an open file."""
    monkeypatch.setattr(files, "SHARING_RETRY_DELAYS", (0,) * len(files.SHARING_RETRY_DELAYS))

    def inject_errors(owner, name, count):
        original, errors = getattr(owner, name), [PermissionError(errno.EACCES, "Access is denied")] * count

        def raise_or_call(*arguments, **options):
            if errors:
                raise errors.pop()
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, raise_or_call)

    return inject_errors


def test_write_replaces_the_content_and_leaves_no_draft(directory):
    for content in (b"old", b"new"):
        files.write_atomically(directory / "file", content)
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == {"file": b"new"}


def test_write_text_uses_utf8_and_compresses_by_suffix(directory):
    for name in ("plain.txt", "compressed.GZ"):
        files.write_text(directory / name, "6×7\n")
        assert list(files.read_lines(directory / name)) == ["6×7\n"]
    assert gzip.decompress((directory / "compressed.GZ").read_bytes()) == (directory / "plain.txt").read_bytes()


@pytest.mark.parametrize(("name", "encode"), [("table.csv", gzip.compress), ("table.csv.gz", bytes)])
def test_gzip_is_detected_by_content(directory, name, encode):
    (directory / name).write_bytes(encode(b"1,2\n"))
    assert list(files.read_lines(directory / name)) == ["1,2\n"]


def test_truncated_gzip_is_named(directory):
    (directory / "table.csv.gz").write_bytes(gzip.compress(b"1,2\n")[:-5])
    with pytest.raises(InputError, match=r"table\.csv\.gz is a truncated"):
        list(files.read_lines(directory / "table.csv.gz"))


def test_write_outlasts_a_reader(directory, inject_sharing_violations):
    inject_sharing_violations(os, "replace", count=3)
    files.write_atomically(directory / "file", b"new")
    assert (directory / "file").read_bytes() == b"new"


def test_write_to_a_permanently_locked_file_names_it_and_keeps_its_content(directory, inject_sharing_violations):
    (path := directory / "file").write_bytes(b"old")
    inject_sharing_violations(os, "replace", count=100)
    with pytest.raises(PermissionError) as raised:
        files.write_atomically(path, b"new")
    assert raised.value.filename == str(path)
    assert (list(directory.iterdir()), path.read_bytes()) == ([path], b"old")


def test_read_and_removal_outlast_a_writer(directory, inject_sharing_violations):
    (path := directory / "file").write_bytes(b"content")
    inject_sharing_violations(Path, "read_bytes", count=3)
    assert files.read_bytes(path) == b"content"
    inject_sharing_violations(os, "unlink", count=3)
    files.remove_path(path)
    assert not path.exists()


def test_remove_path_removes_a_tree_and_ignores_a_missing_path(directory):
    (directory / "file").touch()
    for _ in range(2):
        files.remove_path(directory)
    assert not directory.exists()


@requires_posix
def test_remove_path_keeps_the_target_of_a_link(directory, tmp_path):
    (directory / "file").touch()
    (link := tmp_path / "link").symlink_to(directory)
    files.remove_path(link)
    assert not link.is_symlink()
    assert (directory / "file").exists()


def test_write_removes_only_stale_drafts(directory):
    stale_draft, active_draft = directory / f".{'a' * 16}.draft", directory / f".{'b' * 16}.draft"
    unrelated_file = directory / ".essay.draft"
    active_draft.touch()
    for path in (stale_draft, unrelated_file):
        path.touch()
        os.utime(path, (0, time.time() - 2 * files.STALE_DRAFT_SECONDS))
    files.write_atomically(directory / "file", b"")
    assert set(directory.iterdir()) == {active_draft, unrelated_file, directory / "file"}


def test_check_writable_leaves_nothing_behind(directory):
    files.check_writable(directory / "file")
    assert not list(directory.iterdir())


@pytest.mark.parametrize("name", ["missing/file", ""])
def test_check_writable_names_a_path_that_cannot_be_a_file(directory, name):
    with pytest.raises((FileNotFoundError, IsADirectoryError)) as raised:
        files.check_writable(directory / name)
    assert raised.value.filename == str(directory / name)


def test_check_writable_does_not_trust_os_access(directory, inject_sharing_violations):
    assert os.access(directory, os.W_OK)
    inject_sharing_violations(os, "open", count=1)
    with pytest.raises(PermissionError):
        files.check_writable(directory / "file")


@requires_posix
def test_write_never_replaces_a_special_file(directory):
    os.mkfifo(path := directory / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        files.write_atomically(path, b"")
    assert path.is_fifo()
