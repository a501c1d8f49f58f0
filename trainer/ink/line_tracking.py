"""Find the long, nearly straight lines in a contrast map. They may bend, as on a curled page."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from trainer.arrays import Array

_MIN_SEED_LENGTH = 40  # Lengths are in pixels of the contrast map.
_MIN_COMPONENT_SIZE = 70
_MAX_SEED_COUNT = 300
_STEP = 12  # Between the points of a line.
_MAX_DRIFT = 40  # From the straight extension of the seed.
_MAX_TURN = 2  # Sideways, in one step.
_MAX_MISSED_STEPS = 2
_MIN_CONTRAST_RATIO = 0.4  # A line ends where its contrast falls below this fraction of the seed's.
_MIN_CONTINUITY = 0.9  # The fraction of a line's steps that must lie on ink.
_MAX_SAG = 0.035  # Relative to the length. A line that bends more is an arc of a drawing.
_MAX_HALF_WIDTH = 8


@dataclass(frozen=True, eq=False)
class Line:
    """A polyline of shape (points, 2), with its median contrast (0 to 255) and its width."""

    points: Array
    contrast: float
    width: int

    @property
    def ends(self) -> Array:
        return self.points[[0, -1]]

    @cached_property
    def length(self) -> float:
        return math.dist(*self.ends)

    @cached_property
    def angle(self) -> float:
        """In degrees from the x axis, -90 to 90."""
        dx, dy = self.points[-1] - self.points[0]
        return (math.degrees(math.atan2(dy, dx)) + 90) % 180 - 90

    def sample_pixels(self, image: Array) -> Array:
        """Return the value of `image` at each point of the line."""
        x, y = np.clip(self.points.round(), 0, np.array(image.shape[::-1]) - 1).astype(int).T
        return np.asarray(image[y, x])

    def draw_band(self, canvas: Array, value: float, margin: int = 0) -> None:
        """Set the line's pixels in `canvas` to `value`, and `margin` more on each side."""
        cv2.polylines(canvas, [self.points.round().astype(np.int32)], False, value, self.width + 2 * margin)


def find_lines(contrast: Array, mask: Array) -> list[Line]:
    """Return the lines of `contrast`. A Hough transform of `mask` finds a seed on each, which is then tracked."""
    # The closing restores a faint line where thresholding has cut it beside dark ink.
    halved = cv2.morphologyEx(np.ascontiguousarray(mask[::2, ::2]), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    _, components, stats, _ = cv2.connectedComponentsWithStats(halved)
    is_large = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= _MIN_COMPONENT_SIZE / 2
    is_large[0] = False  # The background.
    if not is_large.any():
        return []
    length = _MIN_SEED_LENGTH // 2
    found = cv2.HoughLinesP(
        is_large.view(np.uint8).take(components.astype(np.int32)), 1, np.pi / 120, length, None, length, 1
    )
    seeds = [] if found is None else sorted(2.0 * found.reshape(-1, 2, 2), key=lambda seed: -math.dist(*seed))

    lines: list[Line] = []
    covered = np.zeros_like(mask)
    for seed in seeds:
        x, y = np.linspace(seed[0], seed[1], 8).astype(int).T
        if covered[y, x].mean() < 0.7 and (line := _track_line(contrast, seed)):
            line.draw_band(covered, 1, margin=2)
            lines.append(line)
            if len(lines) == _MAX_SEED_COUNT:
                break
    return lines


def _track_line(contrast: Array, seed: Array) -> Line | None:
    """Follow the ridge of `contrast` from the middle of the segment `seed` in both directions."""
    direction = (seed[1] - seed[0]) / math.dist(*seed)
    normal = np.array([-direction[1], direction[0]])
    step_count = math.ceil(math.hypot(*contrast.shape) / _STEP)
    origin = seed.mean(axis=0) - direction * (step_count * _STEP + _STEP / 3) - normal * _MAX_DRIFT
    # Resample a strip along the seed. The minimum of three samples per step ignores crossing strokes, but not gaps.
    transform = np.column_stack([normal, direction * _STEP / 3, origin])
    size = (2 * _MAX_DRIFT + 1, 3 * (2 * step_count + 1))
    strip = cv2.warpAffine(contrast, transform, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    profiles = cv2.erode(strip, np.ones((3, 1), np.uint8))[1::3]

    seed_steps = max(int(math.dist(*seed) / _STEP / 2), 1)
    near_seed = profiles[step_count - seed_steps : step_count + seed_steps + 1, _MAX_DRIFT - 2 : _MAX_DRIFT + 3]
    threshold = _MIN_CONTRAST_RATIO * np.sort(near_seed.max(axis=1))[len(near_seed) // 3]
    offsets: dict[int, int] = {}
    for sign in (1, -1):
        ridge = _follow_ridge(profiles[step_count::sign], threshold)
        offsets |= {step_count + sign * step: offset for step, offset in ridge.items()}
    if not offsets:
        return None
    steps, columns = np.array(sorted(offsets.items())).T
    if len(steps) < _MIN_CONTINUITY * (np.ptp(steps) + 1):  # The bars of 777 or 222 are aligned, but are not one line.
        runs = np.split(np.arange(len(steps)), np.flatnonzero(np.diff(steps) > 1) + 1)
        run = min(runs, key=lambda run: abs(steps[run] - step_count).min())
        steps, columns = steps[run], columns[run]
    if len(steps) * _STEP < _MIN_SEED_LENGTH - _STEP:
        return None

    around = np.clip(columns[:, None] + np.arange(-_MAX_HALF_WIDTH, _MAX_HALF_WIDTH + 1), 0, 2 * _MAX_DRIFT)
    cross_section = np.sort(profiles[steps[:, None], around], axis=0)[len(steps) // 3]  # Ink only adds to it.
    smoothed = cv2.medianBlur(columns.astype(np.uint8), 5).ravel()
    along = 3.0 * steps + 1
    along[[0, -1]] += (-3, 3)  # A line may end anywhere within the next step.
    points = np.column_stack([smoothed, along, np.ones(len(steps))]) @ transform.T
    sag = abs(smoothed - np.interp(along, along[[0, -1]], smoothed[[0, -1]])).max()
    if sag > _MAX_TURN + _MAX_SAG * len(steps) * _STEP:
        return None
    peak = max(float(cross_section.max()), 1)
    return Line(points, peak, max(int(np.count_nonzero(cross_section > _MIN_CONTRAST_RATIO * peak)), 1))


def _follow_ridge(profiles: Array, threshold: float) -> dict[int, int]:
    """Return the ridge's column by row of `profiles`, from the middle of the first row until it fades."""
    ridge, column, last_step = {}, _MAX_DRIFT, 0
    for step, profile in enumerate(profiles):
        if step - last_step > _MAX_MISSED_STEPS or not _MAX_TURN <= column <= 2 * _MAX_DRIFT - _MAX_TURN:
            break
        window = profile[column - _MAX_TURN : column + _MAX_TURN + 1].tolist()
        if (peak := max(window)) > threshold:
            tied = [index for index, value in enumerate(window) if value >= 0.9 * peak]
            column += round(sum(tied) / len(tied)) - _MAX_TURN
            ridge[step], last_step = column, step
    return ridge
