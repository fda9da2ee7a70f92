"""`--by`, and the samples to label first."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import geneval_core as geneval
from geneval_core.conformal.subgroups import _fisher
from tests.support.made_tables import patients


@pytest.fixture(scope="module")
def bound():
    return geneval.fit(patients(1000, 0))


def test_the_faulty_device_is_found(bound):
    target = patients(600, 1).assign(device=["a", "b", "c"] * 200)
    target.loc[target.device == "b", "weight"] += 10
    found = bound.check(target, by="device").targets[0]
    assert [(g.value, g.samples, g.verdict) for g in found.by] == [
        ("a", 200, "inside"),
        ("b", 200, "outside"),
        ("c", 200, "inside"),
    ]
    assert np.mean([group.inside for group in found.by]) == pytest.approx(found.inside)
    assert found.inside == bound.check(target).targets[0].inside


def test_many_subgroups_do_not_make_false_alarms(bound):
    def by(seed):
        target = patients(800, seed).assign(room=np.arange(800) % 20)
        return bound.check(target, by="room", alpha=0.2).targets[0]

    runs = [by(seed) for seed in range(1, 21)]
    assert sum(any(g.differs or g.verdict == "outside" for g in run.by) for run in runs) <= 2
    usual = np.mean([run.inside for run in runs])
    held = [all(g.inside_ci[0] <= usual <= g.inside_ci[1] for g in run.by) for run in runs]
    assert sum(held) >= 18


def test_a_subgroup_that_is_unusual_in_the_source_too_is_not_called_outside():
    def wards(seed):
        frame = patients(3000, seed).assign(unit=["intensive"] + ["general"] * 2999)
        frame.loc[:119, "unit"] = "intensive"
        frame.loc[:119, "weight"] += np.random.default_rng(seed).normal(0, 8, 120)
        return frame

    unaware = geneval.fit(wards(0), ignore="unit").check(wards(1), by="unit").targets[0].by[1]
    aware = geneval.check(wards(0), wards(1), ignore="unit", by="unit").targets[0].by[1]
    assert unaware == aware and aware.verdict == "inconclusive"
    assert aware.source_inside == pytest.approx(aware.inside, abs=0.2)


def test_recordings_by_a_column_of_their_table(duffing, duffing_bound):
    good, worn = duffing(30, 1), duffing(30, 2, scale={"b": 1.3})
    target = pd.concat([good.assign(line="new"), worn.assign(line="old", run=worn.run + 30)])
    found = duffing_bound.check(target.sample(frac=1, random_state=0), by="line").targets[0]
    assert [(g.value, g.samples, g.verdict == "outside") for g in found.by] == [
        ("new", 30, False),
        ("old", 30, True),
    ]
    assert all(int(pick.sample) >= 30 for pick in found.label_first[:3])


def test_photographs_by_a_column_of_their_labels(eyes, eyes_bound, tmp_path):
    names = sorted(path.name for path in (eyes / "fresh").glob("*.jpg"))
    labels = pd.DataFrame({"grade": [0] * 10 + [2] * 15, "file": names[:25]})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    found = eyes_bound.check(eyes / "fresh", labels=tmp_path / "labels.csv", by="grade").targets[0]
    assert [(g.value, g.samples) for g in found.by] == [("0", 10), ("2", 15), ("(empty)", 5)]
    with pytest.raises(geneval.InputError, match="the table that --labels names"):
        eyes_bound.check(eyes / "fresh", by="grade")


@pytest.mark.parametrize(
    ("column", "words"), [("wards", "Did you mean 'ward'"), ("name", "over 100 values")]
)
def test_a_column_that_makes_no_subgroups_is_refused(bound, column, words):
    with pytest.raises(geneval.InputError, match=words):
        bound.check(patients(200, 1).assign(name=[f"n{n}" for n in range(200)]), by=column)


def test_the_samples_to_label_span_what_is_not_covered(bound):
    target = patients(500, 1)
    target.loc[:199, "age"] += 150
    target.loc[200:229, "marker"] = 40.0
    target.loc[230:259, "height"] -= 70
    result = bound.check(target)
    picks = result.targets[0].label_first
    rows = [int(pick.sample) for pick in picks]
    assert set(np.digitize(rows, [200, 230, 260])) >= {0, 1, 2} and rows[0] < 200
    assert not result.samples["inside"][rows].any()
    assert sum(pick.stands_for for pick in picks) == pytest.approx(1)


@pytest.mark.parametrize("table", [(3, 10, 12, 20), (0, 5, 0, 9), (40, 50, 10, 300)])
def test_fisher_s_test_is_scipy_s(table):
    a, size, b, other = table
    counts = [[a, size - a], [b, other - b]]
    tails = [stats.fisher_exact(counts, side).pvalue for side in ("less", "greater")]
    assert _fisher(*table) == pytest.approx(2 * min(tails))
