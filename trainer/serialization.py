"""The model file: safetensors, with the format version and the card as JSON metadata. It contains no code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from trainer.data.preprocessing import GLYPH_PREPROCESSING
from trainer.errors import InputError
from trainer.files import check_writable, retry_on_sharing_violation, write_atomically
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL
from trainer.model import Card, Model

FORMAT = 2
SUFFIX = ".safetensors"
_METADATA_KEY = "mnist-gui"


class _Header(msgspec.Struct):
    format: int


class _Metadata[CardT](_Header):
    card: CardT


def save(model: Model, path: Path | str) -> None:
    """Write `model` to `path` atomically. Raise OSError if that fails."""
    tensors = {name: np.asarray(array, order="C") for name, array in model.weights.items()}
    metadata = {_METADATA_KEY: msgspec.json.encode(_Metadata(FORMAT, model.card)).decode()}
    write_atomically(Path(path), safetensors.numpy.save(tensors, metadata))


def load(path: Path | str) -> Model:
    """Read a model file of any format version, without importing JAX.

    Raises:
        InputError: The file is not a model, is damaged, or has a newer format.
        OSError: The file cannot be opened.
    """
    with _open_model(Path(path)) as (card, tensors):
        weights = {name: tensor[...] for name, tensor in tensors.items()}
    for name, array in weights.items():
        if not np.isfinite(array).all():
            raise InputError(f"{path} is damaged: the array {name} contains NaN or infinity.")
    return Model(card, weights, Path(path))


def load_card(path: Path) -> Card:
    """Validate a model file and return its card, without reading its weights. It raises as `load` does."""
    with _open_model(path) as (card, _):
        return card


def check_output_path(path: Path) -> None:
    """Raise InputError if a model cannot be saved as `path`, or would replace a file that is not one of our models."""
    if path.exists() and not path.is_file():
        raise InputError(f"The model cannot be saved as {path}, which is not a regular file.")
    try:
        check_writable(path)
    except OSError as error:
        raise InputError(f"The model cannot be saved as {path}: {error.strerror}.") from None
    check_replaceable(path)


def check_replaceable(path: Path) -> None:
    """Raise InputError if `path` is a non-empty file other than an MNIST GUI model, whatever its suffix."""
    if path.is_file() and path.stat().st_size:
        try:
            load_card(path)
        except InputError:
            raise InputError(f"{path} exists and is not an MNIST GUI model, so it will not be replaced.") from None


@contextmanager
def _open_model(path: Path) -> Iterator[tuple[Card, dict[str, Any]]]:
    """Yield the card and the lazily read tensors by name, both migrated to the current format."""
    retry_on_sharing_violation(lambda: path.open("rb")).close()  # Unlike safetensors, it sets errno and filename.
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = (file.metadata() or {}).get(_METADATA_KEY)
            if metadata is None:
                raise InputError(f"{path} was not made by MNIST GUI.")
            version = msgspec.json.decode(metadata, type=_Header).format
            if version > FORMAT:
                raise InputError(f"{path} has model format {version}, and needs a newer MNIST GUI.")
            fields = msgspec.json.decode(metadata, type=_Metadata[dict[str, Any]]).card
            tensors = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
            card = msgspec.convert(fields, Card, str_keys=True)
            if version == 1:
                card, tensors = _migrate_format_1(fields, card, tensors)
            _check_shapes(path, card, tensors)
            yield card, tensors
    except safetensors.SafetensorError:
        raise InputError(f"{path} is not a complete model file.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} has damaged metadata ({error}).") from None


def _migrate_format_1(fields: dict[str, Any], card: Card, tensors: dict[str, Any]) -> tuple[Card, dict[str, Any]]:
    """Format 1 had `scaling` for `preprocessing` and `layer0` for `layers.0`, and its auxiliary class was implicit."""
    has_reject_class = card.architecture.classes == (*DIGIT_LABELS, REJECT_LABEL)
    added_fields = {
        "preprocessing": (fields.get("scaling") or {}) if card.own_data else GLYPH_PREPROCESSING,
        "auxiliary_labels": [REJECT_LABEL] if has_reject_class else [],
    }
    renamed_tensors = {re.sub(r"^layer(?=\d)", "layers.", name): tensor for name, tensor in tensors.items()}
    return msgspec.convert(fields | added_fields, Card), renamed_tensors


def _check_shapes(path: Path, card: Card, tensors: dict[str, Any]) -> None:
    """Check what holds for any edit of the network. `weights.check_weights` compares with the network itself."""
    architecture = card.architecture
    column_counts = {f"layers.{index}.kernel": size for index, size in enumerate(architecture.layer_sizes[1:])}
    if architecture.components:
        column_counts["whitening.projection"] = architecture.components
    for name, column_count in column_counts.items():
        if name not in tensors:
            raise InputError(f"{path} is not a complete model file: the array {name} is missing.")
        if (shape := tensors[name].get_shape())[1:] != [column_count]:
            raise InputError(f"{path} is damaged: the array {name} has shape {shape}; expected {column_count} columns.")
    for name, tensor in tensors.items():
        if tensor.get_dtype() != "F32":
            raise InputError(f"{path} is damaged: the array {name} has type {tensor.get_dtype()}; expected F32.")
    if not card.preprocessing.matches_shape(architecture.shape):
        raise InputError(f"{path} is damaged: its preprocessing does not match its input shape {architecture.shape}.")
