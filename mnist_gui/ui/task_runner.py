"""Runs tasks on a worker process or a thread, and delivers their results on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from mnist_gui.services.workers import WorkerPool

type Task[T] = Callable[[], T]
type ErrorHandler = Callable[[BaseException], object]


class WorkerExitedError(OSError):
    """A worker process died during every attempt at a task."""


class TaskRunner(QObject):
    _completed = Signal(object)

    def __init__(
        self, submit: Callable[[Task[Any]], Future[Any]], on_error: ErrorHandler, parent: QObject | None = None
    ) -> None:
        """`submit` is an executor's method. `on_error` handles the errors of tasks that have no handler."""
        super().__init__(parent)
        self.on_error = on_error
        self._submit = submit
        self._is_closed = False
        self._completed.connect(self._on_completed, Qt.ConnectionType.QueuedConnection)

    def run[T](
        self,
        task: Task[T],
        on_success: Callable[[T], object] | None = None,
        on_error: ErrorHandler | None = None,
        *,
        max_attempts: int = 2,
    ) -> None:
        """Submit `task`, and later call `on_success` with its result or `on_error` with its exception.

        If the worker process dies, the task is submitted again, up to `max_attempts` times in all.
        """
        handle_error = on_error or self.on_error

        def deliver_result(future: Future[T]) -> None:
            error = future.exception()
            if error is None:
                if on_success:
                    on_success(future.result())
            elif not isinstance(error, BrokenExecutor):
                handle_error(error)
            elif max_attempts > 1:
                self.run(task, on_success, on_error, max_attempts=max_attempts - 1)
            else:
                handle_error(WorkerExitedError("A worker process was killed, perhaps for lack of memory."))

        def post_result(future: Future[T]) -> None:  # Called on the executor's thread.
            if not self._is_closed:
                self._completed.emit(partial(deliver_result, future))

        if not self._is_closed:
            self._submit(task).add_done_callback(post_result)

    def close(self) -> None:
        """Stop accepting tasks and delivering results."""
        self._is_closed = True

    def _on_completed(self, deliver_result: Callable[[], None]) -> None:
        if not self._is_closed:
            deliver_result()


class LatestTask[T]:
    """For a view that needs only the newest result: requests made while a task runs become one next task."""

    def __init__(
        self,
        runner: TaskRunner,
        create_task: Callable[[], Task[T] | None],
        on_success: Callable[[T], object],
        on_error: ErrorHandler | None = None,
    ) -> None:
        """`create_task` is called when the task is submitted, and returns None if there is nothing to do."""
        self._runner, self._create_task = runner, create_task
        self._on_success, self._on_error = on_success, on_error or runner.on_error
        self.is_running = False
        self._is_requested = False
        self._is_discarded = False

    def request_run(self) -> None:
        self._is_requested = self.is_running
        if not self.is_running and (task := self._create_task()):
            self.is_running, self._is_discarded = True, False
            self._runner.run(task, self._on_task_succeeded, self._on_task_failed)

    def discard_result(self) -> None:
        """Do not deliver the result of the running task."""
        self._is_discarded = True

    def _on_task_succeeded(self, result: T) -> None:
        is_discarded = self._is_discarded
        self._start_next_task()  # First, so that the worker is busy while the result is painted.
        if not is_discarded:
            self._on_success(result)

    def _on_task_failed(self, error: BaseException) -> None:
        is_superseded = self._is_requested or self._is_discarded
        self._start_next_task()
        if not is_superseded:
            self._on_error(error)

    def _start_next_task(self) -> None:
        self.is_running = False
        if self._is_requested:
            self.request_run()


class TaskRunners:
    """The window's runners: `recognition` and `background` on the worker processes, and `storage` on a thread."""

    def __init__(self, workers: WorkerPool, on_error: ErrorHandler, parent: QObject) -> None:
        self._storage_thread = ThreadPoolExecutor(1, "storage")  # One thread, so that changes are written in order.
        self.recognition = TaskRunner(workers.recognition.submit, on_error, parent)
        self.background = TaskRunner(workers.background.submit, on_error, parent)
        self.storage = TaskRunner(self._storage_thread.submit, on_error, parent)

    def close(self) -> None:
        """Close the runners, and wait until every storage task has finished."""
        for runner in (self.recognition, self.background, self.storage):
            runner.close()
        self._storage_thread.shutdown()
