"""Drives a real main window with mouse and keyboard events."""

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mnist_gui.ui.main_window import MainWindow

LEFT_BUTTON = Qt.MouseButton.LeftButton
TIMEOUT_MS = 90_000


class WindowDriver:
    def __init__(self, qtbot, data_directory, workers, size=(1024, 640)):
        self._qtbot = qtbot
        self.window = MainWindow(data_directory, workers)
        self.context = self.window.context
        self.canvas_panel = self.window.canvas_panel
        self.canvas, self.result_panel = self.canvas_panel.canvas, self.canvas_panel.result_panel
        self.statuses = []
        self.context.notifier.status_posted.connect(self.statuses.append)
        self.context.settings.setValue("notices/shortcut_offered", True)
        if size:
            self.window.resize(*size)
        self.window.show()
        self.side_panel = self.window.load_side_panel()
        self.activate_window()
        self.wait_for_storage()

    def activate_window(self):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)

    def close(self):
        if self.window is not None:
            self.window.close()
            self.window.deleteLater()
            self.window = None
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def draw_strokes(self, strokes, *, release=True):
        for stroke in strokes:
            points = [QPoint(round(x), round(y)) for x, y in stroke]
            QTest.mousePress(self.canvas, LEFT_BUTTON, pos=points[0])
            for point in points[1:]:
                QTest.mouseMove(self.canvas, point)
            if release:
                QTest.mouseRelease(self.canvas, LEFT_BUTTON, pos=points[-1])

    def click_widget(self, widget, position=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT_BUTTON, pos=position or widget.rect().center())

    def press_keys(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def open_tab(self, tab):
        self.side_panel.tabs.setCurrentWidget(tab)
        return tab

    def wait_until(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def wait_for_storage(self):
        """Wait for the queued storage tasks, and for those that their results queue."""
        for _ in range(2):
            results = []
            self.context.tasks.storage.run(lambda: True, results.append)
            self.wait_until(lambda results=results: results)

    def wait_for_prediction(self, text):
        """Wait until the result panel shows `text`, which includes any answer."""

        def check_text():
            assert self.result_panel.result_text.text == text

        self._qtbot.waitUntil(check_text, timeout=30_000)

    def wait_for_message(self, text, label=None):
        """Wait until `label` contains `text`; without a label, until the visible notice or a status message does."""

        def check_messages():
            banner = self.window.notice_area.banner
            messages = [label.text()] if label else [*self.statuses, banner.label.text() if banner else ""]
            assert any(text in message for message in messages), messages

        self._qtbot.waitUntil(check_messages, timeout=TIMEOUT_MS)
