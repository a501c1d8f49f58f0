"""The row that chooses the active symbol set, and creates, renames, deletes, imports and exports sets."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from mnist_gui.ui.context import AppContext
from mnist_gui.ui.samples.new_set_dialog import NewSetDialog
from mnist_gui.ui.widgets.controls import create_button, create_combo_box, create_menu_button
from mnist_gui.ui.widgets.dialogs import ask_for_text
from mnist_gui.ui.widgets.file_dialogs import (
    INK_FILE_FILTER,
    create_file_name,
    get_directory_path,
    get_open_paths,
    get_save_path,
)
from mnist_gui.ui.widgets.layouts import STRETCH, create_row


class SymbolSetBar(QWidget):
    guided_session_requested = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._samples = context, context.samples
        self.combo_box = create_combo_box("Symbol set", on_activated=self._on_set_chosen)
        self.combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.combo_box.setMinimumContentsLength(7)
        self.new_button = create_button("New set…", self.create_set, "Teach it symbols of your own")
        self.draw_button = create_button("", self.guided_session_requested.emit, "Draw each class a few times")
        context.theme.bind_icon(self.draw_button, "ph.pencil-simple", "text")

        menu = QMenu(self)
        menu.addAction("&Import Samples…", self.import_files)
        menu.addAction("Import a &Directory…", self._import_directory)
        menu.addAction("Import as a &New Set…", lambda: self.import_files(as_new_set=True))
        menu.addAction("&Export Samples…", self.export_set)
        menu.addSeparator()
        self.rename_action = menu.addAction("&Rename Set…", self._rename_set)
        self.delete_action = menu.addAction("De&lete Set", self._samples.delete_set)
        menu_button = create_menu_button("Import, export, rename or delete the set", menu)
        context.theme.bind_icon(menu_button, "ph.dots-three-outline-fill")

        self.setLayout(
            create_row((self.combo_box, 2), menu_button, self.new_button, STRETCH, self.draw_button, spacing=6)
        )
        self._samples.changed.connect(self._show_sets)
        self._samples.active_set_changed.connect(self._show_sets)
        self._show_sets()

    def create_set(self) -> None:
        dialog = NewSetDialog(self._context, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(self.guided_session_requested)
        dialog.open()

    def import_files(self, *, as_new_set: bool = False) -> None:
        if paths := get_open_paths(self, "Import Samples", INK_FILE_FILTER):
            self._samples.import_files(paths, as_new_set=as_new_set)

    def export_set(self) -> None:
        symbol_set = self._samples.active_set
        name = create_file_name("samples" if symbol_set.is_digits else symbol_set.name, ".jsonl")
        if path := get_save_path(self, "Export Samples", name):
            self._samples.export_set(path)

    def _import_directory(self) -> None:
        if path := get_directory_path(self, "Import a Directory of Samples"):
            self._samples.import_files([path])

    def _rename_set(self) -> None:
        ask_for_text(self, "Rename the Symbol Set", self._samples.active_set.name, self._samples.rename_set)

    def _on_set_chosen(self) -> None:
        self._samples.activate_set(self._samples.symbol_sets[self.combo_box.currentIndex()].id)

    def _show_sets(self) -> None:
        symbol_sets, active_set = self._samples.symbol_sets, self._samples.active_set
        self.combo_box.clear()
        self.combo_box.addItems([symbol_set.name for symbol_set in symbol_sets])
        self.combo_box.setCurrentIndex(symbol_sets.index(active_set))
        self.draw_button.setText("Teach it my digits" if active_set.is_digits else "Draw examples")
        for action in (self.rename_action, self.delete_action):
            action.setEnabled(not active_set.is_digits)
