"""Viterbi decoding: the best sequence of labeled segments, and how close the alternatives came."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from mnist_gui.recognition.grammar import Grammar, State


class Token(NamedTuple):
    """The hypothesis that the pieces from `start` up to `end` are one symbol with `label`."""

    start: int
    end: int
    label: str
    score: float
    segment_index: int


class DecodedToken(NamedTuple):
    token: Token
    probabilities: dict[str, float]  # Of each label that the token's ink has on some competing path.


type _Edge = tuple[Token, State, State, float, float]
"""A token, the states before and after it, the best score up to it, and its own score less the grammar's cost."""


def find_best_path(tokens: Sequence[Token], grammar: Grammar, beam: float = math.inf) -> list[DecodedToken]:
    """Select the tokens that cover every piece once, with the highest total of scores less grammar costs.

    Args:
        tokens: The hypotheses, in order of `start`. At least one sequence of them must cover all pieces.
        grammar: The cost of each label in its context.
        beam: Partial paths that score this far below the best at their position are dropped.

    Returns:
        The selected tokens from left to right.
    """
    piece_count = max([token.end for token in tokens])
    edges, final_states = _build_lattice(_prune_tokens(tokens, piece_count, beam), piece_count, grammar, beam)

    # Backward pass: the best continuation from each position and state, and the best whole path through each token.
    suffix_scores: list[dict[State, float]] = [{} for _ in range(piece_count)]
    suffix_scores.append({state: -grammar.get_final_cost(state) for state in final_states})
    successors: dict[tuple[int, State], tuple[Token, State]] = {}
    path_scores: list[dict[str, float]] = [{} for _ in range(piece_count)]  # By piece and label.
    for token, state, next_state, prefix_score, score in reversed(edges):
        start, end, label, _, _ = token
        if next_state not in suffix_scores[end]:  # The beam has dropped it.
            continue
        score += suffix_scores[end][next_state]
        if score > suffix_scores[start].get(state, -math.inf):
            suffix_scores[start][state] = score
            successors[start, state] = token, next_state
        for scores in path_scores[start:end]:
            if prefix_score + score > scores.get(label, -math.inf):
                scores[label] = prefix_score + score

    path, position, state = [], 0, State()
    while position < piece_count:
        token, state = successors[position, state]
        distributions = map(_normalize_scores, path_scores[token.start : token.end])
        path.append(DecodedToken(token, min(distributions, key=itemgetter(token.label))))
        position = token.end
    return path


def _prune_tokens(tokens: Sequence[Token], piece_count: int, beam: float) -> list[Token]:
    """Drop the tokens whose best path, before grammar costs, scores more than `beam` below the best of all."""
    prefix_scores, suffix_scores = [0.0] + [-math.inf] * piece_count, [-math.inf] * piece_count + [0.0]
    for start, end, _, score, _ in tokens:
        prefix_scores[end] = max(prefix_scores[end], prefix_scores[start] + score)
    for start, end, _, score, _ in reversed(tokens):
        suffix_scores[start] = max(suffix_scores[start], suffix_scores[end] + score)
    threshold = suffix_scores[0] - beam
    return [
        token for token in tokens if prefix_scores[token.start] + token.score + suffix_scores[token.end] >= threshold
    ]


def _build_lattice(
    tokens: Sequence[Token], piece_count: int, grammar: Grammar, beam: float
) -> tuple[list[_Edge], Iterable[State]]:
    """The forward pass. Return the edges in order of position, and the states after the last piece."""
    prefix_scores: list[dict[State, float]] = [{State(): 0.0}, *({} for _ in range(piece_count))]
    edges = []
    for start, starting_tokens in groupby(tokens, key=attrgetter("start")):
        threshold = max(prefix_scores[start].values(), default=0.0) - beam
        sources = [(state, score) for state, score in prefix_scores[start].items() if score >= threshold]
        for token in starting_tokens:
            _, end, label, token_score, _ = token
            targets = prefix_scores[end]
            for state, prefix_score in sources:
                next_state, cost = grammar.advance_state(state, label)
                score = token_score - cost
                edges.append((token, state, next_state, prefix_score, score))
                if prefix_score + score > targets.get(next_state, -math.inf):
                    targets[next_state] = prefix_score + score
    return edges, prefix_scores[piece_count]


def _normalize_scores(scores: dict[str, float]) -> dict[str, float]:
    if len(scores) == 1:
        return dict.fromkeys(scores, 1.0)
    best = max(scores.values())
    odds = [math.exp(score - best) for score in scores.values()]
    total = sum(odds)
    return {label: value / total for label, value in zip(scores, odds, strict=True)}
