"""What both command lines share: argument parsing, portable standard streams, and one-line errors."""

import argparse
import errno
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, override
lazy import glob

from trainer.errors import format_error

# The statuses that a POSIX shell reports for a process killed by SIGINT and by SIGPIPE.
INTERRUPTED_STATUS = 130
CLOSED_PIPE_STATUS = 141

VISUAL_CPP_REMEDY = "Install the latest Microsoft Visual C++ Redistributable (x64), which JAX needs."


class ArgumentParser(argparse.ArgumentParser):
    """Reports a usage error in one line."""

    @override
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help).\n")


class ExpandWildcards(argparse.Action):
    """Stores a list of paths with `*` and `?` expanded, which Windows shells leave to the program."""

    @override
    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        setattr(namespace, self.dest, [match for value in values for match in expand_wildcards(Path(value))])


def expand_wildcards(path: Path) -> list[Path]:
    """Return the sorted matches of `path`, or `path` itself if it exists or matches nothing.

    Square brackets are literal, as on Windows, so `scans [old]/*.png` works. `*` skips hidden files.
    """
    if path.exists():
        return [path]
    matches = glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207 - Path.glob rejects absolute patterns.
    return sorted(map(Path, matches)) or [path]


def print_error(message: str) -> None:
    """Print `message` to stderr."""
    print(message, file=sys.stderr)


def format_import_error(error: ImportError) -> str:
    """Return a one-line message that gives the root cause of a failed import and the remedy."""
    reason = str(error).strip().rpartition("\n")[2].rstrip(".")  # NumPy puts paragraphs of advice before the cause.
    # On Windows, CPython writes this prefix in English in every locale.
    remedy = VISUAL_CPP_REMEDY if "DLL load failed" in str(error) else "Reinstall MNIST GUI."
    return f"A library could not be loaded ({reason}). {remedy}"


def run_command(
    parser: ArgumentParser, arguments: Sequence[str] | None, error_formatter: Callable[[Exception], str] = format_error
) -> int:
    """Parse `arguments`, call the `command` that they select, and return the exit status.

    Args:
        parser: Sets `command`, a function that takes the parsed options and returns a status or None.
        arguments: The command line, or None for `sys.argv`.
        error_formatter: Returns the message to print for an exception that the command raises.
    """
    _configure_streams()
    options = parser.parse_args(arguments)
    logging.getLogger("jax").setLevel(logging.ERROR)  # JAX warns when it finds a GPU but no plugin for it.
    try:
        status = options.command(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS
    except Exception as error:
        if _is_closed_pipe_error(error):
            _discard_stdout()
            return CLOSED_PIPE_STATUS
        print_error(format_import_error(error) if isinstance(error, ImportError) else error_formatter(error))
        return 1
    return status or 0


def _configure_streams() -> None:
    """Make stdout and stderr accept any text. Pipes and files get UTF-8, since legacy code pages lack `×` and `÷`."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Under pythonw, or when the descriptor is closed.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="ignore"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _is_closed_pipe_error(error: Exception) -> bool:
    """Windows reports a closed pipe as EINVAL. That code has other causes too, so stdout is probed to confirm it."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL:
        try:
            print(end="", flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _discard_stdout() -> None:
    """Redirect stdout to the null device, because Python flushes it once more at exit."""
    with Path(os.devnull).open("wb") as null_device:
        os.dup2(null_device.fileno(), 1)
