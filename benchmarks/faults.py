"""Simulated faults against the usual detectors. Usage: python -m benchmarks.faults [SCENARIO…]

A sample is a whole recording. Every detector learns on the same reference recordings, takes its
threshold at the same conformal rank of the same calibration recordings, and sees the same targets.
"""

import argparse
from dataclasses import dataclass

import numpy as np

import geneval_core as geneval
from benchmarks.detectors import PEERS, POOLINGS
from benchmarks.table import print_table
from geneval_core.conformal.rank import conformal_rank
from geneval_core.simulators.catalogue import Simulation
from geneval_core.systems.template import builtin_template

FAULTS = ("f8-stuck", "f8-slow", "uav-gravity", "uav-gyro")
FAULTS += ("aid-phantom", "aid-cartridge", "aid-rescue")
SAME_LAW = "lorenz-cosine"
SEVERITIES = (0.1, 0.3, 1.0)
ALPHA, SOURCE, TARGET = 0.05, 400, 200
OURS, TEMPLATE, RHO = "GenEval", "GenEval, template", "ρ alone"
DETECTORS = (OURS, TEMPLATE, RHO, *PEERS)
HEALTHY = "healthy"


@dataclass(frozen=True)
class Figures:
    """Of one detector on one fault, at each severity."""

    inside: np.ndarray
    recall: np.ndarray
    false_alarms: float

    @property
    def f1(self):
        """Were there as many healthy recordings as faulty ones."""
        return 2 * self.recall / (1 + self.recall + self.false_alarms)


def as_array(frame):
    return (
        frame.drop(columns=["id", "t"])
        .to_numpy()
        .reshape(frame["id"].nunique(), -1, len(frame.columns) - 2)
    )


def our_alarms(result):
    """By target, for each recording. One that could not be judged is never inside."""
    alarms = {}
    for name, rows in result.samples.groupby("target"):
        assert rows["sample"].is_unique, "the recordings were cut into windows"
        alarms[name] = ~np.isin(np.arange(TARGET), rows["sample"][rows["inside"]].astype(int))
    return alarms


def peer_alarms(peer, source, is_reference, targets, states, seed):
    """The alarms by target, for each way of pooling the peer's errors."""
    reference = source[is_reference]
    mean, deviation = reference.mean((0, 1)), reference.std((0, 1))
    errors_of = peer((reference - mean) / deviation, states, seed)
    calibration = errors_of((source[~is_reference] - mean) / deviation)
    errors = {name: errors_of((target - mean) / deviation) for name, target in targets.items()}
    rank = conformal_rank(len(calibration), ALPHA, "conformal", "source")
    return [
        {name: pool(e) > np.sort(pool(calibration))[rank - 1] for name, e in errors.items()}
        for pool in POOLINGS
    ]


def detect(system, targets, seed, template, peers):
    """Each detector's alarms, as a list of its variants, and GenEval's own result."""
    source = geneval.simulate(system, n=SOURCE, seed=seed)
    bound = geneval.fit(source, alpha=ALPHA)
    result = bound.check(targets)
    alarms = {OURS: [our_alarms(result)], RHO: [our_alarms(bound.check(targets, score="rho"))]}
    states = [name for name in builtin_template(system).states if name in source]
    if template and len(states) < len(builtin_template(system).states):
        fitted = geneval.fit(source, alpha=ALPHA, template=system)
        assert (reference_of(fitted) == reference_of(bound)).all()
        alarms[TEMPLATE] = [our_alarms(fitted.check(targets))]
    arrays = {name: as_array(frame) for name, frame in targets.items()}
    given = as_array(source), reference_of(bound), arrays, len(states), seed
    for name, variants in peers.items():
        alarms[name] = [raised for peer in variants for raised in peer_alarms(peer, *given)]
    return alarms, result


def reference_of(bound):
    names = np.array(bound.source.scored.samples.names)[bound.source.is_reference]
    return np.isin(np.arange(SOURCE), names.astype(int))


