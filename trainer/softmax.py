"""Softmax in NumPy, for logits that have left JAX: there, each new shape would be compiled again."""

import numpy as np

from trainer.arrays import Array


def compute_log_softmax(logits: Array) -> Array:
    """Return log-probabilities over the last axis of `logits`."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def compute_softmax(logits: Array) -> Array:
    """Return probabilities over the last axis of `logits`."""
    return np.asarray(np.exp(compute_log_softmax(logits)))
