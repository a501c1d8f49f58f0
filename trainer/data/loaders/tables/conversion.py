"""Convert a table to examples: assign each column a role, and tell the user what was inferred."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trainer.arrays import Array
from trainer.data.examples import DataSource, Examples, convert_labels
from trainer.data.loaders.tables.features import convert_features
from trainer.data.loaders.tables.image_lists import find_image_column, resolve_image_paths
from trainer.data.loaders.tables.input_columns import (
    find_label_copies,
    find_pixel_columns,
    select_model_features,
    select_training_features,
)
from trainer.data.loaders.tables.label_columns import ONE_HOT_PREFIX, PREFERRED_LABEL_NAME, find_label_columns
from trainer.data.loaders.tables.table import Table, normalize_name
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError
from trainer.formatting import format_count, format_names
from trainer.label_set import get_class_key
lazy from trainer.data.loaders.ink import load_image_files  # OpenCV and Pillow load only for a list of images.

_FORMATTED_INTEGER = re.compile(r"-?\d+\.0{3,}|-?\d\.\d+e\+\d+")  # As `%f` and `numpy.savetxt` write a label.
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_MAX_LISTED_COLUMNS = 20
_MAX_FRACTIONAL_CLASSES = 10  # More distinct fractions than this look like a regression target.
_BLOCK_ROWS = 2000
_TOTALS_TOLERANCE = 1e-3  # Relative, since a spreadsheet may round its totals.


def convert_table(
    table: Table, options: LoadOptions, schema: InputSchema | None, labels: Array | None = None
) -> DataSource:
    """Return the examples in a table: its rows, or the image files that it lists.

    Args:
        table: The table.
        options: Its label column, if the user named it.
        schema: What a trained model expects, or None for training.
        labels: Labels that were given separately. The table then has no label column.

    Raises:
        InputError: A needed column or label is missing, or a cell is invalid.
    """
    if not table.row_count:
        raise InputError(f"{table.source} has no rows of data.")
    label_indices = find_label_columns(table, options, schema) if labels is None else []
    indices = [index for index in table.data_indices if index not in label_indices]
    _check_unique_names(table, indices)
    notes = [*table.notes, *_describe_label_columns(table, label_indices, schema)]
    requires_labels = schema is None or schema.requires_labels
    if label_indices and requires_labels:
        labels = _read_labels(table, label_indices)
        notes += _describe_suspect_labels(labels)
    if labels is not None and not schema and (copy_indices := find_label_copies(table, indices, labels)):
        indices = [index for index in indices if index not in copy_indices]
        notes += _describe_unused_columns(table, copy_indices, "of copied labels")

    pixel_indices = find_pixel_columns(table, indices, schema)
    if not pixel_indices and (paths := _find_image_paths(table, indices, schema)):
        path_labels = [None] * len(paths) if labels is None else labels.tolist()
        images = load_image_files(zip(paths, path_labels, strict=True), table.source, schema)
        return images._replace(notes=tuple(notes))

    if schema:
        features, unused_indices = select_model_features(table, pixel_indices or indices, schema), []
    else:
        features = select_training_features(table, pixel_indices or indices)
        unused_indices = sorted(set(indices).difference(feature.column_index for feature in features))
        notes += _describe_unused_columns(
            table, unused_indices, "of identifiers, free text, non-ISO dates or no values"
        )
    examples = Examples(
        table.source,
        _stack_columns([feature.values for feature in features]),
        labels,
        columns=tuple(table.names[feature.column_index] for feature in features) if table.header else (),
        categories={
            position: feature.categories for position, feature in enumerate(features) if feature.categories is not None
        },
        label_column=normalize_name(table.get_column_option(label_indices[0])) if len(label_indices) == 1 else None,
        unused_columns=() if table.header else tuple(map(indices.index, unused_indices)),
    )
    if len(label_indices) == 1 and _ends_with_totals(examples, table.columns[label_indices[0]]):
        examples = examples.select_rows(slice(-1))
        notes.append("Left out the last row, which holds the totals of the others.")
    if examples.inputs.dtype.kind == "f" and (empty_count := int(np.isnan(examples.inputs).sum())):
        notes.append(f"Filled in {format_count(empty_count, 'empty cell')}.")
    if examples.categories and not schema:
        names = ", ".join(table.describe_column(features[position].column_index) for position in examples.categories)
        notes.append(f"Encoded {format_count(len(examples.categories), 'text column')} as categories: {names}.")
    return DataSource(examples, notes=tuple(notes))


def _check_unique_names(table: Table, indices: Sequence[int]) -> None:
    """Reject a repeated name, except for a label column's that pandas numbered like an input column."""
    names = [name for index, name in enumerate(table.names) if name and (index in indices or not name.isdigit())]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{table.source} has more than one column called {repeated[0]!r}.")


