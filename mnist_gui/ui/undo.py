"""Undo commands made of two callbacks."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand, QUndoStack


class CallbackCommand(QUndoCommand):
    """A command for a change that has already been applied."""

    def __init__(self, text: str, undo: Callable[[], object], redo: Callable[[], object]) -> None:
        super().__init__(text)
        self._undo, self._redo = undo, redo
        self._is_applied = True

    def undo(self) -> None:
        self._is_applied = False
        self._undo()

    def redo(self) -> None:
        if not self._is_applied:  # QUndoStack.push calls redo.
            self._is_applied = True
            self._redo()


def push_undo_command(
    undo_stack: QUndoStack, text: str, undo: Callable[[], object], redo: Callable[[], object]
) -> None:
    """Record a change that has already been applied. `text` follows "Undo" in the Edit menu."""
    undo_stack.push(CallbackCommand(text, undo, redo))
