"""The current run's loss, accuracy and time, as large figures."""

import math
from typing import NamedTuple

from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QFont, QFontMetricsF, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mnist_gui.services.curves import Curves
from mnist_gui.storage.run_store import RunRecord
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import open_painter, scale_font

_VALUE_SCALE = 1.7
_SECONDS_AS_MINUTES = 100


class RunFigure(NamedTuple):
    value: str
    caption: str


class RunFigures(QWidget):
    """It paints the figures itself, because labels whose text changes would lay out the whole panel again."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: list[RunFigure] = []
        self.setAccessibleName("Figures of the current run")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_figures(self, figures: list[RunFigure]) -> None:
        if figures != self.figures:
            self.figures = figures
            self.setAccessibleDescription(", ".join(" ".join(figure) for figure in figures))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, math.ceil(QFontMetricsF(self._get_value_font()).height()))

    def paintEvent(self, _event: QPaintEvent) -> None:
        colors, value_font = get_colors(), self._get_value_font()
        value_metrics, caption_metrics = QFontMetricsF(value_font), QFontMetricsF(self.font())
        gap, x = caption_metrics.height(), 0.0
        baseline = (self.height() + value_metrics.capHeight()) / 2
        with open_painter(self) as painter:
            for value, caption in self.figures:
                caption_x = x + value_metrics.horizontalAdvance(value) + 0.3 * gap
                if (right := caption_x + caption_metrics.horizontalAdvance(caption)) > self.width():
                    break
                for font, color, text_x, text in (
                    (value_font, colors.text, x, value),
                    (self.font(), colors.muted, caption_x, caption),
                ):
                    painter.setFont(font)
                    painter.setPen(color)
                    painter.drawText(QPointF(text_x, baseline), text)
                x = right + gap

    def _get_value_font(self) -> QFont:
        return scale_font(self.font(), _VALUE_SCALE, bold=True)


def create_figures(record: RunRecord, curves: Curves, *, is_live: bool, is_stepping: bool) -> list[RunFigure]:
    """Return the figures of a run. Accuracy is among them only if it was measured on held-out data."""
    progress, check = curves.last_progress, curves.last_check
    if progress is None:
        return []
    figures = [RunFigure(f"{progress.loss:.3f}" if progress.loss < 10 else f"{progress.loss:.3g}", "loss")]
    if split := curves.held_out_split:
        figures.append(RunFigure(f"{check.accuracy:.1%}" if check else "–", split))
    if is_live and not is_stepping and progress.seconds_left is not None:
        figures.append(RunFigure(_format_duration(progress.seconds_left), "left"))
    elif record.seconds is not None:
        figures.append(RunFigure(_format_duration(record.seconds), "to train"))
    else:
        figures.append(RunFigure(f"{progress.step:,}", "step" if progress.step == 1 else "steps"))
    return figures


def _format_duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < _SECONDS_AS_MINUTES else f"{seconds / 60:,.0f} min"
