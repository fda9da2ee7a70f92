"""What must not change a verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import geneval_core as geneval
from geneval_core.compute import device
from geneval_core.report.advice import advice
from tests.support.plants import PLANTS
from tests.support.restated import every, finely, restated_recordings, with_holes

few = settings(max_examples=4)


def patients(count, seed, shift=0.0):
    random = np.random.default_rng(seed)
    x, v, noise = random.normal(size=(3, count))
    columns = {"x": x + shift, "v": v, "u": x + v + 0.3 * noise}
    return pd.DataFrame(columns | {"ward": random.choice(["a", "b", "c"], count)})


@pytest.fixture(scope="module", params=["series", "table"])
def case(request, duffing):
    """A source, a target like it and one unlike it, and their result."""
    if request.param == "series":
        source = duffing(80, 0, rows=200)
        targets = [duffing(30, 1, rows=200), duffing(30, 2, rows=200, scale={"b": 1.5})]
    else:
        source, targets = patients(400, 0), [patients(150, 1), patients(150, 2, shift=2)]
    result = geneval.check(source, targets)
    assert (result.source.kind, verdicts(result)) == (request.param, ["inside", "outside"])
    return source, targets, result


def verdicts(result):
    return [target.verdict for target in result.targets]


def scores(result):
    return np.sort(result.samples["score"])


@few
@given(st.integers(0, 999))
def test_the_order_of_rows(case, seed):
    source, targets, result = case
    targets = [target.sample(frac=1, random_state=seed) for target in targets]
    np.testing.assert_allclose(scores(geneval.check(source, targets)), scores(result), rtol=1e-4)
    # Another order of a table's source is another split, so only the verdict must hold.
    shuffled = geneval.check(source.sample(frac=1, random_state=seed), targets)
    assert verdicts(shuffled) == verdicts(result)


@settings(max_examples=8)
@given(st.sampled_from(["x", "v", "u", "t"]), st.sampled_from([1e-6, 1 / 60, 2.54, 1e3, 1e7]))
def test_the_unit_of_a_column(case, column, factor):
    source, targets, result = case
    column = column if column in source else "x"
    source, *targets = (f.assign(**{column: f[column] * factor}) for f in (source, *targets))
    scaled = geneval.check(source, targets)
    assert verdicts(scaled) == verdicts(result)
    assert (scaled.samples["inside"] == result.samples["inside"]).mean() > 0.98


@few
@given(st.integers(8, 24), st.integers(1, 25))
def test_the_size_of_a_batch(case, bits, samples):
    source, targets, result = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(device, "_CPU_FLOATS", 2**bits)
        bound = geneval.fit(source)
        np.testing.assert_allclose(scores(bound.check(targets)), scores(result), rtol=1e-4)
        part = bound.check(targets[0][: samples * (200 if "t" in source else 1)]).samples["score"]
    np.testing.assert_allclose(part, result.samples["score"][:samples], rtol=1e-4)


def test_a_target_in_another_form_keeps_its_verdict():
    plant = PLANTS["Duffing"]
    source = every(finely(plant, 100, 0), 2)
    for form, target in restated_recordings(finely(plant, 40, 1)).items():
        assert verdicts(geneval.check(source, target)) == ["inside"], form
    worn = geneval.check(source, every(finely(plant, 40, 2, scale={"b": 1.3}), 4))
    assert verdicts(worn) == ["outside"] and "thinned to that rate" in worn.warnings[0]
    assert worn.targets[0].changed[0].term == "x^3"


def test_filled_holes_do_not_pass_for_a_new_law():
    plant = PLANTS["Motor, stepped input"]
    source, target = (every(finely(plant, *size), 2) for size in ((200, 0), (100, 1)))
    whole, holed = geneval.check(source, [target, with_holes(target, 0.05, 0)]).targets
    assert holed.verdict == "inside" and holed.inside > whole.inside - 0.1


@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_target_at_rest_is_never_inside(duffing, duffing_bound, noise):
    frame = duffing(30, 1)
    frame[["x", "v", "u"]] = np.random.default_rng(0).normal(0, 1, (len(frame), 3)) * [
        noise,
        noise,
        0,
    ]
    result = duffing_bound.check([frame, duffing(30, 1)])
    dead, running = result.targets
    assert (dead.idle, running.idle) == (30, 0) and dead.verdict != "inside"
    assert any("30 of 30" in warning for warning in result.warnings)
    if not noise:
        assert (dead.verdict, dead.changed) == ("inconclusive", ())
        assert "hardly moves" in advice(dead)


def test_a_new_range_is_not_called_the_same_mechanism_if_something_moved(duffing, duffing_bound):
    (worn,) = duffing_bound.check(duffing(30, 1, scale={"b": 1.3})).targets
    moved = replace(worn, verdict="inside", range_verdict="outside", range_inside=0.0)
    assert "mechanism is the same" not in advice(moved)
    assert "mechanism is the same" in advice(replace(moved, changed=()))


@pytest.mark.parametrize("factor", [1000, 24, 1 / 24])
def test_another_unit_of_time_is_not_taken_for_another_rate(duffing, factor):
    target = duffing(20, 1, rows=150)
    with pytest.raises(geneval.InputError, match="same unit of time"):
        geneval.check(duffing(60, 0, rows=150), target.assign(t=target.t * factor))


def test_a_column_that_is_empty_in_both_gets_a_warning(duffing):
    source, target = (duffing(60, seed, rows=150).assign(spare=np.nan) for seed in (0, 1))
    result = geneval.check(source, target)
    assert verdicts(result) == ["inside"] and "'spare' left out" in result.warnings[0]
    with pytest.raises(geneval.InputError, match="'v' holds no numbers"):
        geneval.check(source, target.assign(v=np.nan))
