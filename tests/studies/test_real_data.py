import pandas as pd
import pytest

import geneval_core as geneval
from tests.support import signals, skab
from tests.support.patients import hold_out_patients


@pytest.mark.slow
def test_skab_under_its_protocol(real_data):
    files = [file for file in (real_data / "skab").glob("*/*.csv") if "free" not in file.name]
    assert len(files) == 34
    assert float(skab.row_figures([skab.judge(file) for file in files])[0]) >= 0.78


def test_a_pump_without_a_fault_is_not_outside_of_itself(real_data):
    frame = pd.read_csv(real_data / "skab" / "anomaly-free" / "anomaly-free.csv", sep=";")
    result = geneval.check(frame[: len(frame) // 2], frame[len(frame) // 2 :], stride=1)
    assert result.targets[0].verdict != "outside"
    assert "far above α" in result.warnings[0]


@pytest.mark.parametrize("name", signals.TUNED_ON | signals.SET_ASIDE)
def test_real_signals_give_no_false_pass_and_no_false_alarm(real_data, name):
    case = (signals.TUNED_ON | signals.SET_ASIDE)[name](real_data / "signals")
    bound = geneval.fit(case.source, **case.options)
    assert {found.verdict for found in bound.check(case.changed).targets} == {"outside"}
    assert "outside" not in {found.verdict for found in bound.check(case.same).targets}


def test_one_new_walker_passes_and_one_on_stairs_does_not(real_data):
    case = signals.gait(real_data / "signals")
    bound = geneval.fit(case.source, **case.options)

    def passes(frame):
        found = bound.check([rows for _, rows in frame.groupby("person")]).targets
        return sum(target.verdict == "inside" for target in found)

    assert passes(case.same["New people"]) >= 9
    assert passes(case.changed["Stairs up"]) <= 1 and passes(case.changed["Stairs down"]) == 0


@pytest.mark.slow
def test_real_photographs(real_data, tmp_path):
    folder = real_data / "fundus"
    source, held_out = hold_out_patients(folder / "odir-normal", tmp_path, seed=0)
    same, cataract, mexico = geneval.check(
        source, [held_out, folder / "odir-cataract", folder / "mexico"]
    ).targets
    assert (same.verdict, cataract.verdict, mexico.verdict) == ("inside", "outside", "outside")
    assert cataract.inside <= 0.5
    # Mexico's files are larger and less compressed, which must not count as a change.
    assert 0.1 < mexico.inside < mexico.expected_inside[0]
