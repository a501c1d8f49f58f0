"""A table as it was read: names and cells, before any column has a role."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from trainer.arrays import Array
from trainer.data.examples import check_shape_limits
from trainer.data.options import DecimalMark

_INDEX_COLUMN_NAME = re.compile(r"|id|unnamed: \d+(\.\d+)?")
_MIN_NUMBERED_ROWS = 30  # In a shorter table, consecutive integers may be data, or one example of each class.


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of cells.

    Attributes:
        source: The name to use in messages.
        header: The column names as written. Empty if there are none.
        columns: One 1D array per column: numeric, or of dtype object if any cell is text. NaN is an empty cell.
        describe_row: Returns a row's location for messages, such as `file:line`, given its index.
        separator: The delimiter of the file, which hints at its decimal mark.
        decimal_mark: The decimal mark, if it is already known.
        directory: The directory that file names in the cells are relative to.
        notes: Sentences that tell the user what was left out.
    """

    source: str
    header: tuple[str, ...]
    columns: list[Array]
    describe_row: Callable[[int], str]
    separator: str = ","
    decimal_mark: DecimalMark | None = None
    directory: Path = Path()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_data_frame(cls, frame: pd.DataFrame, source: str) -> Self:
        """Return the columns of `frame`, without its index. Its default column numbers are not names."""
        check_shape_limits(frame.shape, source)
        has_names = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        header = tuple(map(str, frame.columns)) if has_names else ()
        return cls(source, header, [extract_cells(column) for _, column in frame.items()], _number_rows(source))

    @classmethod
    def from_array(cls, values: Array, source: str) -> Self:
        """Return the columns of a 2D array."""
        check_shape_limits(values.shape, source)
        columns = values.T.astype(object) if values.dtype.kind == "U" else values.T
        return cls(source, (), list(columns), _number_rows(source))

    @property
    def row_count(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The header in the form in which names are compared."""
        return tuple(map(normalize_name, self.header))

    @cached_property
    def data_indices(self) -> list[int]:
        """The indices of the columns other than those that are unnamed or called `id`, which number the rows."""
        if not self.header:
            return list(range(len(self.columns)))
        return [index for index, name in enumerate(self.names) if not _INDEX_COLUMN_NAME.fullmatch(name)]

    @property
    def has_row_numbers(self) -> bool:
        """Whether the first column counts the rows from 0 or from 1. Of only two columns, one must be the input."""
        if self.row_count < _MIN_NUMBERED_ROWS or len(self.columns) <= 2:
            return False
        return any(np.array_equal(self.columns[0], np.arange(self.row_count) + start) for start in (0, 1))

    def describe_column(self, index: int) -> str:
        """Return a column's name in quotes, or else its number, for messages."""
        return repr(self.header[index].strip()) if self.header and self.names[index] else str(index + 1)

    def describe_cell(self, row_index: int, column_index: int) -> str:
        """Return a cell's location for messages."""
        return f"{self.describe_row(row_index)}, column {self.describe_column(column_index)}"

    def get_column_option(self, index: int) -> str:
        """Return the value of `LoadOptions.label_column` that selects a column."""
        if self.header and self.names[index]:
            return self.header[index].strip()
        return {0: "first", len(self.columns) - 1: "last"}.get(index, str(index + 1))

    def find_numbered_columns(self, indices: Iterable[int]) -> list[int]:
        """Return the largest group among `indices` whose names differ only in numbers, in the order of those.

        So `pixel0, pixel1, pixel10, ...` are sorted, and so are `1x1, 1x10, ...`. Names such as `x0y0, x1y0, ...`,
        whose first number varies fastest, are already in order.
        """
        groups: defaultdict[str, list[int]] = defaultdict(list)
        for index in indices if self.header else ():
            groups[re.sub(r"\d{1,9}", "0", self.names[index])].append(index)
        group = max(groups.values(), key=len, default=[])
        numbers = {index: [int(number) for number in re.findall(r"\d{1,9}", self.names[index])] for index in group}
        if group == sorted(group, key=lambda index: numbers[index][::-1]):
            return group
        return sorted(group, key=numbers.__getitem__)


def normalize_name(name: str) -> str:
    """Return a column name without surrounding spaces, in lowercase and in composed Unicode form."""
    return unicodedata.normalize("NFC", name).strip().lower()


def extract_cells(column: pd.Series) -> Array:
    """Return a pandas column as one of `Table.columns`."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "buif":
        return column.to_numpy()
    return column.to_numpy(object, na_value=np.nan)


def _number_rows(source: str) -> Callable[[int], str]:
    return lambda row_index: f"{source}, row {row_index + 1:,}"
