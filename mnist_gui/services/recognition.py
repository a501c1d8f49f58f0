"""Recognition with the user's models and samples, for the window and for `mnist-gui read`."""

from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnist_gui.recognition.result import Box
from mnist_gui.services.base import Service
from mnist_gui.services.result_delta import ResultDelta
from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.sample import Sample, stack_glyphs
from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import DIGIT_SET
from trainer import serialization
from trainer.arrays import Array
from trainer.errors import InputError, format_error
from trainer.ink.drawing import Drawing
from trainer.label_set import LabelSet
lazy from mnist_gui.recognition.personalization import Personalizer
lazy from mnist_gui.recognition.recognizer import Recognizer, rasterize_sample
lazy from trainer.ink.rasterization import rasterize_uncentered


class ModelFile(NamedTuple):
    path: Path
    revision: Hashable = None  # Distinguishes the contents of a file that has been rewritten.


class RecognitionRequest(NamedTuple):
    drawing: Drawing
    model_file: ModelFile
    symbol_set_id: str | None  # The set whose samples personalize the result, if any.
    sample_change_count: int = 0  # The caller's own changes to the store, which may be too recent for its timestamp.
    decimal_point: str | None = None
    single: bool = False
    known_row_keys: tuple[int, ...] = ()


class RecognitionResponse(NamedTuple):
    delta: ResultDelta
    sample_error: str | None = None  # Why the samples could not be used. The result is valid all the same.


class RecognitionService(Service):
    def __init__(self, data_directory: Path) -> None:
        super().__init__(data_directory)
        self._store = SampleStore(data_directory)
        # Per instance, so that the caches are released with it.
        self._get_recognizer = lru_cache(maxsize=4)(self._create_recognizer)
        self._get_personalizer = lru_cache(maxsize=4)(self._create_personalizer)
        self._reload_once = lru_cache(maxsize=1)(lambda recognizer, set_id, *_: self.reload_samples(recognizer, set_id))

    def get_recognizer(
        self, model_file: ModelFile, symbol_set_id: str | None = None, decimal_point: str | None = None
    ) -> Recognizer:
        """Return a cached recognizer. It uses the samples of `symbol_set_id` once `reload_samples` has been called."""
        return self._get_recognizer(model_file, symbol_set_id, decimal_point)

    def reload_samples(self, recognizer: Recognizer, symbol_set_id: str) -> str | None:
        """Update a recognizer from `get_recognizer` with the stored samples. Return an error message if that fails."""
        try:
            self._update_personalizer(recognizer, symbol_set_id)
        except (InputError, OSError) as error:
            return format_error(error)
        return None

    def find_mislabeled_samples(self, model_file: ModelFile, symbol_set_id: str) -> dict[str, str]:
        """Return, by key, the label that each sample which looks mislabeled resembles."""
        recognizer = self.get_recognizer(model_file, symbol_set_id)
        return self._update_personalizer(recognizer, symbol_set_id).find_mislabeled_samples(recognizer.classifier)

    def recognize(self, request: RecognitionRequest) -> RecognitionResponse:
        """Recognize a drawing. The samples are reloaded only if the store has changed since the last request."""
        set_id = request.symbol_set_id
        recognizer = self.get_recognizer(request.model_file, set_id, request.decimal_point)
        revision = request.sample_change_count, self._store.get_revision()
        sample_error = self._reload_once(recognizer, set_id, revision) if set_id else None
        result = recognizer.recognize_drawing(request.drawing, single=request.single)
        return RecognitionResponse(ResultDelta.from_result(result, request.known_row_keys), sample_error)

    def recognize_uncentered(self, model_file: ModelFile, drawing: Drawing, frame: Box) -> RecognitionResponse:
        """Classify all of `frame`, scaled to 28×28, without the usual cropping and centering."""
        strokes = [stroke - (frame.x, frame.y) for stroke in drawing.strokes]
        uncentered = Drawing(drawing.strokes, glyph=rasterize_uncentered(strokes, frame.width, frame.height))
        return RecognitionResponse(
            ResultDelta.from_result(self.get_recognizer(model_file).recognize_drawing(uncentered))
        )

    def create_guided_sample(self, drawing: Drawing, label: str, model_file: ModelFile | None) -> tuple[Sample, bool]:
        """Return `drawing` as a sample, and whether a model of digits reads it as `label` without personalization.

        For a custom symbol set, `model_file` is None. Dots are then part of the symbol, as the eyes of a face are.
        """
        sample = Sample.from_drawing(drawing, label, rasterize_sample(drawing, keep_specks=model_file is None))
        if model_file is None:
            return sample, False
        return sample, self.get_recognizer(model_file).recognize_drawing(drawing).text == label

    def preload_selected_model(self) -> None:
        """Load and compile the selected model, so that the first stroke does not wait for it."""
        entry, _ = ModelRegistry(self.data_directory).get_selected()
        if entry:
            self.recognize(RecognitionRequest(Drawing((np.eye(2),)), ModelFile(entry.path), DIGIT_SET.id))

    def _create_recognizer(self, model_file: ModelFile, set_id: str | None, decimal_point: str | None) -> Recognizer:
        model = serialization.load(model_file.path)
        labels = model.architecture.labels
        if set_id is None or (set_id == DIGIT_SET.id and not labels.is_numeric):  # Its classes are not those digits.
            return Recognizer(model, None, decimal_point)
        return Recognizer(model, self._get_personalizer(set_id, labels.result_labels), decimal_point)

    def _create_personalizer(self, _set_id: str, labels: LabelSet) -> Personalizer:
        return Personalizer(labels)

    def _update_personalizer(self, recognizer: Recognizer, set_id: str) -> Personalizer:
        personalizer = self._get_personalizer(set_id, recognizer.labels)
        personalizer.replace_samples(self._store.get_labels(set_id), partial(self._load_glyphs, set_id))
        return personalizer

    def _load_glyphs(self, set_id: str, keys: Sequence[str]) -> dict[str, Array]:
        samples = self._store.get_samples(keys, set_id)
        return {sample.key: glyph for sample, glyph in zip(samples, stack_glyphs(samples), strict=True)}
