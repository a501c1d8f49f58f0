import threading
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor

import pytest
from PySide6.QtWidgets import QApplication

from mnist_gui.ui.task_runner import LatestTask, TaskRunner, WorkerExitedError


class ManualExecutor:
    """Runs each task only when the test says so."""

    def __init__(self):
        self.pending = []

    def submit(self, task):
        self.pending.append((task, Future()))
        return self.pending[-1][1]

    def finish_next(self, error=None):
        task, future = self.pending.pop(0)
        if error:
            future.set_exception(error)
        else:
            future.set_result(task())
        QApplication.processEvents()


@pytest.fixture
def executor():
    return ManualExecutor()


@pytest.fixture
def errors():
    return []


@pytest.fixture
def runner(qapp, executor, errors):
    return TaskRunner(executor.submit, errors.append)


def test_a_task_runs_on_the_executor_and_its_result_arrives_on_the_gui_thread(qtbot, errors):
    threads = []
    with ThreadPoolExecutor(1) as pool:
        runner = TaskRunner(pool.submit, errors.append)
        runner.run(threading.current_thread, lambda thread: threads.extend([thread, threading.current_thread()]))
        qtbot.waitUntil(lambda: bool(threads))
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_an_error_goes_to_the_tasks_handler_or_else_to_the_default(runner, executor, errors):
    own_errors, first, second = [], ValueError("first"), ValueError("second")
    runner.run(int, on_error=own_errors.append)
    runner.run(int)
    executor.finish_next(first)
    executor.finish_next(second)
    assert (own_errors, errors) == ([first], [second])


def test_a_task_is_retried_after_its_worker_dies(runner, executor, errors):
    results = []
    runner.run(lambda: 7, results.append)
    executor.finish_next(BrokenExecutor())
    executor.finish_next()
    assert (results, errors) == ([7], [])


def test_retries_end_at_max_attempts(runner, executor, errors):
    runner.run(int, max_attempts=3)
    for _ in range(3):
        executor.finish_next(BrokenExecutor())
    assert (executor.pending, [type(error) for error in errors]) == ([], [WorkerExitedError])


def test_a_closed_runner_neither_submits_nor_delivers(runner, executor):
    results = []
    runner.run(int, results.append)
    runner.close()
    runner.run(int, results.append)
    executor.finish_next()
    assert (results, executor.pending) == ([], [])


def test_requests_during_a_task_become_one_task_with_the_newest_input(runner, executor):
    inputs, results = [], []
    latest = LatestTask(runner, lambda: lambda value=inputs[-1]: value, results.append)
    for value in range(5):
        inputs.append(value)
        latest.request_run()
    executor.finish_next()
    executor.finish_next()
    assert (results, executor.pending, latest.is_running) == ([0, 4], [], False)


def test_a_discarded_result_is_not_delivered(runner, executor):
    results = []
    latest = LatestTask(runner, lambda: int, results.append)
    latest.request_run()
    latest.discard_result()
    executor.finish_next()
    assert results == []


def test_only_the_error_of_the_newest_request_is_reported(runner, executor, errors):
    latest, newest_error = LatestTask(runner, lambda: int, print), ValueError("newest")
    latest.request_run()
    latest.request_run()
    executor.finish_next(ValueError("superseded"))
    executor.finish_next(newest_error)
    assert errors == [newest_error]
