"""From the start of the process to a canvas that takes ink, and to the result for ink that is drawn at once."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from benchmarks import launch_probe
from benchmarks.config import BenchmarkConfig
from benchmarks.measurement import Metrics, measure_alternately, measure_process
from benchmarks.report import Row, check_ratio
from benchmarks.scaling import check_growth
from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.run_store import MAX_AUTO_VISIBLE_RUNS, RunStore

_LAUNCHES_PER_REPEAT = 3  # A launch is short, so its time is noisier than the others.


def benchmark_launch(config: BenchmarkConfig) -> Iterator[Row]:
    """Time launches with and without the compilation cache."""
    warm_directory = config.create_directory()
    _measure_launch("app", warm_directory)
    first, later, empty_window, imports = measure_alternately(
        config.repeats * _LAUNCHES_PER_REPEAT,
        partial(_measure_launch, "app"),
        partial(_measure_launch, "app", warm_directory),
        partial(_measure_launch, "empty-window"),
        partial(_measure_launch, "import-jax"),
    )
    work = "Launch to a canvas that takes ink, against an empty PySide6 window"
    yield check_ratio(work, later["canvas_seconds"], empty_window["canvas_seconds"], "s", 5)
    work = "Launch to the first result, against importing JAX and `flax.nnx`"
    yield check_ratio(work, later["result_seconds"], imports["result_seconds"], "s", 1.5)
    yield check_ratio("The same on the very first launch", first["result_seconds"], imports["result_seconds"], "s", 2)


def benchmark_saved_runs(config: BenchmarkConfig) -> Iterator[Row]:
    """Time launches with a hundred saved runs, which are copies of a default Retrain, and with ten."""
    trained_directory = config.create_directory()
    measure_process("-m", "mnist_gui", "retrain", data_directory=trained_directory)
    _measure_launch("app", trained_directory)  # Fills the compilation cache.
    directories = [_copy_with_runs(trained_directory, config.create_directory(), count) for count in (100, 10)]
    contenders = (partial(_measure_launch, "app", directory) for directory in directories)
    large, usual = measure_alternately(config.repeats * _LAUNCHES_PER_REPEAT, *contenders)
    for milestone, metric in (("a canvas", "canvas_seconds"), ("the first result", "result_seconds")):
        work = f"Launch to {milestone} with 100 saved runs, against 10"
        yield check_ratio(work, large[metric], usual[metric], "s", 1.1)
    yield from check_growth("Launch to a complete window with 100 saved runs", large, usual, "loaded_seconds")


def _measure_launch(mode: str, data_directory: Path | None = None) -> Metrics:
    return measure_process(launch_probe.__file__, mode, time.time(), data_directory=data_directory)


def _copy_with_runs(source: Path, destination: Path, run_count: int) -> Path:
    """Copy a data directory, and repeat its one run and that run's model until there are `run_count`."""
    shutil.copytree(source, destination, dirs_exist_ok=True)
    store = RunStore(destination)
    (record,), _ = store.list_runs()
    model_path = ModelRegistry(destination).directory / record.model_file_name
    for index in range(1, run_count):
        copy = msgspec.structs.replace(
            record,
            id=f"{record.id}-{index}",
            model_file_name=f"{index}-{model_path.name}",
            is_visible=index < MAX_AUTO_VISIBLE_RUNS,
        )
        shutil.copytree(store.directory / record.id, store.directory / copy.id)
        model_path.with_name(copy.model_file_name).hardlink_to(model_path)
        store.save_record(copy)
    return destination
