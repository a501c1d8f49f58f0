"""Small dialogs. They are window-modal, and return at once."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox, QWidget


def ask_for_text(parent: QWidget, title: str, text: str, on_accepted: Callable[[str], object]) -> None:
    """Ask for a name, which starts as `text`."""
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText("Name")
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(on_accepted)
    dialog.open()


def show_information(parent: QWidget, title: str, text: str) -> None:
    dialog = QMessageBox(QMessageBox.Icon.NoIcon, title, "", QMessageBox.StandardButton.Ok, parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setText(text)
    dialog.open()
