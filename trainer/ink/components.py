"""The connected components of a mask, as arrays with one entry per component."""

from dataclasses import dataclass

import cv2
import numpy as np

from trainer.arrays import Array

_MIN_CROP_WIDTH, _MIN_CROP_HEIGHT = 0.55, 0.85  # Fractions of the map.
_MAX_CROP_SIZE = 260  # In pixels, about 50 line widths. A larger component that fills the map is a ruling or a frame.


@dataclass(frozen=True, eq=False)
class Components:
    """Connected components, ordered from the most distinct to the least.

    Attributes:
        label_map: int32 (height, width): each pixel's label, with 0 for the background.
        labels: Each component's label in `label_map`.
        boxes: Each component's left, top, width and height, shaped (components, 4).
        areas: Pixel counts.
        contrasts: The root mean square of the contrast in each component.
    """

    label_map: Array
    labels: Array
    boxes: Array
    areas: Array
    contrasts: Array

    def __len__(self) -> int:
        return len(self.labels)

    def crop_mask(self, index: int) -> Array:
        """Return a uint8 mask of component `index` alone, cropped to its box."""
        left, top, width, height = self.boxes[index]
        return np.asarray(self.label_map[top : top + height, left : left + width] == self.labels[index], np.uint8)


def find_components(mask: Array, contrast: Array, *, min_area: int = 1, max_count: int | None = None) -> Components:
    """Return the `max_count` most distinct components of `mask` that have at least `min_area` pixels.

    `mask` (0 or 1) and `contrast` are uint8 arrays of one shape.
    """
    _, label_map, stats, _ = cv2.connectedComponentsWithStats(mask)
    ink_indices = np.flatnonzero(mask.view(bool))
    ink_labels = label_map.take(ink_indices).astype(int)
    energies = np.bincount(ink_labels, contrast.take(ink_indices).astype(float) ** 2, len(stats))
    areas = stats[:, cv2.CC_STAT_AREA]
    labels = np.argsort(-energies[1:], kind="stable") + 1
    labels = labels[areas[labels] >= min_area][:max_count]
    return Components(label_map, labels, stats[labels, :4], areas[labels], np.sqrt(energies[labels] / areas[labels]))


def is_tight_crop(width: int, height: int, shape: tuple[int, ...]) -> bool:
    """Return whether a component of this size is a symbol to which a contrast map of `shape` has been cropped."""
    is_filled = width >= _MIN_CROP_WIDTH * shape[1] and height >= _MIN_CROP_HEIGHT * shape[0]
    return is_filled and max(shape) <= _MAX_CROP_SIZE


def keep_seeded_components(mask: Array, seeds: Array) -> Array:
    """Return the components of `mask` that contain a pixel of `seeds`. All three are uint8 arrays of 0 and 1."""
    count, label_map = cv2.connectedComponents(mask)
    ink_indices = np.flatnonzero(mask.view(bool))
    ink_labels = label_map.take(ink_indices).astype(int)
    is_seeded = np.bincount(ink_labels, seeds.take(ink_indices), count) > 0
    kept = np.zeros(mask.shape, np.uint8)
    kept.put(ink_indices, is_seeded[ink_labels])
    return kept
