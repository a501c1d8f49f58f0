"""The real window on a real display: latency from pointer to result, stalls, idle CPU use and memory growth."""

from collections.abc import Iterator
from functools import partial

from benchmarks.config import BenchmarkConfig
from benchmarks.measurement import measure_alternately, measure_process
from benchmarks.report import Row, check_maximum, check_ratio, format_quantity


def benchmark_latency(config: BenchmarkConfig) -> Iterator[Row]:
    """Write on a full canvas with each tab open, first idle and then during training."""
    session = partial(measure_process, "-m", "benchmarks.window_session", "latency", config.scale)
    (metrics,) = measure_alternately(config.repeats, session)
    for name, value in metrics.items():
        if name.startswith("p99 "):
            work = f"Pointer move to repainted result, 40 symbols, {name.removeprefix('p99 ')}: 99th percentile"
            yield check_maximum(work, value, "ms", 16)
    yield check_maximum("The longest stall of the event loop, once launched", metrics["stall_ms"], "ms", 50)
    yield Row("Retrain to the first point of the loss curve", format_quantity(metrics["first_point_seconds"], "s"))


def benchmark_endurance(config: BenchmarkConfig) -> Iterator[Row]:
    """Measure memory before and after heavy use, and then the CPU use of the idle window. It runs once."""
    metrics = measure_process("-m", "benchmarks.window_session", "endurance", config.scale)
    work = (
        f"Memory after {metrics['drawing_count']:,} more drawings and {metrics['run_count']} more runs, against before"
    )
    yield check_ratio(work, metrics["megabytes_after"], metrics["megabytes_before"], "MB", 1.02)
    yield check_maximum("The idle window's use of one core, with its workers", metrics["idle_cpu_percent"], "%", 0.5)
