"""Parse numbers as people write them, and decide whether a point or a comma marks their decimals."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from trainer.data.options import DecimalMark

MISSING_VALUES = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")
"""Cells that count as empty, in lowercase."""

_MARK_CHARACTERS: dict[DecimalMark, str] = {"point": ".", "comma": ","}
_BOOLEANS = {"false": "0", "true": "1"}
_MAX_NUMBER_LENGTH = 100
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?")
_DECORATED_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])?(?P<currency>[$€£¥] ?)?(?P<digits>[.,]?\d[\d.,' ]*?)(?P<exponent>e[-+]?\d+)?"
    r"(?P<minus>-)?(?(open)\))(?P<unit> ?[%$€£¥°]\w?| [^\W\d][^\s\d]{0,7}|[kcm]?[gm])?"
)
_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?P<group>[,' ])\d{3}((?P=group)\d{3})*)(\.\d*)?", re.ASCII),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?P<group>[.' ])\d{3}((?P=group)\d{3})*)(,\d*)?", re.ASCII),
}


class ParsedNumber(NamedTuple):
    """A cell's value under each decimal mark that it allows, and its unit or currency. NaN is an empty cell."""

    values: Mapping[DecimalMark, float]
    unit: str = ""

    @property
    def implied_mark(self) -> DecimalMark | None:
        """The only decimal mark that the cell allows, as `0.5` and `1.000,5` do."""
        return next(iter(self.values)) if len(self.values) == 1 else None

    @property
    def is_missing(self) -> bool:
        return any(map(math.isnan, self.values.values()))

    @property
    def is_ambiguous(self) -> bool:
        """Whether the value depends on the decimal mark, as that of `1.000` does."""
        return len(set(self.values.values())) > 1 and not self.is_missing


def parse_number(cell: object) -> ParsedNumber | None:
    """Parse a cell. Booleans are 0 and 1, and ISO 8601 dates are Unix times. Return None for any other text."""
    if isinstance(cell, int | float):
        return _create_unambiguous(float(cell))
    text = unicodedata.normalize("NFKC", str(cell)).strip()
    if len(text) > _MAX_NUMBER_LENGTH:
        return None
    if _ISO_DATE.fullmatch(text):
        return _parse_date(text)
    text = text.lower().replace("−", "-").replace("’", "'")
    if cell is None or text in MISSING_VALUES:
        return _create_unambiguous(math.nan)
    if text.lstrip("+-") in ("inf", "infinity"):
        return _create_unambiguous(math.inf)
    if not (match := _DECORATED_NUMBER.fullmatch(_BOOLEANS.get(text, text))):
        return None
    sign = "-" if match["open"] or match["minus"] or match["sign"] == "-" else ""
    values = {}
    for mark, pattern in _PATTERNS.items():
        if digits := pattern.fullmatch(match["digits"]):
            ungrouped = digits[0].replace(digits["group"], "") if digits["group"] else digits[0]
            values[mark] = float(sign + ungrouped.replace(",", ".") + (match["exponent"] or ""))
    return ParsedNumber(values, (match["currency"] or match["unit"] or "").strip()) if values else None


def find_implied_marks(numbers: Iterable[ParsedNumber | None]) -> set[DecimalMark]:
    """Return each decimal mark that some number requires."""
    return {number.implied_mark for number in numbers if number and number.implied_mark}


def get_mark_character(mark: DecimalMark) -> str:
    """Return `.` or `,`."""
    return _MARK_CHARACTERS[mark]


def _create_unambiguous(value: float, unit: str = "") -> ParsedNumber:
    return ParsedNumber(dict.fromkeys(_MARK_CHARACTERS, value), unit)


def _parse_date(text: str) -> ParsedNumber | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return _create_unambiguous(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), "date")
