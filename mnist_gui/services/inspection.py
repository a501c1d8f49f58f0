"""What happens inside a model: its response to one input, its weights, and what excites each unit."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnist_gui.services.base import Service, get_service
from mnist_gui.services.heatmaps import Heatmap, HeatmapPage, arrange_weights, create_weight_heatmaps, normalize_colors
from mnist_gui.services.model_data import DataSplit, ModelDataService
from mnist_gui.services.network_graph import NetworkGraph, create_graph, get_column_names
from trainer import serialization
from trainer.arrays import Array, Glyph
from trainer.errors import InputError
from trainer.model import Card
from trainer.softmax import compute_softmax
lazy from trainer.inference import BULK_BATCH_SIZE, Predictor
lazy from trainer.ink.rasterization import resize_glyph

TOP_EXAMPLE_COUNT = 8
_MAX_SEARCHED_EXAMPLES = 10_000
_MAX_SEARCHED_ACTIVATIONS = 20_000_000  # Bounds the memory for a wide network.
_TOP_COLUMN_COUNT = 5
_LIKELIEST_CLASS_COUNT = 3
_OCCLUSION_GRID_SIZE = 8
_OCCLUSION_MARGIN = 0.12  # This and the radius are fractions of the image's side.
_OCCLUSION_RADIUS = 0.06


class InspectedGraph(NamedTuple):
    graph: NetworkGraph
    is_example: bool  # The input is one of the model's own examples, and not the caller's glyph.


class UnitProfile(NamedTuple):
    """What one unit responds to. The examples are those that give it its highest activations, highest first."""

    weight_image: Array | None  # For the first layer of an image model, from -1 to 1.
    column_weights: list[tuple[str, float]]  # For the first layer of a table model, largest magnitude first.
    example_images: Array | None
    example_labels: list[str]


class _TopExamples(NamedTuple):
    inputs: Array
    labels: Array
    indices: list[Array]  # For each layer after the features, with the shape (TOP_EXAMPLE_COUNT, units).


class InspectionService(Service):
    """Each method takes the path of a model whose weights never change, and raises FileNotFoundError if it is gone."""

    def __init__(self, data_directory: Path) -> None:
        super().__init__(data_directory)
        self._get_predictor = lru_cache(maxsize=1)(lambda path: Predictor(serialization.load(path)))
        self._get_top_examples = lru_cache(maxsize=1)(self._find_top_examples)

    def inspect_graph(self, model_path: Path, glyph: Glyph | None, max_nodes: int) -> InspectedGraph:
        """Return the graph for `glyph`, or for an example if it is None or the model reads tables."""
        predictor = self._get_predictor(model_path)
        model_input, is_example = self._get_input(predictor.model.card, glyph)
        activations = [layer[0] for layer in predictor.compute_activations(model_input[None])]
        return InspectedGraph(create_graph(predictor.model, model_input, activations, max_nodes), is_example)

    def inspect_evidence(self, model_path: Path, glyph: Glyph | None, label: str | None) -> HeatmapPage:
        """Return maps of the ink that supports and opposes the class `label`, or each of the likeliest classes.

        Each patch of the image is erased in turn. The evidence at a pixel is how much the class's lead over the mean
        logit falls without the patches that cover it.
        """
        predictor = self._get_predictor(model_path)
        architecture = predictor.model.architecture
        if not architecture.is_image_model:
            return HeatmapPage([], "This model reads table rows, so it has no evidence map.")
        image, is_example = self._get_input(predictor.model.card, glyph)
        pixels, patches = image / np.float32(255), _create_occlusion_patches(*image.shape)
        logits = predictor.compute_logits(np.concatenate([pixels[None], pixels * (1 - patches)]))
        leads, probabilities = logits - logits.mean(axis=1, keepdims=True), compute_softmax(logits[0])
        if label is not None and label in architecture.labels:
            class_indices = [architecture.labels.get_index(label)]
        else:
            class_indices = np.argsort(-probabilities, kind="stable")[:_LIKELIEST_CLASS_COUNT].tolist()
        drops = (leads[0] - leads[1:])[:, class_indices]
        maps = normalize_colors(np.tensordot(drops.T, patches / patches.sum(axis=0), axes=1) * pixels)
        captions = (f"{architecture.classes[index]} · {probabilities[index]:.0%}" for index in class_indices)
        heatmaps = [Heatmap(caption, values, image) for caption, values in zip(captions, maps, strict=True)]
        return HeatmapPage(heatmaps, "An example" if is_example else "Your ink")

    def inspect_weights(self, model_path: Path, layer_index: int) -> HeatmapPage:
        return create_weight_heatmaps(self._get_predictor(model_path).model, layer_index)

    def inspect_unit(self, model_path: Path, layer_index: int, unit_index: int) -> UnitProfile:
        """Return the profile of a unit. `layer_index` counts the dense layers from 0, up to the output layer."""
        model = self._get_predictor(model_path).model
        architecture = model.architecture
        profile = UnitProfile(None, [], None, [])
        if layer_index == 0:
            weights = model.get_kernels()[0][:, unit_index]
            if architecture.is_image_model:
                profile = profile._replace(weight_image=arrange_weights(architecture, weights))
            else:
                names, order = get_column_names(model), np.argsort(-abs(weights))[:_TOP_COLUMN_COUNT]
                profile = profile._replace(column_weights=[(names[index], float(weights[index])) for index in order])
        if (top := self._get_top_examples(model_path)) is None:
            return profile
        indices = top.indices[layer_index][:, unit_index]
        return profile._replace(
            example_images=top.inputs[indices] if architecture.is_image_model else None,
            example_labels=[architecture.classes[index] for index in top.labels[indices]],
        )

    def _get_input(self, card: Card, glyph: Glyph | None) -> tuple[Array, bool]:
        architecture = card.architecture
        if glyph is not None and architecture.is_image_model:
            return resize_glyph(glyph, architecture.shape), False
        for split in self._list_splits(card):
            return self._data_service.load_split(card, split, max_count=1).batch.inputs[0], True
        return np.zeros(architecture.shape, np.uint8 if architecture.is_image_model else np.float32), True

    def _find_top_examples(self, model_path: Path) -> _TopExamples | None:
        model = self._get_predictor(model_path).model
        max_count = min(_MAX_SEARCHED_EXAMPLES, _MAX_SEARCHED_ACTIVATIONS // sum(model.architecture.layer_sizes))
        splits = [
            split for split in self._list_splits(model.card) if split in (DataSplit.TRAINING, DataSplit.GENERATED)
        ]
        if not splits:
            return None
        batches = [self._data_service.load_split(model.card, split, max_count).batch for split in splits]
        inputs, labels = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        _, *layers = Predictor(model, BULK_BATCH_SIZE).compute_activations(inputs)
        return _TopExamples(inputs, labels, [_find_largest_rows(layer, TOP_EXAMPLE_COUNT) for layer in layers])

    def _list_splits(self, card: Card) -> list[DataSplit]:
        try:
            return self._data_service.list_splits(card)
        except InputError, OSError:
            return []  # The weights and activations need no data. The Errors tab reports why it cannot be loaded.

    @property
    def _data_service(self) -> ModelDataService:
        return get_service(ModelDataService, self.data_directory)


def _find_largest_rows(values: Array, count: int) -> Array:
    """Return the row indices of the `count` largest values in each column, largest first."""
    count = min(count, len(values))
    rows = np.argpartition(-values, count - 1, axis=0)[:count]
    return np.take_along_axis(rows, np.argsort(-np.take_along_axis(values, rows, axis=0), axis=0), axis=0)


def _create_occlusion_patches(height: int, width: int) -> Array:
    """Return Gaussian masks that together cover the image, with the shape (patches, height, width)."""
    centers = np.linspace(_OCCLUSION_MARGIN, 1 - _OCCLUSION_MARGIN, _OCCLUSION_GRID_SIZE)[:, None]
    rows, columns = (
        np.exp(-0.5 * ((np.linspace(0, 1, size) - centers) / _OCCLUSION_RADIUS) ** 2) for size in (height, width)
    )
    return np.asarray(np.einsum("iy,jx->ijyx", rows, columns).reshape(-1, height, width), np.float32)
