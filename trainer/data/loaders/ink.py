"""Drawings and image files as data. Each becomes one glyph, as it would on the canvas."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trainer import limits
from trainer.arrays import Array, Stroke, Strokes
from trainer.data.examples import DataSource, Examples, convert_labels
from trainer.data.loaders.formats import SPREADSHEET_SUFFIXES, is_ink_file, iterate_files
from trainer.data.preprocessing import InputSchema
from trainer.errors import InputError
from trainer.files import get_content_suffix
from trainer.formatting import format_count, format_names
from trainer.ink.drawing import DRAWING_SUFFIXES, Drawing, iterate_drawings
from trainer.ink.rasterization import GLYPH_SIZE, rasterize_drawing
lazy from trainer.ink.image_decoding import decode_images  # Only images need Pillow.
lazy from trainer.ink.vectorization import trace_image


@dataclass(frozen=True)
class SymbolGapConfig:
    """When strokes are several digits, in heights of the tallest stroke. Chosen on real scans and photos."""

    min_height: float = 0.55  # A shorter stroke is a part of a digit, a speck or an underline.
    min_gap: float = 0.2  # A gap this wide separates two digits, even narrow ones.
    max_overlap: float = 0.15  # Slanted digits may overlap this much, if together they exceed `max_width`.
    max_width: float = 1.2
    min_joined_width: float = 1.8  # A stroke between these widths is joined digits if it crosses its middle often.
    max_joined_width: float = 10.0
    min_crossing_count: int = 3


_GAPS = SymbolGapConfig()
_SPLIT_NAME = re.compile(r"(?:.*[-_ ])?(?P<split>train|test|val|valid|validation)(?:ing)?[-_ ]?(?:set|data|images)?")


def load_drawing_file(path: Path) -> DataSource:
    """Load a drawing file. Each drawing is one example, however many strokes it has."""
    return DataSource(rasterize_examples(_iterate_valid_drawings(path), path), is_ink=True)


def load_image_files(
    paths: Iterable[tuple[Path, str | None]], source: object, schema: InputSchema | None
) -> DataSource:
    """Load image files, each given with its label or None. Each page of a TIFF file is one example."""
    drawings = (drawing for path, label in paths for drawing in _iterate_traced_images(path, label, schema))
    return DataSource(rasterize_examples(drawings, source), is_ink=True)


def load_ink_directory(directory: Path, schema: InputSchema | None) -> DataSource:
    """Load loose files, or one subdirectory per class. Either may be inside `train` and `test` directories.

    Raises:
        InputError: There are no drawings or images, or one is invalid.
    """
    roots = _find_split_roots(directory)
    splits, notes = zip(*(_load_split(root, schema) for root in roots), strict=True)
    all_notes = [note for split_notes in notes for note in split_notes]
    siblings = [] if roots == [directory] else _list_subdirectories(roots[0].parent)
    if unused_names := [path.name for path in siblings if path not in roots]:
        all_notes.append(f"Left out these directories beside {roots[0].name}: {format_names(unused_names)}.")
    return DataSource(splits[0], splits[1] if len(splits) > 1 else None, tuple(all_notes), is_ink=True)


def rasterize_examples(drawings: Iterable[tuple[str, Drawing]], source: object) -> Examples:
    """Rasterize drawings, each given with its own source. The result has labels only if all drawings have one."""
    pixels, labels, first_unlabeled = bytearray(), [], None
    for drawing_source, drawing in drawings:
        limits.check_limit(len(pixels), limits.MAX_VALUES, "values", source)
        pixels += rasterize_drawing(drawing).tobytes()
        labels.append(drawing.label)
        if drawing.label is None:
            first_unlabeled = first_unlabeled or drawing_source
    if not labels:
        raise InputError(f"{source} holds no drawings, images or IDX files.")
    glyphs = np.frombuffer(pixels, np.uint8).reshape(-1, GLYPH_SIZE, GLYPH_SIZE)
    if first_unlabeled:
        return Examples(first_unlabeled, glyphs, is_normalized=True)
    return Examples(str(source), glyphs, convert_labels(np.array(labels, object), source), is_normalized=True)


def has_several_digits(strokes: Strokes) -> bool:
    """Return whether geometry alone shows that traced strokes are several digits, side by side or in rows."""
    max_height = max((float(np.ptp(stroke[:, 1])) for stroke in strokes), default=0)
    if not max_height:
        return False
    tall_strokes = [stroke / max_height for stroke in strokes if np.ptp(stroke[:, 1]) >= _GAPS.min_height * max_height]
    starts = np.array([stroke.min(axis=0) for stroke in tall_strokes])
    ends = np.array([stroke.max(axis=0) for stroke in tall_strokes])
    widths = (ends - starts)[:, 0]
    is_wide = ends[:, 0].max() - starts[:, 0].min() > _GAPS.max_width
    if _measure_widest_gap(starts[:, 0], ends[:, 0]) > (-_GAPS.max_overlap if is_wide else _GAPS.min_gap):
        return True
    if widths.max() > _GAPS.min_joined_width:  # Either digits that a line joins, or a bar of `-` or `=`.
        crossing_count = _count_middle_crossings(tall_strokes[int(widths.argmax())])
        return bool(widths.max() < _GAPS.max_joined_width and crossing_count >= _GAPS.min_crossing_count)
    return _measure_widest_gap(starts[:, 1], ends[:, 1]) > _GAPS.min_gap


def _count_middle_crossings(stroke: Stroke) -> int:
    """Return at how many separate x positions a stroke crosses the horizontal line through its center."""
    is_above = stroke[:, 1] < (stroke[:, 1].min() + stroke[:, 1].max()) / 2
    positions = np.sort(((stroke[:-1, 0] + stroke[1:, 0]) / 2)[is_above[:-1] != is_above[1:]])
    return 1 + int((np.diff(positions) > _GAPS.min_gap).sum())


def _measure_widest_gap(starts: Array, ends: Array) -> float:
    """Return the widest gap between intervals. It is negative if they all overlap."""
    order = np.argsort(starts)
    return float((starts[order][1:] - np.maximum.accumulate(ends[order])[:-1]).max(initial=-np.inf))


def _find_split_roots(directory: Path) -> list[Path]:
    """Return the directories of the main split and the test split, or else only the directory of the classes."""
    subdirectories = _list_subdirectories(directory)
    paths_by_split: dict[str, Path] = {}
    for path in sorted(subdirectories, key=lambda path: len(path.name)):
        if match := _SPLIT_NAME.fullmatch(path.name.lower()):
            paths_by_split.setdefault(match["split"], path)
    roots = [paths_by_split[split] for split in ("train", "test") if split in paths_by_split]
    has_only_splits = len(paths_by_split) == len(subdirectories)
    if roots and (has_only_splits or ("train" in paths_by_split and not _holds_one_class(roots[0]))):
        return roots
    if len(subdirectories) == 1 and not any(map(is_ink_file, iterate_files(directory, max_depth=1))):
        inner_roots = _find_split_roots(subdirectories[0])  # An archive often extracts into a directory of its name.
        if inner_roots != subdirectories:
            return inner_roots
    return [directory]


def _holds_one_class(directory: Path) -> bool:
    """Return whether a directory has only loose images, as a class called `train` among other vehicles has."""
    suffixes = map(get_content_suffix, iterate_files(directory, max_depth=1))
    return not _list_subdirectories(directory) and set(suffixes).isdisjoint(DRAWING_SUFFIXES)


def _describe_file_layout(root: Path, paths: list[Path], schema: InputSchema | None) -> list[str]:
    """Return a note if the order of predictions, or the directory level that names the classes, may be unexpected."""
    if schema and not schema.requires_labels:
        names = [str(path.relative_to(root)) for path in paths]
        padded_names = [re.sub(r"\d+", lambda match: match[0].zfill(20), name) for name in names]
        is_numeric_order = padded_names == sorted(padded_names)
        return [] if is_numeric_order else [f"The files are in alphabetical order: {format_names(names)}."]
    if paths and all(len(path.relative_to(root).parts) > 2 for path in paths):
        return [f"The classes are the directories directly in {root}, not those inside them."]
    return []


def _load_split(root: Path, schema: InputSchema | None) -> tuple[Examples, list[str]]:
    ink_paths: dict[Path, str | None] = {}
    other_paths = []
    for path in iterate_files(root):
        *parents, _ = path.relative_to(root).parts
        if is_ink_file(path):
            ink_paths[path] = parents[0] if parents else None
        else:
            other_paths.append(path)

    tables = [path for path in other_paths if get_content_suffix(path) in (".csv", ".tsv", *SPREADSHEET_SUFFIXES)]
    has_unlabeled_images = any(
        label is None and get_content_suffix(path) not in DRAWING_SUFFIXES for path, label in ink_paths.items()
    )
    if tables and (not ink_paths or (has_unlabeled_images and (schema is None or schema.requires_labels))):
        raise InputError(f"{root} has no directory for each class; to load a table, pass it: {tables[0]}.")
    notes = _describe_file_layout(root, list(ink_paths), schema)
    if other_paths:
        names = format_names([str(path.relative_to(root)) for path in other_paths])
        notes.append(f"Left out {format_count(len(other_paths), 'file')} of other kinds in {root}: {names}.")
    class_names = set(ink_paths.values())
    if empty_names := [path.name for path in _list_subdirectories(root) if path.name not in class_names]:
        notes.append(f"Left out these classes in {root}, which have no examples: {format_names(empty_names)}.")
    drawings = (
        drawing
        for path, label in ink_paths.items()
        for drawing in (
            _iterate_valid_drawings(path, label)
            if get_content_suffix(path) in DRAWING_SUFFIXES
            else _iterate_traced_images(path, label, schema)
        )
    )
    return rasterize_examples(drawings, root), notes


def _list_subdirectories(directory: Path) -> list[Path]:
    return sorted(path for path in directory.iterdir() if not path.name.startswith((".", "__")) and path.is_dir())


def _iterate_valid_drawings(path: Path, default_label: str | None = None) -> Iterator[tuple[str, Drawing]]:
    for source, drawing in iterate_drawings(path):
        if isinstance(drawing, InputError):
            raise drawing
        yield source, drawing if drawing.label else replace(drawing, label=default_label)


def _iterate_traced_images(path: Path, label: str | None, schema: InputSchema | None) -> Iterator[tuple[str, Drawing]]:
    # A custom symbol may consist of separate parts, so only a model of digits rejects them.
    expects_one_digit = schema is not None and schema.labels.is_numeric and not schema.requires_labels
    for image in decode_images(path):
        drawing = trace_image(image)
        if expects_one_digit and drawing.glyph is None and has_several_digits(drawing.strokes):
            raise InputError(
                f"{image.source} shows several digits, and predict gives one label per image; "
                "use `mnist-gui read` for whole numbers."
            )
        yield image.source, replace(drawing, label=label)
