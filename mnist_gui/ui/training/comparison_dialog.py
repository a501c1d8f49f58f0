"""A table of the settings in which runs differ."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from mnist_gui.services.run_comparison import find_differences
from mnist_gui.storage.run_store import RunRecord
from mnist_gui.ui.training.setting_texts import format_setting, get_field_title
from mnist_gui.ui.widgets.controls import create_button, create_label
from mnist_gui.ui.widgets.layouts import STRETCH, create_column, create_row


class ComparisonDialog(QDialog):
    def __init__(self, records: Sequence[RunRecord], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        differences = find_differences([record.settings for record in records])
        rows = [
            [get_field_title(field), *(format_setting(field, values[field]) for values in differences)]
            for field in differences[0]
        ]
        summary = "All other settings are the same." if rows else "These runs have the same settings."
        accuracies = (record.scores.test for record in records)
        rows.append(["Test accuracy", *("–" if accuracy is None else f"{accuracy:.2%}" for accuracy in accuracies)])

        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAlternatingRowColors(True)
        self.table.setAccessibleName("Settings that differ")
        self.table.setHeaderLabels(["Setting", *(record.name for record in records)])
        self.table.addTopLevelItems([QTreeWidgetItem(row) for row in rows])
        self.table.header().setSectionResizeMode(self.table.header().ResizeMode.ResizeToContents)
        self.table.setSizeAdjustPolicy(QTreeWidget.SizeAdjustPolicy.AdjustToContents)
        footer = create_row(create_label(summary, "muted"), STRETCH, create_button("Close", self.close))
        layout = create_column((self.table, 1), footer)
        layout.setContentsMargins(14, 10, 14, 10)
        self.setLayout(layout)
