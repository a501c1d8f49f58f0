"""Shows the notifier's newest notice. Dismissing it reveals the one before."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QWidget

from mnist_gui.ui.notifier import Notice, Notifier
from mnist_gui.ui.widgets.banner import Banner
from mnist_gui.ui.widgets.controls import create_button
from mnist_gui.ui.widgets.layouts import create_column


class NoticeArea(QWidget):
    def __init__(self, notifier: Notifier) -> None:
        super().__init__(visible=False)
        self.notices: list[Notice] = []
        self.banner: Banner | None = None
        self._layout = create_column()
        self.setLayout(self._layout)
        notifier.notice_posted.connect(self._on_notice_posted)

    def _on_notice_posted(self, notice: Notice) -> None:
        others = [earlier for earlier in self.notices if earlier.topic != notice.topic]
        self.notices = [notice, *others] if notice.is_deferrable else [*others, notice]
        self._show_newest_notice()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, notice.text))

    def _show_newest_notice(self) -> None:
        if self.banner:
            self.banner.hide()
            self.banner.deleteLater()
            self.banner = None
        if self.notices:
            notice = self.notices[-1]
            buttons = [
                create_button(text, partial(self._dismiss_notice, action)) for text, action in notice.actions.items()
            ]
            self.banner = Banner(
                *buttons, create_button("Close", self._dismiss_notice, role="flat"), is_warning=notice.is_error
            )
            self._layout.addWidget(self.banner)
            self.banner.set_text(notice.text)
        self.setVisible(bool(self.notices))

    def _dismiss_notice(self, action: Callable[[], object] | None = None) -> None:
        self.notices.pop()
        self._show_newest_notice()
        if action:
            action()
