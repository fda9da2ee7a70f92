"""A model's accuracy on a domain whose labels are unknown, with an interval.

Each prediction's chance of being right is the witnesses' belief in the predicted class. Labelled
domains, each held out in turn, set the witnesses' weights, a correction by the model's confidence,
and the interval's width. The judged domain's own labels are never read.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from geneval_core.studies.many.belief import belief_of, best_blend, is_informative
from geneval_core.studies.many.correction import Reading, corrected_estimate, fit_correction
from geneval_core.studies.many.witnesses import UNKNOWN, Testimony, Witnesses

LEVEL = 0.9
FEWEST_LABELS = 20
_MOST_HELD_OUT = 7
# The error to expect before any is seen: from one labelled domain, at no and at full separation.
_NEAR_ERROR, _FAR_ERROR, _PRIOR_DOMAINS = 0.02, 0.16, 3
# The held-out domains also set the witnesses' weights, so their misses run small.
_OPTIMISM = 1.25
_REMOTE, _TOO_REMOTE = 3, 10


@dataclass(frozen=True)
class Predictions:
    """A model's answers on one domain."""

    classes: np.ndarray  # a class that no label has gets a code beyond the last
    confidence: np.ndarray | None = None
    trained_on: bool = False  # so they may flatter it

    def __getitem__(self, rows: np.ndarray) -> Predictions:
        sure = None if self.confidence is None else self.confidence[rows]
        return Predictions(self.classes[rows], sure, self.trained_on)


@dataclass(frozen=True)
class Estimate:
    """With no `value`, `basis` says why there is none."""

    value: float | None
    interval: tuple[float, float] | None
    basis: str


