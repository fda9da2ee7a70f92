"""Terms that a template lacks, found from one measured state. (Simulated, but for `motor`.)

Usage: python -m benchmarks.discovery [missing|right|target|cost] [SYSTEM…]
       python -m benchmarks.discovery motor emps.parquet
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.kinds.recordings.template.discovery.complete import complete
from geneval_core.progress import silent
from geneval_core.settings import Settings
from geneval_core.studies.recover import recover_with_options
from geneval_core.systems.symbolic import expanded_terms
from geneval_core.systems.template import builtin_template
from tests.support.systems import TUNING, UNSEEN, builtin_without
from tests.support.templates import bound_samples

RECORDINGS, MOST_ALTERNATIVES = 20, 3
BUILT_IN = ("lotka", "lorenz", "f8", "pathogen")
EVERY = {"f8": 4, "pathogen": 5}  # of their many terms
OWN = TUNING | UNSEEN
AXIS = """inputs = ["u"]
[equations]
q = "v"
v = "(u - viscous*v - offset)/mass"
[parameters]
mass = 70
viscous = 150
offset = -1
"""


def recordings(name, seed):
    if name in OWN:
        return OWN[name].record(RECORDINGS, seed)
    # Under a constant input, no term in u could be told from a constant.
    scenario = "lorenz-cosine" if name == "lorenz" else name
    return geneval.simulate(scenario, n=RECORDINGS, seed=seed, measured="x1")


def terms_of(name):
    if name in OWN:
        return OWN[name].free
    terms = [(term.equation, term.name) for term in expanded_terms(builtin_template(name))]
    return terms[:: EVERY.get(name, 1)]


def written(folder, name, without, seed):
    own = OWN.get(name)
    text = own.template(without, seed) if own else builtin_without(name, without, seed)
    (folder / "template.toml").write_text(text)
    return folder / "template.toml"


def completed(data, template):
    """What `recover --discover` adds and drops, without its final fit."""
    return complete(*bound_samples(data, template.read_text()), Settings(), silent)


def is_named(added, equation, term):
    for found in added:
        wanted = term if found.equation == equation else f"{term} in d({equation})/dt"
        few = found.alternatives if len(found.alternatives) <= MOST_ALTERNATIVES else ()
        if wanted in (found.term, *few):
            return True
    return False


def shows(data, template):
    """Whether a plain fit fails, or warns that the template may lack a term."""
    try:
        return any("lack a term" in w for w in geneval.recover(data, template=template).warnings)
    except geneval.InputError:
        return True


def missing(folder, names):
    def row(name):
        data, named, alone, missed, unseen = recordings(name, 1), 0, 0, [], 0
        for seed, term in enumerate(terms_of(name), 1):
            template = written(folder, name, [term], seed)
            added = completed(data, template).added
            print(name, term, added, time.process_time(), file=sys.stderr, flush=True)
            if is_named(added, *term):
                named, alone = named + 1, alone + (len(added) == 1)
            elif added != () or shows(data, template):
                missed.append(f"`{term[1]}` in {term[0]}")
            else:
                unseen += 1
        return name, len(terms_of(name)), unseen, named, alone, ", ".join(missed) or "–"

    print_table(
        ["System", "Removed", "Does not show", "Named", "And no other", "Missed"], map(row, names)
    )


def right(folder, names, repeats=3):
    def row(name):
        seeds = range(1, 1 + (1 if name in EVERY else repeats))
        found = [completed(recordings(name, s), written(folder, name, (), s)) for s in seeds]
        return (
            name,
            len(found),
            sum(bool(r.added) for r in found),
            sum(bool(r.dropped) for r in found),
        )

    print_table(["System", "Trials", "Gained a term", "Lost a term"], map(row, names))


def target(folder, _):
    name, system = "Drag", OWN["Drag"]
    bound = geneval.fit(system.record(60, 1, rows=200), template=written(folder, name, (), 1))
    targets = {
        "The same plant": system.record(RECORDINGS, 2, rows=200),
        "The spring 30% stiffer": system.record(RECORDINGS, 3, rows=200, scale={"v:x": 1.3}),
        "Twice the noise": system.record(RECORDINGS, 4, rows=200, noise=0.02),
    }
    for seed, (term, size) in enumerate({"x^3": -0.2, "sign(v)": -0.1, "u^2": 0.2}.items(), 5):
        targets[f"Gains {size} `{term}`"] = system.plus("v", term, size).record(
            RECORDINGS, seed, rows=200
        )
    rows = (
        (t.name, t.verdict, ", ".join(f"{a.coefficient:.3f} `{a.term}`" for a in t.added) or "–")
        for t in bound.check(targets, discover=True).targets
    )
    print_table(["Target", "Verdict", "Added"], rows)


def cost(folder, names):
    """A round runs from its first report of progress to the next round's, or to the final fit."""

    def row(name):
        data, term, marks = recordings(name, 1), terms_of(name)[-1], {}

        def progress(stage, *_):
            marks.setdefault(stage, time.process_time())
            if stage.startswith("Searching"):
                marks.setdefault("end", time.process_time())

        began = time.process_time()
        geneval.recover(data, template=written(folder, name, (), 1))
        plain, began = time.process_time() - began, time.process_time()
        recover_with_options(
            data, {"template": written(folder, name, [term], 1), "discover": True}, progress
        )
        whole = time.process_time() - began
        starts = [at for stage, at in marks.items() if "round" in stage] + [marks["end"]]
        longest = max(b - a for a, b in itertools.pairwise(starts))
        return (
            name,
            f"{plain:.1f} s",
            len(starts) - 1,
            f"{longest / plain:.1f}×",
            f"{whole / plain:.1f}×",
        )

    geneval.recover(recordings("lotka", 0), template="lotka", discover=True)  # imports
    print_table(
        ["System", "A fit of the right template", "Rounds", "The longest", "The whole run"],
        map(row, names),
    )


def motor(folder, _):
    (folder / "axis.toml").write_text(AXIS)
    found = geneval.recover(sys.argv[-1], template=folder / "axis.toml", discover=True)
    print(found.added, found.parameters, *found.warnings, "", sep="\n")
    mass, viscous = (found.parameters[name].value for name in ("mass", "viscous"))
    coulomb = -mass * sum(term.coefficient for term in found.added if term.term == "sign(v)")
    values = {
        "Mass, kg": (mass, 95.1),
        "Viscous friction, N s/m": (viscous, 203.5),
        "Coulomb friction, N": (coulomb, 20.4),
    }
    rows = (
        (name, f"{ours:.1f}", theirs, f"{ours / theirs - 1:+.1%}")
        for name, (ours, theirs) in values.items()
    )
    print_table(["", "Found", "Published", "Difference"], rows)


if __name__ == "__main__":
    systems = [name for name in (*OWN, *BUILT_IN) if name in sys.argv] or [*UNSEEN, *BUILT_IN]
    parts = (missing, right, target, cost, motor)
    for part in [part for part in parts if part.__name__ in sys.argv] or parts[:-1]:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch), systems)
