import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as array_strategies

from tests.support.data_files import encode_idx, format_csv, write_file
from trainer.data.loaders.idx import read_idx_array
from trainer.data.loaders.sources import load_source
from trainer.data.options import LoadOptions
from trainer.errors import InputError

IMAGES = np.arange(10 * 36).astype(np.uint8).reshape(10, 6, 6)
LABELS = np.arange(10, dtype=np.uint8) % 3


def write_splits(image_pattern, label_pattern, labels=LABELS, compress=lambda content: content):
    for split, count in (("train", 10), ("test", 4)):
        write_file(image_pattern.format(split), compress(encode_idx(IMAGES[:count])))
        write_file(label_pattern.format(split), compress(encode_idx(labels[:count])))


def assert_has_both_splits(source):
    np.testing.assert_array_equal(source.main.inputs, IMAGES)
    assert (source.main.labels.tolist(), len(source.test.labels)) == (list("0120120120"), 4)


@given(
    array_strategies.arrays(st.sampled_from([">u1", ">i2", ">f4"]), array_strategies.array_shapes(max_dims=3)),
    st.booleans(),
)
def test_an_idx_file_round_trips(array, is_gzipped):
    path = write_file("a-idx3-ubyte", gzip.compress(encode_idx(array)) if is_gzipped else encode_idx(array))
    np.testing.assert_array_equal(read_idx_array(path), array)


@given(st.sampled_from([b"", b"\0\0\x08\x01", b"\0\0\x08\x03\0\0\0\x02"]), st.binary(max_size=20))
def test_any_bytes_are_idx_or_are_rejected_by_name(head, body):
    path = write_file("a-idx3-ubyte", head + body)
    try:
        is_handled = len(encode_idx(read_idx_array(path))) == len(head + body)
    except InputError as error:
        is_handled = path.name in str(error)
    assert is_handled


@pytest.mark.parametrize(
    ("image_pattern", "label_pattern"),
    [
        ("d/{}-images.idx3-ubyte", "d/{}-labels-idx1-ubyte.gz"),
        ("d/MNIST/raw/{}-images-idx3-ubyte", "d/MNIST/raw/{}-labels-idx1-ubyte"),
        ("d/{0}-images-idx3-ubyte/{0}-images-idx3-ubyte", "d/{0}-labels-idx1-ubyte/{0}-labels-idx1-ubyte"),
    ],
)
def test_a_directory_in_each_usual_layout(image_pattern, label_pattern):
    write_splits(image_pattern, label_pattern)
    write_splits(image_pattern + ".gz", label_pattern.removesuffix(".gz") + ".gz", compress=gzip.compress)
    image_path = Path(image_pattern.format("train"))
    write_file(image_path.with_name(f"._{image_path.name}"), b"\0\5\x16\7")
    assert_has_both_splits(load_source("d"))


def test_qmnist_has_its_class_in_the_first_of_eight_columns():
    labels = np.column_stack([LABELS, np.full((10, 7), 326)]).astype(">i4")
    write_splits("qmnist-{}-images-idx3-ubyte.gz", "qmnist-{}-labels-idx2-int.gz", labels, gzip.compress)
    assert_has_both_splits(load_source("."))


@pytest.mark.parametrize(
    ("prefix", "transpose", "is_transposed"),
    [("emnist-digits", None, True), ("emnist-digits", False, False), ("mine", True, True), ("mine", None, False)],
)
def test_transposition_follows_the_file_name_or_the_option(prefix, transpose, is_transposed):
    write_splits(f"d/{prefix}-{{}}-images-idx3-ubyte", f"d/{prefix}-{{}}-labels-idx1-ubyte")
    table = write_file(f"{prefix}-train.csv", format_csv(np.column_stack([LABELS, IMAGES.reshape(10, -1)])))
    expected = IMAGES.transpose(0, 2, 1) if is_transposed else IMAGES
    options = LoadOptions(transpose=transpose, label_column="first")
    np.testing.assert_array_equal(load_source("d", options).test.inputs, expected[:4])
    np.testing.assert_array_equal(load_source(table, options).main.inputs.reshape(-1, 6, 6), expected)


def test_invalid_directories_are_rejected_with_the_cause():
    write_splits("d/MNIST/raw/{}-images-idx3-ubyte", "d/MNIST/raw/{}-labels-idx1-ubyte")
    with pytest.raises(InputError, match="holds labels; pass the image file"):
        load_source("d/MNIST/raw/train-labels-idx1-ubyte")
    write_file("d/MNIST/raw/train-images-idx3-ubyte", encode_idx(IMAGES[:9]))
    with pytest.raises(InputError, match="train-images-idx3-ubyte has 9 examples but 10 labels"):
        load_source("d")
    write_splits("d/KMNIST/raw/{}-images-idx3-ubyte", "d/KMNIST/raw/{}-labels-idx1-ubyte")
    with pytest.raises(InputError, match=r"KMNIST.*pass one image file or subdirectory"):
        load_source("d")
