"""Figures: drawings that a widget shows, and that can be exported as SVG or as a high-resolution PNG."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMargins, QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from mnist_gui.ui.context import AppContext
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.file_dialogs import get_save_path
from mnist_gui.ui.widgets.painting import ALIGN_LEFT, draw_elided_text, encode_png, open_painter, scale_font
from trainer.files import write_atomically

MIN_PNG_WIDTH = 3000


class Figure(NamedTuple):
    file_stem: str
    title: str  # Drawn above the content, unless it is empty.
    size: QSize  # Of the content.
    draw: Callable[[QPainter], object]  # Draws the content, from the origin.


def encode_svg(figure: Figure, widget: QWidget) -> bytes:
    """Return `figure` as an SVG document, in the font of `widget`."""
    buffer, page = QBuffer(), _get_page(figure, widget)
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny has no clipping.
    generator.setOutputDevice(buffer)
    generator.setResolution(widget.logicalDpiY())
    generator.setSize(page.size())
    generator.setViewBox(page)
    generator.setTitle(figure.title or figure.file_stem)
    generator.setDescription(QApplication.applicationName())
    _draw_page(figure, widget, generator)
    return bytes(buffer.data().data())


def render_image(figure: Figure, widget: QWidget) -> QImage:
    """Return `figure` as an image at least `MIN_PNG_WIDTH` pixels wide, in the font of `widget`."""
    size = _get_page(figure, widget).size()
    scale = math.ceil(MIN_PNG_WIDTH / size.width())
    image = QImage(size * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    _draw_page(figure, widget, image)
    return image


def add_export_actions(
    menu: QMenu, context: AppContext, widget: QWidget, create_figure: Callable[[], Figure | None]
) -> None:
    """Add actions to `menu` that export the figure that `create_figure` returns, if there is one."""

    def export_figure(suffix: str) -> None:
        if (figure := create_figure()) is None:
            context.notifier.show_status("There is nothing to export yet.")
        elif suffix == ".svg":
            document = encode_svg(figure, widget)
            export_content(context, widget, figure.file_stem + suffix, lambda: document)
        else:
            export_content(
                context, widget, figure.file_stem + suffix, partial(encode_png, render_image(figure, widget))
            )

    menu.addAction("Export as &SVG…", partial(export_figure, ".svg"))
    menu.addAction("Export as &PNG…", partial(export_figure, ".png"))


def export_content(context: AppContext, parent: QWidget, default_name: str, encode: Callable[[], bytes]) -> None:
    """Ask for a path, and write the result of `encode` there. Both the encoding and the writing run on a thread."""

    def write_file(path: Path) -> Path:
        write_atomically(path, encode())
        return path

    if path := get_save_path(parent, "Export", default_name):
        context.tasks.storage.run(
            partial(write_file, path), lambda path: context.notifier.show_status(f"Wrote {path}.")
        )


def _get_page(figure: Figure, widget: QWidget) -> QRect:
    line_height = widget.fontMetrics().height()
    margins = QMargins(line_height, (3 if figure.title else 1) * line_height, line_height, line_height)
    return QRect(QPoint(), figure.size.grownBy(margins))


def _draw_page(figure: Figure, widget: QWidget, device: QPaintDevice) -> None:
    page, line_height, colors = _get_page(figure, widget), widget.fontMetrics().height(), get_colors()
    with open_painter(device) as painter:
        painter.fillRect(page, colors.surface)
        if figure.title:
            painter.setFont(scale_font(widget.font(), 1.1, bold=True))
            area = QRectF(line_height, 0.7 * line_height, figure.size.width(), 1.6 * line_height)
            draw_elided_text(painter, area, figure.title, colors.text, ALIGN_LEFT)
        painter.setFont(widget.font())
        painter.translate(line_height, page.height() - figure.size.height() - line_height)
        figure.draw(painter)
