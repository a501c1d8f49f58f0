import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.data.options import LoadOptions
from trainer.data.pixels import BYTE_RANGE, detect_convention, normalize_images

CONVENTIONS = {
    "bytes": lambda images: images,
    "floats": lambda images: images.astype(float),
    "unit": lambda images: images / 255,
    "signed": lambda images: images / 127.5 - 1,
    "standardized": lambda images: (images / 255 - 0.1307) / 0.3081,
    "16 bits": lambda images: images.astype(np.uint16) * 257,
    "0 to 16": lambda images: images / 255 * 16,
    "inverted": lambda images: 255 - images,
    "inverted unit": lambda images: 1 - images / 255,
    "gray paper": lambda images: np.rint(180 * (1 - images / 255)),
}


def normalize_for_mnist(images, **options):
    return normalize_images(images, BYTE_RANGE, True, LoadOptions(**options))


def measure_error(actual, expected):
    return np.abs(actual.astype(int) - expected).max()


@pytest.mark.parametrize("name", CONVENTIONS)
def test_each_convention_is_converted_to_the_models(digits, name):
    assert measure_error(normalize_for_mnist(CONVENTIONS[name](digits.inputs)), digits.inputs) <= 3


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_model_trained_on_any_convention_takes_any_other(digits, name):
    images = CONVENTIONS[name](digits.inputs)
    pixel_range, polarity = detect_convention(images, LoadOptions())
    assert polarity == ("dark-on-light" if name.startswith(("inverted", "gray")) else "light-on-dark")
    for inputs in (images, digits.inputs, digits.inputs / 255, 255 - digits.inputs):
        assert measure_error(normalize_images(inputs, pixel_range, True, LoadOptions()), digits.inputs) <= 3


@given(names=st.lists(st.sampled_from(list(CONVENTIONS)), min_size=2, max_size=6))
def test_an_image_does_not_depend_on_the_rest_of_the_batch(digits, names):
    images = [CONVENTIONS[name](image) for name, image in zip(names, digits.inputs, strict=False)]
    alone = [normalize_for_mnist(image[np.newaxis])[0] for image in images]
    np.testing.assert_array_equal(normalize_for_mnist(np.stack(images)), alone)


@pytest.mark.parametrize("outlier", [1.01, 2, 255, -0.01])
def test_one_outlier_changes_only_its_own_pixel(digits, outlier):
    images = digits.inputs / 255
    images[0, 14, 14] = outlier
    assert detect_convention(images, LoadOptions())[0] == (0, 1)
    assert (normalize_for_mnist(images) != digits.inputs).sum() <= 1


def test_a_bold_glyph_is_not_inverted():
    glyph = np.pad(np.full((1, 24, 24), 255, np.uint8), ((0, 0), (2, 2), (2, 2)))
    np.testing.assert_array_equal(normalize_for_mnist(glyph), glyph)


def test_images_without_a_background_keep_their_brightness():
    rng = np.random.default_rng(0)
    images = np.concatenate([rng.integers(low, low + 12, (20, 8, 8), np.uint8) for low in (0, 240)])
    pixel_range, polarity = detect_convention(images, LoadOptions())
    assert (pixel_range, polarity) == (BYTE_RANGE, None)
    np.testing.assert_array_equal(normalize_images(images, pixel_range, False, LoadOptions()), images)


def test_standardized_images_are_rescaled_for_a_model_without_a_polarity(digits):
    images = normalize_images(CONVENTIONS["standardized"](digits.inputs), BYTE_RANGE, False, LoadOptions())
    assert measure_error(images, digits.inputs) <= 3


def test_options_override_the_inference(digits):
    assert measure_error(normalize_for_mnist(digits.inputs / 2.55, pixel_max=100), digits.inputs) == 0
    assert measure_error(normalize_for_mnist(digits.inputs, polarity="dark-on-light"), 255 - digits.inputs) == 0
    assert measure_error(normalize_for_mnist(255 - digits.inputs, polarity="light-on-dark"), 255 - digits.inputs) == 0


def test_an_empty_pixel_becomes_background(digits):
    images = 255.0 - digits.inputs
    images[0, 0, 0] = np.nan
    np.testing.assert_array_equal(normalize_for_mnist(images), digits.inputs)
