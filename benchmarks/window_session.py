"""A scripted session in the real window, which prints its metrics as JSON. `window.py` runs it."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.measurement import Metrics
from benchmarks.synthetic_ink import create_strokes, generate_digits
from mnist_gui.services.workers import WorkerPool
from mnist_gui.storage.paths import get_cache_directory, get_data_directory
from mnist_gui.ui.app import create_application
from mnist_gui.ui.main_window import MainWindow
from trainer.runtime import configure_window_process, freeze_startup_objects

PAGE_ROWS = ("1234+5678=", "90.5×26.4=", "3141592653", "27+18+4607")  # 40 symbols.
ROW_PITCH = 160
MOVES_PER_TAB = 300
MOVE_INTERVAL_MS = 4
HEARTBEAT_INTERVAL_MS = 2
IDLE_SECONDS = 5
_LEFT_BUTTON = Qt.MouseButton.LeftButton


class WindowSession:
    """Drives a loaded window with mouse events."""

    def __init__(self, window: MainWindow) -> None:
        self.context, self.canvas = window.context, window.canvas_panel.canvas
        self.side_panel = window.side_panel
        self.controller = self.side_panel.controller

    def draw_strokes(self, strokes: list[np.ndarray]) -> None:
        """Draw `strokes`, and wait for the result after each."""
        for stroke in strokes:
            first_point, *points = _convert_points(stroke)
            QTest.mousePress(self.canvas, _LEFT_BUTTON, pos=first_point)
            for point in points:
                QTest.mouseMove(self.canvas, point)
            QTest.mouseRelease(self.canvas, _LEFT_BUTTON, pos=points[-1])
            self.wait_for_result()
            run_event_loop(MOVE_INTERVAL_MS)

    def time_stroke(self, stroke: np.ndarray) -> list[float]:
        """Draw and undo `stroke`, and return the milliseconds from each move to its repainted result."""
        first_point, *points = _convert_points(stroke)
        QTest.mousePress(self.canvas, _LEFT_BUTTON, pos=first_point)
        latencies_ms = []
        for point in points:
            run_event_loop(MOVE_INTERVAL_MS)
            start_time = time.perf_counter()
            QTest.mouseMove(self.canvas, point)
            self.wait_for_result()
            latencies_ms.append(1000 * (time.perf_counter() - start_time))
        QTest.mouseRelease(self.canvas, _LEFT_BUTTON, pos=points[-1])
        self.context.undo_stack.undo()
        self.wait_for_result()
        return latencies_ms

    def wait_for_result(self) -> None:
        """Return once the result of the present ink has been painted."""
        calls = []
        self.context.recognition.call_when_current(partial(calls.append, True))
        wait_until(lambda: calls)
        QApplication.sendPostedEvents()  # Painting is a posted event.

    def start_training(self) -> None:
        """Start a run unless one is in progress, and wait until it has reported a step."""
        self.side_panel.training_panel.start_training()
        wait_until(
            lambda: not self.controller.is_busy or (self.controller.run and self.controller.run.curves.last_step)
        )

    def wait_for_training(self) -> None:
        wait_until(lambda: not self.controller.is_busy)


def measure_latency(session: WindowSession, scale: float) -> Metrics:
    """Fill the canvas, then redraw its last stroke with each tab open, first idle and then during the default run."""
    *strokes, last_stroke = _create_page(session.canvas.width(), session.canvas.height())
    session.draw_strokes(strokes)
    heartbeat_times = []
    heartbeat = QTimer(interval=HEARTBEAT_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: heartbeat_times.append(time.perf_counter()))
    heartbeat.start()

    def measure_tabs(state: str, prepare_stroke: Callable[[], None]) -> Metrics:
        tabs, percentiles = session.side_panel.tabs, {}
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            latencies_ms = []
            while len(latencies_ms) < MOVES_PER_TAB * scale:
                prepare_stroke()
                latencies_ms += session.time_stroke(last_stroke)
            percentiles[f"p99 {tabs.tabText(index)} tab, {state}"] = np.percentile(latencies_ms, 99)
        return percentiles

    metrics = measure_tabs("idle", lambda: None)
    start_time = time.perf_counter()
    session.start_training()
    metrics["first_point_seconds"] = time.perf_counter() - start_time
    metrics |= measure_tabs("training", session.start_training)
    session.wait_for_training()  # So that the switch to the new model counts toward stalls.
    session.time_stroke(last_stroke)
    return metrics | {"stall_ms": 1000 * np.diff(heartbeat_times).max()}


def measure_endurance(session: WindowSession, scale: float) -> Metrics:
    """Alternate `quick` runs and drawings. The first runs fill the caches, and come before the baseline."""
    session.side_panel.training_panel.settings_state.select_preset("quick")
    run_count, drawings_per_run = max(1, round(10 * scale)), max(1, round(100 * scale))
    drawings = generate_digits(sys.maxsize)

    def measure_memory_after(count: int) -> float:
        for _ in range(count):
            session.start_training()
            for drawing in itertools.islice(drawings, drawings_per_run):
                session.context.document.clear()
                session.draw_strokes([stroke + 100 for stroke in drawing.strokes])
            session.wait_for_training()
            session.side_panel.training_panel.try_button.click()
        run_event_loop(1000)
        return sum(process.memory_info().rss for process in _get_processes()) / 2**20

    metrics = {"run_count": run_count, "drawing_count": run_count * drawings_per_run}
    metrics["megabytes_before"] = measure_memory_after(max(1, round(3 * scale)))
    metrics["megabytes_after"] = measure_memory_after(run_count)
    run_event_loop(5000)  # Status messages fade out.
    cpu_seconds = _get_cpu_seconds()
    run_event_loop(1000 * IDLE_SECONDS)
    return metrics | {"idle_cpu_percent": 100 * (_get_cpu_seconds() - cpu_seconds) / IDLE_SECONDS}


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def run_event_loop(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def _create_page(width: int, height: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    rows = (create_strokes(text, rng) for text in PAGE_ROWS)
    strokes = [stroke + (0, index * ROW_PITCH) for index, row in enumerate(rows) for stroke in row]
    size = np.array([width, height])
    scale = (0.88 * size / np.concatenate(strokes).max(axis=0)).min()
    return [stroke * scale + 0.06 * size for stroke in strokes]


def _convert_points(stroke: np.ndarray) -> list[QPoint]:
    """Round to pixels, without repeats: the canvas ignores those, which would make their latency zero."""
    return [QPoint(*point) for point, _ in itertools.groupby(stroke.round().astype(int).tolist())]


def _get_processes() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def _get_cpu_seconds() -> float:
    return sum(times.user + times.system for times in map(psutil.Process.cpu_times, _get_processes()))


def main() -> None:
    measure_session = {"latency": measure_latency, "endurance": measure_endurance}[sys.argv[1]]
    configure_window_process()
    with closing(WorkerPool(get_cache_directory())) as workers:
        workers.start_warmup(get_data_directory())
        create_application(workers)
        with freeze_startup_objects():
            window = MainWindow(get_data_directory(), workers)
            window.show()
            wait_until(lambda: window.side_panel)
        print(json.dumps(measure_session(WindowSession(window), float(sys.argv[2]))))
        window.close()


if __name__ == "__main__":
    main()
