import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mnist_gui.ui.training import axes

losses = st.lists(
    st.floats(0, 1e30, allow_subnormal=False).map(lambda loss: float(np.float32(loss))), min_size=1, max_size=5
).map(np.array)


@given(losses, losses, st.booleans(), st.integers(3, 12))
def test_the_loss_axis_contains_the_current_run_and_its_ticks(current, others, is_logarithmic, max_count):
    low, high = axes.get_loss_range(current, others, is_logarithmic=is_logarithmic)
    values = np.log10(np.maximum(current, axes.MIN_LOGARITHMIC_VALUE)) if is_logarithmic else current
    tolerance = 1e-6 * (high - low)
    ticks = (axes.get_logarithmic_ticks if is_logarithmic else axes.get_linear_ticks)(low, high, max_count)
    assert 1 <= len(ticks) <= max_count
    assert all(low - tolerance <= value <= high + tolerance for value in [*values, *ticks])


@given(st.floats(0, 1), st.floats(0, 1))
def test_the_accuracy_axis_contains_the_current_run(current, other):
    low, high = axes.get_accuracy_range(np.array([current]), np.array([other]))
    assert 0 <= low < high <= 1
    assert low - 1e-9 <= current <= high + 1e-9


def test_a_diverged_run_does_not_flatten_the_current_one():
    assert axes.get_loss_range(np.array([0.3, 2.3]), np.array([1e20]), is_logarithmic=True)[1] < math.log10(100)
    assert axes.get_accuracy_range(np.array([0.99]), np.array([0.1]))[0] > 0.85


@given(st.integers(20, 10**8), st.floats(0, 1), st.lists(st.integers(1, 10**8)))
def test_a_live_run_fills_a_tenth_of_the_x_axis_whatever_the_other_runs(step_count, fraction, other_lengths):
    step = max(round(fraction * step_count), 20)
    length = axes.get_live_length(step, step_count)
    assert step <= length <= 4 * step
    assert step / axes.get_x_limit(length, other_lengths) >= 0.1
