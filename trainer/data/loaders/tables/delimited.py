"""Read CSV and other delimited text. pandas parses the body; the `csv` module reads the head and locates errors."""

import csv
import io
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from trainer import limits
from trainer.arrays import Array
from trainer.data.examples import check_shape_limits
from trainer.data.loaders.tables.label_columns import LABEL_NAMES
from trainer.data.loaders.tables.layout import Layout, Row, find_layout
from trainer.data.loaders.tables.numbers import find_implied_marks, get_mark_character, parse_number
from trainer.data.loaders.tables.table import Table, extract_cells, normalize_name
from trainer.data.options import DecimalMark, LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError
from trainer.files import open_decompressed
from trainer.formatting import format_count

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Those that Excel saves.
_HEAD_ROWS = 50  # The header must be among this many rows.
_MIN_HEAD_ROWS = 4
_HEAD_CELLS = 10_000  # A wide table's head is cut short after this many cells.
_NON_INPUT_COLUMNS = 2  # A label and a row number do not count against the limits.
_READ_BYTES = 1 << 22
_BLOCK_BYTES = 1 << 24
_MAX_THREADS = 4  # Each holds a parsed block, of about ten times its bytes.
_NO_DECIMAL_MARK = "\x1f"  # Makes pandas leave each number with a point or a comma as text.


def read_text_table(path: Path, options: LoadOptions, schema: InputSchema | None) -> Table:
    """Read a delimited text file, plain or gzipped.

    Raises:
        InputError: The file is not a table, a row has too few or too many cells, or a limit is exceeded.
    """
    content = _read_content(path)
    # With a sample of one character, the first encoding that decodes the whole file wins, whatever its language.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text; save it again as UTF-8.")
    if match.encoding != "utf_8":
        content = match.output()
    del match  # It holds a decoded copy of the text.
    return parse_table(content, path, options, schema)


def parse_table(
    content: bytes, path: Path, options: LoadOptions, schema: InputSchema | None, separator: str | None = None
) -> Table:
    """Parse delimited UTF-8 text that came from `path`. The separator is detected unless it is given."""
    text = _DelimitedText(content, str(path), separator or _detect_separator(content))
    if not (head := text.read_head()):
        raise InputError(f"{path} is empty, so it is not a table.")
    if "\0" in "".join(head[0].cells).rstrip("\0"):
        raise InputError(f"{path} holds NUL characters, so it is not a table; save it again as UTF-8.")
    layout = find_layout(head, text.source, options, schema)
    if not layout.data_rows:
        raise InputError(f"{path} has no rows of data.")
    width = _measure_width(layout)
    check_shape_limits((1, width - _NON_INPUT_COLUMNS), path)
    start_line = max((row.line_number for row in head if row.line_number < layout.data_rows[0].line_number), default=0)
    body = _TableBody(text, start_line, width, _count_required_cells(layout, width))
    body.check_rows(layout.data_rows)

    text_indices = _find_text_columns(layout.header, options, schema)
    decimal_mark = options.decimal or _detect_decimal_mark(layout.data_rows, text_indices)
    columns = body.read_columns(max(len(row.cells) for row in layout.data_rows), text_indices, decimal_mark)
    while not layout.header and len(columns) > (schema.column_count if schema else 1) and pd.isna(columns[-1]).all():
        columns.pop()  # A separator at the end of each line.
    notes = _describe_layout(layout, options)
    return Table(
        text.source, tuple(layout.header), columns, body.describe_row, text.separator, decimal_mark, path.parent, notes
    )


@dataclass(frozen=True)
class _DelimitedText:
    content: bytes
    source: str
    separator: str

    def iterate_rows(self) -> Iterator[Row]:
        """Yield the rows that are not blank."""
        reader = csv.reader(_open_text(self.content), delimiter=self.separator, skipinitialspace=True)
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Row(reader.line_num, cells)
        except csv.Error as error:
            raise InputError(f"{self.source}:{reader.line_num} is not valid CSV ({error}).") from None

    def split_into_blocks(self, skipped_line_count: int, block_bytes: int) -> Iterator[slice]:
        """Yield ranges of about `block_bytes` that end at line ends, and cover all but the first lines."""
        lines = io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8", newline="")
        start = sum(len(line.encode()) for line in islice(lines, skipped_line_count))
        while start < len(self.content):
            end = self.content.find(b"\n", start + block_bytes) + 1 or len(self.content)
            yield slice(start, end)
            start = end

    def read_head(self) -> list[Row]:
        head, cell_count = [], 0
        for row in islice(self.iterate_rows(), _HEAD_ROWS):
            head.append(Row(row.line_number, [cell.strip() for cell in row.cells]))
            cell_count += len(row.cells)
            if cell_count > _HEAD_CELLS and len(head) >= _MIN_HEAD_ROWS:
                break
        return head


