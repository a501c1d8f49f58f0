"""The confusion matrix: a row for each true class, and a column for each predicted one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetricsF, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from mnist_gui.services.evaluation import CellSelection
from mnist_gui.ui.errors.texts import format_cell
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.controls import format_tooltip
from mnist_gui.ui.widgets.figures import Figure
from mnist_gui.ui.widgets.key_claims import claim_keys
from mnist_gui.ui.widgets.painting import (
    ALIGN_RIGHT,
    create_signed_image,
    draw_elided_text,
    draw_pixels,
    draw_rounded_rect,
    draw_text,
    open_painter,
    scale_font,
)
from trainer.arrays import Array

_ARROW_STEPS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_FONT_SCALE_RANGE = (0.62, 1.0)  # Below the smaller, cells have colors but no text.
_MAX_CELL_SIZE = (5.0, 3.0)  # In lines of text.
_MAX_EXPORT_SIDE = 2400


class _Geometry(NamedTuple):
    grid: QRectF
    cell: QSizeF
    name_width: float
    font: QFont  # For the names and the counts.
    has_text: bool

    def get_cell_rect(self, row: int, column: int) -> QRectF:
        offset = QPointF(column * self.cell.width(), row * self.cell.height())
        return QRectF(self.grid.topLeft() + offset, self.cell)


class ConfusionMatrix(QWidget):
    """A click or the arrow keys select a cell, or at the left edge a whole row. Escape selects every error."""

    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.TabFocus)
        self.classes: Sequence[str] = ()
        self.counts: Array = np.zeros((0, 0), int)
        self.selection = CellSelection()
        self._shades: Array = np.zeros((0, 0))
        self.setAccessibleName("Confusion matrix: rows are true classes, and columns are predictions")
        self.setMinimumSize(80, 80)
        claim_keys(self, Qt.Key.Key_Escape)

    def set_counts(self, classes: Sequence[str], counts: Array) -> None:
        self.classes, self.counts = classes, counts
        errors = counts - np.diag(counts.diagonal())
        self._shades = np.diag(0.22 * (counts.diagonal() > 0))
        self._shades -= (errors > 0) * (0.14 + 0.56 * (errors / max(errors.max(initial=0), 1)) ** 0.8)
        self.update()

    def set_selection(self, selection: CellSelection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.setAccessibleDescription(self._describe_cell(selection))
            self.update()
            self.selection_changed.emit()

    def get_cell_rect(self, row: int, column: int) -> QRectF:
        return self._get_geometry(QSizeF(self.size())).get_cell_rect(row, column)

    def create_figure(self, title: str) -> Figure | None:
        if not self.classes:
            return None
        line_height, count = self.fontMetrics().height(), len(self.classes)
        size = QSizeF(max(2.6 * count + 8, 30) * line_height, max(1.8 * count + 3, 9) * line_height).toSize()
        size = size.boundedTo(QSize(_MAX_EXPORT_SIDE, _MAX_EXPORT_SIDE))
        return Figure("confusion-matrix", title, size, lambda painter: self._draw_matrix(painter, QSizeF(size)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = self._describe_cell(self._find_cell(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), format_tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.classes:
            with open_painter(self) as painter:
                self._draw_selection(painter, self._draw_matrix(painter, QSizeF(self.size())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        selection = self._find_cell(event.position())
        self.set_selection(CellSelection() if selection == self.selection else selection)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (row, column) = Qt.Key(event.key()), self.selection
        if key == Qt.Key.Key_Escape:
            self.set_selection(CellSelection())
        elif key not in _ARROW_STEPS or not self.classes:
            super().keyPressEvent(event)
        elif row is None:
            self.set_selection(CellSelection(0))
        else:
            (row_step, column_step), last = _ARROW_STEPS[key], len(self.classes) - 1
            column = min((-1 if column is None else column) + column_step, last)
            self.set_selection(CellSelection(min(max(row + row_step, 0), last), column if column >= 0 else None))

    def _describe_cell(self, selection: CellSelection) -> str:
        row, column = selection
        if row is None:
            return ""
        count = self.counts[row].sum() if column is None else self.counts[row, column]
        return format_cell(int(count), "example", self.classes, selection)

    def _find_cell(self, point: QPointF) -> CellSelection:
        if not self.classes:
            return CellSelection()
        geometry = self._get_geometry(QSizeF(self.size()))
        offset, count = point - geometry.grid.topLeft(), len(self.classes)
        row, column = math.floor(offset.y() / geometry.cell.height()), math.floor(offset.x() / geometry.cell.width())
        return CellSelection(row, column if column >= 0 else None) if 0 <= row < count > column else CellSelection()

    def _get_geometry(self, size: QSizeF) -> _Geometry:
        metrics, count = QFontMetricsF(self.font()), len(self.classes)
        line_height = metrics.height()
        name_width = min(max(map(metrics.horizontalAdvance, self.classes)) + 2, size.width() / 4)
        left, top = 1.3 * line_height + name_width, 1.9 * line_height
        max_width, max_height = (side * line_height for side in _MAX_CELL_SIZE)
        cell = QSizeF(
            min((size.width() - left - 2) / count, max_width), min((size.height() - top - 2) / count, max_height)
        )
        cell = cell.expandedTo(QSizeF(0.01, 0.01))
        widest_count = metrics.horizontalAdvance(str(self.counts.max()))
        min_scale, max_scale = _FONT_SCALE_RANGE
        scale = min(1.15 * cell.height() / line_height, max((cell.width() - 2) / widest_count, min_scale), max_scale)
        font = scale_font(self.font(), max(scale, min_scale))
        return _Geometry(QRectF(QPointF(left, top), cell * count), cell, name_width, font, scale >= min_scale)

    def _draw_matrix(self, painter: QPainter, size: QSizeF) -> _Geometry:
        colors, geometry, line_height = get_colors(), self._get_geometry(size), self.fontMetrics().height()
        grid = geometry.grid
        draw_pixels(painter, grid, create_signed_image(self._shades))
        draw_rounded_rect(painter, grid, None, colors.border, radius=0)
        painter.setFont(scale_font(self.font(), 0.88))
        draw_text(painter, QRectF(grid.x(), 0, grid.width(), 0.9 * line_height), "Read as", colors.muted)
        painter.save()
        painter.rotate(-90)
        draw_text(painter, QRectF(-grid.bottom(), 0, grid.height(), 0.9 * line_height), "True class", colors.muted)
        painter.restore()
        if geometry.has_text:
            self._draw_cell_texts(painter, geometry)
        return geometry

    def _draw_cell_texts(self, painter: QPainter, geometry: _Geometry) -> None:
        colors, line_height = get_colors(), self.fontMetrics().height()
        painter.setFont(geometry.font)
        for index, name in enumerate(self.classes):
            cell = geometry.get_cell_rect(index, index)
            area = QRectF(1.05 * line_height, cell.center().y() - line_height, geometry.name_width, 2 * line_height)
            draw_elided_text(painter, area, name, colors.text, ALIGN_RIGHT)
            area = QRectF(cell.x(), geometry.grid.y() - line_height, cell.width(), line_height)
            draw_elided_text(painter, area, name, colors.text)
        for row, column in np.argwhere(self.counts).tolist():
            cell, count = geometry.get_cell_rect(row, column), self.counts[row, column]
            is_too_wide = count >= 1000 and painter.fontMetrics().horizontalAdvance(str(count)) > cell.width()
            text = f"{count / 1000:.0f}k" if is_too_wide else str(count)
            if painter.fontMetrics().horizontalAdvance(text) <= cell.width():
                draw_text(painter, cell.adjusted(0, -2, 0, 2), text, colors.muted if row == column else colors.text)

    def _draw_selection(self, painter: QPainter, geometry: _Geometry) -> None:
        row, column = self.selection
        if row is None:
            if self.hasFocus():
                draw_rounded_rect(painter, geometry.grid, None, get_colors().accent, radius=0)
            return
        first, last = (0, len(self.classes) - 1) if column is None else (column, column)
        rect = geometry.get_cell_rect(row, first).united(geometry.get_cell_rect(row, last))
        draw_rounded_rect(painter, rect, None, QPen(get_colors().accent, 2), radius=2)
