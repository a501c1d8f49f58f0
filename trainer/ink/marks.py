"""The connected components of an ink mask, with the measurements that tell writing from clutter."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from trainer import limits
from trainer.arrays import Array, Stroke
from trainer.ink.components import find_components, is_tight_crop
from trainer.ink.contrast import ContrastMap
from trainer.ink.skeleton import trace_mask

_MIN_AREA = 8  # Lengths and areas are in pixels of the contrast map.
_MAX_MARK_COUNT = limits.MAX_STROKES + 500  # Beyond it, the faintest components are not measured.
_INNER_RADIUS, _OUTER_RADIUS = 4, 11  # The surroundings of a mark lie between these distances from it.
_PAPER_STEP = 4  # The paper is analyzed on every fourth pixel.
_MIN_PAPER_EDGE = 0.1  # A relative step in the paper's brightness that separates two regions.


@dataclass(frozen=True, eq=False)
class Mark:
    """One connected component. Lengths are in pixels of its contrast map.

    Attributes:
        mask: uint8 (height, width), 1 on the component and cropped to it.
        left: The column of the map at which `mask` starts.
        top: The row of the map at which `mask` starts.
        contrast: The typical contrast along the middle of its lines, 0 to 1.
        line_width: The mean width of its lines.
        thickness: The shorter side of the smallest rotated rectangle around it.
        relative_size: Its longer side, over the side of a square with the image's area.
        paper_brightness: The brightness of the paper under it, 0 to 1.
        paper_region: The label of the smoothly lit region that it lies in, or 0 if it lies on an edge.
        roughness: The texture around it, relative to its own depth: near 0 on clean paper.
        unevenness: The typical difference between the paper on its two sides, relative to its own depth.
            It is large along the edge of a sheet, and small where a shadow merely crosses the mark.
        border_contact: The fraction of its length that runs along the image's border, 0 to 1.
            It is 0 if the image is cropped to this mark.
    """

    mask: Array
    left: int
    top: int
    contrast: float
    line_width: float
    thickness: float
    relative_size: float
    paper_brightness: float
    paper_region: int
    roughness: float
    unevenness: float
    border_contact: float

    @cached_property
    def max_line_width(self) -> float:
        return 2 * float(cv2.distanceTransform(np.pad(self.mask, 1), cv2.DIST_L2, 5).max())

    @cached_property
    def stroke(self) -> Stroke:
        """The center line, in the coordinates of the contrast map."""
        return trace_mask(self.mask) + (self.left, self.top)


def measure_marks(mask: Array, ruled_mask: Array, contrast: Array, image: ContrastMap) -> list[Mark]:
    """Return a `Mark` for each connected component of `mask`, the most distinct first.

    Args:
        mask: 1 on ink. All arrays are uint8 of one shape.
        ruled_mask: The same before ruled lines were removed. They do not count as a mark's surroundings.
        contrast: The map that was thresholded.
        image: The source of `contrast`.
    """
    components = find_components(mask, contrast, min_area=_MIN_AREA, max_count=_MAX_MARK_COUNT)
    is_paper = cv2.dilate(cv2.bitwise_or(mask, ruled_mask), _create_square(_INNER_RADIUS)) == 0
    texture = cv2.morphologyEx(image.brightness, cv2.MORPH_GRADIENT, _create_square(1))
    paper = np.ascontiguousarray(image.paper[::_PAPER_STEP, ::_PAPER_STEP])
    paper_steps = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, _create_square(1))
    _, regions = cv2.connectedComponents((paper_steps <= _MIN_PAPER_EDGE * paper).view(np.uint8), connectivity=4)

    marks = []
    for index, (left, top, width, height) in enumerate(components.boxes.tolist()):
        own_mask = components.crop_mask(index)
        rows, columns = np.nonzero(own_mask)
        rows, columns = rows + top, columns + left
        on_paper = (rows // _PAPER_STEP, columns // _PAPER_STEP)
        own_contrast = _compute_quantile(contrast[rows, columns], 0.75)
        paper_brightness = _compute_quantile(paper[on_paper], 0.5)
        depth = max(own_contrast * paper_brightness, 0.01)

        window = np.s_[
            max(top - _OUTER_RADIUS, 0) : top + height + _OUTER_RADIUS,
            max(left - _OUTER_RADIUS, 0) : left + width + _OUTER_RADIUS,
        ]
        is_mark = components.label_map[window] == components.labels[index]
        is_near = cv2.dilate(is_mark.view(np.uint8), _create_square(_OUTER_RADIUS)).view(bool) & is_paper[window]

        contours, _ = cv2.findContours(own_mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        length = sum(cv2.arcLength(contour, closed=True) for contour in contours) / 2
        is_on_border = (rows == 0) | (columns == 0) | (rows == mask.shape[0] - 1) | (columns == mask.shape[1] - 1)
        border_length = 0 if is_tight_crop(width, height, mask.shape) else np.count_nonzero(is_on_border)
        marks.append(
            Mark(
                mask=own_mask,
                left=left,
                top=top,
                contrast=own_contrast,
                line_width=len(rows) / length,
                thickness=min(cv2.minAreaRect(np.concatenate(contours))[1]) + 1,
                relative_size=max(width, height) / math.sqrt(mask.size),
                paper_brightness=paper_brightness,
                paper_region=int(np.bincount(regions[on_paper]).argmax()),
                roughness=_compute_quantile(texture[window][is_near], 0.7) / depth,
                unevenness=_compute_quantile(paper_steps[on_paper], 0.5) / depth,
                border_contact=min(border_length / length, 1),
            )
        )
    return marks


def _create_square(radius: int) -> Array:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def _compute_quantile(values: Array, quantile: float) -> float:
    """Return a quantile of uint8 `values` on a scale of 0 to 1, or 0 if there are none.

    `np.quantile` takes ten times as long on few values.
    """
    return float(np.sort(values, kind="stable")[int(quantile * len(values))]) / 255 if len(values) else 0.0
