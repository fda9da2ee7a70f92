import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneval_core import InputError
from geneval_core.systems.expressions import parse_expression
from geneval_core.systems.integrate import integrate


def test_names_may_hold_spaces_and_signs():
    expression = parse_expression("-2 * sin(flow (l/s))^2 + x^3 / pi", ["flow (l/s)", "x"], "here")
    value = expression.evaluate({"flow (l/s)": np.array(0.3), "x": np.array(2.0)}, np)
    assert value == pytest.approx(-2 * np.sin(0.3) ** 2 + 8 / np.pi)


@pytest.mark.parametrize(
    "text", ["__import__('os')", "x.real", "[x]", "y", "sin(x, x)", "x +", "9^9^9", "1/0", "'x'"]
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(InputError, match="Use numbers"):
        parse_expression(text, ["x"], "here")


@given(st.text("x12.+-*/^() sin", max_size=15))
def test_any_text_gives_an_expression_or_an_input_error(text):
    try:
        assert parse_expression(text, ["x"], "here").names <= {"x"}
    except InputError as error:
        assert error.place == "here"


def test_the_integrator_is_of_fourth_order():
    def error(steps):
        path = integrate(lambda t, x: x * np.cos(t), np.ones(1), np.linspace(0, 2, steps + 1))
        return abs(path[-1, 0] - np.exp(np.sin(2)))

    assert np.log2(error(40) / error(80)) == pytest.approx(4, abs=0.2)


def test_an_unstable_law_stops():
    path = integrate(lambda _, x: x**2, np.ones(1), np.linspace(0, 2, 201), limit=50)[:, 0]
    assert np.isfinite(path[:95]).all() and np.isnan(path[101:]).all()
