import jax
import numpy as np
import pytest

from trainer.features import create_pooling_matrix, extract_features
from trainer.model import DIRECTION_ANGLES
from trainer.whitening import Whitening

extract = jax.jit(extract_features, static_argnums=1)


def compute_planes(image):
    return np.asarray(extract(np.float32(image[None]), "directions")).reshape(8, 7, 7)


@pytest.mark.parametrize(("feature_type", "size"), [("pixels", 784), ("directions", 392), ("fine-directions", 800)])
def test_bytes_and_unit_floats_give_the_same_features(feature_type, size):
    images = np.random.default_rng(0).integers(256, size=(3, 28, 28), dtype=np.uint8)
    features = extract(images, feature_type)
    assert features.shape == (3, size)
    np.testing.assert_allclose(features, extract(np.float32(images / 255), feature_type), atol=1e-5)


@pytest.mark.parametrize("plane_index", range(8))
def test_a_ramp_activates_only_the_plane_of_its_direction(plane_index):
    y, x = np.indices((28, 28))
    angle = DIRECTION_ANGLES[plane_index]
    central_cells = compute_planes(0.02 * (x * np.cos(angle) + y * np.sin(angle)))[:, 3, 3]
    expected = np.sqrt(np.eye(8)[plane_index] * 8 * 0.02 + 1e-4)  # The Sobel filter has a gain of 8.
    np.testing.assert_allclose(central_cells, expected, atol=1e-3)


def test_ink_activates_the_cell_that_contains_it():
    image = np.zeros((28, 28))
    image[6:9, 20:23] = 1
    assert np.unravel_index(compute_planes(image).sum(axis=0).argmax(), (7, 7)) == (1, 5)


def test_direction_features_are_more_stable_under_translation_than_pixels():
    image = np.zeros((28, 28))
    image[5:23, 13] = 1
    original, shifted = compute_planes(image).ravel(), compute_planes(np.roll(image, 1, axis=1)).ravel()
    assert np.corrcoef(original, shifted)[0, 1] > 0.9


def test_direction_features_accept_images_that_are_not_square():
    assert extract(np.zeros((2, 12, 20), np.uint8), "directions").shape == (2, 392)


def test_pooling_computes_weighted_means():
    np.testing.assert_allclose(create_pooling_matrix(28, 7).sum(axis=1), 1, rtol=1e-6)


def test_whitening_centers_and_decorrelates():
    rng = np.random.default_rng(0)
    features = np.float32(rng.normal(size=(500, 12)) @ rng.normal(size=(12, 12)) + 5)
    whitening = Whitening(12, 6)
    whitening.fit(features)
    outputs = np.asarray(whitening(features))
    np.testing.assert_allclose(outputs.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(np.corrcoef(outputs.T), np.eye(6), atol=1e-3)
    assert outputs.var() == pytest.approx(1, rel=1e-3)


def test_whitening_constant_features_gives_finite_outputs():
    whitening = Whitening(4, 2)
    whitening.fit(np.ones((10, 4), np.float32))
    assert np.isfinite(whitening(np.zeros((1, 4), np.float32))).all()
