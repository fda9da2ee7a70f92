import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

import geneval_core as geneval
from geneval_core.data.loading import load_domains
from geneval_core.kinds.recordings import windows
from geneval_core.kinds.recordings.template.observed import Observed
from geneval_core.kinds.recordings.template.tridiagonal import as_banded, by_cyclic_reduction
from geneval_core.progress import silent
from tests.support.plants import PLANTS, Plant, record
from tests.support.pretend_gpu import pretend_gpu
from tests.support.templates import TANK, TANK_TRUTH, mard, tank

WRONG = TANK.format(leak=0.66, gain=0.68, lag=2.7)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    def write(text=WRONG):
        path = tmp_path_factory.mktemp("template") / "tank.toml"
        path.write_text(text)
        return path

    return write


@pytest.fixture(scope="module")
def tank_bound(template):
    return geneval.fit(tank(150, 0, rows=200), template=template())


def values(recovery):
    return {name: found.value for name, found in recovery.parameters.items()}


@pytest.mark.parametrize("solve", [as_banded, by_cyclic_reduction])
@pytest.mark.parametrize("blocks", [1, 2, 5, 8, 13])
def test_a_tridiagonal_solve_equals_a_dense_one_beside_a_sample_that_diverged(solve, blocks):
    random = np.random.default_rng(blocks)
    upper, right = random.normal(size=(blocks, 3, 3)), random.normal(size=(blocks, 3, 2))
    upper[-1] = 0
    diagonal = np.tile(12 * np.eye(3) + 1, (blocks, 1, 1))
    dense = np.zeros((blocks + 1, 3, blocks + 1, 3))
    for k in range(blocks):
        dense[k, :, k], dense[k, :, k + 1], dense[k + 1, :, k] = diagonal[k], upper[k], upper[k].T
    expected = np.linalg.solve(dense[:-1, :, :-1].reshape(3 * blocks, -1), right.reshape(-1, 2))
    pairs = (torch.tensor(np.stack([part * np.nan, part])) for part in (diagonal, upper, right))
    np.testing.assert_allclose(solve(*pairs)[1].reshape(-1, 2), expected, atol=1e-12)


@pytest.mark.parametrize("method", ["template", "ltc", "pinn"])
def test_a_hidden_state_from_one_recording(template, method):
    recovery = geneval.recover(tank(1, 0, spread=0), template=template(), method=method)
    assert mard(values(recovery), TANK_TRUTH) < 0.01
    assert recovery.hidden_states == ("flow",) and recovery.warnings == ()
    assert recovery.equations["flow"] == pytest.approx({"u": 0.5, "flow": -0.5}, rel=0.02)


def test_a_product_is_known_and_its_factors_are_not(template):
    text = WRONG.replace("gain * u", "gain * pump * u") + "pump = 3"
    recovery = geneval.recover(tank(1, 0, spread=0, noise=0), template=template(text))
    found = recovery.to_dict()["parameters"]
    assert [name for name in found if not found[name]["identifiable"]] == ["gain", "pump"]
    assert found["gain"]["interval"] is None
    assert recovery.equations["flow"]["u"] == pytest.approx(0.5, rel=0.01)
    assert {symbol.name for symbol in recovery.to_sympy()["flow"].free_symbols} >= {"gain", "pump"}


def test_without_an_input_the_predators_scale_is_free():
    data = geneval.simulate("lotka", n=1, rows=120, measured="x1").assign(u=0.0)
    recovery = geneval.recover(data, template="lotka")
    assert not recovery.parameters["predation"].identifiable
    assert recovery.equations["x1"]["x1*x2"] is None


def test_intervals_cover_and_are_no_wider_than_they_need_be(template):
    path, scores = template(), []
    for seed in range(8):
        found = geneval.recover(tank(1, seed, spread=0, rows=120), template=path).parameters
        scores += [(p.value - TANK_TRUTH[name]) / p.deviation for name, p in found.items()]
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.4


