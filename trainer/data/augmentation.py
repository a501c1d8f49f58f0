"""Image augmentation: a random affine transform plus a smooth elastic displacement."""

from functools import cache

import cv2
import numpy as np

from trainer.arrays import Array

# Standard deviations at strength 1, in coordinates from -1 to 1. Chosen on MNIST's validation split.
_AFFINE_STDDEVS = np.array([[0.11, 0.14, 0.05], [0.09, 0.09, 0.05]], np.float32)  # Of the x, y and constant terms.
_ELASTIC_STDDEV = 0.07  # Of the displacement of each control point.
_CONTROL_GRID_SIZE = 4
_MAX_STRIP_HEIGHT = 4096  # Pixel rows per call to OpenCV: few enough to stay in the CPU cache.


def distort_images(images: Array, strength: float, rng: np.random.Generator, elasticity: float = 1) -> Array:
    """Return an independently distorted copy of each image in an array of shape (n, height, width).

    `strength` scales the whole distortion, and `elasticity` scales its elastic part further.
    """
    elastic_stddevs = np.full((2, _CONTROL_GRID_SIZE**2), _ELASTIC_STDDEV * elasticity, np.float32)
    stddevs = np.hstack([_AFFINE_STDDEVS, elastic_stddevs]) * np.float32(strength)
    chunk_size = max(_MAX_STRIP_HEIGHT // images.shape[1], 1)
    chunks = (images[start : start + chunk_size] for start in range(0, len(images), chunk_size))
    return np.concatenate([_distort_chunk(chunk, stddevs, rng) for chunk in chunks])


def _distort_chunk(images: Array, stddevs: Array, rng: np.random.Generator) -> Array:
    """Stack the images into a vertical strip, so that one call to `cv2.remap` transforms them all."""
    count, height, width = images.shape
    coefficients = rng.standard_normal((count, *stddevs.shape), np.float32) * stddevs
    coefficients[:, :, :2] += np.eye(2, dtype=np.float32)
    coefficients[:, :, 2] += 1
    basis = _create_basis(height, width)
    x, y = (coefficients[:, axis] * ((size - 1) / 2) @ basis for axis, size in enumerate((width, height)))
    y.clip(0, height - 1, out=y)  # Otherwise, an image would sample its neighbor in the strip.
    y += np.arange(count, dtype=np.float32)[:, None] * height
    strip = cv2.remap(images.reshape(-1, width), x.reshape(-1, width), y.reshape(-1, width), cv2.INTER_LINEAR)
    return strip.reshape(images.shape)


@cache
def _create_basis(height: int, width: int) -> Array:
    """Return the basis functions, of shape (terms, height × width): x, y, 1, and a Gaussian per control point."""
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    centers = np.linspace(-0.75, 0.75, _CONTROL_GRID_SIZE)
    gaussians = [np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 0.2) for cx in centers for cy in centers]
    return np.array([x, y, np.ones_like(x), *gaussians], np.float32).reshape(-1, height * width)
