"""Control of a run by its parent process, through commands on standard input."""

import math
import os
import re
import stat
import threading
import time
from collections.abc import Callable, Iterator

from trainer.console import INTERRUPTED_STATUS, print_error

_POLL_INTERVAL_SECONDS = 0.03


class Supervisor:
    """Paces the training loop according to commands, one per line.

    - `pause` stops before the next step, and `resume` continues.
    - `step` pauses, and runs one more step.
    - `speed N` runs at most N steps per second, one at a time. `speed 0` removes the limit.

    Args:
        on_throttle: Called in the training thread before it waits for a command or for its next slow step.
    """

    def __init__(self, on_throttle: Callable[[], None] = lambda: None) -> None:
        self._on_throttle = on_throttle
        self._condition = threading.Condition()
        self._is_paused = False
        self._pending_step_count = 0
        self._step_interval = 0.0
        self._last_step_time = -math.inf

    def start_listener(self, file_descriptor: int) -> None:
        """Apply the commands from `file_descriptor` in a thread, and exit the process at end of file.

        The system closes a pipe when the process that writes to it dies, so the trainer never outlives its parent.
        """

        def apply_commands() -> None:
            try:
                for line in _poll_lines(file_descriptor):
                    self.apply_command(line)
            finally:
                os._exit(INTERRUPTED_STATUS)

        threading.Thread(target=apply_commands, name="supervisor", daemon=True).start()

    def apply_command(self, line: str) -> None:
        """Apply one command. An invalid one is reported on standard error, and ignored."""
        with self._condition:
            match line.split():
                case ["pause"]:
                    self._is_paused = True
                case ["resume"]:
                    self._is_paused, self._pending_step_count = False, 0
                case ["step"]:
                    self._is_paused = True
                    self._pending_step_count += 1
                case ["speed", value] if re.fullmatch(r"\d{1,9}(\.\d{1,6})?", value):
                    self._step_interval = 1 / float(value) if float(value) else 0.0
                case [_, *_]:
                    print_error(f"Ignored the command {line!r}; expected pause, resume, step or speed N.")
            self._condition.notify()

    def acquire_steps(self, requested_count: int) -> int:
        """Block until training may continue, and return how many of the requested steps may run."""
        with self._condition:
            if not self._is_paused and not self._step_interval:
                return requested_count
        self._on_throttle()
        with self._condition:
            while (delay := self._get_delay()) is None or delay > 0:
                self._condition.wait(delay)
            self._pending_step_count = max(self._pending_step_count - 1, 0)
            self._last_step_time = time.monotonic()
        return 1

    def _get_delay(self) -> float | None:
        """Return the seconds until the next step, or None if it must wait for a command."""
        if self._is_paused:
            return 0 if self._pending_step_count else None
        return self._last_step_time + self._step_interval - time.monotonic()


def _poll_lines(file_descriptor: int) -> Iterator[str]:
    """Yield lines until end of file.

    A pipe is polled, because on Windows a blocking read of it stalls or fails when another thread loads a DLL.
    """
    if stat.S_ISFIFO(os.fstat(file_descriptor).st_mode):
        os.set_blocking(file_descriptor, False)
    partial_line = b""
    while True:
        try:
            chunk = os.read(file_descriptor, 4096)
        except BlockingIOError:
            time.sleep(_POLL_INTERVAL_SECONDS)
            continue
        if not chunk:
            return
        *lines, partial_line = (partial_line + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in lines)
