"""Class names. A label is always text, whether it was saved as 7, 7.0 or "7"."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

DIGIT_LABELS = tuple("0123456789")
OPERATOR_LABELS = tuple("+-×÷/=()")
PUNCTUATION_LABELS = tuple(".,:")  # They have no shape at 28×28, so geometry identifies them and no model does.
REJECT_LABEL = "?"

_INTEGER_WITH_FRACTION = re.compile(r"(-?\d+)[.,]0{1,2}")


def normalize_label(value: object) -> str:
    """Return a label as stripped NFC text. An integer that was saved as a float, such as 7.0, loses its fraction."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = unicodedata.normalize("NFC", text.strip())
    match = _INTEGER_WITH_FRACTION.fullmatch(text)
    return match[1] if match else text


def get_class_key(label: str) -> str:
    """Return the key under which labels are equal: `Cat` and `cat` are one class, but `A` and `a` are two."""
    return label.casefold() if len(label) > 1 else label


def sort_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Return each class once, in its first spelling: integers by value, then the others by name."""
    spellings = {get_class_key(label): label for label in reversed(list(labels))}.values()
    return tuple(sorted(spellings, key=lambda text: (0, len(text), text) if text.isdecimal() else (1, 0, text)))


@dataclass(frozen=True)
class LabelSet:
    """The class names of a model, in the order of its logits. This is the only source of class indices."""

    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, label: str) -> bool:
        return get_class_key(label) in self._indices

    def get_index(self, label: str) -> int:
        """Return the class index of `label`. Raise KeyError if it is not in the set."""
        return self._indices[get_class_key(label)]

    @property
    def reject_index(self) -> int | None:
        """The index of the class for ink that is none of the others, if there is one."""
        return self._indices.get(REJECT_LABEL)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the classes are the ten digits, and at most operators, punctuation and the reject class besides."""
        return set(DIGIT_LABELS) <= set(self.names) <= set(SYMBOL_LABELS)

    @property
    def has_operators(self) -> bool:
        return self.is_numeric and set(OPERATOR_LABELS) <= set(self.names)

    @property
    def result_labels(self) -> LabelSet:
        """The labels that recognition with a model of these classes can return, and that samples can teach it."""
        return SYMBOL_LABELS if self.is_numeric else LabelSet(tuple(dict.fromkeys((*self.names, REJECT_LABEL))))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {get_class_key(name): index for index, name in enumerate(self.names)}


HANDWRITING_LABELS = LabelSet((*DIGIT_LABELS, *OPERATOR_LABELS, REJECT_LABEL))
"""The classes of the shipped model."""

SYMBOL_LABELS = LabelSet((*DIGIT_LABELS, *OPERATOR_LABELS, *PUNCTUATION_LABELS, REJECT_LABEL))
"""Every label that a symbol of a number or an expression can have."""
