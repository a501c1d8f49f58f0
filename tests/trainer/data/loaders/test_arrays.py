from pathlib import Path

import numpy as np
import pytest

from trainer.data.loaders.sources import load_source
from trainer.errors import InputError

X, Y = np.arange(120.0).reshape(40, 3) / 8, np.arange(40) % 2


def assert_is_whole(examples):
    assert (examples.inputs.tolist(), examples.labels.tolist()) == (X.tolist(), ["0", "1"] * 20)


@pytest.mark.parametrize(
    ("input_name", "label_name"),
    [("x", "y"), ("X", "Y"), ("images", "labels"), ("images", "targets"), ("data", "target"), ("arr_0", "arr_1")],
)
def test_an_archive_with_each_usual_pair_of_names(input_name, label_name):
    np.savez("d.npz", **{input_name: X, label_name: Y, "meta": np.array({"a": 1})})
    source = load_source("d.npz")
    assert_is_whole(source.main)
    assert source.notes == ("Left out these arrays: 'meta'.",)


@pytest.mark.parametrize(("inputs", "labels"), [("x_{}", "y_{}"), ("{}_images", "{}_labels"), ("{}X", "{}Y")])
def test_a_test_split_in_an_archive_or_a_directory(inputs, labels):
    arrays = {
        inputs.format("train"): X,
        labels.format("train"): Y,
        inputs.format("test"): X[:4],
        labels.format("test"): Y[:4],
    }
    np.savez_compressed("d.npz", **arrays)
    for name, array in arrays.items():
        np.save(name, array)
    for source in (load_source("d.npz"), load_source(".")):
        assert_is_whole(source.main)
        assert len(source.test) == 4


def test_an_npy_file_has_its_labels_in_a_column_or_beside_it():
    np.save("table.npy", np.column_stack([X, Y]))
    np.save("X_train.npy", X)
    np.save("y_train.npy", Y)
    assert_is_whole(load_source("table.npy").main)
    assert_is_whole(load_source("X_train.npy").main)


def test_arrays_in_memory():
    assert_is_whole(load_source((X.tolist(), Y.tolist())).main)
    source = load_source(((X, Y), (X[:4], Y[:4])))
    assert_is_whole(source.main)
    assert len(source.test) == 4
    with pytest.raises(InputError, match="different shapes"):
        load_source(([[1, 2], [3]], [0, 1]))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (Y * 8.0 + 2, ["2", "10"]),
        (np.eye(2)[Y], ["0", "1"]),
        (np.array(["b", "é"])[Y], ["b", "é"]),
        (Y[:, None], ["0", "1"]),
    ],
)
def test_labels_may_be_numbers_text_or_one_hot(labels, expected):
    assert load_source((X, labels)).main.labels.tolist() == expected * 20


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.where(X == 2.75, np.nan, X), "y": Y}, "NaN or infinity in row 8"),
        ({"x": X, "y": Y[:30]}, "40 examples but 30 labels"),
        ({"a": X, "b": Y}, "no array called x.*'a', 'b'"),
        ({"x": X, "y": Y.astype(object)}, "Python objects"),
        ({"x": X, "y": np.ones((40, 2))}, "row 1 is not one-hot"),
        ({"x": X, "y": np.where(Y, np.nan, 1)}, "no label in row 2"),
    ],
)
def test_an_invalid_archive_is_rejected_with_the_cause(arrays, message):
    np.savez("d.npz", **arrays)
    with pytest.raises(InputError, match=rf"d\.npz.*{message}"):
        load_source("d.npz")


def test_truncated_and_oversized_files_are_rejected():
    np.savez("d.npz", x=X, y=Y)
    np.save("d.npy", X)
    for path in (Path("d.npz"), Path("d.npy")):
        path.write_bytes(path.read_bytes()[:300])
        with pytest.raises(InputError, match="is not a whole"):
            load_source(path)
    with Path("d.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(InputError, match="limit"):
        load_source("d.npy")
