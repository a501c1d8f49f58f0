"""The ranges and ticks of the plots' axes. The current run decides them, so that no other run makes it unreadable."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from trainer.arrays import Array

type Range = tuple[float, float]

MIN_LOGARITHMIC_VALUE = 1e-9
_MIN_LIVE_STEPS = 20
_LIVE_GROWTH_FACTOR = 4
_MAX_LENGTH_RATIO = 2.5
_MAX_VALUE_RATIO = 10


def get_live_length(step: int, step_count: int) -> float:
    """Return how many steps the x axis spans for a run in progress: its curve fills at least a quarter of that."""
    length = float(step_count)
    while length / _LIVE_GROWTH_FACTOR >= max(step, _MIN_LIVE_STEPS):
        length /= _LIVE_GROWTH_FACTOR
    return length


def get_x_limit(current_length: float, other_lengths: Iterable[float]) -> float:
    """Return the end of the x axis. It includes the other runs unless they are much longer than the current one."""
    comparable = (length for length in other_lengths if length <= _MAX_LENGTH_RATIO * current_length)
    return max([current_length, *comparable]) or 1.0


def get_loss_range(current: Array, others: Array, *, is_logarithmic: bool) -> Range:
    """Return the range for the losses of the current run and of the others; as powers of ten if `is_logarithmic`."""
    current = current if len(current) else others if len(others) else np.array([0.1, 1])
    values = np.concatenate([current, others])
    high = min(values.max(), _MAX_VALUE_RATIO * current.max() + 1)
    if not is_logarithmic:
        return _round_outward(0, high)
    low = max(values.min(), current.min() / _MAX_VALUE_RATIO**2, MIN_LOGARITHMIC_VALUE)
    low, high = math.log10(low), math.log10(max(high, low))
    return math.floor(4 * low - 0.2) / 4, math.ceil(4 * high + 0.2) / 4


def get_accuracy_range(current: Array, others: Array) -> Range:
    """Return the range for accuracies from 0 to 1. Other runs widen it up to ten times the current error rate."""
    current = current if len(current) else others if len(others) else np.array([0, 1])
    values = np.concatenate([current, others])
    low = max(values.min(), 1 - _MAX_VALUE_RATIO * max(1 - current.min(), 0.01))
    high = float(values.max())
    low, high = _round_outward(min(float(low), high - 0.01), max(high, 0.01))
    return max(low, 0), min(high, 1)


def get_linear_ticks(low: float, high: float, max_count: int) -> list[float]:
    """Return at most `max_count` round values from `low` to `high`."""
    step = _get_round_step((high - low) / max_count)
    while len(indices := range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)) > max_count:
        step = _get_round_step(1.1 * step)
    return [index * step for index in indices]


def get_logarithmic_ticks(low: float, high: float, max_count: int) -> list[float]:
    """Return at most `max_count` exponents from `low` to `high`, of round values such as 0.1, 0.3 and 1."""
    if high - low < 0.7:
        return [math.log10(value) for value in get_linear_ticks(10**low, 10**high, max_count)]
    ticks: Sequence[float] = ()
    for mantissas in ((1, 2, 5), (1, 3), (1,)):
        exponents = range(math.floor(low), math.ceil(high) + 1)
        candidates = (exponent + math.log10(mantissa) for exponent in exponents for mantissa in mantissas)
        ticks = [tick for tick in candidates if low <= tick <= high]
        if len(ticks) <= max_count:
            break
    return list(ticks[:: math.ceil(len(ticks) / max_count) or 1])


def _round_outward(low: float, high: float) -> Range:
    """Round a range to its tick step, so that it changes seldom while a run is in progress."""
    step = _get_round_step((high - low) / 10 or 0.1)
    return math.floor(low / step) * step, max(math.ceil(high / step), math.floor(low / step) + 1) * step


def _get_round_step(step: float) -> float:
    magnitude = 10.0 ** math.floor(math.log10(step))
    return next(factor * magnitude for factor in (1, 2, 5, 10, 20) if factor * magnitude >= step * (1 - 1e-9))
