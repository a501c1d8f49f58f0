"""Measures a training run and reports it as events."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable

import jax
import msgspec
import numpy as np

from trainer.data.batching import BatchPlan
from trainer.data.dataset import Dataset, load_promotion_check
from trainer.data.examples import Batch
from trainer.errors import InputError
from trainer.evaluation import evaluate_batch
from trainer.events import Checked, Event, Finished, Progress, Scores, Split, Started, create_history
from trainer.model import Model
lazy from trainer.handwriting.generator import generate_glyphs

type Watcher = Callable[[Event, Model], None]
"""A callback that receives each event and the model at that step."""

_GENERATED_CHECK_SIZE = 2000
_GENERATED_CHECK_SEED = 2**31  # Outside the range of `Recipe.seed`, so no run trains on these glyphs.


class RunMonitor:
    """Counts the steps of one run, evaluates the model when the plan says so, and passes events to `watch`."""

    def __init__(self, dataset: Dataset, plan: BatchPlan, watch: Watcher) -> None:
        self._dataset, self._plan, self._watch = dataset, plan, watch
        self._start_time = time.perf_counter()
        self._step = 0
        self._events: list[Event] = []
        self._eta = EtaEstimator(plan.step_count)
        self._monitored_batch = dataset.validation or dataset.test
        self._monitored_accuracy: float | None = None
        split: Split | None = "validation" if dataset.validation else "test" if dataset.test else None
        self._started = Started(
            device=jax.devices()[0].device_kind,
            rows=len(dataset.train.labels),
            samples=dataset.sample_count,
            steps=plan.step_count,
            steps_per_epoch=plan.steps_per_epoch,
            checked_on=split,
            notes=dataset.notes,
        )

    def report_start(self, model: Model, training_batch: Batch) -> None:
        """Emit `Started`, and `Progress` for the untrained model on `training_batch`."""
        self._emit_event(self._started, model)
        evaluation = evaluate_batch(model, training_batch)
        self._emit_event(Progress(0, self._check_finite(evaluation.loss), None, evaluation.accuracy), model)

    def report_steps(self, model: Model, step_count: int, loss: float, accuracy: float) -> None:
        """Emit `Progress` for `step_count` more steps, and `Checked` if it is due. Raise InputError on divergence."""
        self._step += step_count
        self._emit_event(
            Progress(self._step, self._check_finite(loss), self._eta.estimate_seconds_left(self._step), accuracy), model
        )
        if self._monitored_batch and self._plan.is_evaluation_step(self._step):
            evaluation = evaluate_batch(model, self._monitored_batch)
            self._monitored_accuracy = evaluation.accuracy
            self._emit_event(Checked(self._step, self._check_finite(evaluation.loss), evaluation.accuracy), model)

    def report_finish(self, model: Model) -> Model:
        """Emit `Finished`, and return `model` with its scores and history."""
        seconds = time.perf_counter() - self._start_time
        self._check_finite(sum(float(np.abs(array).max()) for array in model.weights.values()))
        scores, history = self._compute_scores(model), create_history(self._started, self._events)
        model = Model(msgspec.structs.replace(model.card, scores=scores, history=history), model.weights)
        self._emit_event(Finished(scores, seconds), model)
        return model

    def _compute_scores(self, model: Model) -> Scores:
        def compute_accuracy(batch: Batch | None) -> float | None:
            return evaluate_batch(model, batch).accuracy if batch else None

        has_validation = self._dataset.validation is not None
        return Scores(
            test=compute_accuracy(self._dataset.test) if has_validation else self._monitored_accuracy,
            validation=self._monitored_accuracy if has_validation else None,
            mnist_check=compute_accuracy(load_promotion_check(self._dataset)),
            generated_check=compute_accuracy(generate_check_batch() if model.card.recipe.generated else None),
        )

    def _emit_event(self, event: Event, model: Model) -> None:
        self._events.append(event)
        self._watch(event, model)

    def _check_finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise InputError(f"The loss became NaN by step {self._step:,}; try a lower learning rate.")
        return loss


def generate_check_batch() -> Batch:
    """Return the fixed generated glyphs of `Scores.generated_check`, with indices in `HANDWRITING_LABELS`."""
    return Batch(*generate_glyphs(_GENERATED_CHECK_SIZE, np.random.default_rng(_GENERATED_CHECK_SEED)))


class EtaEstimator:
    """Estimates the remaining time from the median of recent step durations, which ignores compilation and pauses."""

    def __init__(self, step_count: int) -> None:
        self._step_count = step_count
        self._previous_step, self._previous_time = 0, time.perf_counter()
        self._step_durations: deque[float] = deque(maxlen=30)

    def estimate_seconds_left(self, step: int) -> float:
        """Record that `step` has just finished, and return the estimated seconds until the last step."""
        now = time.perf_counter()
        self._step_durations.append((now - self._previous_time) / (step - self._previous_step))
        self._previous_step, self._previous_time = step, now
        return (self._step_count - step) * statistics.median_low(self._step_durations)
