"""What the canvas shows of a result: a label over each symbol, the answer after `=`, and grayed-out stray marks.

Annotations are values, so that the canvas can compare them and repaint only those that have changed.
"""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Protocol

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QTransform

from mnist_gui.recognition.result import Row, Symbol
from mnist_gui.ui.canvas.ink_layer import PEN_WIDTH, create_stray_pen, create_stroke_path
from mnist_gui.ui.state.recognition import PENDING_TEXT, RecognitionState
from mnist_gui.ui.theme import Colors, apply_opacity
from mnist_gui.ui.widgets.painting import ALIGN_LEFT, draw_elided_text, draw_rounded_rect, draw_text, scale_font

_BOX_MARGIN = PEN_WIDTH + 2
_GAP = 4
_MIN_LABELED_ROW_HEIGHT = 1.3  # In label heights.
_MIN_LABEL_SCALE = 0.7  # Labels shrink to this over small writing.


class Annotation(Protocol):
    @property
    def area(self) -> QRect: ...

    def paint_annotation(self, painter: QPainter, colors: Colors) -> None: ...


@dataclass(frozen=True)
class SymbolLabel:
    text: str
    label_rect: QRectF  # Empty if the label is hidden.
    box: QRectF
    font: QFont
    is_selected: bool
    is_uncertain: bool
    is_rejected: bool
    has_box: bool
    symbol: Symbol = field(compare=False)

    @cached_property
    def area(self) -> QRect:
        return self.box.united(self.label_rect).toAlignedRect().adjusted(-1, -1, 1, 1)

    def paint_annotation(self, painter: QPainter, colors: Colors) -> None:
        is_warning = self.is_uncertain or self.is_rejected
        strong_color = colors.warning if is_warning else colors.accent
        outline = QPen(strong_color, 1, Qt.PenStyle.DashLine if self.is_uncertain else Qt.PenStyle.SolidLine)
        if self.is_selected or self.is_uncertain:
            draw_rounded_rect(painter, self.box, None, outline, radius=7)
        elif self.has_box:
            draw_rounded_rect(painter, self.box, None, apply_opacity(strong_color, 0.45), radius=4)
        if self.label_rect.isEmpty():
            return
        if self.is_selected:
            fill, text_color = strong_color, colors.on_accent
        else:
            fill, text_color = (colors.warning_soft, colors.warning) if is_warning else (colors.control, colors.muted)
        draw_rounded_rect(
            painter, self.label_rect, fill, outline if self.is_uncertain else None, self.label_rect.height() / 4
        )
        painter.setFont(self.font)
        draw_elided_text(painter, self.label_rect, self.text, text_color)


@dataclass(frozen=True)
class AnswerText:
    text: str
    rect: QRectF
    font: QFont
    is_hint: bool
    has_background: bool

    @cached_property
    def area(self) -> QRect:
        return self.rect.toAlignedRect().adjusted(-_GAP - 1, -1, _GAP + 1, 1)

    def paint_annotation(self, painter: QPainter, colors: Colors) -> None:
        if self.has_background:
            draw_rounded_rect(painter, self.rect.adjusted(-_GAP, 0, _GAP, 0), apply_opacity(colors.surface, 0.9))
        painter.setFont(self.font)
        color = colors.muted if self.is_hint else colors.accent
        draw_text(painter, self.rect, self.text, color, ALIGN_LEFT | Qt.TextFlag.TextWordWrap)


@dataclass(frozen=True)
class StrayMark:
    path: QPainterPath
    pen: QPen

    @cached_property
    def area(self) -> QRect:
        return self.path.boundingRect().toAlignedRect().adjusted(-PEN_WIDTH, -PEN_WIDTH, PEN_WIDTH, PEN_WIDTH)

    def paint_annotation(self, painter: QPainter, _colors: Colors) -> None:
        painter.strokePath(self.path, self.pen)


