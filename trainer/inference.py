"""The forward pass for inference: batched, and compiled once per architecture and batch size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import jax
import numpy as np
from flax import nnx

from trainer.arrays import Array
from trainer.model import Architecture, Model
from trainer.runtime import XLA_OPTIONS
from trainer.weights import check_weights, restore_network

INTERACTIVE_BATCH_SIZE = 16
BULK_BATCH_SIZE = 256


class Predictor:
    """Runs a model on any number of inputs.

    Inputs are split and padded into batches of a fixed size, because each new shape would be compiled again.

    Args:
        model: The model to run.
        batch_size: The batch size for a small number of inputs. Larger numbers use `BULK_BATCH_SIZE`.

    Raises:
        InputError: The model's arrays do not match `network.MLP`.
    """

    def __init__(self, model: Model, batch_size: int = INTERACTIVE_BATCH_SIZE) -> None:
        check_weights(model)
        self.model = model
        self._batch_size = batch_size
        self._weights = jax.device_put(model.weights)

    def compute_logits(self, inputs: Array) -> Array:
        """Map inputs of shape (n, *architecture.shape) to logits of shape (n, classes).

        Images are uint8 from 0 to 255, or float32 from 0 to 1. Table rows are float32, already preprocessed.
        """
        return self.dispatch_logits(inputs)()

    def dispatch_logits(self, inputs: Array) -> Callable[[], Array]:
        """Start `compute_logits`, and return a function that waits for its result.

        JAX dispatches asynchronously, so the caller can do other work until it needs the logits.
        """
        logits = [outputs[-1] for outputs in self._dispatch_batches(inputs)]
        return partial(join_batches, logits, len(inputs))

    def compute_activations(self, inputs: Array) -> list[Array]:
        """Return the features, the output of each hidden layer, and the logits, each of shape (n, layer size)."""
        return [join_batches(layer, len(inputs)) for layer in zip(*self._dispatch_batches(inputs), strict=True)]

    def _dispatch_batches(self, inputs: Array) -> Iterator[list[jax.Array]]:
        batch_size = BULK_BATCH_SIZE if len(inputs) >= BULK_BATCH_SIZE else self._batch_size
        for batch in split_into_batches(inputs, batch_size):
            yield _compute_forward_pass(self.model.architecture, self._weights, batch)


def split_into_batches(inputs: Array, batch_size: int) -> Iterator[Array]:
    """Yield at least one batch, each of exactly `batch_size` rows. The last is padded with zeros."""
    for start in range(0, max(len(inputs), 1), batch_size):
        rows = inputs[start : start + batch_size]
        batch = np.zeros((batch_size, *inputs.shape[1:]), inputs.dtype)
        batch[: len(rows)] = rows
        yield batch


def join_batches(batches: Sequence[jax.Array], row_count: int) -> Array:
    """Wait for the outputs for `split_into_batches`, and return their first `row_count` rows."""
    return np.concatenate(batches)[:row_count]


@partial(jax.jit, static_argnames="architecture", compiler_options=XLA_OPTIONS)
def _compute_forward_pass(
    architecture: Architecture, weights: dict[str, jax.Array], inputs: jax.Array
) -> list[jax.Array]:
    logits, intermediates = nnx.capture(restore_network(architecture, weights), nnx.Intermediate)(inputs)
    return [*jax.tree.leaves(intermediates), logits]
