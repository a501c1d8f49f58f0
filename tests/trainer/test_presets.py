import numpy as np
import pytest

import mnist_gui
import trainer
from tests.support import ink
from trainer import PRESETS, InputError, presets
from trainer.data.loaders.bundled import load_mnist_test
from trainer.events import Checked
from trainer.ink.drawing import encode_drawing_line, encode_strokes


@pytest.mark.parametrize(
    ("preset", "seed_count", "split", "minimum", "maximum"),
    [
        ("softmax", 5, "test", 0.915, 0.925),  # Plain SGD varies with its last batches, so take a mean.
        ("softmax-random", 5, "validation", 0.918, 0.928),
        ("relu-100", 5, "validation", 0.96, 0.972),
        ("mlp-100-100", 1, "test", 0.97, 0.985),
        ("softmax-8x8", 1, "test", 0.92, 0.945),
        ("quick", 1, "test", 0.99, 1),
    ],
)
def test_a_preset_reaches_its_accuracy_and_recognizes_drawings(preset, seed_count, split, minimum, maximum):
    models = [trainer.fit(PRESETS[preset].but(seed=seed)) for seed in range(seed_count)]
    assert minimum <= np.mean([getattr(model.card.scores, split) for model in models]) <= maximum
    results = mnist_gui.Recognizer(models[0]).recognize_batch([ink.create_strokes(digit, 30) for digit in "0123456789"])
    assert sum(result.text == str(digit) for digit, result in enumerate(results)) >= 7


def test_the_shipped_model_reaches_its_accuracy_with_the_default_recipe():
    model, digits = trainer.load(), load_mnist_test()
    assert np.mean(np.array(trainer.predict(model, digits.inputs)) == digits.labels) >= 0.992
    assert model.card.recipe == PRESETS["handwriting"]


def test_the_default_recipe_for_tables_learns_the_xor_of_two_sparse_columns():
    table = np.random.default_rng(0).random((20_000, 773)) < 0.04
    table[:, [5, 400]] = np.random.default_rng(1).random((20_000, 2)) < 0.3
    labels = np.where(table[:, 5] ^ table[:, 400], "odd", "even")
    model = trainer.fit(PRESETS["plain"].but(hidden=(16, 16)), (table, labels))
    assert model.card.scores.test >= 0.95
    rows = table[:4].copy()
    rows[:, [5, 400]] = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert trainer.predict(model, rows) == ["even", "odd", "odd", "even"]


def create_smiley(label, rng):
    """Return the strokes of a face whose mouth depends on `label`, with random proportions."""
    angles, x = np.linspace(0, 2 * np.pi, 40), np.linspace(-0.5, 0.5, 9)
    curvature = {"happy": -1, "neutral": 0, "sad": 1}[label] * rng.uniform(0.8, 1.3)
    mouth = np.column_stack([x, 0.42 + curvature * (x**2 - 0.1)])
    eyes = [np.array([[side, -0.45], [side, -0.25]]) for side in (-0.35, 0.35)]
    strokes = [np.column_stack([np.cos(angles), np.sin(angles)]), *eyes, mouth]
    transform = 100 * (np.eye(2) + rng.normal(0, 0.06, (2, 2)))
    return [(stroke + rng.normal(0, 0.04, 2)) @ transform for stroke in strokes]


def test_the_default_recipe_for_drawings_learns_from_three_examples_per_class(fit_with_events, tmp_path):
    rng, labels = np.random.default_rng(0), ["happy", "neutral", "sad"]
    for name, count in (("train.jsonl", 3), ("test.jsonl", 10)):
        lines = [encode_drawing_line(label, encode_strokes(create_smiley(label, rng))) for label in labels * count]
        (tmp_path / name).write_text("".join(lines), "utf-8")
    model, events = fit_with_events(data="train.jsonl")

    assert (model.card.recipe, model.card.data_path) == (presets.SYMBOLS, str(tmp_path / "train.jsonl"))
    assert (events[0].rows, events[0].checked_on, model.card.scores.test) == (9, None, None)
    assert "too few" in events[0].notes[-1]
    assert not any(isinstance(event, Checked) for event in events)
    assert np.mean(np.array(trainer.predict(model, "test.jsonl")) == labels * 10) >= 0.9

    scribble = encode_strokes([rng.uniform(0, 100, (12, 2))])
    (tmp_path / "scribble.jsonl").write_text(encode_drawing_line("?", scribble), "utf-8")
    assert mnist_gui.Recognizer(model).recognize("scribble.jsonl").text == "?"
    assert trainer.predict(model, "scribble.jsonl")[0] in labels


def test_the_recipe_for_drawings_grows_with_the_data_set():
    assert presets.select_symbol_recipe(50) == presets.SYMBOLS
    recipe = presets.select_symbol_recipe(50_000)
    assert recipe.hidden
    assert recipe.steps * recipe.batch > 9 * 50_000


def test_presets_have_distinct_titles_and_case_insensitive_names():
    assert len({presets.get_title(recipe) for recipe in PRESETS.values()} - PRESETS.keys()) == len(PRESETS)
    assert presets.get_preset("Quick") is PRESETS["quick"]
    with pytest.raises(InputError, match=r"Unknown preset 'slow'.*quick"):
        presets.get_preset("slow")
