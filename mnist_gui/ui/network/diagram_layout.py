"""Where the parts of the network diagram go."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QFontMetricsF

from mnist_gui.services.network_graph import GraphLayer, LayerKind, NetworkGraph
from trainer.arrays import Array
from trainer.model import DIRECTION_ANGLES

# Lengths are in lines of text, so that they follow the interface scale.
CAPTION_HEIGHT = 1.4
_MIN_NODE_PITCH = 0.98
_MAX_NODE_PITCH = 3.6
_MAX_NODE_RADIUS = 0.5
_MAX_NAME_WIDTH = 7
_NODE_COUNT_RANGE = (4, 20)


class NodeId(NamedTuple):
    layer: int  # An index into the graph's layers.
    unit: int  # An index into the whole layer, so that it identifies the same unit in the next graph.


class ColumnLayout(NamedTuple):
    x: float
    centers: Array  # (nodes, 2).
    radius: float  # Half the side, for nodes that are drawn as images.


class DiagramLayout(NamedTuple):
    size: QSizeF
    image_rect: QRectF | None
    columns: list[ColumnLayout]  # One for each layer. Pixels are placed where they are in the image.
    class_name_width: float
    column_name_width: float


def get_max_node_count(height: float, line_height: float) -> int:
    """Return how many nodes of a layer fit in a diagram of `height`."""
    return int(np.clip((height / line_height - CAPTION_HEIGHT) / _MIN_NODE_PITCH, *_NODE_COUNT_RANGE))


def create_layout(graph: NetworkGraph, size: QSizeF, metrics: QFontMetricsF) -> DiagramLayout:
    line_height, first = metrics.height(), graph.layers[0]
    height = size.height() - CAPTION_HEIGHT * line_height

    def measure_names(layer: GraphLayer) -> float:
        widest = max(map(metrics.horizontalAdvance, layer.names), default=0)
        return min(1.1 * widest + 2, _MAX_NAME_WIDTH * line_height, size.width() / 5)  # The best class is in bold.

    class_name_width, column_name_width = measure_names(graph.layers[-1]), measure_names(first)
    right = size.width() - class_name_width - metrics.horizontalAdvance("100%") - 2.4 * line_height
    image_rect = None
    if graph.image is None:
        positions = np.linspace(column_name_width + 1.2 * line_height, right, len(graph.layers))
    else:
        image_fraction = 0.24 if first.kind == LayerKind.PIXELS else 0.15
        image_size = QSizeF(*graph.image.shape[::-1])
        image_size *= min(image_fraction * size.width() / image_size.width(), 0.6 * height / image_size.height())
        image_rect = QRectF(QPointF(1, (height - image_size.height()) / 2), image_size)
        if first.kind == LayerKind.PIXELS:
            positions = np.linspace(image_rect.right(), right, len(graph.layers))
        else:
            gap = 0.65 * (right - image_rect.right()) / len(graph.layers)
            positions = np.linspace(image_rect.right() + gap, right, len(graph.layers))

    columns = [
        _compute_node_layout(layer, x, height, line_height) for layer, x in zip(graph.layers, positions, strict=True)
    ]
    if graph.image is not None and image_rect and first.kind == LayerKind.PIXELS:
        columns[0] = _compute_pixel_layout(graph.image.shape, image_rect)
    return DiagramLayout(size, image_rect, columns, class_name_width, column_name_width)


def _compute_node_layout(layer: GraphLayer, x: float, height: float, line_height: float) -> ColumnLayout:
    count = len(layer.indices)
    pitch = min(height / count, _MAX_NODE_PITCH * line_height)
    ranks = DIRECTION_ANGLES.argsort().argsort() if layer.kind == LayerKind.DIRECTIONS else np.arange(count)
    centers = np.column_stack([np.full(count, x), height / 2 + pitch * (ranks - (count - 1) / 2)])
    if layer.images is not None:
        return ColumnLayout(x, centers, min(0.45 * pitch, 1.2 * line_height))
    return ColumnLayout(x, centers, min(0.38 * pitch, _MAX_NODE_RADIUS * line_height))


def _compute_pixel_layout(shape: tuple[int, ...], image_rect: QRectF) -> ColumnLayout:
    rows, columns = np.indices(shape).reshape(2, -1) + 0.5
    xs = image_rect.left() + columns * image_rect.width() / shape[1]
    ys = image_rect.top() + rows * image_rect.height() / shape[0]
    return ColumnLayout(image_rect.center().x(), np.column_stack([xs, ys]), 0)
