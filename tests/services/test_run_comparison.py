from pathlib import Path

from mnist_gui.services.run_comparison import find_differences, find_preset_changes
from mnist_gui.storage.run_store import RunSettings
from trainer import presets
from trainer.data.options import LoadOptions


def test_only_the_settings_that_differ_are_listed():
    recipes = presets.SOFTMAX, presets.SOFTMAX.but(learning_rate=3.0), presets.SOFTMAX.but(name="copy", seed=1)
    assert find_differences([RunSettings(recipe) for recipe in recipes]) == [
        {"learning_rate": 0.5, "seed": 0},
        {"learning_rate": 3.0, "seed": 0},
        {"learning_rate": 0.5, "seed": 1},
    ]
    assert find_differences([]) == []


def test_data_and_load_options_count_as_changes_to_the_preset():
    settings = RunSettings(presets.PLAIN.but(steps=5), "a.csv", LoadOptions(label_column="kind"))
    assert find_preset_changes(settings) == {"data": Path("a.csv"), "epochs": None, "steps": 5, "label_column": "kind"}
    assert find_preset_changes(RunSettings(presets.SYMBOLS, symbol_set_name="Shapes")) == {}
