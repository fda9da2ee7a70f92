import pandas as pd
from evidently import Report
from evidently.metrics import DriftedColumnsCount
from evidently.presets import DataDriftPreset


def frame_of(features):
    return pd.DataFrame(features).add_prefix("feature ")


def drifted_share(source):
    """The metric that gives `DataDriftPreset` its decision, without a chart for each column."""
    limit = DataDriftPreset().drift_share

    def alarm(target):
        snapshot = Report([DriftedColumnsCount()]).run(frame_of(target), frame_of(source))
        return snapshot.dict()["metrics"][0]["value"]["share"] >= limit

    return alarm


DETECTORS = {"preset": drifted_share}
