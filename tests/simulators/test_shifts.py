import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from geneval_core.simulators.catalogue import TABLES, Simulation
from geneval_core.simulators.files import write_simulation
from geneval_core.simulators.making import make_images, make_table

DIGITS = ("digits-rotated", "digits-coloured")


def accuracies(scenario, columns, **options):
    """Of a model trained on domain A, in each domain of a fresh sample."""
    train = make_table(Simulation(scenario, domains="A", **options))
    test = make_table(Simulation(scenario, seed=1, **options))
    model = LogisticRegression(max_iter=500).fit(train.filter(regex=columns), train["label"])
    right = model.predict(test.filter(regex=columns)) == test["label"]
    return right.groupby(test["domain"]).mean()


@pytest.mark.parametrize("scenario", TABLES)
def test_spurious_factors_mislead_in_the_last_domain_and_stable_ones_do_not(scenario):
    spurious, stable = (accuracies(scenario, columns, n=1000) for columns in ("^v", "^s"))
    assert spurious["A"] > 0.7 and spurious["F"] < 0.3
    assert stable.min() > 0.7 and np.ptp(stable) < 0.08


@pytest.mark.parametrize("scenario", TABLES)
def test_at_severity_zero_the_domains_are_alike(scenario):
    assert np.ptp(accuracies(scenario, "^v", n=1000, severity=0)) < 0.07


@pytest.mark.parametrize("scenario", DIGITS)
def test_a_model_of_the_first_digits_fails_on_the_last(scenario):
    found = accuracies(scenario, "_", n=299)
    assert found["B"] > 0.6 and found["F"] < 0.5


@pytest.mark.parametrize("scenario", TABLES + DIGITS)
def test_a_domain_is_the_same_alone_and_among_the_others(scenario):
    whole, alone = (make_table(Simulation(scenario, n=20, domains=d)) for d in (None, "C"))
    part = whole[whole["domain"] == "C"].drop(columns="domain").reset_index(drop=True)
    pd.testing.assert_frame_equal(part, alone)


def test_no_two_domains_share_a_digit_whatever_their_seeds():
    first, second = (
        {name for name, _ in make_images(Simulation("digits-rotated", 299, seed, domains=domain))}
        for seed, domain in enumerate("AB")
    )
    assert len(first) == 299 and first.isdisjoint(second)


def test_digits_are_a_folder_a_domain_with_their_labels(tmp_path):
    write_simulation(Simulation("digits-coloured", n=60, domains="A,F"), tmp_path / "digits")
    labels = pd.read_csv(tmp_path / "digits/labels.csv")
    paths = [tmp_path / "digits" / row.domain / row.file for row in labels.itertuples()]
    assert sorted(paths) == sorted(tmp_path.glob("digits/*/*.png")) and len(paths) == 120
    colours = np.array([cv2.imread(str(path)).mean((0, 1)) for path in paths])
    is_red = colours[:, 2] > 10 * colours[:, :2].max(1)
    agrees = (is_red == (labels["label"] == 0)).groupby(labels["domain"]).mean()
    assert agrees["A"] > 0.95 > agrees["F"]


def test_one_domain_of_digits_is_a_flat_zip(tmp_path):
    write_simulation(Simulation("digits-rotated", n=2, domains="B"), tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        files = list(pd.read_csv(archive.open("labels.csv"))["file"])
        assert archive.namelist() == [*files, "labels.csv", "README.txt"]
