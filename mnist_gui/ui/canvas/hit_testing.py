"""Decides whether a tap selects something or writes a dot, such as a decimal point."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPathStroker, QTransform

from mnist_gui.recognition.result import Symbol
from mnist_gui.ui.canvas.annotations import SymbolLabel
from mnist_gui.ui.canvas.ink_layer import PEN_WIDTH, create_stroke_path
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.widgets.painting import create_round_pen
from trainer.arrays import Stroke

_BASELINE_ZONE = 0.3  # The lower part of a symbol, where a tap beside its ink is a point, as under the bar of a 7.


def find_tapped_symbol(
    position: QPointF, labels: Sequence[SymbolLabel], view: QTransform, *, may_be_dot: bool
) -> Symbol | None:
    """Return the symbol whose label, ink or interior is at `position`, in that order of preference."""
    candidates = [label for label in labels if label.box.contains(position)]
    on_label = (label for label in labels if label.label_rect.contains(position))
    on_ink = (
        label
        for label in candidates
        if any(_is_on_stroke(position, stroke, view) for stroke in label.symbol.ink.strokes)
    )
    inside = (label for label in candidates if not may_be_dot or _get_interior(label.symbol, view).contains(position))
    label = next(on_label, None) or next(on_ink, None) or next(inside, None)
    return label.symbol if label else None


def find_tapped_stroke(position: QPointF, strokes: Mapping[int, Stroke], view: QTransform) -> int | None:
    """Return the key of the stroke at `position`."""
    return next((key for key, stroke in strokes.items() if _is_on_stroke(position, stroke, view)), None)


def _get_interior(symbol: Symbol, view: QTransform) -> QRectF:
    box = view.mapRect(QRectF(*symbol.box))
    return box.adjusted(0, 0, 0, -_BASELINE_ZONE * box.height())


def _is_on_stroke(position: QPointF, stroke: Stroke, view: QTransform) -> bool:
    pen = create_round_pen(get_colors().text, 2 * PEN_WIDTH)
    return QPainterPathStroker(pen).createStroke(create_stroke_path(stroke, view, is_dense=True)).contains(position)
