"""The form for a built-in scenario. A target follows a simulated source where they must agree."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs.draft import SIMULATOR
from geneval_core.simulators.catalogue import (
    DIGITS,
    DIGITS_A_DOMAIN,
    DOMAINS,
    SCENARIOS,
    Simulation,
)

from .. import warming
from ..components import controls
from .fields import Fields

_NO_PARAMETER = "None"
_COUNT_STEP, _MOST_SAMPLES, _USUAL_FACTOR = 20, 2000, 1.3
_USUAL: dict[str, dict[str, Any]] = {
    "source": {"n": 200, "seed": 0, "domains": ["A"]},
    "target": {"n": 100, "seed": 1, "domains": ["B", "F"]},
}


@dataclass(frozen=True)
class _Choices:
    """What the draft holds of one side's simulation."""

    fields: Fields
    role: str

    def get(self, name: str, usual: Any = None) -> Any:
        given = self.fields.draft.inputs[self.role].simulation.get(name)
        return _USUAL[self.role].get(name, usual) if given is None else given

    def saver(self, name: str) -> controls.Save:
        def save(value: Any) -> None:
            with self.fields.tab.editing() as draft:
                draft.inputs[self.role].simulation[name] = value

        return save

    def slider(
        self, place: Any, label: str, value: Any, save: controls.Save, **options: Any
    ) -> Any:
        options["min_value"] = min(options["min_value"], value)
        options["max_value"] = max(options["max_value"], value)
        return controls.entry(
            place.slider, label, value, save, key=f"{self.role} {label}", **options
        )


def pick_simulations(fields: Fields, role: str) -> tuple[Simulation, ...]:
    """One simulation, or one for each chosen domain of a shift."""
    warming.wait_for_studies()
    own, source = _Choices(fields, role), _Choices(fields, "source")
    follows = role == "target" and fields.draft.inputs["source"].way == SIMULATOR
    hidden = {name: own.get(name) for name in ("seed", "spread", "rows")}  # from an earlier run
    simulation = Simulation.of(_scenario(own, source if follows else None), **hidden)
    left, right = st.columns(2)
    most = DIGITS_A_DOMAIN // _COUNT_STEP * _COUNT_STEP
    most = most if simulation.system == DIGITS else max(_MOST_SAMPLES, own.get("n"))
    label = "Samples of each domain" if simulation.has_domains else "Samples"
    ends = {"min_value": _COUNT_STEP, "max_value": most, "step": _COUNT_STEP}
    count = own.slider(left, label, min(own.get("n"), most), own.saver("n"), **ends)
    noise = own.get("noise", simulation.noise)
    own.slider(
        right,
        "Sensor noise, %",
        round(100.0 * noise, 6),
        lambda percent: own.saver("noise")(percent / 100),
        **{"min_value": 0.0, "max_value": 5.0, "step": 0.5},
    )
    simulation = replace(simulation, n=count, noise=noise)
    if simulation.has_severity:
        simulation = replace(simulation, severity=_severity(own, simulation, left))
    elif simulation.is_recordings and role == "target":
        simulation = replace(simulation, scale=_changed_parameter(own, simulation, left, right))
    if simulation.has_domains:
        chosen, save = own.get("domains"), own.saver("domains")
        domains = controls.some_of(
            "Domains", DOMAINS, chosen, save, right.multiselect, key=f"{role} domains"
        )
        return tuple(replace(simulation, domains=(domain,)) for domain in domains)
    if simulation.is_recordings:
        measured = _measured(source if follows else own, simulation, not follows)
        simulation = replace(simulation, measured=measured)
    return (simulation,)


def _scenario(own: _Choices, source: _Choices | None) -> str:
    names = list(SCENARIOS)
    if source:
        followed = Simulation(source.get("scenario", names[0]))
        names = [name for name in names if Simulation(name).system == followed.system]
        names = [followed.scenario] if followed.has_domains else names
    return controls.one_of(
        f"Scenario of the {own.role}",
        names,
        own.get("scenario"),
        own.saver("scenario"),
        format_func=lambda name: f"{name}: {SCENARIOS[name]}",
    )


def _severity(own: _Choices, simulation: Simulation, place: Any) -> float:
    at_zero = "every domain is like A" if simulation.has_domains else "nothing is wrong"
    meaning = f"At 0, {at_zero}. At 1, the scenario is as described."
    value, ends = float(own.get("severity", 1)), {"min_value": 0.0, "max_value": 2.0, "step": 0.1}
    return own.slider(place, "Severity", value, own.saver("severity"), help=meaning, **ends)


def _changed_parameter(
    own: _Choices, simulation: Simulation, left: Any, right: Any
) -> dict[str, float]:
    from geneval_core.systems.template import builtin_template

    known, save = builtin_template(simulation.system).parameters, own.saver("scale")
    scale = {name: factor for name, factor in own.get("scale", {}).items() if name in known}
    parameter, factor = next(iter(scale.items()), (_NO_PARAMETER, _USUAL_FACTOR))
    controls.one_of(
        "Change a parameter",
        [_NO_PARAMETER, *known],
        parameter,
        lambda name: save({name: factor} if name in known else {}),
        left.selectbox,
    )
    if scale:
        ends = {"min_value": 0.5, "max_value": 1.5, "step": 0.05}
        own.slider(right, "By the factor", float(factor), lambda by: save({parameter: by}), **ends)
    return scale


def _measured(own: _Choices, simulation: Simulation, asks: bool) -> tuple[str, ...] | None:
    from geneval_core.simulators.recordings import usually_measured
    from geneval_core.systems.template import builtin_template

    states, usual = builtin_template(simulation.system).states, usually_measured(simulation.system)
    given = own.get("measured", usual)
    chosen = tuple(state for state in states if state in given) if {*given} <= {*states} else usual
    if asks:
        hidden = "The other states stay hidden, as if they had no sensor. Inputs are always logged."
        options = {"selection_mode": "multi", "key": f"{own.role} {simulation.system} measured"}
        save = own.saver("measured")
        controls.some_of("Measured states", states, chosen, save, st.pills, help=hidden, **options)
        if not chosen:
            raise InputError("Measured states", "none is chosen", "Choose at least one")
    return None if chosen in ((), usual) else chosen
