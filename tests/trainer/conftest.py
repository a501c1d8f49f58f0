import pytest

import trainer


@pytest.fixture(scope="session")
def tiny_recipe():
    """A recipe that trains in a fraction of a second, on the 8×8 digits."""
    return trainer.PRESETS["plain"].but(data="digits-8x8", validation=200, hidden=(16,), epochs=3)


@pytest.fixture(scope="session")
def tiny_model(tiny_recipe):
    return trainer.fit(tiny_recipe)


@pytest.fixture
def fit_with_events():
    """Return a function like `trainer.fit` that returns the model and the list of its events."""

    def fit(*arguments, **keywords):
        events = []
        return trainer.fit(*arguments, watch=lambda event, _: events.append(event), **keywords), events

    return fit
