"""The comparison with drift tools is fair only if their features carry the change."""

import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.drift_tools.cases import Trial
from benchmarks.drift_tools.features import FEATURES, as_array, coefficients
from benchmarks.drift_tools.tables import smallest_detected
from tests.support.plants import PLANTS, record


def duffing(seed, **change):
    return as_array(record(PLANTS["Duffing"], 100, seed, **change))


@pytest.mark.parametrize("describe", FEATURES.values(), ids=FEATURES)
def test_features_move_with_the_law_and_not_without(describe):
    source = describe(duffing(0))

    def corrected_p_value(target):
        return stats.ks_2samp(source, describe(target)).pvalue.min() * source.shape[1]

    assert corrected_p_value(duffing(1)) > 0.01
    assert corrected_p_value(duffing(2, scale={"k": 2})) < 0.01


def test_coefficients_are_those_of_the_plant():
    found = np.median(coefficients(duffing(0)), axis=0).reshape(-1, 2) / PLANTS["Duffing"].step
    # dv/dt on 1, x, v, u, x^3 and v^3
    assert found[:, 1] == pytest.approx([0, -1, -0.3, 1, -1, 0], abs=0.03)


@pytest.mark.parametrize(("missed", "smallest"), [((), 1), ((1, 5), 8), ((30,), math.inf)])
def test_a_size_counts_only_if_every_larger_one_does(missed, smallest):
    trial = Trial("Duffing", 0, 50)
    answers = {trial: {"alarms": [case.percent not in missed for case in trial.cases]}}
    assert smallest_detected(answers, "Duffing", "k") == smallest
