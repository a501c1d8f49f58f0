"""The live diagram of a network. Pointing at a unit, or reaching it with the arrow keys, focuses it."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from mnist_gui.services.inspection import InspectedGraph
from mnist_gui.services.network_graph import LayerKind
from mnist_gui.ui.network.diagram_layout import DiagramLayout, NodeId, create_layout, get_max_node_count
from mnist_gui.ui.network.diagram_painter import DiagramPainter
from mnist_gui.ui.network.unit_card import UnitCard
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.figures import Figure
from mnist_gui.ui.widgets.key_claims import claim_keys
from mnist_gui.ui.widgets.painting import ALIGN_CENTER, draw_text, open_painter

_ARROW_STEPS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_APPEARANCE_EVENTS = (QEvent.Type.FontChange, QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange)
_UNIT_KINDS = (LayerKind.HIDDEN, LayerKind.OUTPUT)
_MIN_EXPORT_WIDTH_IN_LINES = 44


class NetworkDiagram(QWidget):
    """It renders into a pixmap, one part in each turn of the event loop, so that the ink never waits for all of it."""

    focus_changed = Signal()
    max_node_count_changed = Signal()

    def __init__(self) -> None:
        super().__init__(accessibleName="Network diagram", mouseTracking=True, focusPolicy=Qt.FocusPolicy.TabFocus)
        self._pixmap = QPixmap()
        self._render_steps: Iterator[None] = iter(())
        self._render_timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._is_pixmap_outdated = False
        self._render_timer.timeout.connect(self._run_render_step)
        self.inspected: InspectedGraph | None = None
        self.focused_node: NodeId | None = None
        self.max_node_count = 10
        self.unit_card = UnitCard(self)
        self._layout: DiagramLayout | None = None
        self._empty_text = "Loading the network…"
        self.setMinimumHeight(6 * self.fontMetrics().height())
        claim_keys(self, Qt.Key.Key_Escape)

    @property
    def is_rendering(self) -> bool:
        return self._render_timer.isActive()

    def set_graph(self, inspected: InspectedGraph | None, empty_text: str = "") -> None:
        self.inspected, self._empty_text = inspected, empty_text
        self._update_layout()
        if self.focused_node and self.get_node_center(self.focused_node) is None:
            self.set_focused_node(None)
        self._update_unit_card()
        if inspected:
            output = inspected.graph.layers[-1]
            best = output.activations.argmax()
            self.setAccessibleDescription(f"The best class is {output.names[best]}, at {output.activations[best]:.0%}.")

    def set_render_interval(self, interval_ms: int) -> None:
        """Set the pause between the parts of a rendering, which leaves the processor to more urgent work."""
        if interval_ms != self._render_timer.interval():  # Setting it restarts the timer.
            self._render_timer.setInterval(interval_ms)

    def set_focused_node(self, node: NodeId | None) -> None:
        if node != self.focused_node:
            self.focused_node = node
            self.unit_card.set_profile(None)
            self._update_unit_card()
            self._start_rendering()
            self.focus_changed.emit()

    def get_node_center(self, node: NodeId) -> QPointF | None:
        """Return where a node is drawn, or None if it is left out."""
        if self.inspected is None or self._layout is None or node.layer >= len(self._layout.columns):
            return None
        centers = self._layout.columns[node.layer].centers[self.inspected.graph.layers[node.layer].indices == node.unit]
        return QPointF(*centers[0]) if len(centers) else None

    def create_figure(self, title: str) -> Figure | None:
        if (inspected := self.inspected) is None:
            return None
        line_height = self.fontMetrics().height()
        size = self.size().expandedTo(QSize(_MIN_EXPORT_WIDTH_IN_LINES * line_height, 20 * line_height))
        layout = create_layout(inspected.graph, QSizeF(size), QFontMetricsF(self.font()))
        return Figure("network", title, size, lambda painter: list(_draw_in_steps(painter, inspected, layout)))

    def paintEvent(self, _event: QPaintEvent) -> None:
        with open_painter(self) as painter:
            if self.inspected:
                painter.drawPixmap(0, 0, self._pixmap)
            else:
                alignment = ALIGN_CENTER | Qt.TextFlag.TextWordWrap
                draw_text(painter, QRectF(self.rect()), self._empty_text, get_colors().muted, alignment)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._update_layout()

    def event(self, event: QEvent) -> bool:
        if event.type() in _APPEARANCE_EVENTS:
            self._update_layout()
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.set_focused_node(self._find_nearest_node(event.position(), max_distance=1.2 * self.fontMetrics().height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)  # A touch screen has no hovering.

    def leaveEvent(self, _event: QEvent) -> None:
        self.set_focused_node(None)

    def focusInEvent(self, _event: QEvent) -> None:
        if self.inspected:
            output = self.inspected.graph.layers[-1]
            self.set_focused_node(
                NodeId(len(self.inspected.graph.layers) - 1, int(output.indices[output.activations.argmax()]))
            )

    def focusOutEvent(self, _event: QEvent) -> None:
        self.set_focused_node(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self.set_focused_node(None)
        elif key not in _ARROW_STEPS:
            super().keyPressEvent(event)
        elif self.focused_node is None:
            self.focusInEvent(event)
        else:
            self._move_focus(self.focused_node, *_ARROW_STEPS[key])

    def _move_focus(self, node: NodeId, layer_step: int, node_step: int) -> None:
        if self.inspected is None or self._layout is None or (center := self.get_node_center(node)) is None:
            return
        layers = self.inspected.graph.layers
        layer_index = min(max(node.layer + layer_step, 1), len(layers) - 1)
        position = abs(self._layout.columns[layer_index].centers[:, 1] - center.y()).argmin() + node_step
        indices = layers[layer_index].indices
        self.set_focused_node(NodeId(layer_index, int(indices[position % len(indices)])))

    def _find_nearest_node(self, point: QPointF, max_distance: float) -> NodeId | None:
        if self.inspected is None or self._layout is None:
            return None
        for index, (layer, column) in enumerate(zip(self.inspected.graph.layers, self._layout.columns, strict=True)):
            distances = np.hypot(*(column.centers - (point.x(), point.y())).T)
            if layer.kind in _UNIT_KINDS and distances.min() <= max(max_distance, 1.4 * column.radius):
                return NodeId(index, int(layer.indices[distances.argmin()]))
        return None

    def _update_layout(self) -> None:
        metrics = QFontMetricsF(self.font())
        self._layout = create_layout(self.inspected.graph, QSizeF(self.size()), metrics) if self.inspected else None
        self._start_rendering()
        if (count := get_max_node_count(self.height(), metrics.height())) != self.max_node_count:
            self.max_node_count = count
            self.max_node_count_changed.emit()

    def _start_rendering(self) -> None:
        self._is_pixmap_outdated = False
        if not (self.inspected and self._layout):
            self._render_steps, self._pixmap = iter(()), QPixmap()
            self.update()
        elif self.is_rendering and self._render_timer.interval():
            self._is_pixmap_outdated = True  # If each new graph restarted a slow rendering, none would finish.
        else:
            self._render_steps = self._render_pixmap(self.inspected, self._layout)
            self._render_timer.start()

    def _render_pixmap(self, inspected: InspectedGraph, layout: DiagramLayout) -> Iterator[None]:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(get_colors().surface)
        with open_painter(pixmap) as painter:
            painter.setFont(self.font())
            yield from _draw_in_steps(painter, inspected, layout, self.focused_node)
        self._pixmap = pixmap
        self.update()

    def _run_render_step(self) -> None:
        try:
            next(self._render_steps)
        except StopIteration:
            self._render_timer.stop()
            if self._is_pixmap_outdated:
                self._start_rendering()

    def _update_unit_card(self) -> None:
        node = self.focused_node
        if node is None or self.inspected is None or (center := self.get_node_center(node)) is None:
            self.unit_card.hide()
            return
        layer = self.inspected.graph.layers[node.layer]
        position = layer.indices.tolist().index(node.unit)
        if layer.kind == LayerKind.OUTPUT:
            title, value = f"Class {layer.names[position]}", f"probability {layer.activations[position]:.1%}"
        else:
            title, value = f"Layer {node.layer}, unit {node.unit + 1}", f"activation {layer.activations[position]:.2f}"
        self.unit_card.show_beside(center, title, value)


def _draw_in_steps(
    painter: QPainter, inspected: InspectedGraph, layout: DiagramLayout, focus: NodeId | None = None
) -> Iterator[None]:
    input_caption = "Example" if inspected.is_example else "Input"
    return DiagramPainter(painter, inspected.graph, layout, focus).draw_in_steps(input_caption)
