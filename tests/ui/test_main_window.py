import sys

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAccessible, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QScrollArea, QWidget

from mnist_gui.ui import offers
from mnist_gui.ui.theme import DARK_COLORS, LIGHT_COLORS, ThemeMode, get_colors
from mnist_gui.ui.widgets.controls import create_combo_box
from tests.support.commands import run_process


def get_lightness(widget, x, y):
    return widget.grab().toImage().pixelColor(x, y).lightness()


def get_contrast_ratio(first, second):
    """As defined by WCAG 2."""

    def get_luminance(color):
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in color.getRgbF()]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(get_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def test_everything_fits_a_small_screen_with_the_canvas_where_scripts_expect_it(driver):
    window = driver.window
    for index in range(driver.side_panel.tabs.count()):
        window.show_tab(index)
        QApplication.processEvents()
        assert window.size().toTuple() == (1024, 640)
        side_area = window.findChild(QScrollArea)
        assert (side_area.horizontalScrollBar().maximum(), side_area.verticalScrollBar().maximum()) == (0, 0)
    for x, y in ((0.1, 0.2), (0.35, 0.55)):
        assert window.childAt(round(1024 * x), round(640 * y)) is driver.canvas
    assert all(button.isVisible() for button in driver.result_panel.keypad.buttons.values())


def test_every_control_has_a_name_and_takes_the_keyboard_focus(driver):
    controls = [
        widget
        for widget in driver.window.findChildren(QWidget)
        if isinstance(widget, QAbstractButton | QComboBox | QLineEdit) and not widget.objectName()  # Not Qt's own.
    ]
    assert len(controls) > 40
    for control in controls:
        assert control.accessibleName() or QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
        assert control.focusPolicy() & Qt.FocusPolicy.TabFocus, control.accessibleName()


def test_the_theme_switch_repaints_the_canvas(driver):
    driver.draw_strokes([[(50, 200), (400, 200)]])
    assert get_lightness(driver.canvas, 200, 200) < 50 < 200 < get_lightness(driver.canvas, 200, 300)
    driver.press_keys("Ctrl+D")
    assert get_lightness(driver.canvas, 200, 300) < 50 < 200 < get_lightness(driver.canvas, 200, 200)


def test_the_theme_follows_the_system_unless_a_mode_is_chosen(driver, monkeypatch):
    style_hints = QApplication.styleHints()
    monkeypatch.setattr(type(style_hints), "colorScheme", lambda _: Qt.ColorScheme.Dark)
    style_hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert get_colors().is_dark
    driver.context.theme.set_mode(ThemeMode.LIGHT)
    assert not get_colors().is_dark


@pytest.mark.parametrize("colors", [LIGHT_COLORS, DARK_COLORS], ids=["light", "dark"])
def test_text_colors_have_enough_contrast(colors):
    pairs = [(colors.on_accent, colors.accent), (colors.muted, colors.control), (colors.warning, colors.warning_soft)]
    pairs += [(color, colors.surface) for color in (colors.text, colors.muted, colors.accent, colors.warning)]
    assert min(get_contrast_ratio(*pair) for pair in pairs) >= 4.45


def test_zoom_and_full_screen_enlarge_the_interface(driver):
    font_height = driver.result_panel.hint.fontMetrics().height()
    driver.press_keys("Ctrl++")
    assert driver.result_panel.hint.fontMetrics().height() > font_height
    driver.press_keys("Ctrl+0")
    assert driver.result_panel.hint.fontMetrics().height() == font_height
    for is_full_screen in (True, False):
        driver.press_keys("F11")
        assert driver.window.isFullScreen() == is_full_screen


def test_the_size_the_tab_and_the_theme_are_remembered(open_window):
    driver = open_window(size=(790, 700))  # The offscreen platform's screen is 800 pixels wide.
    driver.press_keys("Ctrl+3")
    driver.press_keys("Ctrl+D")
    driver.press_keys("Ctrl+-")
    zoom = driver.context.theme.zoom
    driver.close()

    driver = open_window(size=None)
    assert driver.window.height() == 700
    assert driver.side_panel.tabs.currentWidget() is driver.side_panel.samples_tab
    assert (driver.context.theme.mode, driver.context.theme.zoom) == (ThemeMode.DARK, zoom)


def test_invalid_settings_fall_back_to_the_defaults(open_window, data_directory):
    data_directory.mkdir()
    settings = "[theme]\nmode=7\nzoom=huge\n[window]\ngeometry=x\ntab=y\ncolumns=1,2\n[samples]\nactive_set=gone\n"
    (data_directory / "settings.ini").write_text(settings)
    context = open_window().context
    assert (context.theme.mode, context.theme.zoom) == (ThemeMode.SYSTEM, 1)
    assert context.samples.active_set.is_digits


def test_the_shortcut_is_offered_once_in_a_banner(driver, monkeypatch):
    monkeypatch.setattr("mnist_gui.desktop.shortcut.can_offer_shortcut", lambda: True)
    driver.context.settings.clear()
    for expected_count in (1, 0):
        driver.window.notice_area.notices.clear()
        offers.offer_shortcut(driver.context)
        driver.wait_for_storage()
        assert [list(notice.actions) for notice in driver.window.notice_area.notices] == [
            ["Add shortcut"]
        ] * expected_count
    assert QApplication.activeModalWidget() is None


def test_the_wheel_does_not_change_a_combo_box(qtbot):
    qtbot.addWidget(combo_box := create_combo_box("Example", ["first", "second"]))
    buttons, modifiers, phase = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), buttons, modifiers, phase, False)
    QApplication.sendEvent(combo_box, event)
    assert combo_box.currentText() == "first"


@pytest.mark.parametrize(
    ("module", "libraries"),
    [
        ("app", {"jax", "cv2", "PIL", "pandas", "pyqtgraph", "qtawesome", "superqt"}),
        ("side_panel", {"jax", "cv2", "PIL", "pandas"}),
    ],
)
def test_the_window_does_not_import_slow_libraries(module, libraries):
    program = f"import sys, mnist_gui.ui.{module}; print({libraries} & set(sys.modules))"
    assert run_process([sys.executable, "-c", program]).stdout == "set()\n"
