"""Whole training runs, against the released version and against PyTorch."""

import string
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.config import BenchmarkConfig
from benchmarks.input_files import write_drawings
from benchmarks.measurement import Metrics, compute_medians, measure_alternately, measure_process
from benchmarks.report import Row, check_accuracy, check_maximum, check_ratio, check_speedup
from benchmarks.synthetic_ink import generate_digits
from trainer.assets import MNIST_DIRECTORY


def measure_fit(config: BenchmarkConfig, *arguments: object, venv: Path | None = None) -> Metrics:
    """Run `mnist-train fit`. The metric `seconds` is the fit alone, with compilation."""
    output_path = config.create_directory() / "model.safetensors"
    return measure_process("-m", "trainer", "fit", "--json", "--out", output_path, *arguments, venv=venv)


def benchmark_retrain(config: BenchmarkConfig) -> Iterator[Row]:
    """Time `mnist-gui retrain` with an empty data directory."""
    measure_retrain = partial(measure_process, "-m", "mnist_gui", "retrain")
    contenders = measure_retrain, partial(measure_retrain, venv=config.released)
    current, released = measure_alternately(config.repeats, *contenders)
    work = "Default Retrain, whole process, against the release"
    yield check_speedup(work, current["process_seconds"], released["process_seconds"], "s", 2.5)
    yield check_maximum("Default Retrain, peak memory", current["peak_megabytes"], "MB", 1024)


def benchmark_quick(config: BenchmarkConfig) -> Iterator[Row]:
    """Time `quick` on five seeds. It is an MLP on fixed features and the baseline is a CNN, so the work differs."""
    runs, torch_runs = [], []
    for seed in range(config.scale_count(5)):
        runs.append(measure_fit(config, "--preset", "quick", "--seed", seed))
        if seed < config.repeats:
            torch_runs.append(_measure_torch_script(config, "torch_baseline.py"))
    current, torch = compute_medians(runs), compute_medians(torch_runs)
    yield check_speedup("`quick`, the fit, against a PyTorch CNN", current["seconds"], torch["fit_seconds"], "s", 5)
    accuracy = min(run["scores"]["test"] for run in runs)
    yield check_accuracy(f"`quick`, the worst of {len(runs)} seeds", accuracy, torch["test_accuracy"], 0.99)


def benchmark_mlp(config: BenchmarkConfig) -> Iterator[Row]:
    """Time the same network and recipe in JAX and in PyTorch."""
    current, torch = measure_alternately(
        config.repeats,
        partial(measure_fit, config, "--preset", "mlp-100-100"),
        partial(_measure_torch_script, config, "torch_mlp.py"),
    )
    work = "`mlp-100-100`, the fit, against the same recipe in PyTorch"
    yield check_speedup(work, current["seconds"], torch["fit_seconds"], "s", 2)


def benchmark_few_shot(config: BenchmarkConfig) -> Iterator[Row]:
    """Time the default fit on ten custom classes of five drawings."""
    drawings = (replace(drawing, label=string.ascii_lowercase[int(drawing.label)]) for drawing in generate_digits(50))
    path = write_drawings(config.create_directory() / "symbols.jsonl", drawings)
    few_shot, quick = measure_alternately(
        config.repeats, partial(measure_fit, config, "--data", path), partial(measure_fit, config, "--preset", "quick")
    )
    for extent, metric in (("the fit", "seconds"), ("whole process", "process_seconds")):
        work = f"Ten classes of five drawings, {extent}, against `quick`"
        yield check_ratio(work, few_shot[metric], quick[metric], "s", 2)


def benchmark_record(config: BenchmarkConfig) -> Iterator[Row]:
    """Time `record` on three seeds, and the released recipe on one."""
    released = measure_fit(config, "--preset", "record", venv=config.released)
    runs = [measure_fit(config, "--preset", "record", "--seed", seed) for seed in range(config.scale_count(3))]
    seconds, accuracy = mean(run["process_seconds"] for run in runs), mean(run["scores"]["test"] for run in runs)
    yield check_speedup("`record`, whole process, against the release", seconds, released["process_seconds"], "s", 2)
    work = f"`record`, the mean of {len(runs)} seeds, beside one seed of the release"
    yield check_accuracy(work, accuracy, released["scores"]["test"], 0.9966)


def _measure_torch_script(config: BenchmarkConfig, file_name: str) -> Metrics:
    return measure_process(Path(__file__).with_name(file_name), MNIST_DIRECTORY, venv=config.torch)
