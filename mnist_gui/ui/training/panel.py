"""The training panel: Retrain and its controls, the current run's figures, the plots and the list of runs."""

from functools import cached_property, partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QComboBox, QMenu, QProgressBar, QSplitter, QWidget

from mnist_gui.services.experiments import EXPERIMENTS, Experiment
from mnist_gui.services.run_comparison import find_preset_changes
from mnist_gui.services.training import RunOutcome
from mnist_gui.storage.model_registry import ModelEntry
from mnist_gui.storage.run_store import RunSettings
from mnist_gui.storage.symbol_set import DIGIT_SET, find_by_name
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.training.controller import RunRequest, TrainingController
from mnist_gui.ui.training.plots import RunPlots
from mnist_gui.ui.training.run_figures import RunFigures, create_figures
from mnist_gui.ui.training.run_list import RunList
from mnist_gui.ui.training.setting_texts import format_settings
from mnist_gui.ui.training.settings_drawer import SettingsDrawer
from mnist_gui.ui.training.settings_state import SettingsState
from mnist_gui.ui.widgets.controls import (
    create_button,
    create_combo_box,
    create_menu_button,
    create_tool_button,
    format_shortcut,
    set_tooltip,
)
from mnist_gui.ui.widgets.elided_label import ElidedLabel
from mnist_gui.ui.widgets.layouts import STRETCH, create_column, create_row
from trainer import presets
from trainer.events import Started
from trainer.formatting import format_count

_SPEEDS = {"&Full Speed": 0, "&30 Steps a Second": 30, "&5 Steps a Second": 5, "&1 Step a Second": 1}
_SPLITTER_KEY = "training/splitter"


