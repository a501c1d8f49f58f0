"""Real runs, started from the window."""

import os
import sys

import psutil
import pytest

from mnist_gui.services.experiments import EXPERIMENTS
from mnist_gui.storage.run_store import RunSettings, RunStatus, RunStore
from mnist_gui.ui.network.tab import View
from mnist_gui.ui.training.run_history import SHIPPED_RUN_ID
from tests.support import ink
from tests.support.commands import have_exited
from tests.support.runs import SHAPES, create_shape_set, trigger_action
from trainer import presets

ENDLESS_RECIPE = presets.SOFTMAX_8X8.but(epochs=100_000)


def start_run(driver, recipe):
    panel = driver.side_panel.training_panel
    panel.settings_state.replace_settings(RunSettings(recipe))
    driver.click_widget(panel.primary_button)
    return panel, driver.side_panel.controller


def wait_for_end(driver):
    driver.wait_until(lambda: not driver.side_panel.controller.is_busy)
    driver.wait_for_storage()


def get_captions(panel):
    return [figure.caption for figure in panel.figures.figures]


def test_the_first_launch_plots_the_run_of_the_shipped_model(driver):
    panel = driver.side_panel.training_panel
    (run,) = panel.plots.loss_plot.runs
    assert (run.id, run.curves.last_step > 0, run.curves.last_check.accuracy > 0.98) == (SHIPPED_RUN_ID, True, True)
    assert get_captions(panel)[:2] == ["loss", "validation"]


def test_a_weak_run_is_saved_and_only_offered_for_trial(open_window):
    driver = open_window()
    panel, _ = start_run(driver, presets.SOFTMAX_8X8)
    wait_for_end(driver)
    assert "does not replace the canvas’s model" in panel.message_label.text()
    assert driver.context.models.current.entry.is_shipped
    assert driver.side_panel.network_tab.model_picker.title == "Softmax on 8×8 digits"
    driver.click_widget(panel.try_button)
    assert driver.context.models.current.entry.title == "Softmax on 8×8 digits"
    driver.close()

    driver = open_window()
    panel = driver.side_panel.training_panel
    (run,) = panel.plots.accuracy_plot.runs
    assert (run.curves.last_step, panel.recipe_box.currentText()) == (1000, "Softmax on 8×8 digits")
    panel.run_list.use_selected_model()
    assert driver.context.models.current.entry.card.scores.test == run.curves.last_check.accuracy


def test_single_steps_slow_motion_and_following(driver):
    panel, controller, tab = (
        driver.side_panel.training_panel,
        driver.side_panel.controller,
        driver.side_panel.network_tab,
    )
    panel.settings_state.replace_settings(RunSettings(ENDLESS_RECIPE))
    tab.set_view(View.WEIGHTS)
    panel.step_action.trigger()
    driver.wait_until(lambda: controller.snapshot and len(tab.heatmap_grid.page.heatmaps) == 10)
    assert (panel.primary_button.text(), controller.run.curves.last_step) == ("Resume", 0)
    assert not tab.heatmap_grid.page.heatmaps[0].values.any()  # The weights start at zero.
    process_id = controller.process.process_id
    driver.press_keys("Ctrl+R")

    for step in (1, 2):
        panel.step_action.trigger()
        driver.wait_until(lambda step=step: controller.snapshot.version == step == controller.run.curves.last_step)
    driver.wait_until(lambda: tab.heatmap_grid.page.heatmaps[0].values.any())
    assert (tab.model_picker.title, controller.process.process_id) == ("Softmax on 8×8 digits, step 2", process_id)

    panel.follow_action.trigger()
    driver.draw_strokes(ink.create_strokes("7", 150, (100, 100)))
    driver.wait_until(lambda: (symbol := driver.context.recognition.selected_symbol) and len(symbol.model_input) == 8)
    trigger_action(panel.speed_button.menu(), "30 Steps a Second")
    driver.click_widget(panel.primary_button)
    driver.wait_until(lambda: controller.run.curves.last_step >= 8)
    assert controller.run.curves.get_points(is_held_out=False)[:9, 0].tolist() == list(range(9))

    driver.click_widget(panel.stop_button)
    wait_for_end(driver)
    driver.wait_for_prediction("7")
    assert (controller.history.records[0].status, tab.model_picker.title) == (RunStatus.STOPPED, "Shipped")
    assert "Stopped" in panel.message_label.text()
    assert driver.window.notice_area.banner is None


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_a_killed_run_is_interrupted_and_leaves_only_its_curves(driver, data_directory, ending):
    _, controller = start_run(driver, ENDLESS_RECIPE)
    driver.wait_until(lambda: controller.snapshot)
    process = psutil.Process(controller.process.process_id)
    if ending == "kill":
        process.kill()
        wait_for_end(driver)
    else:
        driver.close()
    store = RunStore(data_directory)
    (record,), _ = store.list_runs()
    assert (record.status, have_exited([process])) == (RunStatus.INTERRUPTED, True)
    assert store.load_events(record.id)
    assert not list(data_directory.rglob("*.safetensors"))


