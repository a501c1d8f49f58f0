"""The settings of the next run. They are remembered, separately for digits and for the user's own symbol sets."""

from contextlib import suppress

import msgspec
from PySide6.QtCore import QObject, Signal

from mnist_gui.services.training import get_default_settings
from mnist_gui.storage.run_store import RunSettings
from mnist_gui.ui.context import AppContext
from trainer import presets
from trainer.data.options import LoadOptions
from trainer.errors import InputError
from trainer.recipe import Recipe


class _StoredSettings(msgspec.Struct):
    """Only the changes to the preset are stored, so that a later release's improved preset takes effect."""

    preset: str
    changes: dict[str, object]
    data_path: str | None
    load_options: LoadOptions


class SettingsState(QObject):
    changed = Signal()
    replaced = Signal()
    """Emitted before `changed`, unless the change came from the drawer's editors."""

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self.is_for_digits = context.models.symbol_set.is_digits
        self.settings = self._load_settings()
        self.error: str | None = None  # Why the editors' contents are not valid settings.
        context.models.symbol_set_changed.connect(self._on_symbol_set_changed)

    @property
    def available_presets(self) -> list[Recipe]:
        """A symbol set cannot use the presets that are tied to digits."""
        recipes = list(presets.PRESETS.values())
        if self.is_for_digits:
            return recipes
        others = (recipe for recipe in recipes if not recipe.generated and recipe.data == presets.SYMBOLS.data)
        return list(dict.fromkeys([presets.SYMBOLS, *others]))

    def select_preset(self, name: str) -> None:
        self.replace_settings(msgspec.structs.replace(self.settings, recipe=presets.get_preset(name)))

    def replace_settings(self, settings: RunSettings) -> None:
        self._store_settings(settings)
        self.replaced.emit()
        self.changed.emit()

    def apply_edit(self, settings: RunSettings) -> None:
        self._store_settings(settings)
        self.changed.emit()

    def reject_edit(self, error: str) -> None:
        self.error = error
        self.changed.emit()

    @property
    def _key(self) -> str:
        return "training/digit_settings" if self.is_for_digits else "training/symbol_settings"

    def _store_settings(self, settings: RunSettings) -> None:
        recipe = settings.recipe
        data = (settings.data_path, settings.load_options) if self.is_for_digits else (None, LoadOptions())
        self.settings, self.error = RunSettings(recipe, *data), None
        preset = presets.PRESETS.get(recipe.name, presets.PLAIN)
        changes = {
            name: value for name, value in msgspec.structs.asdict(recipe).items() if value != getattr(preset, name)
        }
        if "epochs" in changes:
            changes["steps"] = recipe.steps  # Otherwise `Recipe.but` would reset it.
        self._context.settings.setValue(
            self._key, msgspec.json.encode(_StoredSettings(preset.name, changes, *data)).decode()
        )

    def _load_settings(self) -> RunSettings:
        with suppress(msgspec.DecodeError, InputError):  # Nothing is stored, or a preset no longer exists.
            stored = msgspec.json.decode(str(self._context.settings.value(self._key, "")), type=_StoredSettings)
            recipe = presets.get_preset(stored.preset).but(**stored.changes)
            return RunSettings(recipe, stored.data_path, stored.load_options)
        return get_default_settings(self._context.models.symbol_set)

    def _on_symbol_set_changed(self) -> None:
        if self.is_for_digits != self._context.models.symbol_set.is_digits:
            self.is_for_digits = not self.is_for_digits
            self.replace_settings(self._load_settings())
