"""The card that shows what the focused unit responds to."""

from collections import Counter

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mnist_gui.services.inspection import TOP_EXAMPLE_COUNT, UnitProfile
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import (
    ALIGN_LEFT,
    ALIGN_RIGHT,
    create_ink_image,
    create_signed_image,
    draw_elided_text,
    draw_pixels,
    draw_rounded_rect,
    open_painter,
    scale_font,
)

# Lengths are in lines of text.
_PADDING = 0.6
_HEADER_HEIGHT = 1.3
_CAPTION_HEIGHT = 1.1
_BODY_HEIGHT = 5.0
_EXAMPLE_COLUMNS = TOP_EXAMPLE_COUNT // 2
_EXAMPLES_WIDTH = _BODY_HEIGHT / 2 * _EXAMPLE_COLUMNS
_MIN_WIDTH = 13.5


class UnitCard(QWidget):
    """It floats inside its parent, and lets the pointer through."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, accessibleName="Unit", visible=False)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.profile: UnitProfile | None = None
        self.title = self._value_text = ""
        self._anchor = QPointF()

    def show_beside(self, anchor: QPointF, title: str, value_text: str) -> None:
        self._anchor, self.title, self._value_text = anchor, title, value_text
        self.setAccessibleDescription(f"{title}, {value_text}")
        self._update_geometry()
        self.show()

    def set_profile(self, profile: UnitProfile | None) -> None:
        """None shows that the profile is being computed."""
        self.profile = profile
        self._update_geometry()

    def paintEvent(self, _event: QPaintEvent) -> None:
        colors, unit = get_colors(), self.fontMetrics().height()
        content = QRectF(self.rect()).adjusted(
            _PADDING * unit, 0.5 * _PADDING * unit, -_PADDING * unit, -_PADDING * unit
        )
        header = QRectF(content.x(), content.y(), content.width(), _HEADER_HEIGHT * unit)
        body = content.adjusted(0, (_HEADER_HEIGHT + _CAPTION_HEIGHT) * unit, 0, 0)
        with open_painter(self) as painter:
            draw_rounded_rect(painter, QRectF(self.rect()), colors.surface, colors.disabled, radius=8)
            draw_elided_text(painter, header, self._value_text, colors.muted, ALIGN_RIGHT)
            header.setWidth(header.width() - self.fontMetrics().horizontalAdvance(self._value_text) - 0.3 * unit)
            painter.setFont(scale_font(self.font(), 1, bold=True))
            draw_elided_text(painter, header, self.title, colors.text, ALIGN_LEFT)
            painter.setFont(scale_font(self.font(), 0.9))
            if self.profile is None:
                draw_elided_text(painter, body, "Searching the training data…", colors.muted)
            else:
                self._draw_profile(painter, body, self.profile)

    def _draw_profile(self, painter: QPainter, body: QRectF, profile: UnitProfile) -> None:
        colors, unit = get_colors(), self.fontMetrics().height()

        def draw_caption(area: QRectF, text: str) -> None:
            caption_area = QRectF(area.x(), area.y() - _CAPTION_HEIGHT * unit, area.width(), _CAPTION_HEIGHT * unit)
            draw_elided_text(painter, caption_area, text, colors.muted, ALIGN_LEFT)

        if profile.weight_image is not None:
            area = QRectF(body.x(), body.y(), body.height(), body.height())
            draw_caption(area, "Weights")
            draw_pixels(painter, area, create_signed_image(profile.weight_image))
            draw_rounded_rect(painter, area, None, colors.border, radius=2)
            body = body.adjusted(body.height() + _PADDING * unit, 0, 0, 0)
        if profile.column_weights:
            draw_caption(body, "Strongest weights")
            self._draw_rows(painter, body, [(name, f"{weight:+.2f}") for name, weight in profile.column_weights])
        elif profile.example_images is not None:
            draw_caption(body, "Excited most by")
            width, height = body.width() / _EXAMPLE_COLUMNS, body.height() / 2
            for index, image in enumerate(profile.example_images):
                row, column = divmod(index, _EXAMPLE_COLUMNS)
                cell = QRectF(body.x() + column * width, body.y() + row * height, width, height).adjusted(0, 0, -2, -2)
                draw_rounded_rect(painter, cell, colors.control, radius=4)
                cell.adjust(margin := (cell.width() - cell.height()) / 2, 0, -margin, 0)
                draw_pixels(painter, cell, create_ink_image(image, colors.text), is_smooth=True)
        elif profile.example_labels:
            draw_caption(body, "Classes of the rows that excite it most")
            counts = Counter(profile.example_labels).most_common(int(_BODY_HEIGHT))
            self._draw_rows(painter, body, [(label, str(count)) for label, count in counts])
        else:
            draw_elided_text(painter, body, "No training data was found.", colors.muted)

    def _draw_rows(self, painter: QPainter, body: QRectF, rows: list[tuple[str, str]]) -> None:
        colors, unit = get_colors(), self.fontMetrics().height()
        for index, (name, value) in enumerate(rows):
            area = QRectF(body.x(), body.y() + index * unit, body.width(), unit)
            draw_elided_text(painter, area.adjusted(0, 0, -3 * unit, 0), name, colors.text, ALIGN_LEFT)
            draw_elided_text(painter, area, value, colors.text, ALIGN_RIGHT)

    def _update_geometry(self) -> None:
        """Put the card on the side of the anchor that has more space, and within the parent."""
        parent, unit = self.parentWidget(), self.fontMetrics().height()
        assert parent is not None
        has_weight_image = self.profile is not None and self.profile.weight_image is not None
        width = _BODY_HEIGHT + _PADDING + _EXAMPLES_WIDTH if has_weight_image else _MIN_WIDTH - 2 * _PADDING
        height = _HEADER_HEIGHT + _CAPTION_HEIGHT + _BODY_HEIGHT + 1.5 * _PADDING
        size = QSize(round((width + 2 * _PADDING) * unit), round(height * unit))
        is_on_left = self._anchor.x() > parent.width() / 2
        x = self._anchor.x() - size.width() - 1.5 * unit if is_on_left else self._anchor.x() + 1.5 * unit
        is_on_top = self._anchor.y() > parent.height() / 2  # The node's own connections stay in view.
        x = max(min(x, parent.width() - size.width()), 0)
        self.resize(size)
        self.move(QPoint(round(x), 0 if is_on_top else max(parent.height() - size.height(), 0)))
        self.update()
