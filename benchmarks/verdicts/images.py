"""Images: PACS's domains against each other, and severe retinopathy against healthy eyes.

Each seed holds 30% of the source's domain out, by patient. The transformer is too dear to plant
controls in for every seed, so its embeddings are made once and judged as arrays.
"""

import io
import re
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import geneval_core as geneval
from benchmarks.table import print_table
from benchmarks.verdicts.tally import HEADER, tally
from geneval_core.compute.cache import caching, remembered
from geneval_core.data.files import File
from geneval_core.kinds.embeddings.backbone import Backbone

CNN, TRANSFORMER = "hf:microsoft/resnet-18", "hf:facebook/dinov2-small"
DOMAINS, SITES = ("photo", "sketch", "cartoon", "art_painting"), ("idrid", "odir")


@cache
def smaller(file):
    image = Image.open(file)
    return jpeg(image.resize((image.width // 2, image.height // 2), Image.LANCZOS), 90)


@cache
def compressed(file):
    return jpeg(Image.open(file), 60)


def jpeg(image, quality):
    image.save(stream := io.BytesIO(), "JPEG", quality=quality)
    return stream.getvalue()


def pacs(data):
    """Each source's name and files, and its changed targets."""
    domains = {name: sorted((data / "pacs" / name).glob("*/*")) for name in DOMAINS}
    for name, files in domains.items():
        yield name, files, {other: domains[other] for other in DOMAINS if other != name}


def retinopathy(data):
    for site in SITES:
        folder = data / "retinopathy" / site
        grades = pd.read_csv(folder / "labels.csv", index_col="image")["grade"]
        healthy, severe = (
            [folder / n for n in grades.index[g]] for g in (grades == 0, grades >= 3)
        )
        yield site, healthy, {"severe": severe}


def patient(file):
    return re.sub("_left|_right", "", f"{file.parent.name} {file.stem}")


def hold_out(files, seed):
    patients = sorted(set(map(patient, files)))
    held = set(np.random.default_rng(seed).permutation(patients)[: round(0.3 * len(patients))])
    return ([file for file in files if (patient(file) in held) == side] for side in (False, True))


def by_files(source, targets, seed, backbone, save=Path.read_bytes):
    def written(folder, files, save):
        for file in files:
            (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / file.parent.name / file.name).write_bytes(save(file))
        return folder

    with tempfile.TemporaryDirectory() as scratch:
        folders = [written(Path(scratch, name), files, save) for name, files in targets.items()]
        source = written(Path(scratch, "source"), source, Path.read_bytes)
        # The test of the label's law takes time, and has no part in the verdict.
        return geneval.check(source, folders, backbone=backbone, seed=seed, label="none").targets


def by_arrays(source, targets, seed, backbone):
    def embedded(paths):
        model, files = Backbone.named(backbone, False), [File(p.name, str(p)) for p in paths]
        found = [one["values"] for one in remembered(files, model.recipe, model.measure, "cpu")]
        return pd.DataFrame(found).add_prefix("emb_").assign(patient=list(map(patient, paths)))

    arrays = {name: embedded(files) for name, files in targets.items()}
    return geneval.check(embedded(source), arrays, seed=seed, group="patient").targets


def table(cases, seeds, judge, backbone, saves=()):
    """With files, the images' own verdicts follow: of a fundus photograph, the radial law's."""
    for name, files, changed in cases:
        found = defaultdict(list)
        for seed in range(seeds):
            source, held = hold_out(files, seed)
            targets = [*judge(source, {"held out": held} | changed, seed, backbone)]
            for save in saves:
                targets += judge(source, {f"held out, {save.__name__}": held}, seed, backbone, save)
            for target in targets:
                found[f"{name} → {target.name}"].append(target)
        print(f"{backbone}\n")
        rows = [tally(*item) for item in found.items()]
        if judge is by_files:
            rows += [tally(f"{k}: the images", [t.data for t in v]) for k, v in found.items()]
        print_table(HEADER, rows)


def run(data, seeds):
    with caching():
        table(retinopathy(data), seeds, by_files, CNN, (smaller, compressed))
        table(pacs(data), seeds, by_files, CNN)
        table([*retinopathy(data), *pacs(data)], seeds, by_arrays, TRANSFORMER)
