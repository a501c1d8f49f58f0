import msgspec
import numpy as np
import pandas as pd
import pytest

import trainer
from tests.support import ink
from tests.support.data_files import format_csv, write_file
from trainer.data.dataset import load_dataset
from trainer.data.loaders.bundled import load_mnist_validation
from trainer.data.model_inputs import load_inputs, load_labeled_inputs
from trainer.data.options import LoadOptions
from trainer.data.preprocessing import GLYPH_PREPROCESSING, Preprocessing
from trainer.errors import InputError
from trainer.label_set import DIGIT_LABELS, LabelSet
from trainer.presets import PLAIN

TABLE_MODEL = ((3,), Preprocessing(("a", "b", "c"), (0, 0, 0), (1, 1, 1)), LabelSet(("no", "yes")))
DIGIT_MODEL = ((28, 28), GLYPH_PREPROCESSING, LabelSet(DIGIT_LABELS))
ROWS = [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]


def load_rows(content, model=TABLE_MODEL, **options):
    inputs, _ = load_inputs(write_file("t.csv", content), *model, LoadOptions(**options))
    return inputs.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n",
        "C,A,B\n3.5,1.5,2.5\n6.5,4.5,5.5\n",
        "name,a,b,c,note\nAnn,1.5,2.5,3.5,inf\nBob,4.5,5.5,6.5,1.000\n",
        "a,b,c,label\n1.5,2.5,3.5,\n4.5,5.5,6.5,yes\n",
        "Title\n\na,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n",
        "0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n",
        ",0,1,2\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n",
        "1.5,2.5,3.5\n4.5,5.5,6.5\n",
        "1.5,2.5,3.5,\n4.5,5.5,6.5,\n",
        ",1.5,2.5,3.5\n,4.5,5.5,6.5\n",
        "yes,1.5,2.5,3.5\nno,4.5,5.5,6.5\n",
        "1.5,2.5,3.5,yes\n4.5,5.5,6.5,no\n",
    ],
)
def test_each_row_gives_one_input(content):
    assert load_rows(content) == ROWS


@pytest.mark.parametrize("header", ["", "a,b,c\n"])
@pytest.mark.parametrize(("row", "expected"), [("1.5,,", [1.5, 0, 0]), (",,1.5", [0, 0, 1.5]), ("NA,NA,NA", [0, 0, 0])])
def test_an_incomplete_first_row_is_data(header, row, expected):
    assert load_rows(f"{header}{row}\n{format_csv(ROWS)}") == [expected, *ROWS]


def test_a_first_row_that_may_be_column_numbers_needs_an_option():
    content = "0,1,2\n7,8,9\n"
    with pytest.raises(InputError, match=r"t\.csv:1 may be data or.*--header or --no-header"):
        load_rows(content)
    assert load_rows(content, header=True) == [[7, 8, 9]]
    assert load_rows(content, header=False) == [[0, 1, 2], [7, 8, 9]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,c\n1,2\n", "no column called 'b'"),
        ("1.5,2.5\n", "2 values per example, and the model takes 3"),
        ("1.5\n1,2,3\n4,5,6\n", r"t\.csv:1 has 1 cell"),
        ("a,b,c\n1,2,tall\n", "'tall' is not a number"),
        ("1.5,2.5,3.5,4.5\n", "one column more.*--label-column"),
    ],
)
def test_a_table_that_does_not_suit_the_model_is_rejected(content, message):
    with pytest.raises(InputError, match=message):
        load_rows(content)


def test_text_columns_are_encoded_as_in_training():
    frame = pd.DataFrame({"deck": ["A", "12", "b"] * 10, "flag": [0, 1] * 15, "kind": ["x", "y"] * 15})
    dataset = load_dataset(PLAIN, frame, options=LoadOptions(label_column="kind"))
    preprocessing = msgspec.json.decode(msgspec.json.encode(dataset.preprocessing), type=Preprocessing)
    assert preprocessing.matches_shape(dataset.input_shape)
    model = (dataset.input_shape, preprocessing, dataset.labels)
    assert load_rows("flag,deck\n1,12\n", model) == [[1, 1, 0, 0]]
    inputs, notes = load_inputs([["b", 0], ["Z", 1], [None, 1]], *model)
    assert inputs.tolist() == [[0, 0, 0, 1], [1, 0, 0, 0], [1, 0, 0, 0]]
    assert "1 value that the training data did not" in notes[-1]
    assert load_labeled_inputs(frame, *model)[0].labels.tolist() == [0, 1] * 15


def test_format_1_scaling_decodes():
    preprocessing = msgspec.json.decode('{"columns": ["a"], "shift": [2], "scale": [4]}', type=Preprocessing)
    assert load_rows("a\n10\n", ((1,), preprocessing, LabelSet(("0", "1")))) == [[2]]
    assert not preprocessing.matches_shape((2,))


def test_an_unknown_label_is_rejected_for_evaluation():
    with pytest.raises(InputError, match=r"has the label 'maybe'; expected one of.*'no', 'yes'"):
        load_labeled_inputs(write_file("t.csv", "a,b,c,label\n1,2,3,maybe\n"), *TABLE_MODEL)


