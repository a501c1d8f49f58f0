"""Score how much each mark looks like a pen's line on paper. All scores are 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trainer.arrays import Array
from trainer.ink.marks import Mark

type Ramp = tuple[float, float]
"""The measurements at which a score is 0 and 1. It is linear between them."""


@dataclass(frozen=True)
class MarkScoringConfig:
    """Chosen on the photos and scans in docs/measurements.md, their blank parts, and photos without writing."""

    roughness: Ramp = (0.38, 0.1)
    unevenness: Ramp = (0.7, 0.15)
    min_curved_evenness: float = 0.6  # A shadow may cross a digit, whereas a straight mark on an edge is that edge.
    elongation: Ramp = (1.5, 3.5)  # Size over line width.
    curvature: Ramp = (1.8, 3.0)  # Thickness over line width.
    breadth: Ramp = (0.08, 0.18)  # Thickness over size: a long line may waver by several widths.
    border_contact: Ramp = (0.6, 0.1)

    # These stricter ramps decide whether an image has any writing.
    strict_contrast: Ramp = (0.05, 0.14)
    strict_roughness: Ramp = (0.22, 0.05)
    strict_unevenness: Ramp = (0.25, 0.06)
    relative_size: Ramp = (0.009, 0.022)
    strict_elongation: Ramp = (4.0, 7.0)
    bold_relative_size: Ramp = (0.1, 0.25)  # A mark this large is not dust, however thick it is.
    width_variation: Ramp = (3.0, 2.1)  # The greatest line width over the mean.
    complexity: Ramp = (7.5, 4.5)  # Line length over size.


CONFIG = MarkScoringConfig()


class MarkTable:
    """The measurements and scores of several marks, as arrays with one entry per mark.

    Attributes:
        low: The top left corners, shaped (marks, 2). `high`, `center` and `extent` have the same shape.
        size: The longer side of each box.
        texture: The roughness of the paper, in units of contrast.
        cleanness: Whether the paper around the mark has no texture.
        evenness: Whether the paper is equally bright on all its sides.
        curvature: Whether the mark is more than a straight line.
        elongation: Whether it is more than a dot.
        quality: Whether it may be writing at all.
    """

    def __init__(self, marks: Sequence[Mark]) -> None:
        self.marks = marks
        self.low = np.array([(mark.left, mark.top) for mark in marks], float)
        self.extent = np.array([mark.mask.shape[::-1] for mark in marks], float)
        self.high, self.center = self.low + self.extent, self.low + self.extent / 2
        self.size, self.height = self.extent.max(axis=1), self.extent[:, 1]
        self.contrast = np.array([mark.contrast for mark in marks])
        self.line_width = np.array([mark.line_width for mark in marks])
        self.thickness = np.array([mark.thickness for mark in marks])
        self.paper_brightness = np.array([mark.paper_brightness for mark in marks])
        self.texture = np.array([mark.roughness * mark.contrast for mark in marks])
        self.paper_region = np.array([mark.paper_region for mark in marks])
        self.border_contact = np.array([mark.border_contact for mark in marks])

        self.cleanness = _apply_ramp([mark.roughness for mark in marks], CONFIG.roughness)
        self.evenness = _apply_ramp([mark.unevenness for mark in marks], CONFIG.unevenness)
        self.curvature = _apply_ramp(self.thickness / self.line_width, CONFIG.curvature)
        self.curvature *= _apply_ramp(self.thickness / self.size, CONFIG.breadth)
        self.elongation = _apply_ramp(self.size / self.line_width, CONFIG.elongation)
        self.quality = (
            self.cleanness
            * np.maximum(self.evenness, CONFIG.min_curved_evenness * self.curvature)
            * self.elongation
            * _apply_ramp(self.border_contact, CONFIG.border_contact)
        )

    def __len__(self) -> int:
        return len(self.marks)

    def measure_gaps(self, index: int) -> Array:
        """Return the horizontal and vertical gap between each mark's box and that of mark `index`, as (marks, 2)."""
        return np.asarray(np.maximum(self.low - self.high[index], self.low[index] - self.high).clip(0))

    def score_strictly(self, index: int, digit_probability: float) -> float:
        """Return whether mark `index` is certainly drawn with a pen, and is not dust, a crease or part of a scene."""
        mark = self.marks[index]
        is_clear_digit = digit_probability**2 * self.curvature[index]
        length = np.count_nonzero(mark.mask) / mark.line_width
        return float(
            _apply_ramp(mark.contrast, CONFIG.strict_contrast)
            * _apply_ramp(mark.roughness, CONFIG.strict_roughness)
            * max(_apply_ramp(mark.unevenness, CONFIG.strict_unevenness), CONFIG.min_curved_evenness * is_clear_digit)
            * _apply_ramp(mark.relative_size, CONFIG.relative_size)
            * max(
                _apply_ramp(self.size[index] / mark.line_width, CONFIG.strict_elongation),
                _apply_ramp(mark.relative_size, CONFIG.bold_relative_size),
            )
            * _apply_ramp(mark.max_line_width / mark.line_width, CONFIG.width_variation)
            * _apply_ramp(length / self.size[index], CONFIG.complexity)
            * _apply_ramp(mark.border_contact, CONFIG.border_contact)
        )


def _apply_ramp(values: Array | Sequence[float] | float, ramp: Ramp) -> Array:
    start, end = ramp
    return np.asarray(np.clip((np.asarray(values) - start) / (end - start), 0, 1))
