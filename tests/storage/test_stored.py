import json
import shutil
import zipfile
from pathlib import Path

import pytest

import geneval_core as geneval
from geneval_core.runs.examples import worked_examples
from geneval_core.runs.store import Run
from geneval_core.storage import container as stored
from geneval_core.studies.plot_data.recordings import timeline
from geneval_core.studies.result import Result

FORMATS = Path(__file__).with_name("formats")
SAMPLES = worked_examples()[0].job.sources[0].parent


def test_a_saved_bound_gives_the_same_result(duffing, duffing_bound, eyes, eyes_bound, tmp_path):
    for bound, target in ((duffing_bound, duffing(20, 1)), (eyes_bound, eyes / "haze.zip")):
        bound.save(tmp_path / "saved")
        assert (
            geneval.load(tmp_path / "saved").check(target).to_dict()
            == bound.check(target).to_dict()
        )


@pytest.mark.parametrize(
    ("name", "target", "verdict", "inside"),
    [
        ("weak", "north.parquet", "outside", 0),
        # The later level is beyond the source's, and an ARX model does not excuse that.
        ("step", "co2-1980-2001.csv", "inconclusive", 0.91),
        ("delay", "north.parquet", "outside", 0),
        ("template", "north.parquet", "outside", 0),
        ("pinn", "north.parquet", "outside", 0),
        ("images", "cataract-clinic.zip", "outside", 0),
    ],
)
def test_bounds_of_format_1_still_work(name, target, verdict, inside):
    found = geneval.load(FORMATS / "1" / f"{name}.bound").check(SAMPLES / target).targets[0]
    assert (found.verdict, found.inside) == (verdict, pytest.approx(inside, abs=0.03))


def test_a_monitor_of_format_1_carries_on():
    monitor = geneval.monitor(
        geneval.load(FORMATS / "1" / "weak.bound"), FORMATS / "1" / "monitor.state"
    )
    monitor.feed(SAMPLES / "north.parquet")
    assert [batch.name for batch in monitor.batches] == ["south", "north"]
    assert monitor.alarm.change.batch == "north"


def test_a_run_of_format_1_still_opens(tmp_path):
    shutil.copytree(FORMATS / "1" / "runs", tmp_path / "home" / "runs")
    run = Run.find(next((FORMATS / "1" / "runs").iterdir()).name)
    result = stored.load(run.result_file, Result)
    assert (run.status().state, run.job().targets[0].scale) == ("done", {"death": 1.3})
    assert result.targets[0].changed[0].term == "x2"
    assert run.name() == "A stored run" and len(run.provenance()["inputs"]) == 2
    recordings = stored.load(run.content_file(1), object)
    assert len(timeline(result, result.scored[0], recordings, 0).time) == 100


def test_other_files_and_later_formats_are_refused(tmp_path):
    (tmp_path / "text").write_text("hello")
    with zipfile.ZipFile(tmp_path / "later", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 99}))
    with zipfile.ZipFile(tmp_path / "foreign", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 1, "content": {"record": "Popen"}}))
    expected = {"text": "damaged", "later": "Upgrade", "foreign": "damaged", "absent": "opened"}
    for name, words in expected.items():
        with pytest.raises(geneval.InputError, match=words):
            geneval.load(tmp_path / name)
