import subprocess
import sys

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trainer
from trainer import InputError
from trainer.data.examples import Batch
from trainer.data.loaders.bundled import load_mnist_validation
from trainer.evaluation import evaluate_batch
from trainer.inference import Predictor
from trainer.monitor import generate_check_batch

IMAGES = np.random.default_rng(0).integers(256, size=(70, 8, 8), dtype=np.uint8)


@pytest.fixture(scope="module")
def digits():
    return load_mnist_validation().select_rows(slice(300))


@given(st.lists(st.integers(0, len(IMAGES) - 1), max_size=50))
def test_logits_are_independent_of_the_batch(tiny_model, indices):
    predictor = Predictor(tiny_model)
    expected = predictor.compute_logits(IMAGES)[indices]
    np.testing.assert_allclose(predictor.compute_logits(IMAGES[indices]), expected, atol=1e-6)


def test_new_batch_lengths_and_predictors_compile_nothing(tiny_model):
    Predictor(tiny_model).compute_logits(IMAGES[:1])
    with jax.no_tracing():
        for length in (2, 17, 70):
            assert len(Predictor(tiny_model).compute_activations(IMAGES[:length])[0]) == length


def test_activations_follow_from_the_weights(tiny_model):
    features, hidden, logits = Predictor(tiny_model).compute_activations(IMAGES)
    first_kernel, second_kernel = tiny_model.get_kernels()
    expected_hidden = np.maximum(features @ first_kernel + tiny_model.weights["layers.0.bias"], 0)
    np.testing.assert_allclose(features, IMAGES.reshape(-1, 64) / 255, atol=1e-6)
    np.testing.assert_allclose(hidden, expected_hidden, atol=1e-2)
    np.testing.assert_allclose(logits, hidden @ second_kernel + tiny_model.weights["layers.1.bias"], atol=1e-2)


def test_the_first_kernel_includes_the_whitening(tiny_recipe):
    model = trainer.fit(tiny_recipe.but(hidden=(), components=20))
    features, logits = Predictor(model).compute_activations(IMAGES)
    np.testing.assert_allclose(logits - logits[0], (features - features[0]) @ model.get_kernels()[0], atol=5e-2)


def test_predict_accepts_images_in_their_usual_forms(digits):
    model, images = trainer.load(), digits.inputs
    labels = trainer.predict(model, images)
    assert np.mean(labels == digits.labels) > 0.98
    assert labels == trainer.predict(model, images / 255) == trainer.predict(model, images.reshape(-1, 784))
    with pytest.raises(InputError, match=r"27×28.*28×28"):
        trainer.predict(model, images[:, 1:])


def test_an_outlying_pixel_changes_no_other_prediction(digits):
    model, images = trainer.load(), digits.inputs / 255
    expected = trainer.predict_proba(model, images)
    images[0, 14, 14] = 1.01
    np.testing.assert_array_equal(trainer.predict_proba(model, images)[1:], expected[1:])


def test_the_shipped_model_predicts_only_digits():
    model, glyphs = trainer.load(), generate_check_batch().inputs[:200]
    probabilities = trainer.predict_proba(model, glyphs)
    assert probabilities.shape == (200, 10)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert trainer.predict(model, glyphs) == list(map(str, probabilities.argmax(axis=1)))


def test_evaluation_includes_operators_only_if_the_data_has_them(digits):
    model, batch = trainer.load(), generate_check_batch()
    labels = model.architecture.labels
    digit_batch = Batch(digits.inputs, np.array([labels.get_index(label) for label in digits.labels]))
    assert evaluate_batch(model, digit_batch).confusion_matrix.shape == (10, 10)
    evaluation = evaluate_batch(model, batch.select_rows(batch.labels == labels.get_index("+")))
    assert evaluation.classes == tuple("0123456789+-×÷/=()")
    assert evaluation.confusion_matrix[10, 10] > 0.9 * len(evaluation.labels)


def test_fit_accepts_arrays_and_data_frames():
    points = np.random.default_rng(0).normal(size=(300, 2))
    labels = np.where(points[:, 0] > 0, "right", "left")
    from_arrays = trainer.fit("plain", (points, labels))
    from_frame = trainer.fit("plain", pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "label": labels}))
    assert trainer.predict(from_arrays, [[2, 0], [-2, 0]]) == ["right", "left"]
    assert trainer.predict(from_frame, pd.DataFrame({"y": [0, 0], "x": [2, -2]})) == ["right", "left"]
    assert from_frame.output_labels == ("left", "right")


def test_using_the_package_loads_no_qt_and_changes_no_environment_variable():
    script = (
        "import os, sys; before = dict(os.environ); import trainer, mnist_gui; "
        "from trainer import serialization, assets; serialization.load(assets.SHIPPED_MODEL_PATH).get_kernels(); "
        "assert not {'jax', 'PySide6', 'pandas'} & sys.modules.keys(); assert dict(os.environ) == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
