"""Classic experiments, each as a few runs whose curves make one point."""

from typing import NamedTuple

from trainer import presets
from trainer.recipe import Recipe


class Experiment(NamedTuple):
    title: str
    explanation: str  # What to look for.
    recipes: dict[str, Recipe]  # By run name, in the order of training.
    steps_per_second: int = 0  # Slow motion, or 0 for full speed.
    shows_weights: bool = False  # The effect is visible in the weights, and not in the curves.
    is_logarithmic: bool = True  # The loss axis that shows the effect best.


_SOFTMAX = presets.PRESETS["softmax"]
_HIDDEN_LAYER = presets.PRESETS["relu-100"]
_SMALL_TRAINING_SET = presets.PRESETS["mlp-100-100"].but(
    train_size=300, validation=2000, epochs=100, batch=20, learning_rate=0.003
)

EXPERIMENTS = (
    Experiment(
        "Overfitting",
        "The training loss falls while the validation loss rises, unless images are distorted.",
        {"300 images": _SMALL_TRAINING_SET, "300 images, distorted": _SMALL_TRAINING_SET.but(distortion=1.0)},
        is_logarithmic=False,
    ),
    Experiment(
        "Learning rate too high",
        "Small steps learn slowly. Steps that are too large overshoot, and never learn.",
        {f"Learning rate {rate:g}": _HIDDEN_LAYER.but(learning_rate=rate) for rate in (0.01, 0.3, 3.0)},
    ),
    Experiment(
        "Linear against hidden layers",
        "One template for each digit levels off early. A hidden layer keeps improving.",
        {"Linear": _SOFTMAX, "One hidden layer": _HIDDEN_LAYER},
    ),
    Experiment(
        "Watch the templates form",
        "Each step adds a class’s own images to its weights, and subtracts the others.",
        {"Templates": _SOFTMAX.but(steps=100, batch=10, learning_rate=0.1)},
        steps_per_second=5,
        shows_weights=True,
    ),
)
