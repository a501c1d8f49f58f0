"""Times one launch from the inside: `python benchmarks/launch_probe.py MODE START_TIME`.

`START_TIME` is `time.time()` just before the process started. Each mode imports only what it is timed for.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_milestones: dict[str, float] = {}


def record_milestone(name: str) -> None:
    _milestones.setdefault(name, time.time() - float(sys.argv[2]))


def launch_empty_window() -> None:
    from PySide6.QtWidgets import QApplication, QWidget

    class EmptyWindow(QWidget):
        def paintEvent(self, _: object) -> None:
            record_milestone("canvas_seconds")
            QApplication.exit()

    application, window = QApplication([]), EmptyWindow()
    window.resize(1280, 780)
    window.show()
    application.exec()


def import_jax() -> None:
    import flax.nnx  # noqa: F401
    import jax  # noqa: F401

    record_milestone("result_seconds")


def launch_app() -> None:
    from mnist_gui import cli

    freeze_startup_objects = cli.freeze_startup_objects

    @contextmanager
    def instrument_after_imports() -> Iterator[None]:
        """Wraps the block in which the app imports Qt, so that the probe does not change the order of imports."""
        with freeze_startup_objects():
            yield
        instrument_main_window()

    cli.freeze_startup_objects = instrument_after_imports
    sys.exit(cli.main([]))


def instrument_main_window() -> None:
    """Make the main window draw a `1` as soon as it has been painted, and close once it has loaded and read that."""
    from PySide6.QtCore import QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from mnist_gui.ui import app

    class InstrumentedWindow(app.MainWindow):
        def __init__(self, *arguments: object) -> None:
            super().__init__(*arguments)
            self.first_painted.connect(self._draw_stroke, Qt.ConnectionType.QueuedConnection)
            self.loaded.connect(lambda: self._record_after_paint("loaded_seconds"))
            self.context.recognition.changed.connect(self._on_result_changed)

        def _draw_stroke(self) -> None:
            record_milestone("canvas_seconds")
            QTest.mousePress(self.canvas_panel.canvas, Qt.MouseButton.LeftButton, pos=QPoint(200, 100))
            QTest.mouseRelease(self.canvas_panel.canvas, Qt.MouseButton.LeftButton, pos=QPoint(200, 250))

        def _on_result_changed(self) -> None:
            if self.context.recognition.result.symbols:
                self._record_after_paint("result_seconds")

        def _record_after_paint(self, name: str) -> None:
            def record_and_close() -> None:
                record_milestone(name)
                if {"loaded_seconds", "result_seconds"} <= _milestones.keys():
                    self.close()

            QTimer.singleShot(0, record_and_close)

    app.MainWindow = InstrumentedWindow


if __name__ == "__main__":
    try:
        {"app": launch_app, "empty-window": launch_empty_window, "import-jax": import_jax}[sys.argv[1]]()
    finally:
        print(json.dumps(_milestones))
