"""The list of saved runs. It is the plots' legend, and it shows, hides, renames and removes runs."""

from datetime import datetime
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from mnist_gui.services.run_comparison import find_differences, find_preset_changes
from mnist_gui.storage.run_store import RunRecord, RunStatus
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.training.run_history import SHIPPED_RUN_ID, RunHistory
from mnist_gui.ui.training.setting_texts import format_settings
from mnist_gui.ui.widgets.controls import format_tooltip
from mnist_gui.ui.widgets.key_claims import claim_keys
from mnist_gui.ui.widgets.painting import ALIGN_RIGHT, draw_rounded_rect, scale_font
from trainer import presets
lazy from mnist_gui.ui.training.comparison_dialog import ComparisonDialog

type _Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_MEASURED_NAME_COUNT = 50
_REMOVE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class Column(IntEnum):
    VISIBILITY = 0
    NAME = 1
    DIFFERENCES = 2
    STATUS = 3
    SCORE = 4


class RunTableModel(QAbstractTableModel):
    def __init__(self, history: RunHistory) -> None:
        super().__init__(history)
        self.records: list[RunRecord] = []
        self._history = history
        self._differences: dict[str, dict[str, object]] = {}
        history.changed.connect(self._on_history_changed)

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.records)

    def columnCount(self, _parent: _Index | None = None) -> int:  # noqa: N802
        return len(Column)

    def flags(self, index: _Index) -> Qt.ItemFlag:
        is_editable = index.column() == Column.NAME and self.records[index.row()].id != SHIPPED_RUN_ID
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if is_editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> object:
        record, column = self.records[index.row()], Column(index.column())
        match role:
            case _Role.DisplayRole | _Role.EditRole:
                return self._get_text(record, column)
            case _Role.AccessibleTextRole if column == Column.VISIBILITY:
                return f"{record.name}, {'shown' if record.is_visible else 'hidden'}"
            case _Role.AccessibleTextRole:
                return self._get_text(record, column)
            case _Role.ToolTipRole:
                return "Show or hide" if column == Column.VISIBILITY else format_tooltip(self._format_details(record))
            case _Role.ForegroundRole:
                is_prominent = record.is_visible and column in (Column.NAME, Column.SCORE)
                return get_colors().text if is_prominent else get_colors().muted
            case _Role.TextAlignmentRole if column in (Column.STATUS, Column.SCORE):
                return ALIGN_RIGHT
        return None

    def setData(self, index: _Index, value: Any, _role: int = _Role.EditRole) -> bool:  # noqa: N802, ANN401
        self._history.rename_run(self.records[index.row()].id, str(value))
        return True

    def _get_text(self, record: RunRecord, column: Column) -> str:
        match column:
            case Column.VISIBILITY:
                return ""
            case Column.NAME:
                return record.name
            case Column.DIFFERENCES:
                return format_settings(self._get_differences(record))
            case Column.STATUS:
                return _format_status(record)
            case Column.SCORE:
                return "–" if record.scores.test is None else f"{record.scores.test:.1%}"

    def _get_differences(self, record: RunRecord) -> dict[str, object]:
        """Compare a visible run with the other visible ones, and any other run with its preset."""
        if differences := self._differences.get(record.id):
            return differences
        return {} if record.id == SHIPPED_RUN_ID else find_preset_changes(record.settings)

    def _format_details(self, record: RunRecord) -> str:
        scores = (("Test", record.scores.test), ("Validation", record.scores.validation))
        lines = [
            record.name,
            f"Recipe: {presets.get_title(record.settings.recipe)}",
            format_settings(self._get_differences(record), "\n"),
            *(f"{split} accuracy: {accuracy:.2%}" for split, accuracy in scores if accuracy is not None),
            record.error,
        ]
        if record.id != SHIPPED_RUN_ID:
            lines.append(QLocale().toString(record.created_at.astimezone(), QLocale.FormatType.ShortFormat))  # type: ignore[call-overload]
        return "\n".join(filter(None, lines))

    def _on_history_changed(self) -> None:
        records, visible = self._history.records, self._history.visible_records
        differences = find_differences([record.settings for record in visible])
        self._differences = {record.id: values for record, values in zip(visible, differences, strict=True)}
        if [record.id for record in records] == [record.id for record in self.records]:
            self.records = records  # The selection, the scroll position and an open editor stay.
            self.dataChanged.emit(self.index(0, 0), self.index(len(records) - 1, len(Column) - 1))
        else:
            self.beginResetModel()
            self.records = records
            self.endResetModel()


