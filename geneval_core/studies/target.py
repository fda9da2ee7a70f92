"""The verdict on one target of a check."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from geneval_core.conformal.changes import Change
from geneval_core.conformal.concept import CHANGED, SAME, Concept
from geneval_core.conformal.laws import LABEL_LAW
from geneval_core.conformal.spanning import Pick
from geneval_core.conformal.subgroups import Subgroup
from geneval_core.conformal.verdict import INCONCLUSIVE, INSIDE, OUTSIDE, FarTest, Verdict, judge
from geneval_core.data.domain import Skipped
from geneval_core.studies.alarm import Alarm, Arrivals, calibration_of, evidence
from geneval_core.studies.scored import Scored
from geneval_core.studies.stretch import Stretch, worst_stretch

if TYPE_CHECKING:
    from geneval_core.studies.result import Result

_MOSTLY = 0.5
# By the verdicts on the images and on their embeddings.
INVARIANCE = {
    (OUTSIDE, INSIDE): "absorbed",
    (OUTSIDE, OUTSIDE): "not absorbed",
    (INSIDE, INSIDE): "no shift",
    (INSIDE, OUTSIDE): "only in the embeddings",
}
UNDECIDED = "undecided"


@dataclass(frozen=True)
class TargetResult:
    """The verdict on one target. Its fields are the keys of its JSON."""

    name: str
    samples: int
    skipped: int
    inside: float
    inside_ci: tuple[float, float]
    expected_inside: tuple[float, float]
    inside_rho: float
    range_inside: float
    p_value: float
    verdict: str
    changed: tuple[Change, ...]
    range_verdict: str
    range_changed: tuple[str, ...]
    samples_needed: int | None
    skipped_list: tuple[Skipped, ...]
    failed: int
    shift: str | None  # with labels on both sides: none, covariate, concept, both or undecided
    concept: Concept | None
    by: tuple[Subgroup, ...]
    label_first: tuple[Pick, ...]
    data: TargetResult | None  # with a backbone: the verdict on the images themselves
    invariance: str | None
    ungradable: int  # photographs that nobody could read; they are scored like the others
    ungradable_list: tuple[Skipped, ...]
    inside_gradable: float | None  # without them; None unless some are, and some are not
    verdict_gradable: str | None
    idle: int  # samples of recordings that hardly move
    unjudged: float  # the share of recordings' rows that lie between gaps, in no sample
    alarm: Alarm | None  # of recordings, read as a stream; rows and images have no known order
    worst_stretch: Stretch | None  # of a long recording that is not inside


def judge_target(result: Result, scored: Scored, data: TargetResult | None) -> TargetResult:
    law = law_verdict(result, scored)
    reach = _judge(result, "reach", scored, None)
    # A drifting level gives few independent samples, yet where it went is a plain fact.
    if reach.inside < _MOSTLY:
        reach = replace(reach, verdict=OUTSIDE)
    _, rho = result.source.bound.on_axis("rho", scored.scores)
    changed = tuple(shift.change for shift in scored.shifts if shift.counts)
    if _is_idle(scored) and law.verdict != OUTSIDE:
        changed = ()
    invariance = INVARIANCE.get((data.verdict if data else "", law.verdict), UNDECIDED)
    gradable, ungradable = _judge_gradable(result, scored), scored.ungradable_list
    alarm, stretch = _in_time(result, scored)
    return TargetResult(
        name=scored.name,
        samples=len(scored.samples),
        skipped=len(scored.skipped),
        inside=law.inside,
        inside_ci=law.interval,
        expected_inside=law.expected,
        inside_rho=float(np.mean(rho <= result.threshold("rho"))),
        range_inside=reach.inside,
        p_value=law.p_value,
        verdict=law.verdict,
        changed=changed,
        range_verdict=reach.verdict,
        range_changed=_ways_out(result, scored, reach),
        samples_needed=law.samples_needed,
        skipped_list=scored.skipped,
        failed=scored.failed,
        shift=_kind_of_shift(scored.concept, law.verdict, changed),
        concept=scored.concept,
        by=result.subgroups(scored, result.by),
        label_first=_label_first(result, scored),
        data=data,
        invariance=invariance if result.backbone else None,
        ungradable=len(ungradable),
        ungradable_list=ungradable,
        inside_gradable=gradable.inside if gradable else None,
        verdict_gradable=gradable.verdict if gradable else None,
        idle=scored.idle,
        unjudged=scored.unjudged,
        alarm=alarm,
        worst_stretch=stretch if law.verdict != INSIDE else None,
    )


def law_verdict(result: Result, scored: Scored) -> Verdict:
    """A target that mostly rests, or mostly went unjudged, is never passed."""
    law = _judge(result, result.score, scored, scored.far)
    if law.verdict != OUTSIDE and (_is_idle(scored) or scored.unjudged > _MOSTLY):
        return replace(law, verdict=INCONCLUSIVE, samples_needed=None)
    return law


def within_the_evidence(subgroup: Subgroup, scored: Scored, whole: Verdict) -> Subgroup:
    """A part of a target cannot show what, for want of groups or of motion, the whole cannot."""
    few_groups = scored.far is not None and scored.far.groups > 0 and whole.verdict != OUTSIDE
    doubted = {OUTSIDE: few_groups, INSIDE: _is_idle(scored)}.get(subgroup.verdict)
    return replace(subgroup, verdict=INCONCLUSIVE) if doubted else subgroup


def _is_idle(scored: Scored) -> bool:
    return scored.idle > _MOSTLY * len(scored.samples)


def _in_time(result: Result, scored: Scored) -> tuple[Alarm | None, Stretch | None]:
    if scored.samples.start is None:
        return None, None
    arrivals = Arrivals.of(result, scored)
    outside = arrivals.scores > result.threshold(result.score)
    _, alarm = evidence(calibration_of(result), [arrivals], result.alpha)
    return alarm, worst_stretch(scored.samples, arrivals, outside)


def _judge(result: Result, axis: str, scored: Scored, far: FarTest | None) -> Verdict:
    calibration, scores = result.source.bound.on_axis(axis, scored.scores)
    # The published rule concerns the law; the range has no published counterpart.
    rank = result.source.bound.rank(result.alpha, "conformal" if axis == "reach" else result.rule)
    return judge(calibration, rank, result.alpha, scores, scored.samples, far)


def _judge_gradable(result: Result, scored: Scored) -> Verdict | None:
    kept = np.flatnonzero([not reason for reason in scored.ungradable])
    if len(kept) in (0, len(scored.samples)):
        return None
    calibration, scores = result.source.bound.on_axis(result.score, scored.scores)
    rank = result.source.bound.rank(result.alpha, result.rule)
    far = scored.far and replace(scored.far, p_values=scored.far.p_values[kept])
    return judge(calibration, rank, result.alpha, scores[kept], scored.samples[kept], far)


def _ways_out(result: Result, scored: Scored, reach: Verdict) -> tuple[str, ...]:
    """The commonest ways in which the samples left the source's range."""
    if reach.verdict != OUTSIDE:
        return ()
    beyond = np.argsort(-scored.scores.reach)[: round((1 - reach.inside) * len(scored.samples))]
    counts = np.bincount(scored.scores.farthest[beyond])
    common = [way for way in np.argsort(-counts, stable=True) if counts[way] >= counts.max() / 3]
    return tuple(result.source.description.reach_names[way] for way in common[:3])


def _label_first(result: Result, scored: Scored) -> tuple[Pick, ...]:
    samples = scored.samples

    def row(rows: np.ndarray | None, sample: int) -> int | None:
        return None if rows is None else int(rows[sample])

    return tuple(
        Pick(samples.names[sample], row(samples.start, sample), row(samples.end, sample), share)
        for sample, share in result.picks(scored)
    )


def _kind_of_shift(
    concept: Concept | None, verdict: str, changed: tuple[Change, ...]
) -> str | None:
    if concept is None:
        return None
    moved = verdict == OUTSIDE or any(change.equation != LABEL_LAW for change in changed)
    if concept.verdict == CHANGED:
        return "both" if moved else "concept"
    if concept.verdict == SAME and (moved or verdict == INSIDE):
        return "covariate" if moved else "none"
    return UNDECIDED
