"""Real photographs, split by patient."""

import shutil

import numpy as np


def hold_out_patients(folder, into, seed):
    """Copy 30% of the patients to `held-out`, and the rest to `source`."""
    files = sorted(folder.iterdir())
    patients = sorted({file.name.split("_")[0] for file in files})
    held = set(np.random.default_rng(seed).permutation(patients)[: round(0.3 * len(patients))])
    for file in files:
        side = into / ("held-out" if file.name.split("_")[0] in held else "source")
        side.mkdir(exist_ok=True)
        shutil.copy(file, side)
    return into / "source", into / "held-out"
