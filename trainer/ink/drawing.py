"""Drawings, and their file format: JSON Lines of `{"label": "7", "strokes": [[[x, y], ...], ...]}`."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from trainer import limits
from trainer.arrays import Glyph, Stroke, Strokes
from trainer.errors import InputError
from trainer.files import read_lines
from trainer.ink.packing import PackedStrokes, pack_strokes
from trainer.label_set import normalize_label

DRAWING_SUFFIXES = (".jsonl", ".ndjson", ".json")

type _Points = list[tuple[float, float]]

_FIELDS_DECODER = msgspec.json.Decoder(dict[str, msgspec.Raw])
_STROKES_DECODER = msgspec.json.Decoder(list[_Points])
_QUICK_DRAW_DECODER = msgspec.json.Decoder(list[list[list[float]]])
_LABEL_DECODER = msgspec.json.Decoder(str | int | float | None)
_ARRAY_DECODER = msgspec.json.Decoder(list[msgspec.Raw])
_NON_WHITESPACE = re.compile(r"\S")
_MIN_PACKED_STROKE_COUNT = 5


class StrokeGroup(NamedTuple):
    """Strokes that are known to form one symbol, because the user merged, split or corrected them."""

    stroke_indices: tuple[int, ...]
    label: str | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    strokes: tuple[Stroke, ...] = ()
    label: str | None = None
    glyph: Glyph | None = None
    """Set when the ink came as a 28×28 image. That image is then read, and the strokes only trace it."""
    groups: tuple[StrokeGroup, ...] = ()
    is_traced: bool = False
    """Whether the strokes were traced from an image, so that their count, order and direction carry no information."""
    ignored_strokes: tuple[Stroke, ...] = ()
    """Marks in an image that are not writing. They are displayed, and not recognized."""

    def __getstate__(self) -> dict[str, Any]:
        """Many strokes pickle several times as fast when packed. The window pickles them at each pointer move."""
        is_large = len(self.strokes) >= _MIN_PACKED_STROKE_COUNT
        return vars(self) | {"strokes": pack_strokes(self.strokes)} if is_large else vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        strokes = state["strokes"]
        vars(self).update(state, strokes=strokes.unpack_strokes() if isinstance(strokes, PackedStrokes) else strokes)


def iterate_drawings(path: Path) -> Iterator[tuple[str, Drawing | InputError]]:
    """Yield each drawing of a file with its source, `file:line`. An invalid record yields its error instead.

    The file holds JSON Lines, indented JSON objects, or a JSON array, whose items are numbered from 1 like lines.

    Raises:
        InputError: The file as a whole cannot be decoded.
        OSError: The file cannot be read.
    """
    for number, record in _iterate_records(path):
        source = f"{path}:{number}"
        try:
            yield source, parse_drawing(record, source)
        except InputError as error:
            yield source, error


def parse_drawing(text: str, source: str) -> Drawing:
    """Parse one JSON object, with `strokes` and `label` or with Quick, Draw!'s `drawing` and `word`.

    Raises:
        InputError: The object is not a drawing, or exceeds a limit. The message starts with `source`.
    """
    try:
        fields = {key.strip().lower(): value for key, value in _FIELDS_DECODER.decode(text).items()}
    except msgspec.DecodeError, RecursionError:
        raise InputError(f"{source} is not a drawing: each line must hold one whole JSON object.") from None
    if "strokes" in fields:
        strokes, label_json = _decode_strokes(fields["strokes"], source), fields.get("label")
    elif "drawing" in fields:
        strokes, label_json = _decode_quick_draw(fields["drawing"], source), fields.get("label", fields.get("word"))
    else:
        raise InputError(f'{source} has no "strokes".')
    try:
        label = _LABEL_DECODER.decode(label_json or b"null")
    except msgspec.DecodeError:
        raise InputError(f'{source}: "label" must be text or a number.') from None
    return Drawing(_convert_to_arrays(strokes, source), None if label is None else normalize_label(label) or None)


def convert_strokes(strokes: object, source: str) -> Drawing:
    """Return a drawing of `strokes`, which are lists or arrays of (x, y) points.

    Raises:
        InputError: They are anything else, or exceed a limit. The message starts with `source`.
    """
    try:
        point_lists = msgspec.convert(msgspec.to_builtins(strokes, enc_hook=_convert_to_builtins), list[_Points])
    except msgspec.ValidationError as error:
        raise InputError(f"{source} must hold lists of (x, y) points ({error}).") from None
    return Drawing(_convert_to_arrays(point_lists, source))


def encode_strokes(strokes: Strokes) -> str:
    """Return the JSON value of the `strokes` key."""
    return msgspec.json.encode([stroke.tolist() for stroke in strokes]).decode()


def encode_drawing_line(label: str, strokes_json: str) -> str:
    """Return one line of a drawing file. `strokes_json` comes from `encode_strokes`."""
    return msgspec.json.encode({"label": label, "strokes": msgspec.Raw(strokes_json)}).decode() + "\n"


def _iterate_records(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the number and JSON text of each record. JSON Lines are streamed; any other layout is read whole."""
    with closing(read_lines(path)) as lines:
        records = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
        if (first := next(records, None)) is None:
            return
        first_number, first_line = first
        if first_line.lstrip().startswith("{") and first_line.rstrip().endswith("}"):
            yield from chain([first], records)
            return
        buffered, length = [first_line], len(first_line)
        while length <= limits.MAX_LINE_LENGTH and (line := next(lines, None)) is not None:
            buffered.append(line)
            length += len(line)
        try:
            limits.check_limit(length, limits.MAX_LINE_LENGTH, "characters in a JSON document", path)
            yield from _split_document("\n" * (first_number - 1) + "".join(buffered), path)
        except InputError:
            if first_line.strip() in ("{", "[") or first_line.lstrip().startswith("[{"):
                raise
            # Not a document, but JSON Lines whose first line is invalid.
            numbered_lines = enumerate(chain(buffered, lines), first_number)
            yield from ((number, line) for number, line in numbered_lines if not line.isspace())


