"""A quadcopter told to hold a new altitude every few seconds, while its pilot tilts it."""

from __future__ import annotations

from functools import partial

import numpy as np

from geneval_core.simulators.trial import Log, Trial
from geneval_core.systems.integrate import integrate

_STEP = 0.05  # seconds
_ROWS_AN_ALTITUDE = 80
_GRAVITY_ERROR = 0.2  # of g
_GYRO_ERROR = 0.3  # rad/s, the amplitude of the false rate
_INTEGRAL, _TILT, _RATE = 2, 3, 4


def uav(trial: Trial) -> Log:
    time = np.arange(trial.rows) * _STEP
    known = trial.template.constants
    commands = _commands(trial, time)
    state = trial.uniform((9.5, 10.5), (-0.3, 0.3), (-0.2, 0.2), (-0.1, 0.1), (-0.2, 0.2))
    state[_INTEGRAL] += known["g"] * (1 / trial.parameters["lift"] - 1) / known["ki"]  # hovering
    onset, hertz = trial.uniform((0.1 * time[-1], 0.5 * time[-1]), (1, 3))
    attack, turn = 0.4 * time[-1], 2 * np.pi * hertz

    def gyro_error(now: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the tilt and the rate: interference, aliased to a few hertz by the sampling."""
        since, size = np.clip(now - onset, 0, attack), _GYRO_ERROR * trial.fault("gyro")
        drift = size / turn * (1 - np.cos(turn * since))
        return drift, size * np.sin(turn * since) * (since < attack)

    def slopes(command: np.ndarray, now: float, true: np.ndarray) -> np.ndarray:
        # A wrong g acts as an offset of the integral, and a wrong attitude as a wrong command.
        used = true.copy()
        extra_g = known["g"] * _GRAVITY_ERROR * trial.fault("gravity") * (now > onset)
        used[_INTEGRAL] += extra_g / known["ki"]
        of_tilt, of_rate = gyro_error(now)
        tilt = command[1] - of_tilt - of_rate * known["tilt_kd"] / known["tilt_kp"]
        return trial.slopes(used, command[0], tilt)

    path = [state]
    for row in range(trial.rows - 1):
        path.append(integrate(partial(slopes, commands[row]), path[-1], time[row : row + 2], 2)[1])
    logged = np.array(path)
    logged[:, [_TILT, _RATE]] += np.stack(gyro_error(time[:, None]), axis=1)  # as the gyro has it
    return Log(time, logged, commands)


def _commands(trial: Trial, time: np.ndarray) -> np.ndarray:
    altitudes = trial.uniform(*[(9, 11)] * (trial.rows // _ROWS_AN_ALTITUDE + 2))
    early = trial.random.integers(_ROWS_AN_ALTITUDE, size=trial.count)
    which = (np.arange(trial.rows)[:, None] + early) // _ROWS_AN_ALTITUDE
    stick = trial.waves(0.5, 0.5, 5.0)
    tilts = np.stack([stick(now) for now in time])
    return np.stack([np.take_along_axis(altitudes, which, 0), tilts], axis=1)
