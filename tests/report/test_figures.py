import numpy as np

from geneval_core.report.figures import style
from geneval_core.report.figures.changes import change_map
from geneval_core.report.figures.distributions import score_figure
from geneval_core.report.figures.traces import timeline_figure
from geneval_core.studies.equations import equation_text
from geneval_core.studies.plot_data.recordings import Timeline


def test_a_long_timeline_is_small_and_keeps_its_spike_and_its_fault():
    rows = np.arange(100_000)
    signal, scores = np.sin(rows / 50), ((rows >= 40_000) & (rows < 50_000)) * 9.0
    signal[77_777] = 30
    figure = timeline_figure(Timeline(rows, {"x": signal}, rows, rows, scores, 3.0, {}), ["x"], "t")
    assert max(len(trace.x) for trace in figure.data) <= 2000
    assert max(figure.data[3].y) == 30
    assert list(figure.data[0].x) == [40_000, 40_000, 49_999, 49_999]


def test_names_are_text_in_figures(duffing, duffing_bound):
    result = duffing_bound.check({"<b>worn</b>": duffing(30, 1, scale={"b": 1.3})})
    assert score_figure(result, result.scored[0]).data[1].name == "&lt;b&gt;worn&lt;/b&gt;"
    assert change_map(result).data[1].text[0].startswith("▼")
    assert "%{" not in style.text("%{x}")


def test_small_coefficients_keep_their_figures():
    assert (
        equation_text("derivative", "x", {"1": -2, "x*v": 0.00004})
        == "d(x)/dt = -2.000 + 4.000e-05 x*v"
    )
