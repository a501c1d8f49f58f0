"""The network's fixed first stage: raw values, or gradient-direction features of an image."""

import jax
import jax.numpy as jnp
import numpy as np

from trainer.arrays import Array
from trainer.model import DIRECTION_ANGLES, GRID_SIZES
from trainer.recipe import Features


def extract_features(inputs: jax.Array, feature_type: Features) -> jax.Array:
    """Map inputs of shape (batch, ...) to float32 features of shape (batch, features).

    A uint8 input holds pixels from 0 to 255, which are scaled to [0, 1]. A float input is used as it is.
    """
    if inputs.dtype == np.uint8:
        inputs = inputs * np.float32(1 / 255)
    if feature_type in GRID_SIZES:
        inputs = compute_direction_features(inputs, GRID_SIZES[feature_type])
    return inputs.reshape(len(inputs), -1)


def compute_direction_features(images: jax.Array, grid_size: int) -> jax.Array:
    """Measure the gradient magnitude in each of eight directions, in each cell of a grid.

    Two drawings of a symbol seldom share their pixels, but they have the same edge directions in about the same cells.

    Args:
        images: Float images of shape (batch, height, width).
        grid_size: The number of cells along each axis.

    Returns:
        Features of shape (batch, 8, grid_size, grid_size).
    """
    # Without the barrier, XLA fuses the two steps, and computes the gradients again for each direction.
    gradients = jax.lax.optimization_barrier(compute_sobel_gradients(images))
    dx, dy = (gradient[:, None] for gradient in gradients)

    # The component along a direction, minus the component across it, is positive for the nearest two directions only.
    cos, sin = np.cos(DIRECTION_ANGLES)[:, None, None], np.sin(DIRECTION_ANGLES)[:, None, None]
    planes = jnp.maximum(dx * cos + dy * sin - abs(dy * cos - dx * sin), 0)

    row_pooling, column_pooling = (create_pooling_matrix(size, grid_size) for size in images.shape[1:])
    pooled = jnp.einsum("iy,npyj->npij", row_pooling, planes @ column_pooling.T)
    return jnp.sqrt(pooled + 1e-4)  # The square root makes the distribution of each feature closer to normal.


def compute_sobel_gradients(images: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the x and y derivatives of zero-padded images. Each has the shape of `images`, (batch, height, width)."""
    padded = jnp.pad(images, ((0, 0), (1, 1), (1, 1)))
    smoothed_in_y = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    smoothed_in_x = padded[:, :, :-2] + 2 * padded[:, :, 1:-1] + padded[:, :, 2:]
    return smoothed_in_y[:, :, 2:] - smoothed_in_y[:, :, :-2], smoothed_in_x[:, 2:] - smoothed_in_x[:, :-2]


def create_pooling_matrix(pixel_count: int, cell_count: int) -> Array:
    """Return Gaussian weights of shape (cell_count, pixel_count) that average pixels into overlapping cells."""
    cell_size = pixel_count * 6 / 7 / cell_count  # The grid omits the image's border, which holds little ink.
    centers = pixel_count / 2 + cell_size * (np.arange(cell_count) - (cell_count - 1) / 2)
    weights = np.exp(-0.5 * ((np.arange(pixel_count) - centers[:, None]) / (0.45 * cell_size)) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
