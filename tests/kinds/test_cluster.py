import os
import pickle
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

import geneval_core as geneval
from geneval_core.compute import cluster as clusters
from geneval_core.kinds.recordings import windows
from geneval_core.studies.fitted import check_targets

distributed = pytest.importorskip("distributed", reason="the extra `cluster` is not installed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as local,
        distributed.Client(local) as client,
    ):
        yield client


def tasks_done(cluster):
    return sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_photographs_and_templates_give_the_same_result(cluster, eyes, eyes_bound):
    prey = geneval.simulate("lotka", n=70, rows=100, measured="x1")
    cases = (eyes_bound, eyes / "haze.zip"), (geneval.fit(prey, template="lotka"), prey[:1000])
    for bound, target in cases:
        before = tasks_done(cluster)
        there = bound.check(target, scheduler=cluster.scheduler.address).samples
        assert tasks_done(cluster) > before
        np.testing.assert_allclose(there["score"], bound.check(target).samples["score"], rtol=1e-6)


def test_a_saved_bound_holds_no_address(cluster, duffing, tmp_path):
    bound = geneval.fit(duffing(60, 0), scheduler=cluster.scheduler.address)
    bound.save(tmp_path / "saved")
    assert bound.settings.scheduler and geneval.load(tmp_path / "saved").settings.scheduler is None


def test_a_killed_worker_changes_nothing(cluster, duffing, duffing_bound, monkeypatch):
    monkeypatch.setattr(windows, "batch_size", lambda *_: 5)
    target, doomed = duffing(150, 1), [min(cluster.run(os.getpid).values())]

    def kill_midway(_stage, done, total):
        if doomed and total / 3 < done < total:
            os.kill(doomed.pop(), signal.SIGKILL)

    bound = duffing_bound.with_options({"scheduler": cluster.scheduler.address})
    survived, local = check_targets(bound, target, kill_midway), duffing_bound.check(target)
    assert not doomed
    np.testing.assert_allclose(survived.samples["score"], local.samples["score"], rtol=1e-9)


def test_the_scheduler_is_sent_nothing_that_needs_torch(
    cluster, duffing, duffing_bound, monkeypatch
):
    sent, submit = [], distributed.Client.submit

    def spy(self, *task, **options):
        sent.append(pickle.dumps(task))
        return submit(self, *task, **options)

    monkeypatch.setattr(distributed.Client, "submit", spy)
    duffing_bound.check(duffing(5, 1), scheduler=cluster.scheduler.address)
    script = "import pickle, sys; pickle.load(sys.stdin.buffer); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], input=sent[0]).returncode == 0


def test_a_worker_with_another_python_is_named(cluster, duffing, duffing_bound, monkeypatch):
    monkeypatch.setattr(clusters, "versions", lambda: "GenEval 0.1.0 on Python 3.9")
    with pytest.raises(geneval.InputError, match=r"a worker has .* this machine .* Python 3\.9"):
        duffing_bound.check(duffing(5, 1), scheduler=cluster.scheduler.address)


def test_no_scheduler_is_a_clear_error(duffing, duffing_bound, monkeypatch):
    monkeypatch.setattr(clusters, "_SECONDS_TO_CONNECT", 1)
    with socket.socket() as unused:  # ours, and not listening
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(geneval.InputError, match="no Dask scheduler answers"):
            duffing_bound.check(duffing(5, 1), scheduler=f"127.0.0.1:{unused.getsockname()[1]}")
