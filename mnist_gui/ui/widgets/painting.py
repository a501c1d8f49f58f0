"""Helpers for widgets that paint themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPaintDevice, QPaintEngine, QPainter, QPen

from mnist_gui.ui.theme import apply_opacity, get_colors
from trainer.arrays import Array

ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SVG_PIXEL_SCALE = 4


@contextmanager
def open_painter(device: QPaintDevice) -> Iterator[QPainter]:
    """Open an antialiasing painter on `device`."""
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield painter


def scale_font(font: QFont, factor: float, bold: bool = False) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * factor)
    scaled.setBold(bold)
    return scaled


def create_round_pen(color: QColor, width: float) -> QPen:
    return QPen(color, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_rounded_rect(
    painter: QPainter, rect: QRectF, fill: QColor | None, border: QColor | QPen | None = None, radius: float = 6
) -> None:
    painter.setPen(Qt.PenStyle.NoPen if border is None else border)
    painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


def draw_text(painter: QPainter, rect: QRectF, text: str, color: QColor, alignment: int = ALIGN_CENTER) -> None:
    painter.setPen(color)
    painter.drawText(rect, alignment, text)


def draw_elided_text(painter: QPainter, rect: QRectF, text: str, color: QColor, alignment: int = ALIGN_CENTER) -> None:
    """Draw one line of text, with an ellipsis if it is wider than `rect`."""
    elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()) + 1)
    draw_text(painter, rect, elided, color, alignment)


def draw_pixels(painter: QPainter, rect: QRectF, image: QImage, *, is_smooth: bool = False) -> None:
    """Stretch `image` over `rect`, with sharp pixels unless it is shrunk or `is_smooth` is set."""
    is_smooth = is_smooth or image.width() > rect.width() or image.height() > rect.height()
    if not is_smooth and painter.paintEngine().type() == QPaintEngine.Type.SVG:  # A viewer would blur it.
        image = image.scaled((rect.size() * _SVG_PIXEL_SCALE).toSize(), mode=Qt.TransformationMode.FastTransformation)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
    painter.drawImage(rect, image)


def create_ink_image(pixels: Array, color: QColor) -> QImage:
    """Return uint8 `pixels`, shaped (height, width), as an image from transparent at 0 to `color` at 255."""
    return _create_indexed_image(pixels, _create_color_ramp(color.rgb(), 256))


def create_signed_image(values: Array) -> QImage:
    """Return `values` as an image from orange at -1 through transparent to blue at 1. NaN is a faint gap."""
    colors = get_colors()
    positive, negative = (_create_color_ramp(color.rgb(), 128) for color in colors.series[:2])
    indices = np.where(np.isnan(values), 255, np.round(values * 127) + 127)
    return _create_indexed_image(indices, [*negative[:0:-1], *positive, apply_opacity(colors.text, 0.07).rgba()])


def create_rgb_image(pixels: Array) -> QImage:
    """Return uint8 `pixels`, shaped (height, width, 3), as an image."""
    height, width, channel_count = pixels.shape
    content = pixels.tobytes()
    image = QImage(content, width, height, width * channel_count, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)  # A copy, which outlives `content`.


def encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG", 80)  # type: ignore[call-overload]  # For PNG, a high quality means fast compression.
    return bytes(buffer.data().data())


def _create_indexed_image(indices: Array, color_table: list[int]) -> QImage:
    height, width = indices.shape
    content = indices.astype(np.uint8).tobytes()
    image = QImage(content, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(color_table)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)  # A copy, which outlives `content`.


@lru_cache(maxsize=16)
def _create_color_ramp(rgb: int, step_count: int) -> list[int]:
    return [apply_opacity(QColor(rgb), step / (step_count - 1)).rgba() for step in range(step_count)]
