"""Join the fragments of a line that a dry pen or a grainy pencil left broken."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from trainer.arrays import Array
from trainer.ink.components import Components, find_components


@dataclass(frozen=True)
class BridgingConfig:
    """Chosen on the photos and scans in docs/measurements.md. Ratios are to the size of the joined result."""

    max_gap_ratio: float = 0.075
    max_gap: float = 11.0
    """In pixels, so that a frame or the edge of the sheet does not absorb the digits near it."""
    max_fragment_ratio: float = 0.6
    """Two larger parts may be two symbols, which the row recognizer decides."""
    max_body_ratio: float = 6.0
    """Beside ink this many times as tall, a part that is more than a line is a symbol of its own."""
    hairline_gap_ratio: float = 0.04
    max_hairline_fragment_ratio: float = 0.72
    """Across a hairline gap, a part this tall is still a fragment."""
    min_stack_aspect: float = 2.0
    """Height over width of the result. A taller one may be two digits in adjacent rows."""
    max_point_height: float = 0.25
    min_point_contrast_ratio: float = 0.8
    """A low and distinct fragment beside a digit may be a decimal point."""
    max_aspect: float = 1.1
    """Width over height of the result. A wider one may be a digit and an operator,"""
    max_tail_ratio: float = 0.25
    """unless the fragment is narrower than this."""
    min_contrast_ratio: float = 0.4
    max_component_count: int = 300


CONFIG = BridgingConfig()
_MAX_OUTLINE_POINTS = 150
_BRIDGE_WIDTH = 2

type _Bridge = tuple[float, int, int, Array]  # The gap, the indices of two components, and their nearest points.


def bridge_gaps(mask: Array, contrast: Array) -> Array:
    """Return a copy of `mask` with a short line from each fragment to the ink that it continues."""
    components = find_components(mask, contrast, min_area=4, max_count=CONFIG.max_component_count)
    bridged = mask.copy()
    # Row i is the box of the group that component i is in, as left, top, right and bottom.
    boxes = np.hstack([components.boxes[:, :2], components.boxes[:, :2] + components.boxes[:, 2:]])
    groups = np.arange(len(components))
    pending = sorted(_find_bridges(components), key=lambda bridge: bridge[0])
    is_growing = True
    while is_growing:  # A group that has grown can bridge a wider gap.
        is_growing = False
        for gap, first, second, points in pending:
            if groups[first] == groups[second]:
                continue
            low_contrast, high_contrast = sorted(components.contrasts[[first, second]])
            if _is_one_symbol(boxes[first], boxes[second], gap, low_contrast / high_contrast):
                groups[groups == groups[second]] = groups[first]
                boxes[groups == groups[first]] = _unite_boxes(boxes[first], boxes[second])
                cv2.polylines(bridged, [points], False, 1, _BRIDGE_WIDTH)
                is_growing = True
    return bridged


def _find_bridges(components: Components) -> list[_Bridge]:
    """Return the shortest connection between each two components that are near and similar in contrast."""
    low, extent = components.boxes[:, :2], components.boxes[:, 2:]
    contrasts = components.contrasts
    separations = (low[:, None] - (low + extent)).max(axis=2)
    is_near = np.maximum(separations, separations.T) <= CONFIG.max_gap
    is_similar = contrasts[:, None] >= CONFIG.min_contrast_ratio * contrasts

    @cache
    def get_outline(index: int) -> Array:
        contours, _ = cv2.findContours(components.crop_mask(index), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        points = np.concatenate(contours)[:, 0]
        return np.asarray((points[:: len(points) // _MAX_OUTLINE_POINTS + 1] + low[index]) @ (1, 1j))

    bridges = []
    for first, second in np.argwhere(np.triu(is_near & is_similar & is_similar.T, 1)).tolist():
        distances = abs(get_outline(first)[:, None] - get_outline(second))
        row, column = divmod(int(distances.argmin()), distances.shape[1])
        ends = np.array([get_outline(first)[row], get_outline(second)[column]])
        points = np.column_stack([ends.real, ends.imag]).astype(np.int32)
        bridges.append((distances[row, column] - 1, first, second, points))
    return [bridge for bridge in bridges if bridge[0] <= CONFIG.max_gap]


def _unite_boxes(first: Array, second: Array) -> Array:
    return np.concatenate([np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])])


def _is_one_symbol(first: Array, second: Array, gap: float, contrast_ratio: float) -> bool:
    """Return whether the boxes `first` and `second`, whose ink is `gap` apart, are parts of one symbol."""
    united = _unite_boxes(first, second)
    width, height = united[2:] - united[:2]
    fragment, body = sorted((first, second), key=lambda box: max(box[2:] - box[:2]))
    fragment_width, fragment_height = fragment[2:] - fragment[:2]
    is_frame = (
        min(fragment_width, fragment_height) > 2 * CONFIG.max_gap and height > CONFIG.max_body_ratio * fragment_height
    )
    if gap > CONFIG.max_gap_ratio * max(width, height) or is_frame:
        return False
    is_inside = body[0] <= (fragment[0] + fragment[2]) / 2 <= body[2]
    is_small = max(fragment_width, fragment_height) <= CONFIG.max_fragment_ratio * max(width, height)
    is_hairline_gap = gap <= CONFIG.hairline_gap_ratio * height
    is_small |= is_hairline_gap and fragment_height <= CONFIG.max_hairline_fragment_ratio * height
    is_stacked_digit = fragment_height > height / 3 and height > CONFIG.min_stack_aspect * width
    is_low = fragment[1] > united[3] - CONFIG.max_point_height * height
    is_apart = not is_inside and not is_hairline_gap and gap > fragment_width / 2
    is_decimal_point = is_low and is_apart and contrast_ratio >= CONFIG.min_point_contrast_ratio
    is_narrow = is_inside or fragment_width <= CONFIG.max_tail_ratio * height or width <= CONFIG.max_aspect * height
    return bool(is_small and is_narrow and not is_stacked_digit and not is_decimal_point)
