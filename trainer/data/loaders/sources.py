"""Choose the loader for a path or an in-memory object."""

import math
import sys
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeIs

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd  # pandas, OpenCV and Pillow load only for the formats that need them.

from trainer.data.examples import DataSource, Examples, convert_labels
from trainer.data.loaders import arrays, idx
from trainer.data.loaders.formats import FileFormat, detect_format
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError, LabelColumnError
lazy from trainer.data.loaders import ink
lazy from trainer.data.loaders.tables.conversion import convert_table
lazy from trainer.data.loaders.tables.delimited import read_text_table
lazy from trainer.data.loaders.tables.label_columns import find_label_columns, list_label_candidates
lazy from trainer.data.loaders.tables.spreadsheets import read_spreadsheet
lazy from trainer.data.loaders.tables.table import Table

type _Inputs = ArrayLike | pd.DataFrame
type _Pair = tuple[_Inputs, ArrayLike]
type Data = str | PathLike[str] | _Inputs | _Pair | tuple[_Pair, _Pair] | Examples | DataSource
"""A path, an array, a DataFrame, `(x, y)`, Keras's `((x, y), (x_test, y_test))`, or data that is already loaded."""


class LabelColumns(NamedTuple):
    """The choices for `LoadOptions.label_column`, and the one that applies. That is None if the user must choose."""

    candidates: tuple[str, ...] = ()
    selected: str | None = None


def load_source(data: Data, options: LoadOptions | None = None, schema: InputSchema | None = None) -> DataSource:
    """Load data of any supported kind.

    Args:
        data: A file, a directory, or data in memory.
        options: How to interpret it.
        schema: What a trained model expects of it, or None to load it for training.

    Raises:
        InputError: The data is invalid, ambiguous, of an unsupported format, or exceeds a limit.
        OSError: A file cannot be read.
    """
    options = options or LoadOptions()
    if isinstance(data, DataSource):
        return data
    if isinstance(data, Examples):
        return DataSource(data)
    if isinstance(data, str | PathLike):
        path = Path(data)
        source = _load_directory(path, schema) if path.is_dir() else _load_file(path, options, schema)
        source = source._replace(name=path.absolute().name)
    else:
        source = _convert_object(data, options, schema)
    return _apply_transposition(source, options)


def list_label_columns(path: Path, options: LoadOptions | None = None) -> LabelColumns:
    """Return the columns that could hold a table's labels. There are none for data of any other kind."""
    options = options or LoadOptions()
    if path.is_dir() or (file_format := detect_format(path)) not in (FileFormat.TEXT, FileFormat.SPREADSHEET):
        return LabelColumns()
    table = _read_table(path, file_format, options, None)
    try:
        indices = find_label_columns(table, options, None)
    except LabelColumnError as error:
        return LabelColumns(error.candidates)
    if len(indices) != 1:  # One-hot columns leave nothing to choose.
        return LabelColumns()
    selected = table.get_column_option(indices[0])
    candidates = list_label_candidates(table)
    return LabelColumns(candidates if selected in candidates else (selected, *candidates), selected)


def _load_directory(directory: Path, schema: InputSchema | None) -> DataSource:
    if paths := idx.find_idx_files(directory):
        return idx.load_idx_directory(directory, paths)
    if paths := arrays.find_numpy_files(directory):
        return arrays.load_numpy_directory(directory, paths)
    return ink.load_ink_directory(directory, schema)


def _load_file(path: Path, options: LoadOptions, schema: InputSchema | None) -> DataSource:
    match file_format := detect_format(path):
        case FileFormat.IDX:
            return DataSource(idx.load_idx_file(path))
        case FileFormat.NUMPY:
            return arrays.load_numpy_file(path, options, schema)
        case FileFormat.DRAWINGS:
            return ink.load_drawing_file(path)
        case FileFormat.IMAGE:
            return ink.load_image_files([(path, None)], path, schema)
        case FileFormat.TEXT | FileFormat.SPREADSHEET:
            return convert_table(_read_table(path, file_format, options, schema), options, schema)


def _read_table(path: Path, file_format: FileFormat, options: LoadOptions, schema: InputSchema | None) -> Table:
    read = read_spreadsheet if file_format is FileFormat.SPREADSHEET else read_text_table
    return read(path, options, schema)


def _convert_object(data: object, options: LoadOptions, schema: InputSchema | None) -> DataSource:
    if not isinstance(data, tuple) or len(data) != 2 or (schema and not schema.requires_labels):
        return _convert_inputs(data, None, options, schema)
    if not all(isinstance(part, tuple) and len(part) == 2 for part in data):
        return _convert_inputs(data[0], data[1], options, schema)
    train, test = (_convert_inputs(inputs, labels, options, schema) for inputs, labels in data)
    return train._replace(test=test.main)


def _convert_inputs(
    inputs: object, labels: ArrayLike | None, options: LoadOptions, schema: InputSchema | None
) -> DataSource:
    if not _is_data_frame(inputs):
        return arrays.convert_arrays(inputs, labels, "The array", options, schema)  # type: ignore[arg-type]
    table = Table.from_data_frame(inputs, "The DataFrame")
    class_labels = None if labels is None else convert_labels(np.asarray(labels), table.source)
    return convert_table(table, options, schema, class_labels)._replace(name="DataFrame")


def _is_data_frame(data: object) -> TypeIs[pd.DataFrame]:
    return "pandas" in sys.modules and isinstance(data, pd.DataFrame)


def _apply_transposition(source: DataSource, options: LoadOptions) -> DataSource:
    """Transpose the images if the option says so, or else if the file is named like EMNIST's."""
    if source.is_ink:
        return source
    is_emnist = Path(source.main.source).name.lower().startswith("emnist") and _get_image_shape(source.main)
    if options.transpose is None and is_emnist:
        note = "Transposed the images, because the file is named like EMNIST's; --no-transpose prevents that."
        source = source._replace(notes=(*source.notes, note))
    elif not options.transpose:
        return source
    return source._replace(main=_transpose_images(source.main), test=source.test and _transpose_images(source.test))


def _transpose_images(examples: Examples) -> Examples:
    if (shape := _get_image_shape(examples)) is None:
        raise InputError(f"{examples.source} does not hold images, so --transpose does not apply.")
    images = examples.inputs.reshape(-1, *shape).transpose(0, 2, 1)
    return replace(examples, inputs=np.ascontiguousarray(images), columns=())


def _get_image_shape(examples: Examples) -> tuple[int, ...] | None:
    """Return the height and width of grayscale images, or of the square that each row would fill."""
    shape = examples.squeezed_shape
    if len(shape) == 1 and not examples.categories and (side := math.isqrt(shape[0])) ** 2 == shape[0]:
        return (side, side)
    return shape if len(shape) == 2 else None
