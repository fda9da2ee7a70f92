"""The choices made on the reference side: which columns count, which law, and which window."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from geneval_core.data.columns import Columns
from geneval_core.data.domain import Recordings, Stretches
from geneval_core.errors import InputError, listed
from geneval_core.laws.series import step_fit
from geneval_core.laws.series.delay_fit import choose_delays
from geneval_core.laws.series.law import SeriesLaw
from geneval_core.laws.series.step_law import LAGS
from geneval_core.laws.series.weak_fit import (
    FEWEST_ROWS,
    Probe,
    bump_count,
    choose_form,
    fit_weak_law,
    held_out_shares,
    noise_shares,
)
from geneval_core.laws.series.weak_form import USUAL_WIDTH, WeakForm
from geneval_core.laws.series.weak_law import WeakLaw
from geneval_core.laws.series.weak_library import utmost_degree
from geneval_core.laws.series.windows import Cutting, spread_out
from geneval_core.settings import Settings

_WELL_EXPLAINED = 0.7
_SURELY_A_STATE = 0.98
_SURELY_NO_STATE = 0.9
_NOISELESS = 1e-3
_WANTED_SAMPLES = 120
_MANY_RECORDINGS = 48  # the fewest that calibrate α = 0.05 uncut
_LONG_RECORDING = 1000
_USUAL_WINDOW = 400


@dataclass(frozen=True)
class Choice:
    columns: Columns
    law: SeriesLaw
    cutting: Cutting
    warnings: tuple[str, ...]


def choose(
    recordings: Recordings, reference: Stretches, columns: Columns, settings: Settings, device: str
) -> Choice:
    probe = Probe(recordings, probe_windows(recordings, reference, settings.window), device)
    states, inputs, warnings = _usable_columns(probe, columns)
    shares, delayed = np.zeros(1), None
    if probe.windows.lengths.min() >= FEWEST_ROWS:
        if columns.unsure and len(states + inputs) > 1:
            states, inputs, doubts = _settle_roles(probe, states, inputs, settings)
            warnings += doubts
        form, shares = _form_and_shares(probe, states, inputs, settings)
        delayed = choose_delays(probe, form, shares, settings)
        form = delayed.form if delayed else form
    explained = float(np.quantile(shares, 0.5, method="higher"))

    law: SeriesLaw
    if delayed or explained >= _WELL_EXPLAINED:
        columns = _with_roles(columns, states, inputs)
        natural = max(
            smooth_window(recordings), 5 * form.width * (form.width > USUAL_WIDTH) // 20 * 20
        )
        natural = max(natural, -(-delayed.rows // 20) * 20 if delayed else 0)
        cutting = choose_cutting(recordings, reference, settings, natural, keep_whole=True)
        cutting = replace(
            cutting, shortest=2 * (form.width + (delayed.delays.reach if delayed else 0))
        )
        probe = samples_probe(probe, reference, cutting)
        shapes = settings.degree is None
        law = (
            delayed.fit(probe, shapes) if delayed else fit_weak_law(probe, form, explained, shapes)
        )
    else:
        states, inputs, warnings = _usable_columns(probe, columns)
        law = step_fit.fit_step_law(probe, states, inputs, explained)
        natural = step_fit.natural_window(law, probe)
        natural = min(natural, max(10, int(recordings.stretches.lengths.sum()) // 40))
        cutting = choose_cutting(recordings, reference, settings, natural, keep_whole=False)
        cutting = replace(cutting, shortest=law.shortest)
        law = step_fit.with_own_fits(law, samples_probe(probe, reference, cutting))
        if settings.terms or settings.degree:
            warnings.append("--terms and --degree were not used: the step law is linear.")
    return settled(recordings, Choice(columns, law, cutting, tuple(warnings)))


def _form_and_shares(
    probe: Probe, states: tuple[str, ...], inputs: tuple[str, ...], settings: Settings
) -> tuple[WeakForm, np.ndarray]:
    """Few rows get a low degree, unless the highest that they can hold predicts far better."""
    form = choose_form(probe, states, inputs, settings)
    shares = held_out_shares(probe, form)
    degree = utmost_degree(len(states + inputs), bump_count(probe, form.width))
    if settings.degree is None and degree > form.library.degree:
        richer = choose_form(probe, states, inputs, replace(settings, degree=degree))
        better = held_out_shares(probe, richer)
        if better.min() > _SURELY_A_STATE and (1 - better).max() < (1 - shares).max() / 3:
            return richer, better
    return form, shares


def settled(recordings: Recordings, choice: Choice) -> Choice:
    """With the shortest sample that the law can describe."""
    law, cutting = choice.law, choice.cutting
    if cutting.window < law.shortest:
        problem = f"samples of {cutting.window} rows are too short for this law"
        remedy = f"Give recordings, or a --window, of at least {law.shortest} rows"
        raise InputError(recordings.place, problem, remedy, "window")
    shortest = max(law.shortest, cutting.window // 10)
    return replace(choice, cutting=replace(cutting, shortest=shortest))


def smooth_window(recordings: Recordings) -> int:
    """For a differential equation: long windows, but enough of them."""
    rows = np.clip(recordings.stretches.lengths.sum() // _WANTED_SAMPLES, 100, _USUAL_WINDOW)
    return int(rows) // 20 * 20


def probe_windows(recordings: Recordings, reference: Stretches, window: int | None) -> Stretches:
    """Windows to choose a law on, before the law has said what a sample is."""
    lengths = np.sort(reference.lengths)
    usual = int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])
    if min(usual, window or usual) < LAGS + 2:
        problem = f"samples of {min(usual, window or usual)} rows are too short to hold a law"
        remedy = "Give longer recordings or windows, and check --id and --time"
        raise InputError(recordings.place, problem, remedy, "window" if window else "id")
    rows = min(usual, window or 2 * _USUAL_WINDOW)
    if window is None and lengths.sum() < 4 * rows:
        rows = max(min(rows, 100), int(lengths.sum()) // 4)
    return spread_out(Cutting(rows, rows).cut(reference), max(256, 20_000 // rows))


def samples_probe(probe: Probe, reference: Stretches, cutting: Cutting) -> Probe:
    windows = cutting.cut(reference)
    return replace(probe, windows=spread_out(windows, 256)) if len(windows) else probe


def choose_cutting(
    recordings: Recordings, reference: Stretches, settings: Settings, natural: int, keep_whole: bool
) -> Cutting:
    usual = int(np.median(recordings.stretches.lengths))
    if settings.window is None and settings.stride is None:
        many = len(recordings.names) >= _MANY_RECORDINGS and usual <= 2 * _LONG_RECORDING
        short = keep_whole and len(recordings.names) > 1 and usual < _LONG_RECORDING
        if (many or short) and len(recordings.stretches) < 2 * len(recordings.names):
            return Cutting(usual, usual, whole=True)
    window = settings.window or min(natural, int(reference.lengths.max()))
    # Overlap only as far as a short source needs.
    rows = int(recordings.stretches.lengths.sum())
    stride = int(np.clip(rows // _WANTED_SAMPLES, max(1, window // 5), window))
    if settings.window and rows // window >= _MANY_RECORDINGS + 10:
        stride = window
    return Cutting(window, settings.stride or stride)


def _usable_columns(
    probe: Probe, columns: Columns
) -> tuple[tuple[str, ...], tuple[str, ...], list[str]]:
    """Leave out columns that never change, and those that only repeat others."""
    values = probe.values(columns.variables)
    deviation = values.std(0)
    varies = deviation > 1e-12 * np.abs(values).max(0)
    standard = (values - values.mean(0)) / np.where(varies, deviation, np.inf)
    novelty = np.zeros(len(deviation))
    diagonal = np.abs(np.diag(np.linalg.qr(standard, mode="r")))
    novelty[: len(diagonal)] = diagonal / np.sqrt(len(values))
    names = np.array(columns.variables, object)
    usable = set(names[varies & (novelty > 1e-5)])
    warnings = []
    if not varies.all():
        warnings.append(
            f"{listed(names[~varies])}: constant in the source, so no law can use it. "
            "Only its range is checked."
        )
    if repeats := [name for name in names[varies] if name not in usable]:
        warnings.append(
            f"{listed(repeats)}: a linear function of other columns, so it was left out of the "
            "law. Only its range is checked."
        )
    states = tuple(name for name in columns.states if name in usable)
    if not states:
        problem = f"every state ({listed(columns.states)}) is constant"
        raise InputError(probe.recordings.place, problem, "Name others with --states", "states")
    return states, tuple(name for name in columns.inputs if name in usable), warnings


def _settle_roles(
    probe: Probe, states: tuple[str, ...], inputs: tuple[str, ...], settings: Settings
) -> tuple[tuple[str, ...], tuple[str, ...], list[str]]:
    """Names mislead. A state's change is explained; an input's is not, and it drives others."""
    variables = states + inputs
    form = choose_form(probe, variables, (), settings)
    shares = dict(zip(variables, held_out_shares(probe, form), strict=True))
    explained = [name for name in variables if shares[name] > _SURELY_A_STATE]
    noise = dict(zip(variables, np.median(noise_shares(probe, form), axis=0), strict=True))
    # A command's change is explained by its own lagging response, but it has no sensor noise.
    least_noise = _NOISELESS * min(noise[name] for name in states)
    promoted = [name for name in inputs if name in explained and noise[name] >= least_noise]
    doubtful = [name for name in states if shares[name] + noise[name] < _SURELY_NO_STATE]
    demoted: list[str] = []
    if explained and doubtful:
        order = (*explained, *(name for name in variables if name not in explained))
        few = replace(probe, windows=spread_out(probe.windows, 64))
        law = fit_weak_law(
            few,
            choose_form(few, order[: len(explained)], order[len(explained) :], settings),
            1.0,
            False,
        )
        demoted = [name for name in doubtful if _drives(law, order.index(name))]
    inputs = tuple(
        name for name in variables if name in demoted or name in set(inputs) - {*promoted}
    )
    warnings = []
    if demoted:
        warnings.append(
            f"{listed(demoted)}: taken as an input, because it drives other columns and nothing "
            "explains its own change. If it is a state, name it with --states."
        )
    return tuple(name for name in variables if name not in inputs), inputs, warnings


def _drives(law: WeakLaw, variable: int) -> bool:
    """In ẋ = v alone, v is a velocity whose force went unmeasured, and no input."""
    monomials = law.form.library.monomials
    equations = [law.pooled.terms_of(equation) for equation in range(law.form.states)]
    uses = [t for t in equations if any(variable in monomials[k] for k in t if k < len(monomials))]
    return bool(uses) and all(len(terms) > 1 for terms in uses)


def _with_roles(columns: Columns, states: tuple[str, ...], inputs: tuple[str, ...]) -> Columns:
    is_state = {
        n: n in states or (n in columns.states and n not in inputs) for n in columns.variables
    }
    return replace(
        columns,
        states=tuple(name for name, state in is_state.items() if state),
        inputs=tuple(name for name, state in is_state.items() if not state),
        unsure=(),
    )
