from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_gui.recognition.arithmetic import compute_answer, format_number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12.5×4=", "50"),
        ("2+3×4=", "14"),
        ("(8-3)×4÷2=", "10"),
        ("8-3-2=", "3"),
        ("8/4/2=", "1"),
        ("0.1+0.2=", "0.3"),
        ("1/3=", "0.333333333333"),
        ("1/3×3=", "1"),
        ("-2×-3=", "6"),
        ("-(2+3)+1=", "-4"),
        ("2(3+4)=", "14"),
        ("1,5+.5=", "2"),
        ("0,125×8=", "1"),
        ("1,234.5+1.234,5=", "2469"),
        ("1,000,000+1=", "1000001"),
        ("-0=", "0"),
        ("(1+2)3=", "9"),
        ("(" * 1500 + "7" + ")" * 1500 + "=", "7"),
    ],
    ids=lambda value: value[:20],
)
def test_expression_has_its_value(text, expected):
    assert compute_answer(text) == (expected, None, None)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("1÷(2-2)=", "Division by zero"),
        ("1+?=", "Correct the ?"),
        ("7+=", "Incomplete"),
        ("=", "Incomplete"),
        ("(1+2=", "Unmatched"),
        ("1+2)=", "Unmatched"),
        ("1 2+3=", "No operator before 2"),
        ("1.2.3=", "1.2.3 is not a number"),
        ("12:30=", "÷"),
        ("1+1=2=", "More than one"),
    ],
)
def test_invalid_expression_has_a_hint_and_no_value(text, hint):
    answer = compute_answer(text)
    assert answer.value is None
    assert hint in answer.hint


@pytest.mark.parametrize("text", ["8/1/2027", "12:30", "5-2=3", "7+", ""])
def test_row_without_a_final_equals_sign_has_no_answer(text):
    assert compute_answer(text) is None


@pytest.mark.parametrize(
    ("text", "decimal_point", "value", "note"),
    [
        ("1,000+1=", ".", "1001", "1,000 taken as 1000"),
        ("1,000+1=", ",", "2", "1,000 taken as a decimal"),
        ("1,000×1,5=", ".", "1.5", "1,000 taken as a decimal"),
        ("123456789×123456789=", ".", "15241578750200000", "Rounded to 12 digits"),
        ("1.000+1=", ",", "1001", "1.000 taken as 1000"),
    ],
)
def test_interpretation_is_noted(text, decimal_point, value, note):
    assert compute_answer(text, decimal_point) == (value, None, note)


def combine_terms(left, symbol, right):
    value = {"+": left[1] + right[1], "-": left[1] - right[1], "×": left[1] * right[1]}[symbol]
    return f"({left[0]}{symbol}{right[0]})", value


terms = st.recursive(
    st.integers(0, 999).map(lambda tenths: (f"{tenths / 10}", Fraction(tenths, 10))),
    lambda inner: st.builds(combine_terms, inner, st.sampled_from("+-×"), inner),
)


@given(terms)
def test_nested_expression_is_exact(term):
    assert compute_answer(f"{term[0]}=").value == format_number(term[1])


@given(st.text("0123456789.,:+-×÷/=()? "))
def test_any_text_has_either_a_value_or_a_hint(text):
    answer = compute_answer(f"{text}=")
    assert (answer.value is None) != (answer.hint is None)
