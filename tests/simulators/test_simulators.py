import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import geneval_core as geneval
from geneval_core.simulators.catalogue import SCENARIOS, Simulation
from geneval_core.simulators.files import write_simulation
from geneval_core.systems.template import builtin_template


def f8(a, p, q, u):
    return [
        -0.877 * a + q - 0.088 * a * q + 0.47 * a**2 - 0.019 * p**2 - a**2 * q + 3.846 * a**3
        - 0.215 * u + 0.28 * a**2 * u + 0.47 * a * u**2 + 0.63 * u**3,
        q,
        -4.208 * a - 0.396 * q - 0.47 * a**2 - 3.564 * a**3 - 20.967 * u + 6.265 * a**2 * u
        + 46 * a * u**2 + 61.1 * u**3,
    ]  # fmt: skip


def pathogen(x1, x2, x3, x4, x5, u):
    infected = (1 - 0.9799 * u) * x1 * x2
    return [
        1 - 0.1 * x1 - infected,
        infected - 0.2 * x2 - x4 * x2 - x5 * x2,
        0.06 * x1 * x2 * x3 - 0.03 * x2 * x3 - 0.01 * x3,
        0.03 * x2 * x4 - 0.1 * x4,
        0.03 * x2 * x3 - 0.1 * x5,
    ]


def aid(glucose, action, plasma, gut, insulin, carbs):
    return [
        1.33 - (0.0022 + action) * glucose + 1000 * gut / 94 / 253,
        0.0106 * (0.000811 * plasma - action),
        (insulin * 1e6 / 60 / 2010 - plasma) / 96,
        carbs - gut / 94,
    ]


def uav(z, v, integral, tilt, rate, wanted_z, wanted_tilt, assumed_g=9.81):
    thrust = assumed_g + 4 * (wanted_z - z) + integral - 3 * v
    climb = thrust * np.cos(tilt) - 9.81 - 0.3 * v
    return [v, climb, wanted_z - z, rate, 36 * (wanted_tilt - tilt) - 8 * rate]


def exact_log(scenario, seed=0, **options):
    """The states and inputs of one recording of the usual plant, without noise."""
    measured = AID_STATES if scenario.startswith("aid") else None
    options |= {"n": 1, "seed": seed, "noise": 0, "spread": 0, "measured": measured}
    frame = geneval.simulate(scenario, **options)
    return frame["t"][1], frame.iloc[:, 2:-2].to_numpy(), frame.iloc[:, -2:].to_numpy()


def held_step(slopes, step, state, *inputs):
    return solve_ivp(lambda _, x: slopes(*x, *inputs), (0, step), state, rtol=1e-9).y[:, -1]


def unexplained(scenario, **options):
    """The log, and how far each row is from where the healthy plant goes from the row before."""
    step, states, inputs = exact_log(scenario, **options)
    slopes = HELD[scenario.partition("-")[0]]
    expected = [held_step(slopes, step, x, *u) for x, u in zip(states, inputs, strict=True)]
    return states, inputs, states[1:] - expected[:-1]


PUBLISHED = {
    "lotka": lambda x, y, u: [0.5 * x - 0.025 * x * y, -0.5 * y + 0.005 * x * y + u],
    "lorenz": lambda x, y, z, u: [10 * (y - x) + u, x * (28 - z) - y, x * y - 8 / 3 * z],
    "f8": f8,
    "pathogen": pathogen,
}
HELD = {"aid": aid, "uav": uav}
FAULTS = [name for name in SCENARIOS if "-" in name and Simulation(name).is_recordings]
AID_STATES = ["glucose", "action", "plasma", "gut"]


@pytest.mark.parametrize("scenario", [*PUBLISHED, "lorenz-cosine", "f8-feedback"])
def test_simulators_agree_with_scipy(scenario):
    frame = geneval.simulate(scenario, n=1, noise=0, spread=0, rows=150)
    time, states = frame["t"].to_numpy(), frame.filter(like="x").to_numpy()
    drive, slopes = CubicSpline(time, frame["u"]), PUBLISHED[scenario.partition("-")[0]]
    exact = solve_ivp(
        lambda t, x: slopes(*x, drive(t)),
        time[[0, -1]],
        states[0],
        t_eval=time,
        rtol=1e-10,
        atol=1e-12,
    )
    assert np.abs(exact.y.T - states).max() < 1e-4 * np.abs(states).max()


@pytest.mark.parametrize("system", HELD)
def test_plants_with_held_inputs_agree_with_scipy(system):
    step, states, inputs = exact_log(system, rows=150)
    exact = [states[0]]
    for held in inputs[:-1]:
        exact.append(held_step(HELD[system], step, exact[-1], *held))
    assert (np.abs(exact - states).max(0) < 1e-4 * np.abs(states).max(0)).all()


@pytest.mark.parametrize("severity", [0.5, 1])
def test_a_phantom_meal_is_logged_and_never_reaches_the_gut(severity):
    _, inputs, errors = unexplained("aid-phantom", severity=severity)
    rows = np.flatnonzero(np.abs(errors[:, 3]) > 1e-4)
    assert len(rows) == 3
    assert -errors[rows, 3] == pytest.approx(severity * 5 * inputs[rows, 1], rel=0.03)


