"""The canvas: it turns pointer events into edits of the document, and paints the document with its result.

Qt delivers pen and touch input as mouse events, because the widget does not ask for them in any other form.
"""

from enum import Enum, auto
from itertools import zip_longest

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QCursor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from mnist_gui.recognition.result import Box
from mnist_gui.ui.canvas.annotations import Annotation, AnnotationLayout, SymbolLabel
from mnist_gui.ui.canvas.hit_testing import find_tapped_stroke, find_tapped_symbol
from mnist_gui.ui.canvas.ink_layer import PEN_WIDTH, InkLayer, create_bend_path
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.document import Point
from mnist_gui.ui.theme import apply_opacity, get_colors
from mnist_gui.ui.widgets.painting import draw_elided_text, draw_rounded_rect, open_painter, scale_font

_ERASER_RADIUS = 14
_MAX_TAP_DISTANCE = 3  # Pixels that the pointer may slide in a tap.
_MIN_REGION_SIZE = 8
_ARROW_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Tool(Enum):
    PEN = auto()
    ERASER = auto()
    REGION = auto()  # Selects the part of a photo to read.


class Canvas(QWidget):
    tool_changed = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__(accessibleName="Canvas", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("Write here. The arrow keys select a symbol, and typing corrects it.")
        self.setMinimumSize(300, 200)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._document, self._recognition, self._images = context.document, context.recognition, context.images
        self.tool = Tool.PEN
        self.annotations: list[Annotation] = []
        self._placeholder = ("", "")
        self._layer = InkLayer()
        self._is_layer_outdated = True
        self._annotation_layout = self._create_annotation_layout()
        self._photo = self._document.page.photo
        self._pointer_positions: list[QPointF] = []  # Since the button was pressed; empty while it is up.
        self._labels_at_press: list[SymbolLabel] = []
        self._strays_at_press = self._recognition.stray_strokes
        self.set_tool(Tool.PEN)
        self._document.page_changed.connect(self._on_page_changed)
        self._recognition.changed.connect(self._update_annotations)
        context.theme.changed.connect(self._redraw_page)

    def set_placeholder(self, title: str, subtitle: str) -> None:
        """Set the text that the empty canvas shows."""
        self._placeholder = title, subtitle
        self.update()

    def set_tool(self, tool: Tool) -> None:
        """Choose `tool`, or the pen if there is nothing that `tool` applies to."""
        self.tool = tool if self.can_use_tool(tool) else Tool.PEN
        self.setCursor(_create_eraser_cursor() if self.tool is Tool.ERASER else QCursor(Qt.CursorShape.CrossCursor))
        self.tool_changed.emit()

    def can_use_tool(self, tool: Tool) -> bool:
        photo = self._document.page.photo
        if tool is Tool.REGION:
            return photo is not None and photo.source is not None
        return tool is Tool.PEN or self._document.has_ink

    def get_view_transform(self) -> QTransform:
        """Return the transform that fits the page's frame into the widget, so that resizing hides no ink."""
        frame = self._document.page.frame
        if frame is None:
            return QTransform()
        scale = min(self.width() / frame.width, self.height() / frame.height)
        offset = QRectF(self.rect()).center() - QRectF(*frame).center() * scale
        return QTransform(scale, 0, 0, scale, offset.x(), offset.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:  # Also the second press of a double click.
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._document.end_gesture()  # In case the release was lost.
        self._labels_at_press = [item for item in self.annotations if isinstance(item, SymbolLabel)]
        self._strays_at_press = self._recognition.stray_strokes
        self._pointer_positions = []
        if self.tool is not Tool.REGION:
            self._document.begin_gesture(self._map_rect_to_page(QRectF(self.rect())))
            if not self._document.has_ink:
                self.update()  # Removes the placeholder.
        self._move_pointer(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging():
            self._move_pointer(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self._is_dragging():
            return
        self._move_pointer(event.position())
        extent = QPolygonF(self._pointer_positions).boundingRect()
        is_tap = max(extent.width(), extent.height()) <= _MAX_TAP_DISTANCE and self.tool is not Tool.ERASER
        if not (is_tap and self._select_tapped_item(event.position())):
            if self.tool is Tool.REGION:
                self._read_selected_region()
            else:
                self._document.end_gesture(as_dot=is_tap)
        self._pointer_positions = []
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._recognition.select_neighbor(_ARROW_STEPS[key])
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._recognition.select_row(_ARROW_STEPS[key])
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._redraw_page()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._update_layer()
        colors, positions = get_colors(), self._pointer_positions
        with open_painter(self) as painter:
            painter.drawPixmap(0, 0, self._layer.pixmap)
            if not (self._document.has_ink or self._document.page.photo):
                self._paint_placeholder(painter)
            if self._document.active_stroke and positions:
                painter.strokePath(create_bend_path(positions, len(positions) - 1), self._layer.pen)
            dirty_region = event.region()
            for annotation in self.annotations:
                if dirty_region.intersects(annotation.area):
                    annotation.paint_annotation(painter, colors)
            if self.tool is Tool.REGION and positions:
                draw_rounded_rect(
                    painter, self._get_dragged_rect(), apply_opacity(colors.accent, 0.15), colors.accent, 0
                )

    def _paint_placeholder(self, painter: QPainter) -> None:
        title, subtitle = self._placeholder
        area, line_height, color = QRectF(self.rect()), self.fontMetrics().height(), get_colors().muted
        painter.setFont(scale_font(self.font(), 1.5))
        draw_elided_text(painter, area.translated(0, -line_height), title, color)
        painter.setFont(self.font())
        draw_elided_text(painter, area.translated(0, line_height), subtitle, color)

    def _is_dragging(self) -> bool:
        """A key such as Undo ends a gesture, though the button is still down."""
        return bool(self._pointer_positions) and (self.tool is Tool.REGION or self._document.is_pointer_down)

    def _move_pointer(self, position: QPointF) -> None:
        positions = self._pointer_positions
        if positions[-1:] == [position]:
            return
        positions.append(position)
        if self.tool is Tool.REGION:
            self.update()
        elif self.tool is Tool.ERASER:
            start, end = self._map_to_page(positions[max(len(positions) - 2, 0)]), self._map_to_page(position)
            self._document.erase_segment(start, end, _ERASER_RADIUS / self.get_view_transform().m11())
        else:
            self._document.extend_stroke(self._map_to_page(position))
            if len(positions) > 1 and not self._is_layer_outdated:
                self._layer.draw_bend(positions, len(positions) - 2)
            changed_area = QPolygonF(positions[-3:]).boundingRect().toAlignedRect()
            self.update(changed_area.adjusted(-PEN_WIDTH, -PEN_WIDTH, PEN_WIDTH, PEN_WIDTH))

    def _select_tapped_item(self, position: QPointF) -> bool:
        """Select the symbol or the stray mark under a tap, and return whether there is one."""
        view, is_pen = self.get_view_transform(), self.tool is Tool.PEN
        if symbol := find_tapped_symbol(position, self._labels_at_press, view, may_be_dot=is_pen):
            self._document.cancel_gesture()
            self._recognition.select_symbol(symbol)
        elif (stroke_index := find_tapped_stroke(position, self._strays_at_press, view)) is not None:
            self._document.cancel_gesture()
            self._recognition.promote_stray_stroke(stroke_index)
        else:
            return False
        return True

    def _read_selected_region(self) -> None:
        """Read the dragged rectangle. A tap outside any symbol goes back to the whole photo."""
        page, rect = self._document.page, self._get_dragged_rect()
        if page.photo:
            rect &= self.get_view_transform().mapRect(QRectF(*page.photo.box))
        if min(rect.width(), rect.height()) >= _MIN_REGION_SIZE:
            self._images.read_region(self._map_rect_to_page(rect))
        elif page.region:
            self._images.read_region(None)

    def _get_dragged_rect(self) -> QRectF:
        return QRectF(self._pointer_positions[0], self._pointer_positions[-1]).normalized()

    def _on_page_changed(self) -> None:
        page = self._document.page
        if not self._is_layer_outdated and self._layer.append_stroke(page, self.get_view_transform()):
            self.update()
        else:
            self._redraw_page()
        if not self._document.is_pointer_down:
            is_new_photo, self._photo = page.photo is not self._photo, page.photo
            self.set_tool(Tool.REGION if is_new_photo else self.tool)

    def _redraw_page(self) -> None:
        """The ink is drawn at the next paint, because a change of theme or layout resizes the canvas several times."""
        self._is_layer_outdated = True
        self._annotation_layout = self._create_annotation_layout()
        self._update_annotations()
        self.update()

    def _update_layer(self) -> None:
        if not self._is_layer_outdated:
            return
        self._is_layer_outdated = False
        self._layer.draw_page(self._document.page, self.get_view_transform(), self.size(), self.devicePixelRatioF())
        if self._document.active_stroke:
            for index in range(len(self._pointer_positions) - 1):
                self._layer.draw_bend(self._pointer_positions, index)

    def _create_annotation_layout(self) -> AnnotationLayout:
        view, is_on_photo = self.get_view_transform(), self._document.page.photo is not None
        return AnnotationLayout(self._recognition, view, QRectF(self.rect()), self.font(), is_on_photo)

    def _update_annotations(self) -> None:
        """Repaint only the annotations that differ, which while the pen moves is usually one."""
        previous, self.annotations = self.annotations, self._annotation_layout.create_annotations()
        for old, new in zip_longest(previous, self.annotations):
            if old is not new and old != new:
                for annotation in filter(None, (old, new)):
                    self.update(annotation.area)

    def _map_to_page(self, position: QPointF) -> Point:
        point = self.get_view_transform().inverted()[0].map(position)
        return point.x(), point.y()

    def _map_rect_to_page(self, rect: QRectF) -> Box:
        mapped = self.get_view_transform().inverted()[0].mapRect(rect)
        return Box(mapped.x(), mapped.y(), mapped.width(), mapped.height())


def _create_eraser_cursor() -> QCursor:
    colors, ring = get_colors(), QPixmap(2 * _ERASER_RADIUS, 2 * _ERASER_RADIUS)
    ring.fill(Qt.GlobalColor.transparent)
    with open_painter(ring) as painter:
        draw_rounded_rect(painter, QRectF(ring.rect()), apply_opacity(colors.surface, 0.6), colors.text, _ERASER_RADIUS)
    return QCursor(ring)
