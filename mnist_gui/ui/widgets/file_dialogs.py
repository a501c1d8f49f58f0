"""File dialogs. Each returns None, or an empty list, if the user cancels."""

import re
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

INK_FILE_FILTER = (
    "Images and drawings (*.png *.jpg *.jpeg *.jfif *.webp *.gif *.tif *.tiff *.bmp *.avif *.heic *.heif"
    " *.jsonl *.ndjson *.json *.gz)"
)


def get_open_path(parent: QWidget, title: str, name_filter: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=f"{name_filter};;All files (*)")
    return Path(name) if name else None


def get_open_paths(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, filter=f"{name_filter};;All files (*)")
    return list(map(Path, names))


def get_directory_path(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def get_save_path(parent: QWidget, title: str, default_name: str) -> Path | None:
    """Ask for a file to write. The dialog adds the suffix itself, so that it can ask before replacing that file."""
    suffix = Path(default_name).suffix
    dialog = QFileDialog(parent, title, filter=f"*{suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(default_name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def create_file_name(title: str, suffix: str) -> str:
    """Return a file name for `title` that is valid on every system."""
    return (re.sub(r"\W+", "-", title).strip("-") or "untitled") + suffix