def test_blocked_insulin_arrives_late_and_whole():
    errors = unexplained("aid-cartridge")[2][:, 2]
    (blocked,), (rush,) = np.nonzero(errors < -1e-3), np.nonzero(errors > 1e-3)
    assert list(rush) == [blocked[0] + 24] and abs(errors.sum()) < 1e-4


def test_rescue_carbohydrate_follows_each_low_and_is_not_logged():
    logs = [unexplained("aid-rescue", seed=seed) for seed in range(3)]
    assert any(states[:, 0].min() < 70 for states, _, _ in logs)
    for states, _, errors in logs:
        rows = np.flatnonzero(np.abs(errors[:, 3]) > 1e-4)
        assert list(rows[:1]) == list(np.flatnonzero(states[:, 0] < 70)[:1])
        assert errors[rows, 3] == pytest.approx(15, rel=0.03)


def test_the_gravity_fault_is_a_controller_with_another_g():
    step, states, inputs = exact_log("uav-gravity")
    for row, assumed_g in ((5, 9.81), (300, 1.2 * 9.81)):
        expected = held_step(uav, step, states[row], *inputs[row], assumed_g)
        assert states[row + 1] == pytest.approx(expected, abs=1e-4)


def test_the_gyro_attack_lasts_40_percent_of_the_flight():
    errors = unexplained("uav-gyro")[2][:, 4]
    assert np.mean(np.abs(errors) > 1e-4) == pytest.approx(0.4, abs=0.01)


def test_hiding_states_changes_nothing_else():
    whole = geneval.simulate("pathogen", n=2, rows=20)
    some = geneval.simulate("pathogen", n=2, rows=20, measured="x3, x1")
    pd.testing.assert_frame_equal(some, whole[["id", "t", "x1", "x3", "u"]])
    day = geneval.simulate("aid", n=1)
    assert (list(day), len(day)) == (["id", "t", "glucose", "u_insulin", "u_carbs"], 288)


@pytest.mark.parametrize("system", ["pathogen", "aid", "uav"])
def test_every_parameter_moves_the_first_state(system):
    def first_state(**scale):
        return geneval.simulate(system, n=1, rows=60, spread=0, scale=scale).iloc[:, 2]

    usual = first_state()
    for name in builtin_template(system).parameters:
        assert not first_state(**{name: 0.9}).equals(usual), name


@pytest.mark.parametrize("options", [{"measured": ["x1"]}, {"scale": {"death": 2}, "rows": 30}])
def test_a_simulation_survives_json(options):
    simulation = Simulation("lotka", **options)
    assert Simulation(**json.loads(json.dumps(asdict(simulation)))) == simulation


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("lotka", {"measured": "x1,u"}, "no state 'u'"),
        ("lotka", {"measured": []}, "names nothing"),
        ("lotka", {"domains": "A"}, "one domain"),
        ("lotka", {"rows": 0}, "out of range"),
        ("lotka", {"scale": 1.3}, "not a factor"),
        ("confounded", {"measured": "s1"}, "no states"),
        ("confounded", {"domains": "A,Z"}, "no domain 'Z'"),
        ("confounded", {"scale": {"a": 2}}, "no parameters"),
        ("digits-rotated", {"n": 300}, "at most 299"),
    ],
)
def test_options_that_do_not_fit_are_refused(scenario, options, message):
    with pytest.raises(geneval.InputError, match=message):
        geneval.simulate(scenario, **options)


@pytest.mark.parametrize("fault", [name for name in FAULTS if name != "f8-feedback"])
def test_severity_zero_is_healthy(fault):
    healthy = geneval.simulate(fault.partition("-")[0], n=3, rows=50)
    pd.testing.assert_frame_equal(geneval.simulate(fault, n=3, rows=50, severity=0), healthy)


def test_elevator_faults_are_outside():
    faults = [geneval.simulate(fault, n=50, seed=1) for fault in ("f8-stuck", "f8-slow")]
    stuck, slow = geneval.check(geneval.simulate("f8"), faults).targets
    assert stuck.verdict == "outside" and stuck.inside <= 0.1
    assert slow.verdict == "outside" and slow.inside <= 0.1


def test_a_cosine_input_is_a_new_range_and_the_same_law():
    source, target = geneval.simulate("lorenz"), geneval.simulate("lorenz-cosine", n=100, seed=1)
    found = geneval.check(source, target).targets[0]
    assert (found.verdict, found.range_verdict, found.changed) == ("inside", "outside", ())
    assert found.range_changed[0].startswith("u ")


def test_files_carry_their_command(tmp_path):
    simulation = Simulation("lotka", n=2, rows=20, scale={"death": 1.3}, measured=["x1"])
    command = "geneval simulate lotka --n 2 --seed 0 --rows 20 --measured x1 --scale death=1.3"
    for name in ("a.parquet", "a.csv"):
        write_simulation(simulation, tmp_path / name)
    write_simulation(Simulation("fundus", n=1), tmp_path / "eyes")
    assert pd.read_parquet(tmp_path / "a.parquet").attrs == {"simulated_by": command}
    assert command in (tmp_path / "a.csv.about").read_text()
    assert b"geneval simulate fundus --n 1" in next((tmp_path / "eyes").iterdir()).read_bytes()


def test_photographs_never_go_into_a_folder_that_holds_something(tmp_path):
    (tmp_path / "mine.jpg").write_text("precious")
    with pytest.raises(geneval.InputError, match="new or empty"):
        write_simulation(Simulation("fundus", n=1), tmp_path)
