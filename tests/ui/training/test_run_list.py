"""The list and the plots of saved runs."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from mnist_gui.storage.run_store import RunStore
from mnist_gui.ui.training.comparison_dialog import ComparisonDialog
from mnist_gui.ui.training.run_list import Column
from mnist_gui.ui.widgets import figures
from tests.support import ink
from tests.support.runs import save_run, trigger_action
from trainer import presets


@pytest.fixture
def driver(open_window, data_directory):
    save_run(data_directory, "long", presets.SOFTMAX.but(learning_rate=3.0), step_count=20_000, loss_scale=1e25)
    save_run(data_directory, "<b>short", presets.SOFTMAX)
    return open_window()


@pytest.fixture
def panel(driver):
    return driver.side_panel.training_panel


def get_column(panel, column):
    model = panel.run_list.table_model
    return [model.index(row, column).data() for row in range(model.rowCount())]


def click_cell(driver, row, column):
    view = driver.side_panel.training_panel.run_list
    index = view.table_model.index(row, column)
    view.scrollTo(index)
    driver.click_widget(view.viewport(), view.visualRect(index).center())


def get_plotted_names(panel):
    return [run.name for run in panel.plots.loss_plot.runs]


def test_the_list_says_how_the_visible_runs_differ(panel):
    assert get_column(panel, Column.NAME) == ["<b>short", "long", "Shipped model"]
    assert get_column(panel, Column.DIFFERENCES) == ["learning rate 0.5", "learning rate 3", ""]
    panel.run_list.compare_settings()
    table = panel.findChild(ComparisonDialog).table
    assert [table.topLevelItem(0).text(column) for column in range(3)] == ["Learning rate", "0.5", "3"]


def test_hidden_and_renamed_runs_are_remembered(driver, panel, open_window):
    click_cell(driver, 1, Column.VISIBILITY)
    driver.wait_until(lambda: get_plotted_names(panel) == ["<b>short"])
    click_cell(driver, 0, Column.NAME)
    driver.press_keys("F2")
    QTest.keyClicks(QApplication.focusWidget(), "7 + 1")
    driver.press_keys("Return")
    driver.wait_until(lambda: get_plotted_names(panel) == ["7 + 1"])
    driver.close()
    assert get_plotted_names(open_window().side_panel.training_panel) == ["7 + 1"]


def test_delete_removes_the_selected_run_and_not_the_ink(driver, panel, data_directory):
    driver.draw_strokes(ink.create_strokes("7", 150, (100, 100)))
    click_cell(driver, 1, Column.NAME)
    driver.press_keys("Del")
    driver.wait_until(lambda: get_plotted_names(panel) == ["<b>short"])
    assert (driver.context.document.has_ink, len(RunStore(data_directory).list_runs()[0])) == (True, 1)
    driver.press_keys("Ctrl+Z")
    driver.wait_until(lambda: get_plotted_names(panel) == ["long", "<b>short"])
    assert panel.plots.loss_plot.runs[0].curves.last_step == 20_000


def test_a_runs_settings_can_be_loaded(driver, panel):
    click_cell(driver, 1, Column.NAME)
    panel.run_list.add_actions(menu := QMenu(panel))
    trigger_action(menu, "Load Settings")
    assert (panel.recipe_box.currentText(), panel.message_label.text()) == (
        "Softmax regression",
        "Next run: learning rate 3",
    )


def test_the_axes_follow_the_current_run(driver, panel):
    plot = panel.plots.loss_plot
    (_, right), (_, top) = plot.view_box.viewRange()
    assert (right, top < 2) == (pytest.approx(100, rel=0.05), True)
    trigger_action(panel.menu_button.menu(), "Epochs on the X Axis")
    assert plot.view_box.viewRange()[0][1] == pytest.approx(10, rel=0.05)
    click_cell(driver, 1, Column.NAME)
    (_, right), (_, top) = plot.view_box.viewRange()
    assert (right, top >= 25) == (pytest.approx(2000, rel=0.05), True)


def test_hovering_shows_values_and_keys_zoom(driver, panel):
    plot = panel.plots.accuracy_plot
    point = plot.mapFromScene(plot.view_box.mapViewToScene(QPointF(50, 0.4)))
    QTest.mouseMove(plot.viewport(), point + QPoint(1, 0))
    QTest.mouseMove(plot.viewport(), point)
    assert "&lt;b&gt;short</td><td> training <b>45%</b></td><td> validation <b>40%</b></td>" in QToolTip.text()
    QToolTip.hideText()
    driver.wait_until(lambda: not QToolTip.isVisible())

    plot.setFocus()
    width = plot.view_box.viewRect().width()
    driver.press_keys("+")
    assert plot.view_box.viewRect().width() == pytest.approx(0.7 * width)
    driver.press_keys("0")
    assert plot.view_box.viewRect().width() == pytest.approx(width)


def test_the_plots_export_as_svg_png_and_csv(driver, panel, monkeypatch):
    monkeypatch.setattr(figures, "get_save_path", lambda _parent, _title, name: Path(name))
    for file_type in ("SVG", "PNG", "CSV"):
        trigger_action(panel.menu_button.menu(), f"Export as {file_type}")
    driver.wait_for_message("curves.csv")
    document = ElementTree.parse("curves.svg")
    assert "<b>short: 80.0% validation accuracy" in "".join(document.getroot().itertext())
    assert not document.findall(".//{*}image")  # The curves are vectors.
    for group in document.findall(".//{*}polyline/.."):  # Not every viewer supports strokes that do not scale.
        x_scale, _, _, y_scale, *_ = map(float, group.get("transform").removeprefix("matrix(").split(",")[:4])
        assert (x_scale, y_scale) == pytest.approx((1, 1), rel=0.01)
    with Image.open("curves.png") as image:
        assert image.width >= figures.MIN_PNG_WIDTH
    rows = csv.DictReader(Path("curves.csv").read_text("utf-8-sig").splitlines())
    assert {row["run"] for row in rows} == {"Run 1: long", "Run 2: <b>short"}
