"""Find the column that holds a table's labels."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trainer import limits
from trainer.arrays import Array
from trainer.data.examples import find_one_hot_rows
from trainer.data.loaders.tables.image_lists import find_image_column
from trainer.data.loaders.tables.numbers import parse_number
from trainer.data.loaders.tables.table import Table, normalize_name
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import MNIST_SHAPE, InputSchema
from trainer.errors import LabelColumnError
from trainer.formatting import format_names
from trainer.label_set import DIGIT_LABELS, normalize_label

PREFERRED_LABEL_NAME = "label"
ONE_HOT_PREFIX = "label_"

_LABEL_NAME_TIERS = (
    (PREFERRED_LABEL_NAME,),
    ("class", "target", "species", "labels", "survived"),
    ("y", "digit", "variety", "outcome", "diagnosis", "class_label", "class_name"),
)
"""Usual names of a label column. A name of an earlier tier wins, and two of the same tier are ambiguous."""

LABEL_NAMES = tuple(name for tier in _LABEL_NAME_TIERS for name in tier)


@dataclass(frozen=True)
class LabelColumnConfig:
    """How unnamed labels differ from inputs. Chosen on the layouts of MNIST's CSV files and the UCI tables."""

    few_classes: int = 10  # This many distinct values can be classes in a table of any length.
    distinct_ratio: int = 3  # Of two candidates, one with this many times fewer distinct values is the label.
    min_pixel_count: int = 64  # A table with this many unnamed columns may hold images.
    min_mismatch_margin: float = 0.3  # A label differs from the next column this much more often than a corner pixel.
    max_candidates: int = 50  # A chooser lists at most this many columns.


_CONFIG = LabelColumnConfig()


def find_label_columns(table: Table, options: LoadOptions, schema: InputSchema | None) -> list[int]:
    """Return the index of the label column, or those of one-hot columns, or none if labels are absent and not needed.

    Raises:
        LabelColumnError: The column is needed, and is missing or ambiguous.
    """
    if options.label_column is not None:
        return [_resolve_option(table, options.label_column)]
    model_names = set(schema.preprocessing.columns if schema else ())
    indices = [index for index in table.data_indices if not table.header or table.names[index] not in model_names]
    requires_labels = schema is None or schema.requires_labels
    if named_indices := _find_by_name(table, indices, schema):
        if len(named_indices) > 1 and requires_labels and not table.names[named_indices[0]].startswith(ONE_HOT_PREFIX):
            raise _create_error(table, "has several columns that may be the label", named_indices)
        return named_indices

    if (image_index := find_image_column(table)) is not None and len(table.columns) <= 3:
        indices = [index for index in indices if index != image_index]
        found = indices if len(indices) == 1 else []
    elif schema:
        found = _find_extra_column(table, indices, schema)
    else:
        found = _find_by_content(table, indices)
    if requires_labels and not found:
        raise _create_error(table, "has no label column that is evident from its name or position")
    return found


def list_label_candidates(table: Table) -> tuple[str, ...]:
    """Return a value of `LoadOptions.label_column` for each column whose cells could be classes."""
    indices = table.data_indices
    if len(indices) > _CONFIG.min_pixel_count:
        numbered = set(table.find_numbered_columns(indices) or indices)
        indices = [index for index in indices if index not in numbered or index in (indices[0], indices[-1])]
    candidates = [index for index in indices if _count_classes(table.columns[index])] or indices
    return tuple(map(table.get_column_option, candidates[: _CONFIG.max_candidates]))


def _create_error(table: Table, problem: str, indices: Sequence[int] = ()) -> LabelColumnError:
    likeliest = tuple(map(table.get_column_option, indices))
    candidates = tuple(dict.fromkeys((*likeliest, *list_label_candidates(table))))
    choices = f" with one of: {format_names(likeliest or candidates, 12)}" if candidates else ""
    return LabelColumnError(f"{table.source} {problem}; pass --label-column{choices}.", candidates)


def _resolve_option(table: Table, option: str) -> int:
    name = normalize_name(option)
    if name and name in table.names:
        return table.names.index(name)
    if name in ("first", "last") and table.data_indices:
        return table.data_indices[0 if name == "first" else -1]
    if re.fullmatch(r"\d{1,9}", name) and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    raise _create_error(table, f"has no column {option!r}")


