"""The result of recognition, as plain data that can be sent between processes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mnist_gui.recognition.arithmetic import Answer
from trainer.arrays import Array, Glyph
from trainer.ink.drawing import Drawing
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL

MIN_CERTAIN_CONFIDENCE = 0.8
"""A symbol below this confidence is displayed as uncertain."""

_JSON_DECIMALS = 5


class Box(NamedTuple):
    """A rectangle by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Symbol:
    """One recognized symbol, or one group of strokes that is no known symbol.

    Attributes:
        label: The symbol's text; "?" if the ink was rejected.
        probabilities: The probability of each label, given the symbol's shape, size and context. They sum to 1.
        box: The bounding box, in the drawing's units or the image's pixels.
        row: The index of the symbol's row.
        stroke_indices: Indices into the drawing's strokes. Digits that are joined in one stroke share its index.
        ink: The symbol's own strokes.
        glyph: The strokes rasterized to 28×28.
        model_input: The glyph as the model received it, which differs only for models of other image sizes.
        is_personalized: Whether the user's samples changed the classifier's best label.
    """

    label: str
    probabilities: Mapping[str, float]
    box: Box
    row: int
    stroke_indices: tuple[int, ...]
    ink: Drawing
    glyph: Glyph
    model_input: Array
    is_personalized: bool = False

    @property
    def confidence(self) -> float:
        """The probability of `label`."""
        return self.probabilities[self.label]

    @property
    def is_rejected(self) -> bool:
        return self.label == REJECT_LABEL

    @property
    def is_uncertain(self) -> bool:
        return not self.is_rejected and self.confidence < MIN_CERTAIN_CONFIDENCE

    def to_record(self) -> dict[str, object]:
        """Return the symbol's entry in the `digits` list of `mnist-gui read --json`."""
        digits = [self.probabilities.get(label, 0.0) for label in DIGIT_LABELS]
        best_probability = max(digits)
        return {
            "label": self.label,
            "label_confidence": round(self.confidence, _JSON_DECIMALS),
            "row": self.row,
            "digit": digits.index(best_probability),
            "confidence": round(best_probability, _JSON_DECIMALS),
            "accepted": self.label in DIGIT_LABELS,
            "probabilities": [probability and round(probability, _JSON_DECIMALS) for probability in digits],
            "not_a_digit": round(max(1 - sum(digits), 0.0), _JSON_DECIMALS),
            "box": list(self.box),
        }


@dataclass(frozen=True, eq=False)
class Row:
    """One line of writing. `answer` is set if its text ends in "="."""

    symbols: tuple[Symbol, ...]
    text: str
    answer: Answer | None = None

    @property
    def confidence(self) -> float:
        """The probability that every symbol in the row is right."""
        return math.prod(symbol.confidence for symbol in self.symbols)


@dataclass(frozen=True, eq=False)
class RecognitionResult:
    """The rows from top to bottom, and the indices of the strokes that are stray marks or underlines."""

    rows: tuple[Row, ...] = ()
    stray_strokes: tuple[int, ...] = ()

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """All symbols in reading order."""
        return tuple(symbol for row in self.rows for symbol in row.symbols)

    @property
    def text(self) -> str:
        """What was written, with a space between separate numbers and a newline between rows."""
        return "\n".join(row.text for row in self.rows)

    @property
    def answers(self) -> list[str | None]:
        """For each row, the value of its expression as a decimal string, or None."""
        return [row.answer.value if row.answer else None for row in self.rows]

    def to_record(self, source: str) -> dict[str, object]:
        """Return the object that `mnist-gui read --json` prints for the input named `source`."""
        digits = [symbol.to_record() for symbol in self.symbols]
        return {"source": source, "text": self.text, "digits": digits, "answers": self.answers}
