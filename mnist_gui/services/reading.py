"""Recognition of many inputs, in batches of bounded size, for `mnist-gui read`."""

from collections.abc import Iterable, Iterator

from mnist_gui.recognition.recognizer import Recognizer
from mnist_gui.recognition.result import RecognitionResult
from trainer.errors import InputError
from trainer.ink.drawing import Drawing
lazy from mnist_gui.recognition.images import extract_writing
lazy from trainer.ink.image_decoding import DecodedImage

_BATCH_POINT_COUNT = 50_000  # A batch ends at either limit, so that memory does not grow with the input.
_BATCH_DRAWING_COUNT = 512


def recognize_inputs(
    recognizer: Recognizer, inputs: Iterable[tuple[str, Drawing | DecodedImage | InputError]], *, single: bool = False
) -> Iterator[tuple[str, RecognitionResult | InputError]]:
    """Yield the source and the result of each input, in order. An input that is an error is passed through.

    With `single`, each input is known to hold one symbol.
    """
    sources: list[str] = []
    drawings: list[Drawing] = []
    point_count = 0

    def flush_batch() -> Iterator[tuple[str, RecognitionResult]]:
        nonlocal point_count
        if drawings:
            yield from zip(sources, recognizer.recognize_drawings(drawings, single=single), strict=True)
        sources.clear()
        drawings.clear()
        point_count = 0

    for source, item in inputs:
        if isinstance(item, InputError):
            yield from flush_batch()
            yield source, item
            continue
        drawing = item if isinstance(item, Drawing) else extract_writing(recognizer, item)
        sources.append(source)
        drawings.append(drawing)
        point_count += sum(map(len, drawing.strokes))
        # An image is slow enough that its result should not wait for the next one.
        if drawing.is_traced or point_count >= _BATCH_POINT_COUNT or len(drawings) >= _BATCH_DRAWING_COUNT:
            yield from flush_batch()
    yield from flush_batch()
