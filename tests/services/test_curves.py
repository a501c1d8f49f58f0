import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_gui.services.curves import Curves, Metric, Series, downsample_series, format_csv
from tests.support.runs import create_events


def test_curves_separate_the_training_batches_from_the_held_out_split():
    curves = Curves(create_events())
    training = curves.get_series(Metric.LOSS, is_held_out=False)
    held_out = curves.get_series(Metric.ACCURACY, is_held_out=True)
    assert training.values == pytest.approx(1 / (1 + training.steps))
    assert (held_out.steps.tolist(), held_out.values[-1]) == (list(range(10, 101, 10)), 0.8)


@given(st.integers(0, 20_000), st.integers(8, 300))
def test_downsampling_keeps_a_line_straight_and_its_first_point(point_count, max_points):
    steps = np.arange(point_count, dtype=float)
    result = downsample_series(Series(steps, 3 * steps + 1), max_points)
    assert min(point_count, max_points // 2) <= len(result.steps) <= max_points
    assert result.values == pytest.approx(3 * result.steps + 1)
    assert result.steps[:1].tolist() == steps[:1].tolist()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-2", "@SUM(A1)", "1-2", "007", 'a,"b"'])
def test_a_name_in_the_csv_stays_text(name):
    rows = list(csv.DictReader(io.StringIO(format_csv([(name, Curves(create_events()))]))))
    assert {row["run"] for row in rows} == {f"Run 1: {name}"}
    assert len(rows) == 61
    assert [rows[-1][key] for key in ("set", "step", "epoch", "accuracy")] == ["validation", "100", "10.0", "0.8"]
