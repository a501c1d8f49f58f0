"""A model's weights, and the evidence for a class, as small images."""

from typing import NamedTuple

import numpy as np

from trainer.arrays import Array
from trainer.model import DIRECTION_ANGLES, GRID_SIZES, Architecture, Model

MAX_UNIT_HEATMAPS = 24
MAX_MATRIX_SIDE = 600
_SATURATION_QUANTILE = 0.98


class Heatmap(NamedTuple):
    caption: str
    values: Array  # (height, width), from -1 to 1, with NaN for a gap.
    background: Array | None = None  # A uint8 image to show behind the values.


class HeatmapPage(NamedTuple):
    heatmaps: list[Heatmap]
    description: str


def create_weight_heatmaps(model: Model, layer_index: int) -> HeatmapPage:
    """Return the first layer of an image model as one image for each unit, and any other layer as one matrix."""
    architecture, kernel = model.architecture, model.get_kernels()[layer_index]
    input_count, unit_count = kernel.shape
    if layer_index > 0 or not architecture.is_image_model:
        shown = kernel.T[:MAX_MATRIX_SIDE, :MAX_MATRIX_SIDE]
        units, inputs = format_partial_count(len(shown), unit_count), format_partial_count(shown.shape[1], input_count)
        return HeatmapPage([Heatmap("", normalize_colors(shown))], f"{units} units down, {inputs} inputs across")
    count = min(unit_count, MAX_UNIT_HEATMAPS)
    captions = [str(index + 1) for index in range(count)] if architecture.hidden else architecture.classes[:count]
    heatmaps = [
        Heatmap(caption, arrange_weights(architecture, kernel[:, index])) for index, caption in enumerate(captions)
    ]
    subject = "units" if architecture.hidden else "class templates"
    layout = ", by stroke direction" if architecture.features in GRID_SIZES else ""
    return HeatmapPage(heatmaps, f"{format_partial_count(count, unit_count)} {subject}{layout}")


def arrange_weights(architecture: Architecture, weights: Array) -> Array:
    """Lay out one first-layer unit's `weights` like its input: the image, or the direction planes as a compass rose."""
    weights = normalize_colors(weights)
    if (grid_size := GRID_SIZES.get(architecture.features)) is None:
        return weights.reshape(architecture.shape)
    rose = np.full((3, grid_size + 1, 3, grid_size + 1), np.nan, np.float32)
    for angle, plane in zip(DIRECTION_ANGLES, weights.reshape(-1, grid_size, grid_size), strict=True):
        rose[1 + round(np.sin(angle)), :-1, 1 + round(np.cos(angle)), :-1] = plane
    return rose.reshape(3 * (grid_size + 1), -1)[:-1, :-1]


def normalize_colors(values: Array) -> Array:
    """Scale `values` to -1..1 and clip the largest few, so that one outlier does not leave the rest pale."""
    magnitudes = abs(values[values != 0])
    scale = np.quantile(magnitudes, _SATURATION_QUANTILE) if len(magnitudes) else 1
    return np.asarray((values / scale).clip(-1, 1), np.float32)


def format_partial_count(shown_count: int, total_count: int) -> str:
    """Return "12 of 256", or only the total if nothing is left out."""
    return f"{total_count:,}" if shown_count == total_count else f"{shown_count:,} of {total_count:,}"
