"""The contents of the canvas, and the undoable edits to them. Coordinates do not depend on the window's size."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from mnist_gui.recognition.result import Box
from mnist_gui.services.images import Photo
from mnist_gui.ui.undo import push_undo_command
from trainer.arrays import Array, Stroke, Strokes
from trainer.ink.drawing import Drawing

type Point = tuple[float, float]

_PHOTO_MARGIN, _INK_MARGIN = 0.03, 0.22  # As fractions of the mean of width and height.
_EMPTY_DRAWING = Drawing()


@dataclass(frozen=True, eq=False)
class Page:
    drawing: Drawing = _EMPTY_DRAWING
    frame: Box | None = None  # The area that the canvas keeps in view.
    photo: Photo | None = None
    region: Box | None = None  # The part of the photo that was read, unless that is all of it.


class CanvasDocument(QObject):
    page_changed = Signal()
    """Emitted before `changed`, unless the only change is that the active stroke has grown."""
    changed = Signal()

    def __init__(self, undo_stack: QUndoStack, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = undo_stack
        self.page = Page()
        self.active_stroke: list[Point] = []
        self._page_before_gesture: Page | None = None

    @property
    def drawing(self) -> Drawing:
        """The page's drawing with the active stroke."""
        return _append_stroke(self.page.drawing, self.active_stroke)

    @property
    def has_ink(self) -> bool:
        return bool(self.active_stroke or self.page.drawing.strokes)

    @property
    def is_pointer_down(self) -> bool:
        return self._page_before_gesture is not None

    def begin_gesture(self, frame: Box) -> None:
        """Start a stroke or an erasure. `frame` is the area that is in view."""
        self._page_before_gesture, self.page = self.page, replace(self.page, frame=frame)

    def extend_stroke(self, point: Point) -> None:
        if self.active_stroke[-1:] != [point]:
            self.active_stroke.append(point)
            self.changed.emit()

    def erase_segment(self, start: Point, end: Point, radius: float) -> None:
        """Erase the ink within `radius` of the line from `start` to `end`."""
        drawing, frame = self.page.drawing, self.page.frame
        pieces = [*_erase_from_stroke(stroke, np.array(start), np.array(end), radius) for stroke in drawing.strokes]
        if frame and list(map(id, pieces)) != list(map(id, drawing.strokes)):
            strokes = tuple(piece for piece in pieces if _is_visible(piece, frame))
            erased = replace(drawing, strokes=strokes, glyph=None, groups=())  # The stroke indices have changed.
            self._set_page(replace(self.page, drawing=erased), self._page_before_gesture)

    def end_gesture(self, *, as_dot: bool = False) -> None:
        """Commit the gesture. With `as_dot`, the active stroke is reduced to its first point."""
        if self.is_pointer_down:
            points = self.active_stroke[:1] if as_dot else self.active_stroke
            page = replace(self.page, drawing=_append_stroke(self.page.drawing, points))
            self._commit_page("Stroke" if points else "Erase", page)

    def cancel_gesture(self) -> None:
        self._set_page(self._page_before_gesture or self.page)

    def clear(self) -> None:
        self._commit_page("Clear", Page())

    def open_drawing(self, drawing: Drawing, photo: Photo | None = None) -> None:
        """Replace the page with a drawing, which needs either strokes or the photo that it was traced from."""
        frame = _pad_box(photo.box, _PHOTO_MARGIN) if photo else _pad_box(get_bounds(drawing.strokes), _INK_MARGIN)
        self._commit_page("Open", Page(drawing, frame, photo))

    def set_region(self, region: Box | None, drawing: Drawing) -> None:
        """Replace the ink with `drawing`, which was traced from `region` of the photo, and zoom to that region."""
        if photo := self.page.photo:
            frame = _pad_box(region, _INK_MARGIN) if region else _pad_box(photo.box, _PHOTO_MARGIN)
            self._commit_page("Select Region", Page(drawing, frame, photo, region))

    def regroup_strokes(self, undo_text: str, drawing: Drawing) -> None:
        """Replace the drawing with one that has the same ink in other groups."""
        self._commit_page(undo_text, replace(self.page, drawing=drawing))

    def _commit_page(self, undo_text: str, page: Page) -> None:
        previous = self._page_before_gesture or self.page
        page = page if page.drawing.strokes or page.photo else Page()
        self._set_page(page)
        if page.drawing is not previous.drawing:
            push_undo_command(
                self.undo_stack, undo_text, lambda: self._set_page(previous), lambda: self._set_page(page)
            )

    def _set_page(self, page: Page, page_before_gesture: Page | None = None) -> None:
        self.page, self.active_stroke, self._page_before_gesture = page, [], page_before_gesture
        self.page_changed.emit()
        self.changed.emit()


def _append_stroke(drawing: Drawing, points: list[Point]) -> Drawing:
    return replace(drawing, strokes=(*drawing.strokes, np.array(points)), glyph=None) if points else drawing


def get_bounds(strokes: Strokes) -> Box:
    points = np.concatenate(strokes)
    return Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist())


def _pad_box(box: Box, margin_fraction: float) -> Box:
    margin = margin_fraction * (box.width + box.height) / 2 or 1
    return Box(box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin)


def _erase_from_stroke(stroke: Stroke, start: Array, end: Array, radius: float) -> list[Stroke]:
    """Return the pieces of `stroke` that remain. An untouched stroke is returned as the same object."""
    low, high = np.minimum(start, end) - radius, np.maximum(start, end) + radius
    if (stroke.max(axis=0) < low).any() or (stroke.min(axis=0) > high).any():
        return [stroke]
    arc_lengths = np.concatenate([[0], np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum()])
    positions = np.union1d(arc_lengths, np.arange(0, arc_lengths[-1], radius / 3))  # A fast stroke has few points.
    points = np.stack([np.interp(positions, arc_lengths, axis) for axis in stroke.T], axis=1)
    direction = end - start
    nearest = start + ((points - start) @ direction / (direction @ direction or 1)).clip(0, 1)[:, None] * direction
    erased = np.flatnonzero(np.linalg.norm(points - nearest, axis=1) < radius)
    if not erased.size:
        return [stroke]
    return [points[first + 1 : last] for first, last in pairwise([-1, *erased, len(points)]) if last - first > 2]


def _is_visible(stroke: Stroke, frame: Box) -> bool:
    """A piece that lies wholly outside the frame would be recognized, and could never be erased."""
    offsets = stroke - (frame.x, frame.y)
    return bool(((offsets >= 0) & (offsets <= (frame.width, frame.height))).all(axis=1).any())
