"""The recognition pipeline, and its public interface."""

import locale
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import batched
from pathlib import Path

from mnist_gui.recognition.arithmetic import Answer, compute_answer
from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.components import create_components, find_components, merge_components
from mnist_gui.recognition.config import LayoutConfig, RecognitionConfig
from mnist_gui.recognition.notation import find_notation_hint
from mnist_gui.recognition.page import remove_specks, split_page
from mnist_gui.recognition.personalization import Personalizer
from mnist_gui.recognition.result import RecognitionResult, Row, Symbol
from mnist_gui.recognition.rows import DecodedRow, RowDecoder
from mnist_gui.recognition.spacing import join_labels
from trainer import serialization
from trainer.arrays import Array, Glyph, Strokes
from trainer.assets import SHIPPED_MODEL_PATH
from trainer.errors import InputError
from trainer.ink.drawing import Drawing
from trainer.ink.rasterization import rasterize_drawing, rotate_strokes
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL, LabelSet
from trainer.model import Model
from trainer.softmax import compute_softmax
lazy from mnist_gui.recognition.sources import Source, convert_source

_BATCH_SIZE = 256  # Drawings whose segments are classified together.


class Recognizer:
    """Reads handwriting with one model.

    Args:
        model: A model or the path of one; by default the shipped model. Any model of images works.
        personalizer: The user's samples, if they should influence the results.
        decimal_point: "." or ",", for an ambiguous number such as 1,000; by default that of `locale.localeconv()`.
        config: The tuned constants.

    Raises:
        InputError: If the model file is unusable, or the model does not take images.
    """

    def __init__(
        self,
        model: Model | os.PathLike[str] | str | None = None,
        personalizer: Personalizer | None = None,
        decimal_point: str | None = None,
        config: RecognitionConfig | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else serialization.load(Path(model or SHIPPED_MODEL_PATH))
        if decimal_point not in (None, ".", ","):
            raise InputError(f"decimal_point must be '.' or ',', got {decimal_point!r}.")
        self._config = config or RecognitionConfig()
        self._decimal_point = decimal_point or str(locale.localeconv()["decimal_point"])
        self.classifier = Classifier(self.model, self._config.scoring)
        self._decoder = RowDecoder(self.classifier, personalizer, self._config)

    @property
    def labels(self) -> LabelSet:
        """Every label that a symbol of a result can have."""
        return self.classifier.labels

    def recognize(self, source: Source, *, single: bool = False) -> RecognitionResult:
        """Recognize one input.

        Args:
            source: The path of an image or of a file with one drawing; a Pillow image; an image array shaped
                (height, width) or (height, width, channels); or a list of strokes, each a list of (x, y) points.
            single: Whether the input is known to be one digit, so that it is never split and never "?".

        Raises:
            InputError: If `source` is not valid, or is a file with several drawings or pages.
            OSError: If the file cannot be read.
        """
        return self.recognize_batch([source], single=single)[0]

    def recognize_batch(self, sources: Iterable[Source], *, single: bool = False) -> list[RecognitionResult]:
        """Like `recognize`, with one result for each of `sources`. This is faster than separate calls."""
        if isinstance(sources, str):
            raise InputError(f"sources must be a list of inputs, got the single path {sources!r}; use recognize().")
        return self.recognize_drawings((convert_source(source, self) for source in sources), single=single)

    def recognize_drawing(self, drawing: Drawing, *, single: bool = False) -> RecognitionResult:
        """Recognize one drawing. Rows that are unchanged since the previous call are not recognized again."""
        return self.recognize_drawings([drawing], single=single)[0]

    def recognize_drawings(self, drawings: Iterable[Drawing], *, single: bool = False) -> list[RecognitionResult]:
        """Recognize each of `drawings`: find its rows, decode them, and assemble the symbols, text and answers.

        `RowDecoder._decode_batch` has the steps from a row's strokes to its symbols.
        """
        results = []
        for batch in batched(drawings, _BATCH_SIZE, strict=False):
            pages = [split_page(drawing, self.classifier, self._config, single=single) for drawing in batch]
            decoded = iter(self._decoder.decode_rows([row for rows in pages for row in rows], single=single))
            for drawing, rows in zip(batch, pages, strict=True):
                skew = rows[0].skew if rows else 0.0
                results.append(self._assemble_result(drawing, [next(decoded) for _ in rows], skew))
        return results

    def classify_glyphs(self, glyphs: Array) -> Array:
        """Return the model's probabilities for `glyphs`, shaped (glyphs, 28, 28), as (glyphs, len(self.labels))."""
        return compute_softmax(self.classifier.compute_scores(glyphs))

    def _assemble_result(self, drawing: Drawing, decoded_rows: list[DecodedRow], skew: float) -> RecognitionResult:
        decoded_rows = [row for row in decoded_rows if row.symbols]
        if self.labels.is_numeric and not drawing.groups:
            decoded_rows = _reject_unless_any_digit(decoded_rows)
        rows = []
        for row_index, (symbols, segments) in enumerate(decoded_rows):
            if symbols[0].row != row_index:  # A row above had only stray marks.
                symbols = [replace(symbol, row=row_index) for symbol in symbols]
            labels = [symbol.label for symbol in symbols]
            if self.labels.is_numeric:
                text = join_labels(labels, segments, self._config.spacing)
                rows.append(Row(tuple(symbols), text, compute_answer(text, self._decimal_point)))
            else:
                rows.append(Row(tuple(symbols), " ".join(labels)))
        if any(row.answer for row in rows):
            rows = self._replace_wrong_answers(rows, decoded_rows, rotate_strokes(drawing.strokes, -skew))
        used = {index for row in rows for symbol in row.symbols for index in symbol.stroke_indices}
        return RecognitionResult(tuple(rows), tuple(i for i in range(len(drawing.strokes)) if i not in used))

    def _replace_wrong_answers(self, rows: list[Row], decoded_rows: list[DecodedRow], strokes: Strokes) -> list[Row]:
        """Give each expression with an exponent or a stacked fraction a hint instead of an answer."""
        components, config = create_components(strokes), self._config.notation
        hints = (
            find_notation_hint(decoded, row_above, components, config) if row.answer else None
            for row, decoded, row_above in zip(rows, decoded_rows, [None, *decoded_rows], strict=False)
        )
        return [replace(row, answer=Answer(hint=hint)) if hint else row for row, hint in zip(rows, hints, strict=True)]


def recognize(source: Source, *, single: bool = False) -> RecognitionResult:
    """Recognize one input with the shipped model. See `Recognizer.recognize`."""
    return _get_default_recognizer().recognize(source, single=single)


@cache
def _get_default_recognizer() -> Recognizer:
    return Recognizer()


def rasterize_sample(drawing: Drawing, *, keep_specks: bool = False) -> Glyph:
    """Return the glyph of a drawing of one symbol. Stray dots are left out, as in recognition, unless `keep_specks`."""
    if drawing.glyph is not None or keep_specks or not drawing.strokes:
        return rasterize_drawing(drawing)
    components = remove_specks(find_components(drawing), LayoutConfig())
    return rasterize_drawing(Drawing(merge_components(components).strokes))


def _reject_unless_any_digit(rows: list[DecodedRow]) -> list[DecodedRow]:
    """Ink with no digit in it is not a number, so a lone dash or cross is "?"."""
    if any(symbol.label in DIGIT_LABELS for row in rows for symbol in row.symbols):
        return rows
    return [row._replace(symbols=[_reject_symbol(symbol) for symbol in row.symbols]) for row in rows]


def _reject_symbol(symbol: Symbol) -> Symbol:
    probabilities = {label: value * (label in DIGIT_LABELS) for label, value in symbol.probabilities.items()}
    probabilities[REJECT_LABEL] = 1 - sum(probabilities.values())
    return replace(symbol, label=REJECT_LABEL, probabilities=frozendict(probabilities))