class Estimator:
    def __init__(self, witnesses: Witnesses) -> None:
        self.witnesses = witnesses
        self._blends: dict[frozenset[int], np.ndarray] = {}

    def estimate(
        self, target: int, labelled: frozenset[int], predictions: Sequence[Predictions | None]
    ) -> Estimate:
        """`labelled` are the domains whose labels may be read, besides never the target's."""
        known = self.witnesses.classes
        teachers = frozenset(
            d for d in labelled - {target} if np.sum(known[d] != UNKNOWN) >= FEWEST_LABELS
        )
        if (own := predictions[target]) is None:
            return Estimate(None, None, "it has no predictions")
        if not teachers:
            return Estimate(None, None, f"no other domain has {FEWEST_LABELS} labelled samples")
        said = self.witnesses.on(target, teachers)
        if said.remoteness > _TOO_REMOTE:
            far = f"{min(said.remoteness, 1000):.0f} times as far or more"
            why = f"its samples lie {far} from the labelled ones as those do from each other"
            return Estimate(None, None, why)

        checks = self._held_out(teachers)
        blend = self._blend(teachers, checks)
        reading = self._read(target, said, blend, len(teachers), own, with_labels=False)
        others = max(len(teachers) - 1, 1)
        answered = {
            d: given
            for d in checks
            if (given := predictions[d])
            and np.any((given.classes != UNKNOWN) & (known[d] != UNKNOWN))
        }
        seen = {d: self._read(d, checks[d], blend, others, answered.get(d)) for d in checks}
        honest = [d for d, given in answered.items() if not given.trained_on and len(teachers) > 1]
        if not answered and not is_informative(checks, known, blend):
            why = "the data say too little about the label, and no labelled sample has a prediction"
            return Estimate(None, None, why)

        misses = {
            d: self._read(d, checks[d], blend, others, None).miss()
            for d in checks
            if len(teachers) > 1
        }
        readings = [reading.mean()]
        if honest:
            value, left = corrected_estimate(reading, [seen[d] for d in honest])
            misses |= dict(zip(honest, left, strict=True))
        else:
            value, readings = self._anchored(reading, said, checks, blend, seen, list(answered))
        surprises = np.array([miss / seen[d].prior_error for d, miss in misses.items()])
        half = _half_width(surprises, reading.prior_error)
        low, high = min(value - half, *readings), max(value + half, *readings)

        basis = f"calibrated on {len(misses)} labelled domains, each held out in turn"
        if not misses:
            basis = "from one labelled domain, which cannot show a change in what the label means"
        if said.remoteness > max(_REMOTE, *(2 * t.remoteness for t in checks.values())):
            low = min(low, 1 / self.witnesses.class_count)
            basis += "; it lies far from every labelled sample, so chance cannot be ruled out"
        return Estimate(value, (max(low, 0.0), min(high, 1.0)), basis)

    def _held_out(self, teachers: frozenset[int]) -> dict[int, Testimony]:
        if len(teachers) == 1:
            return {d: self.witnesses.on(d, teachers) for d in teachers}
        order = sorted(teachers)
        spread = np.linspace(0, len(order) - 1, min(len(order), _MOST_HELD_OUT)).round()
        chosen = [order[int(place)] for place in spread]
        return {d: self.witnesses.on(d, teachers - {d}) for d in chosen}

    def _blend(self, teachers: frozenset[int], checks: dict[int, Testimony]) -> np.ndarray:
        if teachers not in self._blends:
            self._blends[teachers] = best_blend(checks, self.witnesses.classes, len(teachers))
        return self._blends[teachers]

    def _read(
        self,
        domain: int,
        said: Testimony,
        blend: np.ndarray,
        teachers: int,
        given: Predictions | None,
        with_labels: bool = True,
    ) -> Reading:
        belief = belief_of(said, blend, teachers)
        # Where the model is silent, the witnesses' own answers show how far to trust their belief.
        classes = belief.argmax(1) if given is None else given.classes
        rows = np.flatnonzero(classes != UNKNOWN)
        right = None
        if with_labels:
            truth = self.witnesses.classes[domain]
            rows = rows[truth[rows] != UNKNOWN]
            right = classes[rows] == truth[rows]
        agreed = np.pad(belief, ((0, 0), (0, 1)))[rows, classes[rows].clip(max=belief.shape[1])]
        evidence = np.column_stack([np.ones(len(rows)), _logit(agreed), np.zeros(len(rows))])
        if given is not None and given.confidence is not None:
            evidence[:, 2] = np.nan_to_num(_logit(given.confidence[rows]))
        shift = _NEAR_ERROR + (_FAR_ERROR - _NEAR_ERROR) * said.separation
        sampling = np.mean(agreed * (1 - agreed)) + 0.01
        groups = len(np.unique(self.witnesses.groups[domain][rows]))
        variance = shift**2 / teachers + sampling / max(groups, min(len(rows), 10))
        return Reading(evidence, right, float(np.sqrt(variance)))

    def _anchored(
        self,
        reading: Reading,
        said: Testimony,
        checks: dict[int, Testimony],
        blend: np.ndarray,
        seen: dict[int, Reading],
        answered: list[int],
    ) -> tuple[float, list[float]]:
        """The estimate when only the model's own sources have labelled predictions.

        What they show holds near them, and the witnesses' word farther off. The predictions may be
        of the training rows themselves, so the interval keeps the witnesses' word within it.
        """
        plain = reading.mean()
        if not answered:
            return plain, [plain]
        model = np.mean([seen[d].mean() - seen[d].miss() for d in answered])
        alone = (self._read(d, checks[d], blend, len(checks), None) for d in answered)
        witnesses = np.mean([own.mean() - own.miss() for own in alone])
        if model > 0.99 and witnesses < model:  # learnt by heart, as a forest's training rows are
            return plain, [plain]
        chance = 1 / self.witnesses.class_count
        skill = np.clip((witnesses - chance) / max(model - chance, 1e-9), 0, 1)
        trust = float(said.separation * skill)
        corrected = reading.mean(fit_correction([seen[d] for d in answered], 0.01))
        return trust * plain + (1 - trust) * corrected, [plain] if skill > 0.5 else [corrected]


def _half_width(surprises: np.ndarray, prior_error: float) -> float:
    """`surprises` are the misses on held-out domains, each over the error that was expected."""
    freedom = _PRIOR_DOMAINS + len(surprises)
    scale = np.sqrt((_PRIOR_DOMAINS + surprises @ surprises) / freedom)
    scale *= _OPTIMISM if len(surprises) else 1
    return float(special.stdtrit(freedom, (1 + LEVEL) / 2) * scale * prior_error)


def _logit(shares: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(shares, 0.002, 0.998))
