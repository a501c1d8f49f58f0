"""Generated pages and photos for the tests of image recognition."""

import io

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from trainer.ink.image_decoding import decode_images

SUPERSAMPLING = 3


def encode_image(image, file_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def decode_image(source, name=None):
    (image,) = decode_images(source, name)
    return image


def draw_strokes(page, strokes, color="navy", pen_width=4):
    """Return an RGB copy of `page` with `strokes` on it, in translucent ink."""
    layer = Image.new("RGB", (page.width * SUPERSAMPLING, page.height * SUPERSAMPLING), "white")
    canvas, radius = ImageDraw.Draw(layer), pen_width * SUPERSAMPLING / 2
    for stroke in strokes:
        points = np.asarray(stroke, float) * SUPERSAMPLING
        canvas.line(points.ravel().tolist(), color, round(2 * radius))
        for point in points.tolist():
            canvas.circle(point, radius, color)
    return ImageChops.multiply(page.convert("RGB"), layer.reduce(SUPERSAMPLING))


def create_page(strokes=(), size=(640, 360), **pen):
    return draw_strokes(Image.new("RGB", size, "ivory"), strokes, **pen)


def create_ruling(size, spacing, *, is_grid=False, slope=0.02, sag=0):
    """Return lines across a page of `size`. They sag by `sag` pixels in the middle, as on a curled page."""
    width, height = size
    x = np.linspace(0, width, 20)
    curve = slope * x + sag * np.sin(np.pi * x / width)
    lines = [np.column_stack([x, y + curve]) for y in range(-spacing // 2, height, spacing)]
    if is_grid:
        lines += [[(left, 0), (left - slope * height, height)] for left in range(spacing // 3, width, spacing)]
    return lines


def create_rectangle(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def create_texture(size, seed=0, grain=3):
    """Return a mottled surface, such as cloth or stone."""
    width, height = size
    noise = np.random.default_rng(seed).integers(20, 200, (height // grain, width // grain, 3), np.uint8)
    return Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC)


def simulate_photo(image, *, shadow=None, seed=0):
    """Add blur, uneven light, sensor noise and JPEG artifacts. `shadow` is the polygon of a hard shadow."""
    light = Image.new("L", image.size, 255)
    if shadow:
        ImageDraw.Draw(light).polygon(shadow, 115)
    gain = np.asarray(light.filter(ImageFilter.GaussianBlur(1.5))) / 255 * np.linspace(0.55, 0.95, image.width)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))) * gain[..., None]
    pixels += np.random.default_rng(seed).normal(0, 3, pixels.shape)
    photo = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    return Image.open(io.BytesIO(encode_image(photo, "JPEG", quality=70)))
