"""A recipe holds every setting of a training run. `presets.py` has the named ones."""

import re
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from trainer import limits
from trainer.errors import InputError

Features = Literal["pixels", "directions", "fine-directions"]
Activation = Literal["relu", "gelu", "tanh", "sigmoid"]
Optimizer = Literal["sgd", "momentum", "adam", "muon"]

_RowCount = Annotated[int, Meta(ge=0, le=limits.MAX_ROWS)]
_LayerSize = Annotated[int, Meta(ge=1, le=limits.MAX_UNITS)]


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The settings of a run. The defaults are the `plain` preset. The field names are keys of the model file."""

    name: str = "plain"
    about: str = "A plain MLP on raw inputs: the default for tables and arrays."

    # The data.
    data: Literal["mnist", "digits-8x8"] = "mnist"  # The bundled data set, used unless the run is given data.
    validation: _RowCount = 5000  # The maximum size of the validation split.
    train_size: _RowCount = 0  # 0 uses the whole training split.
    distortion: Annotated[float, Meta(ge=0, le=3)] = 0.0  # The strength of the image augmentation.
    elasticity: Annotated[float, Meta(ge=0, le=3)] = 1.0  # Its elastic part, relative to its affine part.
    generated: bool = False  # Add generated digits, operators and the reject class.
    rejects: bool = False  # Add only the reject class, from generated scribbles.

    # The network.
    features: Features = "pixels"
    components: Annotated[int, Meta(ge=0, le=limits.MAX_UNITS)] = 0  # Kept by PCA whitening; 0 disables it.
    hidden: Annotated[tuple[_LayerSize, ...], Meta(max_length=limits.MAX_LAYERS)] = (256, 128)
    activation: Activation = "relu"
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    deviation: Annotated[float, Meta(ge=0, le=100)] | None = None  # Of the initial kernels; None scales by fan-in.

    # The optimization.
    optimiser: Optimizer = "adam"
    learning_rate: Annotated[float, Meta(gt=0, le=1e38)] = 0.003
    anneal: bool = True  # Linear warm-up of the learning rate, then cosine decay.
    weight_decay: Annotated[float, Meta(ge=0, le=100)] = 0.1
    smoothing: Annotated[float, Meta(ge=0, le=1)] = 0.0  # Label smoothing.
    batch: Annotated[int, Meta(ge=0, le=limits.MAX_BATCH_SIZE)] = 0  # 0 derives the batch size from the row count.
    epochs: Annotated[int, Meta(ge=1, le=100_000)] = 20
    steps: Annotated[int, Meta(ge=0, le=100_000_000)] = 0  # Overrides `epochs` unless it is 0.
    seed: Annotated[int, Meta(ge=0, le=2**31 - 1)] = 0

    def but(self, **changes: object) -> Self:
        """Return a validated copy with `changes` applied.

        Setting `epochs` resets `steps`. `optimizer` is accepted for the field `optimiser`.

        Raises:
            InputError: A field is unknown, or a value has the wrong type or is out of range.
        """
        if "optimizer" in changes:
            changes["optimiser"] = changes.pop("optimizer")
        if "epochs" in changes:
            changes.setdefault("steps", 0)
        recipe = self
        for field, value in (msgspec.structs.asdict(self) | changes).items():
            if field not in self.__struct_fields__:
                expected = ", ".join(self.__struct_fields__)
                raise InputError(f"Unknown recipe field {field!r}; expected one of: {expected}.")
            try:
                converted = getattr(msgspec.convert({field: value}, type(self)), field)
            except msgspec.ValidationError as error:
                reason = str(error).partition(" - at ")[0].replace("`", "")
                raise InputError(f"Invalid value {value!r} for the recipe field {field!r}. {reason}.") from None
            recipe = msgspec.structs.replace(recipe, **{field: converted})
        return recipe


def parse_layer_sizes(text: str) -> tuple[int, ...]:
    """Parse hidden layer sizes such as `512,256`, `512 256`, `512x256` or `512-256`. Empty text means no layer.

    Raises:
        InputError: A size is not a non-negative integer.
    """
    sizes = re.sub(r"[,;x×]|(?<=.)-", " ", text.lower()).split()
    if not all(re.fullmatch(r"\d{1,9}", size) for size in sizes):
        raise InputError(f"Hidden layer sizes must be integers, such as 512,256, not {text!r}.")
    return tuple(map(int, sizes))
