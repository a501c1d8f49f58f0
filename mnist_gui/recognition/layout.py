"""Page layout: the rows of writing, and the marks that belong to no row."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from mnist_gui.recognition.components import Component, estimate_writing_height, merge_components
from mnist_gui.recognition.config import LayoutConfig


@dataclass(slots=True, eq=False)
class _Band:
    """A row under construction: its anchors from left to right, and their running center and height."""

    anchors: list[Component]
    y: float
    height: float

    def get_nearest_anchors(self, x: float) -> list[Component]:
        index = bisect(self.anchors, x, key=lambda anchor: anchor.x)
        return self.anchors[max(index - 2, 0) : index + 2]

    def measure_offset(self, component: Component) -> float:
        """Return how far below the row's local center line `component` lies, in the row's local height."""
        anchors = self.get_nearest_anchors(component.x)
        center = sum([anchor.y * anchor.height for anchor in anchors]) / sum([anchor.height for anchor in anchors])
        return (component.y - center) / max([anchor.height for anchor in anchors])

    def measure_distance(self, component: Component, config: LayoutConfig) -> float:
        """Like `measure_offset`, but unsigned, and larger for a component beyond either end of the row."""
        overhang = max(self.anchors[0].x - component.x, component.x - self.anchors[-1].x, 0)
        return abs(self.measure_offset(component)) + config.distance_penalty * min(
            overhang / self.height, config.max_overhang
        )


def remove_frames(components: list[Component], config: LayoutConfig) -> list[Component]:
    """Drop the tallest strokes if they are a ring or box around the writing, or a margin line beside several rows."""
    remaining = sorted(components, key=lambda component: component.height)
    while len(remaining) > 2 and _is_frame(remaining[-1], remaining[:-1], config):
        remaining.pop()
        if len(components) - len(remaining) == config.max_frame_count:
            break
    return components if len(remaining) == len(components) else remaining


def find_rows(
    components: Sequence[Component], config: LayoutConfig, *, is_numeric: bool = True
) -> list[list[Component]]:
    """Group components into rows, from top to bottom.

    Tall strokes define the rows, and each other stroke joins the nearest one. Strokes near no row are laid out
    again, recursively, as smaller writing.

    Args:
        components: The ink, with its skew corrected.
        config: The thresholds.
        is_numeric: Whether the ink is numbers, whose specks and underlines are left out. Otherwise nothing is.
    """
    if len(components) <= 1:
        return [list(components)] if components else []
    height = estimate_writing_height(components)
    blocks = _split_blocks([component for component in components if _is_anchor(component, height, config)])
    if not blocks:
        return [list(components)]
    block_tops = [block[0].top for block in blocks]
    bands = [_trace_bands(block, config) for block in blocks]
    rows = {band: list(band.anchors) for band in chain.from_iterable(bands)}

    def get_nearby_bands(component: Component) -> list[_Band]:
        index = bisect(block_tops, component.y)
        return list(chain.from_iterable(bands[max(index - 2, 0) : index + 1]))

    def find_nearest_band(component: Component) -> tuple[_Band, float]:
        return min(
            [(band, band.measure_distance(component, config)) for band in get_nearby_bands(component)],
            key=lambda pair: pair[1],
        )

    remainder: list[Component] = []
    for component in components:
        if _is_anchor(component, height, config):
            continue
        if (
            is_numeric
            and not component.is_fixed
            and any(_is_underline(component, band, config) for band in get_nearby_bands(component))
        ):
            continue
        band, distance = find_nearest_band(component)
        is_flat = component.height < config.min_anchor_aspect * component.width
        max_distance = config.max_row_offset if is_flat else config.max_edge_offset + component.height / height / 2
        (rows[band] if distance <= max_distance else remainder).append(component)

    # What is left is smaller writing, with rows of its own, or marks near a row, or specks.
    small_rows = []
    for row in find_rows(remainder, config, is_numeric=is_numeric):
        ink = merge_components(row)
        band, distance = find_nearest_band(ink)
        is_speck = ink.max_stroke_size < config.max_speck_size * height and not any(part.is_fixed for part in row)
        is_mark = is_speck or (len(row) == 1 and ink.size < config.max_mark_size * height)
        if distance <= config.max_mark_offset and (is_mark or not is_numeric):
            rows[band] += row
        elif not (is_speck and is_numeric):
            small_rows.append(row)
    return sorted([*rows.values(), *small_rows], key=lambda row: sum([component.y for component in row]) / len(row))


def _is_frame(component: Component, others: list[Component], config: LayoutConfig) -> bool:
    if component.is_fixed or component.height < config.min_frame_height * others[len(others) // 2].height:
        return False
    height = estimate_writing_height([other for other in others if other.height < component.height] or others)
    anchors = [other for other in others if _is_anchor(other, height, config)]
    beside = [anchor for anchor in anchors if component.top < anchor.top and anchor.bottom < component.bottom]
    if component.width < config.max_line_aspect * component.height:
        return len(beside) > 2 and component.height > config.min_line_height * height
    inside = [anchor for anchor in beside if component.left < anchor.left and anchor.right < component.right]
    is_filled = len(inside) > 1 and merge_components(inside).width > config.min_frame_fill * component.width
    return is_filled and config.min_frame_height < component.height / height < config.max_frame_height


def _is_anchor(component: Component, height: float, config: LayoutConfig) -> bool:
    is_flat = component.height < min(config.min_anchor_aspect * component.width, config.max_bar_height * height)
    return component.height >= config.min_anchor_height * height and not is_flat


def _split_blocks(anchors: list[Component]) -> list[list[Component]]:
    """Split the page at horizontal gaps, so that a stroke is compared with a few rows and not with all."""
    blocks: list[list[Component]] = []
    bottom = -math.inf
    for anchor in sorted(anchors, key=lambda anchor: anchor.top):
        if anchor.top > bottom:
            blocks.append([])
        blocks[-1].append(anchor)
        bottom = max(bottom, anchor.bottom)
    return blocks


def _trace_bands(anchors: list[Component], config: LayoutConfig) -> list[_Band]:
    """Sweep from left to right, adding each anchor to the row that it overlaps most."""
    bands: list[_Band] = []
    for anchor in sorted(anchors, key=lambda anchor: anchor.x):
        best_band, best_score = None, -math.inf
        for band in bands:
            overlap = min(anchor.bottom, band.y + band.height / 2) - max(anchor.top, band.y - band.height / 2)
            overlap /= min(anchor.height, band.height)
            score = overlap - config.distance_penalty * (anchor.x - band.anchors[-1].x) / band.height
            if overlap >= config.min_row_overlap and score > best_score:
                best_band, best_score = band, score
        if best_band is None:
            bands.append(_Band([anchor], anchor.y, anchor.height))
        else:
            weight = config.band_smoothing * min(anchor.height / best_band.height, 1 / config.band_smoothing)
            best_band.anchors.append(anchor)
            best_band.y += weight * (anchor.y - best_band.y)
            best_band.height += weight * (anchor.height - best_band.height)
    return _absorb_fragments(bands, config)


def _absorb_fragments(bands: list[_Band], config: LayoutConfig) -> list[_Band]:
    """Merge a row that is only a raised or lowered part of a larger row into that row."""
    kept: list[_Band] = []
    for band in sorted(bands, key=lambda band: -sum([anchor.height for anchor in band.anchors])):
        for larger in kept:
            if all(abs(larger.measure_offset(anchor)) < config.max_fragment_offset for anchor in band.anchors):
                larger.anchors = sorted(larger.anchors + band.anchors, key=lambda anchor: anchor.x)
                break
        else:
            kept.append(band)
    return kept


def _is_underline(component: Component, band: _Band, config: LayoutConfig) -> bool:
    """Whether `component` is a flat stroke beneath two symbols of a row, or beneath one and detached from it."""
    min_offset, max_offset = config.underline_offset_range
    if (
        component.width < config.min_underline_width * band.height
        or not min_offset < band.measure_offset(component) < max_offset
    ):
        return False
    covered = [anchor for anchor in band.anchors if component.left < anchor.x < component.right]
    if not covered:
        return False
    ink = merge_components(covered)
    is_detached = component.top > ink.bottom + config.min_underline_gap * ink.height
    is_wider = component.width > ink.width > config.min_underlined_aspect * ink.height
    return (is_detached and is_wider) or covered[-1].x - covered[0].x > config.min_underlined_span * band.height
