"""The benchmark harness runs and reports. Its timings are not checked."""

import sys

import pytest

from benchmarks.measurement import PROJECT_ROOT, measure_process
from benchmarks.report import check_ratio, check_speedup
from tests.support.commands import run_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The benchmarks read /proc.")


def run_benchmarks(*arguments):
    return run_process([sys.executable, "-m", "benchmarks", *arguments], cwd=PROJECT_ROOT)


def test_a_group_prints_its_rows_and_the_status_follows_them():
    status, stdout, _ = run_benchmarks("--only", "csv", "--scale", 0.001, "--repeats", 1)
    _, _, row = stdout.splitlines()
    assert row.startswith("| Loading a 60 × 785 CSV file")
    assert status == ("**no**" in row)


def test_a_missing_baseline_is_named_before_anything_runs():
    status, stdout, stderr = run_benchmarks("--only", "csv", "retrain")
    assert (status, stdout) == (2, "")
    assert "needs --released" in stderr


def test_peak_memory_is_that_of_the_measured_process():
    metrics = measure_process("-c", "import time; block = b'x' * 2**27; time.sleep(1); print('{\"count\": 3}')")
    assert (metrics["count"], metrics["peak_megabytes"]) == (3, pytest.approx(150, abs=25))


@pytest.mark.parametrize(("value", "is_met"), [(5, True), (25, False)])
def test_rows_compare_in_the_right_direction(value, is_met):
    assert check_speedup("work", value, 10, "s", min_speedup=2).is_met is is_met
    assert check_ratio("work", value, 10, "s", max_ratio=2).is_met is is_met
