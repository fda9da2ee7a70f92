"""Which law suits the reference side: a differential equation, one with delays, or a step law."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from geneval_core.data.columns import Columns
from geneval_core.data.domain import Recordings, Stretches
from geneval_core.errors import InputError
from geneval_core.kinds.recordings.arx import fit as step_fit
from geneval_core.kinds.recordings.delay.fit import DelayForm, choose_delays
from geneval_core.kinds.recordings.law import SeriesLaw
from geneval_core.kinds.recordings.probe import Probe
from geneval_core.kinds.recordings.roles import settle_roles, usable_columns, with_roles
from geneval_core.kinds.recordings.weak.fit import fit_weak_law
from geneval_core.kinds.recordings.weak.form import USUAL_WIDTH, WeakForm
from geneval_core.kinds.recordings.weak.form_choice import FEWEST_ROWS, form_and_shares
from geneval_core.kinds.recordings.window_choice import (
    choose_cutting,
    probe_windows,
    samples_probe,
    smooth_window,
)
from geneval_core.kinds.recordings.windows import Cutting
from geneval_core.settings import Settings

_WELL_EXPLAINED = 0.7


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
    states, inputs, warnings = usable_columns(probe, columns)
    shares, delayed = np.zeros(1), None
    if probe.windows.lengths.min() >= FEWEST_ROWS:
        if columns.unsure and len(states + inputs) > 1:
            states, inputs, doubts = settle_roles(probe, states, inputs, settings)
            warnings += doubts
        form, shares = form_and_shares(probe, states, inputs, settings)
        delayed = choose_delays(probe, form, shares, settings)
        form = delayed.form if delayed else form
    explained = float(np.quantile(shares, 0.5, method="higher"))

    law: SeriesLaw
    if delayed or explained >= _WELL_EXPLAINED:
        columns = with_roles(columns, states, inputs)
        cutting = _smooth_cutting(recordings, reference, settings, form, delayed)
        probe = samples_probe(probe, reference, cutting)
        shapes = settings.degree is None
        law = (
            delayed.fit(probe, shapes) if delayed else fit_weak_law(probe, form, explained, shapes)
        )
    else:
        states, inputs, warnings = usable_columns(probe, columns)
        law = step_fit.fit_step_law(probe, states, inputs, explained)
        natural = step_fit.natural_window(law, probe)
        natural = min(natural, max(10, int(recordings.stretches.lengths.sum()) // 40))
        cutting = choose_cutting(recordings, reference, settings, natural, keep_whole=False)
        cutting = replace(cutting, shortest=law.shortest)
        law = step_fit.with_own_fits(law, samples_probe(probe, reference, cutting))
        if settings.terms or settings.degree:
            warnings.append("--terms and --degree were not used: the step law is linear.")
    return settled(recordings, Choice(columns, law, cutting, tuple(warnings)))


def settled(recordings: Recordings, choice: Choice) -> Choice:
    """With the shortest sample that the law can describe."""
    law, cutting = choice.law, choice.cutting
    if cutting.window < law.shortest:
        problem = f"samples of {cutting.window} rows are too short for this law"
        remedy = f"Give recordings, or a --window, of at least {law.shortest} rows"
        raise InputError(recordings.place, problem, remedy, "window")
    shortest = max(law.shortest, cutting.window // 10)
    return replace(choice, cutting=replace(cutting, shortest=shortest))


def _smooth_cutting(
    recordings: Recordings,
    reference: Stretches,
    settings: Settings,
    form: WeakForm,
    delayed: DelayForm | None,
) -> Cutting:
    """Wide bumps and delay coordinates both need longer windows than usual."""
    for_bumps = 5 * form.width // 20 * 20 if form.width > USUAL_WIDTH else 0
    for_delays = -(-delayed.rows // 20) * 20 if delayed else 0
    natural = max(smooth_window(recordings), for_bumps, for_delays)
    cutting = choose_cutting(recordings, reference, settings, natural, keep_whole=True)
    return replace(cutting, shortest=2 * (form.width + (delayed.delays.reach if delayed else 0)))
