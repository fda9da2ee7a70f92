"""How each built-in system is started and driven, and what its faults do."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from geneval_core.simulators.insulin import aid
from geneval_core.simulators.quadcopter import uav
from geneval_core.simulators.trial import Log, Trial
from geneval_core.systems.integrate import integrate

_ELEVATOR_LAG = 0.1  # seconds, from the stick to the logged command
_STALL = 0.7  # radians of attack; past this the F-8's polynomial diverges


def lotka(trial: Trial) -> Log:
    wave = trial.waves(2.0, 0.2, 1.5)
    start = trial.uniform((50, 120), (10, 30))
    return _driven(trial, start, lambda time: 2.0 + wave(time), step=0.1, substeps=2)


def lorenz(trial: Trial) -> Log:
    start = trial.uniform((-10, 10), (-10, 10), (15, 35))
    level, rate = trial.uniform((4, 16), (2, 6))
    swing = trial.fault("cosine")

    def drive(time: float) -> np.ndarray:
        return level * (1 - swing + swing * np.cos(rate * time))

    return _driven(trial, start, drive, step=0.01, substeps=2)


def f8(trial: Trial) -> Log:
    time = np.arange(trial.rows) * 0.05
    feedback = trial.variant == "feedback"
    wave = trial.waves(0.25 if feedback else 0.07, 0.6, 6.0)
    start = trial.uniform((-0.25, 0.25), (-0.4, 0.4), (-0.3, 0.3))
    stuck_for = 0.4 * time[-1] * trial.fault("stuck")
    stuck_from = trial.uniform((0, time[-1] - stuck_for))[0]
    lag = _ELEVATOR_LAG * (1 + 2 * trial.fault("slow"))

    def command(now: float, state: np.ndarray) -> np.ndarray:
        # Garrard and Jordan's linear regulator.
        return wave(now) + feedback * (-0.053 * state[0] + 0.5 * state[1] + 0.521 * state[2])

    stuck_at = command(stuck_from, start)  # type: ignore[arg-type]

    def slopes(now: float, state: np.ndarray) -> np.ndarray:
        wanted, lagging = command(now, state), state[3]
        # The same stick through a longer lag; with the usual lag this is the command itself.
        elevator = lagging + _ELEVATOR_LAG / lag * (wanted - lagging)
        elevator = np.where((stuck_from < now) & (now < stuck_from + stuck_for), stuck_at, elevator)
        return np.vstack([trial.slopes(state[:3], elevator), (wanted - lagging) / lag])

    path = integrate(slopes, np.vstack([start, command(0.0, start)]), time, substeps=2)[:, :3]
    path[:, :, ~(np.abs(path[:, 0]).max(0) < _STALL)] = np.nan
    return Log(
        time, path, np.stack([command(*row) for row in zip(time, path, strict=True)])[:, None]
    )


def pathogen(trial: Trial) -> Log:
    wave = trial.waves(0.5, 0.08, 1.0)
    start = trial.uniform((1, 3), (0.5, 1.5), (0.05, 0.15), (0.6, 1.4), (0.05, 0.15))
    return _driven(trial, start, lambda time: 0.5 + wave(time), step=0.3, substeps=4)


def _driven(
    trial: Trial,
    start: np.ndarray,
    drive: Callable[[float], np.ndarray],
    step: float,
    substeps: int,
) -> Log:
    time = np.arange(trial.rows) * step
    path = integrate(lambda now, state: trial.slopes(state, drive(now)), start, time, substeps, 1e6)
    return Log(time, path, np.stack([drive(now) for now in time])[:, None])


PLANTS: dict[str, Callable[[Trial], Log]] = {
    plant.__name__: plant for plant in (lotka, lorenz, f8, pathogen, aid, uav)
}
