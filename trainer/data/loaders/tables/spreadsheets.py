"""Read Excel and OpenDocument workbooks."""

import csv
import io
import zipfile
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from trainer import limits
from trainer.data.examples import check_shape_limits
from trainer.data.loaders.tables.delimited import parse_table
from trainer.data.loaders.tables.table import Table
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError


def read_spreadsheet(path: Path, options: LoadOptions, schema: InputSchema | None) -> Table:
    """Read the sheet with the most cells. It is converted to CSV, so that both formats follow the same rules.

    Raises:
        InputError: The workbook is damaged or protected, the sheet is not a table, or a limit is exceeded.
    """
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                byte_count = sum(member.file_size for member in archive.infolist())
            limits.check_limit(byte_count, limits.MAX_DATA_BYTES, "bytes", path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet_names = workbook.sheet_names
            sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in sheet_names)
            sheet = max(sheets, key=_count_cells)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable workbook ({error}); save it again as .xlsx or CSV.") from None
    check_shape_limits((sheet.height, sheet.width), path)

    first_row_index, _ = sheet.start or (0, 0)
    text = io.StringIO()
    text.write("\n" * first_row_index)  # Keeps the line numbers in messages equal to the row numbers.
    csv.writer(text).writerows(map(_format_cell, row) for row in sheet.to_python())
    table = parse_table(text.getvalue().encode(), path, options, schema, separator=",")
    if len(sheet_names) > 1:
        return replace(table, notes=(f"Used the largest sheet, {sheet.name!r}.", *table.notes))
    return table


def _count_cells(sheet: CalamineSheet) -> int:
    return sheet.height * sheet.width


def _format_cell(cell: object) -> object:
    """A workbook stores each number as a float, so `7` would otherwise become `7.0`."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
