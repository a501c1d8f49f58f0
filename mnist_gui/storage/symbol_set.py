"""A symbol set: a named list of classes, with its own samples and its own selected model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from trainer import limits
from trainer.errors import InputError
from trainer.label_set import REJECT_LABEL, SYMBOL_LABELS, LabelSet, get_class_key, normalize_label


@dataclass(frozen=True)
class SymbolSet:
    id: str  # It never changes, unlike the name.
    name: str
    labels: tuple[str, ...] = ()  # Without the reject class, which every set has.

    @property
    def is_digits(self) -> bool:
        return self.id == DIGIT_SET.id

    @property
    def sample_labels(self) -> LabelSet:
        """Every label that a sample of this set can have."""
        return LabelSet((*self.labels, REJECT_LABEL))

    def find_label(self, name: str) -> str | None:
        """Return this set's spelling of the class `name`, or None if there is no such class."""
        return next((label for label in self.sample_labels if get_class_key(label) == get_class_key(name)), None)

    def has_same_classes(self, model_labels: LabelSet) -> bool:
        """Return whether a model with `model_labels` has exactly this set's classes."""
        return set(model_labels) - {REJECT_LABEL} == set(self.labels)


DIGIT_SET = SymbolSet("digits", "Digits", tuple(label for label in SYMBOL_LABELS if label != REJECT_LABEL))
"""The built-in set: digits, operators and punctuation."""


def normalize_name(text: str, kind: str) -> str:
    """Return `text` as the one-line name of a `kind`, such as "class". Raise InputError if it is empty or too long."""
    name = normalize_label(" ".join(text.split()))
    if not name:
        raise InputError(f"A {kind} needs a name.")
    limits.check_limit(len(name), limits.MAX_LABEL_LENGTH, "characters", f"The name of the {kind}")
    return name


def find_by_name(symbol_sets: Iterable[SymbolSet], name: str) -> SymbolSet | None:
    """Return the set called `name`, ignoring case, or None."""
    key = normalize_name(name, "symbol set").casefold()
    return next((symbol_set for symbol_set in symbol_sets if symbol_set.name.casefold() == key), None)


def validate_class_name(symbol_set: SymbolSet, name: str, current_label: str | None = None) -> str:
    """Return `name` as a label. Raise InputError if it is reserved, or names a class other than `current_label`."""
    label = normalize_name(name, "class")
    if label == REJECT_LABEL:
        raise InputError(f"“{REJECT_LABEL}” stands for ink that belongs to no class. Choose another name.")
    if (existing := symbol_set.find_label(label)) not in (None, current_label):
        raise InputError(f"“{symbol_set.name}” already has a class called “{existing}”.")
    return label


def append_class(symbol_set: SymbolSet, name: str) -> SymbolSet:
    """Return a copy of `symbol_set` with the new class `name`."""
    return replace(symbol_set, labels=(*symbol_set.labels, validate_class_name(symbol_set, name)))
