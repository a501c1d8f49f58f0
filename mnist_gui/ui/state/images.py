"""Puts files, clipboard contents and data set images on the canvas."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QImage

from mnist_gui.recognition.result import Box
from mnist_gui.services.images import ImageService, OpenedInk
from mnist_gui.ui.notifier import Notifier
from mnist_gui.ui.state.document import CanvasDocument
from mnist_gui.ui.state.models import ModelState
from mnist_gui.ui.task_runner import TaskRunners
from mnist_gui.ui.widgets.painting import encode_png
from trainer.arrays import Array
from trainer.ink.drawing import Drawing


class ImageLoader(QObject):
    """Images are traced in the recognition worker, because tracing needs the model that it has loaded."""

    busy_changed = Signal(bool)

    def __init__(
        self,
        data_directory: Path,
        tasks: TaskRunners,
        notifier: Notifier,
        document: CanvasDocument,
        models: ModelState,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._tasks, self._notifier, self._document, self._models = tasks, notifier, document, models
        self._service = ImageService(data_directory)

    def open_source(self, source: Path | bytes) -> None:
        """Open an image file, a drawing file or an encoded image."""
        self.busy_changed.emit(True)
        task = partial(self._service.open_source, source, self._models.selected.file)
        self._tasks.recognition.run(task, self._on_opened, self._on_failed)

    def open_mime_data(self, content: QMimeData) -> None:
        """Open what was dropped or pasted, which `can_open` has accepted."""
        if path := _get_first_path(content):
            self.open_source(path)
        else:
            self._tasks.storage.run(partial(encode_png, QImage(content.imageData())), self.open_source)

    def open_glyph(self, pixels: Array) -> None:
        """Open an image of a data set: uint8, with ink 255 on 0."""
        self._tasks.recognition.run(partial(self._service.open_glyph, pixels), self._on_opened)

    def open_drawing(self, drawing: Drawing) -> None:
        self._on_opened(OpenedInk(drawing))

    def read_region(self, region: Box | None) -> None:
        """Read only `region` of the photo on the canvas, or with None all of it."""
        photo = self._document.page.photo
        if photo is None or photo.source is None:
            return

        def on_traced(drawing: Drawing) -> None:
            self.busy_changed.emit(False)
            if self._document.page.photo is photo:
                self._document.set_region(region, drawing)

        self.busy_changed.emit(True)
        task = partial(self._service.extract_region, photo.source, self._models.selected.file, region)
        self._tasks.recognition.run(task, on_traced, self._on_failed)

    def _on_opened(self, opened: OpenedInk) -> None:
        self.busy_changed.emit(False)
        if opened.drawing.strokes or opened.photo:
            self._document.open_drawing(opened.drawing, opened.photo)
        if not opened.drawing.strokes:
            self._notifier.show_status("No writing was found in it.")
        elif opened.has_more_inputs:
            self._notifier.show_status("This is the file’s first page or drawing. “mnist-gui read” reads them all.")
        elif opened.photo and opened.drawing.glyph is None:
            self._notifier.show_status("Drag a rectangle to read only that part.")

    def _on_failed(self, error: BaseException) -> None:
        self.busy_changed.emit(False)
        self._notifier.report_error(error)


def can_open(content: QMimeData) -> bool:
    return _get_first_path(content) is not None or content.hasImage()


def _get_first_path(content: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()), None)