@dataclass(frozen=True)
class AnnotationLayout:
    """Positions annotations in a widget. `view` maps the page's coordinates to the widget's."""

    recognition: RecognitionState
    view: QTransform
    bounds: QRectF
    font: QFont
    is_on_photo: bool
    _row_cache: dict[object, list[Annotation]] = field(default_factory=dict, init=False)

    def create_annotations(self) -> list[Annotation]:
        annotations: list[Annotation] = [
            StrayMark(
                create_stroke_path(stroke, self.view, is_dense=self.is_on_photo),
                create_stray_pen(on_photo=self.is_on_photo),
            )
            for stroke in self.recognition.stray_strokes.values()
        ]
        previous_rows, selected = dict(self._row_cache), self.recognition.selected_symbol
        self._row_cache.clear()
        rows = self.recognition.result.rows
        for row in rows:
            # Only the last row has space for its labels below it, so only it avoids the row above.
            row_above = rows[-2] if len(rows) > 1 and row is rows[-1] else None
            key = (
                row,
                row_above,
                selected if selected in row.symbols else None,
                *map(self.recognition.get_display_text, row.symbols),
            )
            self._row_cache[key] = previous_rows.get(key) or self._create_row_annotations(row, row_above)
            annotations += self._row_cache[key]
        return annotations

    def _create_row_annotations(self, row: Row, row_above: Row | None) -> list[Annotation]:
        margin = _GAP if self.is_on_photo else _BOX_MARGIN
        boxes = [
            self.view.mapRect(QRectF(*symbol.box)).adjusted(-margin, -margin, margin, margin) for symbol in row.symbols
        ]
        occupied_rects = [self.view.mapRect(QRectF(*symbol.box)) for symbol in row_above.symbols] if row_above else []
        return [*self._create_labels(row, boxes, occupied_rects), *self._create_answer(row, boxes)]

    def _create_labels(self, row: Row, boxes: list[QRectF], occupied_rects: list[QRectF]) -> list[SymbolLabel]:
        """Put each label over its symbol, clear of the others; or below it, if labels would hide `occupied_rects`."""
        full_size = 1.4 * QFontMetricsF(self.font).height()
        row_height = max(box.height() for box in boxes)
        pitch = (boxes[-1].right() - boxes[0].left()) / len(boxes) if len(boxes) > 1 else row_height
        factor = round(min(max(min(0.6 * row_height, pitch) / full_size, _MIN_LABEL_SCALE), 1), 1)
        font, size = scale_font(self.font, factor, bold=True), round(factor * full_size)
        metrics = QFontMetricsF(font)
        # On a page of small writing, all the labels together would hide it.
        is_crowded = row_height < _MIN_LABELED_ROW_HEIGHT * full_size and len(self.recognition.result.rows) > 1
        shows_all_labels = not is_crowded or self.recognition.selected_symbol in row.symbols
        row_area = reduce(QRectF.united, boxes)
        label_area = QRectF(row_area.left(), row_area.top() - size - _GAP, row_area.width(), size)
        fits_below = row_area.bottom() + _GAP + size <= self.bounds.bottom() and row.answer is None
        is_below = fits_below and any(map(label_area.intersects, occupied_rects))
        labels, min_left = [], 0.0
        for index, (symbol, box) in enumerate(zip(row.symbols, boxes, strict=True)):
            text = self.recognition.get_display_text(symbol)
            width = max(size, min(metrics.horizontalAdvance(text) + size / 2, max(box.width(), 4 * size)))
            top = self._get_label_top(boxes, index, size, row_height, is_below=is_below)
            left = min(max(box.center().x() - width / 2, min_left), self.bounds.right() - width)
            min_left = left + width + 1
            is_pending, is_shown = text == PENDING_TEXT, shows_all_labels or symbol.is_uncertain or symbol.is_rejected
            labels.append(
                SymbolLabel(
                    text,
                    QRectF(round(left), round(top), width, size) if is_shown else QRectF(),
                    box,
                    font,
                    is_selected=symbol is self.recognition.selected_symbol and not is_pending,
                    is_uncertain=symbol.is_uncertain,
                    is_rejected=symbol.is_rejected and not is_pending,
                    has_box=self.is_on_photo,
                    symbol=symbol,
                )
            )
        return labels

    def _get_label_top(
        self, boxes: list[QRectF], index: int, size: float, row_height: float, *, is_below: bool
    ) -> float:
        """Return a height above the nearby symbols, so that labels follow a tilted row; or else one below them."""
        search_area = boxes[index].adjusted(-row_height, 0, row_height, 0)
        window = boxes[max(index - 2, 0) : index + 3]
        nearby = [box for box in window if box.left() < search_area.right() and box.right() > search_area.left()]
        top = min(box.top() for box in nearby) - size - _GAP
        if top >= self.bounds.top() and not is_below:
            return top
        return min(max(box.bottom() for box in nearby) + _GAP, self.bounds.bottom() - size)

    def _create_answer(self, row: Row, boxes: list[QRectF]) -> list[AnswerText]:
        """Put the answer after the equals sign, as large as fits; or below the row, if there is no space for it."""
        if row.answer is None or not (text := row.answer.value or row.answer.hint):
            return []
        is_hint = row.answer.value is None
        row_height, base_metrics = max(box.height() for box in boxes), QFontMetricsF(self.font)
        left = boxes[-1].right() + 0.15 * row_height
        free_width, base_width = self.bounds.right() - _GAP - left, base_metrics.horizontalAdvance(text) + 2
        fits = free_width >= (min(base_width, 6 * base_metrics.height()) if is_hint else 1.3 * base_width)
        free_width = free_width if fits else self.bounds.width() - 2 * _GAP
        max_factor = max((1 if fits else 0.6) * row_height / base_metrics.height(), 1.3)
        font = scale_font(self.font, 1 if is_hint else min(max_factor, 0.94 * free_width / base_width))
        rect = self._measure_text(text, font, free_width)
        if fits:
            rect.moveTo(left, boxes[-1].center().y() - rect.height() / 2)
        else:
            top = min(max(box.bottom() for box in boxes), self.bounds.bottom() - rect.height())
            rect.moveTo(self.bounds.right() - _GAP - rect.width(), top)
        answer = AnswerText(text, rect, font, is_hint, has_background=self.is_on_photo or not fits)
        if row.answer.note is None:
            return [answer]
        note_rect = self._measure_text(row.answer.note, self.font, self.bounds.width() - 2 * _GAP)
        top = max(box.bottom() for box in (*boxes, rect))
        note_rect.moveTo(
            max(rect.right() - note_rect.width(), _GAP), min(top, self.bounds.bottom() - note_rect.height())
        )
        return [answer, AnswerText(row.answer.note, note_rect, self.font, is_hint=True, has_background=True)]

    def _measure_text(self, text: str, font: QFont, max_width: float) -> QRectF:
        rect = QFontMetricsF(font).boundingRect(QRectF(0, 0, max_width, 0), Qt.TextFlag.TextWordWrap, text)
        return rect.adjusted(0, 0, 2, 0)
