"""Measures whole processes, alternating between the contenders."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

PROJECT_ROOT = Path(__file__).parents[1]
_MEMORY_POLL_SECONDS = 0.05
_POLLS_PER_CHILD_SCAN = 10  # Listing child processes reads all of /proc, which is too slow for every poll.

type Metrics = dict[str, Any]


def measure_process(*arguments: object, venv: Path | None = None, data_directory: Path | None = None) -> Metrics:
    """Run Python with `arguments` and measure it.

    Args:
        arguments: The interpreter's arguments.
        venv: The virtual environment to run in, or None for this one and this checkout.
        data_directory: `MNIST_GUI_HOME`, or None for an empty one, which also has no compilation cache.

    Returns:
        `process_seconds`, `peak_megabytes` (the sum of the peaks of the process and its descendants), and the keys of
        the last output line if that is a JSON object.
    """
    command = [venv / "bin/python" if venv else sys.executable, "-P", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as empty_directory, tempfile.TemporaryFile() as output_file:
        environment = os.environ | {
            "MNIST_GUI_HOME": str(data_directory or empty_directory),
            "PYTHONPATH": "" if venv else str(PROJECT_ROOT),
        }
        start_time = time.perf_counter()
        with subprocess.Popen(command, stdout=output_file, stderr=subprocess.PIPE, env=environment) as process:
            monitor = _MemoryMonitor(process.pid)
            monitor.start()
            _, stderr = process.communicate()
        seconds = time.perf_counter() - start_time
        peak_megabytes = monitor.stop()
        output_file.seek(0)
        last_line = output_file.read().strip().rpartition(b"\n")[2]
    if process.returncode:
        raise SystemExit(f"{arguments} exited with status {process.returncode}:\n{stderr.decode()[-2000:]}")
    printed_metrics = json.loads(last_line) if last_line.startswith(b"{") else {}
    return printed_metrics | {"process_seconds": seconds, "peak_megabytes": peak_megabytes}


def measure_alternately(repeats: int, *contenders: Callable[[], Metrics]) -> list[Metrics]:
    """Return each contender's median metrics. They take turns, so that background load slows them all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(repeats)]
    return [compute_medians(runs) for runs in zip(*rounds, strict=True)]


def compute_medians(runs: tuple[Metrics, ...] | list[Metrics]) -> Metrics:
    """Return the median over `runs` of each numeric metric."""
    names = [name for name, value in runs[0].items() if isinstance(value, int | float)]
    return {name: median(run[name] for run in runs) for name in names}


class _MemoryMonitor(threading.Thread):
    """Polls the peak resident size of a process tree. `ru_maxrss` would include the parent's and omit children's."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._pid = pid
        self._peak_kilobytes = {pid: 0}
        self._stop_requested = threading.Event()

    def run(self) -> None:
        poll_count = 0
        while not self._stop_requested.wait(_MEMORY_POLL_SECONDS):
            poll_count += 1
            if poll_count % _POLLS_PER_CHILD_SCAN == 0:
                with suppress(psutil.NoSuchProcess):
                    for child in psutil.Process(self._pid).children(recursive=True):
                        self._peak_kilobytes.setdefault(child.pid, 0)
            for pid in self._peak_kilobytes:
                with suppress(OSError):
                    if match := re.search(rb"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_bytes()):
                        self._peak_kilobytes[pid] = int(match[1])

    def stop(self) -> float:
        """Stop polling, and return the sum of the peaks in megabytes."""
        self._stop_requested.set()
        self.join()
        return sum(self._peak_kilobytes.values()) / 1024
