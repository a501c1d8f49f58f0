from pathlib import Path

import pytest

from mnist_gui.services.sources import iterate_inputs, load_samples
from tests.support import ink
from tests.support.data_files import write_file
from trainer.errors import InputError
from trainer.ink.drawing import Drawing
from trainer.ink.image_decoding import DecodedImage
from trainer.label_set import SYMBOL_LABELS


def save_image(name, text, **options):
    ink.render_image(text).save(write_file(name, b""), **options)
    return Path(name)


def encode_seven(**fields):
    return ink.encode_line(ink.create_strokes("7"), **fields)


def test_each_input_or_error_comes_in_order():
    paths = [
        write_file("a.jsonl", encode_seven() + "\n{oops\n" + encode_seven()),
        Path("missing.jsonl"),
        save_image("b.tiff", "1", save_all=True, append_images=[ink.render_image("2")]),
        save_image("c", "3", format="PNG"),
    ]
    assert [(source, type(item)) for source, item in iterate_inputs(paths)] == [
        ("a.jsonl:1", Drawing),
        ("a.jsonl:3", InputError),
        ("a.jsonl:4", Drawing),
        ("missing.jsonl", InputError),
        ("b.tiff:1", DecodedImage),
        ("b.tiff:2", DecodedImage),
        ("c", DecodedImage),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", "%PDF-1.7\n", "is a PDF document"),
        ("t.csv", "a,b\n1,2\n", "not a drawing file or an image"),
        ("b.png", "Not an image.", "is not a complete"),
        ("d.jsonl", '{"strokes": []}'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unsuitable_file_gives_one_error(name, content, message):
    [(_, error)] = iterate_inputs([write_file(name, content)])
    assert str(error).startswith(name)
    assert message in str(error)


def test_a_directory_is_taught_by_the_names_of_its_subdirectories():
    save_image("d/7/a.png", "7")
    save_image("d/not-a-digit/a.png", "0")
    write_file("d/1/a.jsonl", encode_seven() + encode_seven(label=2))
    write_file("d/7/._a.png", "A resource fork.")
    samples, errors = load_samples([Path("d")], SYMBOL_LABELS)
    assert ([sample.label for sample in samples], errors) == (["1", "2", "7", "?"], [])


def test_each_input_that_cannot_be_a_sample_is_named():
    paths = [
        write_file("7/a.jsonl", encode_seven() + encode_seven(label="cat") + '{"label": 7, "strokes": []}'),
        save_image("7/two.png", "77"),
        save_image("photos/a.png", "7"),
        write_file("empty/notes.txt", "").parent,
    ]
    samples, errors = load_samples(paths, SYMBOL_LABELS)
    causes = [
        'needs a "label"',
        "not 'cat'; `--set",
        "no ink",
        "more than one digit",
        "in a directory named",
        "holds no",
    ]
    assert not samples
    for cause, error in zip(causes, errors, strict=True):
        assert cause in error


def test_without_a_label_set_any_label_is_valid():
    samples, errors = load_samples([write_file("a.jsonl", encode_seven(label="😀") + encode_seven())], None)
    assert ([sample.label for sample in samples], errors) == (["😀"], ['a.jsonl:2 needs a "label".'])
