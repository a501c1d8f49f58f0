"""Load data for a trained model, to predict or to evaluate on."""

from dataclasses import replace

import numpy as np

from trainer.arrays import Array
from trainer.data.examples import Batch, Examples, factorize_values
from trainer.data.loaders.sources import Data, load_source
from trainer.data.options import LoadOptions
from trainer.data.pixels import detect_convention
from trainer.data.preprocessing import InputSchema, Preprocessing, describe_unknown_categories, preprocess_inputs
from trainer.errors import InputError
from trainer.formatting import format_names
from trainer.label_set import LabelSet
lazy from trainer.ink.rasterization import resize_glyph  # OpenCV loads only for drawings and image files.

_MIN_STANDARDIZED_COUNT = 50  # The mean of fewer images says too little.
_STANDARDIZED_SAMPLE_SIZE = 1000
_MAX_STANDARDIZED_MEAN = 0.3  # In standard deviations. MNIST has over 0.5, with one scale for all pixels or with none.


def load_inputs(
    data: Data,
    shape: tuple[int, ...],
    preprocessing: Preprocessing,
    labels: LabelSet,
    options: LoadOptions | None = None,
) -> tuple[Array, tuple[str, ...]]:
    """Load data to predict on: its test split if it has one. Labels are not needed.

    Args:
        data: Anything that `load_source` takes.
        shape: The model's input shape.
        preprocessing: The model's preprocessing.
        labels: The model's classes.
        options: How to interpret `data`.

    Returns:
        The inputs, of shape (examples, *shape), and notes for the user.

    Raises:
        InputError: The data is invalid or does not suit the model.
    """
    schema = InputSchema(shape, preprocessing, labels, requires_labels=False)
    examples, notes = load_matching_examples(data, schema, options)
    return preprocess_inputs(examples, shape, preprocessing, options or LoadOptions()), notes


def load_labeled_inputs(
    data: Data,
    shape: tuple[int, ...],
    preprocessing: Preprocessing,
    labels: LabelSet,
    options: LoadOptions | None = None,
) -> tuple[Batch, tuple[str, ...]]:
    """Load data to evaluate on. It is like `load_inputs`, but each example must have one of `labels`."""
    schema = InputSchema(shape, preprocessing, labels, requires_labels=True)
    examples, notes = load_matching_examples(data, schema, options)
    if not examples:
        raise InputError(f"{examples.source} has no examples.")
    return create_batch(examples, schema, options or LoadOptions()), notes


def load_matching_examples(
    data: Data, schema: InputSchema, options: LoadOptions | None = None
) -> tuple[Examples, tuple[str, ...]]:
    """Return the evaluation split of `data` with the model's columns or image size, and notes for the user."""
    source = load_source(data, options, schema)
    examples = source.evaluation_split
    notes = [*source.notes, *describe_unknown_categories(examples, schema.preprocessing)]
    if source.test is not None:
        notes.insert(0, f"{source.name} has a test split, so only that is used.")
    if source.is_ink and schema.is_image and examples.inputs.shape[1:] != schema.shape:
        examples = replace(examples, inputs=np.stack([resize_glyph(glyph, schema.shape) for glyph in examples.inputs]))
    if _is_standardized_per_pixel(examples, schema):
        raise InputError(
            f"{examples.source} has a mean near 0 in each pixel, as after standardizing each column, and the model "
            "takes images that are not standardized; pass the original pixel values."
        )
    if _has_unknown_polarity(examples, schema, options or LoadOptions()):
        notes.append(
            "The images are dark on light, and the model records no polarity; "
            "if it was trained on light ink, pass --polarity dark-on-light."
        )
    return examples, tuple(notes)


def create_batch(examples: Examples, schema: InputSchema, options: LoadOptions) -> Batch:
    """Preprocess labeled examples. Raise `InputError` if a label is missing or is not a class of `schema`."""
    distinct_labels, codes = factorize_values(examples.require_labels())
    names = list(map(str, distinct_labels))
    if unknown := [name for name in names if name not in schema.labels]:
        raise InputError(
            f"{examples.source} has the label {unknown[0]!r}; "
            f"expected one of the model's classes: {format_names(schema.labels.names, 20)}."
        )
    class_indices = np.array([schema.labels.get_index(name) for name in names], np.int32)[codes]
    return Batch(preprocess_inputs(examples, schema.shape, schema.preprocessing, options), class_indices)


def _is_standardized_per_pixel(examples: Examples, schema: InputSchema) -> bool:
    """Return whether each pixel has its own shift, as scikit-learn's `StandardScaler` gives. That cannot be undone."""
    is_candidate = schema.is_image and schema.preprocessing.pixel_range[0] >= 0 and examples.inputs.dtype.kind == "f"
    if not is_candidate or len(examples) < _MIN_STANDARDIZED_COUNT:
        return False
    sample = np.nan_to_num(examples.inputs[:: max(len(examples) // _STANDARDIZED_SAMPLE_SIZE, 1)].astype(float))
    return bool(abs(sample.mean(axis=0)).mean() < _MAX_STANDARDIZED_MEAN * sample.std(axis=0).mean())


def _has_unknown_polarity(examples: Examples, schema: InputSchema, options: LoadOptions) -> bool:
    """Return whether images may need an inversion that the model cannot decide on, as one of format 1 cannot."""
    is_settled = schema.preprocessing.polarity or options.polarity or examples.is_normalized
    if is_settled or not schema.is_image or not examples or examples.inputs[0].size != schema.column_count:
        return False
    _, polarity = detect_convention(examples.inputs.reshape(-1, *schema.shape), options)
    return polarity == "dark-on-light"