@pytest.mark.parametrize("layout", ["bare", "label first", "label last", "row number", "extra columns"])
@pytest.mark.parametrize("row_count", [1, 20])
def test_pixel_tables_for_a_digit_model(digits, layout, row_count):
    images, labels = digits.inputs[:row_count], digits.labels[:row_count]
    pixels = images.reshape(-1, 784)
    rows = {
        "bare": pixels,
        "label first": np.column_stack([labels, pixels]),
        "label last": np.column_stack([pixels, labels]),
        "row number": np.column_stack([np.arange(row_count), pixels]),
        "extra columns": [
            ["writer", *(f"p{index}" for index in range(784)), "age"],
            *(["Ann", *row, 9] for row in pixels),
        ],
    }[layout]
    assert load_rows(format_csv(rows), DIGIT_MODEL) == images.tolist()


def test_arrays_for_a_digit_model(digits):
    images = digits.inputs[:2]
    for data in (
        images.reshape(2, 784),
        images[..., None],
        images[:, None],
        tuple(images),
        pd.DataFrame(images.reshape(2, -1)),
    ):
        np.testing.assert_array_equal(load_inputs(data, *DIGIT_MODEL)[0], images)
    assert load_inputs(images[0], *DIGIT_MODEL)[0].shape == (1, 28, 28)
    assert load_inputs(images[:0], *DIGIT_MODEL)[0].shape == (0, 28, 28)
    with pytest.raises(InputError, match=r"27×28 values.*takes 28×28"):
        load_inputs(images[:, 1:], *DIGIT_MODEL)


def test_a_model_without_a_polarity_names_the_option(digits):
    _, notes = load_inputs(255 - digits.inputs, (28, 28), Preprocessing(), LabelSet(DIGIT_LABELS))
    assert "--polarity dark-on-light" in notes[0]


def test_only_the_test_split_is_used(digits):
    np.savez("d.npz", x_train=digits.inputs, x_test=digits.inputs[:3])
    inputs, notes = load_inputs("d.npz", *DIGIT_MODEL)
    assert (len(inputs), notes) == (3, ("d.npz has a test split, so only that is used.",))


def test_an_image_of_several_digits_points_to_the_read_command():
    ink.render_image("427").save("number.png")
    with pytest.raises(InputError, match=r"number\.png shows several digits.*mnist-gui read"):
        load_inputs("number.png", *DIGIT_MODEL)
    custom_model = ((28, 28), GLYPH_PREPROCESSING, LabelSet(("long", "short")))
    assert len(load_inputs("number.png", *custom_model)[0]) == 1
    assert len(load_inputs(write_file("d.jsonl", ink.encode_line(ink.create_row("427"))), *DIGIT_MODEL)[0]) == 1


@pytest.mark.parametrize("identifier", ["{}", "P{}_ECOLI"])
@pytest.mark.parametrize("label_index", [1, 3])
def test_columns_left_out_of_a_table_without_names_are_left_out_again(identifier, label_index):
    rows = [[identifier.format(index), index % 7 + 0.5, index % 5 + 0.25] for index in range(40)]
    labeled_rows = [[*row[:label_index], index // 20, *row[label_index:]] for index, row in enumerate(rows)]
    path = write_file("train.csv", format_csv(labeled_rows))
    dataset = load_dataset(PLAIN, path, options=LoadOptions(label_column=str(label_index + 1)))
    model = dataset.input_shape, dataset.preprocessing, dataset.labels
    batch, _ = load_labeled_inputs(path, *model)
    assert (batch.inputs.shape, batch.labels.tolist()) == ((40, 2), [0] * 20 + [1] * 20)
    for variant in (labeled_rows, rows, [row[1:] for row in rows]):
        assert load_rows(format_csv(variant[15:25]), model) == batch.inputs[15:25].tolist()


def test_predict_logs_the_notes(caplog, digits):
    pixels = digits.inputs[:2].reshape(2, -1).astype(object)
    pixels[1, 5] = ""
    trainer.predict(trainer.load(), write_file("t.csv", format_csv(pixels)))
    assert [record.message for record in caplog.records if record.name == "trainer"] == ["Filled in 1 empty cell."]


def test_an_order_of_files_that_is_not_numeric_is_reported(tmp_path):
    for number in (2, 10):
        write_file(tmp_path / "d" / f"{number}.jsonl", ink.encode_line(ink.create_strokes("1")))
    _, notes = load_inputs(tmp_path / "d", *DIGIT_MODEL)
    assert notes == ("The files are in alphabetical order: '10.jsonl', '2.jsonl'.",)


def test_images_that_are_standardized_per_pixel_are_refused():
    images = load_mnist_validation().inputs[:200].reshape(200, -1).astype(float)
    load_inputs((images - images.mean()) / images.std(), *DIGIT_MODEL)
    with pytest.raises(InputError, match="standardizing each column"):
        load_inputs((images - images.mean(axis=0)) / np.maximum(images.std(axis=0), 1), *DIGIT_MODEL)
