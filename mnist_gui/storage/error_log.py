"""The error log: `errors.log` in the data directory."""

import logging
from contextlib import closing
from pathlib import Path

from trainer.errors import EXPECTED_ERRORS, format_error


def log_error(error: BaseException, data_directory: Path, message: str = "Unexpected error") -> Path | None:
    """Append `message` and the traceback of `error` to the log, and return its path, or None if it is not writable."""
    path = data_directory / "errors.log"
    try:
        data_directory.mkdir(parents=True, exist_ok=True)
        with closing(logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")) as handler:
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
            exc_info = (type(error), error, error.__traceback__)
            handler.handle(logging.makeLogRecord({"msg": message, "exc_info": exc_info}))
    except OSError:
        return None
    return path


def format_and_log_error(error: BaseException, data_directory: Path) -> str:
    """Return the message for `error`. If it is a bug, log its traceback, and name the log file in the message."""
    if isinstance(error, EXPECTED_ERRORS):
        return format_error(error)
    if path := log_error(error, data_directory):
        return f"{format_error(error)} The details are in {path}."
    return f"{format_error(error)} The details could not be written to {data_directory}."
