import pandas as pd
import pytest

import geneval_core as geneval
from geneval_core.studies import over_time


def test_batches_give_what_one_stream_gives(duffing, duffing_bound, tmp_path):
    healthy, worn = duffing(60, 1), duffing(20, 2, scale={"k": 1.3})
    first = geneval.monitor(duffing_bound)
    first.feed({"monday": healthy})
    assert first.alarm is None
    first.save(tmp_path / "state")
    second = geneval.monitor(duffing_bound, tmp_path / "state")
    second.feed({"again": healthy, "tuesday": worn})
    assert [batch.name for batch in second.batches] == ["monday", "tuesday"]
    assert "again repeats the batch monday" in second.warnings[0]
    assert (second.alarm.change.batch, second.alarm.change.sample) == ("tuesday", "0")
    whole = geneval.monitor(duffing_bound)
    whole.feed(pd.concat([healthy, worn.assign(run=worn.run + 60)]))
    assert whole.p_value == pytest.approx(second.p_value)
    with pytest.raises(geneval.InputError, match="another monitor"):
        geneval.monitor(geneval.fit(healthy), tmp_path / "state")


def test_the_share_inside_by_day(duffing):
    def dated(frame):
        days = pd.to_timedelta(frame.run // 10, "D") + pd.to_timedelta(frame.run % 10, "h")
        return frame.assign(t=pd.Timestamp("2024-03-01") + days + pd.to_timedelta(frame.t, "s"))

    worn = duffing(10, 2, scale={"k": 1.3})
    target = dated(pd.concat([duffing(20, 1), worn.assign(run=worn.run + 20)], ignore_index=True))
    bound = geneval.fit(dated(duffing(100, 0)))
    result = bound.check(target)
    dates = over_time.sample_dates(result.scored[0])
    days = over_time.by_period(result, result.scored[0], dates, "day")
    assert [(day.first.day, day.inside < day.expected[0]) for day in days] == [
        (1, False),
        (2, False),
        (3, True),
    ]
    alarm = result.to_dict()["targets"][0]["alarm"]
    began = int(alarm["change"]["sample"])
    assert abs(began - 20) <= 1 and alarm["change"]["time"] < alarm["at"]["time"]
    assert alarm["change"]["time"].startswith(f"2024-03-0{1 + began // 10}T0{began % 10}:00")
    assert bound.check(dated(duffing(20, 1))).targets[0].alarm is None
