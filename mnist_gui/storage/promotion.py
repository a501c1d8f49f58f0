"""Which models qualify as the selected model of a symbol set. Each check returns the reason for a refusal, or None."""

from mnist_gui.storage.symbol_set import SymbolSet
from trainer.model import Card

# How far a model's accuracy may be below the shipped model's. Both exceed the spread between seeds of one recipe.
MNIST_MARGIN = 0.004
GENERATED_MARGIN = 0.02


def check_selection(card: Card, symbol_set: SymbolSet, shipped: Card) -> str | None:
    """Check a model that the user chooses. One without operators, as earlier releases trained, can qualify."""
    labels, scores = card.architecture.labels, card.scores
    if not card.architecture.is_image_model:
        return "It does not read images, so it cannot be used on the canvas."
    if not symbol_set.is_digits:
        return None if symbol_set.has_same_classes(labels) else f"Its classes differ from those of “{symbol_set.name}”."
    if not labels.is_numeric:
        return "Its classes are not the digits, so it does not replace the canvas’s model."
    if labels.reject_index is None:
        return "It cannot tell when ink is not a digit, so it does not replace the canvas’s model."
    refusal = _check_score(scores.mnist_check, shipped.scores.mnist_check, MNIST_MARGIN, "MNIST’s held-out digits")
    if refusal or not labels.has_operators:
        return refusal
    return _check_score(scores.generated_check, shipped.scores.generated_check, GENERATED_MARGIN, "the check symbols")


def check_promotion(card: Card, symbol_set: SymbolSet, shipped: Card) -> str | None:
    """Check a model that has just been trained. It must also have every class of the shipped model."""
    refusal = check_selection(card, symbol_set, shipped)
    if not refusal and symbol_set.is_digits and set(shipped.architecture.labels) - set(card.architecture.labels):
        return "It has no classes for signs and operators, so it does not replace the canvas’s model."
    return refusal


def _check_score(accuracy: float | None, shipped_accuracy: float | None, margin: float, data_name: str) -> str | None:
    if shipped_accuracy is None:
        return None
    if accuracy is None:
        return f"It has not been checked on {data_name}, so it does not replace the canvas’s model."
    if accuracy < (threshold := shipped_accuracy - margin):
        return f"It reads {accuracy:.1%} of {data_name}, and needs {threshold:.1%} to replace the canvas’s model."
    return None
