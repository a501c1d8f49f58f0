"""Editors for single settings. None of them reacts to the mouse wheel."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from mnist_gui.ui.training.setting_texts import ZERO_TEXTS, get_field_title
from mnist_gui.ui.widgets.controls import create_combo_box, ignore_wheel, set_tooltip
from trainer import limits
from trainer.errors import InputError
from trainer.recipe import Activation, Features, Optimizer, parse_layer_sizes

_MAX_INT32 = 2**31 - 1


class Field(NamedTuple):
    widget: QWidget
    get_value: Callable[[], object]  # Raises InputError if the text is not a value.
    set_value: Callable[[Any], object]
    changed: SignalInstance


def create_recipe_fields() -> dict[str, Field]:
    """Return an editor for each recipe field that the drawer offers, in the order of display."""
    editors = {
        "hidden": (_create_layer_field(), "The units in each layer, such as 100, 100. Leave it empty for none."),
        "activation": (_create_literal_field(Activation), "The nonlinearity after each hidden layer."),
        "features": (_create_literal_field(Features), "Raw pixels, or the directions in which the strokes run."),
        "components": (_create_count_field(limits.MAX_UNITS), "How many principal components of the inputs to keep."),
        "optimiser": (_create_literal_field(Optimizer), "How each gradient becomes a step."),
        "learning_rate": (_create_number_field("learning rate"), "The size of a step. If too high, the loss diverges."),
        "epochs": (_create_count_field(100_000, "by steps"), "Passes through the training set."),
        "steps": (_create_count_field(100_000_000, "by epochs"), "A fixed number of batches, instead of epochs."),
        "batch": (_create_count_field(limits.MAX_BATCH_SIZE), "Examples in each step. Fewer make a noisier loss."),
        "train_size": (_create_count_field(limits.MAX_ROWS), "How many examples to use. Try 300 to see overfitting."),
        "dropout": (_create_fraction_field(0.95), "The fraction of hidden units that each step turns off at random."),
        "weight_decay": (
            _create_number_field("weight decay"),
            "Shrinks the weights at each step, against overfitting.",
        ),
        "distortion": (_create_fraction_field(3), "Warps each image anew whenever it is used, against overfitting."),
        "seed": (_create_count_field(_MAX_INT32), "The same seed repeats the same run."),
    }
    for name, (field, _) in editors.items():
        if isinstance(field.widget, QSpinBox) and name in ZERO_TEXTS:
            field.widget.setSpecialValueText(ZERO_TEXTS[name])
    return _label_fields(editors)


def create_option_fields() -> dict[str, Field]:
    """Return an editor for each field of `LoadOptions` except the label column."""
    yes_or_no = {"auto": None, "yes": True, "no": False}
    polarities = {"auto": None, "light on dark": "light-on-dark", "dark on light": "dark-on-light"}
    decimal_marks = {"auto": None, "point": "point", "comma": "comma"}
    return _label_fields(
        {
            "header": (_create_choice_field(yes_or_no), "Whether the first row of a table holds column names."),
            "decimal": (_create_choice_field(decimal_marks), "The decimal mark. The other mark separates thousands."),
            "transpose": (_create_choice_field(yes_or_no), "Whether images are stored column by column, as in EMNIST."),
            "polarity": (_create_choice_field(polarities), "The ink and the background of the images."),
            "pixel_max": (
                _create_number_field("full intensity", "auto"),
                "The largest pixel value, such as 255 or 16.",
            ),
        }
    )


def _label_fields(editors: Mapping[str, tuple[Field, str]]) -> dict[str, Field]:
    for name, (field, explanation) in editors.items():
        set_tooltip(field.widget, explanation).setAccessibleName(get_field_title(name))
    return {name: field for name, (field, _) in editors.items()}


def _create_literal_field(literal_type: object) -> Field:
    return _create_choice_field({value: value for value in get_args(literal_type)})


def _create_choice_field(values_by_text: Mapping[str, object]) -> Field:
    box, values = create_combo_box("", values_by_text), list(values_by_text.values())
    return Field(
        box,
        lambda: values[box.currentIndex()],
        lambda value: box.setCurrentIndex(values.index(value)),
        box.currentIndexChanged,
    )


def _create_count_field(maximum: int, zero_text: str = "") -> Field:
    box = ignore_wheel(QSpinBox(maximum=maximum))
    box.setSpecialValueText(zero_text)
    return Field(box, box.value, box.setValue, box.valueChanged)


def _create_fraction_field(maximum: float) -> Field:
    box = ignore_wheel(QDoubleSpinBox(maximum=maximum, singleStep=0.1, decimals=2))
    return Field(box, lambda: round(box.value(), 2), box.setValue, box.valueChanged)


def _create_layer_field() -> Field:
    box = QLineEdit(placeholderText="none")
    return Field(
        box,
        lambda: parse_layer_sizes(box.text()),
        lambda sizes: box.setText(", ".join(map(str, sizes))),
        box.textChanged,
    )


def _create_number_field(noun: str, empty_text: str = "") -> Field:
    """A text field, because a spin box takes no `1e-4`. With `empty_text`, an empty field has the value None."""

    def get_value() -> float | None:
        if empty_text and not box.text().strip():
            return None
        try:
            return float(box.text().replace(",", "."))
        except ValueError:
            raise InputError(f"The {noun} must be a number, such as 0.01, not {box.text()!r}.") from None

    box = QLineEdit(placeholderText=empty_text)
    return Field(box, get_value, lambda value: box.setText("" if value is None else f"{value:.12g}"), box.textChanged)
