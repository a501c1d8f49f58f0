"""Constructs the objects that the panels of one window share."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QUndoStack

from mnist_gui.services.workers import WorkerPool
from mnist_gui.ui.notifier import Notifier
from mnist_gui.ui.state.document import CanvasDocument
from mnist_gui.ui.state.images import ImageLoader
from mnist_gui.ui.state.models import ModelState
from mnist_gui.ui.state.recognition import RecognitionState
from mnist_gui.ui.state.samples import SampleState
from mnist_gui.ui.task_runner import TaskRunners
from mnist_gui.ui.theme import Theme


class AppContext(QObject):
    """Panels receive the whole context. Each state object receives only the parts that it depends on."""

    def __init__(self, data_directory: Path, workers: WorkerPool, parent: QObject) -> None:
        super().__init__(parent)
        self.data_directory = data_directory
        self.settings = settings = QSettings(str(data_directory / "settings.ini"), QSettings.Format.IniFormat, self)
        self.theme = Theme(settings, self)
        self.undo_stack = undo_stack = QUndoStack(self, undoLimit=200)
        self.notifier = notifier = Notifier(data_directory, self)
        self.tasks = tasks = TaskRunners(workers, notifier.report_error, self)

        self.document = document = CanvasDocument(undo_stack, self)
        self.samples = samples = SampleState(data_directory, tasks, undo_stack, notifier, settings, self)
        self.models = models = ModelState(data_directory, tasks.storage, undo_stack, notifier, samples, self)
        self.recognition = RecognitionState(
            data_directory, tasks.recognition, notifier, document, models, samples, self
        )
        self.images = ImageLoader(data_directory, tasks, notifier, document, models, self)

    def close(self) -> None:
        """Wait until the user's changes and settings have been written."""
        self.tasks.close()
        self.settings.sync()
