"""Lets a focused widget receive keys that are otherwise shortcuts of the window."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


def claim_keys(widget: QWidget, *keys: Qt.Key) -> None:
    """Deliver `keys` as key presses while `widget` or one of its children has the focus."""
    widget.installEventFilter(_ShortcutFilter(widget, keys))


class _ShortcutFilter(QObject):
    def __init__(self, parent: QObject, keys: tuple[Qt.Key, ...]) -> None:
        super().__init__(parent)
        self._keys = keys

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_claimed = event.key() in self._keys and not event.modifiers() & _COMMAND_MODIFIERS
        if is_claimed:
            event.accept()
        return is_claimed
