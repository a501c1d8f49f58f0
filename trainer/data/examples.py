"""Data as a loader returns it: validated, but not yet split or preprocessed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from trainer import limits
from trainer.arrays import Array
from trainer.errors import InputError
from trainer.label_set import get_class_key, normalize_label

_MISSING_LABELS = ("", "nan", "NaN")


@dataclass(frozen=True, eq=False)
class Examples:
    """A sequence of images or table rows.

    Attributes:
        source: The name to use in messages.
        inputs: Numbers of shape (examples, ...). NaN stands for an empty cell of a table.
        labels: One `str` per example, or None. The dtype is object, so a long label is stored only once.
        columns: A table's column names in lowercase. Empty if it has none.
        categories: The distinct values of each text column, by column index. `inputs` holds indices into them.
        label_column: The name of the table column that the labels came from.
        unused_columns: The positions, not counting the label, of the columns left out of a table without names.
        is_normalized: Whether `inputs` are known to be uint8 images of light ink on black.
    """

    source: str
    inputs: Array
    labels: Array | None = None
    columns: tuple[str, ...] = ()
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    label_column: str | None = None
    unused_columns: tuple[int, ...] = ()
    is_normalized: bool = False

    def __post_init__(self) -> None:
        if self.inputs.ndim < 2 or self.inputs.dtype.kind not in "buif":
            raise InputError(
                f"{self.source} has shape {self.inputs.shape} and dtype {self.inputs.dtype}; "
                "expected numbers, with one row or image per example."
            )
        check_shape_limits(self.inputs.shape, self.source)
        if self.labels is not None and len(self.labels) != len(self.inputs):
            raise InputError(f"{self.source} has {len(self.inputs):,} examples but {len(self.labels):,} labels.")

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def squeezed_shape(self) -> tuple[int, ...]:
        """The shape of one example without its axes of length 1, such as the channel axis of a gray image."""
        return tuple(side for side in self.inputs.shape[1:] if side != 1)

    def select_rows(self, indices: Array | slice) -> Examples:
        """Return the examples that `indices` selects."""
        return replace(self, inputs=self.inputs[indices], labels=None if self.labels is None else self.labels[indices])

    def require_labels(self) -> Array:
        """Return the labels. Raise `InputError` if there are none."""
        if self.labels is None:
            raise InputError(
                f'{self.source} has no label; expected a "label" in each drawing, a directory for each class '
                "of images, or an array or IDX file of labels."
            )
        return self.labels


class DataSource(NamedTuple):
    """Everything that one path or in-memory object holds.

    Attributes:
        main: The training split, or all examples if there is no test split.
        test: The test split, if the data defines one.
        notes: Sentences that tell the user what was inferred or left out.
        name: The name of the file or directory.
        is_ink: Whether the examples were rasterized from drawings or image files.
    """

    main: Examples
    test: Examples | None = None
    notes: tuple[str, ...] = ()
    name: str = "arrays"
    is_ink: bool = False

    @property
    def evaluation_split(self) -> Examples:
        """The examples to evaluate or predict on."""
        return self.main if self.test is None else self.test


class Batch(NamedTuple):
    """Preprocessed inputs of shape (examples, ...), and their class indices of shape (examples,)."""

    inputs: Array
    labels: Array

    def select_rows(self, indices: Array) -> Batch:
        """Return the examples that `indices` selects."""
        return Batch(self.inputs[indices], self.labels[indices])


def check_shape_limits(shape: tuple[int, ...], source: object) -> None:
    """Raise `InputError` if an array of `shape`, with one example per row, exceeds a limit."""
    limits.check_limit(shape[0], limits.MAX_ROWS, "rows", source)
    limits.check_limit(math.prod(shape[1:]), limits.MAX_INPUTS, "values in a row", source)
    limits.check_limit(math.prod(shape), limits.MAX_VALUES, "values", source)


def create_examples(source: str, inputs: Array, labels: Array | None) -> Examples:
    """Return the examples in a numeric array. Unlike a table, it may have no missing values.

    Args:
        source: The name to use in messages.
        inputs: Numbers of shape (examples, ...).
        labels: The result of `convert_labels`, or None.
    """
    examples = Examples(source, inputs, labels)
    if inputs.dtype.kind == "f" and not (is_finite := np.isfinite(inputs)).all():
        row_index = np.unravel_index(is_finite.argmin(), is_finite.shape)[0]
        raise InputError(f"{source} has NaN or infinity in row {row_index + 1:,}.")
    return examples


def convert_labels(values: Array, source: object, one_hot_names: Sequence[str] = ()) -> Array:
    """Convert numbers, text or one-hot rows to labels. Each class gets its most frequent spelling.

    Args:
        values: Shape (examples,), (examples, 1), or (examples, classes) if one-hot.
        source: The name to use in messages.
        one_hot_names: The label of each one-hot column. Defaults to the column's index.

    Returns:
        An object array of `str`, of shape (examples,).

    Raises:
        InputError: A label is missing, a row is not one-hot, or a limit is exceeded.
    """
    if values.ndim == 2 and values.shape[1] > 1:
        if not (is_one_hot := find_one_hot_rows(values)).all():
            raise InputError(f"{source}: the label in row {is_one_hot.argmin() + 1:,} is not one-hot.")
        values = np.array(one_hot_names or range(values.shape[1]), object)[values.argmax(axis=1)]
    if values.ndim == 0 or values.size != len(values):
        raise InputError(f"{source} has labels of shape {values.shape}; expected one label per example.")

    distinct_values, codes = factorize_values(values.ravel())
    spellings = ["" if value is None else normalize_label(value).rstrip("\0") for value in distinct_values]
    if (is_missing := np.array([spelling in _MISSING_LABELS for spelling in spellings], bool)[codes]).any():
        raise InputError(f"{source} has no label in row {is_missing.argmax() + 1:,}.")
    keys = [get_class_key(spelling) for spelling in spellings]
    limits.check_limit(len(set(keys)), limits.MAX_CLASSES, "classes", source)
    limits.check_limit(max(map(len, spellings), default=0), limits.MAX_LABEL_LENGTH, "characters in a label", source)
    by_frequency = sorted(zip(np.bincount(codes).tolist(), spellings, keys, strict=True))
    class_names = {key: spelling for _, spelling, key in by_frequency}
    labels: Array = np.array([class_names[key] for key in keys], object)[codes]
    return labels


def find_one_hot_rows(values: Array) -> Array:
    """Return whether each row of a 2D array holds a single 1 among zeros."""
    return np.asarray(((values == 1).sum(axis=1) == 1) & ((values == 0) | (values == 1)).all(axis=1))


def factorize_values(values: Array) -> tuple[list[object], Array]:
    """Return the distinct values of a 1D array, and each element's index among them."""
    if values.dtype != object:
        distinct_values, codes = np.unique(values, return_inverse=True)
        return distinct_values.tolist(), codes
    indices: dict[object, int] = {}  # `np.unique` sorts, which is slow for objects and fails for mixed types.
    codes = np.fromiter((indices.setdefault(value, len(indices)) for value in values), np.intp, len(values))
    return list(indices), codes
