"""Templates for the reject class: letters, shapes, scribbles, doodles, and symbols side by side."""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from trainer.handwriting.styles import (
    MAX_POINT,
    MIN_POINT,
    TEMPLATE_SIZE,
    Template,
    parse_template,
    sample_template,
    transform_template,
)
from trainer.label_set import DIGIT_LABELS

_ROW_LABELS = (*DIGIT_LABELS, *DIGIT_LABELS, "1", "1", "(", ")", "(", ")", "+", "-", "×", "=", "/")


def sample_reject(rng: Random) -> Template:
    """Return ink that is neither a digit nor an operator."""
    return rng.choices(list(_SAMPLER_WEIGHTS), list(_SAMPLER_WEIGHTS.values()))[0](rng)


def sample_scribble(rng: Random) -> Template:
    """Return one stroke through many random points."""
    return _sample_polyline(rng, min_points=7, max_points=12)


def sample_doodle(rng: Random) -> Template:
    """Return an outline with a few smaller parts in or around it."""
    side = rng.uniform(0.4, 1) * TEMPLATE_SIZE
    width, height = rng.choice([(TEMPLATE_SIZE, TEMPLATE_SIZE), (TEMPLATE_SIZE, side), (side, TEMPLATE_SIZE)])
    parts = [transform_template(sample_template(rng.choice(["outlines"] * 3 + ["shapes"]), rng), 0, 0, width, height)]
    overhang = rng.choice([-0.1, 0.0, 0.3, 0.6])
    for _ in range(rng.choice([1, 2, 2, 3, 3, 4])):
        part_width, part_height = rng.uniform(0.15, 0.8), rng.uniform(0.15, 0.8)
        left, top = (rng.uniform(-overhang, 1 + overhang - extent) for extent in (part_width, part_height))
        group = rng.choice([None, None, None, "outlines", "outlines", "shapes"])
        part = sample_template(group, rng) if group else _sample_polyline(rng, min_points=2, max_points=4)
        parts.append(transform_template(part, left * width, top * height, part_width * width, part_height * height))
    return np.concatenate(parts)


def _sample_silhouette(rng: Random) -> Template:
    """Return the closed, symmetric outline of an object such as a bottle, a tree or a tool."""
    widths = [rng.choice([5, 12, 30, 42]) * rng.uniform(0.7, 1.3) for _ in range(rng.randint(4, 6))]
    widths[rng.randrange(1, len(widths) - 1)] *= 0.4  # A neck, without which the outline would be a 0.
    ys = np.linspace(0, TEMPLATE_SIZE, len(widths)).tolist()
    right_side = list(zip(widths, ys, strict=True))
    points = [*right_side, *((-x, y) for x, y in reversed(right_side)), right_side[0]]
    template = parse_template(rng.choice(["0,0 ", "0,0! "]) * len(points)).copy()
    template[:, MIN_POINT] = template[:, MAX_POINT] = [points[0], *points, points[-1]]
    return template


def _sample_polyline(rng: Random, min_points: int, max_points: int) -> Template:
    return parse_template(rng.choice(["0~100,0~100 ", "0~100,0~100! "]) * rng.randint(min_points, max_points))


def _sample_row(rng: Random) -> Template:
    """Return adjacent symbols. Segmentation relies on the model rejecting these."""
    parts, left = [], 0.0
    for label in rng.choices(_ROW_LABELS, k=rng.choice([2, 2, 2, 2, 3])):
        template = sample_template(label, rng)
        scale = rng.uniform(0.45, 0.75) if label in "+-×=" else rng.uniform(0.85, 1.15)
        xs = (template[:, MIN_POINT] + template[:, MAX_POINT])[:, 0] * scale / 2
        size, top = TEMPLATE_SIZE * scale, rng.gauss(TEMPLATE_SIZE * (1 - scale) / 2, 7)
        parts.append(transform_template(template, left - xs.min(), top, size, size))
        left += xs.max() - xs.min() + rng.uniform(8, 55)
    return np.concatenate(parts)


_SAMPLER_WEIGHTS: dict[Callable[[Random], Template], float] = {
    partial(sample_template, "letters"): 30,
    partial(sample_template, "shapes"): 17,
    sample_scribble: 6,
    sample_doodle: 24,
    _sample_silhouette: 6,
    _sample_row: 22,
}
