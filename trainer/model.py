"""A trained model as plain data: its architecture, its weights and its provenance. This module needs no JAX."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from trainer import limits
from trainer.arrays import Array
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import Preprocessing
from trainer.errors import InputError
from trainer.events import History, Scores
from trainer.label_set import LabelSet
from trainer.recipe import Activation, Features, Recipe

DIRECTION_ANGLES = np.radians([0, 90, 180, 270, 45, 135, 225, 315], dtype=np.float32)
"""The gradient direction of each feature plane, clockwise from the x axis."""

DIRECTION_COUNT = len(DIRECTION_ANGLES)
GRID_SIZES: dict[Features, int] = {"directions": 7, "fine-directions": 10}
"""The number of cells along each axis of a plane of direction features."""

type Weights = dict[str, Array]
"""A network's variables by path: `{"layers.0.kernel": ..., "layers.0.bias": ..., "layers.1.kernel": ...}`."""


class Architecture(msgspec.Struct, frozen=True):
    """The settings that determine a network's shapes. The field names are keys of the model file."""

    shape: tuple[int, ...]  # Of one input: (height, width) for an image, (columns,) for a table row.
    features: Features
    hidden: tuple[int, ...]
    activation: Activation
    classes: tuple[str, ...]
    components: int = 0  # The number of principal components that whitening keeps. 0 disables whitening.

    def __post_init__(self) -> None:
        if len(self.shape) not in (1, 2) or min(*self.shape, *self.layer_sizes) < 1:
            raise InputError(f"Invalid network: input shape {self.shape}, layer sizes {self.layer_sizes}.")
        if self.features != "pixels" and not self.is_image_model:
            raise InputError(f"The features {self.features!r} require images, but the data is a table; use 'pixels'.")
        if not 0 <= self.components <= self.feature_count:
            raise InputError(f"components must be from 0 to {self.feature_count:,}, not {self.components:,}.")
        if self.components:
            limits.check_limit(self.feature_count, limits.MAX_UNITS, "features to whiten", "The network")
        limits.check_limit(self.weight_count, limits.MAX_WEIGHTS, "weights", "The network")

    @property
    def labels(self) -> LabelSet:
        """The classes, in the order of the logits."""
        return LabelSet(self.classes)

    @property
    def is_image_model(self) -> bool:
        return len(self.shape) == 2

    @property
    def is_digit_model(self) -> bool:
        """Whether the inputs are images and the classes are the digits, with or without operators and `?`."""
        return self.is_image_model and self.labels.is_numeric

    @property
    def feature_count(self) -> int:
        if self.features in GRID_SIZES:
            return DIRECTION_COUNT * GRID_SIZES[self.features] ** 2
        return math.prod(self.shape)

    @property
    def layer_sizes(self) -> tuple[int, ...]:
        """The sizes of the features, of each hidden layer, and of the logits."""
        return (self.feature_count, *self.hidden, len(self.classes))

    @property
    def dense_sizes(self) -> tuple[int, ...]:
        """`layer_sizes` as the dense layers see them: whitening reduces the features to `components`."""
        return (self.components or self.feature_count, *self.layer_sizes[1:])

    @property
    def weight_count(self) -> int:
        """The number of trainable parameters in the dense layers."""
        return sum((input_size + 1) * output_size for input_size, output_size in pairwise(self.dense_sizes))


class Card(msgspec.Struct, frozen=True):
    """A model's metadata. The field names are keys of the model file."""

    architecture: Architecture
    recipe: Recipe
    own_data: str | None = None  # The name of the training data, unless it is bundled.
    title: str = ""  # Chosen by the user.
    preprocessing: Preprocessing = Preprocessing()
    scores: Scores = Scores()
    auxiliary_labels: tuple[str, ...] = ()  # Classes that `predict` omits, such as the generated reject class.
    data_path: str | None = None  # The absolute path of the training data, if it was a file or a directory.
    load_options: LoadOptions = LoadOptions()
    history: History = ()

    def __post_init__(self) -> None:
        if set(self.architecture.classes) <= set(self.auxiliary_labels):
            raise InputError("auxiliary_labels must leave at least one class.")


@dataclass(frozen=True, eq=False)
class Model:
    """A card and its weights. `inference.Predictor` runs it."""

    card: Card
    weights: Weights
    path: Path | None = None  # The file that it was loaded from, for error messages.

    @property
    def architecture(self) -> Architecture:
        return self.card.architecture

    @property
    def output_labels(self) -> tuple[str, ...]:
        """The labels that `predict` can return, in the order of the columns of `predict_proba`."""
        return tuple(label for label in self.architecture.labels if label not in self.card.auxiliary_labels)

    def get_kernels(self) -> list[Array]:
        """Return the dense kernels, input side first, with shapes that follow `architecture.layer_sizes`.

        The whitening projection is folded into the first kernel, so that its rows correspond to the features.
        """
        kernels = [self.weights[f"layers.{index}.kernel"] for index in range(len(self.architecture.hidden) + 1)]
        if self.architecture.components:
            kernels[0] = self.weights["whitening.projection"] @ kernels[0]
        return kernels
