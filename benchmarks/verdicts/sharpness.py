"""The score's AUROC on real recordings, beside two plain detectors on the same windows and split.

Usage: python -m benchmarks.verdicts.sharpness DATA [SEEDS [SET…]]
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.data.loading import load_domains
from tests.support import signals, skab

SETS = signals.TUNED_ON | signals.SET_ASIDE
BANDS, NEIGHBOURS = 12, 5


def band_powers(window):
    density = signal.welch(
        window, nperseg=min(max(len(window) // 4, 64), len(window) // 2), axis=0
    )[1]
    edges = np.unique(np.geomspace(1, len(density), BANDS + 1).round().astype(int))
    return np.log(np.add.reduceat(density, edges[:-1]) + 1e-30).ravel()


def mean_and_deviation(window):
    return np.append(window.mean(0), window.std(0))


def windows_of(bound, frame, samples):
    recordings = bound.extractor.read(list(load_domains(frame, "target", bound.settings)))
    owner = np.repeat(recordings.segments.recording, recordings.segments.lengths)
    key, size = owner * 2**32 + recordings.row, samples.item.astype(np.int64) * 2**32
    spans = np.searchsorted(key, [size + samples.start, size + samples.end]).T
    return [recordings.values[start:end] for start, end in spans]


def all_scores(source, targets, options, seed):
    """The result, and each detector's scores of each target: GenEval's first."""
    bound = geneval.fit(source, seed=seed, **options)
    result = bound.check(targets)
    own = result.source.scored.samples[np.flatnonzero(result.source.is_reference)]
    reference = windows_of(bound, source, own)
    windows = {s.name: windows_of(bound, targets[s.name], s.samples) for s in result.scored}
    found = [{scored.name: result.scores_of(scored) for scored in result.scored}]
    for features in (band_powers, mean_and_deviation):
        known = np.array([*map(features, reference)])
        scale = known.std(0) + 1e-30
        search = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(known / scale)
        points = {name: np.array([*map(features, some)]) / scale for name, some in windows.items()}
        found.append({name: search.kneighbors(rows)[0].mean(1) for name, rows in points.items()})
    return result, found


def auroc(same, changed):
    return roc_auc_score([0] * len(same) + [1] * len(changed), [*same, *changed])


def law_of(result):
    description = result.source.description
    return f"{description.form}, {np.median(np.diff(_spans(result))):.0f} rows"


def _spans(result):
    samples = result.source.scored.samples
    return np.c_[samples.start, samples.end]


def compared(name, case, seeds):
    """Each changed target is told from the set's unchanged targets, pooled."""
    figures, targets = defaultdict(list), case.same | case.changed
    for seed in range(seeds):
        result, detectors = all_scores(case.source, targets, case.options, seed)
        for target in result.targets:
            areas = [
                auroc(np.concatenate([scores[n] for n in case.same]), scores[target.name])
                for scores in detectors
                if target.name in case.changed
            ]
            figures[target.name].append([target.inside, *areas])
    for target, values in figures.items():
        yield row(f"{name} ({law_of(result)})", target, values)


def premature_beats(folder, seeds):
    source, later, beats = signals.ecg(folder)
    regular, premature = [], []
    for seed in range(seeds):
        result, detectors = all_scores(source, {"later": later}, {"time": "t"}, seed)
        table = result.samples
        holds = np.searchsorted(beats, table["end"]) > np.searchsorted(beats, table["start"])
        regular.append([table["inside"][~holds].mean()])
        areas = (roc_auc_score(holds, scores["later"]) for scores in detectors)
        premature.append([table["inside"][holds].mean(), *areas])
    name = f"ECG ({law_of(result)})"
    return [row(name, "Regular beats", regular), row(name, "A premature beat", premature)]


def row(name, target, values):
    inside, *areas = np.mean(values, axis=0)
    return [name, target, f"{inside:.0%}", *([f"{area:.3f}" for area in areas] or [""] * 3)]


def run(data: Path, seeds: int, only=()):
    folder, rows = data / "signals", []
    for name, case in SETS.items():
        if name in (only or SETS):
            rows += compared(name, case(folder), seeds)
    if "ECG" in only or not only:
        rows += premature_beats(folder, seeds)
    header = ["Set (law, window)", "Target", "Inside", "AUROC", "Band powers", "Mean and deviation"]
    print_table(header, rows)
    if not only:
        files = [*data.glob("skab/valve2/*.csv"), *data.glob("skab/other/*.csv")]
        figures = skab.row_figures([*map(skab.judge, sorted(files))])
        print_table(["SKAB", "F1", "False alarms", "Missed"], [["All but valve1", *figures[:3]]])


if __name__ == "__main__":
    run(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10, sys.argv[3:])
