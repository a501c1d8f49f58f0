"""Select the columns of a table that become a network's inputs."""

import math
import re

import numpy as np
import pandas as pd

from trainer.arrays import Array
from trainer.data.loaders.tables.features import Feature, convert_features
from trainer.data.loaders.tables.numbers import parse_number
from trainer.data.loaders.tables.table import Table, normalize_name
from trainer.data.preprocessing import MNIST_SHAPE, InputSchema
from trainer.errors import InputError
from trainer.formatting import format_count, format_names, format_shape

_MAX_CATEGORIES = 100  # A text column with more distinct values, or with mostly unique ones, is free text.
_MIN_FREE_TEXT_VALUES = 6  # Fewer distinct values are categories even in a table of a few rows.
_IDENTIFIER_NAME = re.compile(r"(.*[\W_])?id|.*[a-z](Id|ID)|index|idx|row(names?|[\W_]?number)?|#", re.ASCII)
_ROW_NUMBER_NAME = re.compile(r".*id|(.*[\W_])?no\.?")  # These may be measurements, such as `acid`.
_LABEL_COPY_NAME = re.compile(r"(label|class|target|species)s?([\W_].*)?")
_NUMBER_LIST = re.compile(r"[\[(\s]*([-+.\de]+[\s,;\[\]]+){15}")


def find_pixel_columns(table: Table, indices: list[int], schema: InputSchema | None) -> list[int]:
    """Return the named columns that form an image, such as `pixel0` to `pixel783`, in the order of their numbers."""
    numbered_indices = table.find_numbered_columns(indices)
    if schema:
        return numbered_indices if schema.is_image and len(numbered_indices) == schema.column_count else []
    if len(numbered_indices) != math.prod(MNIST_SHAPE):
        return []
    other_features = _select_usable_features(table, sorted(set(indices).difference(numbered_indices)))
    return [] if any(feature.categories is None for feature in other_features) else numbered_indices


def select_model_features(table: Table, indices: list[int], schema: InputSchema) -> list[Feature]:
    """Match the model's columns by name if both have names, and otherwise by position.

    Raises:
        InputError: A column is missing, or a cell is invalid.
    """
    model_names = schema.preprocessing.columns
    if model_names and table.header:
        indices_by_name = {name: index for index, name in enumerate(table.names)}
        missing_names = [name for name in map(normalize_name, model_names) if name not in indices_by_name]
        if not missing_names:
            indices = [indices_by_name[normalize_name(name)] for name in model_names]
        elif not all(parse_number(table.names[index]) for index in indices):  # Mere column numbers name nothing.
            raise InputError(
                f"{table.source} has no column called {format_names(missing_names)}, which the model needs."
            )
    unused_positions = schema.preprocessing.unused_columns
    if len(indices) == schema.column_count + len(unused_positions):
        indices = np.delete(indices, np.array(unused_positions, int)).tolist()
    if len(indices) != schema.column_count:
        expected_shape = schema.shape if schema.is_image else (schema.column_count,)
        raise InputError(
            f"{table.source} has {format_count(len(indices), 'value')} per example, "
            f"and the model takes {format_shape(expected_shape)}."
        )
    return convert_features(table, indices, {indices[position] for position in schema.preprocessing.categories})


def select_training_features(table: Table, indices: list[int]) -> list[Feature]:
    """Convert the columns at `indices`, except for identifiers, free text and columns without values.

    Raises:
        InputError: No column is left, a cell is invalid, or a column holds whole lists of numbers.
    """
    for index in indices:
        if _NUMBER_LIST.match(str(table.columns[index][0])):
            raise InputError(
                f"{table.describe_cell(0, index)} holds a list of numbers; give each number a column of its own."
            )
    if not (features := _select_usable_features(table, indices)):
        raise InputError(f"{table.source} has no columns of numbers or categories beside the labels.")
    return features


def find_label_copies(table: Table, indices: list[int], labels: Array) -> list[int]:
    """Return the columns that are named like labels and map one-to-one to them, such as `target_name`."""
    return [
        index
        for index in indices
        if table.header
        and _LABEL_COPY_NAME.fullmatch(table.names[index])
        and np.array_equal(pd.factorize(table.columns[index])[0], pd.factorize(labels)[0])
    ]


def _select_usable_features(table: Table, indices: list[int]) -> list[Feature]:
    return [feature for feature in convert_features(table, indices, None) if _is_usable(table, feature)]


def _is_usable(table: Table, feature: Feature) -> bool:
    value_count = int(pd.notna(feature.values).sum())
    if feature.categories is None:
        return value_count > 0 and not _is_identifier(table, feature)
    is_constant = len(feature.categories) == 1 and value_count == table.row_count
    max_count = min(max(value_count // 2, _MIN_FREE_TEXT_VALUES - 1), _MAX_CATEGORIES)
    return not is_constant and len(feature.categories) <= max_count


def _is_identifier(table: Table, feature: Feature) -> bool:
    """Return whether a numeric column identifies the rows. In a table sorted by class, it would leak the label."""
    index, values, _ = feature
    if not table.header:
        return index == 0 and table.has_row_numbers
    if table.row_count <= 2:
        return False
    if _IDENTIFIER_NAME.fullmatch(table.header[index].strip()) or _IDENTIFIER_NAME.fullmatch(table.names[index]):
        return len(np.unique(values)) == table.row_count and not (values.astype(float) % 1).any()
    return bool(_ROW_NUMBER_NAME.fullmatch(table.names[index]) and (np.diff(values.astype(float)) == 1).all())
