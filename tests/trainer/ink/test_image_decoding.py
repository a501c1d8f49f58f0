import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from tests.support.images import decode_image, encode_image
from tests.support.ink import render_image
from trainer.errors import InputError
from trainer.ink.image_decoding import decode_images, is_image_file

FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"]
IMAGE = render_image("7")


def assert_similar(pixels, image):
    assert pixels.shape == (image.height, image.width, 3)
    assert abs(pixels - np.asarray(image.convert("RGB"), float)).mean() < 2


@pytest.mark.parametrize("file_format", FORMATS)
def test_formats_are_detected_by_content(tmp_path, file_format):
    path = tmp_path / "données.jsonl"
    path.write_bytes(encode_image(IMAGE, file_format))
    assert is_image_file(path)
    decoded = decode_image(path)
    assert (decoded.source, decoded.scale) == (str(path), 1)
    assert_similar(decoded.pixels, IMAGE)


@pytest.mark.parametrize("content", [b"", b'{"strokes": []}', b"BMI,age,label\n21.5,30,a\n"])
def test_other_files_are_not_images(tmp_path, content):
    path = tmp_path / "table.png"
    path.write_bytes(content)
    assert not is_image_file(path)
    with pytest.raises(InputError, match=r"table\.png is not a complete"):
        decode_image(path)


def test_missing_file_raises_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        decode_image(tmp_path / "missing.png")


def test_each_tiff_page_is_an_image():
    pages = [IMAGE, render_image("12", mode="L"), render_image("345")]
    content = encode_image(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    decoded = list(decode_images(content, "scan.tif"))
    assert [image.source for image in decoded] == ["scan.tif:1", "scan.tif:2", "scan.tif:3"]
    for image, page in zip(decoded, pages, strict=True):
        assert_similar(image.pixels, page)


def test_animation_gives_its_first_frame():
    content = encode_image(IMAGE, "GIF", save_all=True, append_images=[render_image("1")])
    assert_similar(decode_image(content).pixels, IMAGE)


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_orientation_is_applied_once(file_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = encode_image(IMAGE.transpose(Image.Transpose.ROTATE_90), file_format, exif=exif.tobytes())
    assert_similar(decode_image(content).pixels, IMAGE)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK"])
def test_pillow_modes(mode):
    image = IMAGE.convert(mode)
    assert_similar(decode_image(image).pixels, image)


def test_pillow_image_is_not_modified():
    image = IMAGE.copy()
    image.getexif()[ExifTags.Base.Orientation] = 6
    assert decode_image(image).pixels.shape == (IMAGE.width, IMAGE.height, 3)
    assert (image.size, image.getexif()[ExifTags.Base.Orientation]) == (IMAGE.size, 6)


@pytest.mark.parametrize(("dtype", "maximum"), [("u1", 255), ("i8", 255), ("u2", 65535), ("f4", 1), ("f8", 255)])
@pytest.mark.parametrize("channel_count", [1, 3])
def test_arrays_of_any_range(dtype, maximum, channel_count):
    array = (np.asarray(IMAGE)[..., :channel_count] / 255 * maximum).astype(dtype)
    assert_similar(decode_image(array).pixels, IMAGE)


def test_sixteen_bit_file():
    image = Image.fromarray(np.asarray(IMAGE.convert("L")).astype(np.uint16) * 257)
    assert_similar(decode_image(encode_image(image)).pixels, IMAGE)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(9), "shape"),
        (np.zeros((0, 4)), "shape"),
        (np.zeros((9, 9, 5)), "shape"),
        (np.full((9, 9), np.nan), "NaN"),
    ],
)
def test_invalid_array_is_refused(array, message):
    with pytest.raises(InputError, match=message):
        decode_image(array)


@pytest.mark.parametrize(("color", "expected_background"), [("black", 255), ("navy", 255), ("white", 0)])
def test_transparent_background_contrasts_with_the_ink(color, expected_background):
    image = Image.new("RGBA", IMAGE.size, color)
    image.putalpha(ImageOps.invert(IMAGE.convert("L")))
    assert (decode_image(image).pixels[0, 0] == expected_background).all()


@pytest.mark.parametrize("file_format", ["JPEG", "BMP"])
def test_large_image_is_downsampled(file_format):
    decoded = decode_image(encode_image(Image.new("L", (4000, 3000), "white"), file_format))
    assert (decoded.pixels.shape, decoded.scale) == ((1500, 2000, 3), 2)


@given(st.floats(0, 0.8), st.sampled_from(FORMATS))
def test_truncated_file_is_refused_by_name(fraction, file_format):
    content = encode_image(IMAGE, file_format)
    with pytest.raises(InputError, match="upload is not a complete"):
        decode_image(content[: int(fraction * len(content))], "upload")


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_oversized_image_is_refused_from_its_header(side):
    png = bytearray(encode_image(Image.new("L", (1, 1))))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InputError, match="limit of 120,000,000 pixels"):
        decode_image(bytes(png))
