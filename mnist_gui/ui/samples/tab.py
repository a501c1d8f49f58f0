"""The Samples tab: the samples of the active symbol set, to look through, relabel and delete."""

from functools import partial

from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from mnist_gui.services.recognition import RecognitionService
from mnist_gui.services.samples import SampleCollection, load_collection
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.samples.class_list import ClassList, SampleGroup
from mnist_gui.ui.samples.set_bar import SymbolSetBar
from mnist_gui.ui.state.models import ActiveModel
from mnist_gui.ui.task_runner import LatestTask, Task
from mnist_gui.ui.widgets.actions import ActionFactory
from mnist_gui.ui.widgets.controls import create_label, create_menu_button, create_tool_button, escape_mnemonics
from mnist_gui.ui.widgets.gallery import Gallery
from mnist_gui.ui.widgets.layouts import create_column, create_row
from trainer.formatting import format_count
from trainer.label_set import REJECT_LABEL

_NO_SAMPLES_TEXT = (
    "No samples yet. Correct a symbol on the canvas, or draw examples. Samples never leave this computer."
)


class SamplesTab(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._samples = context, context.samples
        self._service = RecognitionService(context.data_directory)
        self._collection: SampleCollection | None = None
        self._gallery_keys: list[str] = []
        self._suggested_labels: dict[str, str] = {}  # By key, for the samples that look mislabeled.
        self._load_task = LatestTask(
            context.tasks.storage, self._create_load_task, self._on_loaded, self._on_load_failed
        )
        self._review_task = LatestTask(context.tasks.background, self._create_review_task, self._on_reviewed)

        self.set_bar = SymbolSetBar(context)
        self.class_list = ClassList(context)
        self.gallery = Gallery("Samples")
        self.gallery.setSelectionMode(Gallery.SelectionMode.ExtendedSelection)
        self.gallery.empty_text = "Loading…"
        self.summary = create_label(role="muted")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._relabel_menu = QMenu(self)
        self.relabel_button = create_menu_button("Relabel the selected samples", self._relabel_menu)
        context.theme.bind_icon(self.relabel_button, "ph.tag")
        factory = ActionFactory(context.theme, self)
        self.delete_action = factory.create_action("Delete the selected samples", self.delete_selected, (), "ph.trash")
        footer = create_row((self.summary, 1), self.relabel_button, create_tool_button(self.delete_action), spacing=2)
        body = create_row((self.class_list, 2), (create_column((self.gallery, 1), footer, spacing=6), 5), spacing=10)
        self.class_list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(create_column(self.set_bar, (body, 1)))

        self.class_list.filter_changed.connect(self._fill_gallery)
        self.gallery.selectionModel().selectionChanged.connect(self._update_edit_buttons)
        self._relabel_menu.aboutToShow.connect(self._fill_relabel_menu)
        self._samples.changed.connect(self._load_task.request_run)
        self._samples.active_set_changed.connect(self._on_active_set_changed)
        self._update_edit_buttons()

    @property
    def selected_keys(self) -> list[str]:
        return [self._gallery_keys[index.row()] for index in self.gallery.selectedIndexes()]

    @property
    def has_key_focus(self) -> bool:
        """Whether Delete and the label keys apply to the selected samples, and not to the canvas."""
        return self.gallery.hasFocus() and bool(self.selected_keys)

    def relabel_selected(self, label: str) -> None:
        self._samples.relabel_samples(self.selected_keys, label)

    def delete_selected(self) -> None:
        self._samples.delete_samples(self.selected_keys)

    def showEvent(self, _: QShowEvent) -> None:
        self._load_task.request_run()

    def _on_active_set_changed(self) -> None:
        self.gallery.clearSelection()
        self._load_task.request_run()

    def _create_load_task(self) -> Task[SampleCollection] | None:
        return partial(load_collection, self._samples.store, self._samples.active_set) if self.isVisible() else None

    def _create_review_task(self) -> Task[dict[str, str]] | None:
        """Finding mislabeled samples needs a model, so the samples are shown first."""
        set_id = self._samples.active_set.id
        entry = self._context.models.selections.get(set_id)
        if not (entry and self._collection and self._collection.keys):
            return None
        return partial(self._service.find_mislabeled_samples, ActiveModel(entry).file, set_id)

    def _on_loaded(self, collection: SampleCollection) -> None:
        previous = self._collection
        unchanged = set(zip(previous.keys, previous.labels, strict=True)) if previous else set()
        unchanged &= set(zip(collection.keys, collection.labels, strict=True))
        self._suggested_labels = {
            key: self._suggested_labels[key] for key, _ in unchanged if key in self._suggested_labels
        }
        self._collection = collection
        self._show_collection()
        self._review_task.discard_result()
        self._review_task.request_run()

    def _on_reviewed(self, suggested_labels: dict[str, str]) -> None:
        if suggested_labels != self._suggested_labels:
            self._suggested_labels = suggested_labels
            self._show_collection()

    def _show_collection(self) -> None:
        if collection := self._collection:
            count = len(self._suggested_labels)
            note = f"; {count:,} in orange look{'s' if count == 1 else ''} mislabeled" if count else ""
            self.summary.setText(format_count(len(collection.keys), "sample") + note if collection.keys else "")
            self.gallery.empty_text = "This class has no samples." if collection.keys else _NO_SAMPLES_TEXT
            self.class_list.set_collection(collection, count)

    def _on_load_failed(self, error: BaseException) -> None:
        self._collection, self._gallery_keys = None, []
        self.gallery.empty_text = self._context.notifier.format_error(error)
        self.gallery.set_items(self.gallery.images[:0], [])
        self.summary.clear()

    def _fill_gallery(self) -> None:
        if self._collection is None:
            return
        (_, keys, labels, glyphs), suggested_labels = self._collection, self._suggested_labels
        selected_keys = set(self.selected_keys)
        match self.class_list.current_filter:
            case SampleGroup.ALL:
                indices = list(range(len(keys)))
            case SampleGroup.MISLABELED:
                indices = [index for index, key in enumerate(keys) if key in suggested_labels]
            case chosen_label:
                indices = [index for index, label in enumerate(labels) if label == chosen_label]
        self._gallery_keys = [keys[index] for index in indices]
        captions = [_format_caption(labels[index], suggested_labels.get(keys[index])) for index in indices]
        flagged_rows = {row for row, key in enumerate(self._gallery_keys) if key in suggested_labels}
        self.gallery.set_items(glyphs[indices], captions, flagged_rows)
        selection, model = QItemSelection(), self.gallery.model()
        for row, key in enumerate(self._gallery_keys):
            if key in selected_keys:
                selection.select(model.index(row, 0), model.index(row, 0))
        self.gallery.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self._update_edit_buttons()

    def _fill_relabel_menu(self) -> None:
        self._relabel_menu.clear()
        for label in self._samples.active_set.sample_labels:
            self._relabel_menu.addAction(escape_mnemonics(label), partial(self.relabel_selected, label))

    def _update_edit_buttons(self) -> None:
        has_selection = self.gallery.selectionModel().hasSelection()
        self.relabel_button.setEnabled(has_selection)
        self.delete_action.setEnabled(has_selection)


def _format_caption(label: str, suggested_label: str | None) -> str:
    if suggested_label is None:
        return label
    return f"not {label}?" if suggested_label == REJECT_LABEL else f"{label}, or {suggested_label}?"
