"""Options that settle what a data file leaves ambiguous, and their command-line flags."""

import argparse
import math
from typing import Literal, Self, get_args

import msgspec

from trainer.errors import InputError

DecimalMark = Literal["point", "comma"]
Polarity = Literal["light-on-dark", "dark-on-light"]


class LoadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to interpret a data file. Each option that is None is inferred from the file.

    Attributes:
        label_column: A table's label column: its name, its number from 1, "first" or "last".
        header: Whether a table's first row holds column names.
        decimal: A table's decimal mark. The other mark then separates thousands.
        transpose: Whether images are stored column by column, as EMNIST's are.
        pixel_max: The value of full intensity in images whose values start at 0.
        polarity: Whether images show light ink on a dark background, or the reverse.
    """

    label_column: str | None = None
    header: bool | None = None
    decimal: DecimalMark | None = None
    transpose: bool | None = None
    pixel_max: float | None = None
    polarity: Polarity | None = None

    def __post_init__(self) -> None:
        for name, choices in (("decimal", get_args(DecimalMark)), ("polarity", get_args(Polarity))):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"Invalid {name} {value!r}; expected one of: {', '.join(choices)}.")
        if self.pixel_max is not None and not 0 < self.pixel_max < math.inf:
            raise InputError(f"pixel_max must be a finite number above 0, not {self.pixel_max}.")

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        """Return the options given to a parser that `add_load_arguments` prepared."""
        return cls(**{name: getattr(arguments, name) for name in cls.__struct_fields__})

    def to_arguments(self) -> list[str]:
        """Return the command-line flags that reproduce these options."""
        arguments = []
        for name, value in msgspec.structs.asdict(self).items():
            flag = name.replace("_", "-")
            if isinstance(value, bool):
                arguments.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None:
                arguments.append(f"--{flag}={value}")
        return arguments


def add_load_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag to `parser` for each field of `LoadOptions`."""
    group = parser.add_argument_group("data options", "Each is inferred from the file unless it is given.")
    group.add_argument("--label-column", metavar="COLUMN", help="a column's name or number from 1, first, or last")
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="the first row holds column names")
    group.add_argument("--decimal", type=_parse_decimal_mark, choices=get_args(DecimalMark), help="the decimal mark")
    group.add_argument("--transpose", action=argparse.BooleanOptionalAction, help="images are stored column by column")
    group.add_argument("--pixel-max", type=float, metavar="X", help="the pixel value of full intensity, such as 255")
    group.add_argument("--polarity", choices=get_args(Polarity), help="the images' ink and background")


def _parse_decimal_mark(text: str) -> str:
    return {".": "point", ",": "comma"}.get(text, text.lower())
