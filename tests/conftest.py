import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
lazy from PySide6.QtWidgets import QApplication

import trainer
from mnist_gui.services.workers import WorkerPool
lazy from mnist_gui.recognition.recognizer import Recognizer
lazy from tests.support.window_driver import WindowDriver

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # The offscreen platform finds no fonts there by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
# A shell's background job ignores SIGINT, and every program that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    """Give each test its own working directory, and its own data directory with an awkward name."""
    directory = tmp_path / "Zoë's données"
    monkeypatch.setenv("MNIST_GUI_HOME", str(directory))
    monkeypatch.chdir(tmp_path)
    return directory


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def softmax_model():
    return trainer.fit("softmax")


@pytest.fixture(scope="session")
def workers(tmp_path_factory):
    with closing(WorkerPool(tmp_path_factory.mktemp("cache"))) as pool:
        yield pool


@pytest.fixture
def open_window(qtbot, data_directory, workers):
    """Return a function that opens a window. The test fails if a widget or a thread outlives its window."""
    drivers = []
    widgets_before, threads_before = set(QApplication.topLevelWidgets()), get_window_threads()

    def create_driver(**options):
        drivers.append(WindowDriver(qtbot, data_directory, workers, **options))
        return drivers[-1]

    yield create_driver
    for driver in drivers:
        driver.close()
    assert not set(QApplication.topLevelWidgets()) - widgets_before, "leaked widgets"
    assert not get_window_threads() - threads_before, "leaked threads"


@pytest.fixture
def driver(open_window):
    return open_window()


def get_window_threads():
    """Return the running threads, except those of the worker pool, which lasts for the session."""
    return {
        thread
        for thread in threading.enumerate()
        if thread.name != "QueueFeederThread" and type(thread).__module__ != "concurrent.futures.process"
    }
