import re

import pytest

from geneval_core.report.typeset import equations_html, term_html

NAMES = ("x1", "v", "flow (l/min)", "<b>a</b>")


def outline(html):
    """Fractions as {above}{below}, powers as ^(…) and subscripts as _(…)."""
    html = re.sub('<span class="ge-name">(.*?)</span>', r"\1", html)
    html = html.replace('<span class="ge-fraction"><span>', "{").replace("</span><span>", "}{")
    html = html.replace("</span></span>", "}")
    for tag, opening in (("sup", "^("), ("sub", "_(")):
        html = html.replace(f"<{tag}>", opening).replace(f"</{tag}>", ")")
    return re.sub("<[^>]*>", "", html)


@pytest.mark.parametrize(
    ("term", "shown"),
    [
        ("x1^2*v", "x_(1)^(2)·v"),
        ("v/(1 + x1)", "{v}{1 + x_(1)}"),
        ("v*(x1 - v)", "v·(x_(1) − v)"),
        ("v - (x1 - v)", "(v − (x_(1) − v))"),
        ("(x1*v)^3", "(x_(1)·v)^(3)"),
        ("v*abs(v)", "v·|v|"),
        ("tanh(v''/100)", "tanh({v′′}{100})"),
        ("Δv[-1]*v[-2]", "Δv_(k−1)·v_(k−2)"),
        ("[ward=A^2]*v", "[ward=A^2]·v"),
        ("flow (l/min)^2", "flow (l/min)^(2)"),
        ("no formula <at> all", "no formula &lt;at&gt; all"),
    ],
)
def test_a_term_is_typeset_and_a_name_stays_text(term, shown):
    assert outline(term_html(term, NAMES)) == shown


def test_an_equation_has_a_derivative_its_marks_and_no_markup_of_the_users():
    equations = {"v": {"1": -2, "<b>a</b>": 4e-5, "v^3": None}}
    html = equations_html("derivative", equations, [("v", "v^3")], variables=NAMES)
    words = "{dv}{dt} = − 2.000 + 4.000×10^(−5) &lt;b&gt;a&lt;/b&gt; + ? v^(3)"
    assert outline(html).split() == words.split()
    assert html.count("<mark>") == 1 and "<b>" not in html
