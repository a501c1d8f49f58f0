"""The recognized text in large type, with the selected row emphasized."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import ALIGN_LEFT, draw_elided_text, draw_text, open_painter, scale_font

_MAX_FONT_FACTOR = 3.4
_OTHER_ROW_FONT_FACTOR = 1.2
_MAX_ROW_COUNT = 3


class Span(NamedTuple):
    text: str
    color_name: str = "text"  # An attribute of `Colors`.


type Line = tuple[Span, ...]


class ResultText(QWidget):
    """It is painted, unlike a label, so that a new result never makes Qt lay out the window again."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Result")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.lines: Sequence[Line] = ()
        self.detail = ""
        self._selected_index = 0

    @property
    def text(self) -> str:
        return "\n".join(map(_join_spans, self.lines))

    def set_lines(self, lines: Sequence[Line], selected_index: int, detail: str) -> None:
        if (lines, selected_index, detail) != (self.lines, self._selected_index, self.detail):
            self.lines, self._selected_index, self.detail = lines, selected_index, detail
            self.setAccessibleDescription(f"{self.text} {detail}".strip())
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(7 * self.fontMetrics().height(), 5 * self.fontMetrics().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        colors, line_height = get_colors(), self.fontMetrics().height()
        other_height = round(_OTHER_ROW_FONT_FACTOR * line_height)
        first = max(min(self._selected_index - 1, len(self.lines) - _MAX_ROW_COUNT), 0)
        indices = range(first, min(first + _MAX_ROW_COUNT, len(self.lines)))
        selected_height = self.height() - line_height - other_height * (len(indices) - 1)
        with open_painter(self) as painter:
            if not self.lines:
                draw_elided_text(painter, QRectF(self.rect()), "The result appears here", colors.muted, ALIGN_LEFT)
            detail_area = QRectF(0, self.height() - line_height, self.width(), line_height)
            draw_elided_text(painter, detail_area, self.detail, colors.muted, ALIGN_LEFT)
            top = 0
            for index in indices:
                is_selected = index == self._selected_index
                area = QRectF(0, top, self.width(), selected_height if is_selected else other_height)
                if is_selected:
                    self._paint_selected_line(painter, area, self.lines[index])
                else:
                    painter.setFont(scale_font(self.font(), _OTHER_ROW_FONT_FACTOR))
                    draw_elided_text(painter, area, _join_spans(self.lines[index]), colors.muted, ALIGN_LEFT)
                top += round(area.height())

    def _paint_selected_line(self, painter: QPainter, area: QRectF, line: Line) -> None:
        size = QFontMetricsF(scale_font(self.font(), 1, bold=True)).size(0, _join_spans(line))
        factor = min(0.92 * area.width() / max(size.width(), 1), area.height() / size.height(), _MAX_FONT_FACTOR)
        font = scale_font(self.font(), max(round(factor, 1), 1), bold=True)
        metrics, remaining = QFontMetricsF(font), QRectF(area)
        painter.setFont(font)
        for text, color_name in line:
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, remaining.width())
            draw_text(painter, remaining, elided, getattr(get_colors(), color_name), ALIGN_LEFT)
            if elided != text:
                break
            remaining.setLeft(remaining.left() + metrics.horizontalAdvance(text))


def _join_spans(line: Line) -> str:
    return "".join(span.text for span in line)
