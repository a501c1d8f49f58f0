"""Templates: the control points of a symbol. They are parsed from `styles.toml`, whose header describes the syntax."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from trainer.arrays import Array

type Template = Array
"""One row for each control point. The constants below are its columns."""

MIN_POINT, MAX_POINT, IS_CORNER, IS_STROKE_START = slice(0, 2), slice(2, 4), 4, 5

TEMPLATE_SIZE = 100


def sample_template(group: str, rng: Random) -> Template:
    """Return a random style of `group`, which is a label or another table of `styles.toml`."""
    return parse_template(rng.choice(rng.choice(_load_styles()[group])))


@cache
def parse_template(path: str) -> Template:
    """Parse a path without alternatives. Each stroke's end points are doubled, so that they can become hooks."""
    rows = []
    for stroke in path.split("/"):
        points = stroke.split()
        for index, point in enumerate([points[0], *points, points[-1]]):
            x, y = ([float(bound) for bound in span.split("~")] for span in point.rstrip("!").split(","))
            rows.append([x[0], y[0], x[-1], y[-1], point.endswith("!") or index in (1, len(points)), index == 0])
    return np.array(rows, float)


def transform_template(template: Template, left: float, top: float, width: float, height: float) -> Template:
    """Return `template`, with its square of `TEMPLATE_SIZE` mapped to the given rectangle."""
    x_scale, y_scale = width / TEMPLATE_SIZE, height / TEMPLATE_SIZE
    return np.asarray(template * (x_scale, y_scale, x_scale, y_scale, 1, 1) + (left, top, left, top, 0, 0))


@cache
def _load_styles() -> dict[str, list[list[str]]]:
    """Return the styles of each group, each as the list of its paths."""
    groups = tomllib.loads(Path(__file__).with_name("styles.toml").read_text("utf-8"))
    return {group: [_expand_alternatives(style) for style in styles.values()] for group, styles in groups.items()}


def _expand_alternatives(style: str) -> list[str]:
    return ["".join(parts) for parts in product(*(part.split("|") for part in re.split(r"[{}]", style)))]
