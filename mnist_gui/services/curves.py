"""The loss and accuracy curves of a training run."""

import csv
import io
from array import array
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from trainer.arrays import Array
from trainer.events import Checked, Event, Progress, Started

TRAINING_SPLIT = "training"


class Metric(StrEnum):
    LOSS = "loss"
    ACCURACY = "accuracy"


class Series(NamedTuple):
    """One metric on one split. Both arrays have the shape (points,)."""

    steps: Array
    values: Array


class Curves:
    """Accumulates a run's events as points."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.started: Started | None = None
        self.last_progress: Progress | None = None
        self.last_check: Checked | None = None
        self._training_points = array("d")  # Flat rows of (step, loss, accuracy), which NumPy copies in one call.
        self._held_out_points = array("d")
        for event in events:
            self.add_event(event)

    @property
    def last_step(self) -> int:
        return self.last_progress.step if self.last_progress else 0

    @property
    def held_out_split(self) -> str | None:
        """The name of the split that the run is checked on, or None if it trains on all of its data."""
        return self.started.checked_on if self.started else None

    @property
    def steps_per_epoch(self) -> int:
        return max(self.started.steps_per_epoch, 1) if self.started else 1

    def add_event(self, event: Event) -> None:
        match event:
            case Started():
                self.started = event
            case Progress():
                self.last_progress = event
                self._training_points.extend((event.step, event.loss, event.accuracy))
            case Checked():
                self.last_check = event
                self._held_out_points.extend((event.step, event.loss, event.accuracy))

    def get_series(self, metric: Metric, *, is_held_out: bool) -> Series:
        """Return the values of `metric` on the held-out split or on the training batches."""
        steps, losses, accuracies = self.get_points(is_held_out=is_held_out).T
        return Series(steps, losses if metric == Metric.LOSS else accuracies)

    def get_points(self, *, is_held_out: bool) -> Array:
        """Return the step, loss and accuracy of each report, with the shape (points, 3)."""
        return np.array(self._held_out_points if is_held_out else self._training_points).reshape(-1, 3)


def downsample_series(series: Series, max_points: int) -> Series:
    """Average neighboring points until at most `max_points` remain.

    The first points stay as they are, because the loss falls fastest there. The bin size is a power of two, so the
    bins of a growing series stay the same between most calls, and the curve does not flicker.
    """
    point_count, exact_count = len(series.steps), max_points // 8
    if point_count <= max_points:
        return series
    bin_size = 2 ** int(np.ceil(np.log2((point_count - exact_count) / (max_points - exact_count))))
    starts = np.concatenate([np.arange(exact_count), np.arange(exact_count, point_count, bin_size)])
    sizes = np.diff(starts, append=point_count)
    return Series(*(np.add.reduceat(column, starts) / sizes for column in series))


def format_csv(named_curves: Iterable[tuple[str, Curves]]) -> str:
    """Return a CSV table with one row for each point of each (run name, curves) pair.

    Names have a prefix, as in "Run 1: Softmax", so a spreadsheet reads none as a formula, a date or a number.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["run", "set", "step", "epoch", "loss", "accuracy"])
    for number, (name, curves) in enumerate(named_curves, 1):
        for split, is_held_out in ((TRAINING_SPLIT, False), (curves.held_out_split, True)):
            for step, loss, accuracy in curves.get_points(is_held_out=is_held_out).tolist():
                epoch = round(step / curves.steps_per_epoch, 4)
                writer.writerow([f"Run {number}: {name}", split, int(step), epoch, loss, accuracy])
    return text.getvalue()
