"""The main window: the canvas on the left, and the tabs and the training panel on the right."""

import importlib
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QPaintEvent, QShortcut
from PySide6.QtWidgets import QMainWindow, QScrollArea, QSplitter, QWidget

from mnist_gui import NAME
from mnist_gui.services.workers import WorkerPool
from mnist_gui.ui import offers
from mnist_gui.ui.actions import create_menus
from mnist_gui.ui.canvas.keypad import get_label_keys
from mnist_gui.ui.canvas.panel import CanvasPanel
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.notice_area import NoticeArea
from mnist_gui.ui.widgets.actions import ActionFactory
from mnist_gui.ui.widgets.controls import create_tool_button
from mnist_gui.ui.widgets.layouts import CARD_SPACING, create_card, create_column, create_row
lazy from mnist_gui.ui.models_dialog import ModelsDialog
lazy from mnist_gui.ui.side_panel import SidePanel

_DEFAULT_SIZE = QSize(1280, 780)
_MIN_SIDE_WIDTH = 320
_PRESENTATION_BASE_SIZE = QSize(1280, 720)  # In full screen, the interface is enlarged as if the screen had this size.
_DEFERRED_MODULES = ("qtawesome", "mnist_gui.ui.side_panel")


class MainWindow(QMainWindow):
    """The canvas comes first. After the first paint, a thread imports the rest, which is then created in steps."""

    first_painted = Signal()
    loaded = Signal()

    def __init__(self, data_directory: Path, workers: WorkerPool) -> None:
        super().__init__()
        self.context = context = AppContext(data_directory, workers, self)
        self.canvas_panel = CanvasPanel(context)
        self.notice_area = NoticeArea(context.notifier)
        self.side_panel: SidePanel | None = None  # None until it is complete.
        self._loading_steps = self._create_side_panel()
        self._has_painted = self._is_closed = False
        self._label_shortcuts: list[QShortcut] = []
        factory = ActionFactory(context.theme, self)
        self.show_models_action = factory.create_action("All &Models…", self.show_models, ["Ctrl+L"], "ph.stack")
        self.toggle_theme_action = factory.create_action(
            "S&witch Light and Dark", context.theme.toggle_dark_mode, ["Ctrl+D"], "ph.circle-half-fill"
        )
        self._create_layout()
        create_menus(self)
        self._create_label_shortcuts()
        for key in ("Del", "Backspace"):
            QShortcut(QKeySequence(key), self).activated.connect(self._on_delete_pressed)

        self.first_painted.connect(self._start_loading, Qt.ConnectionType.QueuedConnection)
        self.canvas_panel.retrain_requested.connect(self.start_training)
        context.samples.active_set_changed.connect(self._create_label_shortcuts)
        context.models.changed.connect(partial(offers.offer_operators, context, self.start_training))
        context.samples.reload_if_changed()
        context.models.reload_models()

    @cached_property
    def models_dialog(self) -> ModelsDialog:
        return ModelsDialog(self.context, self)

    def load_side_panel(self) -> SidePanel:
        """Return the side panel, after any loading steps that remain."""
        for _ in self._loading_steps:
            pass
        assert self.side_panel is not None
        return self.side_panel

    def start_training(self) -> None:
        self.load_side_panel().training_panel.start_training()

    def show_tab(self, index: int) -> None:
        self.load_side_panel().tabs.setCurrentIndex(index)

    def create_symbol_set(self) -> None:
        side_panel = self.load_side_panel()
        side_panel.tabs.setCurrentWidget(side_panel.samples_tab)
        side_panel.samples_tab.set_bar.create_set()

    def show_models(self) -> None:
        self.models_dialog.show()
        self.models_dialog.raise_()

    def toggle_full_screen(self) -> None:
        if not self.isFullScreen():
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
        else:
            self.context.theme.set_presentation_factor(1)  # First, so that the former size fits again.
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self._has_painted:
            self._has_painted = True
            self.first_painted.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():  # Back from another program.
            self.context.samples.reload_if_changed()
            self.context.models.reload_models()
        elif event.type() == QEvent.Type.WindowStateChange:
            screen, base = self.screen().size(), _PRESENTATION_BASE_SIZE
            factor = max(
                min(screen.width() / base.width(), screen.height() / base.height()) / self.context.theme.zoom, 1
            )
            self.context.theme.set_presentation_factor(factor if self.isFullScreen() else 1)

    def closeEvent(self, _: QCloseEvent) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        settings = self.context.settings
        settings.setValue("window/geometry", self.saveGeometry())
        settings.setValue("window/columns", self._columns.saveState())
        if self.side_panel is not None:
            settings.setValue("window/side_panel", self.side_panel.saveState())
            settings.setValue("window/tab", self.side_panel.tabs.currentIndex())
            self.side_panel.controller.interrupt_and_wait()
        self.context.close()

    def _create_layout(self) -> None:
        self._side_area = QScrollArea(widgetResizable=True)  # It scrolls only if zooming has left it too little space.
        self._side_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._side_area.setMinimumWidth(_MIN_SIDE_WIDTH)
        self._side_area.setWidget(create_card())
        side_column = QWidget()
        side_column.setLayout(create_column(self.notice_area, (self._side_area, 1), spacing=CARD_SPACING))
        self._columns = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=CARD_SPACING)
        self._columns.addWidget(self.canvas_panel)
        self._columns.addWidget(side_column)
        self._columns.setSizes([4800, 5200])
        self._columns.setContentsMargins(12, 4, 12, 12)
        self._columns.restoreState(self._get_saved_state("window/columns"))
        self.setCentralWidget(self._columns)
        self.setWindowTitle(NAME)
        if not self.restoreGeometry(self._get_saved_state("window/geometry")):
            self.resize(self.screen().availableSize().boundedTo(_DEFAULT_SIZE))
        self.canvas_panel.canvas.setFocus()

    def _get_saved_state(self, key: str) -> QByteArray:
        state = self.context.settings.value(key)
        return state if isinstance(state, QByteArray) else QByteArray()

    def _start_loading(self) -> None:
        def import_modules() -> None:
            for name in _DEFERRED_MODULES:
                importlib.import_module(name)

        self.context.tasks.storage.run(import_modules, lambda _: self._run_loading_step())
        self.context.samples.check_store()
        self.context.tasks.storage.run(self.context.models.registry.remove_drafts)
        offers.offer_shortcut(self.context)

    def _run_loading_step(self) -> None:
        if not self._is_closed and next(self._loading_steps, StopIteration) is not StopIteration:
            QTimer.singleShot(0, self, self._run_loading_step)

    def _create_side_panel(self) -> Iterator[None]:
        self.context.theme.load_icons()
        yield
        side_panel = SidePanel(self.context, self)
        side_panel.hide()
        yield from side_panel.create_panels()
        corner = QWidget()
        corner.setLayout(
            create_row(*map(create_tool_button, (self.show_models_action, self.toggle_theme_action)), spacing=0)
        )
        side_panel.tabs.setCornerWidget(corner)
        side_panel.tabs.setCurrentIndex(self.context.settings.value("window/tab", 0, int))  # type: ignore[arg-type]
        side_panel.samples_tab.set_bar.guided_session_requested.connect(self.canvas_panel.start_guided_session)
        controller = side_panel.controller
        controller.state_changed.connect(lambda: self.canvas_panel.set_training(controller.is_busy))
        if not side_panel.restoreState(self._get_saved_state("window/side_panel")):
            side_panel.setSizes([5000, 5000])
        self._side_area.setWidget(side_panel)
        self.side_panel = side_panel
        side_panel.show()
        self.loaded.emit()

    def _create_label_shortcuts(self) -> None:
        for shortcut in self._label_shortcuts:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self._label_shortcuts = []
        for label, keys in get_label_keys(self.context.samples.active_set).items():
            for key in keys:
                shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
                shortcut.activated.connect(partial(self._on_label_pressed, label))
                self._label_shortcuts.append(shortcut)
        self.canvas_panel.canvas_actions.set_reserved_keys([shortcut.key() for shortcut in self._label_shortcuts])

    def _on_label_pressed(self, label: str) -> None:
        if self.side_panel is not None and self.side_panel.samples_tab.has_key_focus:
            self.side_panel.samples_tab.relabel_selected(label)
        else:
            self.context.recognition.correct_selected(label)

    def _on_delete_pressed(self) -> None:
        if self.side_panel is not None and self.side_panel.samples_tab.has_key_focus:
            self.side_panel.samples_tab.delete_selected()
        else:
            self.context.document.clear()
