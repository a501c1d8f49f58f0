"""The rows of the result table."""

from typing import NamedTuple

TABLE_HEADER = "| Work | This version | Baseline | Result | Target | Met |\n|---|---|---|---|---|---|"


class Row(NamedTuple):
    """One measurement, formatted. `is_met` is None if it has no target."""

    work: str
    value: str
    baseline: str = ""
    result: str = ""
    target: str = ""
    is_met: bool | None = None

    def format_markdown(self) -> str:
        """Return the row as a line of the table."""
        verdict = {True: "yes", False: "**no**", None: ""}[self.is_met]
        return f"| {self.work} | {self.value} | {self.baseline} | {self.result} | {self.target} | {verdict} |"


def check_speedup(work: str, value: float, baseline: float, unit: str, min_speedup: float) -> Row:
    """Return a row that requires the time `value` to be at most `baseline / min_speedup`."""
    speedup = baseline / value
    quantities = format_quantity(value, unit), format_quantity(baseline, unit)
    return Row(work, *quantities, f"{speedup:.2f}× as fast", f"≥ {min_speedup}×", bool(speedup >= min_speedup))


def check_ratio(work: str, value: float, baseline: float, unit: str, max_ratio: float) -> Row:
    """Return a row that requires `value` to be at most `max_ratio * baseline`."""
    ratio = value / baseline
    quantities = format_quantity(value, unit), format_quantity(baseline, unit)
    return Row(work, *quantities, f"{ratio:.2f}×", f"≤ {max_ratio}×", bool(ratio <= max_ratio))


def check_maximum(work: str, value: float, unit: str, maximum: float) -> Row:
    """Return a row that requires `value` to be at most `maximum`."""
    target = f"≤ {format_quantity(maximum, unit)}"
    return Row(work, format_quantity(value, unit), target=target, is_met=bool(value <= maximum))


def check_accuracy(work: str, accuracy: float, baseline: float, minimum: float) -> Row:
    """Return a row that requires `accuracy`, a fraction, to be at least `minimum`."""
    return Row(work, f"{accuracy:.2%}", f"{baseline:.2%}", "", f"≥ {minimum:.2%}", round(accuracy, 6) >= minimum)


def format_quantity(value: float, unit: str) -> str:
    """Return `value` to three significant digits, or as a whole number from 100 up."""
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
