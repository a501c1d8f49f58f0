"""One label's probability. It is also a button, which corrects the selected symbol to that label."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from mnist_gui.ui.state.samples import format_label
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.controls import set_tooltip
from mnist_gui.ui.widgets.painting import (
    ALIGN_LEFT,
    ALIGN_RIGHT,
    draw_elided_text,
    draw_rounded_rect,
    draw_text,
    open_painter,
    scale_font,
)
from trainer.formatting import format_probability
from trainer.label_set import REJECT_LABEL


class ProbabilityBar(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.setEnabled(False)
        self.label, self.percentage = "", ""
        self._probability, self._is_leading, self._label_width = 0.0, False, 0
        self.setAccessibleName("Probability")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        size_policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        size_policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(size_policy)

    def set_probability(self, label: str, probability: float, *, is_leading: bool, label_width: int) -> None:
        """Show `label`, or an empty bar if it is empty. All bars share `label_width`, so that they line up."""
        state = label, round(probability, 2), is_leading, label_width
        if state == (self.label, self._probability, self._is_leading, self._label_width):
            return
        self.label, self._probability, self._is_leading, self._label_width = state
        self.percentage = format_probability(probability) if label else ""
        self.setEnabled(bool(label))
        self.setAccessibleName(f"{label}: {self.percentage}" if label else "Probability")
        set_tooltip(self, f"Correct to {format_label(label)}" if label else "")
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(7 * self.fontMetrics().height(), self.fontMetrics().height() + 3)

    def paintEvent(self, _: QPaintEvent) -> None:
        colors, metrics, area = get_colors(), self.fontMetrics(), QRectF(self.rect()).adjusted(4, 0, -4, 0)
        label_width = min(max(self._label_width, metrics.height() * 0.7) + 2, 0.4 * area.width())
        thickness = round(0.6 * metrics.height())
        track_width = area.width() - label_width - metrics.horizontalAdvance("100%") - 6
        track = QRectF(area.left() + label_width + 4, area.center().y() - thickness / 2, track_width, thickness)
        leading_color = colors.warning if self.label == REJECT_LABEL else colors.accent
        with open_painter(self) as painter:
            if self.isEnabled() and (self.underMouse() or self.hasFocus()):
                draw_rounded_rect(
                    painter, QRectF(self.rect()), colors.accent_soft, colors.accent if self.hasFocus() else None
                )
            draw_rounded_rect(painter, track, colors.control, None, thickness / 2)
            if self._probability:
                track.setWidth(max(track_width * self._probability, thickness))
                draw_rounded_rect(
                    painter, track, leading_color if self._is_leading else colors.disabled, None, thickness / 2
                )
            draw_text(painter, area, self.percentage, colors.text if self._is_leading else colors.muted, ALIGN_RIGHT)
            painter.setFont(scale_font(self.font(), 1, bold=self._is_leading))
            area.setWidth(label_width)
            draw_elided_text(painter, area, self.label, colors.text, ALIGN_LEFT)
