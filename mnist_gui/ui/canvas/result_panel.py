"""Below the canvas: the text, the model's input, the likeliest labels, and the ways to correct them."""

import heapq
from functools import partial
from itertools import chain, groupby, repeat

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.recognition.result import Row, Symbol
from mnist_gui.ui.canvas.actions import CanvasActions
from mnist_gui.ui.canvas.input_view import InputView
from mnist_gui.ui.canvas.keypad import Keypad
from mnist_gui.ui.canvas.probability_bar import ProbabilityBar
from mnist_gui.ui.canvas.result_text import Line, ResultText, Span
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.state.recognition import PENDING_TEXT
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.controls import create_label, create_tool_button, format_tooltip
from mnist_gui.ui.widgets.layouts import create_column, create_row
from trainer.formatting import format_probability
from trainer.label_set import REJECT_LABEL

_BAR_COUNT = 5
_RUNNER_UP_PROBABILITY = 0.1  # A second label that is at least this likely is named.


class ResultPanel(QWidget):
    def __init__(self, context: AppContext, actions: CanvasActions) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # A new result then does not repaint the card.
        self._recognition, self._models = context.recognition, context.models
        self.result_text = ResultText()
        self.input_view = InputView()
        self.bars = [ProbabilityBar() for _ in range(_BAR_COUNT)]
        self.keypad = Keypad(context)
        self.hint = create_label(role="muted")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for bar in self.bars:
            bar.clicked.connect(partial(self._on_bar_clicked, bar))
        tools = map(create_tool_button, (actions.merge, actions.split, actions.copy_answer, actions.copy_text))
        summary = create_row(
            (self.result_text, 5), self.input_view, (create_column(*self.bars, spacing=0), 4), spacing=12
        )
        self.setLayout(
            create_column((summary, 1), self.keypad, create_row((self.hint, 1), *tools, spacing=0), spacing=6)
        )
        context.recognition.changed.connect(self._show_result)
        self._show_result()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), get_colors().surface)

    def _on_bar_clicked(self, bar: ProbabilityBar, _is_checked: bool = False) -> None:
        self._recognition.correct_selected(bar.label)

    def _show_result(self) -> None:
        symbol, rows = self._recognition.selected_symbol, self._recognition.result.rows
        is_settled = symbol is not None and self._recognition.get_display_text(symbol) != PENDING_TEXT
        ranking = heapq.nlargest(_BAR_COUNT, symbol.probabilities.items(), key=lambda item: item[1]) if symbol else []
        detail = self._format_detail(symbol, ranking) if symbol and is_settled else ""
        self.result_text.set_lines([self._create_line(row) for row in rows], symbol.row if symbol else 0, detail)
        self.input_view.set_pixels(symbol.model_input if symbol else None)
        label_width = max((self.fontMetrics().horizontalAdvance(label) for label, _ in ranking if label[1:]), default=0)
        for bar, (label, probability) in zip(self.bars, chain(ranking, repeat(("", 0.0))), strict=False):
            is_leading = symbol is not None and is_settled and label == symbol.label
            bar.set_probability(label, probability, is_leading=is_leading, label_width=round(1.15 * label_width))
            bar.setVisible(bool(label) or symbol is None)  # A model may have fewer classes than there are bars.
        self.keypad.setEnabled(symbol is not None and self._models.correctable_set is not None)
        self.hint.setText(self._format_hint(symbol, rows[symbol.row]) if symbol and is_settled else "")
        self.hint.setToolTip(format_tooltip(self.hint.text()))

    def _create_line(self, row: Row) -> Line:
        """Return the row's text with its answer. Uncertain and rejected symbols get the warning color."""
        spans, position = [], 0
        for symbol in row.symbols:
            start = row.text.index(symbol.label, position)
            text = self._recognition.get_display_text(symbol)
            is_warning = symbol.is_uncertain or (symbol.is_rejected and text != PENDING_TEXT)
            spans.append(Span(row.text[position:start] + text, "warning" if is_warning else "text"))
            position = start + len(symbol.label)
        if row.answer and row.answer.value:
            spans.append(Span(row.answer.value, "accent"))
        by_color = groupby(spans, key=lambda span: span.color_name)
        return tuple(Span("".join(span.text for span in group), color_name) for color_name, group in by_color)

    def _format_detail(self, symbol: Symbol, ranking: list[tuple[str, float]]) -> str:
        if symbol.is_rejected:
            return "not a known symbol"
        rows = self._recognition.result.rows
        row = rows[symbol.row]
        if len(rows) > 1:  # The panel may have no space to show every row.
            return f"{format_probability(row.confidence)} sure of row {symbol.row + 1} of {len(rows)}"
        if len(row.symbols) > 1:
            return f"{format_probability(row.confidence)} sure of the row"
        label, probability = next((item for item in ranking if item[0] != symbol.label), ("", 0.0))
        name = "no symbol" if label == REJECT_LABEL else label
        runner_up = f", or {name} ({probability:.0%})" if probability >= _RUNNER_UP_PROBABILITY else ""
        return f"{format_probability(symbol.confidence)} sure{runner_up}"

    def _format_hint(self, symbol: Symbol, row: Row) -> str:
        if row.answer and (note := row.answer.hint or row.answer.note):
            return note
        if symbol.is_rejected:
            return "Not recognized. If it is a symbol, press its key."
        if symbol.is_personalized:
            return "Read with the help of your samples."
        if len(self._recognition.result.symbols) > 1:
            return "Wrong? Tap a symbol, then press the right one."
        return "Wrong? Press the right symbol, and it will learn."