def _find_by_name(table: Table, indices: list[int], schema: InputSchema | None) -> list[int]:
    if not table.header:
        return []
    names = {table.names[index]: index for index in indices}
    recorded_name = schema.preprocessing.label_column if schema else None
    if recorded_name in names and not parse_number(recorded_name):
        return [names[recorded_name]]
    if PREFERRED_LABEL_NAME in names:
        return [names[PREFERRED_LABEL_NAME]]
    one_hot_indices = [index for name, index in names.items() if name.startswith(ONE_HOT_PREFIX)]
    if len(one_hot_indices) > 1 and (names.keys().isdisjoint(LABEL_NAMES) or _is_one_hot(table, one_hot_indices)):
        return one_hot_indices
    if schema and not schema.preprocessing.columns and len(indices) == schema.column_count:
        return []
    for tier in _LABEL_NAME_TIERS:
        found = [index for name, index in names.items() if name in tier]
        if "y" in tier and "y" in names and not schema and _is_coordinate(table, names["y"]):
            found.remove(names["y"])
        if found:
            return found
    return []


def _is_coordinate(table: Table, y_index: int) -> bool:
    """Return whether the column `y` is an input: its values cannot be classes, or it has many and follows `x`."""
    class_count = _count_classes(table.columns[y_index])
    return not class_count or (class_count > _CONFIG.few_classes and table.names[y_index - 1] == "x")


def _find_extra_column(table: Table, indices: list[int], schema: InputSchema) -> list[int]:
    """Return the one column that a trained model does not take as input."""
    model_names = schema.preprocessing.columns
    if model_names and set(model_names) <= set(table.names):
        return indices if len(indices) == 1 and schema.requires_labels else []
    if len(pixel_indices := table.find_numbered_columns(indices)) == schema.column_count:
        extra_indices = sorted(set(indices).difference(pixel_indices))
        return extra_indices if len(extra_indices) == 1 and schema.requires_labels else []
    indices, unused_count = table.data_indices, len(schema.preprocessing.unused_columns)
    if recorded_indices := _find_recorded_column(table, schema):
        return recorded_indices
    if unused_count and len(indices) == schema.column_count + unused_count and _lacks_labels(table, schema):
        return []
    if one_hot_indices := _find_one_hot_end(table, indices, len(indices) - schema.column_count - unused_count):
        return one_hot_indices
    if len(indices) != schema.column_count + 1:
        return []

    ends = [indices[0], indices[-1]]
    if schema.is_image:
        return _choose_image_end(table, indices) or [min(ends, key=lambda index: _rank_as_label(table, index, schema))]
    first_rank, last_rank = (_rank_as_label(table, index, schema) for index in ends)
    if first_rank != last_rank:
        return [ends[0] if first_rank < last_rank else ends[1]]
    if (position := schema.preprocessing.label_column) in ("first", "last"):
        return [_resolve_option(table, position)]
    raise _create_error(table, "has one column more than the model takes", ends)


def _find_recorded_column(table: Table, schema: InputSchema) -> list[int]:
    """Return the training data's label column, if a table has the same width and it was not merely at one end."""
    position, unused_count = schema.preprocessing.label_column, len(schema.preprocessing.unused_columns)
    if table.header or not position or len(table.columns) != schema.column_count + unused_count + 1:
        return []
    is_inner = position.isdecimal() and not schema.preprocessing.columns and 1 < int(position) < len(table.columns)
    if not (is_inner or (unused_count and position in ("first", "last"))):
        return []
    index = _resolve_option(table, position)
    return [index] if unused_count or _rank_as_label(table, index, schema) == 0 else []


def _lacks_labels(table: Table, schema: InputSchema) -> bool:
    """Return whether the end at which the training data had its labels holds something else."""
    position = schema.preprocessing.label_column
    return position not in ("first", "last") or _rank_as_label(table, _resolve_option(table, position), schema) > 0


def _rank_as_label(table: Table, index: int, schema: InputSchema) -> int:
    """Return 0 for a column of the model's classes or of empty cells, 1 for other text, and 2 for other numbers."""
    values = pd.Series(table.columns[index]).dropna().unique()
    if all(normalize_label(value) in schema.labels for value in values):
        return 0
    return 1 if _is_text(table.columns[index]) else 2


