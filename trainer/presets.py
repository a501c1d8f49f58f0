"""The named recipes. Each lists its differences from the recipe that it derives from."""

from trainer.errors import InputError
from trainer.recipe import Recipe

PLAIN = Recipe()
HANDWRITING = PLAIN.but(  # Chosen on the validation digits, the training parts of CROHME and the pen digits.
    name="handwriting",
    about="The shipped model: MNIST and generated digits, operators and rejects, on stroke directions.",
    generated=True,
    distortion=0.55,
    features="directions",
    components=192,
    hidden=(512, 256),
    activation="gelu",
    learning_rate=0.004,
    weight_decay=0.05,
    smoothing=0.04,
    batch=256,
    epochs=4,
)
SYMBOLS = PLAIN.but(  # Chosen on DigiLeTs letters and the pen digits' training part, three examples per class.
    name="symbols",
    about="Your own symbols, from a few drawings or images of each.",
    validation=0,
    distortion=1.4,
    elasticity=0.5,  # More would blur small differences, such as the curvature of a smiley's mouth.
    rejects=True,
    features="directions",
    components=100,
    hidden=(),  # With a few examples per class, a linear classifier generalizes better than a hidden layer.
    learning_rate=0.02,
    smoothing=0.1,
    batch=128,
    steps=150,
)
QUICK = PLAIN.but(  # Chosen on held-out parts of MNIST's training set.
    name="quick",
    about="99% on MNIST from one epoch of 36,000 images, on whitened stroke directions.",
    validation=0,
    train_size=36_000,
    features="directions",
    components=128,
    hidden=(512,),
    learning_rate=0.02,
    smoothing=0.2,
    batch=128,
    epochs=1,
)
RECORD = PLAIN.but(  # Chosen with MNIST's first 10,000 training images held out.
    name="record",
    about="The highest MNIST accuracy from one MLP and MNIST alone. It takes several minutes.",
    validation=0,
    distortion=0.8,
    features="fine-directions",
    hidden=(1024, 512),
    activation="gelu",
    weight_decay=0.15,
    smoothing=0.2,
    batch=512,
    epochs=140,
)
SOFTMAX = PLAIN.but(
    name="softmax",
    about="The first tutorial: one layer from pixels to digits, initialized to zero.",
    hidden=(),
    deviation=0.0,
    optimizer="sgd",
    learning_rate=0.5,
    anneal=False,
    weight_decay=0.0,
    batch=100,
    steps=1000,
)
SOFTMAX_RANDOM = SOFTMAX.but(name="softmax-random", about="One layer, initialized at random.", deviation=0.1)
RELU_100 = SOFTMAX_RANDOM.but(name="relu-100", about="One hidden layer of 100 ReLU units.", hidden=(100,))
MLP_100_100 = SOFTMAX.but(
    name="mlp-100-100",
    about="Two hidden layers and Adam, for 20 epochs on all 60,000 images.",
    validation=0,
    hidden=(100, 100),
    deviation=None,
    optimizer="adam",
    learning_rate=0.001,
    epochs=20,
)
SOFTMAX_8X8 = SOFTMAX.but(
    name="softmax-8x8", about="One layer, on scikit-learn's 1,797 digits of 8×8.", data="digits-8x8", validation=0
)

_TITLED_PRESETS = {
    "Handwriting": HANDWRITING,
    "Quick 99%": QUICK,
    "Softmax regression": SOFTMAX,
    "Softmax, random start": SOFTMAX_RANDOM,
    "One hidden layer": RELU_100,
    "Two hidden layers": MLP_100_100,
    "Softmax on 8×8 digits": SOFTMAX_8X8,
    "MNIST record": RECORD,
    "Plain MLP": PLAIN,
    "Your own symbols": SYMBOLS,
}
PRESETS = {recipe.name: recipe for recipe in _TITLED_PRESETS.values()}

_MAX_FEW_SHOT_EXAMPLES = 250
_MIN_SYMBOL_STEPS = 300
_SYMBOL_EPOCHS = 10


def get_preset(name: str) -> Recipe:
    """Return the preset called `name`, in any letter case. Raise InputError if there is none."""
    if name.lower() not in PRESETS:
        raise InputError(f"Unknown preset {name!r}; expected one of: {', '.join(PRESETS)}.")
    return PRESETS[name.lower()]


def get_title(recipe: Recipe) -> str:
    """Return the display title of the preset that `recipe` derives from, or else the recipe's name."""
    return next((title for title, preset in _TITLED_PRESETS.items() if preset.name == recipe.name), recipe.name)


def select_symbol_recipe(example_count: int) -> Recipe:
    """Return `SYMBOLS`; with a hidden layer and more steps if `example_count` drawings or images can support them."""
    if example_count <= _MAX_FEW_SHOT_EXAMPLES:
        return SYMBOLS
    step_count = max(example_count * _SYMBOL_EPOCHS // SYMBOLS.batch, _MIN_SYMBOL_STEPS)
    return SYMBOLS.but(hidden=(256,), distortion=1.0, learning_rate=0.01, steps=step_count)
