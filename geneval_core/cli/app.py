"""The commands. Each imports its study when it runs, so that `--help` answers at once."""

from __future__ import annotations

import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

from geneval_core.cli import terminal
from geneval_core.cli.options import JsonFlag, repeat_path_flags, with_settings
from geneval_core.errors import InputError
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import SCENARIOS, Simulation

BAD_INPUT, NOT_INSIDE = 2, 3
_PATHS = "A table, a folder of tables or photographs, or a zip. One or several."

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    try:
        app(repeat_path_flags(sys.argv[1:]), prog_name="geneval")
    except InputError as error:
        terminal.complain(str(error))
        sys.exit(BAD_INPUT)
    except MemoryError:
        terminal.complain("Out of memory. Check the data in parts, or with a longer --stride.")
        sys.exit(BAD_INPUT)


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Do not open a browser.")
    ] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    root: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The only folder that pages may read."),
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Does new data obey the same laws as the data that a model was built on?

    With no command, start the dashboard.
    """
    if version:
        print(metadata.version("geneval"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        from geneval_core.cli.serve import serve

        serve(host, port, root, open_browser=not no_browser)


@app.command()
@with_settings()
def check(
    options: dict[str, Any],
    target: Annotated[list[Path], typer.Option(metavar="P…", help=f"The new data. {_PATHS}")],
    source: Annotated[
        list[Path] | None, typer.Option(metavar="P…", help="The model's data. Several are pooled.")
    ] = None,
    bound: Annotated[
        Path | None, typer.Option(metavar="F", help="A saved bound, for --source.")
    ] = None,
    as_json: JsonFlag = False,
    samples: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Write a row a sample.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 3 unless all are inside.")] = False,
) -> None:
    """Judge each target against the pooled sources."""
    settings = Settings.of(**options)
    if bool(source) == bool(bound):
        raise InputError("check", "it needs either --source or --bound", "Give one of the two")
    _refuse_overwriting(samples, [*target, *(source or [bound])])
    from geneval_core.cli.reports import print_check
    from geneval_core.data.writing import spreadsheet_csv, write_text
    from geneval_core.studies.check import check_against_source, check_targets, load_bound

    with terminal.progress() as progress:
        if bound is None:
            _, result = check_against_source(source, target, settings, progress)
        else:
            result = check_targets(load_bound(bound).with_options(options), target, progress)
    if as_json:
        terminal.print_json(result.to_dict())
    else:
        print_check(result)
    if samples:
        write_text(samples, spreadsheet_csv(result.samples))
    if strict and any(found.verdict != "inside" for found in result.targets):
        raise typer.Exit(NOT_INSIDE)


@app.command()
@with_settings()
def fit(
    options: dict[str, Any],
    source: Annotated[list[Path], typer.Option(metavar="P…", help=_PATHS)],
    out: Annotated[Path, typer.Option(metavar="F", help="Where to save the bound.")],
    as_json: JsonFlag = False,
) -> None:
    """Save a bound, which check --bound uses without the source."""
    settings = Settings.of(**options)
    _refuse_overwriting(out, list(source))
    from geneval_core.cli.reports import print_source
    from geneval_core.studies.check import fit_bound

    with terminal.progress() as progress:
        bound = fit_bound(source, settings, progress)
    bound.save(out)
    if as_json:
        terminal.print_json(bound.without_targets().to_dict())
    else:
        print_source(bound.without_targets())
        terminal.say(f"Saved the bound to {out}")


@app.command()
@with_settings("alpha", "score", "rule")
def recover(
    options: dict[str, Any],
    path: Annotated[list[Path], typer.Argument(metavar="P…", help=_PATHS)],
    as_json: JsonFlag = False,
) -> None:
    """Print the equations of one data set."""
    settings = Settings.of(**options)
    from geneval_core.cli.reports import print_recovery
    from geneval_core.studies.recover import recover_equations

    with terminal.progress() as progress:
        recovery = recover_equations(path, settings, progress)
    if as_json:
        terminal.print_json(recovery.to_dict())
    else:
        print_recovery(recovery)


@app.command()
def simulate(
    scenario: Annotated[str | None, typer.Argument(help="See --list.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="F", help="CSV or Parquet; a folder or zip for photographs."),
    ] = None,
    n: Annotated[int, typer.Option("--n", help="Recordings or photographs.")] = Simulation.n,
    seed: int = Simulation.seed,
    noise: Annotated[
        float, typer.Option(help="As a share of each state's deviation.")
    ] = Simulation.noise,
    spread: Annotated[
        float, typer.Option(help="Of the parameters between samples.")
    ] = Simulation.spread,
    rows: Annotated[int, typer.Option(help="In each recording.")] = Simulation.rows,
    severity: Annotated[
        float, typer.Option(help="Of the fault; 0 is healthy.")
    ] = Simulation.severity,
    scale: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FACTOR", help="Multiply a parameter.")
    ] = None,
    names: Annotated[bool, typer.Option("--list", help="Name the scenarios.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write simulated data of a built-in scenario."""
    if names and as_json:
        terminal.print_json({"format": 1, "scenarios": SCENARIOS})
        return
    if names:
        for name, description in SCENARIOS.items():
            terminal.say(f"{name:16}{description}")
        return
    if scenario is None:
        raise InputError("simulate", "no scenario was named", "See geneval simulate --list")
    simulation = Simulation(scenario, n, seed, noise, spread, rows, severity, _factors(scale or []))
    if out is None:
        raise InputError("simulate", "there is nowhere to write", "Give --out, such as data.csv")
    from geneval_core.simulators.files import write_simulation

    write_simulation(simulation, out)
    if as_json:
        terminal.print_json({"format": 1, "out": str(out), "simulated_by": simulation.command()})
    else:
        terminal.say(f"Wrote {out}, simulated by: {simulation.command()}")


def _factors(pairs: list[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(by) for name, by in (pair.split("=") for pair in pairs)}
    except ValueError as error:
        problem = f"{' '.join(pairs)!r} is not NAME=FACTOR"
        raise InputError("--scale", problem, "Write it like --scale death=1.3") from error


def _refuse_overwriting(output: Path | None, inputs: list[Path | None]) -> None:
    if output and output.resolve() in {path.resolve() for path in inputs if path}:
        raise InputError(str(output), "it is also an input", "Choose another name to write to")