def _find_by_content(table: Table, indices: list[int]) -> list[int]:
    """Return the label column of training data whose names, if it has any, do not tell."""
    if not table.header and table.has_row_numbers:
        indices = indices[1:]
    if len(indices) < 2 or len(indices) == math.prod(MNIST_SHAPE):
        return []
    numbered_indices = table.find_numbered_columns(indices)
    if table.header and len(numbered_indices) < len(indices):
        # Names that follow no pattern: guess only if a single column could be the label.
        other_indices = sorted(set(indices).difference(numbered_indices if len(numbered_indices) > 2 else ()))
        candidates = [index for index in other_indices if _count_classes(table.columns[index])]
        if len(candidates) > 1 and sum(_is_text(table.columns[index]) for index in indices) == 1:
            candidates = [index for index in candidates if index == indices[-1] and _is_text(table.columns[index])]
        return candidates if len(candidates) == 1 and candidates[0] in (indices[0], indices[-1]) else []

    pixel_count = len(indices) - len(DIGIT_LABELS)
    if _is_pixel_count(pixel_count) and (one_hot_indices := _find_one_hot_end(table, indices, len(DIGIT_LABELS))):
        return one_hot_indices
    ends = [indices[0], indices[-1]]
    if _is_pixel_count(len(indices) - 1) and (found := _choose_image_end(table, indices)):
        return found if _count_classes(table.columns[found[0]], table.row_count) else []
    class_counts = {index: count for index in ends if (count := _count_classes(table.columns[index]))}
    if len(class_counts) < 2:
        return list(class_counts)
    if len(text_ends := [index for index in ends if _is_text(table.columns[index])]) == 1:
        return text_ends
    fewer, more = sorted(ends, key=class_counts.__getitem__)
    if class_counts[more] > max(_CONFIG.few_classes, _CONFIG.distinct_ratio * class_counts[fewer]):
        return [fewer]
    raise _create_error(table, "may have its label in the first or the last column", ends)


def _is_pixel_count(count: int) -> bool:
    return count >= _CONFIG.min_pixel_count and math.isqrt(count) ** 2 == count


def _choose_image_end(table: Table, indices: list[int]) -> list[int]:
    """Return the end column that is not a corner pixel, if that is evident. A corner mostly equals its neighbor."""
    first_mismatch, last_mismatch = (
        np.mean(_convert_to_floats(table.columns[indices[end]]) != _convert_to_floats(table.columns[indices[neighbor]]))
        for end, neighbor in ((0, 1), (-1, -2))
    )
    if abs(first_mismatch - last_mismatch) < _CONFIG.min_mismatch_margin:
        return []
    return [indices[0] if first_mismatch > last_mismatch else indices[-1]]


def _find_one_hot_end(table: Table, indices: list[int], class_count: int) -> list[int]:
    """Return the last or first `class_count` columns if they are one-hot, as in the Semeion digits."""
    if class_count < 2:
        return []
    for block in (indices[-class_count:], indices[:class_count]):
        if _is_one_hot(table, block):
            return block
    return []


def _is_one_hot(table: Table, indices: list[int]) -> bool:
    return bool(find_one_hot_rows(np.column_stack([_convert_to_floats(table.columns[i]) for i in indices])).all())


def _convert_to_floats(cells: Array) -> Array:
    return np.asarray(pd.to_numeric(cells, errors="coerce"), float)


def _is_text(cells: Array) -> bool:
    return cells.dtype == object and any(parse_number(value) is None for value in pd.unique(cells[:1000]))


def _count_classes(cells: Array, max_count: int | None = None) -> int:
    """Return the number of distinct values if they could be classes, and otherwise 0.

    Classes are text or whole numbers, and there are at most `max_count`, by default half as many as rows.
    """
    values = pd.Series(cells).dropna().unique()
    if not 2 <= len(values) <= min(max_count or max(len(cells) // 2, _CONFIG.few_classes), limits.MAX_CLASSES):
        return 0
    numbers = [number for number in map(parse_number, values.tolist()) if number and not number.is_missing]
    has_fractions = not all(any(value.is_integer() for value in number.values.values()) for number in numbers)
    return 0 if has_fractions else len(values)
