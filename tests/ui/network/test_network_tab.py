from xml.etree import ElementTree

import pytest
from PySide6.QtTest import QTest

from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.ui.network.diagram_layout import NodeId
from mnist_gui.ui.network.tab import View
from mnist_gui.ui.widgets.figures import MIN_PNG_WIDTH, encode_svg, render_image
from tests.support import ink


@pytest.fixture
def tab(driver):
    tab = driver.open_tab(driver.side_panel.network_tab)
    driver.wait_until(lambda: tab.diagram.inspected)
    return tab


def get_best_class(tab):
    output = tab.diagram.inspected.graph.layers[-1]
    return output.names[output.activations.argmax()]


def test_the_diagram_follows_the_selected_symbol_and_falls_back_to_an_example(driver, tab):
    assert (tab.diagram.inspected.is_example, tab.model_picker.title) == (True, "Shipped")
    driver.draw_strokes(ink.create_row("42", 120, (60, 100)))
    driver.wait_for_prediction("42")
    driver.wait_until(lambda: get_best_class(tab) == "2")
    driver.press_keys("Left")
    driver.wait_until(lambda: get_best_class(tab) == "4")
    driver.press_keys("Esc")
    driver.wait_until(lambda: tab.diagram.inspected.is_example)


def test_a_unit_shows_its_weights_and_images_by_pointer_and_by_keyboard(driver, tab):
    diagram, card = tab.diagram, tab.diagram.unit_card
    node = NodeId(1, int(diagram.inspected.graph.layers[1].indices[2]))
    QTest.mouseMove(diagram, diagram.get_node_center(node).toPoint())
    driver.wait_until(lambda: card.profile)
    assert (card.title, card.isVisible()) == (f"Layer 1, unit {node.unit + 1}", True)
    assert (card.profile.weight_image.ndim, len(card.profile.example_images)) == (2, 8)
    assert diagram.rect().contains(card.geometry())

    diagram.setFocus()
    driver.wait_until(lambda: card.profile)
    assert card.profile.example_labels == [get_best_class(tab)] * 8
    driver.press_keys("Left")
    assert diagram.focused_node.layer == len(diagram.inspected.graph.layers) - 2
    driver.press_keys("Esc")
    assert card.isHidden()


def test_every_view_shows_the_model_that_the_picker_names(driver, tab, softmax_model, data_directory):
    entry = ModelRegistry(data_directory).add_model(softmax_model, "<i>linear")
    tab.model_picker.choose_entry(entry)
    assert tab.diagram.inspected is None
    driver.wait_until(lambda: tab.diagram.inspected)
    assert [layer.size for layer in tab.diagram.inspected.graph.layers] == [784, 10]
    for view, heatmap_count in ((View.WEIGHTS, 10), (View.EVIDENCE, 3)):
        tab.set_view(view)
        driver.wait_until(lambda: tab.heatmap_grid.page.heatmaps)
        assert len(tab.heatmap_grid.page.heatmaps) == heatmap_count
        assert tab.create_figure().title.startswith("<i>linear")
    assert tab.class_box.count() == 1 + 10


def test_centering_is_off_only_while_its_switch_is_in_view(driver, tab):
    driver.draw_strokes(ink.create_strokes("7", 40, (10, 10)))
    driver.wait_for_prediction("7")
    tab.centering_box.click()
    driver.wait_until(lambda: not tab.diagram.inspected.graph.image[10:].any())
    driver.open_tab(driver.side_panel.samples_tab)
    driver.wait_for_prediction("7")
    assert driver.context.recognition.is_centering_enabled


def test_the_exported_diagram_names_its_model_and_what_it_leaves_out(tab):
    figure, hidden = tab.create_figure(), tab.diagram.inspected.graph.layers[1]
    text = "".join(ElementTree.fromstring(encode_svg(figure, tab)).itertext())
    assert "Shipped" in text
    assert f"{len(hidden.indices)} of {hidden.size} units" in text
    assert render_image(figure, tab).width() >= MIN_PNG_WIDTH


def test_no_model_is_said_to_be_on_the_canvas_while_the_active_set_has_none(driver, tab):
    box = tab.model_picker.box
    driver.context.samples.create_set("Pets", ["cat", "dog"], lambda: None, pytest.fail)
    driver.wait_until(lambda: driver.context.models.needs_training)
    assert box.currentText() == "Shipped"
    driver.click_widget(driver.canvas_panel.model_switcher.back_button)
    driver.wait_until(lambda: box.currentText() == "Shipped · on the canvas")


def test_a_paced_rendering_ends_with_the_newest_graph(driver, tab):
    diagram, example = tab.diagram, tab.diagram.inspected
    driver.draw_strokes(ink.create_strokes("4", 120, (60, 100)))
    driver.wait_until(lambda: not (diagram.inspected.is_example or driver.context.recognition.is_writing))
    driver.wait_until(lambda: not diagram.is_rendering)
    drawn, expected_image = diagram.inspected, diagram.grab().toImage()

    diagram.set_render_interval(2)
    diagram.set_graph(example)
    diagram.set_graph(drawn)
    driver.wait_until(lambda: not diagram.is_rendering)
    assert diagram.grab().toImage() == expected_image