def test_a_stop_before_the_trainer_starts_ends_the_run(driver):
    panel, controller = start_run(driver, ENDLESS_RECIPE)
    driver.click_widget(panel.stop_button)
    wait_for_end(driver)
    assert (controller.history.records[0].status, controller.process.is_running) == (RunStatus.STOPPED, False)


def test_a_diverged_run_is_explained(driver):
    panel, controller = start_run(driver, presets.SOFTMAX_8X8.but(learning_rate=1e38, hidden=(8, 8)))
    wait_for_end(driver)
    assert "try a lower learning rate. The canvas’s model is unchanged" in panel.message_label.text()
    assert controller.history.records[0].status == RunStatus.FAILED


def test_an_experiment_trains_its_runs_in_turn(driver):
    panel, experiment = driver.side_panel.training_panel, EXPERIMENTS[2]
    trigger_action(panel.experiments_button.menu(), experiment.title)
    wait_for_end(driver)
    assert [run.name for run in panel.plots.loss_plot.runs] == list(experiment.recipes)
    assert panel.message_label.text() == experiment.explanation
    assert driver.context.models.current.entry.is_shipped


def test_the_template_experiment_shows_the_weights_and_restores_full_speed(driver):
    side_panel = driver.side_panel
    driver.open_tab(side_panel.samples_tab)
    trigger_action(side_panel.training_panel.experiments_button.menu(), "Watch the templates form")
    assert (side_panel.network_tab.isVisible(), side_panel.network_tab.view) == (True, View.WEIGHTS)
    assert side_panel.controller.steps_per_second == 5
    driver.click_widget(side_panel.training_panel.stop_button)
    wait_for_end(driver)
    assert side_panel.controller.steps_per_second == 0


def test_retrain_trains_the_active_symbol_set_and_claims_no_accuracy(open_window, data_directory):
    symbol_set = create_shape_set(data_directory)
    driver = open_window()
    panel, network_tab = driver.side_panel.training_panel, driver.side_panel.network_tab
    driver.context.samples.activate_set(symbol_set.id)
    assert panel.recipe_box.currentText() == "Your own symbols"
    driver.press_keys("Ctrl+R")
    wait_for_end(driver)
    assert "too few examples to hold any out" in panel.message_label.text()
    assert get_captions(panel) == ["loss", "to train"]

    driver.draw_strokes(ink.create_strokes("star", 150, (100, 100)))
    driver.wait_for_prediction("star")
    driver.wait_until(lambda: network_tab.diagram.inspected and not network_tab.diagram.inspected.is_example)
    assert set(network_tab.diagram.inspected.graph.layers[-1].names) == {*SHAPES, "?"}
    errors_tab = driver.open_tab(driver.side_panel.errors_tab)
    driver.wait_for_message("this is not a test", errors_tab.message_label)
    assert (set(errors_tab.matrix.classes), errors_tab.score_label.text()) == (set(SHAPES), "9")


@pytest.mark.skipif(sys.platform != "linux" or os.process_cpu_count() < 2, reason="Needs Linux and two cores.")
def test_the_trainer_leaves_one_core_free_only_while_the_user_writes(driver):
    _, controller = start_run(driver, ENDLESS_RECIPE)
    driver.wait_until(lambda: controller.snapshot)

    def get_core_counts():
        threads = psutil.Process(controller.process.process_id).threads()
        return {len(os.sched_getaffinity(thread.id)) for thread in threads}

    driver.draw_strokes(ink.create_strokes("7", 150, (100, 100)), release=False)
    assert get_core_counts() == {os.process_cpu_count() - 1}
    driver.press_keys("Esc")
    driver.wait_until(lambda: get_core_counts() == {os.process_cpu_count()})
