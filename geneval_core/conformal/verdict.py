"""From the samples that fall outside a bound to the verdict on their domain."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from geneval_core.conformal.bound import Calibration
from geneval_core.conformal.laws import Samples
from geneval_core.data.split import REFERENCE_SHARE

INSIDE, OUTSIDE, INCONCLUSIVE = "inside", "outside", "inconclusive"
SIGNIFICANCE = 0.01
TOLERATED_EXCESS = 0.25
_FAR_FROM_USUAL = 3.5  # in the score, a logarithm: about 30 times rarer


@dataclass(frozen=True)
class Verdict:
    verdict: str
    inside: float
    interval: tuple[float, float]
    expected: tuple[float, float]
    p_value: float
    samples_needed: int | None  # how many more would settle an inconclusive one, if any would


@dataclass(frozen=True)
class FarTest:
    """Each sample's p-value against a new group, for a source of few groups.

    It is `decisive` when calibration saw no new group although groups differ. The count of samples
    outside is then no evidence by itself.
    """

    p_values: np.ndarray
    decisive: bool
    groups: int = 0  # of the source, when they differ; then groups are counted, not samples


def judge(
    calibration: Calibration,
    rank: int,
    alpha: float,
    scores: np.ndarray,
    samples: Samples,
    far: FarTest | None = None,
) -> Verdict:
    share = float(np.mean(scores > calibration.threshold(rank)))
    effective = float(calibration.dependence.effective(samples.groups, samples.item)[0])
    shape = outside_shape(calibration, rank)
    far_p, groups = 1.0, 0
    if far is not None:
        groups = len(np.unique(samples.groups))
        far_p = float(np.quantile(far.p_values, 2 * alpha, method="higher"))

    def decide(size: float) -> tuple[str, float]:
        counted = trusted = upper_tail(share, size, *shape)
        if far is not None and far.groups:
            # So few groups may score alike by chance, which the scores' own correlation misses.
            held = max(round((1 - REFERENCE_SHARE) * far.groups), 1)
            trusted = max(counted, upper_tail(share, size * groups / effective, 1, held))
        p = far_p if far is not None and far.decisive else min(trusted, far_p)
        if share > 2 * alpha and min(p, counted) < SIGNIFICANCE:
            return OUTSIDE if p < SIGNIFICANCE else INCONCLUSIVE, p
        too_many = upper_limit(share, size, 0.95) > alpha + TOLERATED_EXCESS
        return INCONCLUSIVE if too_many else INSIDE, p

    verdict, p_value = decide(effective)
    needed = None
    if verdict == INSIDE and _hides_behind_outliers(calibration, rank, scores):
        verdict = INCONCLUSIVE
    elif verdict == INCONCLUSIVE:
        sizes = np.unique(np.ceil(len(scores) * np.geomspace(1, 100, 120)))
        settled = (n for n in sizes if decide(n * effective / len(scores))[0] != INCONCLUSIVE)
        needed = next((int(n) - len(scores) for n in settled), None)
    pmf = np.exp(_log_pmf(whole := max(round(effective), 1), *shape))
    fewest, most = np.minimum(np.searchsorted(np.cumsum(pmf), [0.025, 0.975]), whole) / whole
    interval = 1 - upper_limit(share, effective, 0.975), upper_limit(1 - share, effective, 0.975)
    inside = float(np.mean(scores <= calibration.threshold(rank)))
    return Verdict(verdict, inside, interval, (float(1 - most), float(1 - fewest)), p_value, needed)


def _hides_behind_outliers(calibration: Calibration, rank: int, scores: np.ndarray) -> bool:
    """A few odd calibration samples can lift the bound over a target unlike all the rest."""
    usual = np.quantile(calibration.scores, 0.8)
    return bool(calibration.threshold(rank) >= np.median(scores) > usual + _FAR_FROM_USUAL)


def outside_shape(calibration: Calibration, rank: int) -> tuple[float, float]:
    """The beta distribution of the share of fresh source samples that the bound leaves outside."""
    count = len(calibration.scores)
    worth = calibration.effective / count
    # However few the calibration samples are worth, a new one can be the largest of them.
    return max((count + 1 - rank) * worth, 1.0), rank * worth


@lru_cache(maxsize=4)  # a verdict asks for the same one several times
def _log_pmf(size: int, a: float, b: float) -> np.ndarray:
    """Of BetaBinomial(size, a, b), in logarithms so that tiny tails keep their digits."""
    k = np.arange(size + 1)
    ways = -np.log1p(size) - special.betaln(size - k + 1, k + 1)
    return ways + special.betaln(k + a, size - k + b) - special.betaln(a, b)


def upper_tail(share: float, size: float, a: float, b: float) -> float:
    whole = max(round(size), 1)
    outside = int(share * whole + 1e-9)
    return min(1.0, float(np.exp(special.logsumexp(_log_pmf(whole, a, b)[outside:]))))


def upper_limit(share: float, size: float, level: float) -> float:
    """Clopper–Pearson."""
    if share >= 1:
        return 1.0
    return float(special.betaincinv(share * size + 1, size - share * size, level))
