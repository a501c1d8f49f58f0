from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from tests.support import ink
from tests.support.runs import write_box_table
from trainer import presets


@pytest.fixture
def panel(driver):
    panel = driver.side_panel.training_panel
    driver.click_widget(panel.settings_button)
    return panel


def type_text(panel, name, text):
    widget = panel.drawer.fields[name].widget
    widget.selectAll()
    QTest.keyClicks(widget, text)


def test_the_drawer_leaves_the_plots_uncovered_and_escape_closes_only_it(driver):
    panel = driver.side_panel.training_panel
    driver.draw_strokes(ink.create_strokes("7", 150, (100, 100)))
    driver.wait_for_prediction("7")
    size = panel.plots.size()
    driver.click_widget(panel.settings_button)
    QApplication.processEvents()
    assert panel.plots.size() == size
    assert panel.drawer.geometry().bottom() < panel.mapTo(driver.window, QPoint()).y()
    driver.press_keys("Esc")
    assert (panel.drawer.isHidden(), driver.context.document.has_ink) == (True, True)


def test_edits_are_remembered_and_can_be_reset(driver, panel, open_window):
    panel.settings_state.select_preset("softmax")
    for name, text in {"dropout": "0.3", "weight_decay": "1e-4", "hidden": "16 8", "epochs": "3"}.items():
        type_text(panel, name, text)
    expected = presets.SOFTMAX.but(dropout=0.3, weight_decay=1e-4, hidden=(16, 8), epochs=3)
    assert panel.settings_state.settings.recipe == expected
    driver.close()
    state = open_window().side_panel.training_panel.settings_state
    assert state.settings.recipe == expected
    state.select_preset("softmax")
    assert state.settings.recipe == presets.SOFTMAX


def test_the_editors_show_every_preset_without_changing_it(panel):
    for preset in presets.PRESETS.values():
        panel.settings_state.select_preset(preset.name)
        type_text(panel, "seed", "5")
        assert panel.settings_state.settings.recipe == preset.but(seed=5)


def test_scrolling_changes_no_field_and_each_has_a_name(driver, panel):
    settings = panel.settings_state.settings
    for widget in (panel.recipe_box, *(field.widget for field in panel.drawer.fields.values())):
        widget.setFocus()
        for delta in (-120, -120, 120):
            buttons, modifiers, phase = (
                Qt.MouseButton.NoButton,
                Qt.KeyboardModifier.NoModifier,
                Qt.ScrollPhase.NoScrollPhase,
            )
            event = QWheelEvent(
                QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, delta), buttons, modifiers, phase, False
            )
            QApplication.sendEvent(widget, event)
        assert (panel.settings_state.settings, bool(widget.accessibleName())) == (settings, True)
    assert all(box.accessibleName() for box in driver.side_panel.findChildren(QComboBox))


@pytest.mark.parametrize(("name", "text", "message"), [("hidden", "99999", "8192"), ("learning_rate", "x", "a number")])
def test_an_invalid_setting_starts_no_run(driver, panel, name, text, message):
    type_text(panel, name, text)
    driver.click_widget(panel.primary_button)
    assert message in panel.drawer.error_label.text()
    assert (panel.message_label.is_error, driver.side_panel.controller.is_busy) == (True, False)


def test_the_label_column_is_chosen_and_the_errors_tab_shows_the_table(driver, panel):
    panel.drawer.select_data(write_box_table(header="width,height,color,form"))
    box = panel.drawer.label_column_box
    driver.wait_until(box.count)
    assert (panel.recipe_box.currentText(), box.currentIndex()) == ("Plain MLP", -1)
    box.setCurrentText("form")
    box.activated.emit(box.currentIndex())
    driver.click_widget(panel.primary_button)
    driver.wait_for_message("It does not read images", panel.message_label)
    assert ("'form'" in panel.message_label.text(), panel.try_button.isHidden()) == (True, True)

    tab = driver.open_tab(driver.side_panel.errors_tab)
    driver.wait_until(lambda: tab.report)
    assert (tab.model_picker.title, tab.matrix.classes) == ("Plain MLP on boxes.csv", ("tall", "wide"))
    tab.matrix.setFocus()
    driver.press_keys("Down")
    driver.wait_for_message("rows of “tall”", tab.message_label)
    assert tab.row_table.model().index(0, 0).data() == "tall"


def test_drawings_select_their_own_recipe_and_an_unsupported_file_is_named(driver, panel):
    Path("drawings.jsonl").write_text(ink.encode_line(ink.create_strokes("star"), label="star"))
    panel.drawer.select_data(Path("drawings.jsonl"))
    driver.wait_until(lambda: panel.settings_state.settings.recipe == presets.SYMBOLS)
    Path("paper.pdf").write_bytes(b"%PDF-1.7")
    panel.drawer.select_data(Path("paper.pdf"))
    driver.wait_for_message("PDF", panel.drawer.error_label)
    panel.drawer.select_data(None)
    assert (panel.settings_state.settings.recipe, panel.drawer.error_label.text()) == (presets.HANDWRITING, "")
