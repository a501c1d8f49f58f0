"""A recognition result without the rows that its receiver already has.

While the pen moves, only one row changes. Pickling and laying out the others again would take a large part of a frame.
"""

from collections.abc import Collection
from typing import NamedTuple

from mnist_gui.recognition.result import RecognitionResult, Row


class ResultDelta(NamedTuple):
    row_keys: tuple[int, ...]  # One for each row of the result.
    new_rows: dict[int, Row]
    stray_strokes: tuple[int, ...]

    @classmethod
    def from_result(cls, result: RecognitionResult, known_row_keys: Collection[int] = ()) -> ResultDelta:
        keys = tuple(map(_compute_row_key, result.rows))
        new_rows = {key: row for key, row in zip(keys, result.rows, strict=True) if key not in known_row_keys}
        return cls(keys, new_rows, result.stray_strokes)


class ResultAssembler:
    """Rebuilds results from deltas. An unchanged row stays the same object from one result to the next."""

    def __init__(self) -> None:
        self._rows: dict[int, Row] = {}
        self._previous_rows: dict[int, Row] = {}  # A request is sent just before the previous response is assembled.

    @property
    def known_row_keys(self) -> tuple[int, ...]:
        return tuple(self._rows)

    def assemble_result(self, delta: ResultDelta) -> RecognitionResult:
        available_rows = delta.new_rows | self._previous_rows | self._rows
        self._previous_rows, self._rows = self._rows, {key: available_rows[key] for key in delta.row_keys}
        return RecognitionResult(tuple(self._rows.values()), delta.stray_strokes)


def _compute_row_key(row: Row) -> int:
    symbols = (
        (symbol.row, symbol.stroke_indices, symbol.box, symbol.model_input.tobytes(), *symbol.probabilities.values())
        for symbol in row.symbols
    )
    return hash((row.text, row.answer, *symbols))
