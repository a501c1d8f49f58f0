"""The window's two worker processes: one recognizes the canvas, and one runs slow tasks at a low priority.

JAX is loaded only in them. Importing it, compiling and collecting its garbage all hold the global interpreter lock,
which in the window's own process would freeze the ink.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path

from mnist_gui.services.compilation_cache import enable_compilation_cache
from trainer.runtime import INFERENCE_ENVIRONMENT, freeze_startup_objects, lower_process_priority
lazy from mnist_gui.services.base import get_service
lazy from mnist_gui.services.recognition import RecognitionService


class Worker:
    """One process. It starts with its first task, and restarts if it has been killed."""

    def __init__(self, cache_directory: Path, *, is_low_priority: bool) -> None:
        context = multiprocessing.get_context("spawn")  # JAX is multi-threaded, so a fork can deadlock.
        initializer = partial(_initialize_process, cache_directory, is_low_priority)
        self._create_executor = partial(ProcessPoolExecutor, 1, context, initializer)
        self._executor = self._create_executor()

    def submit[T](self, task: Callable[[], T]) -> Future[T]:
        try:
            return self._executor.submit(task)
        except BrokenExecutor:
            self._executor = self._create_executor()
            return self._executor.submit(task)

    def close(self) -> None:
        self._executor.kill_workers()  # Tasks write none of the user's data, so there is nothing to wait for.


class WorkerPool:
    def __init__(self, cache_directory: Path) -> None:
        self.recognition = Worker(cache_directory, is_low_priority=False)
        self.background = Worker(cache_directory, is_low_priority=True)

    def start_warmup(self, data_directory: Path) -> None:
        """Start loading JAX and the selected model in the recognition worker."""
        self.recognition.submit(partial(warm_up_recognition, data_directory))

    def close(self) -> None:
        self.recognition.close()
        self.background.close()


def _initialize_process(cache_directory: Path, is_low_priority: bool) -> None:
    if is_low_priority:
        lower_process_priority()
    os.environ.update(INFERENCE_ENVIRONMENT)
    enable_compilation_cache(cache_directory)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The window handles Ctrl+C in the terminal.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def warm_up_recognition(data_directory: Path) -> None:
    """The first task of the recognition worker. Running it again is quick, and raises any error that it raised."""
    with freeze_startup_objects():
        get_service(RecognitionService, data_directory).preload_selected_model()
