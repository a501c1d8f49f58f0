"""The samples of a symbol set as arrays, for display, and the loading of samples from files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mnist_gui.storage.sample import Sample, stack_glyphs
from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import SymbolSet
from trainer.arrays import Array
lazy from mnist_gui.services.sources import load_samples


class SampleCollection(NamedTuple):
    """The samples of one symbol set, ordered by class."""

    symbol_set: SymbolSet
    keys: list[str]
    labels: list[str]
    glyphs: Array  # uint8, shaped (samples, 28, 28).


def load_collection(store: SampleStore, symbol_set: SymbolSet) -> SampleCollection:
    """Load the samples of `symbol_set`. Raise InputError if the store cannot be read."""
    labels = store.get_labels(symbol_set.id)
    class_indices = {label: index for index, label in enumerate(symbol_set.sample_labels)}
    samples = store.get_samples(sorted(labels, key=lambda key: class_indices.get(labels[key], 0)), symbol_set.id)
    keys, sample_labels = [sample.key for sample in samples], [sample.label for sample in samples]
    return SampleCollection(symbol_set, keys, sample_labels, stack_glyphs(samples))


def load_sample_files(paths: Sequence[Path]) -> tuple[list[Sample], list[str]]:
    """Return the samples in `paths`, whatever their labels, and an error message for each input that cannot be one.

    This is a task for a worker: only there does it import the loaders.
    """
    return load_samples(paths, labels=None)
