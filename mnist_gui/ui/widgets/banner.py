"""A tinted strip with a message and a few buttons."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from mnist_gui.ui.widgets.controls import create_label
from mnist_gui.ui.widgets.layouts import create_row


class Banner(QFrame):
    def __init__(self, *buttons: QWidget, is_warning: bool = False) -> None:
        super().__init__()
        self.hide()
        self.setProperty("role", "warning" if is_warning else "banner")
        self.label = create_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.label.setMinimumWidth(1)  # A long path would otherwise widen the window.
        layout = create_row((self.label, 1), *buttons, spacing=6)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)  # It may lie on the canvas.
        self.setCursor(Qt.CursorShape.ArrowCursor)

    def set_text(self, text: str) -> None:
        """Show `text`, or hide the banner if it is empty."""
        self.label.setText(text)
        self.setVisible(bool(text))
