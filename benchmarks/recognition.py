"""Recognition of real handwriting, against the released version and against an OCR model."""

import json
import tarfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import latency
from benchmarks.config import BenchmarkConfig
from benchmarks.input_files import write_repeated_lines
from benchmarks.measurement import Metrics, measure_alternately, measure_process
from benchmarks.report import Row, check_speedup


def benchmark_read_command(config: BenchmarkConfig) -> Iterator[Row]:
    """Time `mnist-gui read` on a large file of digits and expressions."""
    count = config.scale_count(25_000)
    path = write_repeated_lines(config.create_directory() / "ink.jsonl", [config.digits, config.expressions], count)
    measure_read = partial(measure_process, "-m", "mnist_gui", "read", path)
    current, released = measure_alternately(config.repeats, measure_read, partial(measure_read, venv=config.released))
    work = f"`mnist-gui read` on {count:,} real digits and expressions, against the release"
    yield check_speedup(work, current["process_seconds"], released["process_seconds"], "s", 3)


def benchmark_against_ocr(config: BenchmarkConfig) -> Iterator[Row]:
    """Time single calls of `Recognizer.recognize` on strokes and on photos."""
    directory = config.create_directory()
    path = write_repeated_lines(directory / "expressions.jsonl", [config.expressions], config.scale_count(200))
    current, ocr = _measure_latencies(config, [path])
    work = "One real expression, strokes to text: median, against PP-OCRv6"
    yield check_speedup(work, current["median_ms"], ocr["median_ms"], "ms", 10)

    with tarfile.open(config.photos) as archive:
        archive.extractall(directory)
    names = sorted(json.loads((directory / "labels.json").read_bytes()))
    names = names[:: max(1, len(names) // config.scale_count(30))]
    current, ocr = _measure_latencies(config, [directory / name for name in names])
    work = f"One real photo, file to text: mean of {len(names)}, against PP-OCRv6"
    yield check_speedup(work, current["mean_ms"], ocr["mean_ms"], "ms", 4)


def _measure_latencies(config: BenchmarkConfig, paths: Sequence[Path]) -> list[Metrics]:
    return measure_alternately(
        config.repeats,
        partial(measure_process, latency.__file__, "recognizer", *paths),
        partial(measure_process, latency.__file__, "ocr", *paths, venv=config.ocr),
    )
