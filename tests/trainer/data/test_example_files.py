"""Ordinary files in `fixtures/tables`, from the file through real training to the predicted labels."""

import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import trainer
from tests.support.commands import run_process, run_trainer
from trainer.assets import SHIPPED_MODEL_PATH

TABLES = Path(__file__).parents[2] / "fixtures" / "tables"
SIZES = ["small", "medium", "large"]


@cache
def fit_model(name):
    return trainer.fit(trainer.PRESETS["plain"].but(hidden=(), learning_rate=0.1), TABLES / name)


def read_labels(name, column_index, header_count=1):
    lines = (TABLES / name).read_text("cp1252").splitlines()[header_count:]
    return [re.split("[,;]", line)[column_index] for line in lines]


def measure_accuracy(predictions, labels):
    return np.mean([prediction == label for prediction, label in zip(predictions, labels, strict=True)])


@pytest.mark.parametrize(
    ("train_name", "name"),
    [
        ("boxes.csv", "empty-label-column.csv"),
        ("boxes.csv", "extra-name-column.csv"),
        ("numeric-headers-train.csv", "numeric-headers-3-rows.csv"),
    ],
)
def test_predict_gives_one_label_per_row(train_name, name):
    assert trainer.predict(fit_model(train_name), TABLES / name) == SIZES


def test_an_incomplete_first_row_is_filled_in_and_reported():
    trainer.save(fit_model("boxes.csv"), "boxes.safetensors")
    status, stdout, stderr = run_trainer("predict", "boxes.safetensors", TABLES / "first-row-incomplete.csv")
    assert (status, stdout.split()[1:], stderr) == (0, SIZES[1:], "Filled in 2 empty cells.\n")


@pytest.mark.parametrize("name", ["species.csv", "unix-times.csv", "windows-1252.csv"])
def test_a_table_is_learned(name):
    assert measure_accuracy(trainer.predict(fit_model(name), TABLES / name), read_labels(name, -1)) >= 0.9


def test_ambiguous_thousands_are_rejected_until_the_option_settles_them():
    arguments = ("fit", "--data", TABLES / "german-thousands.csv", "--hidden", "8", "--out", "m.safetensors")
    status, _, stderr = run_trainer(*arguments)
    assert status == 1
    assert "decimals or thousands" in stderr
    assert "The labels are in column 'label'." in run_trainer(*arguments, "--decimal", "comma").stdout
    assert trainer.load("m.safetensors").card.preprocessing.shift[0] == pytest.approx(1190, abs=30)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *(
            (name, read_labels(name, 0))
            for name in ("mnist-0-to-1-one-cell-1.01.csv", "mnist-columns-sorted.csv", "mnist-inverted.csv")
        ),
        ("mnist-pandas-header-10-rows.csv", list("7210414959")),
        ("mnist-without-header.csv", read_labels("mnist-without-header.csv", 0, header_count=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_shipped_model_reads_each_pixel_convention(name, labels):
    assert measure_accuracy(run_trainer("predict", SHIPPED_MODEL_PATH, TABLES / name).stdout.split(), labels) >= 0.9


@pytest.mark.parametrize("name", ["mnist-without-header.csv", "idx-gzipped-without-suffix", "mnist-inverted.csv"])
def test_digits_train_a_model_that_takes_either_polarity(name):
    predictions = trainer.predict(fit_model(name), TABLES / "mnist-columns-sorted.csv")
    assert predictions == trainer.predict(fit_model(name), TABLES / "mnist-inverted.csv")
    assert measure_accuracy(predictions, read_labels("mnist-inverted.csv", 0)) >= 0.6


def test_an_indented_drawing_is_one_example():
    assert trainer.predict(trainer.load(), TABLES / "indented-7.json") == ["7"]


def test_bundled_data_loads_without_the_table_and_image_libraries():
    code = (
        "import sys; from trainer.data.dataset import load_dataset; from trainer.presets import PRESETS;"
        "load_dataset(PRESETS['softmax-8x8']); print({'pandas', 'PIL', 'cv2', 'jax'} & sys.modules.keys())"
    )
    assert run_process([sys.executable, "-c", code]).stdout.strip() == "set()"
