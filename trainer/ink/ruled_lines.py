"""Remove ruled lines, grids, underlines and the cells of forms, and keep the writing that crosses them."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from itertools import compress

import cv2
import numpy as np

from trainer.arrays import Array
from trainer.ink.components import find_components, is_tight_crop, keep_seeded_components
from trainer.ink.line_tracking import Line, find_lines


@dataclass(frozen=True)
class RuledLineConfig:
    """Chosen on the photos in docs/measurements.md and on generated pages. Ratios are to the writing's height."""

    max_tilt_degrees: float = 28.0
    """Lines within this angle of the x axis are horizontal."""
    min_horizontal_ratio: float = 2.0
    min_spanning_ratio: float = 1.4
    """For a horizontal line that runs from one border of the image to another."""
    min_other_ratio: float = 2.6
    min_divider_ratio: float = 1.15
    """For a line that joins two horizontal lines, as the side of a box does."""
    max_divider_skew_degrees: float = 8.0
    min_protrusion: float = 1.8
    """A horizontal line's length over the height of the ink that is connected to it."""
    max_bars_per_symbol: int = 3
    min_length: float = 120.0
    """In pixels, for a line that ends within the image. A shorter one may be the long base of a 2."""
    max_stem_length: float = 200.0
    """In pixels. Without other writing to compare with, a shorter line may be the stem of a 1 or a 4."""
    end_tolerance: int = 12
    """In pixels: how near to a border or to another line a line's end must be to meet it."""
    min_ink_ratio: float = 1.35
    """On a ruled line, pixels with this multiple of its contrast are ink."""
    min_hidden_ink_ratio: float = 1.7
    """The same for a stroke that lies wholly on the line."""


CONFIG = RuledLineConfig()
_MIN_RULING_COUNT = 4


def remove_ruled_lines(contrast: Array, mask: Array, *, is_text: bool) -> tuple[Array, list[Line]]:
    """Return `contrast` with its ruled lines set to 0, and those lines.

    Args:
        contrast: uint8 (height, width).
        mask: The ink in `contrast`, including the lines.
        is_text: Whether the writing is rows of digits. Otherwise it may be any figure, such as an arrow or a
            square, and only lines that leave the image are removed.
    """
    lines = _select_ruled_lines(_drop_cropped_strokes(find_lines(contrast, mask), contrast, mask), contrast, mask)
    if not is_text:
        lines = [line for line in lines if _count_border_ends(line, mask.shape)]
    if not lines:
        return contrast, lines
    is_erased = (_draw_lines(lines, mask.shape) > 0) & (_erase_lines(contrast, mask, lines) == 0)
    return contrast * ~is_erased, lines


def _drop_cropped_strokes(lines: list[Line], contrast: Array, mask: Array) -> list[Line]:
    """In an image that is cropped to one digit, its own strokes span the image, and only fainter lines are ruled."""
    _, _, width, height = cv2.boundingRect(mask)
    if not 0 < len(lines) <= _MIN_RULING_COUNT or not is_tight_crop(width, height, mask.shape):
        return lines
    ink_contrast = np.quantile(contrast[mask.view(bool)], 0.8)
    return [line for line in lines if CONFIG.min_ink_ratio * line.contrast < ink_contrast]


def _select_ruled_lines(lines: list[Line], contrast: Array, mask: Array) -> list[Line]:
    """Return the lines that are too long to be part of a symbol.

    The writing's height is measured without the suspects: the lines that cannot be judged by their length alone.
    """
    if not lines:
        return []
    horizontals = [line for line in lines if abs(line.angle) <= CONFIG.max_tilt_degrees]
    spanning = {
        line
        for line in lines
        if _count_border_ends(line, mask.shape) == 2 and (line in horizontals or line.length > CONFIG.max_stem_length)
    }
    dividers = _find_dividers([line for line in lines if line not in horizontals], horizontals, mask.shape)
    frame_sides = {horizontal for joined in dividers.values() for horizontal in joined}
    suspects = {*spanning, *dividers, *frame_sides, *_find_protruding_lines(horizontals, mask)}
    if not suspects:
        return []
    height = _estimate_writing_height(contrast, _erase_lines(contrast, mask, list(suspects)))

    def get_min_length(line: Line) -> float:
        if line not in suspects:
            return max(CONFIG.min_other_ratio * height, 2 * CONFIG.max_stem_length)
        if not height:
            return CONFIG.max_stem_length
        if line in dividers:
            return CONFIG.min_divider_ratio * height
        if line in horizontals:
            ratio = CONFIG.min_spanning_ratio if line in spanning else CONFIG.min_horizontal_ratio
        else:
            ratio = CONFIG.min_other_ratio
        return max(ratio * height, 0 if line in spanning else CONFIG.min_length)

    ruled = {line for line in lines if line.length > get_min_length(line)}
    box_sides = [line for line in ruled & dividers.keys() if line not in spanning and len(dividers[line]) == 2]
    side_counts = Counter(horizontal for line in box_sides for horizontal in dividers[line])
    ruled |= {horizontal for horizontal, count in side_counts.items() if count > 1}
    return _drop_pen_strokes([line for line in lines if line in ruled])


