"""Print a Markdown table of speed and memory, and exit with status 1 if a row misses its target.

Run it on an otherwise idle Linux machine. The groups from `launch` on need a display, such as
`xvfb-run -s "-screen 0 1920x1080x24"`.
"""

import argparse
import compileall
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import launch, recognition, scaling, training, window
from benchmarks.config import BenchmarkConfig
from benchmarks.measurement import PROJECT_ROOT
from benchmarks.report import TABLE_HEADER, Row


class Group(NamedTuple):
    """A function that yields rows, and the path options that it needs."""

    run: Callable[[BenchmarkConfig], Iterator[Row]]
    required_options: tuple[str, ...] = ()


GROUPS = {
    "retrain": Group(training.benchmark_retrain, ("released",)),
    "quick": Group(training.benchmark_quick, ("torch",)),
    "mlp": Group(training.benchmark_mlp, ("torch",)),
    "few-shot": Group(training.benchmark_few_shot),
    "record": Group(training.benchmark_record, ("released",)),
    "read": Group(recognition.benchmark_read_command, ("released", "digits", "expressions")),
    "ocr": Group(recognition.benchmark_against_ocr, ("ocr", "expressions", "photos")),
    "csv": Group(scaling.benchmark_table_loading),
    "scaling": Group(scaling.benchmark_scaling, ("digits",)),
    "launch": Group(launch.benchmark_launch),
    "saved-runs": Group(launch.benchmark_saved_runs),
    "latency": Group(window.benchmark_latency),
    "endurance": Group(window.benchmark_endurance),
}
DEFAULT_GROUPS = [name for name in GROUPS if name != "record"]  # `record` alone takes about half an hour.

PATH_OPTIONS = {
    "released": "a virtual environment with commit 8f854f7 installed",
    "torch": "a virtual environment with torch and numpy",
    "ocr": "a virtual environment with rapidocr and onnxruntime; see peer_ocr.py",
    "digits": "a gzipped drawing file of real digits",
    "expressions": "a gzipped drawing file of real expressions",
    "photos": "a tar archive of real photos with labels.json; see score.py",
}


def main() -> int:
    options = vars(_parse_arguments())
    group_names, are_targets_met = options.pop("only"), True
    for package in ("mnist_gui", "trainer"):  # An installer does this, and has done it for the baselines.
        compileall.compile_dir(PROJECT_ROOT / package, quiet=1)
    print(TABLE_HEADER)
    for name in group_names:
        with tempfile.TemporaryDirectory() as scratch_directory:
            for row in GROUPS[name].run(BenchmarkConfig(Path(scratch_directory), **options)):
                print(row.format_markdown(), flush=True)
                are_targets_met &= row.is_met is not False
    return 0 if are_targets_met else 1


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=DEFAULT_GROUPS, help="default: all but record")
    parser.add_argument("--repeats", type=int, default=3, help="runs per median (default: 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies input sizes; below 1 only as a smoke test")
    for name, description in PATH_OPTIONS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="PATH", help=description)
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error(f"--repeats must be at least 1, got {options.repeats}")
    for group_name in options.only:
        for name in GROUPS[group_name].required_options:
            if (path := getattr(options, name)) is None or not path.exists():
                parser.error(f"the group {group_name} needs --{name}: {PATH_OPTIONS[name]}")
    return options


if __name__ == "__main__":
    raise SystemExit(main())
