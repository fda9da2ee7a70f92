"""Which simulator makes a scenario. Each is imported when needed, as some load OpenCV."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from geneval_core.simulators.catalogue import DIGITS, TABLES, Simulation
from geneval_core.simulators.recordings import simulate_recordings
from geneval_core.simulators.shifts import simulate_shift


def make_table(simulation: Simulation) -> pd.DataFrame:
    if simulation.system == DIGITS:
        from geneval_core.simulators.digits import digit_table

        return digit_table(simulation)
    return (simulate_shift if simulation.system in TABLES else simulate_recordings)(simulation)


def make_images(simulation: Simulation) -> Iterator[tuple[str, bytes]]:
    """File names, and JPEGs or PNGs."""
    if simulation.is_photographs:
        from geneval_core.simulators.fundus import simulate_photographs

        return simulate_photographs(simulation)
    from geneval_core.simulators.digits import digit_images

    return digit_images(simulation)


def make_files(simulation: Simulation) -> Iterator[tuple[str, bytes]]:
    """The images and, where they have labels, a table of them and a note on their origin."""
    yield from make_images(simulation)
    if simulation.system == DIGITS:
        from geneval_core.simulators.digits import digit_labels

        yield "labels.csv", digit_labels(simulation).to_csv(index=False).encode()
        yield "README.txt", f"Simulated by: {simulation.command()}\n".encode()
