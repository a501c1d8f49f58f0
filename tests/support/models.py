"""Variants of the shipped model, which need no training."""

from dataclasses import replace

import msgspec

import trainer


def create_scored_model(**scores):
    """Return the shipped model with other `scores` on its card."""
    model = trainer.load()
    return replace(
        model, card=msgspec.structs.replace(model.card, scores=msgspec.structs.replace(model.card.scores, **scores))
    )


def create_digits_only_model():
    """Return a model like those of earlier releases: ten digits and the reject class, with a passing score."""
    model = create_scored_model(generated_check=None)
    labels = model.architecture.labels
    kept = [index for index, label in enumerate(labels) if label in "0123456789?"]
    weights = {
        name: array[..., kept] if array.shape[-1] == len(labels) else array for name, array in model.weights.items()
    }
    architecture = msgspec.structs.replace(model.architecture, classes=tuple(labels.names[index] for index in kept))
    return replace(model, card=msgspec.structs.replace(model.card, architecture=architecture), weights=weights)
