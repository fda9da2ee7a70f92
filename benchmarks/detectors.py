"""The usual anomaly detectors for recordings, as peers.

Each is fitted on standardised reference recordings (recordings × rows × columns, states first), and
gives a function from recordings to errors along each of them (recordings × positions).
"""

from functools import partial

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import Ridge

WINDOW, STRIDE = 12, 4
LSTM_UNITS, LSTM_STEPS, LSTM_BATCH = 32, 1500, 128


def windows(recordings, rows=WINDOW, stride=STRIDE):
    """All windows of all recordings × rows × columns."""
    cut = sliding_window_view(recordings, rows, axis=1)[:, ::stride].swapaxes(2, 3)
    return cut.reshape(-1, *cut.shape[2:])


def on_windows(reference, fit):
    """Levels and steps of each window: a fault is often plain in the steps alone."""
    step = np.diff(reference, axis=1).std((0, 1)) + 1e-12

    def features(recordings):
        cut = windows(recordings)
        return np.hstack([cut, np.diff(cut, axis=1) / step]).reshape(len(cut), -1)

    score = fit(features(reference))
    return lambda recordings: score(features(recordings)).reshape(len(recordings), -1)


def isolation_forest(reference, states, seed):
    def fit(rows):
        forest = IsolationForest(max_samples=1024, random_state=seed).fit(rows)
        return lambda rows: -forest.score_samples(rows)

    return on_windows(reference, fit)


def loda(reference, states, seed):
    from pyod.models.loda import LODA

    return on_windows(reference, lambda rows: LODA(random_state=seed).fit(rows).decision_function)


def linear_forecaster(reference, states, seed, lags):
    """Each row's states from the rows before it, and from its own inputs."""

    def split(recordings):
        cut = windows(recordings, lags + 1, 1)
        past = cut[:, :-1].reshape(len(cut), -1)
        return np.hstack([past, cut[:, -1, states:]]), cut[:, -1, :states]

    model = Ridge(alpha=1e-3).fit(*split(reference))

    def errors(recordings):
        known, actual = split(recordings)
        return actual - model.predict(known).reshape(actual.shape)

    spread = EmpiricalCovariance().fit(errors(reference))
    return lambda recordings: spread.mahalanobis(errors(recordings)).reshape(len(recordings), -1)


class Autoencoder(torch.nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.encoder = torch.nn.LSTM(columns, LSTM_UNITS, batch_first=True)
        self.decoder = torch.nn.LSTM(LSTM_UNITS, LSTM_UNITS, batch_first=True)
        self.output = torch.nn.Linear(LSTM_UNITS, columns)

    def forward(self, cut):
        code = self.encoder(cut)[0][:, -1:]
        return self.output(self.decoder(code.expand(-1, cut.shape[1], -1))[0]).flip(1)


def lstm_autoencoder(reference, states, seed):
    torch.manual_seed(seed)
    model = Autoencoder(reference.shape[2])
    training = torch.tensor(windows(reference, stride=1), dtype=torch.float32)
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=LSTM_STEPS)
    for _ in range(LSTM_STEPS):
        batch = training[torch.randint(len(training), (LSTM_BATCH,))]
        optimiser.zero_grad()
        (model(batch) - batch).square().mean().backward()
        optimiser.step()
        schedule.step()

    @torch.no_grad()
    def errors(recordings):
        cut = torch.tensor(windows(recordings), dtype=torch.float32)
        return (model(cut) - cut)[:, :, :states].flatten(1).numpy()

    spread = EmpiricalCovariance().fit(errors(reference))
    return lambda recordings: spread.mahalanobis(errors(recordings)).reshape(len(recordings), -1)


def worst_stretch(errors):
    """The largest mean over a twentieth of the recording."""
    return sliding_window_view(errors, errors.shape[1] // 20, axis=1).mean(2).max(1)


PEERS = {
    "Isolation forest": [isolation_forest],
    "LODA": [loda],
    "LSTM autoencoder": [lstm_autoencoder],
    "Linear forecaster": [partial(linear_forecaster, lags=lags) for lags in (12, 36)],
}
# From the errors along a recording to its score.
POOLINGS = (lambda errors: errors.mean(1), worst_stretch, lambda errors: errors.max(1))
