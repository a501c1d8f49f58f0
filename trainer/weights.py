"""Conversion between a network's variables and the named arrays of a `Model`, whichever layers the network has."""

from collections.abc import Mapping
from functools import lru_cache

import jax
import numpy as np
from flax import nnx

from trainer.errors import InputError
from trainer.model import Architecture, Model, Weights
from trainer.network import MLP

_STORED_VARIABLES = nnx.Not(nnx.RngState)  # Parameters, and statistics such as those of BatchNorm.


def export_weights(network: MLP) -> Weights:
    """Return the network's variables as NumPy arrays, with names such as `layers.0.kernel`."""
    return {name: np.asarray(variable.get_value()) for name, variable in _get_variables(network).items()}


def restore_network(architecture: Architecture, weights: Mapping[str, jax.Array]) -> MLP:
    """Return a network in evaluation mode that holds `weights`. It can be called inside `jax.jit`."""
    network = nnx.clone(_create_abstract_network(architecture))
    for name, variable in _get_variables(network).items():
        variable.set_value(weights[name])
    network.eval()  # type: ignore[no-untyped-call]
    return network


def check_weights(model: Model) -> None:
    """Raise InputError, naming the file and the array, unless the model has exactly the arrays of `network.MLP`."""
    variables = _get_variables(_create_abstract_network(model.architecture))
    expected_shapes = {name: variable.shape for name, variable in variables.items()}
    actual_shapes = {name: array.shape for name, array in model.weights.items()}
    for name in sorted(expected_shapes.keys() | actual_shapes.keys()):
        expected, actual = expected_shapes.get(name, "absent"), actual_shapes.get(name, "absent")
        if expected != actual:
            raise InputError(
                f"{model.path or 'The model'} does not match the network in trainer/network.py: the array {name} is "
                f"{actual} in the model and {expected} in the network. Train a new model, or undo the edit."
            )


@lru_cache(maxsize=16)
def _create_abstract_network(architecture: Architecture) -> MLP:
    """Build a network whose variables have shapes but no values, which skips the cost of initialization."""
    return nnx.eval_shape(lambda: MLP(architecture, rngs=nnx.Rngs(0)))


def _get_variables(network: MLP) -> dict[str, nnx.Variable[jax.Array]]:
    state = nnx.to_flat_state(nnx.state(network, _STORED_VARIABLES))
    return {".".join(map(str, path)): variable for path, variable in state}
