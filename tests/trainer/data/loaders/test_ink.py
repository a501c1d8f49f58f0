from pathlib import Path

import numpy as np
import pytest

from tests.support import ink
from tests.support.data_files import write_file
from trainer.data.loaders.ink import has_several_digits
from trainer.data.loaders.sources import load_source
from trainer.errors import InputError


def save_image(name, text, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    ink.render_image(text).save(name, **options)


def test_every_image_and_page_in_a_class_directory_is_an_example():
    save_image("d/ring/A.JPG", "0")
    save_image("d/ring/b.jfif", "0", format="JPEG")
    save_image("d/ring/no-suffix", "0", format="PNG")
    save_image("d/stick/c.avif", "1")
    save_image("d/stick/d.tiff", "1", save_all=True, append_images=[ink.render_image("1")])
    write_file("d/stick/e.jsonl", ink.encode_line(ink.create_strokes("1")))
    write_file("d/ring/._A.JPG", "A resource fork.")
    source = load_source("d")
    assert (source.main.labels.tolist(), source.notes, source.is_ink) == (["ring"] * 3 + ["stick"] * 4, (), True)
    assert source.main.inputs.any(axis=(1, 2)).all()


def test_whatever_is_left_out_is_reported():
    for name in ("train/ring/a.png", "train/stick/a.png", "test/ring/a.png", "valid/ring/a.png"):
        save_image(f"d/{name}", "0")
    write_file("d/train/ring/b.pdf", "%PDF-1.7")
    Path("d/train/cross").mkdir()
    source = load_source("d")
    assert (len(source.main), len(source.test)) == (2, 1)
    for name, note in zip(("b.pdf", "'cross'", "'valid'"), source.notes, strict=True):
        assert name in note


@pytest.mark.parametrize(
    "content",
    [
        "filename,label\nimages/a.png,ring\nimages\\b.png,stick\n",
        "class;image\nring;a.png\nstick;b.png\n",
        "a.png,ring\nb.png,stick\n",
        "file,shape\na.png,ring\nb.png,stick\n",
        "id,path,width,label\n1,/home/elsewhere/images/a.png,300,ring\n2,/home/elsewhere/images/b.png,300,stick\n",
    ],
)
def test_a_table_may_list_image_files(content):
    for name, text in (("a", "0"), ("b", "1")):
        save_image(f"d/images/{name}.png", text)
    source = load_source(write_file("d/labels.csv", content))
    np.testing.assert_array_equal(source.main.inputs, load_source("d/images").main.inputs)
    assert (source.main.labels.tolist(), source.is_ink) == (["ring", "stick"], True)


def test_a_listed_image_must_exist():
    save_image("a.png", "0")
    with pytest.raises(InputError, match=r"labels\.csv:3, column 'file': the image 'b\.png' does not exist"):
        load_source(write_file("labels.csv", "file,label\na.png,0\nb.png,1\n"))


def test_measurements_of_absent_images_stay_a_table():
    source = load_source(write_file("t.csv", "file,area,label\na.png,0.5,0\nb.png,1.5,1\n"))
    assert not source.is_ink
    assert "area" in source.main.columns


@pytest.mark.parametrize("image_names", [[], ["d/a.png"]])
def test_a_directory_without_classes_points_to_its_table(image_names):
    for name in image_names:
        save_image(name, "0")
    write_file("d/train.csv", "label,a\n")
    with pytest.raises(InputError, match=r"pass it: .*train\.csv"):
        load_source("d")


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(0, 0, 60, 100)], False),
        ([(0, 0, 50, 60), (45, 0, 50, 100)], False),  # A 4 in two parts.
        ([(0, 0, 60, 100), (70, 0, 110, 5)], False),  # A 5 with a detached bar.
        ([(0, 0, 100, 5), (0, 40, 100, 45)], False),  # An equals sign.
        ([(0, 0, 5, 100), (40, 0, 45, 100)], True),
        ([(0, 0, 70, 100), (65, 0, 140, 100), (0, 110, 140, 115)], True),  # Slanted and underlined.
        ([(0, 0, 60, 100), (0, 130, 60, 230)], True),
    ],
)
def test_has_several_digits(boxes, expected):
    assert has_several_digits([np.reshape(box, (2, 2)).astype(float) for box in boxes]) is expected


def test_digits_that_a_line_joins_are_several():
    underlined_ones = [(0, 0), (0, 100), (110, 100), (110, 0), (110, 100), (220, 100), (220, 0)]
    assert has_several_digits([np.array(underlined_ones, float)])
    assert not has_several_digits([np.array([(0, 0), (220, 60)], float)])


def write_drawings(*directories):
    for directory in directories:
        write_file(f"d/{directory}/a.jsonl", ink.encode_line(ink.create_strokes("1")))


@pytest.mark.parametrize(
    ("main", "other", "has_test_split"),
    [
        ("trainingSet", "testSet", True),
        ("seg_train", "seg_test", True),
        ("mnist_png/training", "mnist_png/testing", True),
        ("Train", "Val", False),
        ("test", "valid", False),
    ],
)
def test_directories_of_splits_are_not_classes(main, other, has_test_split):
    write_drawings(f"{main}/a", f"{main}/b", f"{other}/a")
    source = load_source("d")
    assert (source.main.labels.tolist(), source.test is not None) == (["a", "b"], has_test_split)


def test_a_class_may_be_called_train():
    for name in ("bus", "train"):
        save_image(f"d/{name}/a.png", "0")
    assert load_source("d").main.labels.tolist() == ["bus", "train"]


def test_two_levels_of_directories_are_reported():
    write_drawings("ann/0", "ann/1", "bob/0", "bob/1")
    assert load_source("d").notes == ("The classes are the directories directly in d, not those inside them.",)