def measure_system(system, scenarios, seed, template, peers):
    """Figures by scenario and detector, and GenEval's verdicts by target."""
    targets = {HEALTHY: geneval.simulate(system, n=TARGET, seed=seed + 1)}
    twins = as_array(geneval.simulate(system, n=TARGET, seed=seed + 2))
    affected = {}
    for scenario in scenarios:
        for severity in SEVERITIES:
            name = f"{scenario} {severity}"
            targets[name] = geneval.simulate(scenario, n=TARGET, seed=seed + 2, severity=severity)
            # A day without a low has no rescue, and so equals its healthy twin.
            affected[name] = (as_array(targets[name]) != twins).any((1, 2))
    alarms, result = detect(system, targets, seed, template, peers)

    def figures(scenario, raised):
        names = [f"{scenario} {severity}" for severity in SEVERITIES]
        return Figures(
            inside=np.array([1 - raised[name].mean() for name in names]),
            recall=np.array([raised[name][affected[name]].mean() for name in names]),
            false_alarms=raised[HEALTHY].mean(),
        )

    def best_variant(scenario, variants):
        """A peer gets the variant and pooling that suit it best on this scenario, in hindsight."""
        tried = [figures(scenario, raised) for raised in variants]
        return max(tried, key=lambda f: (f.inside if scenario == SAME_LAW else f.f1).mean())

    found = {s: {name: best_variant(s, of) for name, of in alarms.items()} for s in scenarios}
    return found, {target.name: target for target in result.targets}


def percent(shares):
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def print_summary(found):
    rows = []
    for fault, by_detector in found.items():
        means = {name: round(100 * f.f1.mean(), 1) for name, f in by_detector.items()}
        best = max(means.values())
        cells = {name: f"**{m}**" if m == best else m for name, m in means.items()}
        rows.append([f"`{fault}`", *(cells.get(name, "") for name in DETECTORS)])
    print_table(["F1 in %, mean of the severities", *DETECTORS], rows)


def print_details(found):
    def cell(figures):
        return f"{percent(figures.recall)} ({100 * figures.false_alarms:.1f})" if figures else ""

    rows = [[f"`{fault}`", *(cell(of.get(n)) for n in DETECTORS)] for fault, of in found.items()]
    print_table(["Recall (false alarms), %", *DETECTORS], rows)


def print_same_law(by_detector, verdicts):
    rows = [
        [name, percent([1 - f.false_alarms]), percent(f.inside)] for name, f in by_detector.items()
    ]
    print_table(["Detector", "`lorenz` inside, %", f"`{SAME_LAW}` inside, %"], rows)
    targets = [verdicts[f"{SAME_LAW} {severity}"] for severity in SEVERITIES]
    rows = [
        [severity, t.verdict, len(t.changed), t.range_verdict]
        for severity, t in zip(SEVERITIES, targets, strict=True)
    ]
    print_table(["Severity", "Verdict on the law", "Terms changed", "Verdict on the range"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-template", action="store_true", help="skip the slowest detector")
    parser.add_argument("--no-peers", action="store_true", help="measure GenEval alone")
    given = parser.parse_args()
    peers = {} if given.no_peers else PEERS
    scenarios = given.scenarios or [*FAULTS, SAME_LAW]
    if unknown := set(scenarios) - {*FAULTS, SAME_LAW}:
        parser.error(f"{', '.join(unknown)}: choose among {', '.join(FAULTS)} and {SAME_LAW}")
    found, verdicts = {}, {}
    for system in dict.fromkeys(Simulation(name).system for name in scenarios):
        own = [name for name in scenarios if Simulation(name).system == system]
        figures, targets = measure_system(system, own, given.seed, not given.no_template, peers)
        found, verdicts = found | figures, verdicts | targets
    same_law = found.pop(SAME_LAW, None)
    if found:
        print_summary(found)
        print_details(found)
    if same_law:
        print_same_law(same_law, verdicts)


if __name__ == "__main__":
    main()