def test_the_pieces_of_a_recording_determine_what_none_can_alone(template):
    """Each piece has one level of the input, and so cannot tell the gain from the offset."""
    time, u = 0.1 * np.arange(800), np.repeat([1.0, 3, -2, 0.5, 2, -1, 4, -3], 100)
    y = lfilter([0, 1 - np.exp(-0.05)], [1, -np.exp(-0.05)], 1.5 * u + 2)
    y += 0.01 * np.random.default_rng(0).standard_normal(800)
    text = 'inputs = ["u"]\nhold = true\n[equations]\ny = "(gain*u + offset - y)/lag"\n'
    path = template(text + "[parameters]\ngain = 1\noffset = 3\nlag = 1.5")
    data = pd.DataFrame({"t": time, "y": y, "u": u})
    recovery = geneval.recover(data, template=path, window=100, stride=100)
    assert values(recovery) == pytest.approx({"gain": 1.5, "offset": 2, "lag": 2}, rel=0.02)


def test_a_fit_seldom_waits_for_its_device(template):
    with pretend_gpu() as counts:
        recovery = geneval.recover(tank(3, 0, rows=100), template=template(), device="cuda")
    assert 0 < counts["waits"] < 160 and mard(values(recovery), TANK_TRUTH) < 0.05


def test_a_wrong_template_is_doubted(template):
    linear = template(WRONG.replace("sqrt(level)", "level"))
    recovery = geneval.recover(tank(1, 0, rows=150, noise=0.003), template=linear)
    assert "times the sensor noise" in recovery.warnings[0]


def test_held_inputs_are_detected_and_a_needless_term_is_zero(template):
    text = """inputs = ["u"]
    [equations]
    i = "-r*i - 0.8*w + g*u + spare*i*w"
    w = "3*i - f*w"
    [parameters]
    r = 2.7
    g = 1.3
    f = 0.7
    spare = 0.2"""
    data = record(PLANTS["Motor, stepped input"], 1, 0, spread=0, noise=0).drop(columns="w")
    recovery = geneval.recover(data, template=template(text))
    assert "inputs are held" in recovery.notes[-1]
    assert values(recovery) == pytest.approx({"r": 2, "g": 2, "f": 0.5, "spare": 0}, abs=2e-3)


def test_bounds_hold_and_dates_count_in_the_templates_unit(template):
    data = tank(1, 0, spread=0)
    dated = data.assign(t=pd.Timestamp("2024-01-01") + pd.to_timedelta(data.t, "min"))
    text = f'time_unit = "min"\n{WRONG}[bounds]\nlag = [2.1, 5]'
    recovery = geneval.recover(dated, template=template(text))
    found = values(recovery)
    assert not recovery.parameters["lag"].identifiable and "its bound" in recovery.warnings[-1]
    assert found["lag"] == pytest.approx(2.1) and found["leak"] == pytest.approx(0.5, rel=0.1)


def test_a_check_names_the_parameter(tank_bound):
    fresh, noisy, slow = tank_bound.check(
        [
            tank(60, 1, rows=200),
            tank(60, 2, rows=200, noise=0.02),
            tank(30, 3, rows=200, scale={"lag": 1.3}),
        ]
    ).targets
    assert (fresh.verdict, fresh.changed, noisy.verdict, noisy.changed) == ("inside", ()) * 2
    assert slow.verdict == "outside" and [change.term for change in slow.changed] == ["lag"]


@pytest.mark.parametrize("score", ["law", "rho"])
def test_a_failed_fit_is_counted_and_never_inside(tank_bound, score):
    data = tank(12, 4, rows=200)
    data["level"] = data.level.where(data.run > 2, -5 + np.sin(3 * data.t))
    result = tank_bound.check(data, score=score)
    assert result.targets[0].failed == 3 and not result.samples["inside"][:3].any()
    assert any("failed or diverged on 3 of 12" in warning for warning in result.warnings)


def test_a_source_that_loses_every_fit_is_refused(tank_bound):
    data = tank(2, 4, rows=200).assign(level=lambda d: -5 + np.sin(3 * d.t))
    recordings = tank_bound.extractor.read([*load_domains(data, "", tank_bound.settings)])
    with pytest.raises(geneval.InputError, match="fits only 0 of 2"):
        tank_bound.extractor.extract_windows(recordings, recordings.segments, "cpu", silent, False)


def test_a_source_loses_its_failed_fits(template):
    data = tank(70, 0, rows=60)
    data["level"] = data.level.where(data.run % 10 > 0, -5 + np.sin(3 * data.t))
    source = geneval.fit(data, template=template()).without_targets().to_dict()["source"]
    assert (source["samples"], source["skipped"]) == (63, 7)


