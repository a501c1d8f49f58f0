"""Threshold a contrast map into a mask of ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from trainer.arrays import Array
from trainer.ink.components import keep_seeded_components


@dataclass(frozen=True)
class BinarizationConfig:
    """Chosen on the photos and scans in docs/measurements.md. Contrast is 0 to 255, and lengths are in pixels."""

    noise_window: int = 120
    max_noise_level: int = 24
    """A higher local median comes from dense ink, not from the paper's grain."""
    weak_contrast: int = 4
    weak_noise_factor: float = 1.0
    """Ink exceeds `weak_contrast + weak_noise_factor * noise_level` everywhere..."""
    strong_contrast: int = 9
    strong_noise_factor: float = 2.5
    """...and each of its components exceeds `strong_contrast + strong_noise_factor * noise_level` somewhere."""
    edge_window: int = 7
    edge_ratio: float = 0.5
    """A line's edge is where the contrast falls to this fraction of the maximum within `edge_window`."""
    halo_window: int = 21
    halo_ratio: float = 0.2
    """Below this fraction of the maximum within `halo_window`, contrast is a smudge or a compression artifact."""


CONFIG = BinarizationConfig()
_NOISE_STEP = 8  # The noise level is estimated on every eighth pixel.


def estimate_noise_level(contrast: Array) -> Array:
    """Return the local median of `contrast`, which measures the paper's grain. Both are uint8 (height, width)."""
    sample = np.ascontiguousarray(contrast[::_NOISE_STEP, ::_NOISE_STEP])
    radius = CONFIG.noise_window // _NOISE_STEP // 2
    padded = cv2.copyMakeBorder(sample, radius, radius, radius, radius, cv2.BORDER_REFLECT)
    median = cv2.medianBlur(padded, 2 * radius + 1)[radius:-radius, radius:-radius]
    return cv2.resize(np.minimum(median, CONFIG.max_noise_level), contrast.shape[::-1])


def binarize_contrast(contrast: Array, noise_level: Array) -> Array:
    """Return a uint8 mask that is 1 on ink, by hysteresis: faint ink counts where it touches distinct ink.

    Args:
        contrast: A contrast map from which `noise_level` has been subtracted.
        noise_level: The result of `estimate_noise_level`.
    """
    threshold = cv2.convertScaleAbs(noise_level, alpha=CONFIG.weak_noise_factor, beta=CONFIG.weak_contrast)
    for window, ratio in ((CONFIG.edge_window, CONFIG.edge_ratio), (CONFIG.halo_window, CONFIG.halo_ratio)):
        local_maximum = cv2.dilate(contrast, np.ones((window, window), np.uint8))
        threshold = cv2.max(threshold, cv2.convertScaleAbs(local_maximum, alpha=ratio))
    strong_threshold = cv2.convertScaleAbs(noise_level, alpha=CONFIG.strong_noise_factor, beta=CONFIG.strong_contrast)
    return keep_seeded_components((contrast > threshold).view(np.uint8), (contrast > strong_threshold).view(np.uint8))
