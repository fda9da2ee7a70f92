"""Fit a template to the reference side, and learn how its samples vary under it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch

from geneval_core.errors import InputError
from geneval_core.laws.device import tensor
from geneval_core.laws.hidden import fitting
from geneval_core.laws.hidden.identifiability import Identifiability, posterior
from geneval_core.laws.hidden.ltc import train_network
from geneval_core.laws.hidden.marquardt import Fit, fit_parameters
from geneval_core.laws.hidden.model import Model
from geneval_core.laws.hidden.observed import Observed
from geneval_core.laws.hidden.problem import Problem
from geneval_core.laws.hidden.quality import QUIET_VARIANCE, Quality
from geneval_core.laws.hidden.search import search
from geneval_core.laws.hidden.shooting import Shooting
from geneval_core.laws.hidden.starts import constant_start, simulated_starts
from geneval_core.laws.hidden.template_law import TemplateLaw
from geneval_core.laws.series.probe import Probe
from geneval_core.laws.series.refit import RESOLUTION
from geneval_core.laws.series.windows import column_indices, one_batch, spread_out
from geneval_core.progress import Progress
from geneval_core.settings import Settings

_SEARCHED, _MOST_SUBSTEPS = 3, 16
_LEARNED_FROM = {"template": 48, "ltc": 48, "pinn": 16}
_OWN_PRIOR = 8  # samples, whose median is a better guess than the template's


def fit_template_law(
    probe: Probe, model: Model, method: str, settings: Settings, refines: bool, progress: Progress
) -> TemplateLaw:
    def observed(most: int) -> Observed:
        batch = one_batch(probe.recordings, spread_out(probe.windows, most), probe.device)
        raw = batch.values[:, column_indices(probe.recordings, model.columns)]
        return Observed.of(model, batch, raw)

    progress("Searching for the parameters", 0, 1)
    kind, few = fitting.PROBLEMS[method], observed(_SEARCHED)
    model = _first_choices(model, few)
    many, network = observed(_LEARNED_FROM[method]), None
    rivalry = np.zeros((len(model.guess),) * 2)
    if method == "ltc":
        model, network = train_network(model, many, settings.seed, progress, _refined)
        start, prior = network.parameters(model, many), tensor(model.guess, few.durations)
        fit = fitting.fit_near(kind(model, many), start, prior if refines else None, 0)
    else:
        found = search(kind(model, few), np.random.default_rng(settings.seed))
        model, fit, rivalry = found.model, found.fit, found.rivalry
        misfit = Quality.of(kind(model, few), fit).misfit.nan_to_num(1e300)
        good = torch.nonzero(misfit <= 1.5 * misfit.min()).flatten()
        model, fit = _refined(kind(model, few[good]), fit[good])
        progress("Fitting the reference", 0, 1)
        usual = Quality.of(kind(model, few[good]), fit).unexplained()
        start = fit.q.median(0)[0].repeat(len(many), 1)
        prior = tensor(model.guess, start)
        model = _with_order_of_starts(kind(model, few[good]), fit, prior)
        fit = fitting.fit_near(kind(model, many), start, prior, usual)

    fitted = torch.nonzero(~Quality.of(kind(model, many), fit).failed).flatten()
    if 2 * len(fitted) < len(many):
        problem = f"the template fits only {len(fitted)} of {len(many)} samples that were tried"
        step = probe.recordings.step / model.time_unit
        remedy = (
            f"Check its equations, and that rows are {step:.4g} apart in its unit of time. Give "
            "closer guesses or a [start]"
        )
        raise InputError(probe.recordings.place, problem, remedy, "template")
    fit = fit[fitted]
    quality = Quality.of(kind(model, many[fitted]), fit)
    q, alone = fit.q.cpu().numpy(), network is not None and not refines
    centre = np.median(q, axis=0)
    known = Identifiability.of(fit, quality.effective_variance, rivalry, alone)
    return TemplateLaw(
        model=model,
        method=method,
        step=probe.recordings.step,
        centre=centre,
        prior=centre if len(q) >= _OWN_PRIOR else model.guess,
        scatter=_scatter(
            q - centre, centre, posterior(fit, quality.variance).mean(0).cpu().numpy()
        ),
        unexplained=quality.unexplained(),
        misfit=float(quality.misfit.median()),
        identifiability=known,
        network=network,
        refines=not alone,
    )


def _first_choices(model: Model, observed: Observed) -> Model:
    """Before any fit: are inputs held, how fine must steps be, and how large are hidden states?"""
    resting = (torch.diff(observed.inputs) == 0).double().mean() > 0.5
    held = bool(resting) if model.template.hold is None else model.template.hold
    model = replace(model, held=held)
    guess = tensor(model.guess, observed.durations).repeat(len(observed), 1)
    nodes = Shooting(model, observed).nodes(model.from_states(constant_start(model, observed)))
    model = _fine_enough(model, observed, nodes, guess, tolerance=1e-2, most=8)
    if model.hidden == model.logged:  # a logarithm needs no size
        return model
    return _sized(model, simulated_starts(model, observed, guess)[0], with_levels=False)


def _refined(problem: Problem, fit: Fit) -> tuple[Model, Fit]:
    """The same choices again, now that the parameters and the hidden states are about right."""
    old, observed, kind = problem.model, problem.observed, type(problem)
    states = old.to_states(problem.path(fit.nodes, fit.q))
    if not all(values.isfinite().all() for values in states):
        return old, fit
    model = _sized(old, states, with_levels=True)
    path, guess = model.from_states(states), tensor(model.guess, fit.q)
    tolerance = max(0.05 * float(fit.variance.median()) ** 0.5, 1e-4)
    nodes = Shooting(model, observed).nodes(path)
    model = _fine_enough(
        replace(model, substeps=1), observed, nodes, fit.q, tolerance, _MOST_SUBSTEPS
    )
    options = [model]
    if model.template.hold is None and model.template.inputs:
        options.append(replace(model, held=not model.held))
    problems = [kind(option, observed) for option in options]
    fits = [fit_parameters(p, p.nodes(path), fit.q, guess, p.weights[-1:]) for p in problems]
    # The other kind of input must fit significantly better, by a likelihood ratio.
    gain = (observed.count * torch.log(fits[0].variance / fits[-1].variance)).sum()
    return (options[-1], fits[-1]) if gain > 6 else (options[0], fits[0])


def _with_order_of_starts(problem: Problem, best: Fit, prior: torch.Tensor) -> Model:
    """A constant start needs no simulation, so it goes first wherever it finds the best fit."""
    if problem.model.hidden:
        fit = fitting.best_of_starts(problem, best.q, prior, ("constant",))
        if not (fit.variance < 1.01 * best.variance + QUIET_VARIANCE).all():
            return replace(problem.model, starts=("driven", "free", "constant"))
    return problem.model


def _fine_enough(
    model: Model,
    observed: Observed,
    nodes: torch.Tensor,
    q: torch.Tensor,
    tolerance: float,
    most: int,
) -> Model:
    """Halve the step until that no longer changes the segments."""
    coarse, first = Shooting(model, observed).path(nodes, q), model
    while model.substeps < most:
        finer = replace(model, substeps=2 * model.substeps)
        fine = Shooting(finer, observed).path(nodes, q)
        apart = (fine - coarse).abs().amax(2).nan_to_num(1.0, 1.0).flatten()
        if apart.quantile(0.98) < tolerance:
            return model
        model, coarse = finer, fine
    # Segments that diverge at any step are no reason to pay for small ones.
    return model if coarse.isfinite().all() else first


def _sized(model: Model, states: list[torch.Tensor], with_levels: bool) -> Model:
    scale, level, first = model.scale.copy(), model.level.copy(), model.first.copy()
    for state in model.hidden:
        values = states[state].cpu().numpy()
        if state in model.logged:
            scale[state] = np.clip(np.log(values.clip(min=1e-30)).std(), 0.3, 1)
        elif (swing := np.ptp(np.quantile(values, [0.15, 0.85])) / 2 + 0.05 * values.std()) > 0:
            scale[state] = max(swing, 0.01 * np.median(np.abs(values)))
        if with_levels:
            level[state], first[state] = np.median(values), np.median(values[:, 0])
    return replace(model, scale=scale, level=level, first=first)


def _scatter(deviations: np.ndarray, centre: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    """How the samples differ in truth: their fits' scatter, less a fit's usual uncertainty."""
    tamed = np.clip(deviations, *np.quantile(deviations, [0.04, 0.96], axis=0))
    covariance = tamed.T @ tamed / len(tamed)
    shrinkage = min(1.0, 0.25 * tamed.shape[1] / len(tamed))
    own = np.sqrt(np.diag(covariance + uncertainty))
    values, vectors = np.linalg.eigh((covariance - uncertainty) / np.outer(own, own))
    true = (vectors * values.clip(min=0)) @ vectors.T * np.outer(own, own)
    resolution = RESOLUTION * np.tanh(centre)  # relative to the value, whatever the guess was
    return (1 - shrinkage) * true + np.diag(shrinkage * np.diag(true) + resolution**2 + 1e-24)
