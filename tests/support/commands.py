"""Runs the two command lines, either in this process, which is fast, or as real processes."""

import contextlib
import gc
import io
import os
import shutil
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import psutil
import pytest

import mnist_gui.cli
import trainer.cli

GUI_COMMAND = [sys.executable, "-m", "mnist_gui"]
TRAINER_COMMAND = [sys.executable, "-m", "trainer"]

requires_posix = pytest.mark.skipif(os.name != "posix", reason="Requires POSIX signals, permissions or file names.")


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


def requires_programs(*names):
    """Return a marker that skips a test unless this is Linux with the programs `names`. On Linux, CI never skips."""
    is_available = sys.platform == "linux" and ("CI" in os.environ or all(map(shutil.which, names)))
    return pytest.mark.skipif(not is_available, reason=f"Requires Linux with {', '.join(names)}.")


def run_gui(*arguments):
    """Run `mnist-gui` in this process."""
    return _call_main(mnist_gui.cli.main, arguments)


def run_trainer(*arguments):
    """Run `mnist-train` in this process."""
    return _call_main(trainer.cli.main, arguments)


def run_process(command, timeout=120, **options):
    """Run `command` to completion. `options` go to `subprocess.run`."""
    process = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=timeout, **options)
    return CommandResult(process.returncode, process.stdout, process.stderr)


def interrupt_training(command):
    """Send SIGINT to `command` once it has started training. Return its stderr and exit status."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("Training on")
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=60)[1], process.returncode


def wait_until(condition, timeout=60):
    """Poll `condition` for at most `timeout` seconds, and return its first true result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} seconds."
        time.sleep(0.05)
    return result


def have_exited(processes):
    """Return whether every `psutil.Process` in `processes` has exited."""
    return all(map(_has_exited, processes))


def _has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _call_main(main, arguments):
    with contextlib.redirect_stdout(io.StringIO()) as stdout, contextlib.redirect_stderr(io.StringIO()) as stderr:
        status = main(list(map(str, arguments)))
    gc.unfreeze()  # A command freezes the objects that it loads, because its process normally ends with it.
    return CommandResult(status, stdout.getvalue(), stderr.getvalue())
