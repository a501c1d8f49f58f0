"""Convert a table's input columns to numbers. A text column becomes indices into its distinct values."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from trainer.arrays import Array
from trainer.data.loaders.tables.numbers import ParsedNumber, parse_number
from trainer.data.loaders.tables.table import Table
from trainer.data.options import DecimalMark
from trainer.errors import InputError
from trainer.label_set import get_class_key, normalize_label

_MAX_MAGNITUDE = float(np.finfo(np.float32).max)
_PLACEHOLDER = re.compile(r"[-–—.]{1,3}|none|unknown|missing", re.IGNORECASE)
_FORMULA_ERRORS = ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?")
_THREE_DIGITS = re.compile(r"[-+]?\d{1,3}")


@dataclass(frozen=True)
class TextColumnConfig:
    """When a column with text is not a numeric one with a mistake. Chosen on common tutorial tables."""

    min_text_fraction: float = 0.1  # Text in fewer cells is a mistake...
    max_coded_values: int = 10  # ...unless it recurs among this few distinct values, as `3+` does among 0, 1 and 2.
    min_repeat_count: int = 3


_CONFIG = TextColumnConfig()


class Feature(NamedTuple):
    """A converted column: its index in the table, its values with NaN for an empty cell, and its categories if text."""

    column_index: int
    values: Array
    categories: tuple[str, ...] | None = None


class _ParsedColumn(NamedTuple):
    """A column with text, parsed once per distinct cell. `codes` gives each row's index into `cells` and `numbers`."""

    column_index: int
    codes: Array
    cells: list[object]
    numbers: list[ParsedNumber | None]

    def find_first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def convert_features(table: Table, indices: Sequence[int], text_indices: set[int] | None) -> list[Feature]:
    """Convert the columns at `indices`.

    Args:
        table: The table.
        indices: The input columns.
        text_indices: The columns that a trained model takes as text. None infers them from the cells.

    Raises:
        InputError: A cell of a numeric column is text or infinite, or the decimal mark is ambiguous.
    """
    features, numeric_columns = {}, []
    for index in indices:
        cells = table.columns[index]
        is_text = text_indices is not None and index in text_indices
        if cells.dtype != object and not is_text:
            features[index] = Feature(index, cells)
            continue
        codes, distinct_cells = pd.factorize(cells, use_na_sentinel=False)
        column = _ParsedColumn(index, codes, distinct_cells.tolist(), list(map(parse_number, distinct_cells.tolist())))
        if is_text or (text_indices is None and _is_text_column(column)):
            features[index] = _encode_categories(column)
        else:
            numeric_columns.append(_clear_placeholders(column))

    decimal_mark = table.decimal_mark or _infer_decimal_mark(table, numeric_columns)
    for column in numeric_columns:
        features[column.column_index] = _convert_numbers(table, column, decimal_mark)
    for index, values, _ in features.values():
        if values.dtype.kind == "f" and (is_too_large := np.abs(values) > np.float64(_MAX_MAGNITUDE)).any():
            location = table.describe_cell(int(is_too_large.argmax()), index)
            raise InputError(f"{location}: the value is infinite or too large.")
    return [features[index] for index in indices]


def _clear_placeholders(column: _ParsedColumn) -> _ParsedColumn:
    """Make cells such as `-` and `None` empty."""
    numbers = [
        parse_number("") if number is None and _PLACEHOLDER.fullmatch(str(cell).strip()) else number
        for cell, number in zip(column.cells, column.numbers, strict=True)
    ]
    return column._replace(numbers=numbers)


def _is_text_column(column: _ParsedColumn) -> bool:
    """Return whether a column holds categories or free text, rather than numbers with gaps or mistakes."""
    text_count, _ = _count_cells(column)
    if len(column.cells) <= _CONFIG.max_coded_values and text_count >= _CONFIG.min_repeat_count:
        return True
    text_count, number_count = _count_cells(_clear_placeholders(column))
    if text_count >= number_count:
        return bool(text_count)
    return text_count > max(_CONFIG.min_text_fraction * (text_count + number_count), 1)


def _count_cells(column: _ParsedColumn) -> tuple[int, int]:
    """Return how many cells hold text, and how many hold numbers. A spreadsheet's formula error is neither."""
    counts, cells = np.bincount(column.codes), zip(column.cells, column.numbers, strict=True)
    is_text = [number is None and cell not in _FORMULA_ERRORS for cell, number in cells]
    is_number = [number is not None and not number.is_missing for number in column.numbers]
    return int(counts[is_text].sum()), int(counts[is_number].sum())


def _encode_categories(column: _ParsedColumn) -> Feature:
    """Encode text, with the rules of labels: `Male` and `male` are one category, as are `3` and `3.0`."""
    keys = [
        None if number and number.is_missing else get_class_key(normalize_label(cell))
        for cell, number in zip(column.cells, column.numbers, strict=True)
    ]
    categories = tuple(sorted({key for key in keys if key is not None}))
    category_indices: dict[str | None, int] = {key: index for index, key in enumerate(categories)}
    values = np.array([category_indices.get(key, math.nan) for key in keys], float)[column.codes]
    return Feature(column.column_index, values, categories)


def _infer_decimal_mark(table: Table, columns: Sequence[_ParsedColumn]) -> DecimalMark:
    """Return the mark that some cell implies. Without one, a cell such as `1.000` is resolved by the separator."""
    ambiguous_cells = []
    for column in columns:
        for code, number in enumerate(column.numbers):
            if number and number.implied_mark:
                return number.implied_mark
            if number and number.is_ambiguous:
                ambiguous_cells.append((column, code))

    has_commas = any("," in str(column.cells[code]) for column, code in ambiguous_cells)
    for column, code in ambiguous_cells:
        cell = str(column.cells[code]).strip()
        if "," in cell:
            is_decimal = table.separator == ";"  # The separator of locales that have a decimal comma.
        elif table.separator == ";" or has_commas:
            is_decimal = False
        else:  # `1.000` beside `980` is suspect, unless the comma separates cells and so cannot mark decimals.
            is_decimal = table.separator == "," or not _has_small_integers(column)
        if not is_decimal:
            raise InputError(
                f"{table.describe_cell(column.find_first_row(code), column.column_index)}: "
                f"the {'comma' if ',' in cell else 'point'} in {cell!r} may mark decimals or thousands; "
                "name the decimal mark with --decimal point or --decimal comma."
            )
    return "comma" if has_commas else "point"


def _has_small_integers(column: _ParsedColumn) -> bool:
    return any(_THREE_DIGITS.fullmatch(str(cell).strip()) for cell in column.cells)


def _convert_numbers(table: Table, column: _ParsedColumn, decimal_mark: DecimalMark) -> Feature:
    values = []
    first_unit = next((number.unit for number in column.numbers if number and not number.is_missing), "")
    for code, (cell, number) in enumerate(zip(column.cells, column.numbers, strict=True)):
        if number is None:
            problem = "is not a number"
        elif decimal_mark not in number.values:
            problem = f"is not a number with a decimal {decimal_mark}, as the others are"
        elif number.unit != first_unit and not number.is_missing:
            problem = "has another unit than the cells above it"
        else:
            values.append(number.values[decimal_mark])
            continue
        location = table.describe_cell(column.find_first_row(code), column.column_index)
        raise InputError(f"{location}: {str(cell).strip()!r} {problem}.")
    return Feature(column.column_index, np.array(values, float)[column.codes])
