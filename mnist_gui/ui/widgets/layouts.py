"""Box layouts, written as expressions."""

from collections.abc import Iterable

from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QWidget

CARD_SPACING = 10

STRETCH = None
"""An empty item that takes up the spare space."""

type LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or a layout, optionally with its stretch factor; or STRETCH."""


def create_row(*items: LayoutItem, spacing: int = 8) -> QBoxLayout:
    return _create_box(QBoxLayout.Direction.LeftToRight, items, spacing)


def create_column(*items: LayoutItem, spacing: int = 8) -> QBoxLayout:
    return _create_box(QBoxLayout.Direction.TopToBottom, items, spacing)


def create_card(*items: LayoutItem, margins: tuple[int, int, int, int] = (14, 10, 14, 10)) -> QFrame:
    """Return a rounded panel that holds `items` in a column."""
    card, layout = QFrame(), create_column(*items)
    card.setProperty("role", "card")
    layout.setContentsMargins(*margins)
    card.setLayout(layout)
    return card


def _create_box(direction: QBoxLayout.Direction, items: Iterable[LayoutItem], spacing: int) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item, stretch)
        else:
            box.addLayout(item, stretch)
    return box
