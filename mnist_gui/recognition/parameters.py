"""The fitted parameters of segmentation and scoring. `fitting.py` writes the file that is loaded here."""

from functools import cache
from pathlib import Path

import msgspec

PARAMETERS_PATH = Path(__file__).with_name("parameters.json")


class Distribution(msgspec.Struct, frozen=True):
    """A Student's t distribution for each geometry feature: log height, log width and vertical offset."""

    locations: tuple[float, ...]
    scales: tuple[float, ...]


class FittedParameters(msgspec.Struct, frozen=True):
    cut_weights: dict[str, float]  # Of the logistic regression, by the name of the feature.
    geometry: dict[str, Distribution]  # By a string of the labels that share the distribution.
    path_weights: dict[str, tuple[float, ...]]  # Of the softmax regression on pen paths, by digit.


@cache
def load_parameters() -> FittedParameters:
    """Return the parameters that are stored beside this module."""
    return msgspec.json.decode(PARAMETERS_PATH.read_bytes(), type=FittedParameters)
