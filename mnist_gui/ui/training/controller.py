"""Starts, paces and ends the window's training runs, one at a time."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from superqt.utils import QSignalThrottler

from mnist_gui.services.training import RunOutcome, TrainingRun
from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.storage.run_store import RunSettings, RunStatus
from mnist_gui.storage.symbol_set import SymbolSet
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.models import ActiveModel
from mnist_gui.ui.training.run_history import RunHistory
from mnist_gui.ui.training.trainer_process import TrainerProcess
from trainer.events import Event, Snapshot, Started

_PROGRESS_INTERVAL_MS = 120


class RunRequest(NamedTuple):
    settings: RunSettings
    symbol_set: SymbolSet
    name: str | None = None


class TrainingController(QObject):
    state_changed = Signal()
    """A run was requested, has started, was paused or resumed, has changed speed, or has ended."""
    progressed = Signal()
    """The live run has new points. The signal is throttled."""
    snapshot_changed = Signal()
    run_finished = Signal(object)
    """With the `RunOutcome`."""
    run_aborted = Signal(str)
    """With the error message, which is empty if the user stopped the run."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.history = RunHistory(context, self)
        self.process = TrainerProcess(self)
        self.run: TrainingRun | None = None
        self.snapshot: ActiveModel | None = None  # Its version is the step.
        self.is_busy = False  # From the request of a run until it and every queued run have been stored.
        self.is_paused = False
        self.steps_per_second = 0  # 0 is full speed.
        self._context = context
        self._queue: deque[RunRequest] = deque()
        self._abort_status: RunStatus | None = None
        self._unsaved_events: list[Event] = []
        self._does_canvas_follow = False
        self._progress_throttler = QSignalThrottler(parent=self)
        self._progress_throttler.setTimeout(_PROGRESS_INTERVAL_MS)
        self._progress_throttler.triggered.connect(self._publish_progress)
        self.process.lines_received.connect(self._on_lines_received)
        self.process.exited.connect(self._on_process_exited)
        self.process.start_failed.connect(self._on_start_failed)
        context.document.changed.connect(self._update_core_reservation)
        context.recognition.changed.connect(self._update_core_reservation)

    def start_runs(self, requests: Iterable[RunRequest], *, is_paused: bool = False) -> None:
        """Train each request in turn, unless a run is in progress. An error or `stop_runs` cancels the rest."""
        if not self.is_busy:
            self._queue = deque(requests)
            self.is_busy, self.is_paused, self._abort_status = True, is_paused, None
            self._start_next_run()

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused = is_paused and self.is_busy
        self.process.send_command("pause" if is_paused else "resume")
        self.state_changed.emit()

    def run_single_step(self) -> None:
        """Pause, and train on one more batch."""
        self.is_paused = self.is_busy
        self.process.send_command("step")
        self.state_changed.emit()

    def set_speed(self, steps_per_second: int) -> None:
        self.steps_per_second = steps_per_second
        self.process.send_command(f"speed {steps_per_second}")
        self.state_changed.emit()

    def set_canvas_following(self, is_enabled: bool) -> None:
        """Choose whether the snapshots of a run read the canvas."""
        self._does_canvas_follow = is_enabled
        self._set_snapshot(self.snapshot)

    def stop_runs(self, status: RunStatus = RunStatus.STOPPED) -> None:
        """Kill the trainer, which is safe because it writes only scratch files, and cancel the queued runs."""
        self._queue.clear()
        self._abort_status = status
        self.process.kill_process()

    def interrupt_and_wait(self) -> None:
        """End the run in progress as interrupted. Call this before the task runners are closed."""
        self.stop_runs(RunStatus.INTERRUPTED)
        self.process.wait_for_exit()

    def _start_next_run(self) -> None:
        create_run = partial(TrainingRun, self._context.data_directory, *self._queue.popleft())
        self._context.tasks.storage.run(create_run, self._on_run_created, self._on_run_failed)
        self.state_changed.emit()

    def _on_run_created(self, run: TrainingRun) -> None:
        self.run = run
        self.history.set_live_run(run)
        if self._abort_status:
            self._on_process_exited(None)
            return
        self.process.start_process(run.get_command(is_supervised=True))
        self.set_speed(self.steps_per_second)
        self.set_paused(self.is_paused)

    def _on_lines_received(self, lines: list[bytes]) -> None:
        new_events = self.run.read_output(lines) if self.run else []
        self._unsaved_events += new_events
        self._progress_throttler.throttle()
        for event in new_events:
            if isinstance(event, Started):
                self.state_changed.emit()
        if snapshots := [event for event in new_events if isinstance(event, Snapshot)]:
            self._on_snapshot_saved(snapshots[-1])

    def _on_snapshot_saved(self, event: Snapshot) -> None:
        path = Path(event.path)
        with suppress(FileNotFoundError):  # The trainer keeps only its newest snapshots.
            entry = ModelEntry(path, self.snapshot.entry.card) if self.snapshot else ModelEntry.from_path(path)
            self._set_snapshot(ActiveModel(entry, event.step))

    def _set_snapshot(self, snapshot: ActiveModel | None) -> None:
        self.snapshot = snapshot
        can_follow = snapshot is not None and snapshot.entry.card.architecture.is_image_model
        self._context.models.follow_snapshot(snapshot if can_follow and self._does_canvas_follow else None)
        self.snapshot_changed.emit()

    def _update_core_reservation(self) -> None:
        """While the user writes, the latency of the canvas matters more than the speed of training."""
        if self.run and self.run.curves.started:  # Before that, XLA sizes its thread pool by the available cores.
            self.process.set_core_reserved(self._context.recognition.is_writing)

    def _publish_progress(self) -> None:
        new_events, self._unsaved_events = self._unsaved_events, []
        if self.run and new_events:
            self._context.tasks.storage.run(partial(self.run.save_events, new_events))
            self.progressed.emit()

    def _on_process_exited(self, exit_code: int | None) -> None:
        if (run := self.run) is None:
            return
        self._publish_progress()
        self._context.models.follow_snapshot(None)  # Before the snapshots are removed.
        storage = self._context.tasks.storage
        if self._abort_status and not run.has_result:
            storage.run(
                partial(run.abort_run, self._abort_status), lambda _: self._on_run_aborted(""), self._on_run_failed
            )
        else:
            storage.run(partial(run.finish_run, exit_code), self._on_run_finished, self._on_run_failed)

    def _on_start_failed(self, reason: str) -> None:
        if run := self.run:
            message = f"The trainer could not start: {reason}."
            abort = partial(run.abort_run, RunStatus.FAILED, message)
            self._context.tasks.storage.run(abort, lambda _: self._on_run_aborted(message), self._on_run_failed)

    def _on_run_finished(self, outcome: RunOutcome) -> None:
        models = self._context.models
        if outcome.refusal is None and self.run and self.run.symbol_set.id == models.symbol_set.id:
            models.use_model(outcome.entry)
        else:
            models.reload_models()
        self.run_finished.emit(outcome)
        self._end_run()

    def _on_run_failed(self, error: BaseException) -> None:
        self._on_run_aborted(self._context.notifier.format_error(error))

    def _on_run_aborted(self, message: str) -> None:
        self._queue.clear()
        self.run_aborted.emit(message)
        self._end_run()

    def _end_run(self) -> None:
        self.run = None
        self._set_snapshot(None)
        self.history.set_live_run(None)
        if self._queue:
            self._start_next_run()
        else:
            self.is_busy = self.is_paused = False
            self.state_changed.emit()
