import numpy as np
import pandas as pd
import pytest

import geneval_core as geneval
from geneval_core.conformal import martingale
from geneval_core.conformal.martingale import likeliest_change, watch
from geneval_core.studies import over_time


def test_online_ranks_equal_their_definition(monkeypatch):
    monkeypatch.setattr(martingale, "_BLOCK", 7)
    scores = np.random.default_rng(0).integers(9, size=50).astype(float)
    expected = [np.mean(scores[: t + 1] >= scores[t]) for t in range(20, 50)]
    np.testing.assert_allclose(martingale._online_p_values(scores[:20], scores[20:]), expected)


def test_healthy_streams_seldom_alarm_and_a_change_is_dated():
    streams = np.random.default_rng(0).normal(size=(300, 540))
    alarms = [watch(stream[:40], stream[40:], 0.2).alarm is not None for stream in streams]
    assert 0.01 < np.mean(alarms) <= 0.2
    changed = streams[:20] + 4 * (np.arange(540) >= 340)
    alarms = [watch(s[:40], s[40:], 0.01).alarm for s in changed]
    changes = [
        likeliest_change(s[:40], s[40 : 41 + a]) for s, a in zip(changed, alarms, strict=True)
    ]
    assert np.median(changes) == 300 and max(alarms) < 315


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
