"""The files that can be recognized or taught: drawing files, images, and directories of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mnist_gui.storage.sample import Sample
from trainer.data.loaders.formats import FileFormat, detect_format, is_ink_file, iterate_files
from trainer.errors import InputError, format_error
from trainer.ink.drawing import Drawing, iterate_drawings
from trainer.label_set import DIGIT_LABELS, REJECT_LABEL, SYMBOL_LABELS, LabelSet, normalize_label
lazy from mnist_gui.recognition.recognizer import rasterize_sample
lazy from trainer.data.loaders.ink import has_several_digits
lazy from trainer.ink.image_decoding import DecodedImage, decode_images  # Pillow loads only for images.
lazy from trainer.ink.vectorization import trace_image

type Input = Drawing | DecodedImage | InputError

# Names for the directories of labels that a file system does not allow, or that are awkward to type.
_DIRECTORY_LABELS = {
    "not-a-digit": REJECT_LABEL,
    "plus": "+",
    "minus": "-",
    "times": "×",
    "divide": "÷",
    "slash": "/",
    "equals": "=",
    "point": ".",
    "comma": ",",
    "colon": ":",
}


def iterate_inputs(paths: Sequence[Path]) -> Iterator[tuple[str, Input]]:
    """Yield each drawing or image page with its source. An invalid file or line yields its error, and the rest follow.

    A directory stands for the drawing files and images below it, in order of name.
    """
    return ((source, item) for _, source, item in _iterate_inputs_with_paths(paths))


def load_samples(paths: Sequence[Path], labels: LabelSet | None) -> tuple[list[Sample], list[str]]:
    """Load labeled drawings and images as samples. An image's label is the name of its directory.

    Args:
        paths: Files and directories.
        labels: The valid labels, or None to accept any.

    Returns:
        The samples, and an error message for each input that cannot be one.
    """
    samples, errors = [], []
    for path, source, item in _iterate_inputs_with_paths(paths):
        try:
            if isinstance(item, InputError):
                raise item
            if isinstance(item, Drawing):
                # Only a drawing file that was found in a directory can take its label from that.
                label = item.label or (None if path in paths else _get_directory_label(path, labels))
                samples.append(_convert_drawing(item, _validate_label(label, labels, source, 'a "label"'), source))
            else:
                requirement = "to be in a directory named after its label"
                label = _validate_label(_get_directory_label(path, labels), labels, source, requirement)
                samples.append(_convert_drawing(trace_image(item), label, source))
        except InputError as error:
            errors.append(str(error))
    return samples, errors


def create_sample(drawing: Drawing, label: str) -> Sample:
    """Return a whole drawing as one sample, with the glyph that recognizing it would give."""
    is_custom = label not in SYMBOL_LABELS  # The dots of a custom symbol, such as eyes, are part of it.
    return Sample.from_drawing(drawing, label, rasterize_sample(drawing, keep_specks=is_custom))


def _iterate_inputs_with_paths(paths: Sequence[Path]) -> Iterator[tuple[Path, str, Input]]:
    for root in paths:
        try:
            file_paths = list(filter(is_ink_file, iterate_files(root))) if root.is_dir() else [root]
        except OSError as error:
            yield root, str(root), InputError(format_error(error))
            continue
        if not file_paths:
            yield root, str(root), InputError(f"{root} holds no drawing files or images.")
        for path in file_paths:
            try:
                yield from ((path, source, item) for source, item in _iterate_file(path))
            except (InputError, OSError) as error:
                yield path, str(path), InputError(format_error(error))


def _iterate_file(path: Path) -> Iterator[tuple[str, Input]]:
    match file_format := detect_format(path):
        case FileFormat.DRAWINGS:
            return iterate_drawings(path)
        case FileFormat.IMAGE:
            return ((image.source, image) for image in decode_images(path))
        case _:
            raise InputError(
                f"{path} is {file_format.value}, not a drawing file or an image; `mnist-train predict` takes datasets."
            )


def _get_directory_label(path: Path, labels: LabelSet | None) -> str:
    name = normalize_label(path.absolute().parent.name)
    if labels is None or name in labels:
        return name
    return _DIRECTORY_LABELS.get(name.lower(), name)


def _validate_label(label: str | None, labels: LabelSet | None, source: str, requirement: str) -> str:
    """Return `label` as `labels` spells it."""
    if labels is None:
        if label:
            return label
        raise InputError(f"{source} needs {requirement}.")
    if label is None or label not in labels:
        advice = f", not {label!r}; `--set NAME` teaches a custom symbol set" if label else ""
        raise InputError(f"{source} needs {requirement} (one of {' '.join(labels)}){advice}.")
    return labels.names[labels.get_index(label)]


def _convert_drawing(drawing: Drawing, label: str, source: str) -> Sample:
    if not drawing.strokes:
        raise InputError(f"{source} has no ink.")
    if drawing.is_traced and label in DIGIT_LABELS and drawing.glyph is None and has_several_digits(drawing.strokes):
        raise InputError(f"{source} holds more than one digit.")
    return create_sample(drawing, label)
