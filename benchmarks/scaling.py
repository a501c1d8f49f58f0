"""Large inputs: a table against pandas, and each kind of input against a tenth of its size."""

from collections.abc import Iterator
from functools import partial

from benchmarks import latency
from benchmarks.config import BenchmarkConfig
from benchmarks.input_files import write_mnist_csv, write_mnist_idx, write_photo, write_repeated_lines
from benchmarks.measurement import Metrics, measure_alternately, measure_process
from benchmarks.report import Row, check_maximum, check_ratio
from benchmarks.training import measure_fit

SIZE_FACTOR = 10
_measure_read = partial(measure_process, "-m", "mnist_gui", "read")


def benchmark_table_loading(config: BenchmarkConfig) -> Iterator[Row]:
    """Time loading MNIST from a CSV file."""
    row_count = config.scale_count(60_000)
    path = write_mnist_csv(config.create_directory() / "mnist.csv", row_count)
    contenders = (partial(measure_process, latency.__file__, name, path) for name in ("table-loader", "pandas"))
    current, pandas = measure_alternately(config.repeats, *contenders)
    work = f"Loading a {row_count:,} × 785 CSV file, against `pandas.read_csv`"
    yield check_ratio(work, current["median_ms"], pandas["median_ms"], "ms", 1.5)


def benchmark_scaling(config: BenchmarkConfig) -> Iterator[Row]:
    """Check that time and memory grow no faster than the input of `read` and `fit`."""
    counts = _get_sizes(config, 10_000)
    paths = [write_repeated_lines(config.create_directory() / "ink.jsonl", [config.digits], n) for n in counts]
    large, usual = measure_alternately(config.repeats, *(partial(_measure_read, path) for path in paths))
    yield from check_growth(f"`read`, {counts[0]:,} drawings", large, usual)

    counts = _get_sizes(config, 60_000)
    paths = [write_mnist_idx(config.create_directory(), count) for count in counts]
    contenders = (partial(measure_fit, config, "--epochs", 1, "--data", path) for path in paths)
    yield from check_growth(f"`fit`, {counts[0]:,} images", *measure_alternately(config.repeats, *contenders))

    counts = _get_sizes(config, 4_800_000)
    paths = [write_photo(config.create_directory() / "photo.jpg", count) for count in counts]
    large, usual = measure_alternately(config.repeats, *(partial(_measure_read, path) for path in paths))
    work = f"`read`, a noisy photo of {counts[0] / 1e6:.2g} megapixels"
    yield from check_growth(work, large, usual)
    yield check_maximum(f"{work}: peak memory", large["peak_megabytes"], "MB", 1024)


def check_growth(work: str, large: Metrics, usual: Metrics, time_metric: str = "process_seconds") -> Iterator[Row]:
    """Yield rows that require time and memory to grow by at most `SIZE_FACTOR` from `usual` to `large`."""
    for quantity, metric, unit in (("time", time_metric, "s"), ("peak memory", "peak_megabytes", "MB")):
        yield check_ratio(f"{work}: {quantity}, against a tenth", large[metric], usual[metric], unit, SIZE_FACTOR)


def _get_sizes(config: BenchmarkConfig, usual_size: int) -> tuple[int, int]:
    """Return the large size and the usual size."""
    return SIZE_FACTOR * config.scale_count(usual_size), config.scale_count(usual_size)