def _split_document(text: str, path: Path) -> list[tuple[int, str]]:
    """Split a JSON array into its items, or consecutive JSON objects into those."""
    records, position, line_number = [], 0, 1
    decoder = json.JSONDecoder()
    try:
        if text.lstrip().startswith("["):
            return [(number, bytes(item).decode()) for number, item in enumerate(_ARRAY_DECODER.decode(text), 1)]
        while match := _NON_WHITESPACE.search(text, position):
            line_number += text.count("\n", position, match.start())
            _, position = decoder.raw_decode(text, match.start())
            records.append((line_number, text[match.start() : position]))
            line_number += text.count("\n", match.start(), position)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None
    return records


def _decode_strokes(strokes_json: msgspec.Raw, source: str) -> list[_Points]:
    list_count = bytes(strokes_json).count(b"[")  # Checked first, so that an oversized drawing is never decoded.
    limits.check_limit(list_count - limits.MAX_STROKES - 1, limits.MAX_POINTS, "points", source)
    try:
        return _STROKES_DECODER.decode(strokes_json)
    except msgspec.DecodeError as error:
        raise InputError(f'{source}: "strokes" must be lists of [x, y] points ({error}).') from None


def _decode_quick_draw(drawing_json: msgspec.Raw, source: str) -> list[_Points]:
    """Decode strokes of the form `[[x, ...], [y, ...]]`. The raw format's third list, of times, is ignored."""
    try:
        return [list(zip(xs, ys, strict=True)) for xs, ys, *_ in _QUICK_DRAW_DECODER.decode(drawing_json)]
    except ValueError:
        raise InputError(f'{source}: each stroke of "drawing" must be [[x, ...], [y, ...]], of equal length.') from None


def _convert_to_builtins(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise InputError(
            f"Expected a path, an image, or a list of strokes of (x, y) points; got {type(value).__name__}."
        )
    return value.tolist()


def _convert_to_arrays(strokes: list[_Points], source: str) -> tuple[Stroke, ...]:
    """Return the non-empty strokes as views of one array, which is much faster to build than an array for each."""
    lengths = [len(points) for points in strokes if points]
    limits.check_limit(len(lengths), limits.MAX_STROKES, "strokes", source)
    limits.check_limit(sum(lengths), limits.MAX_POINTS, "points", source)
    coordinates = np.fromiter(chain.from_iterable(chain.from_iterable(strokes)), np.float64, 2 * sum(lengths))
    if not math.isfinite(max_coordinate := np.abs(coordinates).max(initial=0)):
        raise InputError(f"{source} has a coordinate that is NaN or infinite.")
    limits.check_limit(max_coordinate, limits.MAX_COORDINATE, "units in a coordinate", source)
    points = coordinates.reshape(-1, 2)
    return tuple(points[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))
