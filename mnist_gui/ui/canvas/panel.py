"""The left half of the window: the canvas with its toolbar and banners, and the result below it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from mnist_gui.ui.canvas.actions import CanvasActions
from mnist_gui.ui.canvas.canvas import Canvas
from mnist_gui.ui.canvas.guided_session import GuidedSession
from mnist_gui.ui.canvas.model_switcher import ModelSwitcher
from mnist_gui.ui.canvas.result_panel import ResultPanel
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.images import can_open
from mnist_gui.ui.widgets.banner import Banner
from mnist_gui.ui.widgets.controls import create_button, create_tool_button
from mnist_gui.ui.widgets.layouts import CARD_SPACING, STRETCH, create_card, create_column, create_row
from mnist_gui.ui.widgets.toast import Toast


class CanvasPanel(QWidget):
    retrain_requested = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__(acceptDrops=True)
        self._context = context
        self._is_training = False
        self.canvas = Canvas(context)
        self.canvas_actions = actions = CanvasActions(context, self.canvas)
        self.result_panel = ResultPanel(context, actions)
        self.model_switcher = ModelSwitcher(context)
        self.guided_session = GuidedSession(context)
        self.end_trial_button = create_button("Back", context.models.end_trial, "Go back to the selected model")
        self.retrain_button = create_button("Retrain", self.retrain_requested.emit)
        self.model_banner = Banner(self.end_trial_button, self.retrain_button, is_warning=True)
        self.toast = Toast(self.canvas)

        # The banners lie on the canvas, so that it does not move under the pen when one appears.
        banners = create_column(self.guided_session, STRETCH, self.toast, self.model_banner)
        banners.setAlignment(self.toast, Qt.AlignmentFlag.AlignHCenter)
        banners.setContentsMargins(2, 2, 2, 2)
        self.canvas.setLayout(banners)
        separator = QFrame()
        separator.setProperty("role", "separator")
        toolbar = create_row(
            *map(create_tool_button, actions.tools.values()),
            separator,
            *map(create_tool_button, (actions.undo, actions.redo, actions.clear, actions.open)),
            STRETCH,
            self.model_switcher,
            spacing=2,
        )
        canvas_card = create_card(toolbar, (self.canvas, 1), margins=(8, 8, 8, 6))
        result_card = create_card(self.result_panel, margins=(14, 12, 14, 4))
        self.setLayout(create_column((canvas_card, 3), (result_card, 1), spacing=CARD_SPACING))

        self.guided_session.retrain_requested.connect(self.retrain_requested)
        self.guided_session.text_changed.connect(self._show_model_state)
        context.models.changed.connect(self._show_model_state)
        context.recognition.centering_changed.connect(self._show_model_state)
        context.notifier.status_posted.connect(self.toast.show_text)
        context.images.busy_changed.connect(self._on_busy_changed)
        self._show_model_state()

    def start_guided_session(self) -> None:
        self.guided_session.start_session()
        self.canvas.setFocus()

    def set_training(self, is_training: bool) -> None:
        """Hide the banners that offer Retrain while a run is in progress."""
        if is_training == self._is_training:
            return
        self._is_training = is_training
        if is_training:
            self.guided_session.hide_summary()
        self._show_model_state()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(can_open(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setAccepted(can_open(event.mimeData()))
        if event.isAccepted():
            self._context.images.open_mime_data(event.mimeData())

    def _on_busy_changed(self, is_busy: bool) -> None:
        if is_busy:
            self.toast.show_text("Reading the image…")
            self.canvas.setCursor(Qt.CursorShape.BusyCursor)
        else:
            self.toast.hide()
            self.canvas.set_tool(self.canvas.tool)  # Restores the tool's cursor.

    def _show_model_state(self) -> None:
        models, symbol_set = self._context.models, self._context.models.symbol_set
        if self.guided_session.is_running:
            self.canvas.set_placeholder("", "")
        elif symbol_set.is_digits:
            self.canvas.set_placeholder("Write a number, or a sum like 7+5=", "You can also drop or paste an image")
        else:
            self.canvas.set_placeholder(f"Draw a symbol of “{symbol_set.name}”", " · ".join(symbol_set.labels))

        is_on_trial = not models.snapshot and models.trial is not None and not models.find_symbol_set(models.trial)
        is_idle = self.guided_session.isHidden() and not (self._is_training or models.trial)
        needs_retraining = is_idle and (models.needs_training or models.is_outdated)
        sentences = []
        if models.snapshot:
            sentences.append("The model in training is reading.")
        elif is_on_trial:
            sentences.append(f"“{models.selected.entry.title}” is reading, on trial.")
        elif needs_retraining:
            sentences.append("This set has no model yet." if models.needs_training else "The classes have changed.")
        if not self._context.recognition.is_centering_enabled:
            sentences.append("Centering is off.")
        self.end_trial_button.setVisible(is_on_trial)
        self.retrain_button.setVisible(needs_retraining)
        self.model_banner.set_text(" ".join(sentences))
