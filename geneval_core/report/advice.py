"""What to do next, after a verdict."""

from __future__ import annotations

from geneval_core.conformal import rules
from geneval_core.conformal.verdict import INCONCLUSIVE, INSIDE, OUTSIDE
from geneval_core.report.wording import BY_COUNT, FAMILIAR, is_familiar
from geneval_core.studies.target import TargetResult

_REMEDIES = {
    rules.UnjudgedRule.name: (
        "Most of the target was not judged on its own. See what was skipped or repeated, and "
        "why: that may be the fault itself."
    ),
    rules.BlindRule.name: (
        "Make the source sharper: leave out its faulty samples and columns, split it where it "
        "mixes conditions, or add samples."
    ),
    rules.MinorityRule.name: (
        "Look at the samples that lie far beyond. A model built on the source is untested on them."
    ),
    rules.RangeRule.name: (
        "The target runs where the source never did. Check its units and sensors, and test the "
        "model on labelled samples from this range."
    ),
}


def advice(target: TargetResult) -> str:
    if target.shift == "concept":
        return (
            "Do not rely on a model built on the source here, although the inputs look alike. "
            "Check how the labels were made, and retrain on this target's."
        )
    if target.invariance == "absorbed":
        return (
            "The images changed, but the backbone hardly notices. A model built on it may hold: "
            "confirm that on some labelled samples."
        )
    if target.verdict != INSIDE and target.ungradable and target.verdict_gradable != OUTSIDE:
        if target.verdict_gradable == INSIDE:
            return (
                "Retake the ungradable photographs: the others are like the source's. If a retake "
                "is no better, the cause may be in the eye, and the model is untested on it."
            )
        if target.verdict == OUTSIDE:
            return (
                "Retake the ungradable photographs, and check again. Too few others are left to "
                "tell whether this is another population."
            )
    if target.verdict == INCONCLUSIVE and 2 * target.idle > target.samples:
        return (
            "The target hardly moves, so it shows no law. Check that its sensors work, and record "
            "it while it runs."
        )
    if target.verdict == INCONCLUSIVE and target.unjudged > 0.5:
        return "Most of the target lies between gaps, unjudged. Check it with a shorter window."
    if target.decided_by in _REMEDIES:
        return _REMEDIES[target.decided_by]
    if is_familiar(target):
        return (
            "Most samples are like the source's, so a model may hold. Measure it on some labelled "
            "samples of this target before you rely on it."
        )
    if target.verdict == OUTSIDE:
        return (
            "Do not rely on a model built on the source here. Find the cause of the change, or "
            "test and retrain the model on labelled samples of this target."
        )
    if target.verdict == INCONCLUSIVE and target.samples_needed:
        return (
            f"About {target.samples_needed:,} more samples like these, from new recordings or "
            "patients, would settle it."
        )
    if target.verdict == INCONCLUSIVE and target.decided_by in BY_COUNT:
        return "More of this target would not settle it. Add independent samples to the source."
    if target.verdict == INCONCLUSIVE:
        return "Test the model on labelled samples of this target, or add groups to the source."
    if target.range_verdict == OUTSIDE and target.changed:
        return (
            "The samples are within the bound, but they run where the source never did, and "
            "something has moved. Test the model on labelled samples from this range."
        )
    if target.range_verdict == OUTSIDE and target.range_inside >= FAMILIAR:
        return "Some samples go where the source never did. Test the model on those."
    if target.range_verdict == OUTSIDE:
        return (
            "The mechanism is the same, but it runs where the source never did. A model that "
            "learned the law may hold; one that only interpolates needs data from this range."
        )
    if target.changed:
        return "The samples are within the bound, but something is on the move. Check again later."
    return "No change of law was found. Validate the model as you would on the source."
