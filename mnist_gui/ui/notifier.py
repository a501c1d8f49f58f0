"""Messages for the user. None of them blocks the window, as a dialog would."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mnist_gui.storage.error_log import format_and_log_error


@dataclass(frozen=True)
class Notice:
    """A message that stays until it is dismissed, or one of its actions is chosen."""

    text: str
    actions: Mapping[str, Callable[[], object]] = field(default_factory=dict)  # By the text of their buttons.
    is_error: bool = False
    topic: str = ""  # A notice replaces an earlier one of the same topic.
    is_deferrable: bool = False  # Whether it waits until the other notices have been dismissed.


class Notifier(QObject):
    status_posted = Signal(str)
    notice_posted = Signal(Notice)

    def __init__(self, data_directory: Path, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._data_directory = data_directory

    def show_status(self, text: str) -> None:
        """Show a confirmation for a few seconds."""
        self.status_posted.emit(text)

    def show_notice(self, notice: Notice) -> None:
        self.notice_posted.emit(notice)

    def show_error(self, text: str) -> None:
        self.show_notice(Notice(text, is_error=True))

    def report_error(self, error: BaseException) -> None:
        self.show_error(self.format_error(error))

    def format_error(self, error: BaseException) -> str:
        """Return the message for `error`, and log its traceback if it is a bug."""
        return format_and_log_error(error, self._data_directory)
