"""The commands that act on the canvas. The toolbar, the result panel and the menus share them."""

from functools import partial
from textwrap import shorten

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup, QGuiApplication, QKeySequence

from mnist_gui.ui.canvas.canvas import Canvas, Tool
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.images import can_open
from mnist_gui.ui.widgets.actions import ActionFactory
from mnist_gui.ui.widgets.file_dialogs import INK_FILE_FILTER, get_open_path


class CanvasActions(QObject):
    def __init__(self, context: AppContext, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._context, self._canvas = context, canvas
        factory, recognition = ActionFactory(context.theme, self), context.recognition
        create = factory.create_action

        self.undo = factory.configure_action(
            context.undo_stack.createUndoAction(self, "&Undo"), ["Ctrl+Z"], "ph.arrow-counter-clockwise"
        )
        self.redo = factory.configure_action(
            context.undo_stack.createRedoAction(self, "&Redo"), ["Ctrl+Shift+Z", "Ctrl+Y"], "ph.arrow-clockwise"
        )
        self.clear = create("C&lear", context.document.clear, ["Esc"], "ph.trash")
        self.open = create("&Open Image…", self._open_file, ["Ctrl+O"], "ph.image")
        self.paste = create("&Paste Image", self._paste_image, ["Ctrl+V"], "ph.clipboard")
        self.copy_text = create(
            "&Copy Text", partial(recognition.call_when_current, self._copy_text), ["Ctrl+C"], "ph.copy"
        )
        self.copy_answer = create(
            "Copy &Answer", partial(recognition.call_when_current, self._copy_answer), ["Ctrl+Shift+C"], "ph.equals"
        )
        self.merge = create(
            "&Merge with Neighbor", recognition.merge_selected, ["Ctrl+J"], "ph.arrows-in-line-horizontal"
        )
        self.split = create("&Split Symbol", recognition.split_selected, ["Ctrl+K"], "ph.scissors")
        self.read_as_one = create("Read as &One Symbol", recognition.read_as_single_symbol, ["Ctrl+G"])
        self.tools = {
            Tool.PEN: create("Pe&n", partial(canvas.set_tool, Tool.PEN), icon_name="ph.pencil-simple"),
            Tool.ERASER: create("&Eraser", self._toggle_eraser, ["E"], "ph.eraser"),
            Tool.REGION: create("Select Re&gion", partial(canvas.set_tool, Tool.REGION), icon_name="ph.crop"),
        }
        group = QActionGroup(self)
        for action in self.tools.values():
            group.addAction(action).setCheckable(True)

        canvas.tool_changed.connect(self._show_tool)
        recognition.changed.connect(self._update_availability)
        context.document.page_changed.connect(self._update_availability)
        self._show_tool()
        self._update_availability()

    def set_reserved_keys(self, keys: list[QKeySequence]) -> None:
        """Give up the eraser's key while it is among `keys`, as in a symbol set with a class called "e"."""
        key = QKeySequence("E")
        self.tools[Tool.ERASER].setShortcuts([] if key in keys else [key])

    def _toggle_eraser(self) -> None:
        self._canvas.set_tool(Tool.PEN if self._canvas.tool is Tool.ERASER else Tool.ERASER)

    def _show_tool(self) -> None:
        self.tools[self._canvas.tool].setChecked(True)
        self.tools[Tool.REGION].setEnabled(self._canvas.can_use_tool(Tool.REGION))

    def _update_availability(self) -> None:
        self.copy_answer.setEnabled(any(self._context.recognition.result.answers))
        for action in (self.copy_text, self.merge, self.split, self.read_as_one):
            action.setEnabled(self._context.document.has_ink)

    def _open_file(self) -> None:
        if path := get_open_path(self._canvas, "Open an Image", INK_FILE_FILTER):
            self._context.images.open_source(path)

    def _paste_image(self) -> None:
        content = QGuiApplication.clipboard().mimeData()
        if content and can_open(content):
            self._context.images.open_mime_data(content)
        else:
            self._context.notifier.show_status("There is no image on the clipboard.")

    def _copy_text(self) -> None:
        self._set_clipboard_text(self._context.recognition.result.text)

    def _copy_answer(self) -> None:
        """Copy the answer of the selected row, or if it has none, those of all the rows."""
        recognition = self._context.recognition
        answers, symbol = recognition.result.answers, recognition.selected_symbol
        self._set_clipboard_text((answers[symbol.row] if symbol else None) or "\n".join(filter(None, answers)))

    def _set_clipboard_text(self, text: str) -> None:
        if text:
            QGuiApplication.clipboard().setText(text)
            self._context.notifier.show_status(f"Copied {shorten(text, 80, placeholder='…')}")
