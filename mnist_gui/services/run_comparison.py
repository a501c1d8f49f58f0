"""How the settings of several runs differ."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from mnist_gui.storage.run_store import RunSettings
from trainer import presets

# Most informative first, because a list of runs has space for only the first few differences.
_LEADING_FIELDS = (
    *("data", "hidden", "features", "learning_rate", "train_size", "dropout", "distortion", "weight_decay"),
    *("optimiser", "activation", "batch", "epochs", "steps"),
)
_DESCRIPTIVE_FIELDS = ("name", "about")


def get_setting_values(settings: RunSettings) -> dict[str, object]:
    """Return every setting that affects a run, by field name. "data" names the bundled set, file or symbol set."""
    recipe = settings.recipe
    values = dict.fromkeys(_LEADING_FIELDS) | msgspec.structs.asdict(recipe)
    values |= msgspec.structs.asdict(settings.load_options)
    values["data"] = settings.symbol_set_name or (Path(settings.data_path) if settings.data_path else recipe.data)
    values["epochs"], values["steps"] = (None, recipe.steps) if recipe.steps else (recipe.epochs, None)
    return {field: value for field, value in values.items() if field not in _DESCRIPTIVE_FIELDS}


def find_differences(all_settings: Sequence[RunSettings]) -> list[dict[str, object]]:
    """Return, for each of `all_settings`, its values of the fields that are not the same in all of them."""
    rows = [get_setting_values(settings) for settings in all_settings]
    fields = [field for field in next(iter(rows), ()) if len({row[field] for row in rows}) > 1]
    return [{field: row[field] for field in fields} for row in rows]


def find_preset_changes(settings: RunSettings) -> dict[str, object]:
    """Return the values in which `settings` differ from the preset that their recipe is named after."""
    preset = presets.PRESETS.get(settings.recipe.name, presets.PLAIN)
    return find_differences([settings, RunSettings(preset, symbol_set_name=settings.symbol_set_name)])[0]
