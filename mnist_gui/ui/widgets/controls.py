"""Factories for Qt's standard controls. They show text literally, and their `role` selects a style sheet rule."""

import html
from collections.abc import Callable, Iterable
from typing import Literal

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeySequence, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QMenu,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

type LabelRole = Literal["body", "muted", "heading", "figure", "error"]
type ButtonRole = Literal["default", "primary", "flat"]


def create_label(text: str = "", role: LabelRole = "body", wrap: bool = False) -> QLabel:
    """Return a plain-text label. Qt would otherwise interpret a name such as `<b>` as markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def create_button(
    text: str, on_click: Callable[[], object], tooltip: str = "", role: ButtonRole = "default"
) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.setProperty("role", role)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keyboard focus on the canvas.
    button.clicked.connect(lambda: on_click())
    return set_tooltip(button, tooltip)


def create_tool_button(action: QAction) -> QToolButton:
    """Return a button that shows the icon of `action`, and triggers it or opens its menu."""
    button = QToolButton(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonIconOnly)
    button.setDefaultAction(action)
    button.setAccessibleName(action.iconText())
    return button


def create_menu_button(accessible_name: str, menu: QMenu) -> QToolButton:
    """Return a button that opens `menu`. The caller gives it an icon."""
    button = QToolButton(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(menu)
    button.setAccessibleName(accessible_name)
    return set_tooltip(button, accessible_name)


def create_check_box(text: str, on_toggled: Callable[[bool], object], tooltip: str = "") -> QCheckBox:
    check_box = QCheckBox(text)
    check_box.toggled.connect(on_toggled)
    return set_tooltip(check_box, tooltip)


def create_combo_box(
    accessible_name: str, items: Iterable[str] = (), on_activated: Callable[[], object] | None = None
) -> QComboBox:
    """Return a combo box. `on_activated` is called when the user chooses an item, and not when the program does."""
    combo_box = _ElidingComboBox(maxVisibleItems=16)
    combo_box.setAccessibleName(accessible_name)
    combo_box.addItems(list(items))
    if on_activated:
        combo_box.activated.connect(lambda _index: on_activated())
    return ignore_wheel(combo_box)


def ignore_wheel[W: QWidget](widget: W) -> W:
    """Make the mouse wheel scroll the parent of `widget`, instead of changing its value."""
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.installEventFilter(_WheelFilter(widget))
    return widget


def set_tooltip[W: QWidget](widget: W, text: str) -> W:
    widget.setToolTip(format_tooltip(text))
    widget.setAccessibleDescription(text)
    return widget


def format_tooltip(text: str) -> str:
    """Return a tooltip that shows `text` literally. Tooltips have no plain-text mode."""
    return f"<qt>{html.escape(text).replace('\n', '<br>')}</qt>" if "<" in text else text


def escape_mnemonics(text: str) -> str:
    """Return `text` for a button or a menu, where a single `&` would underline the next letter."""
    return text.replace("&", "&&")


def format_shortcut(keys: str) -> str:
    """Return the platform's name for `keys`: "Ctrl+R" is "⌘R" on macOS."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


class _ElidingComboBox(QComboBox):
    """QComboBox clips a long text in the middle of a letter, and its list is no wider than itself."""

    def paintEvent(self, _: QPaintEvent) -> None:
        option, control = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        text = self.currentText() or self.placeholderText()
        option.currentText = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, field.width())
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:  # noqa: N802
        width = self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height()
        self.view().setMinimumWidth(min(width, self.window().width()))
        super().showPopup()


class _WheelFilter(QObject):
    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()  # An event that is filtered and ignored propagates to the parent.
        return True