class TrainingPanel(QWidget):
    weights_view_requested = Signal()

    def __init__(self, context: AppContext, controller: TrainingController) -> None:
        super().__init__()
        self._context, self._controller, self._history = context, controller, controller.history
        self._experiment: Experiment | None = None
        self._offered_model: ModelEntry | None = None
        self.settings_state = SettingsState(context, self)
        self.figures, self.plots = RunFigures(), RunPlots(context, controller)
        self.run_list = RunList(context, self._history)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName("Progress of the run")
        self.message_label = ElidedLabel(max_line_count=2)
        self._create_controls()
        self._create_layout()

        controller.state_changed.connect(self._on_state_changed)
        controller.progressed.connect(self._show_progress)
        controller.run_finished.connect(self._on_run_finished)
        controller.run_aborted.connect(self._on_run_aborted)
        self._history.changed.connect(self._show_progress)
        self._history.current_changed.connect(self._show_progress)
        self.settings_state.changed.connect(self._on_settings_changed)
        self.run_list.settings_requested.connect(self._load_settings)
        self._on_state_changed()
        self._on_settings_changed()

    @cached_property
    def drawer(self) -> SettingsDrawer:
        drawer = SettingsDrawer(self._context, self.settings_state, self.parentWidget() or self)
        drawer.close_requested.connect(self._on_drawer_close_requested)
        return drawer

    def start_training(self, *, is_paused: bool = False) -> None:
        """Train the active symbol set with the chosen settings, unless a run is in progress."""
        if self._controller.is_busy:
            return
        if error := self.settings_state.error:
            self._show_message(error, is_error=True)
        else:
            self._start_runs(
                [RunRequest(self.settings_state.settings, self._context.models.symbol_set)], None, is_paused
            )

    def start_experiment(self, experiment: Experiment) -> None:
        """Hide the other runs, and train those of `experiment`."""
        if not self._controller.is_busy:
            self._history.show_only(())
            self.plots.set_option("is_logarithmic", experiment.is_logarithmic)
            self._controller.set_speed(experiment.steps_per_second)
            if experiment.shows_weights:
                self.weights_view_requested.emit()
            requests = [RunRequest(RunSettings(recipe), DIGIT_SET, name) for name, recipe in experiment.recipes.items()]
            self._start_runs(requests, experiment, is_paused=False)

    def _create_controls(self) -> None:
        controller, theme = self._controller, self._context.theme
        self.primary_button = create_button("Retrain", self._on_primary_clicked, role="primary")
        self.stop_button = create_button("Stop", controller.stop_runs, "End the run. Its curves are kept.")
        self.experiments_button = create_button("Experiments", lambda: None, "Run a classic lesson")
        self.experiments_button.setMenu(self._create_experiment_menu())
        self.recipe_box = create_combo_box("Recipe", on_activated=self._on_recipe_chosen)
        self.recipe_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.recipe_box.setMinimumWidth(5 * self.fontMetrics().height())
        self.settings_button = create_button("Settings", lambda: None, "Change the recipe or the data")
        self.settings_button.setCheckable(True)
        self.settings_button.toggled.connect(self._set_drawer_open)
        self.try_button = create_button("Try on the canvas", self._use_offered_model)

        self.step_action = QAction("Single Step", self, toolTip="Pause, and train on one batch")
        self.step_action.triggered.connect(self._run_single_step)
        self._speed_actions = QActionGroup(self)
        self.speed_button = create_menu_button("Slow motion", self._create_speed_menu())
        self.speed_button.setCheckable(True)
        self.follow_action = QAction("Canvas &Follows the Run", self, checkable=True)
        self.follow_action.toggled.connect(controller.set_canvas_following)
        self.menu_button = create_menu_button("Plots and runs", self._create_main_menu())
        theme.bind_icon(self.step_action, "ph.skip-forward")
        theme.bind_icon(self.speed_button, "ph.gauge")
        theme.bind_icon(self.menu_button, "ph.dots-three-bold")

    def _create_experiment_menu(self) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        for experiment in EXPERIMENTS:
            menu.addAction(experiment.title, partial(self.start_experiment, experiment)).setToolTip(
                experiment.explanation
            )
        return menu

    def _create_speed_menu(self) -> QMenu:
        menu = QMenu(self)
        for text, steps_per_second in _SPEEDS.items():
            action = menu.addAction(text, partial(self._controller.set_speed, steps_per_second))
            action.setCheckable(True)
            action.setData(steps_per_second)
            self._speed_actions.addAction(action)
        menu.aboutToHide.connect(self._show_speed, Qt.ConnectionType.QueuedConnection)
        return menu

    def _create_main_menu(self) -> QMenu:
        def fill_run_menu() -> None:
            run_menu.clear()
            self.run_list.add_actions(run_menu)

        menu = QMenu(self)
        run_menu = menu.addMenu("Selected R&un")
        run_menu.aboutToShow.connect(fill_run_menu)
        menu.addAction(self.follow_action)
        menu.addSeparator()
        self.plots.add_actions(menu)
        return menu

    def _create_layout(self) -> None:
        settings = self._context.settings
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=5)
        splitter.addWidget(self.plots)
        splitter.addWidget(self.run_list)
        splitter.setSizes([3000, 1100])
        if stored_state := settings.value(_SPLITTER_KEY):
            splitter.restoreState(stored_state)
        splitter.splitterMoved.connect(lambda: settings.setValue(_SPLITTER_KEY, splitter.saveState()))
        buttons = (self.primary_button, self.stop_button, self.experiments_button)
        tools = (self.speed_button, create_tool_button(self.step_action), self.menu_button)
        self.setLayout(
            create_column(
                create_row(*buttons, STRETCH, self.recipe_box, self.settings_button, spacing=6),
                self.progress_bar,
                create_row((self.figures, 1), *tools, spacing=2),
                create_row((self.message_label, 1), self.try_button),
                (splitter, 1),
                spacing=5,
            )
        )

    def _start_runs(self, requests: list[RunRequest], experiment: Experiment | None, is_paused: bool) -> None:
        self._experiment = experiment
        self.settings_button.setChecked(False)  # The drawer covers the diagram.
        self._controller.start_runs(requests, is_paused=is_paused)

    def _run_single_step(self) -> None:
        if self._controller.is_busy:
            self._controller.run_single_step()
        else:
            self.start_training(is_paused=True)

    def _set_drawer_open(self, is_open: bool) -> None:
        if is_open:
            self.drawer.open_drawer()
        else:
            self.drawer.hide()

    def _load_settings(self, settings: RunSettings) -> None:
        if settings.symbol_set_name is None:
            self._context.samples.activate_set(DIGIT_SET.id)
        elif symbol_set := find_by_name(self._context.samples.symbol_sets, settings.symbol_set_name):
            self._context.samples.activate_set(symbol_set.id)
        self.settings_state.replace_settings(settings)

    def _use_offered_model(self) -> None:
        if self._offered_model:
            self._context.models.use_model(self._offered_model)
            self.try_button.hide()

    def _show_message(self, text: str, *, is_error: bool = False, offered_model: ModelEntry | None = None) -> None:
        self._offered_model = offered_model
        self.message_label.set_text(text, is_error=is_error)
        self.message_label.setVisible(bool(text))
        self.try_button.setVisible(offered_model is not None)

    def _show_speed(self) -> None:
        speed = self._controller.steps_per_second
        self.speed_button.setChecked(speed != 0)
        for action in self._speed_actions.actions():
            action.setChecked(action.data() == speed)

    def _show_progress(self) -> None:
        controller, record = self._controller, self._history.current_record
        if record is None:
            self.figures.set_figures([])
            self.progress_bar.reset()
            return
        curves, is_live = self._history.get_curves(record), self._history.is_live(record)
        is_stepping = controller.is_paused or controller.steps_per_second != 0
        self.figures.set_figures(create_figures(record, curves, is_live=is_live, is_stepping=is_stepping))
        self.progress_bar.setMaximum(curves.started.steps if curves.started else 1)
        self.progress_bar.setValue(curves.last_step if is_live else 0)

    def _on_primary_clicked(self) -> None:
        if self._controller.is_busy:
            self._controller.set_paused(not self._controller.is_paused)
        else:
            self.start_training()

    def _on_recipe_chosen(self) -> None:
        self.settings_state.select_preset(self.recipe_box.currentData())

    def _on_drawer_close_requested(self) -> None:
        self.settings_button.setChecked(False)
        self.settings_button.setFocus()

    def _on_settings_changed(self) -> None:
        state, recipe = self.settings_state, self.settings_state.settings.recipe
        self.recipe_box.clear()
        for index, preset in enumerate(state.available_presets):
            self.recipe_box.addItem(presets.get_title(preset), preset.name)
            self.recipe_box.setItemData(index, preset.about, Qt.ItemDataRole.ToolTipRole)
        self.recipe_box.setCurrentIndex(self.recipe_box.findData(recipe.name))
        set_tooltip(self.recipe_box, recipe.about)
        if not self._controller.is_busy:
            changes = format_settings(find_preset_changes(state.settings))
            self._show_message(f"Next run: {changes}" if changes else "")

    def _on_state_changed(self) -> None:
        controller = self._controller
        text = "Resume" if controller.is_paused else "Pause" if controller.is_busy else "Retrain"
        self.primary_button.setText(text)
        set_tooltip(
            self.primary_button, "" if controller.is_busy else f"Train a new model ({format_shortcut('Ctrl+R')})"
        )
        self.stop_button.setVisible(controller.is_busy)
        self.experiments_button.setVisible(not controller.is_busy)
        self._show_speed()
        self._show_progress()
        if controller.is_busy:
            started = controller.run.curves.started if controller.run else None
            self._show_message(self._experiment.explanation if self._experiment else _format_start(started))
        elif (experiment := self._experiment) and experiment.steps_per_second:
            self._experiment = None
            controller.set_speed(0)

    def _on_run_finished(self, outcome: RunOutcome) -> None:
        entry, refusal = outcome
        if self._experiment:
            return
        started = self._controller.run.curves.started if self._controller.run else None
        accuracy = entry.card.scores.test
        score = "Finished." if accuracy is None else f"Finished with {accuracy:.2%} on the test set."
        sentences = [score, refusal or "The canvas now uses this model.", *(started.notes if started else ())]
        can_try = refusal is not None and entry.card.architecture.is_image_model
        self._show_message(" ".join(sentences), offered_model=entry if can_try else None)

    def _on_run_aborted(self, error: str) -> None:
        self._show_message(f"{error or 'Stopped.'} The canvas’s model is unchanged.", is_error=bool(error))


def _format_start(started: Started | None) -> str:
    if started is None:
        return "Starting the trainer…"
    samples = f", with {format_count(started.samples, 'sample')} of yours" if started.samples else ""
    return " ".join(
        [f"Training on {format_count(started.rows, 'example')}{samples} ({started.device}).", *started.notes]
    )
