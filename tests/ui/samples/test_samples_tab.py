from pathlib import Path

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from mnist_gui.ui.samples.new_set_dialog import NewSetDialog
from tests.support import ink
from tests.support.canvas_ink import create_figure
from tests.support.commands import run_gui

FIGURES = {"star": "star", "🏠": "house", "<b>W&": "letter W"}


def write_drawings(name, labeled_figures, first_seed=0):
    numbered = enumerate(labeled_figures, first_seed)
    Path(name).write_text(
        "".join(ink.encode_line(create_figure(figure, seed), label=label) for seed, (label, figure) in numbered)
    )
    return Path(name).absolute()


def select_class(tab, label):
    view = tab.class_list.view
    view.setCurrentItem(
        next(item for item in map(view.topLevelItem, range(view.topLevelItemCount())) if item.text(0) == label)
    )


def trigger_class_action(tab, text):
    tab.class_list.menu.aboutToShow.emit()
    next(action for action in tab.class_list.menu.actions() if action.iconText().startswith(text)).trigger()


@pytest.fixture
def tab(driver):
    return driver.open_tab(driver.side_panel.samples_tab)


def test_samples_are_relabeled_deleted_restored_and_exported(driver, tab):
    driver.context.samples.import_files([write_drawings("a.jsonl", [("2", "2"), ("3", "7")])])
    driver.wait_for_message("1 in orange looks mislabeled", tab.summary)
    assert tab.gallery.captions == ["2", "3, or 7?"]

    for key, captions in (("7", ["2", "7"]), ("Del", ["2"])):
        driver.wait_until(lambda: tab.gallery.visualRect(tab.gallery.model().index(1)).isValid())
        driver.click_widget(tab.gallery.viewport(), tab.gallery.visualRect(tab.gallery.model().index(1)).center())
        driver.press_keys(key)
        driver.wait_until(lambda captions=captions: tab.gallery.captions == captions)
    driver.press_keys("Ctrl+Z")
    driver.wait_until(lambda: tab.gallery.captions == ["2", "7"])

    driver.context.samples.export_set(Path("out.jsonl").absolute())
    driver.wait_for_message("2 samples written")
    assert run_gui("teach", "out.jsonl").stdout == "0 samples added, 2 already known.\n"


def test_a_set_is_created_drawn_trained_and_used_after_a_restart(open_window):
    driver = open_window()
    driver.press_keys("Ctrl+N")
    dialog = driver.window.findChild(NewSetDialog)
    dialog.name_field.setText("Shapes")
    dialog.classes_field.setPlainText("\n".join(FIGURES))
    driver.click_widget(dialog.create_button)
    session = driver.canvas_panel.guided_session
    for index, (label, figure) in enumerate([*FIGURES.items()] * 5):
        driver.wait_for_message(f"Draw “{label}” your way", session.label)
        driver.draw_strokes(create_figure(figure, index))
        driver.click_widget(session.next_button)
    driver.wait_for_message("15 examples saved", session.label)
    driver.activate_window()
    driver.press_keys("Ctrl+R")
    assert session.isHidden()
    assert driver.canvas_panel.model_banner.isHidden()
    driver.wait_until(lambda: driver.context.models.selections.get(driver.context.models.symbol_set.id))
    driver.close()

    driver = open_window()
    driver.draw_strokes([*ink.create_strokes("house", 120, (40, 90)), *ink.create_strokes("star", 120, (250, 90))])
    driver.wait_for_prediction("🏠 star")
    assert [bar.isVisible() for bar in driver.result_panel.bars] == [True] * 4 + [False]
    driver.context.samples.rename_class("star", " sun ")
    driver.wait_for_prediction("🏠 sun")
    assert not driver.context.models.is_outdated
    driver.press_keys("Ctrl+Z")
    driver.wait_for_prediction("🏠 star")
    driver.press_keys("3")
    driver.wait_for_prediction("🏠 <b>W&")
    driver.press_keys("Esc")
    driver.click_widget(driver.canvas_panel.model_switcher.back_button)
    driver.draw_strokes(create_figure("7"))
    driver.wait_for_prediction("7")


