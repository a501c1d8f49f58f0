"""A short confirmation that disappears by itself."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QLabel, QWidget

_DURATION_MS = 5000
_MAX_WIDTH_FRACTION = 0.95  # Of the parent's width.


class Toast(QLabel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "toast")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._parent = parent
        self._timer = QTimer(self, singleShot=True, interval=_DURATION_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setWordWrap(False)
        self.setMinimumSize(0, 0)
        width = min(self.sizeHint().width() + 2, int(_MAX_WIDTH_FRACTION * self._parent.width()))
        self.setWordWrap(True)
        self.setFixedSize(width, self.heightForWidth(width))
        self.show()
        self._timer.start()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
