"""The user's models, and which of them is selected for each symbol set."""

import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from mnist_gui.storage.promotion import check_promotion, check_selection
from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet
from trainer import serialization
from trainer.assets import SHIPPED_MODEL_PATH
from trainer.errors import InputError, format_error
from trainer.files import check_writable, read_bytes, remove_path, remove_stale_drafts, write_atomically, write_text
from trainer.formatting import create_unique_name
from trainer.label_set import LabelSet
from trainer.model import Card, Model
from trainer.presets import get_title


@dataclass(frozen=True)
class ModelEntry:
    path: Path
    card: Card

    @classmethod
    def from_path(cls, path: Path) -> ModelEntry:
        return cls(path, serialization.load_card(path))

    @property
    def is_shipped(self) -> bool:
        return self.path == SHIPPED_MODEL_PATH

    @property
    def title(self) -> str:
        return "Shipped" if self.is_shipped else self.card.title or get_title(self.card.recipe)

    @property
    def labels(self) -> LabelSet:
        return self.card.architecture.labels


class DeletedModel(NamedTuple):
    """What `ModelRegistry.restore_model` needs to undo a deletion."""

    path: Path
    content: bytes
    selection_paths: list[Path]


class ModelRegistry:
    def __init__(self, data_directory: Path) -> None:
        self._data_directory = data_directory
        self.directory = data_directory / "models"

    @cached_property
    def shipped(self) -> ModelEntry:
        return ModelEntry.from_path(SHIPPED_MODEL_PATH)

    def list_models(self) -> tuple[list[ModelEntry], list[str]]:
        """Return the shipped model and then the user's, oldest first; and an error message for each unusable file."""
        entries, errors = [self.shipped], []
        for path in sorted(self.directory.glob(f"[!.]*{serialization.SUFFIX}")):
            try:
                entries.append(ModelEntry.from_path(path))
            except (InputError, OSError) as error:
                errors.append(format_error(error))
        return entries, errors

    def get_selected(self, set_id: str = DIGIT_SET.id) -> tuple[ModelEntry | None, str | None]:
        """Return the model that is selected for a symbol set, and an error message if that model is unusable.

        Without a usable selection, the model is the shipped one for the digit set, and None for any other.
        """
        is_digits = set_id == DIGIT_SET.id
        default = self.shipped if is_digits else None
        try:
            if not (name := _read_selection(self._get_selection_path(set_id))):
                return default, None
            entry = ModelEntry(self.directory / name, serialization.load(self.directory / name).card)
            if not entry.card.architecture.is_image_model or (is_digits and not entry.labels.is_numeric):
                raise InputError(f"{entry.path} does not read {'digits' if is_digits else 'images'}.")
        except (ValueError, OSError) as error:
            remedy = "The shipped model is reading instead." if is_digits else "Retrain to replace it."
            return default, f"{format_error(error)} {remedy}"
        return entry, None

    def check_selection(self, card: Card, symbol_set: SymbolSet = DIGIT_SET) -> str | None:
        """Return why the user cannot select a model for `symbol_set`, or None if they can."""
        return check_selection(card, symbol_set, self.shipped.card)

    def check_promotion(self, card: Card, symbol_set: SymbolSet = DIGIT_SET) -> str | None:
        """Return why a newly trained model does not replace the selected one, or None if it does."""
        return check_promotion(card, symbol_set, self.shipped.card)

    def select_model(self, entry: ModelEntry, symbol_set: SymbolSet = DIGIT_SET) -> None:
        """Select `entry` for `symbol_set`. Raise InputError if `check_selection` refuses it."""
        if refusal := self.check_selection(entry.card, symbol_set):
            raise InputError(refusal)
        if entry.is_shipped:
            remove_path(self._get_selection_path(symbol_set.id))
        else:
            write_text(self._get_selection_path(symbol_set.id), entry.path.name)

    def check_writable(self) -> None:
        """Raise OSError if a model could not be stored, so that a run can fail before it starts."""
        self.directory.mkdir(parents=True, exist_ok=True)
        check_writable(self.directory / f"model{serialization.SUFFIX}")

    def remove_drafts(self) -> None:
        """Remove the partial files that a killed process has left while saving a model or a selection."""
        for directory in (self._data_directory, self.directory):
            remove_stale_drafts(directory)

    def add_model(self, model: Model, title: str) -> ModelEntry:
        """Store `model` under `title`, to which a number is appended if it is taken."""
        used_titles = {entry.title for entry in self.list_models()[0]}
        self.directory.mkdir(parents=True, exist_ok=True)
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}{serialization.SUFFIX}"
        return _save_with_title(model, create_unique_name(title, used_titles), self.directory / name)

    def import_model(self, path: Path) -> ModelEntry:
        model = serialization.load(path)
        return self.add_model(model, model.card.title or path.stem)

    def export_model(self, entry: ModelEntry, path: Path) -> None:
        serialization.check_output_path(path)
        serialization.save(serialization.load(entry.path), path)

    def promote_model(
        self, model: Model, symbol_set: SymbolSet = DIGIT_SET, title: str | None = None
    ) -> tuple[ModelEntry, str | None]:
        """Store a newly trained model, and select it unless `check_promotion` returns a refusal, which is passed on."""
        default_title = (
            (model.card.own_data or get_title(model.card.recipe)) if symbol_set.is_digits else symbol_set.name
        )
        entry = self.add_model(model, title or default_title)
        if (refusal := self.check_promotion(entry.card, symbol_set)) is None:
            self.select_model(entry, symbol_set)
        return entry, refusal

    def rename_model(self, entry: ModelEntry, title: str) -> ModelEntry:
        _check_modifiable(entry)
        return _save_with_title(serialization.load(entry.path), " ".join(title.split()), entry.path)

    def rename_class(self, path: Path, label: str, new_label: str) -> None:
        """Rename a class of the model at `path`, unless it lacks `label` or already has `new_label`."""
        model = serialization.load(path)
        classes = model.architecture.classes
        if label in classes and new_label not in classes:
            renamed = tuple(new_label if name == label else name for name in classes)
            architecture = msgspec.structs.replace(model.architecture, classes=renamed)
            serialization.save(
                replace(model, card=msgspec.structs.replace(model.card, architecture=architecture)), path
            )

    def delete_model(self, entry: ModelEntry) -> DeletedModel:
        """Delete a model and its selections."""
        _check_modifiable(entry)
        selection_paths = self._data_directory.glob("selected-model*.txt")
        selected_in = [path for path in selection_paths if _read_selection(path) == entry.path.name]
        deleted = DeletedModel(entry.path, read_bytes(entry.path), selected_in)
        for path in (*selected_in, entry.path):
            remove_path(path)
        return deleted

    def restore_model(self, deleted: DeletedModel) -> None:
        """Undo `delete_model`. A model that has been selected since then stays selected."""
        write_atomically(deleted.path, deleted.content)
        for path in deleted.selection_paths:
            if not path.exists():
                write_text(path, deleted.path.name)

    def _get_selection_path(self, set_id: str) -> Path:
        return self._data_directory / (
            "selected-model.txt" if set_id == DIGIT_SET.id else f"selected-model-{set_id}.txt"
        )


def _read_selection(path: Path) -> str:
    return read_bytes(path).decode(errors="replace").strip() if path.exists() else ""


def _check_modifiable(entry: ModelEntry) -> None:
    if entry.is_shipped:
        raise InputError("The shipped model cannot be changed.")


def _save_with_title(model: Model, title: str, path: Path) -> ModelEntry:
    card = msgspec.structs.replace(model.card, title=title)
    serialization.save(replace(model, card=card), path)
    return ModelEntry(path, card)
