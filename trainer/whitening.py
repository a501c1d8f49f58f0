"""Partial PCA whitening: a fixed linear layer that decorrelates the features, so that training needs fewer steps."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from trainer.arrays import Array

_EIGENVALUE_EXPONENT = -0.25  # Full whitening, -0.5, amplifies noise. Checked on held-out MNIST digits.


class Whitening(nnx.Module):
    """Centers features and projects them on their principal components. It is the identity if `component_count` is 0.

    Its variables are not `nnx.Param`, so the optimizer does not update them.
    """

    def __init__(self, feature_count: int, component_count: int) -> None:
        self.component_count = component_count
        if component_count:
            self.mean = nnx.Variable(jnp.zeros(feature_count))
            self.projection = nnx.Variable(jnp.eye(feature_count, component_count))

    def __call__(self, features: jax.Array) -> jax.Array:
        """Map (batch, feature_count) to (batch, component_count)."""
        return (features - self.mean[...]) @ self.projection[...] if self.component_count else features

    def fit(self, features: Array) -> None:
        """Set the variables from a sample of shape (examples, feature_count). The outputs get a mean variance of 1."""
        mean = features.mean(axis=0)
        centered = features - mean
        eigenvalues, eigenvectors = np.linalg.eigh(centered.T @ centered / len(features))
        largest = np.argsort(-eigenvalues)[: self.component_count]
        variances = np.maximum(eigenvalues[largest], 1e-4 * eigenvalues.max() + 1e-12)
        scales = variances**_EIGENVALUE_EXPONENT
        scales /= np.sqrt(np.mean(variances * scales**2))
        self.mean.set_value(jax.device_put(mean))
        self.projection.set_value(jax.device_put(eigenvectors[:, largest] * scales))
