"""The command `simulate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from geneval_core.cli import terminal
from geneval_core.cli.options import JsonFlag
from geneval_core.errors import InputError
from geneval_core.simulators.catalogue import SCENARIOS, Simulation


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
