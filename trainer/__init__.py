"""Fit, save, load and use small Flax MLPs. This package does not depend on Qt or on the user's data directory.

    import trainer

    model = trainer.fit("quick")
    trainer.save(model, "quick.safetensors")
    labels = trainer.predict(trainer.load("quick.safetensors"), images)

To learn how it works, read `network.py`, then `train.py`.
"""

# The imports are lazy, so that the window can use the light modules without importing JAX.
lazy from trainer.api import fit, load, predict, predict_proba
lazy from trainer.data.options import LoadOptions
lazy from trainer.errors import InputError
lazy from trainer.model import Model
lazy from trainer.presets import PRESETS
lazy from trainer.recipe import Recipe
lazy from trainer.serialization import save

__all__ = ["PRESETS", "InputError", "LoadOptions", "Model", "Recipe", "fit", "load", "predict", "predict_proba", "save"]
