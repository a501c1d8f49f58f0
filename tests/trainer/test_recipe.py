import pytest
from hypothesis import given
from hypothesis import strategies as st

import trainer
from trainer import PRESETS, InputError, Recipe
from trainer.preparation import prepare_run
from trainer.recipe import parse_layer_sizes


@given(st.lists(st.integers(1, 8192), max_size=8), st.sampled_from([",", ", ", " ", "-", "x", "×", ";"]))
def test_layer_sizes_accept_common_separators(sizes, separator):
    assert parse_layer_sizes(separator.join(map(str, sizes))) == tuple(sizes)


@pytest.mark.parametrize("text", ["-5", "1.5", "many", "1" * 20])
def test_invalid_layer_sizes_are_refused(text):
    with pytest.raises(InputError, match="must be integers"):
        parse_layer_sizes(text)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("hidden", (0,)),
        ("hidden", (10**6,)),
        ("hidden", (4,) * 9),
        ("epochs", 0),
        ("learning_rate", float("nan")),
        ("learning_rate", float("inf")),
        ("activation", "swish"),
        ("color", "red"),
        ("weight_decay", -1),
        ("smoothing", 2),
        ("dropout", 1),
        ("deviation", -1),
    ],
    ids=str,
)
def test_an_invalid_field_is_refused_by_name(field, value):
    with pytest.raises(InputError, match=field):
        Recipe().but(**{field: value})


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"hidden": (8192, 8192)}, "limit"), ({"rejects": True}, "28×28")],
)
def test_a_recipe_that_does_not_suit_its_data_is_refused(tiny_recipe, changes, message):
    with pytest.raises(InputError, match=message):
        trainer.fit(tiny_recipe.but(**changes))


def test_components_are_limited_to_the_number_of_features(tiny_recipe):
    card, _ = prepare_run(tiny_recipe.but(components=100), None)
    assert card.architecture.components == 64


def test_fit_validates_a_directly_constructed_recipe():
    with pytest.raises(InputError, match="epochs"):
        trainer.fit(Recipe(epochs=0))


def test_setting_epochs_resets_steps():
    assert (PRESETS["softmax"].but(epochs=2).steps, PRESETS["softmax"].but(seed=2).steps) == (0, 1000)


def test_both_spellings_of_optimizer_are_accepted():
    assert Recipe().but(optimizer="sgd") == Recipe().but(optimiser="sgd") != Recipe()
