from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QPushButton

from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import SymbolSet
from mnist_gui.ui.canvas.keypad import get_label_keys
from tests.support import ink
from tests.support.canvas_ink import create_figure, create_line
from tests.support.commands import run_gui


def get_stored_labels(data_directory):
    return list(SampleStore(data_directory).get_labels().values())


def test_a_correction_is_learned_for_later_drawings_and_can_be_undone(open_window, data_directory):
    driver = open_window()
    driver.draw_strokes(create_figure("star"))
    driver.press_keys("4")
    driver.wait_for_prediction("4")
    driver.press_keys("Ctrl+Z")
    driver.wait_for_prediction("?")
    driver.wait_until(lambda: get_stored_labels(data_directory) == [])
    driver.click_widget(driver.result_panel.keypad.buttons["4"])
    driver.wait_for_prediction("4")

    other_driver = open_window()
    other_driver.draw_strokes(create_figure("star", 1))
    other_driver.wait_for_prediction("4")


@pytest.mark.parametrize(
    ("key", "label"), [("?", "?"), ("+", "+"), ("*", "×"), ("x", "×"), ("d", "÷"), (",", ","), (":", ":"), ("(", "(")]
)
def test_a_key_corrects_only_the_tapped_symbol(driver, data_directory, key, label):
    driver.draw_strokes(ink.create_row("385", 120, (30, 100)))
    driver.wait_for_prediction("385")
    driver.click_widget(driver.canvas, QPoint(160, 160))
    driver.press_keys(key)
    driver.wait_for_prediction(f"3{label}5")
    assert get_stored_labels(data_directory) == [label]
    assert len(driver.context.document.drawing.strokes) == 3


def test_a_click_on_a_bar_corrects_to_its_label(driver):
    driver.draw_strokes(create_line("7"))
    driver.wait_for_prediction("7")
    label = driver.result_panel.bars[1].label
    driver.click_widget(driver.result_panel.bars[1])
    driver.wait_for_prediction(label)


def test_merge_and_split_can_be_undone(driver):
    def wait_for_symbol_count(count):
        driver.wait_until(lambda: len(driver.context.recognition.result.symbols) == count)

    driver.draw_strokes(create_line("13"))
    driver.wait_for_prediction("13")  # An earlier result, of the first stroke alone, also has one symbol.
    driver.press_keys("Ctrl+J")
    wait_for_symbol_count(1)
    driver.press_keys("Ctrl+K")
    driver.wait_for_prediction("13")
    driver.press_keys("Ctrl+Z")
    wait_for_symbol_count(1)
    driver.press_keys("Ctrl+Z")
    driver.wait_for_prediction("13")


def test_all_the_ink_can_be_read_and_corrected_as_one_symbol(driver):
    driver.draw_strokes(create_line("13"))
    driver.press_keys("Ctrl+G")
    driver.press_keys("8")
    driver.wait_for_prediction("8")


def test_a_guided_session_stores_thirty_digits_and_gives_the_score(driver, data_directory):
    prompt = driver.canvas_panel.guided_session.label
    driver.press_keys("Ctrl+T")
    for index, digit in enumerate("0123456789" * 3):
        driver.wait_for_message(f"Draw {digit} your way", prompt)
        driver.draw_strokes(create_figure("star" if index == 4 else digit, index))
        driver.press_keys("Return")
    driver.wait_for_message("it read 29 of these 30 right", prompt)
    assert get_stored_labels(data_directory) == list("0123456789" * 3)


def test_undo_in_a_guided_session_asks_for_the_drawing_again(driver, data_directory):
    prompt = driver.canvas_panel.guided_session.label
    driver.press_keys("Ctrl+T")
    driver.wait_for_message("Draw 0", prompt)
    driver.draw_strokes(create_figure("5"))
    driver.press_keys("Return")
    driver.wait_for_message("Draw 1", prompt)
    driver.press_keys("Ctrl+Z")
    driver.wait_for_message("Draw 0", prompt)
    driver.wait_until(lambda: get_stored_labels(data_directory) == [])


def test_the_window_uses_what_the_command_line_taught(driver):
    driver.draw_strokes(create_figure("star"))
    driver.wait_for_prediction("?")
    Path("a.jsonl").write_text(ink.encode_line(create_figure("star"), label=0))
    run_gui("teach", "a.jsonl")
    driver.context.samples.reload_if_changed()
    driver.wait_for_prediction("0")


def test_a_correction_is_not_saved_in_a_damaged_store_but_in_a_new_one(open_window, data_directory):
    data_directory.mkdir()
    (data_directory / "samples.sqlite").write_text("precious, but not a database")
    driver = open_window()
    driver.wait_for_message("is damaged")
    assert driver.side_panel.samples_tab.class_list.name_field.isHidden()  # No class can be added to Digits.
    driver.draw_strokes(create_line("7"))
    driver.press_keys("1")
    driver.wait_for_message("The correction was not saved")
    assert (driver.result_panel.result_text.text, driver.statuses) == ("7", [])

    driver.click_widget(driver.window.notice_area.banner.findChildren(QPushButton)[0])
    driver.wait_for_message("samples-new-1.sqlite")
    driver.press_keys("1")
    driver.wait_for_prediction("1")
    assert get_stored_labels(data_directory) == ["1"]
    assert (data_directory / "samples.sqlite").read_text() == "precious, but not a database"


def test_the_keys_of_a_custom_set():
    keys = get_label_keys(SymbolSet("id", "Mixed", ("a", "A", "B", "heart", "🙂")))
    assert keys == {"a": ["a", "1"], "A": ["Shift+A", "2"], "B": ["B", "3"], "heart": ["4"], "🙂": ["5"], "?": ["?"]}
