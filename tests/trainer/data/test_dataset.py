import numpy as np
import pytest

from tests.support import ink
from tests.support.data_files import write_file
from trainer.data.dataset import load_dataset, load_promotion_check
from trainer.data.loaders.bundled import load_mnist_test, load_mnist_validation
from trainer.errors import InputError
from trainer.presets import PLAIN, PRESETS

X, Y = np.arange(120.0).reshape(40, 3), np.arange(40) % 2


def write_drawings(name, labels):
    return write_file(name, "".join(ink.encode_line(ink.create_strokes("7"), label=label) for label in labels))


def test_the_splits_are_disjoint_and_the_held_out_test_is_reported():
    dataset = load_dataset(PLAIN, (X, Y))
    first_column = np.concatenate([split.inputs[:, 0] for split in (dataset.train, dataset.validation, dataset.test)])
    assert len(set(first_column)) == len(first_column) == 40
    assert sorted(dataset.test.labels) == [0, 0, 1, 1]
    assert dataset.train.inputs.mean() == pytest.approx(0, abs=1e-5)
    assert dataset.notes == ("The data has no test split, so 4 of its rows were held out as one.",)


def test_the_test_split_may_spell_a_class_in_another_case():
    dataset = load_dataset(PLAIN, ((X, np.array(["no", "yes"])[Y]), (X[:2], ["NO", "Yes"])))
    assert (dataset.labels.names, dataset.test.labels.tolist()) == (("no", "yes"), [0, 1])


def test_timestamps_keep_their_precision():
    inputs = load_dataset(PLAIN, (1.8e9 + X[:, :1], Y)).train.inputs
    assert len(np.unique(inputs)) == len(inputs)
    assert inputs.std() == pytest.approx(1)


def test_binary_and_constant_columns_are_not_scaled():
    table = np.column_stack([np.arange(40) == 7, np.full(40, 0.1), X[:, 0]])
    assert load_dataset(PLAIN, (table, Y)).preprocessing.scale[:2] == (1, 1)


@pytest.mark.parametrize(
    "convert", [lambda images: images, lambda images: 255 - images, lambda images: images / 127.5 - 1]
)
def test_rows_of_784_pixels_are_images_of_light_ink(digits, convert):
    expected = load_dataset(PLAIN, (digits.inputs, digits.labels)).train.inputs
    actual = load_dataset(PLAIN, (convert(digits.inputs).reshape(-1, 784), digits.labels)).train.inputs
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(("count", "train_count"), [(1, 2), (5, 10), (9, 18)])
def test_too_few_drawings_are_all_used_for_training(count, train_count):
    dataset = load_dataset(PLAIN, write_drawings("d.jsonl", "ab" * count))
    assert (len(dataset.train.labels), dataset.validation, dataset.test) == (train_count, None, None)
    assert "too few examples to hold any out" in dataset.notes[0]


def test_enough_drawings_or_rows_give_a_test_split():
    assert len(load_dataset(PLAIN, write_drawings("d.jsonl", "ab" * 10)).test.labels) == 2
    assert len(load_dataset(PLAIN, (X[:6], Y[:6])).test.labels) == 2
    assert load_dataset(PLAIN, (X[:4], Y[:4])).test is None


def test_one_class_is_rejected_and_an_empty_class_is_named(tmp_path):
    write_drawings("d/smile/a.jsonl", [None] * 3)
    (tmp_path / "d/frown").mkdir()
    with pytest.raises(InputError, match=r"only the class 'smile'.*at least two classes.*no examples: 'frown'"):
        load_dataset(PLAIN, "d")


@pytest.mark.parametrize(
    ("changes", "message"), [({"distortion": 1}, "applies only to images"), ({"generated": True}, "needs 28×28 digits")]
)
def test_an_image_recipe_rejects_a_table(changes, message):
    with pytest.raises(InputError, match=message):
        load_dataset(PLAIN.but(**changes), (X, Y))


@pytest.mark.parametrize(("preset", "sample_count"), [("handwriting", 2), ("softmax", 1), ("softmax-8x8", 1)])
def test_every_recipe_adds_samples_to_its_training_split(preset, sample_count):
    recipe = PRESETS[preset].but(train_size=100)
    dataset = load_dataset(recipe, samples=write_drawings("mine.jsonl", "7?"))
    assert (dataset.sample_count, len(dataset.train.labels)) == (sample_count, 100 + 10 * sample_count)
    assert dataset.labels.names[dataset.train.labels[100]] == "7"
    assert any("Left out 1 sample" in note for note in dataset.notes) == (sample_count == 1)


def test_a_missing_sample_file_is_an_error():
    with pytest.raises(FileNotFoundError):
        load_dataset(PRESETS["softmax-8x8"], samples="missing.jsonl")


def test_the_promotion_check_never_scores_training_images(digits):
    recipe, test_digits = PRESETS["handwriting"], load_mnist_test()
    np.testing.assert_array_equal(load_promotion_check(load_dataset(recipe)).inputs, load_mnist_validation().inputs)
    for dataset in (load_dataset(recipe.but(validation=0)), load_dataset(recipe, (digits.inputs, digits.labels))):
        np.testing.assert_array_equal(load_promotion_check(dataset).inputs, test_digits.inputs)
    both = np.concatenate([digits.inputs, test_digits.inputs[:200]]), np.append(digits.labels, test_digits.labels[:200])
    assert load_promotion_check(load_dataset(recipe, both)) is None
    assert load_promotion_check(load_dataset(PLAIN, (X, Y))) is None
