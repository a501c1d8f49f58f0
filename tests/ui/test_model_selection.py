from PySide6.QtWidgets import QPushButton

from mnist_gui.storage.model_registry import ModelRegistry
from tests.support.canvas_ink import create_line
from tests.support.models import create_digits_only_model, create_scored_model


def select_digits_only_model(data_directory):
    registry = ModelRegistry(data_directory)
    registry.select_model(entry := registry.add_model(create_digits_only_model(), "Mine"))
    return entry


def test_a_selected_model_without_operators_stays_selected_and_is_pointed_out_once(open_window, data_directory):
    entry = select_digits_only_model(data_directory)
    driver = open_window()
    driver.wait_for_message("“Mine” reads only digits")
    driver.draw_strokes(create_line("42"))
    driver.wait_for_prediction("42")
    driver.close()

    driver = open_window()
    assert driver.context.models.current.entry == entry
    assert driver.window.notice_area.notices == []


def test_the_notice_switches_to_the_shipped_model_in_one_click(open_window, data_directory):
    select_digits_only_model(data_directory)
    driver = open_window()
    driver.wait_for_message("reads only digits")
    buttons = {button.text(): button for button in driver.window.notice_area.banner.findChildren(QPushButton)}
    assert "Retrain" in buttons
    driver.click_widget(buttons["Use shipped"])
    driver.draw_strokes(create_line("7+5="))
    driver.wait_for_prediction("7+5=12")
    driver.wait_for_storage()
    assert ModelRegistry(data_directory).get_selected()[0].is_shipped


def test_a_weak_model_is_used_on_trial_and_never_saved_as_the_selection(open_window, data_directory, softmax_model):
    entry = ModelRegistry(data_directory).add_model(softmax_model, "Weak")
    driver = open_window()
    driver.context.models.use_model(entry)
    driver.wait_for_storage()
    assert driver.canvas_panel.model_banner.label.text() == "“Weak” is reading, on trial."
    assert ModelRegistry(data_directory).get_selected()[0].is_shipped
    driver.click_widget(driver.canvas_panel.end_trial_button)
    assert driver.context.models.current.entry.is_shipped


def test_deleting_the_selected_model_can_be_undone(open_window, data_directory):
    entry, _ = ModelRegistry(data_directory).promote_model(create_scored_model())
    driver = open_window()
    driver.press_keys("Ctrl+L")
    dialog = driver.window.models_dialog
    assert dialog.current_entry == entry
    driver.click_widget(dialog.delete_button)
    driver.wait_until(lambda: driver.context.models.current.entry.is_shipped)
    assert not entry.path.exists()
    driver.click_widget(dialog.undo_button)
    driver.wait_until(lambda: driver.context.models.current.entry == entry)


def test_the_shipped_model_takes_over_when_the_selected_file_disappears(open_window, data_directory):
    entry, _ = ModelRegistry(data_directory).promote_model(create_scored_model())
    driver = open_window()
    entry.path.unlink()
    driver.draw_strokes(create_line("7"))
    driver.wait_for_prediction("7")
    driver.wait_for_message("shipped model is reading instead")
