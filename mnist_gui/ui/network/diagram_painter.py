"""Draws a network graph, on the screen or into an exported file."""

import math
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mnist_gui.services.heatmaps import format_partial_count
from mnist_gui.services.network_graph import (
    MIN_SHOWN_PROBABILITY,
    GraphLayer,
    LayerKind,
    NetworkGraph,
    find_strongest,
    normalize_peak,
)
from mnist_gui.ui.network.diagram_layout import CAPTION_HEIGHT, ColumnLayout, DiagramLayout, NodeId
from mnist_gui.ui.theme import apply_opacity, get_colors
from mnist_gui.ui.widgets.painting import (
    ALIGN_LEFT,
    ALIGN_RIGHT,
    create_ink_image,
    create_round_pen,
    create_signed_image,
    draw_elided_text,
    draw_pixels,
    draw_rounded_rect,
    draw_text,
    scale_font,
)
from trainer.arrays import Array
from trainer.formatting import format_probability
from trainer.model import DIRECTION_ANGLES

_CONNECTIONS_PER_NODE = 4
_LINES_PER_STEP = 20
_IDLE_TARGET_EMPHASIS = 0.3  # Connections into an inactive unit are drawn this much weaker than into the most active.
_WIDE_LINE_STRENGTH = 0.45  # Weaker connections are hairlines, which Qt draws many times faster.
_LAYER_NOUNS = {
    LayerKind.COLUMNS: "inputs",
    LayerKind.DIRECTIONS: "directions",
    LayerKind.HIDDEN: "units",
    LayerKind.OUTPUT: "classes",
}


