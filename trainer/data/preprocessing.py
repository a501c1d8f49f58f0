"""Convert examples to a network's inputs: uint8 for images, and standardized float32 for tables."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np

from trainer.arrays import Array
from trainer.data.examples import Examples, check_shape_limits
from trainer.data.options import LoadOptions, Polarity
from trainer.data.pixels import BYTE_RANGE, detect_convention, normalize_images
from trainer.errors import InputError
from trainer.formatting import format_count, format_names, format_shape
from trainer.label_set import LabelSet

MNIST_SHAPE = (28, 28)

_CHUNK_VALUES = 1 << 21  # Rows are standardized in chunks, which bounds the size of the float64 temporaries.


class Preprocessing(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a model records about its training data in order to convert other data alike. The fields are stored keys.

    Attributes:
        columns: A table's column names. Empty if it had none.
        shift: With `scale`, one number per table column, which becomes `(value - shift) / scale`. Empty for images.
        scale: See `shift`.
        categories: The values of each text column, by column index. Such a column becomes one input per value,
            after all numeric columns.
        label_column: The name of the column that held the labels, or "first" or "last" in a table without names.
        unused_columns: The positions, not counting the label, of the columns left out of a table without names.
        pixel_range: The training images' values of zero and full intensity.
        polarity: The training images' polarity, or None if they had no plain background. A model with either
            polarity takes light ink on black.
    """

    columns: tuple[str, ...] = ()
    shift: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    categories: dict[int, tuple[str, ...]] = {}
    label_column: str | None = None
    pixel_range: tuple[float, float] = BYTE_RANGE
    polarity: Polarity | None = None
    unused_columns: tuple[int, ...] = ()

    @property
    def input_count(self) -> int:
        """The number of network inputs that a table row becomes."""
        return len(self.shift) + sum(len(values) - 1 for values in self.categories.values())

    def matches_shape(self, input_shape: tuple[int, ...]) -> bool:
        """Return whether the fields are consistent with each other and with a network's `input_shape`."""
        column_count = math.prod(input_shape) if len(input_shape) == 2 else len(self.shift)
        if not all(0 <= position < column_count + len(self.unused_columns) for position in self.unused_columns):
            return False
        if len(input_shape) == 2:
            return self.pixel_range[0] < self.pixel_range[1]
        return (
            input_shape == (self.input_count,)
            and len(self.scale) == len(self.shift)
            and len(self.columns) in (0, len(self.shift))
            and all(0 <= index < len(self.shift) for index in self.categories)
            and all(self.scale)
        )


GLYPH_PREPROCESSING = Preprocessing(polarity="light-on-dark")
"""The convention of MNIST and of rasterized ink."""


@dataclass(frozen=True, eq=False)
class InputSchema:
    """What a trained model expects of data. Loaders use it to resolve what a file leaves open.

    Attributes:
        shape: The network's input shape.
        preprocessing: The model's preprocessing.
        labels: The model's classes.
        requires_labels: Whether the data must have labels, as for evaluation.
    """

    shape: tuple[int, ...]
    preprocessing: Preprocessing
    labels: LabelSet
    requires_labels: bool

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 2

    @property
    def column_count(self) -> int:
        """The number of values per example before preprocessing."""
        return math.prod(self.shape) if self.is_image else len(self.preprocessing.shift)


def fit_preprocessing(train: Examples, options: LoadOptions) -> tuple[tuple[int, ...], Preprocessing]:
    """Return the network's input shape, and the preprocessing that suits the training split.

    The shape is (height, width) for grayscale images and for rows of 784 pixel values, and (inputs,) otherwise.
    """
    if train.is_normalized:
        return train.inputs.shape[1:], GLYPH_PREPROCESSING
    layout = Preprocessing(label_column=train.label_column, unused_columns=train.unused_columns)
    if shape := _infer_image_shape(train, options):
        pixel_range, polarity = detect_convention(train.inputs.reshape(-1, *shape), options)
        return shape, msgspec.structs.replace(layout, pixel_range=pixel_range, polarity=polarity)
    shift, scale = _fit_standardization(train.inputs.reshape(len(train), -1))
    preprocessing = msgspec.structs.replace(
        layout, columns=train.columns, shift=shift, scale=scale, categories=dict(train.categories)
    )
    check_shape_limits((len(train), preprocessing.input_count), train.source)
    return (preprocessing.input_count,), preprocessing


