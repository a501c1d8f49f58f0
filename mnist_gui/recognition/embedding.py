"""Embeddings of glyphs, in which similar shapes have a high cosine similarity. They depend on no model."""

import jax
import jax.numpy as jnp

from trainer.arrays import Array
from trainer.features import extract_features
from trainer.inference import INTERACTIVE_BATCH_SIZE, join_batches, split_into_batches
from trainer.runtime import XLA_OPTIONS


def compute_embeddings(glyphs: Array) -> Array:
    """Map uint8 `glyphs`, shaped (glyphs, 28, 28), to unit vectors."""
    batches = split_into_batches(glyphs, INTERACTIVE_BATCH_SIZE)
    return join_batches([_embed_batch(batch) for batch in batches], len(glyphs))


@jax.jit(compiler_options=XLA_OPTIONS)
def _embed_batch(glyphs: jax.Array) -> jax.Array:
    features = extract_features(glyphs, "directions")
    centered = features - features.mean(axis=1, keepdims=True)
    return centered / jnp.sqrt(jnp.sum(centered**2, axis=1, keepdims=True) + 1e-12)
