"""A label that never widens its layout."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.controls import format_tooltip
from mnist_gui.ui.widgets.painting import ALIGN_LEFT, draw_elided_text, open_painter

_MAX_ERROR_LINE_COUNT = 5


class ElidedLabel(QWidget):
    """Muted plain text, wrapped onto at most `max_line_count` lines. The tooltip has all of it."""

    def __init__(self, max_line_count: int = 1) -> None:
        super().__init__()
        self.is_error = False
        self._max_line_count = max_line_count
        self._text = ""
        self._lines = [""]
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, *, is_error: bool = False) -> None:
        """An error has the warning color, and may take more lines."""
        if (text, is_error) != (self._text, self.is_error):
            self._text, self.is_error = text, is_error
            self.setToolTip(format_tooltip(text))
            self.setAccessibleName(text)
            self._wrap_text()

    def sizeHint(self) -> QSize:
        return QSize(0, len(self._lines) * self.fontMetrics().height())

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._wrap_text()

    def paintEvent(self, _event: QPaintEvent) -> None:
        color, height = get_colors().warning if self.is_error else get_colors().muted, self.fontMetrics().height()
        with open_painter(self) as painter:
            for index, line in enumerate(self._lines):
                draw_elided_text(painter, QRectF(0, index * height, self.width(), height), line, color, ALIGN_LEFT)

    def _wrap_text(self) -> None:
        max_count, previous_count = _MAX_ERROR_LINE_COUNT if self.is_error else self._max_line_count, len(self._lines)
        self._lines = [""]
        for word in self._text.split(" "):
            extended = f"{self._lines[-1]} {word}" if self._lines[-1] else word
            is_too_wide = extended != word and self.fontMetrics().horizontalAdvance(extended) > self.width()
            if is_too_wide and len(self._lines) < max_count:
                self._lines.append(word)
            else:
                self._lines[-1] = extended
        if len(self._lines) != previous_count:
            self.updateGeometry()
        self.update()