@dataclass(frozen=True)
class _TableBody:
    """The rows after line `start_line`. Each has from `required_count` to `width` cells, and then only empty ones."""

    text: _DelimitedText
    start_line: int
    width: int
    required_count: int

    def describe_row(self, row_index: int) -> str:
        return f"{self.text.source}:{next(islice(self._iterate_rows(), row_index, None)).line_number}"

    def check_rows(self, rows: Iterable[Row]) -> None:
        for line_number, cells in rows:
            if len(cells) < self.required_count or any(map(str.strip, cells[self.width :])):
                raise InputError(
                    f"{self.text.source}:{line_number} has {format_count(len(cells), 'cell')}, "
                    f"but the table has {format_count(self.width, 'column')}."
                )

    def read_columns(self, padded_width: int, text_indices: set[int], decimal_mark: DecimalMark | None) -> list[Array]:
        """Return `width` columns, without the blank rows. `padded_width` includes empty cells at the rows' ends."""
        column_count = max(padded_width, self.width)
        read_options = {
            "sep": self.text.separator,
            "names": range(column_count),
            "index_col": False,
            "converters": dict.fromkeys(text_indices, _convert_text_cell),  # Faster than `dtype` for a wide table.
            "decimal": get_mark_character(decimal_mark) if decimal_mark else _NO_DECIMAL_MARK,
            "keep_default_na": False,  # `NA` may be a label.
            "na_values": [""],
        }
        try:
            columns = self._parse_blocks(_BLOCK_BYTES, read_options)
        except pd.errors.ParserError, pd.errors.ParserWarning:
            # A row is wider than the head, which is valid if that is padding, or a block ended inside a quoted cell.
            self.check_rows(self._iterate_rows())
            try:
                columns = self._parse_blocks(len(self.text.content), read_options | {"usecols": range(column_count)})
            except pd.errors.ParserError:
                raise InputError(f"{self.text.source} is not valid CSV: a quote is never closed.") from None
        if not columns:
            raise InputError(f"{self.text.source} has no rows of data.")

        is_blank = np.ones(len(columns[0]), bool)
        for column in columns:
            if is_blank.any():
                is_blank[is_blank] = _find_blank_cells(column[is_blank])
        if is_blank.any():
            columns = [column[~is_blank] for column in columns]
        # pandas pads a short row with empty cells, so only a second pass can tell the two apart.
        may_have_short_rows = pd.isna(columns[self.required_count - 1]).any()
        if may_have_short_rows or not all(pd.isna(column).all() for column in columns[self.width :]):
            self.check_rows(self._iterate_rows())
        return columns[: self.width]

    def _iterate_rows(self) -> Iterator[Row]:
        return (row for row in self.text.iterate_rows() if row.line_number > self.start_line)

    def _parse_blocks(self, block_bytes: int, read_options: dict[str, Any]) -> list[Array]:
        """Parse blocks of whole lines on several threads. pandas does that itself only for a plain UTF-8 file."""

        def parse_block(block: slice) -> list[Array]:
            content = self.text.content[block]
            # `skipinitialspace` slows the parser by 40%, so it is set only where it has an effect.
            frame = pd.read_csv(io.BytesIO(content), skipinitialspace=b" " in content, **read_options)
            return [_downcast_cells(extract_cells(column)) for _, column in frame.items()]

        blocks, row_count = [], 0
        with (
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
            ThreadPoolExecutor(thread_count := min(os.process_cpu_count() or 1, _MAX_THREADS)) as pool,
        ):
            warnings.simplefilter("error", pd.errors.ParserWarning)  # It means that cells would be dropped.
            slices = self.text.split_into_blocks(self.start_line, block_bytes)
            for columns in pool.map(parse_block, slices, buffersize=2 * thread_count):
                if len(columns[0]):
                    blocks.append(columns)
                    row_count += len(columns[0])
                    check_shape_limits((row_count, self.width - _NON_INPUT_COLUMNS), self.text.source)
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _read_content(path: Path) -> bytes:
    """Read a file in chunks, so that one far beyond a limit is rejected before it fills the memory."""
    content, line_count, line_length = io.BytesIO(), 0, 0
    with open_decompressed(path) as file:
        while chunk := file.read(_READ_BYTES):
            content.write(chunk)
            line_count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))  # Faster than `count`.
            last_line_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            line_length = line_length + len(chunk) if last_line_end < 0 else len(chunk) - last_line_end
            limits.check_limit(line_length, limits.MAX_LINE_LENGTH, "characters in a line", path)
            limits.check_limit(line_count // 2 - _HEAD_ROWS, limits.MAX_ROWS, "rows", path)  # Half may be blank.
            limits.check_limit(content.tell(), limits.MAX_DATA_BYTES, "bytes", path)
    return content.getvalue()


def _open_text(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")


def _detect_separator(content: bytes) -> str:
    """Return the separator that splits the most lines into equally many cells."""
    lines = islice((line for line in _open_text(content) if line.strip()), _HEAD_ROWS)
    unquoted_lines = [re.sub(r'"[^"]*"', '""', line) for line in lines]

    def count_agreeing_lines(cell_counts: Iterable[int]) -> int:
        return max(Counter(count for count in cell_counts if count > 1).values(), default=0)

    # A comma loses a tie, since it may be a decimal mark.
    scores = {mark: count_agreeing_lines(line.count(mark) + 1 for line in unquoted_lines) for mark in "\t;|,"}
    separator = max(scores, key=scores.__getitem__)
    has_spaces = 2 * count_agreeing_lines(len(line.split()) for line in unquoted_lines) > len(unquoted_lines)
    return " " if has_spaces and 2 * scores[separator] < len(unquoted_lines) else separator


def _describe_layout(layout: Layout, options: LoadOptions) -> tuple[str, ...]:
    notes = []
    if layout.preamble:
        notes.append(f"Left out {format_count(len(layout.preamble), 'row')} above the table.")
    if options.header is None and "".join(layout.header).isdigit():
        notes.append("Took the first row for column numbers; if it is data, pass --no-header.")
    return tuple(notes)


def _measure_width(layout: Layout) -> int:
    if layout.header:
        return len(layout.header)
    [(width, _)] = Counter(len(row.cells) for row in layout.data_rows).most_common(1)
    return width


def _count_required_cells(layout: Layout, width: int) -> int:
    """Return the number of cells up to the last column that has a name or, without a header, a value."""
    rows = [layout.header] if layout.header else [row.cells[:width] for row in layout.data_rows]
    return next((count for count in range(width, 0, -1) if any(any(row[count - 1 : count]) for row in rows)), 1)


def _find_text_columns(header: list[str], options: LoadOptions, schema: InputSchema | None) -> set[int]:
    """Return the indices of the columns whose spelling matters, so that `007` or `true` stays as it is."""
    text_names = {*LABEL_NAMES, normalize_name(options.label_column or "")} - {"", "y"}
    if schema and (model_names := schema.preprocessing.columns):
        text_names |= {model_names[index] for index in schema.preprocessing.categories}
    return {index for index, name in enumerate(header) if normalize_name(name) in text_names}


def _detect_decimal_mark(rows: Iterable[Row], text_indices: set[int]) -> DecimalMark | None:
    """Return the decimal mark if the first rows are unambiguous, which lets pandas parse the fractions."""
    cells = {cell for row in rows for index, cell in enumerate(row.cells) if index not in text_indices}
    marks = find_implied_marks(map(parse_number, cells))
    return marks.pop() if len(marks) == 1 else None


def _convert_text_cell(cell: str) -> str | float:
    return sys.intern(cell) if cell else np.nan


def _find_blank_cells(cells: Array) -> Array:
    if cells.dtype != object:
        return np.asarray(pd.isna(cells))
    return np.array([not cell.strip() if isinstance(cell, str) else pd.isna(cell) for cell in cells], bool)


def _downcast_cells(cells: Array) -> Array:
    """Store pixel values in one byte each instead of eight."""
    is_bytes = cells.dtype.kind == "i" and cells.size and cells.min() >= 0 and cells.max() <= np.iinfo(np.uint8).max
    return cells.astype(np.uint8) if is_bytes else cells
