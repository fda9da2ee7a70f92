"""A template that is not built in; and the speed of `template` beside scipy. (Simulated.)

Usage: python -m benchmarks.template_fits [unseen|speed|waits]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.data.loading import load_domains
from geneval_core.kinds.registry import fit_source
from geneval_core.progress import silent
from geneval_core.settings import Settings
from geneval_core.systems.template import builtin_template
from tests.support.pretend_gpu import pretend_gpu
from tests.support.templates import TANK, TANK_TRUTH, mard, tank, template_text, wrong_guesses

SAMPLES, PEER_SAMPLES = 500, 8


def unseen(folder, repeats=20):
    errors, covered, flagged = [], [], []
    for seed in range(repeats):
        guesses = wrong_guesses(TANK_TRUTH, np.random.default_rng(seed))
        text, data = TANK.format(**guesses), tank(1, seed, spread=0)
        (folder / "tank.toml").write_text(text)
        found = geneval.recover(data, template=folder / "tank.toml").parameters
        errors.append(mard({name: p.value for name, p in found.items()}, TANK_TRUTH))
        covered += [
            p.identifiable and p.interval[0] <= TANK_TRUTH[n] <= p.interval[1]
            for n, p in found.items()
        ]
        (folder / "product.toml").write_text(
            text.replace("gain * u", "gain * pump * u") + "pump = 1.3"
        )
        found = geneval.recover(data, template=folder / "product.toml").parameters
        flagged.append(
            [name for name, p in found.items() if not p.identifiable] == ["gain", "pump"]
        )
    header = [
        "Recordings",
        "Mean MARD",
        "Worst",
        "Intervals that cover",
        "Exactly the product flagged",
    ]
    row = repeats, f"{np.mean(errors):.2%}", f"{max(errors):.2%}", f"{np.mean(covered):.0%}"
    print_table(header, [(*row, f"{sum(flagged)} of {repeats}")])


def scipy_fit(times, prey, drive, guesses, tolerance):
    """Single shooting, with the parameters and the start in logarithms."""

    release = CubicSpline(times, drive)

    def slopes(now, state, growth, predation, death, conversion):
        x1, x2 = state
        released = release(now)
        return growth * x1 - predation * x1 * x2, -death * x2 + conversion * x1 * x2 + released

    def errors(logs):
        start, parameters = np.exp(logs[4:]), tuple(np.exp(logs[:4]))
        span = times[0], times[-1]
        path = solve_ivp(
            slopes, span, start, "RK45", times, args=parameters, rtol=tolerance, atol=tolerance
        )
        return path.y[0] - prey if path.success else np.full(len(prey), 1e3)

    first = np.log([*guesses.values(), prey[0], 20])
    found = least_squares(errors, first, max_nfev=60)
    return np.exp(found.x[:4])


def speed(folder):
    template = builtin_template("lotka")
    truth = np.array(list(template.parameters.values()))
    guesses = wrong_guesses(template.parameters, np.random.default_rng(0))
    (folder / "guess.toml").write_text(template_text(template, guesses))
    data = geneval.simulate("lotka", n=SAMPLES, spread=0, measured="x1")
    settings = Settings.of(template=folder / "guess.toml")

    def ours(frame):
        domains = list(load_domains(frame, "data", settings))
        return fit_source(domains, settings, "cpu", silent, hold_out=False).laws.terms.values[:, :4]

    def loop(tolerance):
        runs = [run for _, run in data.groupby("id")][:PEER_SAMPLES]
        columns = ([run[name].to_numpy() for name in ("t", "x1", "u")] for run in runs)
        return np.array([scipy_fit(*run, guesses, tolerance) for run in columns])

    ours(data[:400])  # imports
    rows, first = [], None
    works = {f"scipy, rtol {rtol:g}": lambda rtol=rtol: loop(rtol) for rtol in (1e-3, 1e-4)}
    for name, work in ({"`template`": lambda: ours(data)} | works).items():
        began = time.process_time()
        each = np.abs(work() / truth - 1).mean(1)
        seconds = (time.process_time() - began) / len(each)
        first = first or seconds
        accuracy = f"{np.median(each[:PEER_SAMPLES]):.3%}", f"{np.sum(each > 0.02)} of {len(each)}"
        rows.append((name, f"{1000 * seconds:.1f} ms", f"{seconds / first:.0f}×", *accuracy))
    header = ["Fit", "CPU time a sample", "Ratio", f"Median MARD, first {PEER_SAMPLES}", "Over 2%"]
    print_table(header, rows)


def waits(folder):
    """How often the processor would wait for a GPU, counted on a pretended one."""

    def row(name, data, template):
        with pretend_gpu() as counts:
            geneval.recover(data, template=template, device="cuda")
        return name, counts["operations"], counts["waits"]

    (folder / "tank.toml").write_text(TANK.format(leak=0.66, gain=0.68, lag=2.7))
    prey = geneval.simulate("lotka", n=3, measured="x1")
    rows = row("The tank", tank(3, 0), folder / "tank.toml"), row("`lotka`", prey, "lotka")
    print_table(["Three recordings", "Operations", "Synchronisations"], rows)


if __name__ == "__main__":
    for part in (unseen, speed, waits):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
