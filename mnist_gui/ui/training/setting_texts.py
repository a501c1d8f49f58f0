"""The names and values of a run's settings, as the window shows them."""

from collections.abc import Mapping
from pathlib import Path

_TITLES = {
    "hidden": "Hidden layers",
    "features": "Inputs",
    "components": "Whitening",
    "optimiser": "Optimizer",
    "train_size": "Training set",
    "validation": "Validation set",
    "batch": "Batch size",
    "deviation": "Initial weights",
    "anneal": "Rate schedule",
    "smoothing": "Label smoothing",
    "generated": "Generated symbols",
    "rejects": "Reject class",
    "header": "Header row",
    "decimal": "Decimal mark",
    "pixel_max": "Full intensity",
}
ZERO_TEXTS = {"train_size": "all", "batch": "auto", "components": "off", "validation": "none"}
"""What 0 means, for the fields where it is not a quantity."""


def get_field_title(field: str) -> str:
    return _TITLES.get(field, field.replace("_", " ").capitalize())


def format_setting(field: str, value: object) -> str:
    match value:
        case None:
            return "–" if field in ("epochs", "steps") else "auto"
        case bool():
            return "on" if value else "off"
        case 0 if field in ZERO_TEXTS:
            return ZERO_TEXTS[field]
        case int():
            return f"{value:,}"
        case float():
            return f"{value:g}"
        case tuple():
            return "-".join(map(str, value)) or "none"
        case Path():
            return value.name
        case _:
            return str(value)


def format_settings(values: Mapping[str, object], separator: str = " · ") -> str:
    """Return text such as "learning rate 0.1 · dropout 0.5". Values of None are left out."""
    return separator.join(
        f"{get_field_title(field).lower()} {format_setting(field, value)}"
        for field, value in values.items()
        if value is not None
    )
