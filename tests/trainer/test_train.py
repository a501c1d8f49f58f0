import jax
import numpy as np
import pytest
from flax import nnx

import trainer
from tests.support import ink
from trainer import PRESETS, InputError
from trainer.data.examples import Batch
from trainer.events import Checked, Finished, Progress, Started
from trainer.ink.drawing import encode_drawing_line, encode_strokes
from trainer.label_set import HANDWRITING_LABELS
from trainer.preparation import prepare_run
from trainer.train import create_optimizer, create_train_state, loss_fn, train_model

SHORT_HANDWRITING = PRESETS["handwriting"].but(hidden=(16,), train_size=600, epochs=1)


def test_a_new_network_has_nonzero_gradients_in_every_layer(tiny_recipe, tiny_model):
    network, _ = create_train_state(tiny_model.architecture, tiny_recipe, 10, 0)
    batch = Batch(np.random.default_rng(0).integers(256, size=(10, 8, 8), dtype=np.uint8), np.arange(10))
    grads, _ = nnx.jit(nnx.grad(loss_fn, has_aux=True))(network, batch, 0.0)
    assert [np.any(gradient) for gradient in jax.tree.leaves(grads)] == [True] * 4


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam", "muon"])
def test_weight_decay_shrinks_the_weights_with_every_optimizer(optimizer):
    recipe = PRESETS["plain"].but(optimizer=optimizer, anneal=False, learning_rate=0.1, weight_decay=0.5)
    transformation, params = create_optimizer(recipe, 10), {"kernel": np.ones((2, 2), np.float32)}
    grads = jax.tree.map(np.zeros_like, params)
    updates, _ = jax.jit(lambda: transformation.update(grads, transformation.init(params), params))()
    np.testing.assert_allclose(updates["kernel"], -0.05, rtol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [
        {"activation": "tanh", "optimiser": "momentum", "learning_rate": 0.1, "weight_decay": 0.001},
        {"activation": "sigmoid", "optimizer": "muon", "learning_rate": 0.05, "components": 30},
        {"activation": "gelu", "features": "fine-directions", "distortion": 0.5, "epochs": 8},
    ],
)
def test_other_settings_learn(tiny_recipe, changes):
    assert trainer.fit(tiny_recipe.but(**changes)).card.scores.test > 0.75


def test_dropout_applies_during_training_only(tiny_recipe, tiny_model):
    model = trainer.fit(tiny_recipe.but(dropout=0.5))
    assert model.card.history[-2].loss > 1.3 * tiny_model.card.history[-2].loss
    probabilities = trainer.predict_proba(model, np.tile(np.eye(8, dtype=np.uint8) * 255, (2, 1, 1)))
    np.testing.assert_array_equal(probabilities[0], probabilities[1])


@pytest.mark.parametrize("uses_generator", [False, True])
def test_a_seed_reproduces_its_run(tiny_recipe, uses_generator):
    recipe = SHORT_HANDWRITING if uses_generator else tiny_recipe
    first, repeated, other = (trainer.fit(recipe.but(seed=seed)) for seed in (1, 1, 2))
    np.testing.assert_equal(first.weights, repeated.weights)
    assert first.card == repeated.card
    assert (first.get_kernels()[0] != other.get_kernels()[0]).all()


def test_single_steps_give_the_same_model_as_full_speed(tiny_recipe, tiny_model):
    steps = []

    def record_step(event, _):
        steps.extend([event.step] if isinstance(event, Progress) else [])

    model = train_model(*prepare_run(tiny_recipe, None), record_step, acquire_steps=lambda _: 1)
    assert steps == list(range(model.card.history[0].steps + 1))
    np.testing.assert_equal(model.weights, tiny_model.weights)


@pytest.mark.parametrize(("validation", "split"), [(200, "validation"), (0, "test")])
def test_a_run_reports_its_progress(fit_with_events, tiny_recipe, validation, split):
    _, (started, *events, finished) = fit_with_events(tiny_recipe.but(validation=validation))
    progress, checks = ([event for event in events if isinstance(event, kind)] for kind in (Progress, Checked))
    assert (type(started), type(finished), started.checked_on) == (Started, Finished, split)
    assert started.device == jax.devices()[0].device_kind
    assert (progress[0].step, progress[0].loss) == (0, pytest.approx(np.log(10), abs=0.2))
    assert (progress[-1].step, progress[-1].seconds_left) == (started.steps, 0)
    assert progress[-1].loss < progress[0].loss / 2
    assert progress[0].accuracy < 0.3 < 0.7 < progress[-1].accuracy <= 1.001
    assert [started.get_epoch(check.step) for check in checks] == [1, 2, 3]
    assert checks[-1].accuracy == getattr(finished.scores, split)


def test_the_card_records_the_curves(fit_with_events, tiny_recipe):
    model, events = fit_with_events(tiny_recipe)
    assert model.card.history[0] == events[0]
    assert [(type(event), event.step, event.loss) for event in model.card.history[1:]] == [
        (type(event), event.step, event.loss) for event in events[1:-1]
    ]


def test_a_diverging_loss_ends_the_run(tiny_recipe):
    with pytest.raises(InputError, match=r"NaN.*lower learning rate"):
        trainer.fit(tiny_recipe.but(optimizer="sgd", learning_rate=1e30))


def test_a_generated_recipe_has_the_generated_classes_and_skips_punctuation_samples(fit_with_events, tmp_path):
    samples_path = tmp_path / "samples.jsonl"
    strokes_json = encode_strokes(ink.create_strokes("7", 30))
    samples_path.write_text("".join(encode_drawing_line(label, strokes_json) for label in "7+.,:"), "utf-8")
    model, (started, *_) = fit_with_events(SHORT_HANDWRITING, samples=samples_path)
    assert started.samples == 2
    assert model.architecture.labels == HANDWRITING_LABELS
    assert model.output_labels == tuple("0123456789")
    assert 0 < model.card.scores.generated_check < 0.9
    assert model.card.scores.mnist_check == model.card.scores.validation


def test_the_promotion_check_uses_no_training_images():
    scores = trainer.fit(SHORT_HANDWRITING.but(validation=0)).card.scores
    assert scores.mnist_check == scores.test


def test_samples_apply_to_a_recipe_without_generated_data(tiny_recipe):
    with pytest.raises(FileNotFoundError):
        trainer.fit(tiny_recipe, samples="missing.jsonl")
