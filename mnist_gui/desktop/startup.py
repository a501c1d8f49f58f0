"""Diagnoses a failure to open the window, and reports it where a user who started from a shortcut will see it."""

import os
import sys
from concurrent.futures import BrokenExecutor

from mnist_gui.desktop.dialogs import show_error_dialog
from mnist_gui.desktop.system_libraries import describe_missing_libraries
from mnist_gui.storage.error_log import log_error
from mnist_gui.storage.paths import get_data_directory
from trainer.console import VISUAL_CPP_REMEDY, format_import_error, print_error
from trainer.errors import format_error


class QtStartupError(RuntimeError):
    """Qt failed to create the application. The argument has the messages that it logged, one per line."""


def report_startup_failure(error: BaseException) -> None:
    """Log `error` and print its diagnosis. Unless stderr is a terminal, also show the diagnosis in a native dialog."""
    message = describe_startup_failure(error)
    log_path = log_error(error, get_data_directory(), message)
    print_error(message)
    # `sys.stderr` may be the null device, which Windows reports as a terminal.
    if not (sys.__stderr__ and sys.__stderr__.isatty()):
        show_error_dialog(f"{message}\n\nThe details are in {log_path}." if log_path else message)


def describe_startup_failure(error: BaseException) -> str:
    """Return a one-line message with the cause of `error` and, where it is known, the remedy.

    Args:
        error: Raised while importing the app, starting Qt or starting a worker process.
    """
    may_lack_library = isinstance(error, QtStartupError) or "cannot open shared object file" in str(error)
    if sys.platform == "linux" and may_lack_library and (message := describe_missing_libraries()):
        return message
    match error:
        case QtStartupError():
            return _describe_display_failure() or f"Qt could not start: {str(error).partition('\n')[0]}"
        case ImportError():
            return format_import_error(error)
        case BrokenExecutor():  # An outdated C++ runtime crashes JAX instead of raising ImportError.
            remedy = VISUAL_CPP_REMEDY if sys.platform == "win32" else "`mnist-gui read FILE` may show why."
            return f"The recognition process exited while it loaded JAX. {remedy}"
        case _:
            return format_error(error)


def _describe_display_failure() -> str | None:
    if sys.platform != "linux":
        return None
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    if not display:
        return (
            "The window needs a display, and neither WAYLAND_DISPLAY nor DISPLAY is set; "
            "`mnist-gui read` works without one."
        )
    if os.environ.get("QT_QPA_PLATFORM"):  # The chosen plugin may be at fault, which Qt's own message says.
        return None
    return f"The window needs a display, and the connection to {display} failed."
