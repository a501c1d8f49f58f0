"""The cached image of the canvas's photo and finished ink. A new stroke is added to it without redrawing the rest."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPixmap, QPolygonF, QTransform

from mnist_gui.services.images import Photo
from mnist_gui.ui.state.document import Page
from mnist_gui.ui.theme import LIGHT_COLORS, apply_opacity, get_colors
from mnist_gui.ui.widgets.painting import create_rgb_image, create_round_pen, draw_rounded_rect, open_painter
from trainer.arrays import Stroke

PEN_WIDTH = 5
_TRACE_WIDTH = 2  # Of strokes over a photo, which should stay visible.
_CORNER_RADIUS = 10  # Pixels on each side of a point that become its curve. Sharp corners stay sharp.
_MIN_POINT_SPACING = 2  # Pixels between the points of a dense stroke that are worth painting.
_MAX_SMOOTHED_POINT_COUNT = 5_000  # Smoothing a larger drawing would stall the window.
_MAX_SHARP_SIZE = 64  # Smaller images are enlarged without smoothing, so that their pixels can be seen.


class InkLayer:
    def __init__(self) -> None:
        self.pixmap = QPixmap()  # With the active stroke.
        self._finished_pixmap = QPixmap()
        self.pen = QPen()
        self._page = Page()
        self._view = QTransform()
        self._paths: dict[int, QPainterPath] = {}  # By the id of a stroke, which `_page` keeps alive.

    def draw_page(self, page: Page, view: QTransform, size: QSize, pixel_ratio: float) -> None:
        """Redraw everything. `view` maps the page's coordinates to those of a widget of `size`."""
        colors = get_colors()
        cached_paths = self._paths if _is_close(view, self._view) and page.photo is self._page.photo else {}
        is_dense = page.photo is not None or sum(map(len, page.drawing.strokes)) > _MAX_SMOOTHED_POINT_COUNT
        self._paths = {
            id(stroke): cached_paths.get(id(stroke)) or create_stroke_path(stroke, view, is_dense=is_dense)
            for stroke in page.drawing.strokes
        }
        self._page, self._view = page, view
        self.pen = (
            create_round_pen(apply_opacity(LIGHT_COLORS.accent, 0.6), _TRACE_WIDTH)
            if page.photo
            else create_round_pen(colors.text, PEN_WIDTH)
        )
        self.pixmap = QPixmap(size * pixel_ratio)
        self.pixmap.setDevicePixelRatio(pixel_ratio)
        self.pixmap.fill(colors.surface)
        with open_painter(self.pixmap) as painter:
            if page.photo:
                self._draw_photo(painter, page.photo)
            if not (page.photo and page.drawing.glyph is not None):  # The image itself is read, not its trace.
                for path in self._paths.values():
                    painter.strokePath(path, self.pen)
        self._finished_pixmap = QPixmap(self.pixmap)

    def append_stroke(self, page: Page, view: QTransform) -> bool:
        """Draw the last stroke of `page`, if it is all that the layer lacks. Return whether it was."""
        strokes, previous = page.drawing.strokes, self._page
        is_same_background = (
            page.photo is previous.photo and page.region == previous.region and _is_close(view, self._view)
        )
        is_extension = bool(strokes) and list(map(id, strokes[:-1])) == list(self._paths)
        if not (is_same_background and is_extension and previous.drawing.glyph is None):
            return False
        self._page = page
        path = self._paths[id(strokes[-1])] = create_stroke_path(strokes[-1], view, is_dense=bool(page.photo))
        with open_painter(self._finished_pixmap) as painter:
            painter.strokePath(path, self.pen)
        self.pixmap = QPixmap(self._finished_pixmap)  # One path has smoother edges than its overlapping bends.
        return True

    def draw_bend(self, points: Sequence[QPointF], index: int) -> None:
        with open_painter(self.pixmap) as painter:
            painter.strokePath(create_bend_path(points, index), self.pen)

    def _draw_photo(self, painter: QPainter, photo: Photo) -> None:
        colors, area = get_colors(), self._view.mapRect(QRectF(*photo.box))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, max(photo.preview.shape) > _MAX_SHARP_SIZE)
        painter.drawImage(area, create_rgb_image(photo.preview))
        draw_rounded_rect(painter, area, None, colors.border, radius=0)
        for stroke in self._page.drawing.ignored_strokes:
            painter.strokePath(create_stroke_path(stroke, self._view, is_dense=True), create_stray_pen(on_photo=True))
        if self._page.region:
            region, outside = self._view.mapRect(QRectF(*self._page.region)), QPainterPath()
            outside.addRect(area)
            outside.addRect(region)
            painter.fillPath(outside, apply_opacity(colors.surface, 0.65))
            draw_rounded_rect(painter, region, None, colors.accent, radius=0)


def create_stray_pen(*, on_photo: bool) -> QPen:
    """Return the pen that grays out ink by painting over it."""
    color = apply_opacity(LIGHT_COLORS.disabled, 0.85) if on_photo else get_colors().disabled
    return create_round_pen(color, PEN_WIDTH + 1)


def create_stroke_path(stroke: Stroke, view: QTransform, *, is_dense: bool = False) -> QPainterPath:
    """Return a stroke in widget coordinates. A dense one, such as a trace, is thinned out instead of smoothed."""
    positions = stroke * view.m11() + (view.dx(), view.dy())
    path = QPainterPath()
    if is_dense and len(positions) > 1:
        cells = positions // _MIN_POINT_SPACING
        positions = positions[np.append((cells[1:] != cells[:-1]).any(axis=1), True)]
    points = [QPointF(x, y) for x, y in positions.tolist()]
    if is_dense and len(points) > 1:
        path.addPolygon(QPolygonF(points))
    else:
        path.moveTo(points[0])
        for index in range(len(points)):
            _append_bend(path, points, index)
    return path


def create_bend_path(points: Sequence[QPointF], index: int) -> QPainterPath:
    """Return the ink around one point, from halfway to the previous point to halfway to the next.

    A bend is final once the next point is known, so a stroke of any length can be drawn as it grows.
    """
    path = QPainterPath((points[max(index - 1, 0)] + points[index]) / 2)
    _append_bend(path, points, index)
    return path


def _append_bend(path: QPainterPath, points: Sequence[QPointF], index: int) -> None:
    point = points[index]
    backward, forward = (points[max(index - 1, 0)] - point) / 2, (points[min(index + 1, len(points) - 1)] - point) / 2
    if backward.isNull() and forward.isNull():
        path.lineTo(point + QPointF(0.01, 0))  # A path of no length is not painted.
        return
    path.lineTo(point + _limit_length(backward))
    path.quadTo(point, point + _limit_length(forward))
    path.lineTo(point + forward)


def _is_close(first: QTransform, second: QTransform) -> bool:
    """Compare two views, which differ by rounding when a frame has been mapped to the page and back."""
    return bool(np.allclose([first.m11(), first.dx(), first.dy()], [second.m11(), second.dx(), second.dy()]))


def _limit_length(vector: QPointF) -> QPointF:
    return vector * (_CORNER_RADIUS / max(math.hypot(vector.x(), vector.y()), _CORNER_RADIUS))
