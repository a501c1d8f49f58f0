from xml.etree import ElementTree

import pytest

from mnist_gui.services.evaluation import CellSelection
from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.ui.errors.texts import format_cell
from mnist_gui.ui.widgets.figures import encode_svg


@pytest.fixture
def tab(driver):
    tab = driver.open_tab(driver.side_panel.errors_tab)
    driver.wait_until(lambda: tab.report)
    return tab


def click_first_image(driver, tab):
    index = tab.gallery.model().index(0, 0)
    driver.wait_until(lambda: tab.gallery.visualRect(index).isValid())
    driver.click_widget(tab.gallery.viewport(), tab.gallery.visualRect(index).center())


def test_a_cell_leads_to_its_images_and_to_the_canvas(driver, tab):
    counts = tab.matrix.counts
    assert (counts.sum(), len(tab.gallery.images)) == (10_000, 10_000 - counts.trace())
    assert tab.score_label.text() == f"{driver.context.models.current.entry.card.scores.test:.2%}"
    driver.click_widget(tab.matrix, tab.matrix.get_cell_rect(2, 2).center().toPoint())
    driver.wait_for_message("images of “2” read correctly", tab.message_label)
    assert len(tab.gallery.images) == counts[2, 2]
    click_first_image(driver, tab)
    driver.wait_for_prediction("2")
    driver.wait_for_message("The canvas also reads it as “2”", tab.message_label)

    driver.press_keys("3")
    driver.wait_for_message("reads it as “3” instead of “2”, because", tab.message_label)
    driver.click_widget(tab.all_errors_button)
    driver.wait_for_message("misread", tab.message_label)


def test_a_difference_from_the_canvas_is_explained(driver, tab, softmax_model, data_directory):
    tab.model_picker.choose_entry(ModelRegistry(data_directory).add_model(softmax_model, "linear"))
    driver.wait_until(lambda: tab.report)
    click_first_image(driver, tab)
    driver.wait_for_message("because it uses another model, “Shipped”", tab.message_label)


def test_the_keyboard_selects_rows_and_cells(driver, tab):
    tab.matrix.setFocus()
    for keys, expected in (("Down, Down", CellSelection(1)), ("Right", CellSelection(1, 0)), ("Esc", CellSelection())):
        driver.press_keys(keys)
        assert tab.matrix.selection == expected


def test_the_matrix_exports_with_its_counts(tab):
    texts = set(map(str.strip, ElementTree.fromstring(encode_svg(tab.create_figure(), tab)).itertext()))
    assert set(map(str, tab.matrix.counts.diagonal())) <= texts


@pytest.mark.parametrize(
    ("count", "selection", "expected"),
    [
        (0, CellSelection(), "No errors"),
        (1, CellSelection(), "1 image misread"),
        (0, CellSelection(0, 1), "No images of “2” read as “not a symbol”"),
        (1200, CellSelection(0), "1,200 images of “2”"),
    ],
)
def test_cells_are_described_in_whole_phrases(count, selection, expected):
    assert format_cell(count, "image", ("2", "?"), selection) == expected
