"""Consumers of a run's events: JSON lines, a progress bar, and snapshot files."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from trainer import serialization
from trainer.events import Checked, Event, Finished, Progress, Snapshot, Started, encode_event
from trainer.formatting import format_count
from trainer.model import Model


def print_json(event: Event) -> None:
    print(encode_event(event), flush=True)


class TerminalReporter:
    """Prints a line per evaluation, and shows a progress bar if standard error is a terminal."""

    def __call__(self, event: Event) -> None:
        match event:
            case Started():
                self._started = event
                samples = f", including {event.samples:,} of your samples" if event.samples else ""
                summary = f"Training on {event.device}: {format_count(event.rows, 'row')}{samples}."
                print(*event.notes, summary, sep="\n", flush=True)
                self._progress_bar = tqdm(total=event.steps, unit="step", leave=False, disable=None)
            case Progress():
                self._progress_bar.set_postfix_str(f"loss {event.loss:.4f}", refresh=False)
                self._progress_bar.update(event.step - self._progress_bar.n)
            case Checked():
                position = f"Epoch {self._started.get_epoch(event.step)}, step {event.step:,}"
                metrics = f"loss {event.loss:.4f}, accuracy {event.accuracy:.2%}"
                tqdm.write(f"{position}: {self._started.checked_on} {metrics}")
            case Finished():
                self._progress_bar.close()
                if event.scores.test is None:
                    print(
                        f"Finished after {event.seconds:.1f} s. No examples were held out, so there is no test score."
                    )
                else:
                    print(f"Test accuracy {event.scores.test:.2%}, after {event.seconds:.1f} s.")


class SnapshotWriter:
    """Saves the partly trained model for another process to display.

    Each snapshot has a new name, `STEM-STEP.SUFFIX`, because Windows cannot replace a file that is open elsewhere.

    Args:
        path: The template of the file names.
        report: Called with a `Snapshot` event after each save.
    """

    _MIN_INTERVAL_SECONDS = 0.5
    _MAX_TIME_FRACTION = 0.05  # A large model is saved less often.
    _RETAINED_COUNT = 8

    def __init__(self, path: Path, report: Callable[[Event], None]) -> None:
        self._path, self._report = path, report
        self._pending: tuple[Model, int] | None = None
        self._next_save_time = 0.0
        self._saved_paths: list[Path] = []

    def record_model(self, model: Model, step: int) -> None:
        """Record the model at `step`, and save it if enough time has passed since the previous save."""
        self._pending = model, step
        if time.monotonic() >= self._next_save_time:
            self.save_pending()

    def save_pending(self) -> None:
        """Save the most recent model, unless it has been saved already."""
        if self._pending is None:
            return
        (model, step), self._pending = self._pending, None
        path = self._path.with_stem(f"{self._path.stem}-{step}")
        start_time = time.monotonic()
        serialization.check_replaceable(path)
        serialization.save(model, path)
        duration = time.monotonic() - start_time
        self._next_save_time = start_time + max(self._MIN_INTERVAL_SECONDS, duration / self._MAX_TIME_FRACTION)
        self._saved_paths.append(path)
        self._report(Snapshot(str(path), step))
        self._delete_old_snapshots()

    def _delete_old_snapshots(self) -> None:
        for path in self._saved_paths[: -self._RETAINED_COUNT]:
            with suppress(PermissionError):  # On Windows, a reader has it open. The next call tries again.
                path.unlink(missing_ok=True)
                self._saved_paths.remove(path)
