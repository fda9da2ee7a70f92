"""Fit a differential equation to the reference side, and learn how its samples vary under it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from geneval_core.data.domain import Recordings, Stretches
from geneval_core.laws.device import tensor
from geneval_core.laws.library import Library
from geneval_core.laws.series import selection
from geneval_core.laws.series.refit import Moments, PooledLaw, Scatter
from geneval_core.laws.series.weak_form import USUAL_WIDTH, WeakForm
from geneval_core.laws.series.weak_law import Baseline, WeakLaw, weak_moments
from geneval_core.laws.series.weak_library import (
    common_shapes,
    polynomial_library,
    with_expressions,
    without_small_offsets,
)
from geneval_core.laws.series.windows import Batch, column_indices, one_batch, spread_out
from geneval_core.settings import Settings

TERM_PRICE = 0.02  # a term must lower the residual sum of squares by this share
FEWEST_ROWS = 30
_NUMERICAL_FLOOR = 1e-6  # of the signal's power: what data without noise still leaves
_WIDTHS = (USUAL_WIDTH, 41, 81, 161, 11)
_TOLERABLE_NOISE = 0.02
_OFFSET_LEAVES = 0.5
_BUMPS_FOR_A_DENSE_FIT = 20  # for each term
_TIE = 0.1  # of a log residual


@dataclass(frozen=True)
class Probe:
    """Windows of the reference side, on which every choice is made."""

    recordings: Recordings
    windows: Stretches
    device: str

    def values(self, variables: tuple[str, ...]) -> np.ndarray:
        rows = self.windows.rows()
        rows = rows[:: 1 + len(rows) // 50_000]
        return self.recordings.values[rows[:, None], column_indices(self.recordings, variables)]

    def moments(self, form: WeakForm, most: int = 256) -> Moments:
        fitting = 2**25 // (len(form.library) + form.states) ** 2
        windows = spread_out(self.windows, max(2, min(most, fitting)))
        return weak_moments(form, self.recordings, windows, self.recordings.step, self.device)

    def batch(self, form: WeakForm, most: int) -> tuple[Batch, torch.Tensor]:
        batch = one_batch(self.recordings, spread_out(self.windows, most), self.device)
        return batch, batch.values[:, column_indices(self.recordings, form.library.variables)]


def choose_form(
    probe: Probe,
    states: tuple[str, ...],
    inputs: tuple[str, ...],
    settings: Settings,
    filters: tuple[np.ndarray, ...] = (),
) -> WeakForm:
    """The library, the width of the bumps, and whether inputs are held between rows."""
    variables = states + inputs
    values = probe.values(variables)
    linear = polynomial_library(variables, values, 0, 1)
    width = _choose_width(probe, WeakForm(linear, len(states), filters=filters))
    library = polynomial_library(
        variables, values, bump_count(probe, width), settings.degree, settings.limits
    )
    library = with_expressions(library, settings.terms, values)
    form = WeakForm(library, len(states), width, filters=filters)
    if filters or not inputs:  # among delay coordinates, u' makes up for half a row
        return form
    held = replace(form, held=True)
    # Only a held input can tell: a smooth one that is half a row late is just another smooth one.
    gain = _own_misfit(probe, form) - _own_misfit(probe, held)
    return held if gain.sum() > 0.02 * np.abs(gain).size ** 0.5 else form


def bump_count(probe: Probe, width: int) -> int:
    return int(probe.windows.lengths.sum()) * 5 // (width - 1)


def held_out_shares(probe: Probe, form: WeakForm) -> np.ndarray:
    """For each state, the share of its change that a fit on other rows predicts.

    It is the better of one fit on other windows, and of each window's own fit on its first half,
    which allows for parameters that differ between recordings.
    """
    moments, size = probe.moments(form), len(form.library)
    grams = _tamed(moments.gram.cpu().numpy())
    folds = [grams[0::2].sum(0), grams[1::2].sum(0)] if len(grams) > 1 else [grams[0]] * 2
    errors = np.zeros(form.states)
    for learn, test in (folds, folds[::-1]):
        inner = learn[:size, :size]
        ridged = inner + np.diag(1e-6 * np.diag(inner) + 1e-200)
        weights = np.vstack([-np.linalg.solve(ridged, learn[:size, size:]), np.eye(form.states)])
        errors += np.einsum("ie,ij,je->e", weights, test, weights, optimize=True)
    signal = np.diag(sum(folds))[size:] + 1e-300
    if moments.count.sum() < _BUMPS_FOR_A_DENSE_FIT * size:
        for state in np.flatnonzero(errors > 0.01 * signal):
            errors[state] = min(errors[state], _sparse_error(folds, size, size + int(state)))
    shares = 1 - errors / signal

    windows = probe.windows
    half = windows.lengths // 2
    if shares.min() > 0.99 or half.min() < 4 * form.width:
        return shares
    early, late = (
        replace(probe, windows=Stretches(windows.recording, start, start + half))
        .moments(form, 64)
        .gram.cpu()
        .numpy()
        for start in (windows.start, windows.start + half)
    )
    total = _tamed(early).sum(0)
    for state in np.flatnonzero(shares <= 0.99):
        part = np.append(np.arange(size), size + state)
        terms = _main_terms(total[np.ix_(part, part)])
        chosen = np.array([*terms, size + state])
        learn, test = (gram[:, chosen][:, :, chosen] for gram in (early, late))
        left = selection.held_out_residuals(learn, test) / (test[:, -1, -1] + 1e-300)
        shares[state] = max(shares[state], 1 - np.median(left))
    return shares


def _sparse_error(folds: list[np.ndarray], size: int, target: int) -> float:
    """Of the main terms alone: on a recording or two, the whole library fits only by heart."""
    part = np.append(np.arange(size), target)
    chosen = [*_main_terms((folds[0] + folds[1])[np.ix_(part, part)]), target]
    both = np.stack([fold[np.ix_(chosen, chosen)] for fold in folds])
    return float(selection.held_out_residuals(both, both[::-1]).sum())


def fit_weak_law(
    probe: Probe, form: WeakForm, explained: float, try_shapes: bool, price: float = TERM_PRICE
) -> WeakLaw:
    """Where powers can be told apart with and without an offset, the better law of the two."""
    plain = without_small_offsets(form.library)
    libraries = [form.library] if plain is None else [plain, form.library]
    forms = (replace(form, library=library) for library in libraries)
    laws = [_fit_in_library(probe, each, explained, try_shapes, price) for each in forms]
    return laws[-1] if _cost(laws[-1]) < _cost(laws[0]) - _TIE else laws[0]


def _cost(law: WeakLaw) -> float:
    residual = law.pooled.noise * law.form.library.scale[: law.form.states] ** 2
    return float(np.log(residual).sum() + 2 * _TIE * law.pooled.used.sum())


def _fit_in_library(
    probe: Probe, form: WeakForm, explained: float, try_shapes: bool, price: float
) -> WeakLaw:
    base = form.library
    values = probe.values(base.variables)
    rich = with_expressions(base, common_shapes(base.variables, values) * try_shapes, values)
    moments = probe.moments(replace(form, library=rich))
    grams, counts = _tamed(moments.gram.cpu().numpy()), moments.count.cpu().numpy()
    # On few rows, chance alone lowers the residual by more than the usual price.
    price = max(price, 8 * np.log(len(rich)) / counts.sum())
    prices = price * _relative_prices(rich, len(base))
    # Powers that imitate a shape are hard to dislodge singly, so one search starts without them.
    starts = [list(range(len(base)))]
    if len(rich) > len(base):
        linear = range(len(base.variables) + 1)
        starts.append([*linear, *range(len(base.monomials), len(rich))])
    fits = [
        min(
            (_fit_equation(grams, counts, len(rich) + equation, prices, start) for start in starts),
            key=lambda fit: np.log(fit[2]) + 2 * prices[fit[0]].sum(),
        )
        for equation in range(form.states)
    ]
    terms, coefficients, noise = zip(*fits, strict=True)

    kept = sorted({*range(len(base)), *(term for chosen in terms for term in chosen)})
    shapes = [rich.names[term] for term in kept[len(base) :]]
    form = replace(form, library=with_expressions(base, shapes, values))
    pooled = PooledLaw.of(
        [[kept.index(t) for t in chosen] for chosen in terms], coefficients, noise
    )
    part = tensor(np.append(kept, len(rich) + np.arange(form.states)), moments.gram)
    moments = Moments(moments.gram[:, part][:, :, part], moments.count)
    baseline = _baseline(probe, form, pooled, moments)
    return WeakLaw(form, probe.recordings.step, pooled, baseline, explained)


def _fit_equation(
    grams: np.ndarray, counts: np.ndarray, target: int, prices: np.ndarray, start: list[int]
) -> tuple[list[int], np.ndarray, float]:
    part = np.append(np.arange(len(prices)), target)
    signal = grams[:, target, target]
    floor = _NUMERICAL_FLOOR * float(np.median(signal / counts)) + 1e-30
    pooled = grams.sum(0)[np.ix_(part, part)]
    terms = selection.select_terms(pooled, start, prices, 100 * floor * counts.sum())
    coefficients = selection.solve_terms(pooled, terms)
    for rounds_left in (3, 2, 1, 0):
        rows = grams[:, terms][:, :, part]
        misfit = selection.own_residuals(rows, signal, terms) / np.maximum(counts - len(terms), 1)
        noise = max(float(np.median(misfit)), floor)
        if not rounds_left:
            break
        # A few junk samples must not choose the terms.
        weights = np.minimum(1, 4 * noise / (misfit + 1e-300))
        weighted = np.tensordot(weights, grams, 1)[np.ix_(part, part)]
        rows = rows * weights[:, None, None]
        mixed = selection.pool_with_spread(weighted, rows, terms, coefficients, noise)
        before = terms
        terms = selection.select_terms(mixed, before, prices, floor * counts.sum())
        coefficients = selection.solve_terms(mixed, terms)
        if terms == before:
            break
    # An offset that differs between samples averages out when pooled, yet fills their residuals.
    if 0 not in terms:
        wider = [0, *terms]
        misfit = selection.own_residuals(grams[:, wider][:, :, part], signal, wider)
        left = max(float(np.median(misfit / np.maximum(counts - len(wider), 1))), floor)
        if left < _OFFSET_LEAVES * noise:
            return wider, np.append(0.0, coefficients), left
    return terms, coefficients, noise


def _baseline(probe: Probe, form: WeakForm, pooled: PooledLaw, moments: Moments) -> Baseline:
    refit = pooled.refit(moments)
    residual, signal = refit.residual.cpu().numpy(), refit.signal.cpu().numpy()
    evidence = refit.evidence.cpu().numpy()
    centre = np.median(evidence, axis=0)
    # A term that the source never excites (u·x under a constant u) has shown no scatter yet.
    scale = np.std(evidence, axis=0)
    scale = np.maximum(scale, np.quantile(scale, 0.75, axis=1, keepdims=True).clip(min=0.3))
    for equation in range(form.states):
        scale[equation, pooled.terms_of(equation)] = np.inf

    batch, raw = probe.batch(form, 128)
    noise_power = np.median(form.noise_power(raw, batch).cpu().numpy(), axis=0)
    gain = _noise_gain(probe, form, pooled)
    # Noise in the inputs, or noise that is not white, leaves more than the gain says.
    gain *= np.clip(pooled.noise / (gain @ noise_power + 1e-300), 1, 3)[:, None]
    return Baseline(
        scatter=Scatter.of(pooled, refit),
        misfit=np.maximum(np.median(residual / (signal + 1e-300), axis=0), _NUMERICAL_FLOOR),
        noise_power=noise_power,
        noise_gain=gain,
        evidence_centre=centre,
        evidence_scale=scale,
        evidence_peak=np.median(np.abs((evidence - centre) / scale).max(2), axis=0),
        bumps=float(moments.count.median()),
        speed=float(np.sqrt(np.median(signal, axis=0).mean())) + 1e-30,
    )


def _noise_gain(probe: Probe, form: WeakForm, pooled: PooledLaw) -> np.ndarray:
    """Add a trace of noise to each state in turn, and see what it leaves in each equation."""
    batch, raw = probe.batch(form, 8)
    size, trace = len(form.library), 1e-5
    weights = np.hstack([np.zeros((form.states, size)), np.eye(form.states)])
    equation, slot = np.nonzero(pooled.used)
    weights[equation, pooled.terms[equation, slot]] = -pooled.coefficients[equation, slot]

    def errors(values: torch.Tensor) -> torch.Tensor:
        return tensor(weights, raw) @ form.integrals(form.terms(values, batch.pace), values, batch)

    noise = tensor(np.random.default_rng(0).standard_normal(raw[:, 0].shape), raw)
    clean, gains = errors(raw), []
    for state in range(form.states):
        noisy = raw.clone()
        noisy[:, state] += trace * form.library.scale[state] * noise
        power = (errors(noisy) - clean).square().sum(2) / form.bumps(batch)[:, None]
        gains.append(power.quantile(0.5, dim=0).cpu().numpy() / trace**2)
    return np.stack(gains, axis=1)


def noise_shares(probe: Probe, form: WeakForm) -> np.ndarray:
    """Windows × states: the share of the change under a bump that is sensor noise."""
    batch, raw = probe.batch(form, 32)
    slopes = form.integrals(form.terms(raw, batch.pace), raw, batch)[:, len(form.library) :]
    signal = slopes.square().sum(2) / form.bumps(batch)[:, None]
    return (form.noise_power(raw, batch) * form.slope_gain() / (signal + 1e-300)).cpu().numpy()


def _choose_width(probe: Probe, form: WeakForm) -> int:
    """The usual width, unless noise drowns the derivative there and another does better."""
    rows = int(probe.windows.lengths.min())
    shares = {}
    for width in [width for width in _WIDTHS if 3.5 * width <= rows] or [11]:
        shares[width] = float(
            np.quantile(noise_shares(probe, replace(form, width=width)), 0.5, method="lower")
        )
        if shares[width] < _TOLERABLE_NOISE:
            return width
    first, best = next(iter(shares)), min(shares, key=lambda width: shares[width])
    return best if shares[best] < shares[first] / 2 else first


def _own_misfit(probe: Probe, form: WeakForm) -> np.ndarray:
    """Each equation's mean log residual when each sample is fitted alone, on its main terms."""
    moments = probe.moments(form, 32)
    grams, size = moments.gram.cpu().numpy(), len(form.library)
    pooled = _tamed(grams).sum(0)
    misfits = []
    for target in range(size, size + min(form.states, 8)):
        part = np.append(np.arange(size), target)
        terms = _main_terms(pooled[np.ix_(part, part)])
        signal = grams[:, target, target]
        own = selection.own_residuals(grams[:, terms][:, :, part], signal, terms)
        misfits.append(np.mean(np.log(own + _NUMERICAL_FLOOR * signal + 1e-300)))
    return np.array(misfits)


def _main_terms(pooled: np.ndarray) -> list[int]:
    size = len(pooled) - 1
    prices = np.full(size, 5 * TERM_PRICE)
    return selection.select_terms(pooled, range(size), prices, 1e-4 * pooled[-1, -1])


def _tamed(grams: np.ndarray) -> np.ndarray:
    """Scale down samples of wild size, such as a run that diverged."""
    size = np.einsum("nii->n", grams)
    return grams * np.minimum(1, 20 * np.median(size) / (size + 1e-300))[:, None, None]


def _relative_prices(library: Library, asked_for: int) -> np.ndarray:
    """Between terms that fit alike, the simpler wins, and a polynomial beats a guessed shape."""
    prices = np.full(len(library), 1.0)
    prices[: len(library.monomials)] += [0.2 * max(len(t) - 1, 0) for t in library.monomials]
    prices[asked_for:] = 1.8
    return prices
