"""A quick look at the data that the user has chosen, before a run loads it."""

from pathlib import Path
from typing import NamedTuple

from trainer.data.loaders.arrays import find_numpy_files
from trainer.data.loaders.formats import FileFormat, detect_format
from trainer.data.loaders.idx import find_idx_files
from trainer.data.loaders.sources import list_label_columns
from trainer.data.options import LoadOptions


class DataSummary(NamedTuple):
    is_ink: bool  # Drawings or image files, for which the recipe for a few examples is the default.
    label_candidates: tuple[str, ...]  # Empty unless the data is a table.
    label_column: str | None  # None if the user must choose one of the candidates.


def summarize_data(path: Path, options: LoadOptions) -> DataSummary:
    """Return what kind of data is at `path`. Raise InputError if its format is not supported or it is invalid."""
    if path.is_dir():
        is_ink = not (find_idx_files(path) or find_numpy_files(path))
    else:
        is_ink = detect_format(path) in (FileFormat.DRAWINGS, FileFormat.IMAGE)
    return DataSummary(is_ink, *list_label_columns(path, options))
