"""A grid of captioned heatmaps, as large as they fit."""

import math

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mnist_gui.services.heatmaps import Heatmap, HeatmapPage
from mnist_gui.ui.theme import apply_opacity, get_colors
from mnist_gui.ui.widgets.figures import Figure
from mnist_gui.ui.widgets.painting import (
    create_ink_image,
    create_signed_image,
    draw_elided_text,
    draw_pixels,
    draw_rounded_rect,
    open_painter,
    scale_font,
)

_GAP = 6
_FULL_GRID_PREFERENCE = 1.15  # A grid without empty cells is chosen even if its tiles are this much smaller.


class HeatmapGrid(QWidget):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessibleName=accessible_name)
        self.page = HeatmapPage([], "")

    def set_page(self, page: HeatmapPage) -> None:
        self.page = page
        self.setAccessibleDescription(", ".join([page.description, *(heatmap.caption for heatmap in page.heatmaps)]))
        self.update()

    def create_figure(self, file_stem: str, title: str) -> Figure | None:
        heatmaps, size = self.page.heatmaps, self.size()
        if not heatmaps:
            return None
        title = f"{title}: {self.page.description}"
        return Figure(file_stem, title, size, lambda painter: _draw_heatmaps(painter, heatmaps, QSizeF(size)))

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.page.heatmaps:
            with open_painter(self) as painter:
                _draw_heatmaps(painter, self.page.heatmaps, QSizeF(self.size()))


def _draw_heatmaps(painter: QPainter, heatmaps: list[Heatmap], size: QSizeF) -> None:
    colors = get_colors()
    painter.setFont(scale_font(painter.font(), 0.92))
    caption_height = painter.fontMetrics().height() + 2 if heatmaps[0].caption else 0
    for heatmap, rect in zip(heatmaps, _compute_tile_rects(heatmaps, size, caption_height), strict=True):
        if heatmap.background is not None:
            draw_pixels(painter, rect, create_ink_image(heatmap.background, colors.control_hover))
        draw_pixels(painter, rect, create_signed_image(heatmap.values))
        draw_rounded_rect(painter, rect, None, apply_opacity(colors.text, 0.2), radius=1)
        caption_area = QRectF(rect.x() - _GAP / 2, rect.bottom(), rect.width() + _GAP, caption_height)
        draw_elided_text(painter, caption_area, heatmap.caption, colors.muted)


def _compute_tile_rects(heatmaps: list[Heatmap], size: QSizeF, caption_height: int) -> list[QRectF]:
    """Return a square for each heatmap; a matrix, which has no caption, fills the whole area."""
    count = len(heatmaps)
    if not caption_height:
        return [QRectF(0, 0, size.width(), size.height())]

    def get_side(column_count: int) -> float:
        row_pitch = (size.height() + _GAP) / math.ceil(count / column_count) - caption_height
        return min((size.width() + _GAP) / column_count, row_pitch) - _GAP

    column_count = max(range(1, count + 1), key=lambda n: get_side(n) * (1 if count % n else _FULL_GRID_PREFERENCE))
    side = max(int(get_side(column_count)), 1)
    x_pitch, y_pitch = side + _GAP, side + caption_height + _GAP
    left = (size.width() + _GAP - column_count * x_pitch) // 2
    top = (size.height() + _GAP - math.ceil(count / column_count) * y_pitch) // 2
    cells = (divmod(index, column_count) for index in range(count))
    return [QRectF(left + column * x_pitch, top + row * y_pitch, side, side) for row, column in cells]
