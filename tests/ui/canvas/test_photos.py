from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ImageQt import toqimage
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from mnist_gui.ui.canvas.canvas import Tool
from tests.support import ink
from tests.support.window_driver import LEFT_BUTTON


def drop_file(driver, name):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(Path(name).absolute())])
    event = QDropEvent(QPointF(), Qt.DropAction.CopyAction, content, LEFT_BUTTON, Qt.KeyboardModifier.NoModifier)
    driver.canvas_panel.dropEvent(event)


def map_to_canvas(driver, x, y):
    return driver.canvas.get_view_transform().map(QPointF(x, y)).toPoint()


def test_a_pasted_image_is_read(driver):
    QApplication.clipboard().setImage(toqimage(ink.render_image("58", "blue")).copy())
    driver.press_keys("Ctrl+V")
    driver.wait_for_prediction("58")
    QApplication.clipboard().clear()


def test_a_dropped_image_is_shown_and_an_invalid_file_does_not_replace_it(driver):
    ink.render_image("36", "black", "#ffe080").save("good.png")
    Path("bad &amp.png").write_bytes(b"\x89PNG\r\n\x1a\n and no more")
    drop_file(driver, "good.png")
    drop_file(driver, "bad &amp.png")
    driver.wait_for_message("bad &amp.png")
    driver.wait_for_prediction("36")
    assert driver.window.notice_area.banner.label.textFormat() == Qt.TextFormat.PlainText
    assert driver.canvas.grab().toImage().pixelColor(map_to_canvas(driver, 10, 180)).name() == "#ffe080"


def test_a_dragged_rectangle_reads_only_that_part(driver):
    ink.render_image("2758").save("number.png")
    drop_file(driver, "number.png")
    driver.wait_for_prediction("2758")
    assert driver.canvas.tool is Tool.REGION
    driver.draw_strokes([[map_to_canvas(driver, *corner).toTuple() for corner in ((196, 15), (390, 175))]])
    driver.wait_for_prediction("58")
    driver.press_keys("Ctrl+Z")
    driver.wait_for_prediction("2758")
    driver.press_keys("Ctrl+Y")
    driver.wait_for_prediction("58")
    driver.click_widget(driver.canvas, map_to_canvas(driver, 180, 180))
    driver.wait_for_prediction("2758")


def test_a_symbol_in_a_photo_is_corrected_as_on_the_canvas(driver):
    ink.render_image("275").save("number.png")
    drop_file(driver, "number.png")
    driver.wait_for_prediction("275")
    driver.click_widget(driver.canvas, map_to_canvas(driver, 150, 90))
    driver.press_keys("1")
    driver.wait_for_prediction("215")


def test_a_photo_without_writing_is_shown_with_a_message(driver):
    Image.new("RGB", (300, 200), "gray").save("blank.png")
    drop_file(driver, "blank.png")
    driver.wait_for_message("No writing")
    assert driver.context.document.page.photo is not None
    driver.press_keys("Esc")
    assert driver.canvas.tool is Tool.PEN


def test_an_image_of_a_data_set_is_read_as_one_symbol(driver):
    pixels = np.zeros((28, 28), np.uint8)
    pixels[4:24, 13:16] = 255
    driver.context.images.open_glyph(pixels)
    driver.wait_for_prediction("1")
