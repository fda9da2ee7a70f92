"""Every public name, keyword, flag and JSON key of release 0.1.0 still works."""

import inspect
import json
from pathlib import Path

import pytest
import typer

import geneval_core as geneval
from geneval_core.cli.app import app
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import SCENARIOS
from tests.support import first_release

PINNED = json.loads(Path(__file__).with_name("first_release.json").read_text("utf-8"))
STUDIES = ["fit", "check", "recover", "matrix", "select", "accuracy", "backtest", "category_shift"]
# A value for each option that is not its default.
VALUES = {name: f"some {name}" for name in PINNED["options"]} | {
    **dict.fromkeys(("states", "inputs", "ignore", "terms"), ("a", "b")),
    **{"categorical": ("c",), "numeric": ("d",), "kind": "table", "features": "maps"},
    **{"degree": 2, "window": 30, "stride": 10, "seed": 7, "limits": 3, "alpha": 0.1},
    **{"device": "cpu", "score": "rho", "rule": "paper", "method": "ltc"},
}
ARGUMENTS = {
    "check": "--source s --target t",
    "fit": "--source s --out o",
    "recover": "d",
    "matrix": "d",
    "select": "--source s",
    "accuracy": "--source s --target t",
    "backtest": "d",
    "category-shift": "--source s --target t",
}


class Reached(BaseException):
    """Carries the settings that a study was about to run with."""


@pytest.fixture
def stop_at_the_settings(monkeypatch):
    make = Settings.of

    def of(**options):
        raise Reached(make(**options))

    monkeypatch.setattr(Settings, "of", of)


def test_the_names_and_the_order_of_arguments():
    assert set(PINNED["names"]) <= set(geneval.__all__)
    assert set(PINNED["scenarios"]) <= set(SCENARIOS)
    for name, arguments in PINNED["arguments"].items():
        parameters = inspect.signature(getattr(geneval, name)).parameters.values()
        assert [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD] == arguments
    error = geneval.InputError("a place", "a problem", "A remedy")
    assert isinstance(error, ValueError) and str(error) == "a place: a problem. A remedy."
    assert (error.place, error.problem, error.remedy) == ("a place", "a problem", "A remedy")


@pytest.mark.parametrize("name", STUDIES)
def test_every_keyword_reaches_its_study(name, stop_at_the_settings):
    with pytest.raises(Reached) as reached:
        getattr(geneval, name)(*PINNED["arguments"][name], **VALUES)
    assert {option: getattr(reached.value.args[0], option) for option in VALUES} == VALUES


@pytest.mark.parametrize("command", PINNED["flags"])
def test_every_flag_is_offered(command):
    root = typer.main.get_command(app)
    parameters = (root.commands[command] if command else root).params
    assert set(PINNED["flags"][command]) <= {flag for p in parameters for flag in p.opts}


@pytest.mark.parametrize("command", ARGUMENTS)
def test_every_shared_flag_reaches_its_study(command, command_line, stop_at_the_settings):
    given = {name: v for name, v in VALUES.items() if f"--{name}" in PINNED["flags"][command]}
    words = (f"--{n} '{','.join(v) if isinstance(v, tuple) else v}'" for n, v in given.items())
    with pytest.raises(Reached) as reached:
        command_line(f"{command} {ARGUMENTS[command]} {' '.join(words)}")
    assert len(given) > 20
    assert {option: getattr(reached.value.args[0], option) for option in given} == given


@pytest.mark.slow
@pytest.mark.parametrize("scenario", first_release.SCENARIOS)
def test_every_key_and_attribute_is_still_there(scenario, tmp_path, request):
    eyes = request.getfixturevalue("eyes") if scenario is first_release.photographs else None
    for name, result in scenario(tmp_path, eyes).items():
        pinned = PINNED["results"][name]
        assert [a for a in pinned["attributes"] if not first_release.has_attribute(result, a)] == []
        if not pinned["keys"]:
            continue
        keys = first_release.key_paths(json.loads(json.dumps(result.to_dict(), allow_nan=False)))
        # The items of a list of sentences come and go.
        assert {path for path in pinned["keys"] if path[-1] != "*"} - set(keys) == set(), name
        for path, kind in pinned["keys"].items():
            assert "null" in (kind, keys.get(path, "null")) or keys[path] == kind, (name, path)
        if columns := pinned.get("columns"):
            assert [column for column in result.samples if column in columns] == columns


@pytest.mark.slow
def test_the_flags_of_single_commands_work(command_line, tmp_path, monkeypatch):
    def answer(line, exit_code=0):
        code, out, errors = command_line(line)
        assert code == exit_code, errors
        used.update((line.split()[0], word) for word in line.split() if word.startswith("--"))
        return json.loads(out) if "--json" in line else out

    monkeypatch.chdir(tmp_path)
    used = set()
    assert "lotka" in answer("simulate --list --json")["scenarios"]
    plant = "lotka --rows 100 --noise 0.01 --spread 0.03 --severity 1 --measured x1,x2"
    made = answer(f"simulate {plant} --n 60 --seed 1 --out s.csv --json")
    assert set(made) >= {"format", "out", "simulated_by"}
    answer(f"simulate {plant} --n 30 --scale death=1.5 --out t.csv")
    assert answer("fit --source s.csv --out b --json")["source"]["samples"] == 60
    line = "check --bound b --target t.csv --samples rows.csv --report r.html --strict --json"
    assert answer(line, 3)["targets"][0]["verdict"] == "outside"
    assert Path("rows.csv").exists() and Path("r.html").exists()
    line = "monitor --bound b --target t.csv --state m --alpha 0.1 --domain id --strict --json"
    watched = answer(line, 3)
    assert (watched["alpha"], len(watched["batches"])) == (0.1, 30) and Path("m").exists()
    assert answer("recover t.csv --optimizer sr3 --sparsity 0.1 --json")["sparsity"] == 0.1
    assert "\\frac" in answer("recover t.csv --export latex")

    for name in "ABC":
        answer(f"simulate anti-causal --n 80 --domains {name} --out {name}.csv")
    assert len(answer("matrix A.csv B.csv --leave-one-out --json")["inside"]) == 1
    assert answer("select --source A.csv B.csv --target C.csv --json")["targets"] == ["C"]
    geneval.simulate("anti-causal", n=80, domains="C")["label"].to_csv("said.csv", index=False)
    line = "accuracy --source A.csv B.csv --target C.csv --predictions said.csv --json"
    assert answer(line)["targets"][0]["measured"] == 1
    assert answer("backtest A.csv B.csv C.csv --json")["domains"] == ["A", "B", "C"]
    line = "category-shift --source A.csv B.csv --target C.csv --drop 1 --json"
    assert [dropped["name"] for dropped in answer(line)["classes"]] == ["1"]

    shared = {(command, f"--{name}") for command in ARGUMENTS for name in PINNED["options"]}
    pinned = {
        (command, flag) for command, own in PINNED["flags"].items() for flag in own if command
    }
    assert pinned - shared - used == {("check", "--source")}  # as in every other test of it
