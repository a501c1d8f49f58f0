"""Formatting of counts, shapes, lists and names for display."""

import itertools
from collections.abc import Container, Sequence


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or the regular plural: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_shape(shape: Sequence[int]) -> str:
    """Return an array shape as `28×28`."""
    return "×".join(map(str, shape))


def format_names(names: Sequence[str], max_count: int = 5) -> str:
    """Return the first `max_count` names in quotes, and the number of the others: `'a', 'b' and 3 more`."""
    listed = ", ".join(map(repr, names[:max_count]))
    return f"{listed} and {len(names) - max_count:,} more" if len(names) > max_count else listed


def format_probability(probability: float) -> str:
    """Return a whole percentage. It is never 100%, which no model's accuracy justifies."""
    return f"{min(probability, 0.99):.0%}"


def create_unique_name(name: str, used_names: Container[str]) -> str:
    """Return `name`, followed by the lowest number from 2 that makes it unique if it is among `used_names`."""
    candidates = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)
