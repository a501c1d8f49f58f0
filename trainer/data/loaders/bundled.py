"""The datasets that ship with the package."""

from dataclasses import replace

import numpy as np

from trainer.assets import DIGITS_8X8_PATH, MNIST_DIRECTORY
from trainer.data.examples import DataSource, Examples
from trainer.data.loaders.arrays import load_numpy_file
from trainer.data.loaders.idx import load_idx_file
from trainer.data.options import LoadOptions

_MNIST_VALIDATION_SIZE = 5000
_DIGITS_8X8_MAX = 16
_DIGITS_8X8_TRAIN_FRACTION = 0.9


def load_bundled_source(name: str) -> DataSource:
    """Return "mnist" or "digits-8x8" with its test split, as uint8 images of light ink on black."""
    if name == "mnist":
        return DataSource(_load_mnist_split("train"), load_mnist_test(), name=name)
    digits = load_numpy_file(DIGITS_8X8_PATH, LoadOptions()).main
    images = np.round(digits.inputs * (255 / _DIGITS_8X8_MAX)).astype(np.uint8)
    digits = replace(digits, inputs=images, is_normalized=True)
    train_size = int(_DIGITS_8X8_TRAIN_FRACTION * len(digits))
    return DataSource(digits.select_rows(slice(train_size)), digits.select_rows(slice(train_size, None)), name=name)


def load_mnist_validation() -> Examples:
    """Return MNIST's first 5,000 training images, which the classic tutorials hold out too."""
    return _load_mnist_split("train", _MNIST_VALIDATION_SIZE)


def load_mnist_test() -> Examples:
    """Return MNIST's 10,000 test images."""
    return _load_mnist_split("t10k")


def _load_mnist_split(prefix: str, max_rows: int | None = None) -> Examples:
    path = MNIST_DIRECTORY / f"{prefix}-images-idx3-ubyte.gz"
    return replace(load_idx_file(path, max_rows=max_rows), is_normalized=True)
