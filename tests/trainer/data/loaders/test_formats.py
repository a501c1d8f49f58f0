import gzip
import io
import pickle
import zipfile

import pytest

from tests.support.data_files import write_file
from trainer.data.loaders.formats import FileFormat, detect_format, iterate_files
from trainer.errors import InputError


def encode_zip(member_name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member_name, "a,b\n")
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", b"%PDF-1.7\n%\xe2\xe3", "a PDF document.*export its pages"),
        ("scan.csv", b"%PDF-1.7\n%\xe2\xe3", "a PDF document"),
        ("train.csv.zip", encode_zip("train.csv"), "a ZIP archive.*extract it"),
        ("notes.docx", encode_zip("[Content_Types].xml"), "an office document"),
        ("mnist.pkl.gz", gzip.compress(pickle.dumps([1])), "a Python pickle.*CSV or NPZ"),
        ("train.parquet", b"PAR1\x15\x04", "a Parquet file"),
        ("train.csv", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("train.csv", b"\n<!DOCTYPE html>\n<html>", "a web page"),
        ("seven.svg", b'<?xml version="1.0"?>\n<svg>', "an SVG image.*PNG"),
        ("blob", b"\1\2\0\3", "unknown format; expected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_file_is_named_with_a_remedy(name, content, message):
    with pytest.raises(InputError, match=f"{name} is .*{message}"):
        detect_format(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("strokes.txt", b'{"strokes": []}', FileFormat.DRAWINGS),
        ("photo", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", FileFormat.IMAGE),
        ("digits.bin", gzip.compress(b"\0\0\x08\x03"), FileFormat.IDX),
        ("health", b"BMI,label\n", FileFormat.TEXT),
        ("codes.csv", b"PK,label\n", FileFormat.TEXT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_decides_the_format(name, content, expected):
    assert detect_format(write_file(name, content)) is expected


def test_iterate_files_skips_system_files(tmp_path):
    for name in ("b/2", "a/1", "a/._1", "a/Thumbs.db", ".DS_Store", "__MACOSX/a/1", "c"):
        write_file(f"d/{name}", "")
    assert [path.name for path in iterate_files(tmp_path / "d")] == ["1", "2", "c"]
    assert [path.name for path in iterate_files(tmp_path / "d", max_depth=1)] == ["c"]
