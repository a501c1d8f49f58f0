"""Creates actions with their keys, icons and tooltips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from mnist_gui.ui.theme import Theme
from mnist_gui.ui.widgets.controls import format_shortcut


@dataclass(frozen=True)
class ActionFactory:
    theme: Theme
    parent: QObject

    def create_action(
        self, text: str, on_triggered: Callable[[], object], keys: Sequence[str] = (), icon_name: str | None = None
    ) -> QAction:
        action = QAction(text, self.parent)
        action.triggered.connect(lambda: on_triggered())
        return self.configure_action(action, keys, icon_name)

    def configure_action(self, action: QAction, keys: Sequence[str], icon_name: str | None) -> QAction:
        if keys:
            action.setShortcuts([QKeySequence(key) for key in keys])
            action.setToolTip(f"{action.iconText()} ({format_shortcut(keys[0])})")
        if icon_name:
            action.setIconVisibleInMenu(False)
            self.theme.bind_icon(action, icon_name)
        return action
