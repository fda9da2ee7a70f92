"""Fewer terms against more error, for the equations of some recordings."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

from geneval_core.data.domain import Recordings
from geneval_core.errors import InputError
from geneval_core.kinds.base import Extractor
from geneval_core.kinds.recordings import sparsity as sparse
from geneval_core.kinds.recordings.delay.law import DelayLaw
from geneval_core.kinds.recordings.extractor import SeriesExtractor
from geneval_core.kinds.recordings.pinn.law import PinnLaw
from geneval_core.kinds.recordings.weak.law import WeakLaw
from geneval_core.kinds.recordings.windows import column_indices, one_batch, spread_out
from geneval_core.studies.equations import Equations

OPTIMIZERS = tuple(sparse.OPTIMIZERS)
_MOST_SAMPLES = 64


@dataclass(frozen=True)
class CurvePoint:
    """`error` is that of held-out rows, as a share of the derivatives' RMS."""

    sparsity: float
    terms: int
    error: float
    equations: Equations


@dataclass(frozen=True)
class Curve:
    points: tuple[CurvePoint, ...]
    chosen: CurvePoint


def check_sparsity_options(optimizer: Any, sparsity: Any) -> None:
    if optimizer is not None and optimizer not in OPTIMIZERS:
        remedy = f"Choose one of {', '.join(OPTIMIZERS)}"
        raise InputError("--optimizer", f"{optimizer!r} is not offered", remedy)
    if sparsity is not None and not (
        isinstance(sparsity, numbers.Real) and 0 <= float(sparsity) <= 1
    ):
        raise InputError("--sparsity", f"{sparsity!r} is out of range", "Give a share from 0 to 1")


def has_curve(extractor: Extractor) -> bool:
    return isinstance(extractor, SeriesExtractor) and isinstance(
        extractor.law, WeakLaw | PinnLaw | DelayLaw
    )


def sparsity_curve(
    extractor: Extractor, recordings: Recordings, optimizer: str, sparsity: float | None, seed: int
) -> Curve:
    """With no `sparsity`, the chosen point is where a further term no longer pays."""
    if not has_curve(extractor):
        problem = "it applies to differential equations from a library, and this law is another"
        remedy = "Leave --optimizer and --sparsity out"
        raise InputError("--optimizer" if sparsity is None else "--sparsity", problem, remedy)
    assert isinstance(extractor, SeriesExtractor)
    regression = _regression(extractor, recordings)
    curve = sparse.sparsity_curve(regression, optimizer, seed)
    chosen = sparse.best_solution(curve)
    if sparsity is not None:
        chosen = sparse.solve(regression, optimizer, sparsity, seed)
    *points, last = (
        CurvePoint(s.sparsity, s.terms, s.error, regression.equations(s.coefficients))
        for s in (*curve, chosen)
    )
    return Curve(tuple(points), last)


def _regression(extractor: SeriesExtractor, recordings: Recordings) -> sparse.Regression:
    law, windows = extractor.law, extractor.cutting.cut(recordings.stretches)
    if isinstance(law, DelayLaw):
        recordings, windows, law = (
            law.delays.coordinates(recordings),
            law.delays.inner(windows),
            law.law,
        )
    batch = one_batch(recordings, spread_out(windows, _MOST_SAMPLES), "cpu")
    if isinstance(law, PinnLaw):
        return sparse.Regression.of(
            law.library,
            law.step,
            law.rows(column_indices(recordings, law.library.variables), batch),
        )
    assert isinstance(law, WeakLaw)
    form = law.form
    raw = batch.values[:, column_indices(recordings, form.library.variables)]
    both = form.integrals(form.terms(raw, batch.pace), raw, batch)
    return sparse.Regression.of(form.library, law.step, both)
