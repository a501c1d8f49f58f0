"""Writes the input files of the benchmarks. Each function returns the path that it is given."""

import gzip
import itertools
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.synthetic_ink import SYMBOL_HEIGHT, create_strokes
from trainer.data.loaders.bundled import load_bundled_source
from trainer.ink.drawing import Drawing, encode_drawing_line, encode_strokes


def write_drawings(path: Path, drawings: Iterable[Drawing]) -> Path:
    """Write a drawing file."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(encode_drawing_line(drawing.label, encode_strokes(drawing.strokes)) for drawing in drawings)
    return path


def write_repeated_lines(path: Path, source_paths: Sequence[Path], line_count: int) -> Path:
    """Write `line_count` lines, cycling through the shuffled lines of the gzipped drawing files `source_paths`."""
    lines = [line for source in source_paths for line in gzip.decompress(source.read_bytes()).splitlines()]
    np.random.default_rng(0).shuffle(lines)
    with path.open("wb") as file:
        file.writelines(line + b"\n" for line in itertools.islice(itertools.cycle(lines), line_count))
    return path


def write_mnist_idx(directory: Path, row_count: int) -> Path:
    """Write `row_count` training images of MNIST, repeated as needed, and their labels as IDX files."""
    for name, array in zip(("images-idx3", "labels-idx1"), _load_mnist(row_count), strict=True):
        header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        (directory / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    return directory


def write_mnist_csv(path: Path, row_count: int) -> Path:
    """Write `row_count` training images of MNIST as a table with the columns `label,pixel0,...,pixel783`."""
    images, labels = _load_mnist(row_count)
    table = np.column_stack([labels, images.reshape(row_count, -1)])
    header = ",".join(["label", *(f"pixel{index}" for index in range(images[0].size))])
    np.savetxt(path, table, "%d", ",", header=header, comments="")
    return path


def write_photo(path: Path, pixel_count: int) -> Path:
    """Write a noisy 4:3 image of about `pixel_count` pixels that shows `427`."""
    height = round((pixel_count * 3 / 4) ** 0.5)
    image = Image.effect_noise((height * 4 // 3, height), 8).point(lambda level: level + 90).convert("RGB")
    for stroke in create_strokes("427", np.random.default_rng(0)):
        points = (stroke / SYMBOL_HEIGHT + 1) * height / 3
        ImageDraw.Draw(image).line(points.ravel().tolist(), "navy", height // 75, joint="curve")
    image.save(path, quality=90)
    return path


def _load_mnist(row_count: int) -> tuple[np.ndarray, np.ndarray]:
    examples = load_bundled_source("mnist").main
    indices = np.arange(row_count) % len(examples.inputs)
    return examples.inputs[indices], examples.labels[indices].astype(np.uint8)