def test_a_saved_bound_and_a_batch_change_no_score(tank_bound, tmp_path, monkeypatch):
    frame = tank(5, 5, rows=200)
    uneven = frame[frame.groupby("run").cumcount() < 120 + 17 * frame.run]
    together = tank_bound.check(uneven).samples["score"]
    tank_bound.save(tmp_path / "tank.bound")
    monkeypatch.setattr(windows, "batch_size", lambda *_: 1)
    alone = geneval.load(tmp_path / "tank.bound").check(uneven).samples["score"]
    np.testing.assert_allclose(together, alone, atol=0.02)


def test_the_network_answers_alike_in_a_batch_of_its_units_and_alone(template, tmp_path):
    data = tank(40, 0, rows=60)
    geneval.fit(data, template=template(), method="ltc", alpha=0.2).save(tmp_path / "ltc.bound")
    bound = geneval.load(tmp_path / "ltc.bound")
    law, recordings = (
        bound.extractor.law,
        bound.extractor.read([*load_domains(data, "", bound.settings)]),
    )
    batch = windows.one_batch(recordings, recordings.segments[:12], "cpu")
    observed = Observed.of(law.model, batch, batch.values)
    together = law.network.parameters(law.model, observed)
    alone = [law.network.parameters(law.model, observed[torch.tensor([i])]) for i in range(12)]
    assert together.std(0).min() > 1e-4
    np.testing.assert_allclose(together, torch.cat(alone), atol=1e-10)


def test_pinn_needs_no_template(duffing):
    fresh, worn = geneval.check(
        duffing(100, 0), [duffing(40, 1), duffing(40, 2, scale={"k": 1.3})], method="pinn"
    ).targets
    assert (fresh.verdict, worn.verdict, worn.changed[0].term) == ("inside", "outside", "x")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "ltc"}, "needs a template"),
        ({"method": "sindy", "template": "lotka"}, "finds its own terms"),
        ({"template": "lotka"}, "no column is named after"),
    ],
)
def test_options_that_do_not_go_together(options, words):
    with pytest.raises(geneval.InputError, match=words):
        geneval.recover(tank(1, 0), **options)


def lags(count, seed, **changes):
    def slopes(z, y, u, first, second):
        return (u - z) / first, (z - y) / second

    plant = Plant(("z", "y"), {"first": 1.0, "second": 2.0}, slopes, ((-1, 1),) * 2, 0.1)
    return record(plant, count, seed, rows=100, **changes)


LAGS = """inputs = ["u"]
[equations]
z = "(gain*u - z)/first"
y = "(z - y)/second"
[parameters]
first = {}
second = {}
gain = {}"""


def test_two_lags_that_can_swap_are_not_told_apart(template):
    data = lags(1, 0, spread=0).drop(columns="z")
    found = geneval.recover(data, template=template(LAGS.format(1.5, 1.3, 1.3))).parameters
    assert [name for name in found if found[name].identifiable] == ["gain"]


@pytest.mark.parametrize("guesses", [(10, 2, 1), (1, 0.2, 1), (1, 2, -1), (1, 2, 0)])
def test_a_far_guess_or_a_wrong_sign_is_escaped(template, guesses):
    recovery = geneval.recover(lags(1, 0, spread=0), template=template(LAGS.format(*guesses)))
    assert values(recovery) == pytest.approx({"first": 1, "second": 2, "gain": 1}, rel=0.02)


def test_a_guess_of_zero_hides_no_change_in_a_small_parameter(template):
    source, target = (
        lags(60, seed).assign(u=lambda d, by=by: d.u * by) for seed, by in enumerate((1e4, 5e3))
    )
    found = geneval.check(source, target, template=template(LAGS.format(1, 2, 0))).targets[0]
    assert found.verdict == "outside" and found.changed[0].term == "gain"


def test_shorter_recordings_are_no_new_law(tank_bound):
    assert tank_bound.check(tank(150, 6, rows=40)).targets[0].inside >= 0.88


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("method", ["template", "ltc", "pinn"])
def test_cuda_agrees_with_the_cpu(template, method):
    cpu, cuda = (
        values(geneval.recover(tank(4, 0), template=template(), method=method, device=device))
        for device in ("cpu", "cuda")
    )
    assert cuda == pytest.approx(cpu, rel=1e-3)
