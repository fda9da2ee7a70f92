"""Use an installed GenEval from an empty folder: every module, the CLI, an example, a page."""

import importlib
import json
import pkgutil
import subprocess
import sys
import time
from importlib import resources
from pathlib import Path

from streamlit.testing.v1 import AppTest

import geneval_core
from geneval_core.runs.examples import worked_examples
from geneval_core.runs.store import DONE, FAILED, Run

assert Path(geneval_core.__file__).is_relative_to(sys.prefix), geneval_core.__file__
checkout = Path(__file__).parents[1]
for module in pkgutil.walk_packages(geneval_core.__path__, "geneval_core."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
folders = {"geneval_core": "geneval_core"} | {
    name: f"geneval_{name}" for name in ("dashboard", "assets", "sample_data")
}
for folder, package in folders.items():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=checkout / folder, text=True)
    for name in tracked.splitlines():
        assert (resources.files(package) / name).is_file(), f"{folder}/{name} was not installed"

subprocess.run(["geneval", "simulate", "lotka", "--n", "60", "--out", "a.csv"], check=True)
command = ["geneval", "recover", "a.csv", "--template", "lotka", "--states", "x1", "--json"]
assert (
    abs(json.loads(subprocess.check_output(command))["parameters"]["death"]["value"] - 0.5) < 0.02
)

run = Run.start(worked_examples()[0].job)
while (status := run.status()).state not in (DONE, FAILED):
    time.sleep(0.2)
assert status.state == DONE, status.error

page = AppTest.from_file(str(resources.files("geneval_dashboard") / "script" / "app.py")).run(
    timeout=120
)
assert not page.exception and page.title, page.exception
print("The installed package works.")
