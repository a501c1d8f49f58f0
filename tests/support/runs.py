"""Saved runs, symbol sets and tables for the tests of training."""

from pathlib import Path

import numpy as np

from mnist_gui.services.sources import create_sample
from mnist_gui.storage.run_store import RunSettings, RunStatus, RunStore
from mnist_gui.storage.sample_store import SampleStore
from tests.support.ink import create_jittered_drawing
from trainer import presets
from trainer.events import Checked, Progress, Scores, Started

SHAPES = {"star": "star", "<b>🏠": "house", "W": "letter W"}
"""The figure of `tests.support.ink` for each class of a symbol set."""


def create_events(step_count=100, steps_per_epoch=10, loss_scale=1.0):
    """Return the events of a run whose loss is `loss_scale / (1 + step)`, with a check after each tenth."""
    events = [Started("cpu", 1000, 0, step_count, steps_per_epoch, "validation", ())]
    for step in range(0, step_count + 1, step_count // 50):
        events.append(Progress(step, loss_scale / (1 + step), None, 0.9 * step / step_count))
        if step and step % (step_count // 10) == 0:
            events.append(Checked(step, 2 * loss_scale / (1 + step), 0.8 * step / step_count))
    return events


def save_run(data_directory, name, recipe=presets.SOFTMAX, **options):
    """Store a finished run without training. `options` go to `create_events`."""
    writer = RunStore(data_directory).create_run(name, RunSettings(recipe))
    writer.append_events(create_events(**options))
    return writer.close(RunStatus.FINISHED, scores=Scores(test=0.8), seconds=2.0)


def create_shape_set(data_directory, drawing_count=3):
    """Store the symbol set "Shapes", with `drawing_count` samples of each of `SHAPES`, and return it."""
    samples = [
        create_sample(create_jittered_drawing(figure, seed), label)
        for label, figure in SHAPES.items()
        for seed in range(drawing_count)
    ]
    store = SampleStore(data_directory)
    store.create_symbol_set("Shapes", SHAPES, samples)
    return store.find_symbol_set("Shapes")


def write_box_table(path="boxes.csv", header="width,height,color,label"):
    """Write 200 boxes whose class is "wide" or "tall", except for every tenth, which has the wrong one."""
    rng = np.random.default_rng(0)
    lines = [header]
    for index, (width, height) in enumerate(rng.integers(1, 100, (200, 2))):
        is_wide = (width > height) != (index % 10 == 0)
        lines.append(f"{width},{height},{rng.choice(['red', 'blue'])},{'wide' if is_wide else 'tall'}")
    Path(path).write_text("\n".join(lines), encoding="utf-8")
    return Path(path).absolute()


def trigger_action(menu, text):
    """Trigger the enabled action of `menu` that is called `text`, as if the user had opened the menu."""
    menu.aboutToShow.emit()
    (action,) = (action for action in menu.actions() if action.text().replace("&", "").rstrip("…") == text)
    assert action.isEnabled()
    action.trigger()
