from pathlib import Path

import pytest
from hypothesis import settings

import geneval_core as geneval
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.files import write_simulation
from tests.support.plants import PLANTS, record

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("GENEVAL_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def duffing():
    return lambda count, seed, **changes: record(PLANTS["Duffing"], count, seed, **changes)


@pytest.fixture(scope="session")
def duffing_bound(duffing):
    return geneval.fit(duffing(300, 0))


@pytest.fixture(scope="session")
def files(tmp_path_factory, duffing):
    """A folder with healthy.csv, fresh.csv and worn.csv, whose cubic spring is 30% stiffer."""
    folder = tmp_path_factory.mktemp("recordings")
    duffing(100, 0).to_csv(folder / "healthy.csv", index=False)
    duffing(40, 1).to_csv(folder / "fresh.csv", index=False)
    duffing(40, 2, scale={"b": 1.3}).to_csv(folder / "worn.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def eyes(tmp_path_factory):
    """A folder with the simulated photographs source/, fresh/ and haze.zip."""
    folder = tmp_path_factory.mktemp("eyes")
    write_simulation(Simulation("fundus", n=100), folder / "source")
    write_simulation(Simulation("fundus", n=30, seed=1), folder / "fresh")
    write_simulation(Simulation("fundus-haze", n=20, seed=2), folder / "haze.zip")
    return folder


@pytest.fixture(scope="session")
def eyes_bound(eyes):
    return geneval.fit(eyes / "source")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not in ../shared/data; see docs/benchmarks/README.md")
    return folder
