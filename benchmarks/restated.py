"""The same data in another form. Usage: python -m benchmarks.restated [FOLDER of photographs]"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from tests.support.patients import hold_out_patients
from tests.support.plants import PLANTS, record
from tests.support.restated import every, finely, restated_recordings, with_holes

TESTED = ("Duffing", "Van der Pol", "Motor, stepped input", "Pendulum")
RESTATED_IMAGES = {
    "Enlarged twice": (
        ".jpg",
        lambda i: cv2.resize(i, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    ),
    "PNG": (".png", lambda image: image),
    "Mirrored": (".jpg", lambda image: image[:, ::-1]),
    "Padded with black": (".jpg", lambda image: np.pad(image, ((30, 70), (150, 90), (0, 0)))),
}


def cell(target):
    return f"{target.inside:.0%} {target.verdict}"


def recordings():
    columns = []
    for plant in map(PLANTS.get, TESTED):
        source = every(finely(plant, 200, 0), 2)
        targets = restated_recordings(finely(plant, 100, 1))
        changed = finely(plant, 100, 2, scale={next(iter(plant.parameters)): 1.3})
        targets["Half the rate, a parameter × 1.3"] = every(changed, 4)
        faster = replace(plant, step=plant.step * 0.6)
        targets["Five thirds of the rate"] = record(faster, 100, 1, rows=666)
        columns.append([cell(geneval.check(source, t).targets[0]) for t in targets.values()])
    print_table(["Target", *TESTED], zip(targets, *columns, strict=True))


def holes(draws=10):
    rows = []
    for name in TESTED:
        pairs = []
        for seed in range(draws):
            whole = record(PLANTS[name], 100, 2 * seed + 101)
            targets = {"whole": whole, "holes": with_holes(whole, 0.05, seed)}
            pairs.append(geneval.check(record(PLANTS[name], 200, 2 * seed + 100), targets).targets)
        sides = list(zip(*pairs, strict=True))
        shares = (f"{np.mean([t.inside for t in side]):.1%}" for side in sides)
        rows.append((name, *shares, *(sum(t.verdict == "outside" for t in s) for s in sides)))
    header = ["Plant", "Inside, whole", "With 5% missing", "`outside`, whole", "With 5% missing"]
    print_table(header, rows)


def restate_images(files, folder, ending, restate):
    folder.mkdir()
    for file in files:
        options = [cv2.IMWRITE_JPEG_QUALITY, 95] if ending == ".jpg" else []
        cv2.imwrite(str(folder / f"{file.stem}{ending}"), restate(cv2.imread(str(file))), options)
    return folder


def photographs(folder):
    with tempfile.TemporaryDirectory() as name:
        scratch, columns = Path(name), []
        source, held = hold_out_patients(folder / "odir-normal", scratch, seed=0)
        bound = geneval.fit(source)
        for original in (held, folder / "odir-cataract"):
            files = sorted(original.iterdir())[:100]
            targets = [scratch / f"{original.name} copy"]
            targets[0].mkdir()
            for file in files:
                shutil.copy(file, targets[0])
            for form, how in RESTATED_IMAGES.items():
                targets.append(restate_images(files, scratch / f"{original.name} {form}", *how))
            columns.append([cell(target) for target in bound.check(targets).targets])
    forms = ["As they are", *RESTATED_IMAGES]
    print_table(["Target", "Other normal eyes", "Cataract"], zip(forms, *columns, strict=True))


if __name__ == "__main__":
    if sys.argv[1:]:
        photographs(Path(sys.argv[1]))
    else:
        recordings()
        holes()
