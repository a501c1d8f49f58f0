"""Divide a data source into training, validation and test splits."""

import statistics
from collections import Counter
from typing import NamedTuple

import numpy as np

from trainer.data.examples import DataSource, Examples, factorize_values
from trainer.data.loaders.bundled import load_bundled_source
from trainer.data.loaders.sources import Data, load_source
from trainer.data.options import LoadOptions
from trainer.errors import InputError
from trainer.recipe import Recipe

_HELD_OUT_FRACTION = 0.1
_MIN_CLASS_SIZE = 3  # A class of at least this size gives up one example, even if that exceeds the fraction.
_MIN_INK_CLASS_SIZE = 10  # With fewer drawings or images of a class, each is needed for training.
_SPLIT_SEED = 0  # Independent of the recipe's seed, so that runs are scored on the same examples.


class DatasetSplits(NamedTuple):
    """Disjoint splits, and notes on how they were loaded. `test` is None if there are too few examples for one."""

    train: Examples
    validation: Examples | None
    test: Examples | None
    notes: tuple[str, ...] = ()


def load_splits(recipe: Recipe, data: Data | None = None, options: LoadOptions | None = None) -> DatasetSplits:
    """Return the splits that `recipe` trains and is scored on. The same arguments always give the same splits.

    Args:
        recipe: Gives the sizes of the validation and training splits.
        data: Anything that `load_source` takes. Defaults to the recipe's bundled data.
        options: How to interpret `data`.

    Raises:
        InputError: The data is invalid, has no labels, or has fewer than two classes.
    """
    if data is None:
        source = load_bundled_source(recipe.data)
        validation_size = min(recipe.validation, len(source.main) // 2)
        validation = source.main.select_rows(slice(validation_size)) or None
        splits = DatasetSplits(source.main.select_rows(slice(validation_size, None)), validation, source.test)
    else:
        splits = _split_source(load_source(data, options), recipe.validation)
    if 0 < recipe.train_size < len(splits.train):
        indices = np.random.default_rng(_SPLIT_SEED).permutation(len(splits.train))[: recipe.train_size]
        return splits._replace(train=splits.train.select_rows(indices))
    return splits


def _split_source(source: DataSource, validation_size: int) -> DatasetSplits:
    train, test, notes = source.main, source.test or None, source.notes
    class_sizes = Counter(train.require_labels().tolist())
    if len(class_sizes) < 2:
        found = f"only the class {next(iter(class_sizes))!r}" if class_sizes else "no examples"
        raise InputError(" ".join([f"{train.source} has {found}, and training needs at least two classes.", *notes]))

    if source.is_ink:
        can_hold_out = statistics.median(class_sizes.values()) >= _MIN_INK_CLASS_SIZE
    else:
        can_hold_out = max(class_sizes.values()) >= _MIN_CLASS_SIZE
    if not can_hold_out:
        if test is None:
            notes += (
                f"There are too few examples to hold any out, so all {len(train):,} are used for training "
                "and no test accuracy is measured.",
            )
        return DatasetSplits(train, None, test, notes)

    if test is None:
        train, test = _hold_out_examples(train, _HELD_OUT_FRACTION)
        notes += (f"The data has no test split, so {len(test):,} of its rows were held out as one.",)
    if not validation_size:
        return DatasetSplits(train, None, test, notes)
    train, validation = _hold_out_examples(train, min(_HELD_OUT_FRACTION, validation_size / len(train)))
    return DatasetSplits(train, validation or None, test, notes)


def _hold_out_examples(examples: Examples, fraction: float) -> tuple[Examples, Examples]:
    """Return the remaining examples, and a stratified random `fraction` of them."""
    order = np.random.default_rng(_SPLIT_SEED).permutation(len(examples))
    _, class_indices = factorize_values(examples.require_labels()[order])
    order_by_class = order[np.argsort(class_indices, kind="stable")]
    is_held_out = np.zeros(len(examples), bool)
    for members in np.split(order_by_class, np.bincount(class_indices).cumsum()[:-1]):
        min_count = 1 if len(members) >= _MIN_CLASS_SIZE else 0
        is_held_out[members[: max(round(fraction * len(members)), min_count)]] = True
    return examples.select_rows(~is_held_out), examples.select_rows(is_held_out)