def preprocess_inputs(
    examples: Examples, shape: tuple[int, ...], preprocessing: Preprocessing, options: LoadOptions
) -> Array:
    """Return the network's inputs, of shape (examples, *shape). Each depends on its own example alone.

    Raises:
        InputError: The examples have another number of values than the model takes.
    """
    expected_shape = shape if len(shape) == 2 else (len(preprocessing.shift),)
    if math.prod(examples.inputs.shape[1:]) != math.prod(expected_shape):
        raise InputError(
            f"{examples.source} has {format_shape(examples.inputs.shape[1:])} values per example, "
            f"and the model takes {format_shape(expected_shape)}."
        )
    values = examples.inputs.reshape(len(examples), *expected_shape)
    if len(shape) == 1:
        return _encode_rows(values, examples, preprocessing)
    if examples.is_normalized:
        return values
    return normalize_images(values, preprocessing.pixel_range, preprocessing.polarity is not None, options)


def describe_unknown_categories(examples: Examples, preprocessing: Preprocessing) -> list[str]:
    """Return a note for each text column that has values which the training data did not."""
    notes = []
    for index, values in examples.categories.items():
        if unknown := sorted(set(values).difference(preprocessing.categories.get(index, ()))):
            column = repr(examples.columns[index]) if examples.columns else index + 1
            notes.append(
                f"Column {column} has {format_count(len(unknown), 'value')} that the training data did not, "
                f"treated as empty: {format_names(unknown)}."
            )
    return notes


def _infer_image_shape(examples: Examples, options: LoadOptions) -> tuple[int, ...] | None:
    shape = examples.squeezed_shape
    if len(shape) == 2:
        return shape
    if len(shape) != 1 or examples.categories:
        return None
    side = math.isqrt(shape[0])
    if side * side == shape[0] and (options.pixel_max or options.polarity):
        return (side, side)
    if shape[0] != math.prod(MNIST_SHAPE):
        return None
    if np.nanmin(examples.inputs) >= 0 and np.nanmax(examples.inputs) <= BYTE_RANGE[1]:
        return MNIST_SHAPE
    _, polarity = detect_convention(examples.inputs.reshape(-1, *MNIST_SHAPE), options)
    return MNIST_SHAPE if polarity else None


def _fit_standardization(table: Array) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return each column's mean and standard deviation, ignoring empty cells.

    A column of only 0 and 1 keeps its values, because standardizing would turn its rare value into an outlier.
    """
    is_present = ~np.isnan(table)
    counts = np.maximum(is_present.sum(axis=0), 1)
    mean = table.sum(axis=0, dtype=np.float64, where=is_present) / counts
    squared_error = np.zeros(table.shape[1])
    for rows in _split_into_chunks(table):
        squared_error += np.square(table[rows] - mean).sum(axis=0, where=is_present[rows])
    deviation = np.sqrt(squared_error / counts)
    is_binary = ((table == 0) | (table == 1) | ~is_present).all(axis=0)
    is_constant = deviation <= 1e-13 * np.abs(mean)  # The mean of equal numbers has rounding error.
    return tuple(np.where(is_binary, 0, mean).tolist()), tuple(np.where(is_binary | is_constant, 1, deviation).tolist())


def _encode_rows(table: Array, examples: Examples, preprocessing: Preprocessing) -> Array:
    """Standardize the numeric columns and one-hot encode the text columns. An empty cell becomes zeros."""
    if examples.categories.keys() != preprocessing.categories.keys():
        raise InputError(f"{examples.source} must be a table or DataFrame with the model's text columns.")
    numeric = [index for index in range(table.shape[1]) if index not in preprocessing.categories]
    shift, scale = np.array([preprocessing.shift, preprocessing.scale])[:, numeric]
    inputs = np.zeros((len(table), preprocessing.input_count), np.float32)
    for rows in _split_into_chunks(table):
        # Subtract in float64: float32 cannot tell Unix timestamps a minute apart.
        standardized = (table[rows, numeric] - shift) / scale
        inputs[rows, : len(numeric)] = np.where(np.isnan(standardized), 0, standardized)

    offset = len(numeric)
    for index, known_values in sorted(preprocessing.categories.items()):
        input_indices = {value: offset + position for position, value in enumerate(known_values)}
        for code, value in enumerate(examples.categories[index]):
            if value in input_indices:
                inputs[table[:, index] == code, input_indices[value]] = 1
        offset += len(known_values)
    return inputs


def _split_into_chunks(table: Array) -> list[slice]:
    row_count = max(_CHUNK_VALUES // max(table.shape[1], 1), 1)
    return [slice(start, start + row_count) for start in range(0, len(table), row_count)]
