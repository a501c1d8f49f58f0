"""The part of a network that a diagram shows for one input: its most active units and their connections."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trainer.arrays import Array
from trainer.model import DIRECTION_COUNT, GRID_SIZES, Model
from trainer.softmax import compute_softmax

MIN_SHOWN_PROBABILITY = 0.005
"""Less likely classes only fill the remaining space, in their own order, so that the diagram stays steady."""

_CLASS_ALLOWANCE = 1.25  # A few more classes than `max_nodes` are all kept, so that none of them moves.


class LayerKind(Enum):
    PIXELS = auto()
    COLUMNS = auto()
    DIRECTIONS = auto()  # One node for each plane of direction features.
    HIDDEN = auto()
    OUTPUT = auto()


class GraphLayer(NamedTuple):
    """The nodes of one layer that the diagram shows."""

    kind: LayerKind
    size: int  # The node count of the whole layer, including those that are left out.
    indices: Array  # (nodes,), ascending.
    activations: Array  # (nodes,). Probabilities in the output layer.
    names: tuple[str, ...] = ()  # The class or column of each node.
    images: Array | None = None  # (nodes, height, width), from -1 to 1: feature planes or weights on pixels.

    @property
    def intensities(self) -> Array:
        """The activations from -1 to 1: probabilities as they are, and others relative to the layer's largest."""
        return self.activations if self.kind == LayerKind.OUTPUT else normalize_peak(self.activations)


class NetworkGraph(NamedTuple):
    image: Array | None  # The uint8 input of an image model.
    layers: list[GraphLayer]
    contributions: list[Array]
    """For each pair of adjacent layers, activation × weight, with the shape (source nodes, target nodes)."""


def create_graph(model: Model, model_input: Array, activations: Sequence[Array], max_nodes: int) -> NetworkGraph:
    """Select what to draw of `model` for one input.

    Args:
        model: The model, whose weights give the connections.
        model_input: A uint8 image or a preprocessed table row.
        activations: The features, each hidden layer's output and the logits, as vectors.
        max_nodes: How many units of a layer to keep. Pixels and direction planes are all kept.
    """
    architecture, kernels = model.architecture, model.get_kernels()
    features, *hidden, logits = activations
    max_classes = len(logits) if len(logits) <= _CLASS_ALLOWANCE * max_nodes else max_nodes
    layers = [
        _create_input_layer(model, features, max_nodes),
        *(_select_nodes(LayerKind.HIDDEN, values, max_nodes) for values in hidden),
        _select_nodes(LayerKind.OUTPUT, compute_softmax(logits), max_classes, architecture.classes),
    ]
    contributions = []
    for (source, target), values, kernel in zip(pairwise(layers), (features, *hidden), kernels, strict=True):
        products = values[:, None] * kernel[:, target.indices]
        contributions.append(products.reshape(source.size, -1, len(target.indices)).sum(axis=1)[source.indices])
    if layers[0].kind == LayerKind.PIXELS:
        templates = np.stack([normalize_peak(kernels[0][:, index]) for index in layers[1].indices])
        layers[1] = layers[1]._replace(images=templates.reshape(-1, *architecture.shape))
    return NetworkGraph(model_input if architecture.is_image_model else None, layers, contributions)


def find_strongest(strengths: Array, count: int) -> list[tuple[int, int]]:
    """Return the (row, column) of the `count` largest nonzero magnitudes in a matrix, weakest first."""
    magnitudes = abs(strengths).ravel()
    order = np.argsort(magnitudes)[-count:]
    rows, columns = np.unravel_index(order[magnitudes[order] > 0], strengths.shape)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def normalize_peak(values: Array) -> Array:
    """Scale `values` so that the largest magnitude is 1, unless all are zero."""
    return np.asarray(values / (abs(values).max(initial=0) or 1))


def get_column_names(model: Model) -> tuple[str, ...]:
    """Return a name for each input of a table model: its numeric columns, and then each value of its text columns."""
    preprocessing = model.card.preprocessing
    names = preprocessing.columns or [f"column {index + 1}" for index in range(len(preprocessing.shift))]
    categories = sorted(preprocessing.categories.items())
    return (
        *(name for index, name in enumerate(names) if index not in preprocessing.categories),
        *(f"{names[index]}: {value}" for index, values in categories for value in values),
    )


def _create_input_layer(model: Model, features: Array, max_nodes: int) -> GraphLayer:
    architecture = model.architecture
    if not architecture.is_image_model:
        return _select_nodes(LayerKind.COLUMNS, features, max_nodes, get_column_names(model))
    if grid_size := GRID_SIZES.get(architecture.features):
        planes = features.reshape(DIRECTION_COUNT, grid_size, grid_size)
        indices, means = np.arange(DIRECTION_COUNT), planes.mean(axis=(1, 2))
        return GraphLayer(LayerKind.DIRECTIONS, DIRECTION_COUNT, indices, means, images=normalize_peak(planes))
    return GraphLayer(LayerKind.PIXELS, len(features), np.arange(len(features)), features)


def _select_nodes(kind: LayerKind, values: Array, max_nodes: int, names: Sequence[str] = ()) -> GraphLayer:
    priorities = values * (values >= MIN_SHOWN_PROBABILITY) if kind == LayerKind.OUTPUT else abs(values)
    indices = np.sort(np.argsort(-priorities, kind="stable")[:max_nodes])
    return GraphLayer(kind, len(values), indices, values[indices], tuple(names[index] for index in indices if names))
