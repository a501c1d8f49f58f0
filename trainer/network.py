"""The network: a multilayer perceptron (MLP) in Flax NNX.

To add a layer, create it in `MLP.__init__` and apply it in `MLP.__call__`. Training, saving, loading and inference
discover its variables, so no other file changes. For example:

    self.norms = nnx.List(nnx.LayerNorm(size, rngs=rngs) for size in architecture.hidden)  # In __init__.
    x = self.activation(self.norms[index](self.layers[index](x)))  # In __call__.
"""

from itertools import pairwise

import jax
from flax import nnx

from trainer.features import extract_features
from trainer.model import Architecture
from trainer.whitening import Whitening

ACTIVATIONS = {"relu": nnx.relu, "gelu": nnx.gelu, "tanh": nnx.tanh, "sigmoid": nnx.sigmoid}


class MLP(nnx.Module):
    """Fixed features, followed by dense layers.

    Args:
        architecture: The input shape, features, layer sizes, activation and classes.
        dropout_rate: The probability of zeroing each hidden unit during training.
        init_stddev: The standard deviation of the initial kernels. None selects LeCun initialization.
        rngs: The random streams for initialization and dropout.
    """

    def __init__(
        self, architecture: Architecture, dropout_rate: float = 0, init_stddev: float | None = None, *, rngs: nnx.Rngs
    ) -> None:
        kernel_init = nnx.initializers.lecun_uniform() if init_stddev is None else nnx.initializers.normal(init_stddev)
        self.feature_type = architecture.features
        self.whitening = Whitening(architecture.feature_count, architecture.components)
        self.layers = nnx.List(
            nnx.Linear(input_size, output_size, kernel_init=kernel_init, rngs=rngs)
            for input_size, output_size in pairwise(architecture.dense_sizes)
        )
        self.activation = ACTIVATIONS[architecture.activation]
        self.dropout = nnx.Dropout(dropout_rate, rngs=rngs)

    def __call__(self, inputs: jax.Array) -> jax.Array:
        """Map inputs of shape (batch, *architecture.shape) to logits of shape (batch, classes)."""
        x = extract_features(inputs, self.feature_type)
        self._record_activations(x)
        x = self.whitening(x)
        for index in range(len(self.layers) - 1):
            x = self.activation(self.layers[index](x))
            self._record_activations(x)
            x = self.dropout(x)
        return self.layers[-1](x)

    def _record_activations(self, x: jax.Array) -> None:
        """Expose a layer's output to `nnx.capture`, for the network diagram. It has no effect during training."""
        self.sow(nnx.Intermediate, "activations", x, capture_noop=True)
