"""Identify a file's format from its first bytes and its name."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from trainer.errors import InputError
from trainer.files import get_content_suffix, open_decompressed
from trainer.ink.drawing import DRAWING_SUFFIXES
lazy from trainer.ink.image_decoding import IMAGE_SUFFIXES, is_image_file  # Pillow loads only when it is needed.

TEXT_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".data", ".dat", ".tra", ".tes")
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DATA_SUFFIXES = (*TEXT_TABLE_SUFFIXES, *SPREADSHEET_SUFFIXES, ".npz", ".npy", *DRAWING_SUFFIXES, ".gz")
"""The usual suffixes of data files, for file dialogs."""

_SIGNATURE_LENGTH = 512
_SYSTEM_FILE_NAMES = ("thumbs.db", "desktop.ini")
_IDX_NAME = re.compile(r"(idx\d?|ubyte|idx\d-[a-z]+)(\.gz)?$", re.IGNORECASE)
_IDX_SIGNATURE = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]")
_JSON_SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{")
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")

_EXPORT_TABLE = "export its data as CSV or NPZ"
_EXPORT_IMAGE = "export it as a PNG or JPEG image"
_EXTRACT = "extract it first"
_UNSUPPORTED_FORMATS = (  # Signature, description and remedy.
    (rb"%PDF-", "a PDF document", "export its pages as PNG or JPEG images, or its table as CSV"),
    (rb"PK\x03\x04.{26}(\[Content_Types\]|mimetype|_rels/)", "an office document", "export it as CSV or as an image"),
    (rb"\xd0\xcf\x11\xe0", "an office document", "export it as CSV or as an image"),
    (rb"PK\x03\x04.{26}[^/]*/data\.pkl", "a PyTorch file", _EXPORT_TABLE),
    (rb"PK\x03\x04", "a ZIP archive", _EXTRACT),
    (rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar", "an archive", _EXTRACT),
    (rb"PAR1\x15", "a Parquet file", _EXPORT_TABLE),
    (rb"ARROW1\0", "an Arrow file", _EXPORT_TABLE),
    (rb"MATLAB \d", "a MATLAB file", _EXPORT_TABLE),
    (rb"\x89HDF", "an HDF5 file", _EXPORT_TABLE),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT_TABLE),
    (rb"\x80[\x02-\x05]", "a Python pickle, which could run code", _EXPORT_TABLE),
    (rb'.{4}\0{4}\{"', "a safetensors model file", "pass it as the model instead"),
    (rb"(?i)(%[^\n]*\n|\s)*@relation\s", "an ARFF file", _EXPORT_TABLE),
    (rb"[-+]?\d+( +\d+:[-+.\de]+){4}", "a LIBSVM file", _EXPORT_TABLE),
    (rb"version https://git-lfs", "a Git LFS pointer", "download the file itself with `git lfs pull`"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", "download the raw file instead"),
    (rb"\s*<(\?xml.*<)?svg", "an SVG image", _EXPORT_IMAGE),
    (rb"\s*<\?xml", "an XML document", "convert it to CSV or to a drawing file"),
    (rb"8BPS\0", "a Photoshop document", _EXPORT_IMAGE),
)


class FileFormat(Enum):
    """A supported format. The value describes it in messages."""

    DRAWINGS = "a drawing file"
    IMAGE = "an image"
    IDX = "an IDX file"
    NUMPY = "a NumPy file"
    SPREADSHEET = "a spreadsheet"
    TEXT = "a table or other text"


def detect_format(path: Path) -> FileFormat:
    """Return the format of a file, which may be gzipped.

    Raises:
        InputError: The format is not supported. The message says what the file is and what to do.
        OSError: The file cannot be read.
    """
    suffix = get_content_suffix(path)
    if path.exists() and not path.is_file() and not path.is_dir():  # Reading a pipe's signature would consume it.
        return FileFormat.TEXT if suffix in TEXT_TABLE_SUFFIXES else FileFormat.DRAWINGS
    with open_decompressed(path) as file:
        signature = file.read(_SIGNATURE_LENGTH)
    is_zip = signature.startswith(b"PK")
    if _IDX_SIGNATURE.match(signature):
        return FileFormat.IDX
    if signature.startswith(b"\x93NUMPY") or (is_zip and (suffix == ".npz" or b".npy" in signature)):
        return FileFormat.NUMPY
    if suffix in SPREADSHEET_SUFFIXES and (is_zip or signature.startswith(b"\xd0\xcf")):
        return FileFormat.SPREADSHEET
    for pattern, description, remedy in _UNSUPPORTED_FORMATS:
        if re.match(pattern, signature, re.DOTALL):
            raise InputError(f"{path} is {description}, and that format is not supported; {remedy}.")

    is_binary = b"\0" in signature and not signature.startswith(_UTF_16_MARKS)
    if suffix in TEXT_TABLE_SUFFIXES and not is_binary and not _JSON_SIGNATURE.match(signature):
        return FileFormat.TEXT
    if _JSON_SIGNATURE.match(signature) or (suffix in DRAWING_SUFFIXES and not is_binary):
        return FileFormat.DRAWINGS
    if suffix in IMAGE_SUFFIXES or is_image_file(path):
        return FileFormat.IMAGE
    if suffix in (".npz", ".npy"):
        return FileFormat.NUMPY
    if has_idx_name(path):
        return FileFormat.IDX
    if is_binary and suffix not in TEXT_TABLE_SUFFIXES:
        raise InputError(
            f"{path} is a binary file of an unknown format; "
            "expected an image, a drawing file, a table, a spreadsheet, or an IDX or NumPy file."
        )
    return FileFormat.TEXT


def is_ink_file(path: Path) -> bool:
    """Return whether a file in a directory is a drawing file or an image, by its suffix or else its content."""
    suffix = get_content_suffix(path)
    return suffix in DRAWING_SUFFIXES or suffix in IMAGE_SUFFIXES or is_image_file(path)


def has_idx_name(path: Path) -> bool:
    """Return whether `path` is named like `train-images-idx3-ubyte.gz` or `qmnist-test-labels-idx2-int`."""
    return bool(_IDX_NAME.search(path.name))


def iterate_files(directory: Path, max_depth: int | None = None) -> Iterator[Path]:
    """Yield the files below `directory` in order of name, without hidden files and those that desktops create.

    Args:
        directory: The root. Symbolic links to directories are followed, unless they form a cycle.
        max_depth: How many levels to list: 1 for the directory's own files. Defaults to all.
    """
    with os.scandir(directory) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in sorted(visible, key=lambda entry: entry.name):
        path = directory / entry.name
        if entry.is_file() and entry.name.lower() not in _SYSTEM_FILE_NAMES:
            yield path
        elif entry.is_dir() and not entry.name.startswith("__") and max_depth != 1:
            is_cycle = entry.is_symlink() and any(path.samefile(parent) for parent in path.absolute().parents)
            if not is_cycle:
                yield from iterate_files(path, max_depth and max_depth - 1)
