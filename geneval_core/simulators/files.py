"""A simulation as a file or a folder that says how it was made."""

from __future__ import annotations

import zipfile
from pathlib import Path

from geneval_core.data.writing import replacing, write_text
from geneval_core.errors import InputError
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.fundus import simulate_photographs
from geneval_core.simulators.recordings import simulate_recordings


def write_simulation(simulation: Simulation, path: Path) -> None:
    if simulation.is_photographs:
        _write_photographs(simulation, path)
        return
    ending = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending not in ("csv", "tsv", "parquet"):
        raise InputError(str(path), "recordings are a table", "End the name in .csv or .parquet")
    frame = simulate_recordings(simulation)
    with replacing(path) as temporary:
        if ending == "parquet":
            frame.to_parquet(temporary, index=False, compression="zstd")  # keeps `attrs`
        else:
            separator = "\t" if ending == "tsv" else ","
            frame.to_csv(temporary, sep=separator, index=False, float_format="%.10g")
    if ending != "parquet":
        # A comment line would trip other programs, so a text table gets a note beside it.
        note = path.with_name(f"{path.name}.about")
        write_text(note, f"Simulated by: {simulation.command()}\n")


def _write_photographs(simulation: Simulation, path: Path) -> None:
    if simulation.scale:
        raise InputError("--scale", "photographs have no parameters to scale", "Use --severity")
    if path.suffix.lower() == ".zip":
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            archive.comment = f"Simulated by: {simulation.command()}".encode()
            for name, jpeg in simulate_photographs(simulation):
                archive.writestr(zipfile.ZipInfo(name), jpeg)
        return
    if path.suffix.lower() in (".csv", ".parquet") or path.is_file() or any(path.glob("*")):
        problem = "photographs need a zip, or a folder that is new or empty"
        raise InputError(str(path), problem, "Choose another --out")
    for name, jpeg in simulate_photographs(simulation):
        with replacing(path / name) as temporary:
            temporary.write_bytes(jpeg)
