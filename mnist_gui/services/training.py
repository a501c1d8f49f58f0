"""A training run, from its settings to its stored model. The window and `mnist-gui retrain` share it.

The trainer runs as a child process, `mnist-train fit --json`, and writes only inside the run's directory. Nothing
else of the user's changes until the run has finished.
"""

import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from mnist_gui.services.curves import Curves
from mnist_gui.storage.model_registry import ModelEntry, ModelRegistry
from mnist_gui.storage.run_store import RunRecord, RunSettings, RunStatus, RunStore
from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet
from trainer import events, presets, serialization
from trainer.errors import InputError, format_error
from trainer.events import Checked, Event, Failed, Finished, Progress, Started

_MAX_DIAGNOSTIC_LINES = 50


class RunOutcome(NamedTuple):
    entry: ModelEntry
    refusal: str | None  # Why the model did not become the selected one, or None if it did.


class TrainingRun:
    """One run: its record, which holds the settings and the status, and the curves reported so far.

    The owner starts a process with `get_command`, passes its output to `read_output`, and then calls `finish_run`
    or `abort_run`. The run is in the run store from the moment it is constructed.
    """

    def __init__(
        self, data_directory: Path, settings: RunSettings, symbol_set: SymbolSet = DIGIT_SET, name: str | None = None
    ) -> None:
        """Create the run, and export the samples that it trains on.

        Raises:
            InputError: The symbol set cannot be trained, or the sample store is damaged.
            OSError: The run or its model could not be stored.
        """
        self.symbol_set = symbol_set
        self.curves = Curves()
        self._registry = ModelRegistry(data_directory)
        self._finished: Finished | None = None
        self._failure: Failed | None = None
        self._diagnostics: deque[str] = deque(maxlen=_MAX_DIAGNOSTIC_LINES)

        samples = SampleStore(data_directory)
        self._registry.check_writable()
        if not symbol_set.is_digits:
            samples.check_trainable(symbol_set)
            recipe = settings.recipe
            if recipe == presets.SYMBOLS:
                recipe = presets.select_symbol_recipe(len(samples.get_labels(symbol_set.id)))
            settings = RunSettings(recipe, symbol_set_name=symbol_set.name)
        self._writer = RunStore(data_directory).create_run(name or get_default_name(settings), settings)
        self._model_path = self._writer.scratch_directory / f"model{serialization.SUFFIX}"
        try:
            self._data_arguments = self._export_data(samples)
        except Exception as error:
            self.abort_run(RunStatus.FAILED, format_error(error))
            raise

    @property
    def record(self) -> RunRecord:
        return self._writer.record

    @property
    def has_result(self) -> bool:
        """Whether the trainer has saved the finished model."""
        return self._finished is not None

    def get_command(self, *, is_supervised: bool) -> list[str]:
        """Return the trainer's command line. A supervised trainer saves snapshots and reads commands from stdin."""
        recipe = msgspec.json.encode(self.record.settings.recipe).decode()
        arguments = ["--json", f"--recipe={recipe}", f"--out={self._model_path}", *self._data_arguments]
        if is_supervised:
            arguments += ["--supervised", f"--snapshot={self._model_path.with_stem('snapshot')}"]
        return [sys.executable, "-P", "-m", "trainer", "fit", *arguments]

    def read_output(self, lines: Iterable[bytes]) -> list[Event]:
        """Apply lines of the trainer's stdout and stderr to `curves`, and return the events among them."""
        decoded = []
        for line in lines:
            try:
                event = events.decode_event(line)
            except msgspec.DecodeError, UnicodeDecodeError:  # A traceback, or a message from a GPU library.
                self._diagnostics.append(line.decode(errors="replace").rstrip())
                continue
            decoded.append(event)
            self.curves.add_event(event)
            if isinstance(event, Finished):
                self._finished = event
            elif isinstance(event, Failed):
                self._failure = event
        return decoded

    def save_events(self, new_events: Iterable[Event]) -> None:
        """Append the events that make up the curves to the run store."""
        self._writer.append_events(event for event in new_events if isinstance(event, Started | Progress | Checked))

    def finish_run(self, exit_code: int | None) -> RunOutcome:
        """End the run after the trainer has exited, and store its model.

        Args:
            exit_code: The trainer's exit code, or None if it crashed or was killed.

        Raises:
            InputError: The trainer reported an error, crashed or was killed.
            OSError: The model could not be stored.
            RuntimeError: The trainer exited without a result, which is a bug.
        """
        if exit_code is None and not (self._finished or self._failure):
            message = "The trainer crashed or was killed, perhaps for lack of memory."
            self.abort_run(RunStatus.INTERRUPTED, message)
            raise InputError(message)
        try:
            if self._failure:
                raise InputError(self._failure.message)
            if not self._finished:
                raise RuntimeError("\n".join([f"the trainer exited with code {exit_code}", *self._diagnostics]))
            model = serialization.load(self._model_path)
            entry, refusal = self._registry.promote_model(model, self.symbol_set, self.record.name)
        except Exception as error:
            self.abort_run(RunStatus.FAILED, format_error(error))
            raise
        scores, seconds = self._finished.scores, self._finished.seconds
        self._writer.close(RunStatus.FINISHED, scores=scores, seconds=seconds, model_file_name=entry.path.name)
        return RunOutcome(entry, refusal)

    def abort_run(self, status: RunStatus, error: str | None = None) -> None:
        """End the run without a model. Its curves stay in the run store."""
        self._writer.close(status, error=error)

    def _export_data(self, samples: SampleStore) -> list[str]:
        """Write the user's drawings to a file if the run needs them, and return the trainer's data arguments."""
        settings = self.record.settings
        if not self.symbol_set.is_digits:
            samples.export_samples(self._writer.drawings_path, self.symbol_set.id)
            return [f"--data={self._writer.drawings_path}"]
        arguments = (
            [f"--data={settings.data_path}", *settings.load_options.to_arguments()] if settings.data_path else []
        )
        samples_path = self._writer.scratch_directory / "samples.jsonl"
        if settings.recipe.generated and samples.export_samples(samples_path):
            arguments.append(f"--samples={samples_path}")
        return arguments


