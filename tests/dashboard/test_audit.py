"""The Model page's audit and comparison."""

import numpy as np
import pandas as pd
import pytest

from tests.support.spurious import spurious_domains


def plan_of(tab):
    from geneval_dashboard.view import stored_result

    return stored_result(tab.tab.run.follow_up("audit").id)


@pytest.mark.slow
def test_labels_from_the_page_and_from_a_sheet_measure_the_model_and_train_it(dashboard, tmp_path):
    *sources, target = spurious_domains(150).values()
    target = target.assign(prediction=(target.colour > 0.5) * 1)
    paths = [tmp_path / f"{name}.csv" for name in ("a", "b", "c", "new")]
    for frame, path in zip([*sources, target.drop(columns="label")], paths, strict=True):
        frame.to_csv(path, index=False)
    tab = dashboard("data").upload("of the source", *paths[:3]).upload("of the target", paths[3])
    plan = plan_of(tab.click("Run the check").open("model").click("Draw the samples"))
    assert "Sample 1 of 100" in tab.text and f"sample {plan.samples[0]} " in tab.text

    tab = tab.click("1").click("Cannot tell").click("0").click("Undo").reloaded()
    assert "Sample 3 of 100" in tab.text and f"sample {plan.samples[2]} " in tab.text
    answers = {name: target.label[int(name)] for name in plan.samples}
    (tmp_path / "other.csv").write_text(plan.sheet_text(answers).replace("a1-", "b"), "utf-8")
    assert "was changed" in tab.upload("The sheet", tmp_path / "other.csv").text
    (tmp_path / "other.csv").write_text(plan.sheet_text(answers), "utf-8")
    tab.upload("The sheet", tmp_path / "other.csv")
    audit = plan.evaluate(answers | {plan.samples[0]: 1, plan.samples[1]: "cannot tell"})
    assert f"Accuracy {audit.metrics['accuracy'].estimate:.0%} (90% interval" in tab.text
    assert "99 labelled, 0 missing, 1 unreadable" in tab.text and "above 80%? No." in tab.text
    assert "Sample 101 of 120" in tab.set("Samples to label", 120).text

    tab.click("Compare the ways of training")
    assert "the target's 99 labels too" in tab.text and "(recommended)" in tab.text


@pytest.mark.slow
def test_a_recording_is_labelled_from_its_trace(dashboard, duffing, tmp_path):
    def machines(seed):
        worn = duffing(30, seed + 1, scale={"b": 1.5}).assign(label="worn")
        both = pd.concat([duffing(30, seed).assign(label="fine"), worn.assign(run=worn.run + 30)])
        both.assign(prediction=np.where(both.run % 7, both.label, "fine")).to_parquet(
            tmp_path / f"{seed}.parquet"
        )
        return tmp_path / f"{seed}.parquet"

    tab = dashboard().check(machines(0), machines(2)).open("model")
    before = len(tab.app.get("plotly_chart"))
    assert "Sample 1 of 60: what is its label?" in tab.click("Draw the samples").text
    assert (
        len(tab.app.get("plotly_chart")) == before + 1 and "Sample 2 of" in tab.click("worn").text
    )
