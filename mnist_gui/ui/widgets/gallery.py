"""A scrolling grid of small images with captions. Only the visible ones are painted."""

from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import (
    ALIGN_CENTER,
    create_ink_image,
    draw_elided_text,
    draw_rounded_rect,
    draw_text,
    open_painter,
)
from trainer.arrays import Array

_CELL_WIDTH = 3.75  # In lines of text, so that it follows the interface scale.


class Gallery(QListView):
    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.images: Array = np.empty((0, 1, 1), np.uint8)
        self.flagged_rows: Collection[int] = ()
        self.empty_text = ""
        self._caption_model = QStringListModel(self)
        self.setAccessibleName(accessible_name)
        self.setModel(self._caption_model)
        self.setItemDelegate(_ImageDelegate(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(1000)
        self.setUniformItemSizes(True)

    @property
    def captions(self) -> list[str]:
        return self._caption_model.stringList()

    def set_items(self, images: Array, captions: Sequence[str], flagged_rows: Collection[int] = ()) -> None:
        """Show uint8 `images`, shaped (count, height, width). Those in `flagged_rows` get the warning color."""
        self.images, self.flagged_rows = images, flagged_rows
        self._caption_model.setStringList(list(captions))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._caption_model.rowCount():
            with open_painter(self.viewport()) as painter:
                area = QRectF(self.viewport().rect()).adjusted(12, 0, -12, 0)
                draw_text(painter, area, self.empty_text, get_colors().muted, ALIGN_CENTER | Qt.TextFlag.TextWordWrap)


class _ImageDelegate(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, _option: QStyleOptionViewItem, _index: QModelIndex | QPersistentModelIndex) -> QSize:
        line_height = self._gallery.fontMetrics().height()
        return QSize(round(_CELL_WIDTH * line_height), round((_CELL_WIDTH + 0.7) * line_height))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colors, cell = get_colors(), QRectF(option.rect).adjusted(2, 2, -2, -2)
        is_flagged = index.row() in self._gallery.flagged_rows
        fill, border = (colors.warning_soft, colors.warning) if is_flagged else (colors.control, None)
        if option.state & QStyle.StateFlag.State_Selected:
            fill, border = colors.accent_soft, colors.accent
        caption_area = cell.adjusted(1, cell.height() - option.fontMetrics.height() - 2, -1, -2)
        size = caption_area.top() - cell.top() - 3
        image = create_ink_image(self._gallery.images[index.row()], colors.text)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.width() > 16)
        draw_rounded_rect(painter, cell, fill, border)
        painter.drawImage(QRectF(cell.center().x() - size / 2, cell.top() + 3, size, size), image)
        draw_elided_text(painter, caption_area, index.data(), colors.warning if is_flagged else colors.muted)
        painter.restore()
