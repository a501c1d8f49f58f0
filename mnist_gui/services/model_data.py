"""The data that a model was trained and scored on, loaded again as the model's inputs."""

from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnist_gui.services.base import Service
from mnist_gui.storage.sample import stack_glyphs
from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import DIGIT_SET
from trainer.arrays import Array
from trainer.data.examples import Batch, Examples
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError
from trainer.label_set import HANDWRITING_LABELS
from trainer.model import Card
from trainer.recipe import Recipe
lazy from trainer.data.model_inputs import create_batch, load_matching_examples
lazy from trainer.data.splits import DatasetSplits, load_splits
lazy from trainer.ink.rasterization import resize_glyph
lazy from trainer.monitor import generate_check_batch


class DataSplit(StrEnum):
    TEST = "test"
    VALIDATION = "validation"
    TRAINING = "training"
    GENERATED = "generated"  # New glyphs from the generator, which has classes that MNIST lacks.
    SAMPLES = "samples"  # The user's samples as they are now.


class LabeledData(NamedTuple):
    batch: Batch
    examples: Examples | None = None  # Before preprocessing, if the data came from a file.


class ModelDataService(Service):
    def __init__(self, data_directory: Path) -> None:
        super().__init__(data_directory)
        self._store = SampleStore(data_directory)
        self._load_cached_splits = lru_cache(maxsize=1)(_load_splits)

    def list_splits(self, card: Card) -> list[DataSplit]:
        """Return the splits that `load_split` can load for a model, the best test of it first."""
        splits = list(self._load_own_splits(card)) if has_own_data(card) else []
        if card.recipe.generated:
            splits.append(DataSplit.GENERATED)
        with suppress(InputError, OSError):  # The window reports a damaged sample store by itself.
            if self._find_sample_keys(card)[1]:
                splits.append(DataSplit.SAMPLES)
        return splits

    def load_split(self, card: Card, split: DataSplit, max_count: int | None = None) -> LabeledData:
        """Load one of `list_splits(card)`; of a split of the model's own data, at most `max_count` spaced examples."""
        if split == DataSplit.GENERATED:
            glyphs, class_indices = generate_check_batch()
            return _create_glyph_data(card, glyphs, [HANDWRITING_LABELS.names[index] for index in class_indices])
        if split == DataSplit.SAMPLES:
            set_id, keys = self._find_sample_keys(card)
            samples = self._store.get_samples(keys, set_id)
            return _create_glyph_data(card, stack_glyphs(samples), [sample.label for sample in samples])
        examples = self._load_own_splits(card)[split]
        if max_count and len(examples) > max_count:
            examples = examples.select_rows(np.linspace(0, len(examples) - 1, max_count, dtype=int))
        return LabeledData(create_batch(examples, _create_schema(card), card.load_options), examples)

    def load_file(self, card: Card, path: Path) -> LabeledData:
        """Load a labeled file that the user has chosen. Raise InputError if it does not suit the model."""
        schema = _create_schema(card)
        examples, _ = load_matching_examples(path, schema)
        if not examples:
            raise InputError(f"{path} has no examples.")
        return LabeledData(create_batch(examples, schema, LoadOptions()), examples)

    def _load_own_splits(self, card: Card) -> dict[DataSplit, Examples]:
        recipe, path = card.recipe, Path(card.data_path) if card.data_path else None
        data_recipe = Recipe(data=recipe.data, validation=recipe.validation, train_size=recipe.train_size)
        splits = self._load_cached_splits(data_recipe, path, card.load_options, path and path.stat().st_mtime_ns)
        parts = {DataSplit.TEST: splits.test, DataSplit.VALIDATION: splits.validation, DataSplit.TRAINING: splits.train}
        return {split: examples for split, examples in parts.items() if examples}

    def _find_sample_keys(self, card: Card) -> tuple[str, list[str]]:
        """Return the ID of the symbol set that has the model's classes, and the keys of its samples of them."""
        labels = card.architecture.labels
        if card.architecture.is_image_model:
            for symbol_set in [DIGIT_SET] if labels.is_numeric else self._store.get_symbol_sets():
                if labels.is_numeric or symbol_set.has_same_classes(labels):
                    labels_by_key = self._store.get_labels(symbol_set.id)
                    return symbol_set.id, [key for key, label in labels_by_key.items() if label in labels]
        return DIGIT_SET.id, []


def has_own_data(card: Card) -> bool:
    """Return whether the data that a model trained on is bundled, or is still where its card says."""
    return Path(card.data_path).exists() if card.data_path else card.own_data is None


def _load_splits(recipe: Recipe, path: Path | None, options: LoadOptions, _modification_time: object) -> DatasetSplits:
    return load_splits(recipe, path, options)


def _create_schema(card: Card) -> InputSchema:
    return InputSchema(card.architecture.shape, card.preprocessing, card.architecture.labels, requires_labels=True)


def _create_glyph_data(card: Card, glyphs: Array, labels: list[str]) -> LabeledData:
    """Convert 28×28 glyphs to the model's input, without those whose label is not one of its classes."""
    classes = card.architecture.labels
    known = [(glyph, label) for glyph, label in zip(glyphs, labels, strict=True) if label in classes]
    inputs = np.stack([resize_glyph(glyph, card.architecture.shape) for glyph, _ in known])
    return LabeledData(Batch(inputs, np.array([classes.get_index(label) for _, label in known])))