def _drop_pen_strokes(lines: list[Line]) -> list[Line]:
    """On ruled paper, a line that is darker and much shorter than the others is a stroke that runs along one."""
    if len(lines) < _MIN_RULING_COUNT:
        return lines
    contrast, length = np.median([(line.contrast, line.length) for line in lines], axis=0)
    return [line for line in lines if line.contrast < CONFIG.min_ink_ratio * contrast or line.length > 0.7 * length]


def _find_protruding_lines(horizontals: list[Line], mask: Array) -> list[Line]:
    """Return the lines whose connected component is too flat to be one symbol, or has too many such lines."""
    if not horizontals:
        return []
    _, label_map, stats, _ = cv2.connectedComponentsWithStats(_close_gaps(mask))
    labels = [
        int(np.bincount(line.sample_pixels(label_map), line.sample_pixels(mask)).argmax()) for line in horizontals
    ]
    is_wide = [
        line.length > 0.7 * stats[label, cv2.CC_STAT_WIDTH] for line, label in zip(horizontals, labels, strict=True)
    ]
    wide_counts = Counter(compress(labels, is_wide))
    return [
        line
        for line, label in zip(horizontals, labels, strict=True)
        if line.length > CONFIG.min_protrusion * stats[label, cv2.CC_STAT_HEIGHT]
        or wide_counts[label] > CONFIG.max_bars_per_symbol
    ]


def _close_gaps(mask: Array) -> Array:
    """Join the fragments of a pencil line, so that a symbol is measured whole."""
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8), borderValue=0) | mask


def _count_border_ends(line: Line, shape: tuple[int, ...]) -> int:
    distances = np.minimum(line.ends, np.array(shape[::-1]) - line.ends).min(axis=1)
    return int(np.count_nonzero(distances <= CONFIG.end_tolerance))


def _find_dividers(lines: list[Line], horizontals: list[Line], shape: tuple[int, ...]) -> dict[Line, list[Line]]:
    """Return each of `lines` that joins `horizontals` at right angles, with the horizontals that it joins."""
    if len(horizontals) < 2:
        return {}
    owners = np.zeros(shape, np.uint16)
    for number, horizontal in enumerate(horizontals, 1):
        horizontal.draw_band(owners, number, margin=CONFIG.end_tolerance)
    dividers = {}
    for line in lines:
        numbers = line.sample_pixels(owners)
        joined = [
            horizontal
            for horizontal in (horizontals[number - 1] for number in np.unique(numbers[numbers > 0]))
            if abs(abs(horizontal.angle - line.angle) - 90) <= CONFIG.max_divider_skew_degrees
            and max(horizontal.contrast / line.contrast, line.contrast / horizontal.contrast) < CONFIG.min_ink_ratio
        ]
        if len(joined) > 2 or (len(joined) == 2 and numbers[0] and numbers[-1]):
            dividers[line] = joined
    # A box has two sides, whereas a 5 with straight bars has one.
    side_counts = Counter(horizontal for joined in dividers.values() for horizontal in joined)
    return {line: joined for line, joined in dividers.items() if max(side_counts[side] for side in joined) > 1}


def _draw_lines(lines: list[Line], shape: tuple[int, ...]) -> Array:
    """Return a map that holds each line's contrast on and beside it, and 0 elsewhere."""
    canvas = np.zeros(shape, np.uint8)
    for line in sorted(lines, key=lambda line: line.contrast):
        line.draw_band(canvas, line.contrast, margin=1)
    return canvas


def _erase_lines(contrast: Array, mask: Array, lines: list[Line]) -> Array:
    """Return `mask` without `lines`, except where ink is darker or wider than a line, or continues on both sides."""
    line_contrast = _draw_lines(lines, mask.shape)
    off_line = cv2.morphologyEx(np.where(line_contrast, np.uint8(0), mask), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    kept = cv2.dilate(off_line, np.ones((3, 3), np.uint8))
    widths = [line.width for line in lines]
    size = int(np.median(widths)) + 6 | 1  # Odd, and long enough to span a line with its margins.
    diagonal = np.eye(size, dtype=np.uint8)
    kernels = (np.ones((size, 1), np.uint8), np.ones((1, size), np.uint8), diagonal, diagonal[::-1].copy())
    bridges = [cv2.morphologyEx(kept, cv2.MORPH_CLOSE, kernel, borderValue=0) for kernel in kernels]
    is_darker = contrast > cv2.convertScaleAbs(line_contrast, alpha=CONFIG.min_ink_ratio)
    wider = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((max(widths) + 3,) * 2, np.uint8), borderValue=0)
    kept = mask & (reduce(cv2.bitwise_or, bridges, wider) | is_darker)
    # The crossings of a grid are darker than its lines too, but they touch no ink and are shorter than a stroke.
    is_much_darker = contrast > cv2.convertScaleAbs(line_contrast, alpha=CONFIG.min_hidden_ink_ratio)
    hidden = [cv2.erode(kept & is_much_darker, kernel, iterations=2) for kernel in kernels[:2]]
    return keep_seeded_components(kept, reduce(cv2.bitwise_or, hidden, off_line))


def _estimate_writing_height(contrast: Array, mask: Array) -> float:
    """Return the typical height of the distinct components of `mask`, or 0 if they are all specks."""
    components = find_components(_close_gaps(mask), contrast)
    heights = components.boxes[:, 3]
    weights = components.contrasts**2 * components.areas * (heights > CONFIG.end_tolerance)
    return float(np.quantile(heights, 0.5, weights=weights, method="inverted_cdf")) if weights.any() else 0.0
