import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import geneval_core as geneval
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.files import write_simulation


def f8(a, p, q, u):
    return [
        -0.877 * a + q - 0.088 * a * q + 0.47 * a**2 - 0.019 * p**2 - a**2 * q + 3.846 * a**3
        - 0.215 * u + 0.28 * a**2 * u + 0.47 * a * u**2 + 0.63 * u**3,
        q,
        -4.208 * a - 0.396 * q - 0.47 * a**2 - 3.564 * a**3 - 20.967 * u + 6.265 * a**2 * u
        + 46 * a * u**2 + 61.1 * u**3,
    ]  # fmt: skip


PUBLISHED = {
    "lotka": lambda x, y, u: [0.5 * x - 0.025 * x * y, -0.5 * y + 0.005 * x * y + u],
    "lorenz": lambda x, y, z, u: [10 * (y - x) + u, x * (28 - z) - y, x * y - 8 / 3 * z],
    "f8": f8,
}


@pytest.mark.parametrize("scenario", ["lotka", "lorenz", "lorenz-cosine", "f8", "f8-feedback"])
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


@pytest.mark.parametrize("fault", ["f8-stuck", "f8-slow", "lorenz-cosine"])
def test_severity_zero_is_healthy(fault):
    healthy = geneval.simulate(fault.partition("-")[0], n=3, rows=50)
    pd.testing.assert_frame_equal(geneval.simulate(fault, n=3, rows=50, severity=0), healthy)


@pytest.mark.parametrize("fault", ["f8-stuck", "f8-slow"])
def test_elevator_faults_are_outside(fault):
    found = geneval.check(geneval.simulate("f8"), geneval.simulate(fault, n=50, seed=1)).targets[0]
    assert found.verdict == "outside" and found.inside <= 0.1


def test_a_cosine_input_is_a_new_range_and_the_same_law():
    source, target = geneval.simulate("lorenz"), geneval.simulate("lorenz-cosine", n=100, seed=1)
    found = geneval.check(source, target).targets[0]
    assert (found.verdict, found.range_verdict, found.changed) == ("inside", "outside", ())
    assert found.range_changed[0].startswith("u ")


def test_files_carry_their_command(tmp_path):
    simulation = Simulation("lotka", n=2, rows=20, scale={"death": 1.3})
    command = "geneval simulate lotka --n 2 --seed 0 --rows 20 --scale death=1.3"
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