def get_default_settings(symbol_set: SymbolSet) -> RunSettings:
    """Return the settings with which Retrain trains `symbol_set` unless the user changes them."""
    return RunSettings(presets.HANDWRITING if symbol_set.is_digits else presets.SYMBOLS)


def get_default_name(settings: RunSettings) -> str:
    if settings.symbol_set_name:
        return settings.symbol_set_name
    title = presets.get_title(settings.recipe)
    return f"{title} on {Path(settings.data_path).name}" if settings.data_path else title


def retrain_model(data_directory: Path, symbol_set: SymbolSet, on_event: Callable[[Event], None]) -> RunOutcome:
    """Train `symbol_set` with its default settings, and block until the run ends.

    Args:
        data_directory: Where the samples are, and where the run and its model are stored.
        symbol_set: The set to train a model for.
        on_event: Called with each event of the trainer except `Failed`.

    Raises:
        InputError, OSError: See `TrainingRun`.
    """
    run = TrainingRun(data_directory, get_default_settings(symbol_set), symbol_set)
    try:
        exit_code = _run_trainer(run, on_event)
    except BaseException:
        run.abort_run(RunStatus.INTERRUPTED)
        raise
    return run.finish_run(exit_code if exit_code >= 0 else None)


def _run_trainer(run: TrainingRun, on_event: Callable[[Event], None]) -> int:
    """If this process is killed, the trainer exits at its next event, because nothing reads its stdout."""
    command = run.get_command(is_supervised=False)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            for line in process.stdout or ():
                for event in run.read_output([line]):
                    run.save_events([event])
                    if not isinstance(event, Failed):
                        on_event(event)
        except BaseException:
            process.kill()
            process.wait()
            raise
    return process.returncode
