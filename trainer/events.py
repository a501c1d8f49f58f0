"""The events that a training run emits. `mnist-train fit --json` prints one per line.

The class names (in lower case) and the field names are part of that output and of the model file.
"""

import math
from collections.abc import Iterable
from typing import Literal

import msgspec

Split = Literal["validation", "test"]

_MAX_RECORDED_PROGRESS_EVENTS = 200


class Scores(msgspec.Struct, frozen=True):
    """Accuracies from 0 to 1, on examples that the model did not train on. None means that there were none."""

    test: float | None = None
    validation: float | None = None
    mnist_check: float | None = None  # On MNIST digits. Only a model that can replace the shipped one has it.
    generated_check: float | None = None  # On a fixed set of generated glyphs of every class.


class _Event(msgspec.Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Started(_Event, frozen=True):
    """The data is loaded and the network is initialized."""

    device: str
    rows: int  # The size of the training set.
    samples: int  # The number of the user's samples in it.
    steps: int
    steps_per_epoch: int
    checked_on: Split | None  # The test split if there is no validation split; None if nothing is held out.
    notes: tuple[str, ...]

    def get_epoch(self, step: int) -> int:
        """Return the one-based number of the epoch that contains `step`."""
        return max(math.ceil(step / self.steps_per_epoch), 1)


class Progress(_Event, frozen=True):
    """The mean loss and accuracy on the training batches since the previous `Progress`."""

    step: int
    loss: float
    seconds_left: float | None  # None at step 0 and in a recorded history.
    accuracy: float


class Checked(_Event, frozen=True):
    """The loss and accuracy on the split that `Started.checked_on` names."""

    step: int
    loss: float
    accuracy: float


class Snapshot(_Event, frozen=True):
    """The partly trained model was saved at `path`."""

    path: str
    step: int


class Finished(_Event, frozen=True):
    scores: Scores
    seconds: float  # From initialization to the last `Checked`, including compilation.


class Failed(_Event, frozen=True):
    message: str


Event = Started | Progress | Checked | Snapshot | Finished | Failed
History = tuple[Started | Progress | Checked, ...]
"""The events that describe a run's curves, in order."""

decode_event = msgspec.json.Decoder(Event).decode


def encode_event(event: Event) -> str:
    """Return one line of JSON, without a newline."""
    return msgspec.json.encode(event).decode()


def create_history(started: Started, events: Iterable[Event]) -> History:
    """Select the events to store in a model file: every `Checked`, and evenly spaced `Progress` events.

    Time estimates are removed, so that the same seed gives the same file.
    """
    progress_by_interval: dict[int, Progress] = {}
    checks: list[Checked] = []
    for event in events:
        if isinstance(event, Progress):
            interval = math.ceil(event.step / started.steps * _MAX_RECORDED_PROGRESS_EVENTS)
            progress_by_interval[interval] = msgspec.structs.replace(event, seconds_left=None)
        elif isinstance(event, Checked):
            checks.append(event)
    points: list[Progress | Checked] = [*progress_by_interval.values(), *checks]
    return (started, *sorted(points, key=lambda point: point.step))
