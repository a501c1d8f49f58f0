"""The drawer with the next run's data and recipe. It opens above the training panel, so the plots keep their size."""

from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSizePolicy, QWidget

from mnist_gui.services.data_summary import DataSummary, summarize_data
from mnist_gui.storage.run_store import RunSettings
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.task_runner import LatestTask, Task
from mnist_gui.ui.training.setting_fields import Field, create_option_fields, create_recipe_fields
from mnist_gui.ui.training.settings_state import SettingsState
from mnist_gui.ui.widgets.controls import create_button, create_combo_box, create_label, set_tooltip
from mnist_gui.ui.widgets.elided_label import ElidedLabel
from mnist_gui.ui.widgets.file_dialogs import get_directory_path, get_open_path
from mnist_gui.ui.widgets.key_claims import claim_keys
from mnist_gui.ui.widgets.layouts import CARD_SPACING, create_column, create_row
from trainer import presets
from trainer.data.loaders.formats import DATA_SUFFIXES
from trainer.data.options import LoadOptions
from trainer.errors import InputError

_MIN_HEIGHT_IN_LINES = 13


class SettingsDrawer(QFrame):
    """It floats over what lies above `anchor`, the training panel's card, and has the same width."""

    close_requested = Signal()

    def __init__(self, context: AppContext, state: SettingsState, anchor: QWidget) -> None:
        super().__init__(anchor.window())
        self._context, self._state, self._anchor = context, state, anchor
        self._is_data_new = False  # The recipe is chosen to suit the data once it has been summarized.
        self._summary_task = LatestTask(
            context.tasks.background, self._create_summary_task, self._on_data_summarized, self._on_data_refused
        )
        self.fields, self.option_fields = create_recipe_fields(), create_option_fields()
        self.label_column_box = create_combo_box("Label column", on_activated=self._apply_edit)
        self.label_column_box.setPlaceholderText("choose one")
        set_tooltip(self.label_column_box, "The column of the table that holds the classes.")
        self.data_label = ElidedLabel()
        self.error_label = create_label(role="error", wrap=True)
        self._data_error = ""
        self._bundled_button = create_button("Bundled", partial(self.select_data, None), "Use the recipe’s own data")
        self._file_button = create_button("File…", self._choose_file, "A table, an archive of arrays, or drawings")
        self._directory_button = create_button("Directory…", self._choose_directory, "IDX files, or images by class")
        self._option_panel = QWidget()
        self._create_layout()
        self.setProperty("role", "card")
        self.setAccessibleName("Settings of the next run")
        claim_keys(self, Qt.Key.Key_Escape)

        self.fields["epochs"].changed.connect(partial(self._on_length_changed, "epochs", "steps"))
        self.fields["steps"].changed.connect(partial(self._on_length_changed, "steps", "epochs"))
        for field in (*self.fields.values(), *self.option_fields.values()):
            field.changed.connect(self._apply_edit)
        state.replaced.connect(self._show_settings)
        state.changed.connect(self._show_error)
        anchor.installEventFilter(self)
        self._show_settings()

    def open_drawer(self) -> None:
        self._update_geometry()
        self.show()
        self.raise_()
        self.fields["hidden"].widget.setFocus()

    def select_data(self, path: Path | None) -> None:
        """Train on the file or directory `path`, or with None on the recipe's bundled data."""
        recipe = self._state.settings.recipe
        if recipe in (presets.HANDWRITING, presets.PLAIN, presets.SYMBOLS):  # The user has not chosen or edited it.
            recipe, self._is_data_new = presets.PLAIN if path else presets.HANDWRITING, path is not None
        self._state.replace_settings(RunSettings(recipe, str(path.absolute()) if path else None))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self._update_geometry()
        return super().eventFilter(watched, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_requested.emit()
        else:
            super().keyPressEvent(event)

    def _create_layout(self) -> None:
        option_widgets = [self.label_column_box, *(field.widget for field in self.option_fields.values())]
        self._option_panel.setLayout(_create_grid(option_widgets))
        data_row = create_row(
            create_label("Data", "muted"),
            (self.data_label, 1),
            self._bundled_button,
            self._file_button,
            self._directory_button,
            spacing=6,
        )
        form = QWidget()
        recipe_grid = _create_grid([field.widget for field in self.fields.values()])
        form.setLayout(create_column(data_row, self._option_panel, recipe_grid, None, spacing=6))
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_area.setWidget(form)
        header = create_row(
            (create_label("Settings of the next run", "heading"), 1),
            create_button("Reset", self._reset_recipe, "Undo the changes to this recipe", "flat"),
            create_button("Close", self.close_requested.emit, role="flat"),
            spacing=2,
        )
        layout = create_column(header, (scroll_area, 1), self.error_label, spacing=4)
        layout.setContentsMargins(14, 6, 14, 10)
        self.setLayout(layout)

    def _update_geometry(self) -> None:
        window, container = self._anchor.window(), self._anchor.parentWidget() or self._anchor
        left, bottom = self._anchor.mapTo(window, QPoint(0, -CARD_SPACING)).toTuple()
        top = container.mapTo(window, QPoint()).y()
        height = max(bottom - top, _MIN_HEIGHT_IN_LINES * self.fontMetrics().height())
        self.setGeometry(QRect(left, top, self._anchor.width(), height))

    def _show_settings(self) -> None:
        settings, is_for_digits = self._state.settings, self._state.is_for_digits
        values = msgspec.structs.asdict(settings.recipe) | msgspec.structs.asdict(settings.load_options)
        if settings.recipe.steps:
            values["epochs"] = 0
        for name, field in (self.fields | self.option_fields).items():
            _set_silently(field, values[name])
        bundled_name = "MNIST" if settings.recipe.data == "mnist" else "8×8 digits"
        data_name = Path(settings.data_path).name if settings.data_path else bundled_name
        self.data_label.set_text(data_name if is_for_digits else "The drawings of the symbol set")
        self._file_button.setVisible(is_for_digits)
        self._directory_button.setVisible(is_for_digits)
        self._bundled_button.setVisible(settings.data_path is not None)
        self._option_panel.setVisible(settings.data_path is not None)
        label_column = settings.load_options.label_column
        self._show_label_columns((label_column,) if label_column else (), label_column)
        self._request_summary()

    def _show_label_columns(self, candidates: tuple[str, ...], selected: str | None) -> None:
        self.label_column_box.clear()
        self.label_column_box.addItems(candidates)
        self.label_column_box.setCurrentIndex(candidates.index(selected) if selected in candidates else -1)
        self.label_column_box.setPlaceholderText("choose one" if candidates else "–")
        self.label_column_box.setEnabled(bool(candidates))

    def _show_error(self) -> None:
        self.error_label.setText(self._state.error or self._data_error)
        self.error_label.setVisible(bool(self.error_label.text()))

    def _on_length_changed(self, name: str, other_name: str, *_: object) -> None:
        """Keep exactly one of the epochs and the steps above 0."""
        is_set = bool(self.fields[name].get_value())
        _set_silently(self.fields[other_name], 0 if is_set else getattr(self._state.settings.recipe, other_name) or 1)

    def _apply_edit(self, *_: object) -> None:
        settings = self._state.settings
        try:
            values = {name: field.get_value() for name, field in self.fields.items()}
            recipe = settings.recipe.but(**values | {"epochs": values["epochs"] or settings.recipe.epochs})
            options = {name: field.get_value() for name, field in self.option_fields.items()}
            load_options = LoadOptions(label_column=self.label_column_box.currentText() or None, **options)  # type: ignore[arg-type]
        except InputError as error:
            self._state.reject_edit(str(error))
            return
        if load_options.header != settings.load_options.header:  # The columns get other names.
            load_options = msgspec.structs.replace(load_options, label_column=None)
        self._is_data_new = False
        self._state.apply_edit(RunSettings(recipe, settings.data_path, load_options))
        if load_options != settings.load_options:
            self._request_summary()

    def _reset_recipe(self) -> None:
        name = self._state.settings.recipe.name
        self._state.select_preset(name if name in presets.PRESETS else presets.PLAIN.name)

    def _choose_file(self) -> None:
        if path := ask_for_data_file(self):
            self.select_data(path)

    def _choose_directory(self) -> None:
        if path := get_directory_path(self, "Choose a Directory of Data"):
            self.select_data(path)

    def _request_summary(self) -> None:
        self._data_error = ""
        self._show_error()
        self._summary_task.discard_result()
        self._summary_task.request_run()

    def _create_summary_task(self) -> Task[DataSummary] | None:
        settings = self._state.settings
        return partial(summarize_data, Path(settings.data_path), settings.load_options) if settings.data_path else None

    def _on_data_summarized(self, summary: DataSummary) -> None:
        is_data_new, self._is_data_new = self._is_data_new, False
        if is_data_new and summary.is_ink and self._state.settings.recipe == presets.PLAIN:
            self._state.select_preset(presets.SYMBOLS.name)
        self._show_label_columns(summary.label_candidates, summary.label_column)
        if summary.label_candidates and summary.label_column is None:
            self._data_error = "More than one column could hold the classes. Choose the label column."
        self._show_error()

    def _on_data_refused(self, error: BaseException) -> None:
        self._data_error = self._context.notifier.format_error(error)
        self._show_error()


def ask_for_data_file(parent: QWidget) -> Path | None:
    patterns = " ".join(f"*{suffix}" for suffix in DATA_SUFFIXES)
    return get_open_path(parent, "Choose Data", f"Data ({patterns} *ubyte)")


def _set_silently(field: Field, value: object) -> None:
    with QSignalBlocker(field.widget):
        field.set_value(value)


def _create_grid(editors: list[QWidget]) -> QGridLayout:
    """Return two columns of editors, each after a label with its accessible name."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(8)
    grid.setVerticalSpacing(4)
    grid.setContentsMargins(0, 0, 0, 0)
    for index, editor in enumerate(editors):
        row, column = index // 2, 2 * (index % 2)
        label = create_label(editor.accessibleName(), "muted")
        label.setBuddy(editor)
        label.setToolTip(editor.toolTip())
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        grid.addWidget(label, row, column)
        grid.addWidget(editor, row, column + 1)
        grid.setColumnStretch(column + 1, 1)
    return grid
