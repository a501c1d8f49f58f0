import argparse

import pytest

from trainer.data.options import LoadOptions, add_load_arguments
from trainer.errors import InputError


def parse_options(arguments):
    add_load_arguments(parser := argparse.ArgumentParser())
    return LoadOptions.from_arguments(parser.parse_args(arguments))


@pytest.mark.parametrize(
    "options",
    [
        LoadOptions(),
        LoadOptions(label_column="--odd name", header=False, decimal="comma"),
        LoadOptions(transpose=True, pixel_max=16, polarity="dark-on-light"),
    ],
)
def test_options_round_trip_through_the_command_line(options):
    assert parse_options(options.to_arguments()) == options


def test_the_decimal_mark_may_be_given_as_itself():
    assert parse_options(["--decimal", ","]).decimal == "comma"


@pytest.mark.parametrize("fields", [{"decimal": "dot"}, {"polarity": "dark"}, {"pixel_max": 0}])
def test_an_invalid_option_is_rejected_by_name(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        LoadOptions(**fields)
