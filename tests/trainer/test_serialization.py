import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import trainer
from trainer import InputError, serialization
from trainer.data.loaders.bundled import load_bundled_source

FIXTURES = Path(__file__).parents[1] / "fixtures"
CURRENT_FIXTURE = FIXTURES / f"model-{serialization.FORMAT}.safetensors"


def save_modified_fixture(path, modify):
    with safetensors.safe_open(CURRENT_FIXTURE, "numpy") as file:
        metadata = json.loads(file.metadata()["mnist-gui"])
    modify(metadata, tensors := safetensors.numpy.load_file(CURRENT_FIXTURE))
    safetensors.numpy.save_file(tensors, path, {"mnist-gui": json.dumps(metadata)})


@pytest.mark.parametrize("version", range(1, serialization.FORMAT + 1))
def test_a_model_of_each_format_reproduces_its_score(version):
    model, digits = trainer.load(FIXTURES / f"model-{version}.safetensors"), load_bundled_source("digits-8x8").test
    assert np.mean(trainer.predict(model, digits.inputs) == digits.labels) == model.card.scores.test > 0.85


def test_a_table_model_of_format_1_keeps_its_columns_and_scaling():
    model = trainer.load(FIXTURES / "model-1-table.safetensors")
    Path("boxes.csv").write_text("height,width\n1200,30\n1010,90\n")
    assert trainer.predict(model, "boxes.csv") == ["tall", "wide"]


def test_a_model_survives_a_round_trip(tmp_path, tiny_model):
    trainer.save(tiny_model, "model.safetensors")
    loaded = trainer.load("model.safetensors")
    assert loaded.card == tiny_model.card
    np.testing.assert_equal(loaded.weights, tiny_model.weights)
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]


def test_a_model_of_a_table_with_text_columns_survives_a_round_trip():
    Path("fruit.csv").write_text("size,color,kind\n" + "1,red,cherry\n2,green,lime\n" * 10)
    model = trainer.fit("plain", "fruit.csv", options=trainer.LoadOptions(label_column="kind"))
    trainer.save(model, "fruit.safetensors")
    loaded = trainer.load("fruit.safetensors")
    assert loaded.card == model.card
    assert trainer.predict(loaded, "fruit.csv")[:2] == ["cherry", "lime"]


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda metadata, _: metadata.update(format=99, card=None), "format 99, and needs a newer"),
        (lambda metadata, _: metadata["card"].pop("architecture"), "damaged metadata"),
        (lambda metadata, _: metadata["card"]["architecture"].update(hidden=[10**9]), "limit"),
        (lambda metadata, _: metadata["card"].update(auxiliary_labels=list("0123456789")), "auxiliary_labels"),
        (lambda _, tensors: tensors.update({"layers.0.bias": np.zeros(3, "f4")}), r"layers\.0\.bias is \(3,\)"),
        (lambda _, tensors: tensors.update({"layers.1.kernel": np.zeros((16, 3), "f4")}), "expected 10 columns"),
        (lambda _, tensors: tensors.update({"layers.1.bias": np.zeros(10, "f8")}), "F64"),
        (lambda _, tensors: tensors.pop("layers.1.kernel"), r"layers\.1\.kernel is missing"),
        (lambda _, tensors: tensors.update({"layers.1.bias": np.full(10, np.nan, "f4")}), "NaN"),
    ],
)
def test_an_unusable_model_is_refused_by_name(modify, message):
    save_modified_fixture("invalid.safetensors", modify)
    with pytest.raises(InputError, match=rf"^invalid\.safetensors.*{message}"):
        trainer.load("invalid.safetensors")


@pytest.mark.parametrize("content", [pickle.dumps({"w": 1}), safetensors.numpy.save({"w": np.ones(2)}), b""])
def test_a_foreign_file_is_refused_by_name(content):
    Path("other.bin").write_bytes(content)
    with pytest.raises(InputError, match=r"^other\.bin"):
        trainer.load("other.bin")


@given(st.integers(0, CURRENT_FIXTURE.stat().st_size - 1))
def test_a_truncated_model_is_refused_by_name(length):
    Path("truncated.safetensors").write_bytes(CURRENT_FIXTURE.read_bytes()[:length])
    with pytest.raises(InputError, match=r"^truncated\.safetensors is not a complete"):
        trainer.load("truncated.safetensors")
