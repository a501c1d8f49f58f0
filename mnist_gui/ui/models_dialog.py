"""The list of finished models, to use, rename, export, import or delete."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.notifier import Notice
from mnist_gui.ui.state.models import DELETE_MODEL_TEXT
from mnist_gui.ui.widgets.controls import create_button, create_label
from mnist_gui.ui.widgets.dialogs import ask_for_text
from mnist_gui.ui.widgets.file_dialogs import create_file_name, get_open_path, get_save_path
from mnist_gui.ui.widgets.layouts import STRETCH, create_column, create_row
from mnist_gui.ui.widgets.painting import scale_font
from trainer.presets import get_title
from trainer.serialization import SUFFIX


class ModelsDialog(QDialog):
    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._models = context.models
        self.setWindowTitle("Models")
        self.resize(round(780 * context.theme.scale), round(380 * context.theme.scale))
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Models; the one in bold reads the canvas")
        self.table.setHeaderLabels(["Name", "Recipe", "Layers", "Test accuracy"])
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.note = create_label(role="muted", wrap=True)
        self.use_button = create_button("Use on the canvas", self._use_model, role="primary")
        self.rename_button = create_button("Rename…", self._rename_model)
        self.delete_button = create_button("Delete", self._delete_model)
        self.undo_button = create_button("Undo delete", context.undo_stack.undo)
        buttons = create_row(
            self.use_button,
            self.rename_button,
            create_button("Export…", self._export_model),
            self.delete_button,
            self.undo_button,
            STRETCH,
            create_button("Import…", self._import_model),
            create_button("Close", self.close),
        )
        layout = create_column((self.table, 1), self.note, buttons, spacing=10)
        layout.setContentsMargins(16, 12, 16, 14)
        self.setLayout(layout)

        QShortcut(QKeySequence("Ctrl+Z"), self).activated.connect(self.undo_button.click)
        self.table.currentItemChanged.connect(self._update_buttons)
        self.table.itemActivated.connect(self.use_button.click)
        self._models.list_changed.connect(self._fill_table)
        self._models.changed.connect(self._fill_table)
        context.undo_stack.undoTextChanged.connect(self._update_undo_button)
        context.notifier.notice_posted.connect(self._on_notice_posted)  # The window's banner may be behind the dialog.
        self._fill_table()
        self._update_undo_button(context.undo_stack.undoText())

    @property
    def current_entry(self) -> ModelEntry:
        return self._models.entries[min(max(self.table.currentIndex().row(), 0), len(self._models.entries) - 1)]

    def _on_notice_posted(self, notice: Notice) -> None:
        self.note.setText(notice.text)

    def _fill_table(self) -> None:
        row, entries = self.table.currentIndex().row(), self._models.entries
        if row < 0 and self._models.selected.entry in entries:
            row = entries.index(self._models.selected.entry)
        self.table.blockSignals(True)
        self.table.clear()
        for entry in entries:
            card = entry.card
            recipe = get_title(card.recipe) + (f" on {card.own_data}" if card.own_data else "")
            accuracy = "" if card.scores.test is None else f"{card.scores.test:.2%}"
            layers = "→".join(map(str, card.architecture.layer_sizes))
            item = QTreeWidgetItem(self.table, [entry.title, recipe, layers, accuracy])
            item.setFont(0, scale_font(self.font(), 1, bold=entry == self._models.selected.entry))
        self.table.setCurrentIndex(self.table.model().index(min(max(row, 0), len(entries) - 1), 0))
        self.table.blockSignals(False)
        self._update_buttons()

    def _update_buttons(self) -> None:
        entry = self.current_entry
        self.use_button.setEnabled(entry.card.architecture.is_image_model)
        for button in (self.rename_button, self.delete_button):
            button.setEnabled(not entry.is_shipped)
        if symbol_set := self._models.find_symbol_set(entry):
            self.note.setText(f"It qualifies as the model of “{symbol_set.name}”.")
        else:
            self.note.setText(self._models.registry.check_selection(entry.card) or "")

    def _update_undo_button(self, undo_text: str) -> None:
        can_undo = undo_text == DELETE_MODEL_TEXT
        self.undo_button.setVisible(can_undo)
        self.undo_button.setEnabled(can_undo)

    def _use_model(self) -> None:
        self._models.use_model(self.current_entry)

    def _rename_model(self) -> None:
        entry = self.current_entry
        ask_for_text(self, "Rename the Model", entry.title, partial(self._models.rename_model, entry))

    def _delete_model(self) -> None:
        self._models.delete_model(self.current_entry)

    def _export_model(self) -> None:
        entry = self.current_entry
        if path := get_save_path(self, "Export the Model", create_file_name(entry.title, SUFFIX)):
            self._models.export_model(entry, path)

    def _import_model(self) -> None:
        if path := get_open_path(self, "Import a Model", f"Models (*{SUFFIX})"):
            self._models.import_model(path)
