"""IDX, the format of MNIST: a big-endian header that gives the type and shape, then the values."""

import math
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trainer.arrays import Array
from trainer.data.examples import (
    DataSource,
    Examples,
    check_shape_limits,
    convert_labels,
    create_examples,
    find_one_hot_rows,
)
from trainer.data.loaders.formats import has_idx_name, iterate_files
from trainer.errors import InputError
from trainer.files import open_decompressed
from trainer.formatting import format_names

_DTYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_CHUNK_BYTES = 1 << 22
_MAX_DEPTH = 3  # torchvision keeps its files in ROOT/MNIST/raw.
_QMNIST_LABEL_COLUMNS = 8  # The class, then the writer and other provenance.


def read_idx_array(path: Path, max_rows: int | None = None) -> Array:
    """Return the array in an IDX file, plain or gzipped, or its first `max_rows` rows.

    Raises:
        InputError: The file is not IDX, does not match its header, or exceeds a limit.
    """
    with open_decompressed(path) as file:
        try:
            padding, type_code, dimension_count = struct.unpack(">HBB", file.read(4))
            shape = struct.unpack(f">{dimension_count}I", file.read(4 * dimension_count))
        except struct.error:
            raise InputError(f"{path} is not an IDX file: its header is truncated.") from None
        if padding or type_code not in _DTYPES or not 1 <= dimension_count <= 4:
            raise InputError(f"{path} is not an IDX file.")
        check_shape_limits(tuple(max(side, 1) for side in shape), path)
        shape = (min(shape[0], max_rows or shape[0]), *shape[1:])
        byte_count, content = math.prod(shape) * np.dtype(_DTYPES[type_code]).itemsize, bytearray()
        # Read in chunks, so that a wrong header allocates no more than the file holds.
        while chunk := file.read(min(byte_count - len(content), _CHUNK_BYTES)):
            content += chunk
        if len(content) < byte_count or (max_rows is None and file.read(1)):
            raise InputError(f"{path} does not hold the {shape[0]:,} rows that its header declares.")
    return np.frombuffer(content, _DTYPES[type_code]).reshape(shape)


def load_idx_file(path: Path, other_paths: Sequence[Path] = (), max_rows: int | None = None) -> Examples:
    """Load an image file, with the label file of the same split if there is one.

    Args:
        path: The image file.
        other_paths: Files to search for the labels, after those in the same directory.
        max_rows: The number of examples to read. Defaults to all.
    """
    images = read_idx_array(path, max_rows)
    if images.ndim == 1:
        raise InputError(f"{path} holds labels; pass the image file or its directory instead.")
    for candidate in (*iterate_files(path.parent, max_depth=1), *other_paths):
        is_label_file = candidate.name != path.name and has_idx_name(candidate) and "label" in candidate.name.lower()
        if is_label_file and _get_split_name(candidate) == _get_split_name(path):
            labels = read_idx_array(candidate, max_rows)
            if labels.shape[1:] == (_QMNIST_LABEL_COLUMNS,) and not find_one_hot_rows(labels).all():
                labels = labels[:, 0]
            return create_examples(str(path), images, convert_labels(labels, candidate))
    return create_examples(str(path), images, None)


def find_idx_files(directory: Path) -> list[Path]:
    """Return the IDX files in `directory` or, if it has none, those in its subdirectories."""
    own_paths = [path for path in iterate_files(directory, max_depth=1) if has_idx_name(path)]
    return own_paths or [path for path in iterate_files(directory, _MAX_DEPTH) if has_idx_name(path)]


def load_idx_directory(directory: Path, paths: Sequence[Path]) -> DataSource:
    """Load the training and test splits among `paths`, which come from `find_idx_files(directory)`.

    Raises:
        InputError: There are no image files, or those of several datasets.
    """
    # A file beside its own gzipped copy counts once.
    image_paths = {(path.parent, _get_split_name(path)): path for path in paths if "image" in path.name.lower()}
    test_paths = [path for (_, name), path in image_paths.items() if re.search("test|t10k", name)]
    main_paths = [path for path in image_paths.values() if path not in test_paths]
    if not image_paths or len(main_paths) > 1 or len(test_paths) > 1:
        names = format_names([str(path.relative_to(directory)) for path in image_paths.values() or paths])
        raise InputError(
            f"{directory} must hold one IDX file of training images and at most one of test images, "
            f"but has {names}; pass one image file or subdirectory."
        )
    main, *test = (load_idx_file(path, paths) for path in main_paths + test_paths)
    return DataSource(main, test[0] if test else None)


def _get_split_name(path: Path) -> str:
    """Return what an image file's name shares with its label file's: `train` for `train-images-idx3-ubyte.gz`."""
    return re.sub(r"images?|labels?|idx\d?(-[a-z]+)?|ubyte|gz$|[-_. ]", "", path.name.lower())
