import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneval_core.errors import InputError
from geneval_core.systems.editing import with_terms, with_zeros
from geneval_core.systems.symbolic import expanded_terms, removable_parameters
from geneval_core.systems.template import builtin_names, builtin_template, load_template
from geneval_core.systems.template_file import parse_template
from tests.support.templates import TANK

GOOD = TANK.format(leak=0.5, gain=1.0, lag=2.0)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("leak * sqrt", "leek * sqrt", 4, "'leek' is unknown"),
        ("sqrt(level)", "sqrt(level", 4, "bracket"),
        ("sqrt(level)", "sqr(level)", 4, "not a known function"),
        ('"flow - leak * sqrt(level)"', "flow - leak", 4, "invalid value"),
        ('"(gain * u - flow) / lag"', "3", 5, "not text"),
        ("sqrt(level)", "__import__('os').getcwd()", 4, "other than arithmetic"),
        ("gain = 1.0", 'gain = "1"', 9, "not a number"),
        ("gain = 1.0", "gain = nan", 9, "not a number"),
        ("lag = 2.0", "lag = 2.0\nlag = 3", 11, "given twice"),
        ("lag = 2.0", "lag = 2.0\nflow = 3", 11, "given twice"),
        ("lag = 2.0", "lag = 2.0\nspare = 3", 11, "no equation uses"),
        ("lag = 2.0", "lag = 2.0\nhold = true", 11, "Move it above"),
        ("lag = 2.0", "lag = 2.0\n[bounds]\nlag = [3, 4]", 12, "not between its bounds"),
        ("lag = 2.0", "lag = 2.0\n[start]\nflw = 1", 12, "not a state"),
        ("[parameters]", "[paramters]", 7, "Did you mean parameters"),
        ('["u"]', '"u"', 1, "not a list"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(old, new, line, cause):
    with pytest.raises(InputError) as refusal:
        parse_template(GOOD.replace(old, new), "tank.toml")
    assert refusal.value.place == f"tank.toml, line {line}"
    assert cause in str(refusal.value)


@given(
    st.integers(0, len(GOOD)), st.integers(0, 8), st.text("[]=\"'\n.,()^*-0e1 ul_#{}", max_size=6)
)
def test_any_edit_gives_a_template_or_an_input_error(at, cut, typed):
    try:
        assert parse_template(GOOD[:at] + typed + GOOD[at + cut :], "edited").parameters
    except InputError as error:
        assert error.place.startswith("edited")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "tank.toml").write_text(f"# 20 °C\n{GOOD}", encoding, newline="\r\n")
    assert load_template(str(tmp_path / "tank.toml")).parameters["lag"] == 2


def test_an_unknown_name_lists_the_systems():
    with pytest.raises(InputError, match="lorenz, lotka"):
        load_template("lotak")


@pytest.mark.parametrize("name", builtin_names())
def test_the_expanded_terms_add_up_to_the_equations(name):
    from geneval_core.systems.expressions import parse_expression

    template, random = builtin_template(name), np.random.default_rng(0)
    point = {name: random.uniform(0.5, 2) for name in template.states + template.inputs}
    values, sums = np.array([list(template.parameters.values())]), dict.fromkeys(template.states, 0)
    for term in expanded_terms(template):
        rest = parse_expression(term.name, point, "").evaluate(point, np)
        sums[term.equation] += term.evaluate(values)[0] * rest
    for state, equation in template.equations.items():
        assert sums[state] == pytest.approx(equation.evaluate(point | template.parameters, np))


def test_edits_keep_comments_and_names_apart():
    text = (
        '# mine\nparameters = {added1 = 1, k = 2}\n[equations]\n"a b" = "k*a b"  # note\n'
        'y = "added1"\n[bounds]\nk = [0, 5]'
    )
    edited = with_zeros(with_terms(text, [("a b", "y^2", -0.5), ("y", "1", 3)]), ["k"])
    template = parse_template(edited, "")
    assert "# mine" in edited and "# note" in edited
    assert template.parameters == {"added1": 1, "added2": -0.5, "added3": 3}
    assert [(t.equation, t.name) for t in expanded_terms(template)] == [("a b", "y^2"), ("y", "1")]


def test_only_a_parameter_that_scales_a_term_alone_can_be_removed():
    text = '[equations]\nx = "(a*b*x - c*x^2)/lag + d*x^3/(k + x)"\n[parameters]\n'
    text += "\n".join(f"{name} = 1" for name in ("a", "b", "c", "d", "k", "lag"))
    assert removable_parameters(parse_template(text, "")) == ["c"]