def _describe_label_columns(table: Table, indices: Sequence[int], schema: InputSchema | None) -> list[str]:
    if not indices:
        return []
    if len(indices) > 1:
        first, last = table.describe_column(indices[0]), table.describe_column(indices[-1])
        return [] if schema else [f"The labels are one-hot, in columns {first} to {last}."]
    [index] = indices
    if schema and table.header and table.names[index] in (PREFERRED_LABEL_NAME, schema.preprocessing.label_column):
        return []
    if not table.header and (position := table.get_column_option(index)) in ("first", "last"):
        return [f"The labels are in the {position} column (column {index + 1})."]
    return [f"The labels are in column {table.describe_column(index)}."]


def _describe_unused_columns(table: Table, indices: Sequence[int], description: str) -> list[str]:
    names = ", ".join(map(table.describe_column, indices[:_MAX_LISTED_COLUMNS]))
    return [f"Left out {format_count(len(indices), 'column')} {description}: {names}."] if indices else []


def _describe_suspect_labels(labels: Array) -> list[str]:
    """Return notes on labels that are measurements, or that differ only by a final period or a character's width."""
    class_names, groups = sorted(set(labels)), defaultdict(list)
    for label in class_names:
        groups[get_class_key(unicodedata.normalize("NFKC", label).rstrip(".") or label)].append(label)
    notes = [
        f"The labels {format_names(group)} look alike, but are separate classes."
        for group in groups.values()
        if len(group) > 1
    ]
    if sum(bool(_FRACTION.fullmatch(label)) for label in class_names) > _MAX_FRACTIONAL_CLASSES:
        notes.append(
            f"The labels look like measurements, but each of their {len(class_names):,} values is a separate class; "
            "regression is not supported."
        )
    return notes


def _read_labels(table: Table, indices: Sequence[int]) -> Array:
    if len(indices) > 1:
        one_hot = np.column_stack([feature.values for feature in convert_features(table, indices, set())])
        has_names = table.header and table.names[indices[0]].startswith(ONE_HOT_PREFIX)
        names = [table.header[index].strip()[len(ONE_HOT_PREFIX) :] for index in indices] if has_names else []
        return convert_labels(one_hot, table.source, names)
    cells = table.columns[indices[0]]
    if (is_missing := pd.isna(cells)).any():
        raise InputError(f"{table.describe_row(int(is_missing.argmax()))} has no label.")
    if isinstance(cells[0], str) and all(_FORMATTED_INTEGER.fullmatch(str(cell)) for cell in cells):
        cells = cells.astype(float)
    return convert_labels(cells, table.source)


def _find_image_paths(table: Table, indices: list[int], schema: InputSchema | None) -> list[Path]:
    """Return the image files that the table lists, unless it only names those that its numbers were measured on."""
    image_index = find_image_column(table)
    if image_index is None or (schema and not schema.is_image):
        return []
    try:
        return resolve_image_paths(table, image_index)
    except InputError:
        if any(index != image_index and table.columns[index].dtype != object for index in indices) or len(indices) > 3:
            return []
        raise


def _stack_columns(columns: Sequence[Array]) -> Array:
    """Return `np.column_stack(columns)`, which is several times slower unless it works on blocks that fit the cache."""
    table = np.empty((len(columns[0]), len(columns)), np.result_type(*{column.dtype for column in columns}))
    for start in range(0, len(table), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        table[rows] = np.array([column[rows] for column in columns]).T
    return table


def _ends_with_totals(examples: Examples, label_cells: Array) -> bool:
    """Return whether the last row is in a class of its own and is the sum of the others, as in many spreadsheets."""
    if len(examples) < 3 or (label_cells == label_cells[-1]).sum() != 1:
        return False
    numbers = np.nan_to_num(np.delete(examples.inputs, list(examples.categories), axis=1))
    sums = numbers[:-1].sum(axis=0, dtype=np.float64)
    return bool(numbers[-1].any() and np.allclose(sums, numbers[-1], rtol=_TOTALS_TOLERANCE))
