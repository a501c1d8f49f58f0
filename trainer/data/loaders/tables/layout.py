"""Find a table's header and first data row among the first rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from trainer.data.loaders.tables.image_lists import is_image_name
from trainer.data.loaders.tables.label_columns import LABEL_NAMES, PREFERRED_LABEL_NAME
from trainer.data.loaders.tables.numbers import parse_number
from trainer.data.loaders.tables.table import normalize_name
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError

_MIN_UNAMBIGUOUS_RUN = 8  # Data hardly ever starts with a row of this many consecutive integers.
_RENAMED_ZEROS = {f"0.{number}" for number in range(1, 12)}
_INTEGER = re.compile(r"\d{1,9}", re.ASCII)


class Row(NamedTuple):
    """A row that is not blank: the number of its last line, from 1, and its cells without surrounding spaces."""

    line_number: int
    cells: list[str]


class Layout(NamedTuple):
    """The header's cells, which are none if there is no header, the rows above the table, and the first data rows."""

    header: list[str]
    preamble: Sequence[Row]
    data_rows: Sequence[Row]


def find_layout(head: Sequence[Row], source: str, options: LoadOptions, schema: InputSchema | None) -> Layout:
    """Divide the first rows of a file into a preamble, such as a title, the header, and data.

    Raises:
        InputError: It is ambiguous whether the first row is a header.
    """
    if options.header is None and len(head) > 1 and _is_false_header(head[0].cells, head[1].cells):
        return Layout([], head[:1], head[1:])
    widths = Counter(len(row.cells) for row in reversed(head[len(head) // 2 :]))
    [(width, _)] = widths.most_common(1)
    header_index = None if options.header is False else _find_named_header(head, schema)
    if header_index is None:
        is_number = cache(_is_number)  # Wide tables repeat a few values many times.
        kinds = [[is_number(cell) if cell else None for cell in row.cells] for row in head]
        start = next((index for index, row in enumerate(head) if not _is_preamble(row, kinds[index], width)), 0)
        if options.header is not False:
            header_index = _find_text_header(head, kinds, start, width)
        if header_index is None:
            has_header = _is_header(head[start:], kinds[start:], source) if options.header is None else options.header
            if not has_header:
                return Layout([], head[:start], head[start:])
            header_index = start
    first_name, *other_names = head[header_index].cells
    header = [first_name.removeprefix("# "), *other_names]  # `numpy.savetxt` writes its header as a comment.
    return Layout(header, head[:header_index], head[header_index + 1 :])


def _is_false_header(cells: list[str], next_cells: list[str]) -> bool:
    """Return whether a first row is neither names nor data.

    It is either a row of pixels that pandas took for names and made unique, as `5,0,0.1,0.2,...`, or the counts and
    class names with which scikit-learn and TensorFlow start a file, as `150,4,setosa,versicolor,virginica`.
    """
    if set(cells) >= _RENAMED_ZEROS and len(set(cells)) == len(cells):
        return len(set(next_cells)) < len(cells) / 2
    counts, class_names = cells[:2], cells[2:]
    return (
        len(class_names) > 1
        and all(map(_INTEGER.fullmatch, counts))
        and int(counts[1]) == len(cells) - 1
        and not any(map(_is_number, class_names))
        and all(map(_is_number, next_cells))
    )


def _find_named_header(head: Sequence[Row], schema: InputSchema | None) -> int | None:
    """Return the index of the first row with a `label` cell, or with all of the model's column names."""
    model_names = schema.preprocessing.columns if schema else ()
    has_numeric_names = all(map(_is_number, model_names))
    for index, row in enumerate(head):
        names = list(map(normalize_name, row.cells))
        if has_numeric_names:  # Data could have the same values, so only a first row that starts with them counts.
            has_model_names = index == 0 and tuple(filter(None, names))[: len(model_names)] == model_names
        else:
            has_model_names = set(model_names) <= set(names)
        if PREFERRED_LABEL_NAME in names or (model_names and has_model_names):
            return index
    return None


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None


def _is_preamble(row: Row, kinds: list[bool | None], width: int) -> bool:
    """Return whether a row is a title or a comment. A row of mostly numbers never is, however incomplete."""
    text_count = kinds.count(False)
    if not text_count or (len(row.cells) >= width and kinds.count(None) < width - 1):
        return False
    if len(row.cells) < width:
        return text_count >= kinds.count(True)
    return width > 1 and kinds[0] is False  # A spreadsheet pads a title with empty cells.


def _find_text_header(head: Sequence[Row], kinds: list[list[bool | None]], start: int, width: int) -> int | None:
    """Return the index of the row that has text above the numeric columns, if there is one before the data."""
    body = [row_kinds for row_kinds in kinds[max(len(kinds) // 2, start) :] if len(row_kinds) >= width]
    numeric_indices = [
        index
        for index, column in enumerate(zip(*body, strict=False))
        if column.count(True) > column.count(False) and index < width
    ]
    text_counts = {}
    for row_index in range(start, len(head)):
        row_kinds = [kinds[row_index][index] for index in numeric_indices if index < len(kinds[row_index])]
        if _has_recurring_text(head[row_index:], kinds[row_index]):
            break
        text_count = row_kinds.count(False)
        if text_count and text_count >= row_kinds.count(True):
            text_counts[row_index] = text_count
        elif True in row_kinds:
            break
    # The first of equals is the header and the next holds units, except in one column, where the first is a title.
    order = reversed(text_counts) if width == 1 else iter(text_counts)
    return max(order, key=text_counts.__getitem__, default=None)


def _has_recurring_text(rows: Sequence[Row], first_kinds: list[bool | None]) -> bool:
    """Return whether each text in the first row recurs in its column, as a category does and a name does not."""
    first, *others = rows
    text_indices = [index for index, kind in enumerate(first_kinds) if kind is False]
    others = [row for row in others if row.cells != first.cells]
    return bool(text_indices) and all(
        any(first.cells[index] in row.cells[index : index + 1] for row in others) for index in text_indices
    )


def _is_header(rows: Sequence[Row], kinds: list[list[bool | None]], source: str) -> bool:
    """Decide on a first row that looks like those below it: it has numbers for names, or the table is all text."""
    first, *others = rows
    unique_texts = [
        cell
        for index, cell in enumerate(first.cells)
        if kinds[0][index] is False and not any(cell in row.cells[index : index + 1] for row in others)
    ]
    if any(normalize_name(cell) in LABEL_NAMES for cell in unique_texts):
        return True
    if True not in kinds[0]:
        return len(unique_texts) == kinds[0].count(False) and not any(map(is_image_name, first.cells))
    if len(unique_texts) < kinds[0].count(False) or (unique_texts and kinds[0].count(True) == 1):
        return False
    return _are_column_numbers(first, others, source)


def _are_column_numbers(first: Row, others: Sequence[Row], source: str) -> bool:
    """Return whether `first` is the header `0,1,2,...` that pandas writes for unnamed columns."""
    cells = [cell for cell in first.cells if cell and _is_number(cell)]
    if not all(map(_INTEGER.fullmatch, cells)):
        return False
    numbers = list(map(int, cells))
    if len(numbers) >= _MIN_UNAMBIGUOUS_RUN:
        return (
            min(numbers) <= 1 and _is_consecutive(cells) and not any(_is_consecutive(row.cells) for row in others[:1])
        )
    if numbers != list(range(len(numbers))) or not others:
        return False
    below = [cell for row in others for cell in row.cells if cell and _is_number(cell)]
    fraction_count = sum("." in cell or "," in cell for cell in below)
    has_index_column = not first.cells[0] and others[0].cells[0] == "0"
    if has_index_column or 2 * fraction_count > len(below):
        return True
    if len(numbers) == 1 or (len(numbers) == 2 and set(below) <= {"0", "1"}):
        return False
    raise InputError(
        f"{source}:{first.line_number} may be data or the column numbers that pandas writes; "
        "pass --header or --no-header."
    )


def _is_consecutive(cells: list[str]) -> bool:
    """Return whether the cells, but for one that may be a label, are consecutive integers in any order."""
    numbers = {int(cell) for cell in cells if _INTEGER.fullmatch(cell)}
    return sum(number + 1 in numbers for number in numbers) >= len(cells) - 2
