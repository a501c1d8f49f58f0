"""A dataset that is ready for training: split, preprocessed, and with class indices as labels."""

from dataclasses import dataclass

import numpy as np

from trainer import limits
from trainer.data.examples import Batch, Examples
from trainer.data.loaders.bundled import load_mnist_test, load_mnist_validation
from trainer.data.loaders.sources import Data, load_source
from trainer.data.model_inputs import create_batch, load_matching_examples
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import MNIST_SHAPE, InputSchema, Preprocessing, fit_preprocessing
from trainer.data.splits import load_splits
from trainer.errors import InputError
from trainer.formatting import format_count, format_names
from trainer.label_set import HANDWRITING_LABELS, LabelSet, sort_labels
from trainer.recipe import Recipe

# The user's samples are few, so each is repeated until they amount to about this many rows.
_SAMPLE_TARGET_ROWS = 1500
_MAX_SAMPLE_REPEATS = 10


@dataclass(frozen=True)
class Dataset:
    """The data of one training run.

    Attributes:
        name: The name of the user's file or directory, or None for bundled data.
        labels: The classes, in the order of the class indices.
        preprocessing: The conversion that was applied, which the model must record.
        train: The training split, including the user's samples.
        validation: The validation split, if there is one.
        test: The test split. None if there were too few examples to hold any out.
        sample_count: The number of distinct user samples in `train`.
        notes: Sentences that tell the user what was inferred, filled in or left out.
    """

    name: str | None
    labels: LabelSet
    preprocessing: Preprocessing
    train: Batch
    validation: Batch | None
    test: Batch | None
    sample_count: int
    notes: tuple[str, ...]

    @property
    def input_shape(self) -> tuple[int, ...]:
        """(height, width) for images, or (inputs,) for a table."""
        return tuple(self.train.inputs.shape[1:])


def load_dataset(
    recipe: Recipe, data: Data | None = None, samples: Data | None = None, options: LoadOptions | None = None
) -> Dataset:
    """Load, split and preprocess the data of a training run.

    Args:
        recipe: The run's recipe.
        data: Anything that `load_source` takes. Defaults to the recipe's bundled data.
        samples: More labeled examples, usually a drawing file, to add to the training split alone.
        options: How to interpret `data`.

    Raises:
        InputError: The data is invalid, or does not suit the recipe.
        OSError: A file cannot be read.
    """
    options = options or LoadOptions()
    source = None if data is None else load_source(data, options)
    train, validation, test, notes = load_splits(recipe, source)
    shape, preprocessing = fit_preprocessing(train, options)
    if recipe.distortion and len(shape) != 2:
        raise InputError(f"{train.source} is a table, and distortion applies only to images.")
    labels = _collect_labels([split for split in (train, validation, test) if split])
    if recipe.generated:
        if shape != MNIST_SHAPE or not all(label in HANDWRITING_LABELS for label in labels):
            raise InputError(f"The {recipe.name} recipe needs 28×28 digits, and {train.source} holds something else.")
        labels = HANDWRITING_LABELS

    schema = InputSchema(shape, preprocessing, labels, requires_labels=True)
    train_batch, sample_count = create_batch(train, schema, options), 0
    if samples is not None:
        sample_batch, sample_notes = _load_samples(samples, schema)
        train_batch, sample_count = _append_samples(train_batch, sample_batch), len(sample_batch.labels)
        notes += sample_notes
    return Dataset(
        name=None if source is None else source.name,
        labels=labels,
        preprocessing=preprocessing,
        train=train_batch,
        validation=create_batch(validation, schema, options) if validation else None,
        test=create_batch(test, schema, options) if test else None,
        sample_count=sample_count,
        notes=notes,
    )


def load_promotion_check(dataset: Dataset) -> Batch | None:
    """Return the MNIST digits that decide whether a model of `dataset` may replace the shipped one.

    These are the validation digits or, if the training split has any of those, the test digits. Images are compared
    by content, since the user's own data may be a copy of MNIST.

    Returns:
        None if the training split overlaps both, or if the model is not one of 28×28 digits with a reject class.
    """
    labels = dataset.labels
    if dataset.input_shape != MNIST_SHAPE or not labels.is_numeric or labels.reject_index is None:
        return None
    for load_digits in (load_mnist_validation, load_mnist_test):
        digits = load_digits()
        digit_bytes = {image.tobytes() for image in digits.inputs}
        if digit_bytes.isdisjoint(image.tobytes() for image in dataset.train.inputs):
            schema = InputSchema(MNIST_SHAPE, dataset.preprocessing, labels, requires_labels=True)
            return create_batch(digits, schema, LoadOptions())
    return None


def _collect_labels(splits: list[Examples]) -> LabelSet:
    names = sort_labels(label for split in splits for label in sorted(set(split.require_labels().tolist())))
    limits.check_limit(len(names), limits.MAX_CLASSES, "classes", splits[0].source)
    return LabelSet(names)


def _load_samples(samples: Data, schema: InputSchema) -> tuple[Batch, tuple[str, ...]]:
    """Return the samples whose label is a class of the run, and a note on the others."""
    examples, notes = load_matching_examples(samples, schema)
    sample_labels = examples.require_labels()
    is_known = np.array([label in schema.labels for label in sample_labels], bool)
    if unknown := sample_labels[~is_known].tolist():
        notes += (
            f"Left out {format_count(len(unknown), 'sample')} of classes that this run does not have: "
            f"{format_names(sort_labels(unknown))}.",
        )
    return create_batch(examples.select_rows(is_known), schema, LoadOptions()), notes


def _append_samples(train: Batch, samples: Batch) -> Batch:
    sample_count = len(samples.labels)
    repeat_count = np.clip(_SAMPLE_TARGET_ROWS // max(sample_count, 1), 1, _MAX_SAMPLE_REPEATS)
    repeated = samples.select_rows(np.arange(sample_count).repeat(repeat_count))
    return Batch(np.concatenate([train.inputs, repeated.inputs]), np.concatenate([train.labels, repeated.labels]))
