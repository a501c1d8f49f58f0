"""Trace a connected mask as one stroke along its center line, which makes a marker and a hairline alike."""

import cv2
import numpy as np

from trainer.arrays import Array, Stroke

_PADDING = 2
_BLOB_MARGIN = 0.5  # In pixels. Ink this much deeper than the pen's radius is a filled loop, and is traced around.
_MAX_DOT_SIZE = 1.9  # In the mask's own thickness.
_TOLERANCE = 0.7  # In pixels: how far the simplified stroke may deviate from the skeleton.
_MIN_HOLE_AREA = 3  # In pixels. Smaller holes are the grain of a pencil,
_MIN_HOLE_SIZE = 0.04  # as are those below this fraction of the mask's size.


def trace_mask(mask: Array) -> Stroke:
    """Return a closed walk over the skeleton of `mask`, or a single point if `mask` is a dot.

    Args:
        mask: uint8 (height, width), 1 on one connected component and cropped to it.

    Returns:
        Points in the coordinates of `mask`, where the first pixel spans 0 to 1.
    """
    height, width = mask.shape
    padded = _fill_pinholes(np.pad(mask * 255, _PADDING), max(_MIN_HOLE_AREA, (_MIN_HOLE_SIZE * max(mask.shape)) ** 2))
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 5)
    if max(height, width) <= _MAX_DOT_SIZE * (2 * depth.max() - 1):
        return np.array([[width / 2, height / 2]])
    skeleton = cv2.ximgproc.thinning(padded, thinningType=cv2.ximgproc.THINNING_GUOHALL)
    skeleton[depth > np.median(depth[skeleton > 0]) + _BLOB_MARGIN] = 255
    contours, _ = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    loops = [cv2.approxPolyDP(contour, _TOLERANCE, closed=True)[:, 0] for contour in contours]
    return np.asarray(_splice_loops(loops) + (0.5 - _PADDING))


def _fill_pinholes(mask: Array, min_area: float) -> Array:
    _, regions, stats, _ = cv2.connectedComponentsWithStats(cv2.bitwise_not(mask), connectivity=4)
    return np.where(stats[:, cv2.CC_STAT_AREA].take(regions.astype(int)) < min_area, np.uint8(255), mask)


def _splice_loops(loops: list[Array]) -> Array:
    """Join the closed contours of one skeleton into one closed walk, each at its point nearest to the outermost."""
    outer, *holes = sorted(loops, key=lambda loop: -np.ptp(loop, axis=0).sum())
    detours: dict[int, list[Array]] = {}
    for hole in holes:
        distances = np.abs(outer[:, None] - hole).sum(axis=2)
        outer_index, hole_index = divmod(int(distances.argmin()), len(hole))
        detours.setdefault(outer_index, []).extend([hole[hole_index:], hole[: hole_index + 1], outer[[outer_index]]])
    pieces, start = [], 0
    for index in sorted(detours):
        pieces += [outer[start : index + 1], *detours[index]]
        start = index + 1
    return np.concatenate([*pieces, outer[start:], outer[:1]])
