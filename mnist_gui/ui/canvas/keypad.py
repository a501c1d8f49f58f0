"""A button for each class of the active symbol set, and the keys that stand for the classes."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QToolBar, QToolButton

from mnist_gui.storage.symbol_set import SymbolSet
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.samples import format_label
from mnist_gui.ui.widgets.controls import escape_mnemonics, set_tooltip

_OPERATOR_KEYS = {"×": ("*", "X"), "÷": ("D", "%")}  # Keyboards have no key for these.
_SPACING = 2  # As in the style sheet.
_MIN_PADDING = 5
_MAX_TEXT_WIDTH = 6  # In line heights.
_MAX_BUTTON_COUNT = 100  # The bars offer the likeliest classes of a larger set.


def get_label_keys(symbol_set: SymbolSet) -> dict[str, list[str]]:
    """Return the key sequences that choose each label.

    A label of one character is typed. In a custom set, the keys 1 to 9 also choose the first nine classes, unless
    a class is named by a digit.
    """
    labels = symbol_set.sample_labels.names
    keys: dict[str, list[str]] = {label: [] for label in labels}
    for label in labels:
        if len(label) == 1 and label.isprintable() and ord(label) <= 0xFFFF:
            needs_shift = label.isupper() and label.lower() in labels
            keys[label].append(f"Shift+{label}" if needs_shift else label)
    if symbol_set.is_digits:
        for label, aliases in _OPERATOR_KEYS.items():
            keys[label][:0] = aliases
    elif set(labels).isdisjoint(number_keys := "123456789"):
        for label, key in zip(symbol_set.labels, number_keys, strict=False):
            keys[label].append(key)
    return keys


class Keypad(QToolBar):
    """A toolbar, because it moves the buttons that do not fit into a menu."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.setAccessibleName("Correct the selected symbol")
        self.setProperty("role", "keypad")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.buttons: dict[str, QToolButton] = {}
        self._context = context
        context.samples.active_set_changed.connect(self._create_buttons)
        context.theme.changed.connect(self._resize_buttons)
        self._create_buttons()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize_buttons()
        super().resizeEvent(event)

    def _create_buttons(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        self.buttons = {}
        for label, keys in list(get_label_keys(self._context.samples.active_set).items())[:_MAX_BUTTON_COUNT]:
            action = self.addAction(escape_mnemonics(label), partial(self._context.recognition.correct_selected, label))
            button = self.widgetForAction(action)
            assert isinstance(button, QToolButton)
            key_hint = f" ({QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText)})" if keys else ""
            action.setToolTip(set_tooltip(button, f"Correct to {format_label(label)}{key_hint}").toolTip())
            button.setAccessibleName(f"Correct to {format_label(label)}")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.buttons[label] = button
        self._resize_buttons()

    def _resize_buttons(self) -> None:
        """Distribute the width. With their own size hints, the digits and operators would not fit in a small window."""
        metrics, scale = self.fontMetrics(), self._context.theme.scale
        max_width = _MAX_TEXT_WIDTH * metrics.height()
        texts = [metrics.elidedText(label, Qt.TextElideMode.ElideRight, max_width) for label in self.buttons]
        widths = [metrics.horizontalAdvance(text) for text in texts]
        if max(widths) <= metrics.height():  # Single characters get equal buttons.
            widths = [max(widths)] * len(widths)
        available_padding = (self.width() - sum(widths)) / len(widths) - round(_SPACING * scale)
        padding = int(min(max(available_padding, _MIN_PADDING * scale), 1.5 * metrics.height()))
        for button, text, width in zip(self.buttons.values(), texts, widths, strict=True):
            button.defaultAction().setIconText(escape_mnemonics(text))
            button.setFixedWidth(width + padding)
