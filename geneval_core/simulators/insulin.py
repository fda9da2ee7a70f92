"""A person with type 1 diabetes, their meals and their pump, from six in the morning."""

from __future__ import annotations

import numpy as np

from geneval_core.simulators.trial import Log, Trial

_STEP = 5.0  # minutes
_ROWS_A_DAY = 288
_EATING_ROWS = 3
# Hours after the start, and grams, of breakfast, lunch and dinner.
_MEAL_HOURS = ((1, 2.5), (6, 7.5), (12, 14))
_MEAL_GRAMS = ((30, 70), (50, 100), (50, 100))
_TARGET, _LOW = 110.0, 70.0  # mg/dl
_BASAL = 1.45  # U/h, which holds the usual patient at the target
_GAIN = 0.012  # U/h for each mg/dl that the forecast is above the target
_FORECAST = 30.0  # minutes
_GRAMS_A_UNIT = (4.5, 12.0)  # meals are dosed by eye, and about half the days have a low
_LATEST_BOLUS_ROWS = 6
_BLOCKED_ROWS = 24
_RESCUE_GRAMS, _ROWS_BETWEEN_RESCUES = 15.0, 3


def aid(trial: Trial) -> Log:
    announced, boluses, chosen = _meals(trial)
    eaten = announced - _not_eaten(trial, announced, chosen)
    blocked = _blockage(trial)
    state = trial.uniform((90, 160), (0.008, 0.011), (10, 14), (0, 3))
    states, inputs = [], []
    previous, built_up, rescued = state[0], np.zeros(trial.count), np.full(trial.count, -np.inf)
    for row in range(trial.rows):
        glucose = state[0]
        commanded = _basal(glucose, previous) + boluses[row] * 60 / _STEP
        states.append(state)
        inputs.append([commanded, announced[row]])

        delivered = np.where(blocked[row], 0, commanded + built_up)
        built_up = np.where(blocked[row], built_up + commanded, 0)
        rescues = (glucose < _LOW) & (row - rescued >= _ROWS_BETWEEN_RESCUES)
        rescued = np.where(rescues, row, rescued)
        carbs = eaten[row] + rescues * _RESCUE_GRAMS * trial.fault("rescue") / _STEP
        previous, state = glucose, trial.hold(state, _STEP, delivered, carbs)
    return Log(np.arange(trial.rows) * _STEP, np.array(states), np.array(inputs))


def _basal(glucose: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """A PD controller in the pump's steps of 0.05 U/h, suspended when a low is forecast."""
    forecast = glucose + (glucose - previous) * _FORECAST / _STEP
    rate = np.clip(_BASAL + _GAIN * (forecast - _TARGET), 0, 3 * _BASAL) * (forecast > _LOW)
    return np.round(rate * 20) / 20


def _meals(trial: Trial) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows × samples: g/min announced, units of bolus, and the rows of one meal drawn at random."""
    days = np.arange(-(-trial.rows // _ROWS_A_DAY))
    first = np.vstack([trial.uniform(*_MEAL_HOURS) * 60 // _STEP + _ROWS_A_DAY * d for d in days])
    grams = trial.uniform(*_MEAL_GRAMS * len(days)).round()
    units = grams / trial.uniform(*[_GRAMS_A_UNIT] * len(grams))
    announced, boluses = np.zeros((2, len(days) * _ROWS_A_DAY, trial.count))
    samples, first = np.arange(trial.count), first.astype(int)
    boluses[first + trial.random.integers(_LATEST_BOLUS_ROWS + 1, size=first.shape), samples] = (
        units
    )
    for later in range(_EATING_ROWS):
        announced[first + later, samples] = grams / (_EATING_ROWS * _STEP)
    served = (first < trial.rows).sum(0)
    drawn = first[(trial.uniform((0, 1))[0] * served).astype(int), samples]
    return announced[: trial.rows], boluses[: trial.rows], _during(trial, drawn, _EATING_ROWS)


def _not_eaten(trial: Trial, announced: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Up to severity 1, that share of one meal. Past it, also the excess share of the others."""
    severity = trial.fault("phantom")
    return announced * np.clip(np.where(chosen, severity, severity - 1), 0, 1)


def _blockage(trial: Trial) -> np.ndarray:
    rows = round(_BLOCKED_ROWS * trial.fault("cartridge"))
    return _during(trial, trial.uniform((0.05, 0.6))[0] * trial.rows, rows)


def _during(trial: Trial, first: np.ndarray, rows: int) -> np.ndarray:
    row = np.arange(trial.rows)[:, None]
    return (first <= row) & (row < first + rows)
