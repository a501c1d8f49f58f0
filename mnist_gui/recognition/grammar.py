"""A preference for well-formed numbers and expressions. Every sequence is allowed, and unusual ones cost more."""

from functools import cache
from typing import NamedTuple, override

from mnist_gui.recognition.config import GrammarConfig
from trainer.label_set import DIGIT_LABELS, OPERATOR_LABELS, REJECT_LABEL

STRAY_LABEL = ""
"""The label of ink that is left out of the text."""

_TOKEN_KINDS = {
    **dict.fromkeys(DIGIT_LABELS, "digit"),
    REJECT_LABEL: "reject",
    **dict.fromkeys(".,", "point"),
    ":": "colon",
    **dict.fromkeys("+×÷/", "operator"),
    "-": "minus",
    "=": "equals",
    "(": "open",
    ")": "close",
}


class State(NamedTuple):
    previous_kind: str = "start"
    depth: int = 0  # Of open parentheses.
    has_digit: bool = False
    has_operator: bool = False


class Grammar:
    """A weighted finite-state machine that accepts any labels at no cost, as custom label sets need.

    Attributes:
        advance_state: `_compute_transition`, memoized.
        get_final_cost: `_compute_final_cost`, memoized.
    """

    def __init__(self) -> None:
        self.advance_state = cache(self._compute_transition)
        self.get_final_cost = cache(self._compute_final_cost)

    def _compute_transition(self, state: State, label: str) -> tuple[State, float]:
        """Return the state after `label`, and the cost of that transition."""
        return state, 0.0

    def _compute_final_cost(self, state: State) -> float:
        """Return the cost of ending a row in `state`."""
        return 0.0


class ArithmeticGrammar(Grammar):
    """Charges for unusual pairs of tokens, unmatched parentheses, and rows without a digit."""

    def __init__(self, config: GrammarConfig) -> None:
        super().__init__()
        self._config = config

    @override
    def _compute_final_cost(self, state: State) -> float:
        config = self._config
        cost = self._get_cost(state.previous_kind, "end") + state.depth * config.unmatched_parenthesis_cost
        return cost if state.has_digit else min(cost, config.no_digit_cost) + config.no_digit_cost

    @override
    def _compute_transition(self, state: State, label: str) -> tuple[State, float]:
        if label == STRAY_LABEL:
            return state, 0.0
        kind = _TOKEN_KINDS[label]
        depth = state.depth + (kind == "open") - (kind == "close")
        cost = self._get_cost(state.previous_kind, kind)
        if depth < 0 or (kind == "equals" and depth):
            cost, depth = cost + abs(depth) * self._config.unmatched_parenthesis_cost, 0
        has_digit = state.has_digit or kind in ("digit", "reject")
        has_operator = state.has_operator or label in OPERATOR_LABELS
        cost += self._config.first_operator_cost * (has_operator and not state.has_operator)
        return State(kind, min(depth, self._config.max_depth), has_digit, has_operator), cost

    def _get_cost(self, previous_kind: str, kind: str) -> float:
        """A "?" stands wherever a digit can."""
        config, kinds = self._config, (previous_kind, kind)
        row, column = ("digit" if name == "reject" else name for name in kinds)
        is_reject_in_row = "reject" in kinds and "start" not in kinds and "end" not in kinds
        return config.transition_costs[row].get(column, config.unlikely_cost) + is_reject_in_row * config.reject_cost
