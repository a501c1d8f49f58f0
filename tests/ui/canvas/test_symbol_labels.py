"""How the canvas and the result panel display each symbol's label and confidence."""

from dataclasses import replace

import pytest

from mnist_gui.ui.canvas.annotations import SymbolLabel
from mnist_gui.ui.canvas.result_text import Span
from mnist_gui.ui.theme import get_colors
from tests.support.canvas_ink import create_line


def show_probabilities(driver, text, probabilities):
    """Draw `text`, and replace the probabilities of its first symbol."""
    driver.draw_strokes(create_line(text))
    driver.wait_for_prediction(text)
    recognition, results = driver.context.recognition, []
    recognition.call_when_current(lambda: results.append(recognition.result))
    driver.wait_until(lambda: results)
    (row,) = results[0].rows
    symbols = (replace(row.symbols[0], probabilities=probabilities), *row.symbols[1:])
    recognition.result = replace(results[0], rows=(replace(row, symbols=symbols),))
    recognition.select_symbol(symbols[-1])


def count_warning_pixels(widget, rect):
    image, hue = widget.grab(rect).toImage(), get_colors().warning.hue()
    colors = (image.pixelColor(x, y) for x in range(image.width()) for y in range(image.height()))
    return sum(color.saturation() > 60 and abs(color.hue() - hue) < 15 for color in colors)


@pytest.mark.parametrize(
    ("confidence", "expected_spans"), [(0.6, (Span("7", "warning"), Span("2"))), (0.95, (Span("72"),))]
)
def test_only_a_symbol_of_low_confidence_is_painted_in_the_warning_color(driver, confidence, expected_spans):
    show_probabilities(driver, "72", {"7": confidence, "1": 1 - confidence})
    first, second = (item for item in driver.canvas.annotations if isinstance(item, SymbolLabel))
    assert (count_warning_pixels(driver.canvas, first.box.toRect()) > 50) == (confidence < 0.8)
    assert count_warning_pixels(driver.canvas, second.box.toRect()) == 0
    assert driver.result_panel.result_text.lines == [expected_spans]


@pytest.mark.parametrize(
    ("runner_up", "expected"), [("1", "60% sure, or 1 (40%)"), ("?", "60% sure, or no symbol (40%)")]
)
def test_a_likely_second_label_is_named(driver, runner_up, expected):
    show_probabilities(driver, "7", {"7": 0.6, runner_up: 0.4})
    assert driver.result_panel.result_text.detail == expected


def test_the_labels_of_the_last_row_do_not_cover_the_row_above(driver):
    driver.draw_strokes([*create_line("2027", 70, (30, 60)), *create_line("5830", 70, (30, 150))])
    driver.wait_for_prediction("2027\n5830")
    labels = [item for item in driver.canvas.annotations if isinstance(item, SymbolLabel)]
    assert not any(label.label_rect.isEmpty() for label in labels)
    assert not any(label.label_rect.intersects(other.box) for label in labels for other in labels)
