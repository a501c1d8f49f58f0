import psutil
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from mnist_gui.ui.canvas.annotations import StrayMark
from tests.support import ink
from tests.support.canvas_ink import create_line
from tests.support.window_driver import LEFT_BUTTON

SEVEN = ink.create_strokes("7", 200, (100, 80))


def test_clearing_discards_a_pending_result(driver):
    driver.draw_strokes(SEVEN)
    driver.press_keys("Esc")
    QTest.qWait(300)
    assert driver.result_panel.result_text.text == ""
    assert not any(bar.label for bar in driver.result_panel.bars)


def test_the_result_comes_while_the_pointer_is_down(driver):
    driver.draw_strokes(SEVEN, release=False)
    driver.wait_for_prediction("7")
    panel = driver.result_panel
    assert panel.result_text.detail.endswith("% sure")
    assert (panel.bars[0].label, panel.bars[0].percentage[0]) == ("7", "9")
    assert panel.input_view.pixels.shape == (28, 28)


@pytest.mark.parametrize(("size", "origin"), [(24, (3, 3)), (700, (150, 30))], ids=["tiny", "beyond the edge"])
def test_a_digit_of_any_size_is_read(driver, size, origin):
    driver.draw_strokes(ink.create_strokes("7", size, origin))
    driver.wait_for_prediction("7")


def test_a_very_fast_stroke_has_no_gaps(driver):
    driver.draw_strokes([[(50, 200), (400, 200)]])
    image = driver.canvas.grab().toImage()
    assert max(image.pixelColor(x, 200).lightness() for x in range(50, 400)) < 50


def test_a_double_click_starts_a_stroke(driver):
    QTest.mouseDClick(driver.canvas, LEFT_BUTTON, pos=QPoint(200, 100))
    QTest.mouseMove(driver.canvas, QPoint(200, 300))
    QTest.mouseRelease(driver.canvas, LEFT_BUTTON, pos=QPoint(200, 300))
    driver.wait_for_prediction("1")


def test_a_finger_draws(driver):
    device, handle = QTest.createTouchDevice(), driver.window.windowHandle()
    points = [driver.canvas.mapTo(driver.window, QPoint(*point)) for point in SEVEN[0].astype(int).tolist()]
    QTest.touchEvent(handle, device).press(0, points[0])
    for point in points[1:]:
        QTest.touchEvent(handle, device).move(0, point)
    QTest.touchEvent(handle, device).release(0, points[-1])
    driver.wait_for_prediction("7")


@pytest.mark.parametrize("key", ["Esc", "Del"])
def test_clear_undo_and_redo(driver, key):
    driver.draw_strokes(SEVEN)
    driver.press_keys(key)
    driver.draw_strokes(ink.create_strokes("2", 200, (100, 80)))
    driver.wait_for_prediction("2")
    for keys, text in (("Ctrl+Z", ""), ("Ctrl+Z", "7"), ("Ctrl+Shift+Z", ""), ("Ctrl+Y", "2")):
        driver.press_keys(keys)
        driver.wait_for_prediction(text)


def test_the_eraser_removes_part_of_a_stroke(driver):
    driver.draw_strokes(SEVEN)
    driver.press_keys("E")
    driver.draw_strokes([[(90, 84), (200, 83)]])
    driver.wait_for_prediction("1")
    driver.press_keys("Ctrl+Z")
    driver.wait_for_prediction("7")


def test_an_empty_canvas_always_has_the_pen(driver):
    driver.draw_strokes(SEVEN)
    for keys in ("E", "Esc", "E"):
        driver.press_keys(keys)
    driver.draw_strokes(SEVEN)
    driver.wait_for_prediction("7")


def test_resizing_keeps_the_ink_in_view(driver):
    driver.window.resize(1900, 1000)
    driver.draw_strokes(ink.create_strokes("4", 150, (700, 450)))
    driver.window.resize(1024, 640)
    image = driver.canvas.grab().toImage()
    pixels = ((x, y) for x in range(300, image.width(), 2) for y in range(200, image.height(), 2))
    assert any(image.pixelColor(x, y).lightness() < 40 for x, y in pixels)
    driver.wait_for_prediction("4")


def test_partial_repaints_give_the_same_image_as_a_full_one(driver):
    driver.draw_strokes(ink.create_row("38", 120, (30, 100)))
    driver.draw_strokes([[(260, 100)]], release=False)
    for point in [(330, 100), (305, 160), (285, 220)]:
        QTest.mouseMove(driver.canvas, QPoint(*point))
        QTest.qWait(50)
    driver.wait_for_prediction("387")
    QTest.qWait(50)
    area = driver.canvas.geometry().translated(driver.canvas.parentWidget().mapTo(driver.window, QPoint()))
    on_screen = driver.canvas.screen().grabWindow(driver.window.winId()).toImage().copy(area)
    driver.window.repaint()
    assert not on_screen.isNull()
    assert driver.canvas.screen().grabWindow(driver.window.winId()).toImage().copy(area) == on_screen


def test_incomplete_ink_is_not_rejected_until_the_pointer_rests(driver):
    driver.draw_strokes(ink.create_strokes("dash", 200, (100, 50)), release=False)
    driver.wait_for_prediction("…")
    QTest.mouseRelease(driver.canvas, LEFT_BUTTON, pos=QPoint(300, 154))
    driver.wait_for_prediction("?")
    driver.wait_for_message("Not recognized", driver.result_panel.hint)


def test_a_tap_at_the_baseline_writes_a_point_even_inside_a_digits_box(driver):
    driver.draw_strokes(ink.create_row("75", 120, (30, 100)))
    driver.wait_for_prediction("75")
    driver.click_widget(driver.canvas, QPoint(97, 216))
    driver.wait_for_prediction("7.5")


def test_a_stray_mark_is_grayed_out_and_a_tap_makes_it_a_symbol(driver):
    driver.draw_strokes([*create_line("42"), [(380, 280)]])
    driver.wait_until(lambda: any(isinstance(item, StrayMark) for item in driver.canvas.annotations))
    assert driver.result_panel.result_text.text == "42"
    assert 100 < driver.canvas.grab().toImage().pixelColor(380, 280).lightness() < 230
    driver.click_widget(driver.canvas, QPoint(380, 280))
    driver.wait_until(lambda: len(driver.context.recognition.result.symbols) == 3)


def test_recognition_continues_after_its_worker_is_killed(driver):
    driver.draw_strokes(SEVEN)
    driver.wait_for_prediction("7")
    for child in psutil.Process().children():
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    driver.draw_strokes(ink.create_strokes("1", 200, (250, 80)))
    driver.wait_for_prediction("71")
