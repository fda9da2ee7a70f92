from functools import cache, partial

import nannyml
import pandas as pd


def frame_of(features):
    return pd.DataFrame(features).add_prefix("feature ")


def any_alert(calculator_class, source):
    """A target is one chunk, and the source's chunks of that size set the thresholds."""
    reference = frame_of(source)

    @cache
    def calculator(chunk_size):
        return calculator_class(list(reference), chunk_size=chunk_size).fit(reference)

    def alarm(target):
        table = calculator(len(target)).calculate(frame_of(target)).data
        return table.xs("alert", axis=1, level=-1).iloc[-1].any()

    return alarm


DETECTORS = {
    "univariate": partial(any_alert, nannyml.UnivariateDriftCalculator),
    "reconstruction": partial(any_alert, nannyml.DataReconstructionDriftCalculator),
    "classifier": partial(any_alert, nannyml.DomainClassifierCalculator),
}
