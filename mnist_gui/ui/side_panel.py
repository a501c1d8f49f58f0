"""The right half of the window: the tabs, and the training panel below them."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from mnist_gui.ui.context import AppContext
from mnist_gui.ui.errors.tab import ErrorsTab
from mnist_gui.ui.network.tab import NetworkTab, View
from mnist_gui.ui.samples.tab import SamplesTab
from mnist_gui.ui.training.controller import TrainingController
from mnist_gui.ui.training.panel import TrainingPanel
from mnist_gui.ui.widgets.layouts import CARD_SPACING, create_card


class SidePanel(QSplitter):
    """Its attributes exist once `create_panels` has been exhausted."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent, childrenCollapsible=False, handleWidth=CARD_SPACING)
        self._context = context
        self.controller = TrainingController(context)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Views")
        self.addWidget(create_card(self.tabs, margins=(14, 6, 14, 10)))

    def create_panels(self) -> Iterator[None]:
        """Create one panel at each step, so that the caller can handle input in between."""
        self.training_panel = TrainingPanel(self._context, self.controller)
        self.addWidget(create_card(self.training_panel, margins=(14, 12, 14, 10)))
        yield
        self.network_tab = NetworkTab(self._context, self.controller)
        self.tabs.addTab(self.network_tab, "Network")
        self.training_panel.weights_view_requested.connect(self._show_weights)
        yield
        self.errors_tab = ErrorsTab(self._context, self.controller)
        self.tabs.addTab(self.errors_tab, "Errors")
        yield
        self.samples_tab = SamplesTab(self._context)
        self.tabs.addTab(self.samples_tab, "Samples")
        yield

    def _show_weights(self) -> None:
        self.tabs.setCurrentWidget(self.network_tab)
        self.network_tab.set_view(View.WEIGHTS)
