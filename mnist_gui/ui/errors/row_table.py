"""The rows of a table model's data, with their true and predicted classes."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTreeView

from mnist_gui.services.evaluation import ExampleList

type _Index = QModelIndex | QPersistentModelIndex
_LABEL_TITLES = ("True class", "Read as")


class RowTable(QTreeView):
    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True)
        self._row_model = _RowModel(self)
        self.setModel(self._row_model)
        self.setAccessibleName("Rows of the data")
        self.header().setResizeContentsPrecision(0)  # Only the visible rows are measured.

    def set_examples(self, examples: ExampleList) -> None:
        self._row_model.set_examples(examples)
        self.header().resizeSections(self.header().ResizeMode.ResizeToContents)


class _RowModel(QAbstractTableModel):
    _examples = ExampleList(0, [], [])

    def set_examples(self, examples: ExampleList) -> None:
        self.beginResetModel()
        self._examples = examples
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self._examples.rows)

    def columnCount(self, _parent: _Index | None = None) -> int:  # noqa: N802
        return len(_LABEL_TITLES) + len(self._examples.columns)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        examples, row = self._examples, index.row()
        return (examples.labels[row], examples.predictions[row], *examples.rows[row])[index.column()]

    def headerData(self, section: int, _orientation: Qt.Orientation, role: int = 0) -> str | None:  # noqa: N802
        return (*_LABEL_TITLES, *self._examples.columns)[section] if role == Qt.ItemDataRole.DisplayRole else None
