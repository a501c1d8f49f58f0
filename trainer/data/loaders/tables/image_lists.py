"""Tables that list image files, such as `filename,label`."""

from collections import defaultdict
from functools import cache
from pathlib import Path, PurePosixPath

from trainer.data.loaders.formats import iterate_files
from trainer.data.loaders.tables.table import Table
from trainer.errors import InputError
lazy from trainer.ink.image_decoding import IMAGE_SUFFIXES

_MAX_SEARCH_DEPTH = 4


def is_image_name(cell: object) -> bool:
    """Return whether a cell ends in an image file's suffix."""
    suffix = PurePosixPath(cell.strip()).suffix.lower() if isinstance(cell, str) else ""
    return suffix[1:].isalpha() and suffix in IMAGE_SUFFIXES


def find_image_column(table: Table) -> int | None:
    """Return the index of the first column that starts with an image file's name."""
    return next((index for index, cells in enumerate(table.columns) if len(cells) and is_image_name(cells[0])), None)


def resolve_image_paths(table: Table, column_index: int) -> list[Path]:
    """Return the file that each cell names: relative to the table, or else the only match in a subdirectory.

    Raises:
        InputError: A cell names no file, or several.
    """

    @cache
    def index_files() -> dict[str, list[Path]]:
        paths_by_name = defaultdict(list)
        for path in iterate_files(table.directory, _MAX_SEARCH_DEPTH):
            paths_by_name[path.name].append(path)
        return paths_by_name

    paths = []
    for row_index, cell in enumerate(table.columns[column_index]):
        name = PurePosixPath(str(cell).strip().replace("\\", "/"))
        matches = [table.directory / name]
        if not matches[0].is_file():
            matches = _narrow_matches(index_files().get(name.name, []), name, Path(table.source).stem)
        if len(matches) != 1:
            problem = f"matches {len(matches)} files; give its directory too" if matches else "does not exist"
            raise InputError(f"{table.describe_cell(row_index, column_index)}: the image {str(name)!r} {problem}.")
        paths.append(matches[0])
    return paths


def _narrow_matches(paths: list[Path], name: PurePosixPath, table_name: str) -> list[Path]:
    """Keep the files in the directory that the cell names. Among several, `train.csv` refers to those in `train`."""
    if name.parent.name:
        paths = [path for path in paths if path.parent.name == name.parent.name]
    return [path for path in paths if table_name.lower() in map(str.lower, path.parent.parts)] or paths
