"""The image that the model received for the selected symbol."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import create_ink_image, draw_rounded_rect, draw_text, open_painter, scale_font
from trainer.arrays import Array


class InputView(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="The model’s input")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.pixels: Array | None = None

    def set_pixels(self, pixels: Array | None) -> None:
        self.pixels = pixels
        self.update()

    def sizeHint(self) -> QSize:
        line_height = self.fontMetrics().height()
        return QSize(round(5.6 * line_height), round(6.6 * line_height))

    def paintEvent(self, _: QPaintEvent) -> None:
        colors, line_height = get_colors(), self.fontMetrics().height()
        size = min(self.width(), self.height() - line_height)
        square = QRectF((self.width() - size) // 2, (self.height() - line_height - size) // 2, size, size)
        caption = "Input" if self.pixels is None else "{1}×{0} input".format(*self.pixels.shape)
        with open_painter(self) as painter:
            if self.pixels is not None:
                painter.drawImage(square.adjusted(2, 2, -2, -2), create_ink_image(self.pixels, colors.text))
            draw_rounded_rect(painter, square, None, colors.border, radius=4)
            painter.setFont(scale_font(self.font(), 0.88))
            draw_text(painter, QRectF(0, square.bottom() + 1, self.width(), line_height), caption, colors.muted)
