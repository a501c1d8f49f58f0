"""The Network tab. Its three views always show the same model: the one that its picker names."""

from enum import IntEnum
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QComboBox, QMenu, QStackedLayout, QWidget
from superqt.utils import QSignalThrottler

from mnist_gui.services.heatmaps import HeatmapPage
from mnist_gui.services.inspection import InspectedGraph, InspectionService, UnitProfile
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.network.diagram import NetworkDiagram
from mnist_gui.ui.network.heatmap_grid import HeatmapGrid
from mnist_gui.ui.task_runner import LatestTask, Task
from mnist_gui.ui.training.controller import TrainingController
from mnist_gui.ui.training.model_picker import ModelPicker
from mnist_gui.ui.widgets.controls import create_button, create_check_box, create_combo_box, create_menu_button
from mnist_gui.ui.widgets.elided_label import ElidedLabel
from mnist_gui.ui.widgets.figures import Figure, add_export_actions
from mnist_gui.ui.widgets.layouts import create_column, create_row
from trainer.arrays import Glyph
from trainer.model import Architecture

_REFRESH_INTERVAL_MS = 50
_DRAWING_REFRESH_INTERVAL_MS = 140  # While the pointer is down, the ink and its result come first.
_DRAWING_RENDER_INTERVAL_MS = 7


class View(IntEnum):
    DIAGRAM = 0
    EVIDENCE = 1
    WEIGHTS = 2


_VIEW_TOOLTIPS = {
    View.DIAGRAM: "The most active units and the strongest connections. Point at a unit to see what it responds to.",
    View.EVIDENCE: "Which ink speaks for a class, and which against it",
    View.WEIGHTS: "The weights of each layer",
}