class DiagramPainter:
    """Blue is positive and orange negative. With `focus`, only the connections of that node are prominent."""

    def __init__(self, painter: QPainter, graph: NetworkGraph, layout: DiagramLayout, focus: NodeId | None) -> None:
        self._painter, self._graph, self._layout, self._focus = painter, graph, layout, focus
        self._colors, self._font = get_colors(), painter.font()
        self._line_height = painter.fontMetrics().height()

    def draw_in_steps(self, input_caption: str) -> Iterator[None]:
        """Draw the diagram, and yield between its parts, so that the caller can handle input meanwhile."""
        for index in range(len(self._graph.contributions)):
            yield from self._draw_connections(index)
        self._draw_input_image()
        for index, (layer, column) in enumerate(zip(self._graph.layers, self._layout.columns, strict=True)):
            if layer.kind != LayerKind.PIXELS:
                self._draw_nodes(layer, column, self._find_focus(index))
                yield
        self._draw_names()
        self._draw_captions(input_caption)

    def _find_focus(self, layer_index: int) -> int | None:
        """Return the position of the focused node in a layer, if it is there."""
        indices = self._graph.layers[layer_index].indices.tolist()
        is_there = self._focus and self._focus.layer == layer_index and self._focus.unit in indices
        return indices.index(self._focus.unit) if self._focus and is_there else None

    def _draw_input_image(self) -> None:
        painter, image, rect = self._painter, self._graph.image, self._layout.image_rect
        if image is None or rect is None:
            return
        if self._graph.layers[0].kind == LayerKind.DIRECTIONS:
            column = self._layout.columns[0]
            painter.setPen(QPen(self._colors.border, 1))
            for x, y in column.centers.tolist():
                painter.drawLine(QLineF(rect.right(), rect.center().y(), x - 2.4 * column.radius, y))
        draw_pixels(painter, rect, create_ink_image(image, self._colors.text))
        draw_rounded_rect(painter, rect, None, self._colors.border, radius=4)

    def _draw_connections(self, index: int) -> Iterator[None]:
        contributions, target_layer = self._graph.contributions[index], self._graph.layers[index + 1]
        emphasis = _IDLE_TARGET_EMPHASIS + (1 - _IDLE_TARGET_EMPHASIS) * abs(target_layer.intensities)
        count = _CONNECTIONS_PER_NODE * len(target_layer.indices)
        yield from self._draw_lines(index, contributions * emphasis, count, opacity=0.2 if self._focus else 1)
        source, target = self._find_focus(index), self._find_focus(index + 1)
        if source is not None or target is not None:
            rows, columns = np.indices(contributions.shape)
            yield from self._draw_lines(
                index, contributions * ((rows == source) | (columns == target)), count, opacity=1
            )

    def _draw_lines(self, index: int, values: Array, count: int, opacity: float) -> Iterator[None]:
        source, target = self._layout.columns[index : index + 2]
        strengths, unit = normalize_peak(values), self._line_height / 17
        for number, (row, column) in enumerate(find_strongest(strengths, count)):
            if number % _LINES_PER_STEP == 0:
                yield
            strength = float(strengths[row, column])
            width = 2.4 * unit * abs(strength) if abs(strength) >= _WIDE_LINE_STRENGTH else 1
            color = apply_opacity(self._get_sign_color(strength), opacity * (0.1 + 0.85 * abs(strength)))
            self._painter.setPen(QPen(color, width, c=Qt.PenCapStyle.FlatCap))
            (x1, y1), (x2, y2) = source.centers[row].tolist(), target.centers[column].tolist()
            self._painter.drawLine(QLineF(x1 + source.radius, y1, x2 - target.radius, y2))

    def _draw_nodes(self, layer: GraphLayer, column: ColumnLayout, focus_position: int | None) -> None:
        painter, colors, radius = self._painter, self._colors, column.radius
        for position, ((x, y), intensity) in enumerate(
            zip(column.centers.tolist(), layer.intensities.tolist(), strict=True)
        ):
            rect = QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
            color = _blend_colors(colors.disabled, self._get_sign_color(intensity), abs(intensity))
            border = QPen(colors.text, 2) if position == focus_position else QPen(color, 1)
            if layer.images is None:
                fill = intensity**2 if layer.kind == LayerKind.HIDDEN else abs(intensity)  # All shown units are active.
                painter.setPen(border)
                painter.setBrush(_blend_colors(colors.surface, self._get_sign_color(intensity), fill))
                painter.drawEllipse(rect)
                continue
            painter.fillRect(rect, colors.surface)
            draw_pixels(painter, rect, create_signed_image(layer.images[position]), is_smooth=True)
            if layer.kind == LayerKind.DIRECTIONS:
                self._draw_arrow(QPointF(x - 1.7 * radius, y), float(DIRECTION_ANGLES[position]), 0.42 * radius)
                border = border if position == focus_position else QPen(colors.border, 1)
            elif position != focus_position:
                border.setWidthF(1 + 1.5 * abs(intensity) ** 2)
            draw_rounded_rect(painter, rect, None, border, radius=2)

    def _draw_arrow(self, center: QPointF, angle: float, half_length: float) -> None:
        def get_offset(direction: float, length: float) -> QPointF:
            return QPointF(math.cos(direction), math.sin(direction)) * length

        tip = center + get_offset(angle, half_length)
        ends = (
            center - get_offset(angle, half_length),
            *(tip - get_offset(angle + turn, half_length) for turn in (-0.6, 0.6)),
        )
        self._painter.setPen(create_round_pen(self._colors.muted, max(1, self._line_height / 17)))
        self._painter.drawLines([QLineF(tip, end) for end in ends])

    def _draw_names(self) -> None:
        painter, colors, layout, line_height = self._painter, self._colors, self._layout, self._line_height
        for name, (_, y) in zip(self._graph.layers[0].names, layout.columns[0].centers.tolist(), strict=False):
            area = QRectF(0, y - line_height, layout.column_name_width, 2 * line_height)
            draw_elided_text(painter, area, name, colors.muted, ALIGN_RIGHT)
        layer, column = self._graph.layers[-1], layout.columns[-1]
        probabilities = layer.activations.tolist()
        for name, probability, (x, y) in zip(layer.names, probabilities, column.centers.tolist(), strict=True):
            is_best = probability == max(probabilities) > min(probabilities)
            color = colors.text if is_best else colors.muted
            painter.setFont(scale_font(self._font, 1, bold=is_best))
            area = QRectF(
                x + column.radius + 0.5 * line_height, y - line_height, layout.class_name_width, 2 * line_height
            )
            draw_elided_text(painter, area, name, color, ALIGN_LEFT)
            if probability >= MIN_SHOWN_PROBABILITY:
                area = QRectF(area.right() + 0.4 * line_height, area.top(), 4 * line_height, area.height())
                draw_text(painter, area, format_probability(probability), color, ALIGN_LEFT)

    def _draw_captions(self, input_caption: str) -> None:
        layout, painter = self._layout, self._painter
        painter.setFont(scale_font(self._font, 0.92))
        captions = [(layout.image_rect.center().x(), [input_caption])] if layout.image_rect else []
        for layer, column in zip(self._graph.layers, layout.columns, strict=True):
            if layer.kind != LayerKind.PIXELS:
                count_text = format_partial_count(len(layer.indices), layer.size)
                captions.append(
                    (
                        column.x,
                        [f"{count_text} {_LAYER_NOUNS[layer.kind]}", count_text, count_text.replace(" of ", "/")],
                    )
                )
        max_width = np.diff([x for x, _ in captions[-3:]]).min() - 6
        height = CAPTION_HEIGHT * self._line_height
        for x, texts in captions:  # Each is the longest of its texts that fits.
            measure = painter.fontMetrics().horizontalAdvance
            text = next((text for text in texts if measure(text) <= max_width), texts[-1])
            area = QRectF(max(x - measure(text) / 2, 0), layout.size.height() - height, measure(text) + 2, height)
            draw_text(
                painter, area, text, self._colors.muted, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom
            )

    def _get_sign_color(self, value: float) -> QColor:
        positive, negative, *_ = self._colors.series
        return positive if value >= 0 else negative


def _blend_colors(start: QColor, end: QColor, fraction: float) -> QColor:
    channels = zip((start.red(), start.green(), start.blue()), (end.red(), end.green(), end.blue()), strict=True)
    return QColor(*(round(first + fraction * (last - first)) for first, last in channels))
