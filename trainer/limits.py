"""Size limits. Input that exceeds one is rejected before it is processed."""

from trainer.errors import InputError

MAX_PIXELS = 120_000_000  # In one image.
MAX_POINTS = 200_000  # In one drawing.
MAX_STROKES = 2_000
MAX_COORDINATE = 1e12
MAX_LINE_LENGTH = 20_000_000  # Characters in one line of text, or in one indented JSON document.
MAX_ROWS = 5_000_000  # In one data set.
MAX_VALUES = 1_000_000_000
MAX_DATA_BYTES = 4 * MAX_VALUES  # In one table or archive, after decompression.
MAX_INPUTS = 100_000  # Values in one example.
MAX_CLASSES = 1_000
MAX_LABEL_LENGTH = 200  # Characters in one class name.
MAX_LAYERS = 8
MAX_UNITS = 8_192  # In one layer.
MAX_WEIGHTS = 50_000_000  # In one model.
MAX_BATCH_SIZE = 16_384


def check_limit(count: float, limit: float, unit: str, source: object) -> None:
    """Raise `InputError` if `count` exceeds `limit`. The message names `source`, and `unit` in the plural."""
    if count > limit:
        raise InputError(f"{source} has more than the limit of {limit:,.0f} {unit}.")
