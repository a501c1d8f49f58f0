"""The public functions of the `trainer` package."""

import logging
from pathlib import Path

from trainer import serialization
from trainer.arrays import Array
from trainer.assets import SHIPPED_MODEL_PATH
from trainer.data.options import LoadOptions
from trainer.model import Model
from trainer.recipe import Recipe
lazy from trainer.data.loaders.sources import Data
lazy from trainer.data.model_inputs import load_inputs
lazy from trainer.evaluation import compute_probabilities, predict_labels
lazy from trainer.monitor import Watcher
lazy from trainer.preparation import prepare_run
lazy from trainer.train import train_model
lazy from trainer.weights import check_weights

_LOGGER = logging.getLogger("trainer")


def fit(
    recipe: Recipe | str | None = None,
    data: Data | None = None,
    *,
    samples: Path | str | None = None,
    options: LoadOptions | None = None,
    watch: Watcher = lambda event, model: None,
) -> Model:
    """Train a model.

    Args:
        recipe: A recipe or the name of a preset. The default is `handwriting` without `data`, `symbols` for drawings
            and image files, and `plain` for other data.
        data: A path, a DataFrame with a label column, `(x, y)`, or `((x_train, y_train), (x_test, y_test))`. `x` has
            shape (n, height, width) or (n, columns), and `y` has shape (n,) or is one-hot. The default is the recipe's
            bundled data set.
        samples: A drawing file whose drawings are added to the training split.
        options: Options that settle ambiguous data, such as the label column.
        watch: Called with each event and the model at that step.

    Returns:
        The trained model. `model.card.scores` has its accuracies.

    Raises:
        InputError: The recipe or the data is invalid, or the loss diverged.
        OSError: A file cannot be read.
    """
    return train_model(*prepare_run(recipe, data, samples, options), watch)


def load(path: Path | str = SHIPPED_MODEL_PATH) -> Model:
    """Load a model file; by default, the shipped model.

    Raises:
        InputError: The file is not a valid model, or does not match the network in `network.py`.
        OSError: The file cannot be read.
    """
    model = serialization.load(path)
    check_weights(model)
    return model


def predict(model: Model, inputs: Data, *, options: LoadOptions | None = None) -> list[str]:
    """Return the most probable of `model.output_labels` for each example. The arguments are as for `predict_proba`."""
    return predict_labels(model, _load_inputs(model, inputs, options))


def predict_proba(model: Model, inputs: Data, *, options: LoadOptions | None = None) -> Array:
    """Return class probabilities of shape (n, len(model.output_labels)). Each row sums to 1.

    What was inferred, filled in or left out of `inputs` is logged as warnings of the `trainer` logger.

    Args:
        model: A trained model.
        inputs: An array of n images or table rows, a DataFrame, or a path. Each image is converted to the model's
            pixel range and polarity, independently of the others.
        options: Options that settle ambiguous data.

    Raises:
        InputError: The inputs are invalid, ambiguous, or of the wrong shape for the model.
    """
    return compute_probabilities(model, _load_inputs(model, inputs, options))


def _load_inputs(model: Model, data: Data, options: LoadOptions | None) -> Array:
    architecture = model.architecture
    inputs, notes = load_inputs(data, architecture.shape, model.card.preprocessing, architecture.labels, options)
    for note in notes:
        _LOGGER.warning(note)
    return inputs
