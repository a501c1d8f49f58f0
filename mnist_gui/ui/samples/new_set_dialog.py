"""The dialog that creates a symbol set with its first classes."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from mnist_gui.ui.context import AppContext
from mnist_gui.ui.widgets.controls import create_button, create_label
from mnist_gui.ui.widgets.layouts import STRETCH, create_row


class NewSetDialog(QDialog):
    """It is accepted once the set has been stored. After an error it stays open, with the user's input."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._context = context
        self.setWindowTitle("New Symbol Set")
        self.name_field = QLineEdit(placeholderText="Shapes")
        self.name_field.setAccessibleName("Name")
        self.classes_field = QPlainTextEdit(tabChangesFocus=True, placeholderText="circle\nstar\n🙂")
        self.classes_field.setAccessibleName("Classes, one on each line")
        self.error_label = create_label(role="error", wrap=True)
        self.create_button = create_button("Create and draw", self._create_set, role="primary")
        self.create_button.setDefault(True)
        self.cancel_button = create_button("Cancel", self.reject)
        self.cancel_button.setAutoDefault(True)  # While it has the focus, Enter cancels.
        layout = QFormLayout(self, rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.addRow("&Name", self.name_field)
        layout.addRow("&Classes, one on each line: letters, words or emoji", self.classes_field)
        layout.addRow(self.error_label)
        layout.addRow(create_row(STRETCH, self.cancel_button, self.create_button))

    def _create_set(self) -> None:
        labels = [line for line in self.classes_field.toPlainText().splitlines() if line.strip()]
        if not labels and self.name_field.hasFocus():  # Enter in the first field.
            self.classes_field.setFocus()
        elif len(labels) < 2:
            self.error_label.setText("Enter at least two classes, each on a line of its own.")
        else:
            self._context.samples.create_set(self.name_field.text(), labels, self.accept, self._show_error)

    def _show_error(self, error: BaseException) -> None:
        self.error_label.setText(self._context.notifier.format_error(error))
