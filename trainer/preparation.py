"""Turns a request to train into a model card and a data set. This module needs no JAX."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from trainer import presets
from trainer.data.dataset import Dataset, load_dataset
from trainer.data.examples import DataSource
from trainer.data.loaders.sources import Data, load_source
from trainer.data.options import LoadOptions
from trainer.errors import InputError
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL
from trainer.model import Architecture, Card
from trainer.recipe import Recipe
lazy from trainer.ink.rasterization import GLYPH_SIZE


def prepare_run(
    recipe: Recipe | str | None,
    data: Data | None,
    samples: Path | str | None = None,
    options: LoadOptions | None = None,
    changes: Mapping[str, object] | None = None,
) -> tuple[Card, Dataset]:
    """Load the data of a run, and describe the model that it will train.

    Args:
        recipe: A recipe, the name of a preset, or None for the default recipe for `data`.
        data: The training data, or None for the recipe's bundled data set.
        samples: A drawing file whose drawings are added to the training split.
        options: Options that settle ambiguous data.
        changes: Recipe fields to override.

    Raises:
        InputError: The recipe or the data is invalid, or they do not suit each other.
    """
    changes = changes or {}
    if isinstance(recipe, str):
        recipe = presets.get_preset(recipe)
    (recipe or presets.PLAIN).but(**changes)  # Reject an invalid setting before the slow load.
    source = None if data is None else load_source(data, options)
    recipe = (recipe or _select_default_recipe(source)).but(**changes)
    dataset = load_dataset(recipe, source, samples, options)

    classes, auxiliary_labels = _select_classes(recipe, dataset)
    architecture = Architecture(dataset.input_shape, recipe.features, recipe.hidden, recipe.activation, classes)
    card = Card(
        msgspec.structs.replace(architecture, components=min(recipe.components, architecture.feature_count)),
        recipe,
        own_data=dataset.name,
        preprocessing=dataset.preprocessing,
        auxiliary_labels=auxiliary_labels,
        data_path=_format_path(data) if isinstance(data, Path | str) else None,
        load_options=options or LoadOptions(),
    )
    return card, dataset


def _select_default_recipe(source: DataSource | None) -> Recipe:
    if source is None:
        return presets.HANDWRITING
    return presets.select_symbol_recipe(len(source.main)) if source.is_ink else presets.PLAIN


def _select_classes(recipe: Recipe, dataset: Dataset) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return all classes of the model, and those of them that are auxiliary."""
    labels = dataset.labels
    if recipe.generated:
        return labels.names, tuple(label for label in labels if label not in DIGIT_LABELS)
    if recipe.rejects and dataset.input_shape != (GLYPH_SIZE, GLYPH_SIZE):
        raise InputError(
            f"The recipe field 'rejects' requires 28×28 images, not inputs of shape {dataset.input_shape}."
        )
    if recipe.rejects and REJECT_LABEL not in labels:
        return (*labels, REJECT_LABEL), (REJECT_LABEL,)
    return labels.names, (REJECT_LABEL,) if labels.is_numeric and REJECT_LABEL in labels else ()


def _format_path(path: Path | str) -> str:
    """Return an absolute path as valid Unicode: a file name's undecodable bytes cannot be stored in JSON."""
    return str(Path(path).absolute()).encode(errors="replace").decode()
