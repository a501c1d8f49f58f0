import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from mnist_gui.ui.canvas.annotations import AnswerText, SymbolLabel
from tests.support.canvas_ink import create_line


def get_annotations(driver, annotation_type):
    return [item for item in driver.canvas.annotations if isinstance(item, annotation_type)]


def test_the_answer_appears_after_the_equals_sign_and_both_can_be_copied(driver):
    driver.draw_strokes(create_line("12.5×4=", 70))
    driver.wait_for_prediction("12.5×4=50")
    labels, (answer,) = get_annotations(driver, SymbolLabel), get_annotations(driver, AnswerText)
    assert [label.text for label in labels] == list("12.5×4=")
    assert all(label.label_rect.bottom() <= label.box.top() for label in labels)
    assert answer.text == "50"
    assert answer.rect.left() > labels[-1].box.right()
    for keys, expected in (("Ctrl+C", "12.5×4="), ("Ctrl+Shift+C", "50")):
        driver.press_keys(keys)
        driver.wait_until(lambda expected=expected: QApplication.clipboard().text() == expected)


def test_an_answer_at_the_edge_moves_below_its_row(driver):
    strokes = create_line("999×999=", 70)
    overhang = max(stroke[:, 0].max() for stroke in strokes) - (driver.canvas.width() - 8)
    driver.draw_strokes([stroke - (overhang, 0) for stroke in strokes])
    driver.wait_for_prediction("999×999=998001")
    (answer,) = get_annotations(driver, AnswerText)
    assert driver.canvas.rect().contains(answer.rect.toRect())
    assert answer.rect.top() >= 150


def test_division_by_zero_gives_a_hint_and_no_answer(driver):
    driver.draw_strokes(create_line("8÷0="))
    driver.wait_for_prediction("8÷0=")
    (hint,) = get_annotations(driver, AnswerText)
    assert hint.is_hint
    assert "zero" in hint.text
    assert not driver.canvas_panel.canvas_actions.copy_answer.isEnabled()


@pytest.mark.parametrize(("locale_name", "expected"), [("en_US", "1002"), ("de_DE", "3")])
def test_an_ambiguous_comma_follows_the_locale_and_gets_a_note(driver, locale_name, expected):
    QLocale.setDefault(QLocale(locale_name))
    try:
        driver.draw_strokes(create_line("1,000+2=", 60))
        driver.wait_for_prediction(f"1,000+2={expected}")
    finally:
        QLocale.setDefault(QLocale.system())
    _, note = get_annotations(driver, AnswerText)
    assert "1,000" in note.text


def test_rows_are_copied_as_lines_and_the_arrow_keys_move_between_them(driver):
    driver.draw_strokes([*create_line("2027", 70, (30, 50)), *create_line("58", 70, (30, 200))])
    driver.press_keys("Ctrl+C")
    driver.wait_until(lambda: QApplication.clipboard().text() == "2027\n58")
    selected_labels = []
    for key in ("Up", "Right", "Right", "Right", "Left"):
        driver.press_keys(key)
        selected_labels.append(driver.result_panel.bars[0].label)
    assert selected_labels == ["0", "2", "7", "5", "7"]


def test_the_result_names_the_selected_row_when_not_every_row_fits(driver):
    driver.draw_strokes([stroke for row in range(4) for stroke in create_line("27", 45, (30, 30 + 85 * row))])
    driver.wait_for_prediction("27\n27\n27\n27")
    assert driver.result_panel.result_text.detail.endswith("sure of row 4 of 4")