class NetworkTab(QWidget):
    def __init__(self, context: AppContext, controller: TrainingController) -> None:
        super().__init__()
        self._context, self._service = context, InspectionService(context.data_directory)
        self._architecture: Architecture | None = None
        self._glyph: Glyph | None = None
        self.view = View.DIAGRAM
        self.model_picker = ModelPicker(context, controller, offers_live_run=True)
        self.diagram, self.heatmap_grid = NetworkDiagram(), HeatmapGrid("Heatmaps")
        self.description_label = ElidedLabel()
        self.class_box = create_combo_box("Class to show the evidence for", on_activated=self._refresh_now)
        self.layer_box = create_combo_box("Layer", on_activated=self._refresh_now)
        self.centering_box = create_check_box(
            "Center",
            context.recognition.set_centering_enabled,
            "Crop and center the ink before the model reads it. Turn this off, and draw in a corner, to see why.",
        )
        self._show_centering()
        self._create_layout()

        background = context.tasks.background
        self._view_task = LatestTask(background, self._create_view_task, self._on_view_computed, self._on_task_failed)
        self._unit_task = LatestTask(
            background, self._create_unit_task, self.diagram.unit_card.set_profile, self._on_task_failed
        )
        self._throttler = QSignalThrottler(parent=self)
        self._throttler.triggered.connect(self._view_task.request_run)
        context.recognition.changed.connect(self._on_recognition_changed)
        context.recognition.centering_changed.connect(self._show_centering)
        self.model_picker.entry_changed.connect(self._on_model_changed)
        self.diagram.max_node_count_changed.connect(self._refresh_soon)
        self.diagram.focus_changed.connect(self._on_unit_focused)
        self._on_model_changed()
        self.set_view(View.DIAGRAM)

    def set_view(self, view: View) -> None:
        self.view = view
        self._view_buttons.button(view).setChecked(True)
        self._pages.setCurrentIndex(view != View.DIAGRAM)
        self.class_box.setVisible(view == View.EVIDENCE)
        self.layer_box.setVisible(view == View.WEIGHTS)
        self._show_page(HeatmapPage([], ""))
        self._refresh_now()

    def create_figure(self) -> Figure | None:
        title = self.model_picker.title
        if self.view == View.DIAGRAM:
            return self.diagram.create_figure(title)
        return self.heatmap_grid.create_figure(self.view.name.lower(), title)

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh_soon()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # The canvas must not stay uncentered while the switch is out of sight.
            self.centering_box.setChecked(True)

    def _create_layout(self) -> None:
        self._view_buttons = QButtonGroup(self)
        for view, tooltip in _VIEW_TOOLTIPS.items():
            button = create_button(view.name.capitalize(), partial(self.set_view, view), tooltip, "flat")
            button.setCheckable(True)
            self._view_buttons.addButton(button, view)
        menu = QMenu(self)
        add_export_actions(menu, self._context, self, self.create_figure)
        export_button = create_menu_button("Export this view", menu)
        self._context.theme.bind_icon(export_button, "ph.export")
        for box in (self.class_box, self.layer_box):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(9)

        heatmap_page = QWidget()
        footer = create_row(self.class_box, self.layer_box, (self.description_label, 1))
        heatmap_page.setLayout(create_column((self.heatmap_grid, 1), footer, spacing=4))
        self._pages = QStackedLayout()
        self._pages.addWidget(self.diagram)
        self._pages.addWidget(heatmap_page)
        views = create_row(*self._view_buttons.buttons(), spacing=0)
        header = create_row(views, (self.model_picker, 1), self.centering_box, export_button, spacing=6)
        self.setLayout(create_column(header, (self._pages, 1), spacing=6))

    def _refresh_soon(self) -> None:
        is_drawing = self._context.document.is_pointer_down
        self._throttler.setTimeout(_DRAWING_REFRESH_INTERVAL_MS if is_drawing else _REFRESH_INTERVAL_MS)
        self._throttler.throttle()

    def _refresh_now(self) -> None:
        self._view_task.discard_result()
        self._view_task.request_run()

    def _create_view_task(self) -> Task[InspectedGraph | HeatmapPage] | None:
        if not self.isVisible():
            return None
        path = self.model_picker.entry.path
        match self.view:
            case View.DIAGRAM:
                return partial(self._service.inspect_graph, path, self._glyph, self.diagram.max_node_count)
            case View.EVIDENCE:
                label = self.class_box.currentText() if self.class_box.currentIndex() > 0 else None
                return partial(self._service.inspect_evidence, path, self._glyph, label)
            case View.WEIGHTS:
                return partial(self._service.inspect_weights, path, self.layer_box.currentIndex())

    def _create_unit_task(self) -> Task[UnitProfile] | None:
        node = self.diagram.focused_node
        return node and partial(self._service.inspect_unit, self.model_picker.entry.path, node.layer - 1, node.unit)

    def _show_page(self, page: HeatmapPage) -> None:
        self.heatmap_grid.set_page(page)
        key = (
            "Blue supports the class; orange opposes it."
            if self.view == View.EVIDENCE
            else "Blue is positive; orange is negative."
        )
        self.description_label.set_text(f"{page.description}. {key}" if page.heatmaps else page.description)

    def _show_centering(self) -> None:
        with QSignalBlocker(self.centering_box):
            self.centering_box.setChecked(self._context.recognition.is_centering_enabled)

    def _on_view_computed(self, result: InspectedGraph | HeatmapPage) -> None:
        if isinstance(result, InspectedGraph):
            self.diagram.set_graph(result)
        else:
            self._show_page(result)

    def _on_task_failed(self, error: BaseException) -> None:
        if self.model_picker.is_showing_live_run and isinstance(error, FileNotFoundError):
            return  # The run has replaced that snapshot, or has ended.
        message = self._context.notifier.format_error(error)
        self.diagram.set_graph(None, message)
        self._show_page(HeatmapPage([], message))

    def _on_recognition_changed(self) -> None:
        self.diagram.set_render_interval(_DRAWING_RENDER_INTERVAL_MS if self._context.document.is_pointer_down else 0)
        symbol = self._context.recognition.selected_symbol
        glyph = symbol.glyph if symbol else None
        if glyph is not self._glyph:
            self._glyph = glyph
            if self.view != View.WEIGHTS:
                self._refresh_soon()

    def _on_model_changed(self) -> None:
        architecture = self.model_picker.entry.card.architecture
        is_same_network = self.model_picker.is_showing_live_run and architecture == self._architecture
        if not is_same_network:  # Nothing of the previous model may stay under the new one's name.
            self._architecture = architecture
            self._view_task.discard_result()
            self.diagram.set_graph(None, "Loading the network…")
            self._show_page(HeatmapPage([], ""))
            _replace_items(self.class_box, ["Likeliest", *architecture.classes])
            hidden_layers = [f"Layer {index + 1}" for index in range(len(architecture.hidden))]
            _replace_items(self.layer_box, [*hidden_layers, "Output layer"])
        self._refresh_soon()
        self._unit_task.request_run()

    def _on_unit_focused(self) -> None:
        self._unit_task.discard_result()
        self._unit_task.request_run()


def _replace_items(box: QComboBox, texts: list[str]) -> None:
    """Keep the current choice if it is not the first item and is still there."""
    current_text = box.currentText() if box.currentIndex() > 0 else ""
    box.clear()
    box.addItems(texts)
    box.setCurrentText(current_text)
