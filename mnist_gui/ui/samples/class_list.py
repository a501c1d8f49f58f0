"""The classes of the active symbol set. Choosing one filters the samples; a custom set's classes can be edited."""

from collections import Counter
from enum import Enum
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from mnist_gui.services.samples import SampleCollection
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.widgets.controls import create_menu_button, escape_mnemonics
from mnist_gui.ui.widgets.dialogs import ask_for_text
from mnist_gui.ui.widgets.layouts import create_column, create_row
from trainer.label_set import REJECT_LABEL


class SampleGroup(Enum):
    """The filters that are not a class."""

    ALL = "All"
    MISLABELED = "Uncertain"


type SampleFilter = SampleGroup | str


class ClassList(QWidget):
    filter_changed = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._samples = context.samples
        self._filters: list[SampleFilter] = [SampleGroup.ALL]  # One for each row.
        self.view = QTreeWidget(columnCount=2)
        self.view.setAccessibleName("Classes, and their sample counts")
        self.view.setHeaderHidden(True)
        self.view.setRootIsDecorated(False)
        self.view.setUniformRowHeights(True)
        self.view.header().setStretchLastSection(False)
        self.view.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.view.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.name_field = QLineEdit(placeholderText="Add a class")
        self.name_field.setAccessibleName("Name of a class to add")
        self.menu = QMenu(self)
        self.menu_button = create_menu_button("Rename, merge or remove the selected class", self.menu)
        context.theme.bind_icon(self.menu_button, "ph.dots-three-outline-fill")
        self.setLayout(
            create_column((self.view, 1), create_row(self.name_field, self.menu_button, spacing=2), spacing=6)
        )

        self.view.currentItemChanged.connect(self._on_current_item_changed)
        self.view.itemDoubleClicked.connect(self._rename_class)
        self.view.customContextMenuRequested.connect(self._on_context_menu_requested)
        self.name_field.returnPressed.connect(self._add_class)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._samples.active_set_changed.connect(self._update_editor_visibility)
        self._update_editor_visibility()

    @property
    def current_filter(self) -> SampleFilter:
        return self._filters[max(self.view.currentIndex().row(), 0)]

    def set_collection(self, collection: SampleCollection, mislabeled_count: int) -> None:
        """List the classes with their sample counts, and keep the current filter if it still exists."""
        previous, symbol_set = self.current_filter, collection.symbol_set
        counts: dict[SampleFilter, int] = {SampleGroup.ALL: len(collection.keys)}
        if mislabeled_count:
            counts[SampleGroup.MISLABELED] = mislabeled_count
        label_counts = Counter(collection.labels)
        counts |= {label: label_counts[label] for label in symbol_set.sample_labels}
        self._filters = list(counts)
        self.view.blockSignals(True)
        self.view.clear()
        for sample_filter, count in counts.items():
            item = QTreeWidgetItem(self.view, [_format_filter(sample_filter), f"{count:,}"])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.view.setCurrentIndex(
            self.view.model().index(self._filters.index(previous) if previous in counts else 0, 0)
        )
        self.view.blockSignals(False)
        self._on_current_item_changed()

    def _update_editor_visibility(self) -> None:
        for widget in (self.name_field, self.menu_button):
            widget.setHidden(self._samples.active_set.is_digits)

    def _get_editable_label(self) -> str | None:
        symbol_set, label = self._samples.active_set, self.current_filter
        return label if isinstance(label, str) and not symbol_set.is_digits and label in symbol_set.labels else None

    def _on_current_item_changed(self) -> None:
        self.menu_button.setEnabled(self._get_editable_label() is not None)
        self.filter_changed.emit()

    def _on_context_menu_requested(self, position: QPoint) -> None:
        if self._get_editable_label():
            self.menu.popup(self.view.viewport().mapToGlobal(position))

    def _fill_menu(self) -> None:
        self.menu.clear()
        if label := self._get_editable_label():
            self.menu.addAction("&Rename…", self._rename_class)
            self.menu.addAction("Re&move", partial(self._samples.remove_class, label))
            self.menu.addSeparator()
            for target in self._samples.active_set.labels:
                if target != label:
                    merge = partial(self._samples.merge_classes, label, target)
                    self.menu.addAction(f"Merge into “{escape_mnemonics(target)}”", merge)

    def _add_class(self) -> None:
        self._samples.add_class(self.name_field.text(), self.name_field.clear)

    def _rename_class(self) -> None:
        if label := self._get_editable_label():
            ask_for_text(self, "Rename the Class", label, partial(self._samples.rename_class, label))


def _format_filter(sample_filter: SampleFilter) -> str:
    if isinstance(sample_filter, SampleGroup):
        return sample_filter.value
    return f"{REJECT_LABEL} (not a symbol)" if sample_filter == REJECT_LABEL else sample_filter