class _RunDelegate(QStyledItemDelegate):
    """Draws a swatch in the first column, filled if the run is visible, and the score in bold."""

    def __init__(self, model: RunTableModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if index.column() == Column.SCORE:
            option.font = scale_font(option.font, 1, bold=True)
        if index.column() != Column.NAME:
            option.state &= ~QStyle.StateFlag.State_HasFocus
        super().paint(painter, option, index)
        if index.column() == Column.VISIBILITY:
            record, side = self._model.records[index.row()], 0.85 * option.fontMetrics.height()
            swatch = QRectF(0, 0, side, side)
            swatch.moveCenter(QRectF(option.rect).center())
            fill, border = (get_run_color(record), None) if record.is_visible else (None, QPen(get_colors().muted, 1))
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_rounded_rect(painter, swatch, fill, border, radius=side / 4)
            painter.restore()


class RunList(QTreeView):
    """Space shows or hides the selected runs, F2 renames one, and Delete removes them."""

    settings_requested = Signal(object)
    """The user wants the `RunSettings` of a run for the next one."""

    def __init__(self, context: AppContext, history: RunHistory) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, headerHidden=True)
        self._context, self._history = context, history
        self.table_model = RunTableModel(history)
        self.setModel(self.table_model)
        self.setItemDelegate(_RunDelegate(self.table_model))
        self.setAccessibleName("Runs")
        self.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeView.EditTrigger.DoubleClicked)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(0)
        self.header().setSectionResizeMode(Column.DIFFERENCES, QHeaderView.ResizeMode.Stretch)
        claim_keys(self, *_REMOVE_KEYS, Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_F2)
        self.clicked.connect(self._on_clicked)
        self.customContextMenuRequested.connect(self._show_context_menu)
        self.selectionModel().currentRowChanged.connect(self._on_current_row_changed)
        context.theme.changed.connect(self._fit_contents)
        history.changed.connect(self._fit_contents)

    @property
    def selected_records(self) -> list[RunRecord]:
        """The selected runs, or without a selection the current one."""
        records = [self.table_model.records[index.row()] for index in self.selectionModel().selectedRows()]
        current = self._history.current_record
        return records or ([current] if current else [])

    def add_actions(self, menu: QMenu) -> None:
        """Add the actions for the selected runs to `menu`."""
        records, removable_ids = self.selected_records, self._get_removable_ids()
        single = records[0] if len(records) == 1 else None
        entry = self._history.find_model(single) if single else None
        can_use_model = entry is not None and entry.card.architecture.is_image_model
        is_any_visible = any(record.is_visible for record in records)
        for text, callback, is_enabled in (
            ("&Hide" if is_any_visible else "S&how", self.toggle_selected, bool(records)),
            ("Show &Only This", lambda: self._history.show_only({record.id for record in records}), bool(records)),
            ("&Compare Settings…", self.compare_settings, len(self._get_compared_records()) > 1),
            ("&Load Settings", lambda: self.settings_requested.emit(records[0].settings), single is not None),
            ("&Use Model on the Canvas", self.use_selected_model, can_use_model),
            ("Re&name", self.rename_selected, single is not None and single.id != SHIPPED_RUN_ID),
            ("Re&move", self.remove_selected, bool(removable_ids)),
        ):
            menu.addAction(text, callback).setEnabled(is_enabled)

    def toggle_selected(self) -> None:
        records = self.selected_records
        is_any_visible = any(record.is_visible for record in records)
        self._history.set_visible([record.id for record in records], not is_any_visible)

    def rename_selected(self) -> None:
        for record in self.selected_records[:1]:
            if record.id != SHIPPED_RUN_ID and record in self.table_model.records:
                index = self.table_model.index(self.table_model.records.index(record), Column.NAME)
                self.setCurrentIndex(index)
                self.edit(index)

    def remove_selected(self) -> None:
        if run_ids := self._get_removable_ids():
            self._history.remove_runs(run_ids)
            subject = "The run was" if len(run_ids) == 1 else f"{len(run_ids):,} runs were"
            self._context.notifier.show_status(f"{subject} removed, and the models kept. Undo takes it back.")

    def use_selected_model(self) -> None:
        for record in self.selected_records[:1]:
            if entry := self._history.find_model(record):
                self._context.models.use_model(entry)

    def compare_settings(self) -> None:
        ComparisonDialog(self._get_compared_records(), self).show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.toggle_selected()
        elif event.key() == Qt.Key.Key_F2:
            self.rename_selected()
        elif event.key() in _REMOVE_KEYS:
            if self.selectionModel().hasSelection():
                self.remove_selected()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_columns()

    def _get_removable_ids(self) -> list[str]:
        records = self.selected_records
        return [record.id for record in records if record.id != SHIPPED_RUN_ID and record.status != RunStatus.RUNNING]

    def _get_compared_records(self) -> list[RunRecord]:
        return selected if len(selected := self.selected_records) > 1 else self._history.visible_records

    def _fit_contents(self) -> None:
        """Leave the plots the height that the rows do not need."""
        row_height, row_count = max(self.sizeHintForRow(0), 1), self.table_model.rowCount()
        self.setMinimumHeight(min(row_count, 2) * row_height)
        self.setMaximumHeight(row_count * row_height)
        self._resize_columns()

    def _resize_columns(self) -> None:
        metrics = self.fontMetrics()
        padding = metrics.height()
        names = [record.name for record in self.table_model.records[:_MEASURED_NAME_COUNT]]
        name_width = max(map(metrics.horizontalAdvance, names), default=0) + round(1.4 * padding)
        self.setColumnWidth(Column.VISIBILITY, round(1.4 * padding))
        self.setColumnWidth(Column.NAME, min(name_width, round(0.4 * self.width())))
        self.setColumnWidth(Column.STATUS, metrics.horizontalAdvance(RunStatus.INTERRUPTED) + padding)
        self.setColumnWidth(Column.SCORE, metrics.horizontalAdvance("100.00%") + round(0.6 * padding))

    def _on_clicked(self, index: QModelIndex) -> None:
        if index.column() == Column.VISIBILITY:
            record = self.table_model.records[index.row()]
            self._history.set_visible([record.id], not record.is_visible)

    def _on_current_row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self._history.set_current_run(self.table_model.records[index.row()].id)

    def _show_context_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        self.add_actions(menu)
        menu.popup(self.viewport().mapToGlobal(position))


def get_run_color(record: RunRecord) -> QColor:
    """Return a color of the theme's series. After all of them have been used, they repeat in another shade."""
    series = get_colors().series
    cycle, index = divmod(record.color_index, len(series))
    return series[index].darker(150) if cycle % 2 else series[index]


def _format_status(record: RunRecord) -> str:
    if record.id == SHIPPED_RUN_ID:
        return "recorded"
    if record.status != RunStatus.FINISHED:
        return "training…" if record.status == RunStatus.RUNNING else record.status.value
    created_at = record.created_at.astimezone()
    match (datetime.now().astimezone().date() - created_at.date()).days:
        case 0:
            return f"{created_at:%H:%M}"
        case 1:
            return "yesterday"
        case _:
            return f"{created_at:%Y-%m-%d}"
