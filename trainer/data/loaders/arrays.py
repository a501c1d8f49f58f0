"""NumPy arrays: in memory, in `.npy` files and in `.npz` archives."""

import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from trainer import limits
from trainer.arrays import Array
from trainer.data.examples import DataSource, Examples, convert_labels, create_examples
from trainer.data.loaders.formats import iterate_files
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError
from trainer.files import open_decompressed
from trainer.formatting import format_names
lazy from trainer.data.loaders.tables.conversion import convert_table  # pandas loads only for tables.
lazy from trainer.data.loaders.tables.table import Table

# In order of preference: scikit-learn's digits have both `images` and `data`.
_INPUT_NAMES = ("x", "images", "image", "imgs", "inputs", "features", "data", "arr0")
_LABEL_NAMES = ("y", "labels", "label", "targets", "target", "arr1")
_MAIN_SPLIT_NAMES = ("train", "training", "")
_TEST_SPLIT_NAMES = ("test", "testing")
_LABEL_FILE_WORDS = {"x": "y", "X": "y", "images": "labels", "imgs": "labels", "data": "labels", "features": "labels"}

type _ArrayReaders = dict[str, Callable[[], Array]]
"""A function that reads each array, by its name. An unused array is never read, so it may hold Python objects."""


def convert_arrays(
    inputs: ArrayLike, labels: ArrayLike | None, source: str, options: LoadOptions, schema: InputSchema | None = None
) -> DataSource:
    """Convert an array of examples, and optionally their labels.

    A matrix is treated as a table if it has text, or if one of its columns must be the labels.

    Args:
        inputs: Shape (examples, ...). A single example of the shape of `schema` is a batch of one.
        labels: Numbers, text or one-hot rows, or None.
        source: The name to use in messages.
        options: How to interpret a table.
        schema: What the model expects, or None for training.
    """
    try:
        values = np.asarray(inputs)
    except ValueError:
        raise InputError(f"{source} has examples of different shapes.") from None
    if schema and values.shape in (schema.shape, (schema.column_count,)):
        values = values[np.newaxis]
    class_labels = None if labels is None else convert_labels(np.asarray(labels), source)
    if values.ndim == 2 and values.size:
        lacks_labels = labels is None and (schema is None or schema.requires_labels or options.label_column)
        if values.dtype.kind in "OU" or lacks_labels:
            return convert_table(Table.from_array(values, source), options, schema, class_labels)
    return DataSource(create_examples(source, values, class_labels))


def load_numpy_file(path: Path, options: LoadOptions, schema: InputSchema | None = None) -> DataSource:
    """Load an `.npz` archive, or a single array with its labels from a file beside it, such as `y.npy` for `x.npy`.

    Raises:
        InputError: The file is damaged, has no array of inputs, holds Python objects, or exceeds a limit.
    """
    readers = _list_arrays(path)
    if len(readers) != 1:
        return _assemble_splits(readers, path)
    [read_inputs] = readers.values()
    label_path = _find_label_file(path)
    label_readers = _list_arrays(label_path) if label_path else {}
    if len(label_readers) != 1:
        return convert_arrays(read_inputs(), None, str(path), options, schema)
    [read_labels] = label_readers.values()
    source = convert_arrays(read_inputs(), read_labels(), str(path), options, schema)
    return source._replace(notes=(f"The labels are in {label_path}.", *source.notes))


def find_numpy_files(directory: Path) -> list[Path]:
    """Return the `.npy` files in `directory`, provided that one is named as inputs, like `x_train.npy`."""
    paths = [path for path in iterate_files(directory, max_depth=1) if path.suffix.lower() == ".npy"]
    names = [path.stem for path in paths]
    return paths if any(_find_array(names, _INPUT_NAMES, split) for split in _MAIN_SPLIT_NAMES) else []


def load_numpy_directory(directory: Path, paths: Iterable[Path]) -> DataSource:
    """Load the files from `find_numpy_files(directory)` as if they were the arrays of one archive."""
    return _assemble_splits({path.stem: partial(_read_npy_file, path) for path in paths}, directory)


def _assemble_splits(readers: _ArrayReaders, path: Path) -> DataSource:
    splits: list[Examples] = []
    used_names: list[str | None] = []
    for split_names in (_MAIN_SPLIT_NAMES, _TEST_SPLIT_NAMES):
        for split in split_names:
            if input_name := _find_array(readers, _INPUT_NAMES, split):
                label_name = _find_array(readers, _LABEL_NAMES, split)
                labels = convert_labels(readers[label_name](), f"{path} ({label_name})") if label_name else None
                splits.append(create_examples(f"{path} ({input_name})", readers[input_name](), labels))
                used_names += [input_name, label_name]
                break
    if not splits:
        found = format_names(list(readers)) or "none"
        raise InputError(f"{path} has no array called x, x_train or images; its arrays are: {found}.")
    unused_names = [name for name in readers if name not in used_names]
    notes = (f"Left out these arrays: {format_names(unused_names)}.",) if unused_names else ()
    return DataSource(splits[0], splits[1] if len(splits) > 1 else None, notes)


def _find_array(names: Iterable[str], role_names: tuple[str, ...], split: str) -> str | None:
    """Return the name that joins a role and a split in either order, such as `X_train` or `train-images`."""
    names_by_key = {re.sub(r"[-_. ]", "", name.lower()): name for name in names}
    keys = (key for role in role_names for key in (role + split, split + role))
    return next((names_by_key[key] for key in keys if key in names_by_key), None)


def _find_label_file(path: Path) -> Path | None:
    for input_word, label_word in _LABEL_FILE_WORDS.items():
        for replacement in (label_word, label_word.capitalize()):
            name, count = re.subn(rf"(?<![A-Za-z]){input_word}(?![A-Za-z])", replacement, path.name)
            if count and path.with_name(name).is_file():
                return path.with_name(name)
    return None


def _list_arrays(path: Path) -> _ArrayReaders:
    if ".npy" in map(str.lower, path.suffixes) and not zipfile.is_zipfile(path):
        return {path.stem: partial(_read_npy_file, path)}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if member.filename.lower().endswith(".npy")]
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a whole NPZ file.") from None
    limits.check_limit(sum(member.file_size for member in members), limits.MAX_DATA_BYTES, "bytes", path)
    return {Path(member.filename).stem: partial(_read_npz_member, path, member.filename) for member in members}


def _read_npy_file(path: Path) -> Array:
    with open_decompressed(path) as file:
        return _read_array(file, str(path))


def _read_npz_member(path: Path, member_name: str) -> Array:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member_name) as file:
            return _read_array(file, f"{path} ({Path(member_name).stem})")
    except zipfile.BadZipFile, zlib.error, EOFError:
        raise InputError(f"{path} is not a whole NPZ file.") from None


def _read_array(file: IO[bytes], source: str) -> Array:
    """Read one array in NPY format. Its header is checked against the limits before any memory is allocated."""
    npy = np.lib.format
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        limits.check_limit(math.prod(shape) * dtype.itemsize, limits.MAX_DATA_BYTES, "bytes", source)
        if dtype.hasobject:
            raise InputError(f"{source} holds Python objects, which could run code; save it as numbers or as str.")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{source} is not a whole NumPy array.") from None