def fill_new_set_dialog(driver, tab, class_names):
    driver.click_widget(tab.set_bar.new_button)
    dialog = driver.window.findChild(NewSetDialog)
    dialog.name_field.setText("Pets")
    dialog.classes_field.setPlainText(class_names)
    return dialog


def test_a_duplicate_class_keeps_the_dialog_open_with_its_input(driver, tab):
    dialog = fill_new_set_dialog(driver, tab, "cat\nCat")
    driver.click_widget(dialog.create_button)
    driver.wait_for_message("already has a class called “cat”", dialog.error_label)
    assert dialog.isVisible()
    assert len(driver.context.samples.symbol_sets) == 1


def test_enter_on_the_cancel_button_creates_no_set(driver, tab):
    dialog = fill_new_set_dialog(driver, tab, "cat\ndog")
    driver.wait_until(dialog.isActiveWindow)
    dialog.cancel_button.setFocus()
    driver.press_keys("Return")
    driver.wait_for_storage()
    assert len(driver.context.samples.symbol_sets) == 1


def test_a_long_class_name_leaves_space_for_the_other_correction_buttons(driver):
    labels = ["long " * 30 + "name", "R&D", "sun"]
    driver.context.samples.import_files([write_drawings("long.jsonl", [(label, "star") for label in labels])])
    keypad = driver.result_panel.keypad
    driver.wait_until(lambda: list(keypad.buttons) == [*labels, "?"] and keypad.buttons["?"].isVisible())
    assert keypad.buttons[labels[0]].text().endswith("…")
    assert keypad.buttons["R&D"].text() == "R&&D"


def test_classes_are_added_renamed_merged_and_removed_with_undo(driver, tab):
    samples = driver.context.samples

    def wait_for_classes(*labels):
        driver.wait_until(
            lambda: samples.active_set.labels == labels and tab.class_list.view.topLevelItemCount() == len(labels) + 2
        )
        driver.wait_until(lambda: set(tab.gallery.captions) <= set(labels))

    samples.import_files([write_drawings("shapes.jsonl", [("star", "star"), ("house", "house")])])
    wait_for_classes("star", "house")
    assert samples.active_set.name == "shapes"
    QTest.keyClicks(tab.class_list.name_field, "sun\r")
    wait_for_classes("star", "house", "sun")

    select_class(tab, "house")
    trigger_class_action(tab, "Rename")
    dialog = driver.window.findChild(QInputDialog)
    dialog.setTextValue("home")
    dialog.accept()
    wait_for_classes("star", "home", "sun")
    driver.wait_until(lambda: "home" in tab.gallery.captions)
    select_class(tab, "home")
    trigger_class_action(tab, "Merge into “star”")
    wait_for_classes("star", "sun")
    select_class(tab, "star")
    trigger_class_action(tab, "Remove")
    wait_for_classes("sun")

    for _ in range(3):
        driver.context.undo_stack.undo()
    driver.wait_until(lambda: tab.gallery.captions == ["star", "house"])


def test_the_files_of_two_students_merge_into_one_set(driver, tab):
    first = write_drawings("class.jsonl", [("star", "star"), ("house", "house")])
    second = write_drawings("other.jsonl", [("Star", "star"), ("W", "letter W")], first_seed=5)
    driver.context.samples.import_files([first])
    driver.wait_for_message("class: 2 samples added")
    driver.context.samples.import_files([first, second])
    driver.wait_for_message("2 samples added, 2 already known")
    driver.wait_until(lambda: tab.gallery.captions == ["star", "star", "house", "W"])


def test_deleting_the_active_set_returns_to_digits_until_it_is_undone(driver, tab):
    samples = driver.context.samples
    samples.import_files([write_drawings("shapes.jsonl", [("star", "star")])])
    driver.wait_for_message("This set has no model yet", driver.canvas_panel.model_banner.label)
    tab.set_bar.delete_action.trigger()
    driver.wait_until(lambda: samples.active_set.is_digits)
    driver.press_keys("Ctrl+Z")
    driver.wait_until(lambda: tab.gallery.captions == ["star"] and samples.active_set.name == "shapes")
