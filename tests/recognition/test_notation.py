import numpy as np
import pytest

from mnist_gui.recognition.notation import EXPONENT_HINT, FRACTION_HINT
from tests.support.ink import create_row
from trainer.ink.rasterization import rotate_strokes


def create_power(left, exponent, right, size, top):
    x = 80 * len(left) - 10
    return create_row(left) + create_row(exponent, size, (x, top)) + create_row(right, origin=(x + 70, 0))


def create_fraction(left, numerator, denominator, right, size):
    x = 80 * len(left)
    bar = np.array([[x - 5.0, 50], [x + 0.8 * size + 5, 51]])
    fraction = (*create_row(numerator, size, (x + 10, 36 - size)), bar, *create_row(denominator, size, (x + 10, 64)))
    return create_row(left) + fraction + create_row(right, origin=(x + 0.8 * size + 40, 0))


@pytest.mark.parametrize("angle", [0, 0.12])
@pytest.mark.parametrize(
    ("strokes", "expected_hint"),
    [
        (create_power("2", "3", "+1=", 45, -15), EXPONENT_HINT),
        (create_power("(1+2)", "2", "=", 50, -30), EXPONENT_HINT),
        (create_power("4+5", "2", "=", 50, -50), EXPONENT_HINT),
        (create_power("4+5", "2", "=", 80, -55), EXPONENT_HINT),
        (create_fraction("", "6", "2", "+3=", 60), FRACTION_HINT),
        (create_fraction("2", "1", "2", "×4=", 50), FRACTION_HINT),
    ],
)
def test_two_dimensional_notation_gets_a_hint_instead_of_an_answer(recognizer, strokes, expected_hint, angle):
    result = recognizer.recognize(rotate_strokes(strokes, angle))
    assert not any(result.answers)
    assert [row.answer.hint for row in result.rows if row.answer] == [expected_hint]


@pytest.mark.parametrize(
    ("strokes", "expected_answers"),
    [
        (create_power("2", "3", "+1=", 60, 20), ["24"]),  # Only smaller.
        (
            create_row("777") + create_row("8-3=", origin=(0, 115)) + create_row("222", origin=(0, 230)),
            [None, "5", None],
        ),
        (create_row("4567", 60, (0, -70)) + create_row("8÷2="), [None, "4"]),
    ],
)
def test_small_digits_and_close_rows_keep_their_answer(recognizer, strokes, expected_answers):
    assert recognizer.recognize(strokes).answers == expected_answers
