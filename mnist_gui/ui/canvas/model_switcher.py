"""The list that names the model which reads the canvas, and a button that goes back to the default."""

from PySide6.QtWidgets import QComboBox, QWidget

from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.storage.symbol_set import DIGIT_SET
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.models import format_model_summary
from mnist_gui.ui.widgets.controls import create_button, create_combo_box
from mnist_gui.ui.widgets.layouts import create_row


class ModelSwitcher(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._models, self._samples = context.models, context.samples
        self._entries: list[ModelEntry] = []
        self.combo_box = create_combo_box("Model", on_activated=self._on_model_chosen)
        self.combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.combo_box.setMinimumWidth(110)
        self.combo_box.setMaximumWidth(420)
        self.combo_box.setPlaceholderText("No model yet")
        self.back_button = create_button("", self._restore_default_model)
        self.setLayout(create_row(self.back_button, self.combo_box, spacing=4))
        self._models.list_changed.connect(self._show_models)
        self._models.changed.connect(self._show_models)
        self._show_models()

    def _on_model_chosen(self) -> None:
        self._models.use_model(self._entries[self.combo_box.currentIndex()])

    def _restore_default_model(self) -> None:
        if self._models.symbol_set.is_digits:
            self._models.use_model(self._models.registry.shipped)
        else:
            self._samples.activate_set(DIGIT_SET.id)

    def _show_models(self) -> None:
        selected = self._models.selected.entry
        entries = [entry for entry in self._models.entries if entry.card.architecture.is_image_model]
        if selected not in entries:  # A new model is in use a moment before the registry has been listed again.
            entries.append(selected)
        if entries != self._entries:
            self._entries = entries
            self.combo_box.clear()
            self.combo_box.addItems([format_model_summary(entry) for entry in entries])
        is_digits = self._models.symbol_set.is_digits
        self.combo_box.setCurrentIndex(-1 if selected.is_shipped and not is_digits else entries.index(selected))
        self.back_button.setText("Use shipped" if is_digits else "Back to digits")
        self.back_button.setHidden(is_digits and selected.is_shipped)
