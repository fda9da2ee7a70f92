import json

import pandas as pd
import pytest
import sympy
from typer.testing import CliRunner

import geneval_core as geneval
from geneval_core.cli.app import app
from geneval_core.kinds.recordings.template.discovery.complete import complete
from geneval_core.progress import silent
from geneval_core.settings import Settings
from geneval_core.studies.recover import recover_with_options
from geneval_core.systems.template_file import parse_template
from tests.support.systems import DUFFING, builtin_without
from tests.support.templates import bound_samples

ROWS = 150


@pytest.fixture(scope="module")
def data():
    return DUFFING.record(6, 0, rows=ROWS)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    def write(*without, system=DUFFING):
        path = tmp_path_factory.mktemp("template") / "plant.toml"
        path.write_text("# my plant\n" + system.template([("v", term) for term in without]))
        return path

    return write


@pytest.fixture(scope="module")
def completed(data, template):
    reports = []
    options = {"template": template("x^3"), "discover": True}
    return recover_with_options(data, options, lambda *report: reports.append(report)), reports


def test_a_missing_term_of_a_hidden_state_is_found(completed):
    recovery, _ = completed
    (added,) = recovery.to_dict()["added"]
    assert (added["equation"], added["term"]) == ("v", "x^3")
    assert added["coefficient"] == recovery.equations["v"]["x^3"] == pytest.approx(-1, rel=0.1)
    assert recovery.warnings == () and recovery.dropped == ()
    assert recovery.template_text.startswith("# my plant")
    assert parse_template(recovery.template_text, "").equations["v"].text.endswith("added1*x^3")


def test_every_long_stage_shows_progress(completed):
    _, reports = completed
    for stage in ("Looking for terms, round 1", "Searching", "Fitting the reference", "Recovering"):
        assert any(name.startswith(stage) and 0 < done < total for name, done, total in reports)


def test_an_export_has_the_coefficients_that_are_shown(data, tmp_path):
    (tmp_path / "t.toml").write_text(
        'inputs = ["u"]\n[equations]\nx = "v"\nv = "(u - k*x - c*v - b*x^3)/m"\n'
        "[parameters]\nk = 1.1\nc = 0.3\nb = 0.9\nm = 1.1"
    )
    recovery = geneval.recover(data, template=tmp_path / "t.toml")
    exported = recovery.to_sympy()["v"].coeff(sympy.Symbol("x", real=True), 1)
    of_medians = -recovery.parameters["k"].value / recovery.parameters["m"].value
    assert float(exported) == pytest.approx(recovery.equations["v"]["x"], rel=1e-5)
    assert float(exported) != pytest.approx(of_medians, rel=1e-4)
    assert r"\cdot x" in recovery.to_latex() and recovery.added is None


def test_a_right_template_gains_nothing_and_a_needless_term_goes(data, template):
    recovery = geneval.recover(
        data, template=template(system=DUFFING.plus("v", "x*v", 0.3)), discover=True
    )
    assert recovery.added == ()
    assert recovery.to_dict()["dropped"] == [{"equation": "v", "term": "x*v"}]
    assert recovery.equations["v"].keys() == DUFFING.equations["v"].keys()


def test_a_term_that_only_changes_the_coordinates_is_an_alternative(template):
    one_recording = DUFFING.record(1, 1, spread=0)
    (added,) = geneval.recover(one_recording, template=template("v"), discover=True).added
    assert (added.equation, added.term) == ("v", "v") and "x in d(x)/dt" in added.alternatives


def test_a_term_is_found_though_absurd_values_could_hide_its_absence():
    prey = geneval.simulate("lotka", n=8, seed=1, measured="x1")
    text = builtin_without("lotka", [("x2", "u")], seed=3)
    (added,) = complete(*bound_samples(prey, text), Settings(), silent).added
    assert (added.equation, added.term) == ("x2", "u")


def test_a_typed_term_is_offered(template):
    data = DUFFING.plus("v", "exp(2*u)", 0.1).record(6, 2, rows=ROWS)
    (added,) = geneval.recover(data, template=template(), discover=True, terms="exp(2*u)").added
    assert added.term == "exp(2*u)" and added.coefficient == pytest.approx(0.1, rel=0.1)


@pytest.mark.slow
def test_a_saved_bound_names_what_only_a_target_has(template, tmp_path):
    source = DUFFING.record(30, 3, rows=100)
    bound = geneval.fit(source, template=template("x^3"), discover=True, alpha=0.2)
    bound.save(tmp_path / "plant.bound")
    targets = {
        "stiffer": DUFFING.record(8, 4, rows=100, scale={"v:x": 1.3}),
        "drag": DUFFING.plus("v", "v*abs(v)", -0.5).record(8, 5, rows=100),
    }
    stiffer, drag = geneval.load(tmp_path / "plant.bound").check(targets, discover=True).targets
    assert stiffer.added == ()
    assert [(term.equation, term.term) for term in drag.added] == [("v", "v*abs(v)")]


@pytest.mark.slow
def test_equations_from_no_template(data, tmp_path):
    data.rename(columns={"x": "travel (m)"}).to_csv(tmp_path / "plant.csv", index=False)
    printed = CliRunner().invoke(
        app, ["recover", str(tmp_path / "plant.csv"), "--hidden", "1", "--json"]
    )
    found = json.loads(printed.stdout)
    assert found["equations"]["travel (m)"] == {"h1": 1}
    truth = {"travel (m)": -1, "h1": -0.3, "travel (m)^3": -1, "u": 1}
    assert found["equations"]["h1"] == pytest.approx(truth, rel=0.1)
    assert "change of coordinates" in found["warnings"][0]


@pytest.mark.slow
def test_a_motor_axis_gains_coulomb_friction(real_data, tmp_path):
    (tmp_path / "axis.toml").write_text(
        'inputs = ["u"]\n[equations]\nq = "v"\nv = "(u - viscous*v - offset)/mass"\n'
        "[parameters]\nmass = 70\nviscous = 150\noffset = -1"
    )
    one_cycle = pd.read_parquet(real_data / "signals/emps.parquet")[:6240]
    recovery = geneval.recover(one_cycle, template=tmp_path / "axis.toml", discover=True)
    assert [term.term for term in recovery.added] == ["sign(v)"]
    force = -recovery.added[0].coefficient * recovery.parameters["mass"].value
    found = recovery.parameters["mass"].value, recovery.parameters["viscous"].value, force
    assert found == pytest.approx((95.1, 203.5, 20.4), rel=0.05)


@pytest.mark.parametrize(
    ("options", "rows", "words"),
    [
        ({"discover": True}, ROWS, "needs a template or a number of hidden states"),
        ({"hidden": 1, "template": "lotka"}, ROWS, "the template says which states are hidden"),
        ({"hidden": 8}, ROWS, "equations for 9 states cannot be found"),
        ({"hidden": 1}, 60, "needs 4 stretches of 20 rows"),
    ],
)
def test_what_cannot_be_searched_is_refused(data, options, rows, words):
    with pytest.raises(geneval.InputError, match=words):
        geneval.recover(data[:rows], **options)
