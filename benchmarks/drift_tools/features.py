"""One row of numbers for each recording, since the peers take tables."""

from itertools import combinations

import numpy as np
from scipy import signal, stats

LAGS = (5, 20)
# Edges of the spectrum's bands, in cycles per recording. Above the last is mostly sensor noise.
BAND_EDGES = (1, 3, 6, 12, 24)
SMOOTHING_ROWS = 11


def as_array(frame):
    """Recordings × rows × columns, the input last."""
    values = frame.drop(columns=["run", "t"]).to_numpy()
    return values.reshape(frame["run"].nunique(), -1, values.shape[1])


def summaries(recordings):
    """Each column's summary, spectrum and autocorrelations; each pair's gain and correlations."""
    rows, columns = recordings.shape[1:]
    deviation = recordings.std(1)
    standard = (recordings - recordings.mean(1, keepdims=True)) / deviation[:, None]
    speed = signal.savgol_filter(recordings, SMOOTHING_ROWS, 3, deriv=1, axis=1).std(1)
    power = signal.periodogram(recordings, window="hann", axis=1)[1]
    bands = np.add.reduceat(power, BAND_EDGES, axis=1)[:, :-1]

    def correlation(lag):
        return standard[:, : rows - lag].transpose(0, 2, 1) @ standard[:, lag:] / (rows - lag)

    first, second = np.array(list(combinations(range(columns), 2))).T
    return np.column_stack(
        [
            recordings.mean(1),
            recordings.min(1),
            recordings.max(1),
            np.log((recordings**2).mean(1)),
            np.log(deviation),
            np.log(speed),
            np.log(speed / deviation),
            stats.skew(recordings, axis=1),
            stats.kurtosis(recordings, axis=1),
            *np.log(bands).transpose(1, 0, 2),
            *(correlation(lag).diagonal(axis1=1, axis2=2) for lag in LAGS),
            np.log(deviation[:, first] / deviation[:, second]),
            correlation(0)[:, first, second],
            correlation(LAGS[0])[:, first, second],
            correlation(LAGS[0])[:, second, first],
        ]
    )


def coefficients(recordings):
    """Least squares of each state's slope on a constant, the columns and the states' cubes."""
    states = recordings[:, :, :-1]
    terms = np.concatenate([np.ones_like(states[:, :, :1]), recordings, states**3], axis=2)
    # The same moving average on both sides keeps the equation true, and takes out most noise.
    weights = signal.windows.hann(SMOOTHING_ROWS)[None, :, None]
    terms, slopes = (
        signal.fftconvolve(side[:, 1:-1], weights, mode="valid", axes=1)
        for side in (terms, np.gradient(states, axis=1))
    )
    return (np.linalg.pinv(terms) @ slopes).reshape(len(recordings), -1)


FEATURES = {"summaries": summaries, "coefficients": coefficients}
