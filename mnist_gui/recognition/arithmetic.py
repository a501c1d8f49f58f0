"""Exact evaluation of a written expression, with the usual operator precedence."""

import operator
import re
from collections.abc import Callable, Iterator
from decimal import Context
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from trainer.label_set import REJECT_LABEL

SIGNIFICANT_DIGITS = 12

_TOKEN = re.compile(r"[\d.,]+|\S")
_NEGATE = "negate"
_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "×": 2, "÷": 2, "/": 2, _NEGATE: 3}
_BINARY_OPERATORS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "×": operator.mul,
    "÷": operator.truediv,
    "/": operator.truediv,
}
_INCOMPLETE = "Incomplete expression"
_UNMATCHED = "Unmatched parenthesis"


class Answer(NamedTuple):
    """Either `value`, a decimal string, or `hint`, which says why there is none.

    `note` says how an ambiguous number such as 1,000 was interpreted, or that an integer was rounded.
    """

    value: str | None = None
    hint: str | None = None
    note: str | None = None


class ExpressionError(ValueError):
    """The expression has no value. The message is a hint for the user."""


@lru_cache(maxsize=64)  # While the pen moves, the other rows are evaluated again for each result.
def compute_answer(text: str, decimal_point: str = ".") -> Answer | None:
    """Evaluate one row of text.

    Args:
        text: A recognized row, such as "12.5×4=".
        decimal_point: The locale's decimal mark. It decides only ambiguous numbers, such as 1,000.

    Returns:
        None unless `text` ends in "=".
    """
    if not text.endswith("="):
        return None
    tokens = _TOKEN.findall(text.removesuffix("="))
    decimal_point = _infer_decimal_point(tokens) or decimal_point
    try:
        if REJECT_LABEL in tokens:
            raise ExpressionError("Correct the ? first")
        value = _evaluate_postfix(_convert_to_postfix(tokens, decimal_point))
    except ExpressionError as error:
        return Answer(hint=str(error))
    notes = (
        f"{token} taken as {'a decimal' if decimal_point in token else parse_number(token, decimal_point)}"
        for token in dict.fromkeys(tokens)
        if _is_ambiguous(token)
    )
    number = format_number(value)
    is_rounded = value.denominator == 1 and Fraction(number) != value
    rounding_notes = [f"Rounded to {SIGNIFICANT_DIGITS} digits"] * is_rounded
    return Answer(number, note="; ".join([*notes, *rounding_notes]) or None)


def parse_number(text: str, decimal_point: str = ".") -> Fraction:
    """Parse digits with either decimal mark, and optionally the other mark between thousands.

    Raises:
        ExpressionError: If `text` is not a number in either convention, such as "1.2.3".
    """
    for point, separator in (".,", ",.") if decimal_point == "." else (",.", ".,"):
        if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}([{separator}]\d{{3}})+)([{point}]\d+)?|[{point}]\d+", text):
            return Fraction(text.replace(separator, "").replace(point, "."))
    raise ExpressionError(f"{text} is not a number")


def format_number(value: Fraction) -> str:
    """Return `value` in positional notation, rounded to `SIGNIFICANT_DIGITS`."""
    context = Context(prec=SIGNIFICANT_DIGITS)
    return f"{context.divide(value.numerator, value.denominator).normalize(context):f}"


def _infer_decimal_point(tokens: list[str]) -> str | None:
    """Return the decimal mark that the row's unambiguous numbers agree on, as 1,5 does for a 1,000 beside it."""
    numbers = (re.fullmatch(r"\d*([.,])\d+", token) for token in tokens if not _is_ambiguous(token))
    marks = {number[1] for number in numbers if number}
    return marks.pop() if len(marks) == 1 else None


def _is_ambiguous(token: str) -> bool:
    return bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", token))


def _convert_to_postfix(tokens: list[str], decimal_point: str) -> Iterator[Fraction | str]:
    """Reorder tokens with the shunting-yard algorithm, which needs no recursion for nested parentheses."""
    pending: list[str] = []
    expects_operand = True

    def pop_operators(min_precedence: int) -> Iterator[str]:
        while pending and _PRECEDENCE[pending[-1]] >= min_precedence:
            yield pending.pop()

    for previous, token in pairwise(["", *tokens]):
        is_factor = token == "(" or (previous == ")" and token[0] in "0123456789.,")
        if is_factor and not expects_operand:  # Implicit multiplication, as in 2(3+4).
            yield from pop_operators(_PRECEDENCE["×"])
            pending.append("×")
            expects_operand = True
        match token:
            case "=":
                raise ExpressionError("More than one =")
            case ":":
                raise ExpressionError("Write ÷ or / to divide")
            case "(":
                pending.append(token)
            case "+" | "-" if expects_operand:
                pending += [_NEGATE] if token == "-" else []
            case ")" | "+" | "-" | "×" | "÷" | "/" if expects_operand:
                raise ExpressionError(_INCOMPLETE)
            case ")":
                yield from pop_operators(_PRECEDENCE["+"])
                if not pending:
                    raise ExpressionError(_UNMATCHED)
                pending.pop()
            case "+" | "-" | "×" | "÷" | "/":
                yield from pop_operators(_PRECEDENCE[token])
                pending.append(token)
                expects_operand = True
            case _ if expects_operand:
                yield parse_number(token, decimal_point)
                expects_operand = False
            case _:
                raise ExpressionError(f"No operator before {token}")
    if expects_operand:
        raise ExpressionError(_INCOMPLETE)
    yield from pop_operators(_PRECEDENCE["+"])
    if pending:
        raise ExpressionError(_UNMATCHED)


def _evaluate_postfix(items: Iterator[Fraction | str]) -> Fraction:
    stack: list[Fraction] = []
    for item in items:
        if isinstance(item, Fraction):
            stack.append(item)
        elif item == _NEGATE:
            stack.append(-stack.pop())
        else:
            right, left = stack.pop(), stack.pop()
            try:
                stack.append(_BINARY_OPERATORS[item](left, right))
            except ZeroDivisionError:
                raise ExpressionError("Division by zero") from None
    return stack.pop()
