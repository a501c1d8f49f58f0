"""Starts Qt and runs the main window, so that no failure ends in an abort or a bare traceback."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
lazy import ctypes

from PySide6.QtCore import QMessageLogContext, QSocketNotifier, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from mnist_gui import APP_ID, NAME
from mnist_gui.services.workers import WorkerPool, warm_up_recognition
from mnist_gui.storage.error_log import log_error
from mnist_gui.ui.main_window import MainWindow
from mnist_gui.ui.notifier import Notice
from trainer.assets import ICON_PATH
from trainer.errors import InputError
from trainer.runtime import freeze_startup_objects
lazy from mnist_gui.desktop.startup import QtStartupError, describe_startup_failure, report_startup_failure

_SWITCH_INTERVAL_SECONDS = 0.0002  # The threads that exchange tasks with the workers then need not wait for a paint.


def run_application(data_directory: Path, workers: WorkerPool) -> int:
    """Show the main window until it is closed, and return the exit status."""
    application = create_application(workers)
    startup = ExitStack()  # Start-up lasts until the side panel has been loaded, after the first paint.
    startup.enter_context(freeze_startup_objects())
    window = MainWindow(data_directory, workers)
    window.loaded.connect(startup.close)
    sys.excepthook = lambda _type, error, _traceback: window.context.notifier.report_error(error)
    window.show()
    window.context.tasks.recognition.run(
        partial(warm_up_recognition, data_directory), on_error=partial(_on_warm_up_failed, window)
    )
    with _exit_on_signals(application):
        status = application.exec()
    window.close()
    return status


def create_application(workers: WorkerPool) -> QApplication:
    """Start Qt. If it cannot start, report why, close `workers` and exit the process."""
    if sys.platform == "win32":  # Without an id, the taskbar shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_ID)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    qInstallMessageHandler(partial(_on_startup_message, workers, []))
    QApplication.setApplicationName(NAME)
    QApplication.setDesktopFileName(APP_ID)
    application = QApplication([NAME])
    qInstallMessageHandler(None)
    # Every pointer event is needed, or a fast stroke loses its corners.
    application.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    application.setWindowIcon(QIcon(str(ICON_PATH)))
    return application


@contextmanager
def _exit_on_signals(application: QApplication) -> Iterator[None]:
    """Python handles a signal only while it runs, so the signal also writes to a socket that wakes the event loop."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(1))
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda number, _frame: application.exit(128 + number))
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(-1)


def _on_warm_up_failed(window: MainWindow, error: BaseException) -> None:
    message = str(error) if isinstance(error, InputError) else describe_startup_failure(error)
    log_error(error, window.context.data_directory, message)
    window.context.notifier.show_notice(Notice(message, is_error=True, topic="startup"))


def _on_startup_message(
    workers: WorkerPool, messages: list[str], message_type: QtMsgType, _: QMessageLogContext, message: str
) -> None:
    """Collect Qt's messages, because the warnings that precede a fatal one usually hold its cause."""
    messages.append(message)
    if message_type == QtMsgType.QtFatalMsg:
        workers.close()
        report_startup_failure(QtStartupError("\n".join(messages)))
        os._exit(1)  # Qt aborts as soon as this handler returns.
