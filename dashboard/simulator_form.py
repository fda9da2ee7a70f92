"""The form for a built-in scenario. A target follows a simulated source where they must agree."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.simulators.catalogue import (
    DIGITS,
    DIGITS_A_DOMAIN,
    DOMAINS,
    SCENARIOS,
    Simulation,
)

from .session import KEPT

_NO_PARAMETER = "None"
_COUNT_STEP, _MOST_SAMPLES = 20, 2000


def pick_simulations(role: str, follows_source: bool) -> tuple[Simulation, ...]:
    """One simulation, or one for each chosen domain of a shift."""
    is_source = role == "source"
    simulation = Simulation(_scenario(role, follows_source), seed=0 if is_source else 1)
    left, right = st.columns(2)
    is_digits = simulation.system == DIGITS
    count = left.slider(
        "Samples of each domain" if simulation.has_domains else "Samples",
        _COUNT_STEP,
        DIGITS_A_DOMAIN // _COUNT_STEP * _COUNT_STEP if is_digits else _MOST_SAMPLES,
        step=_COUNT_STEP,
        key=_kept(role, "digits" if is_digits else "n", 200 if is_source else 100),
    )
    noise = right.slider("Sensor noise, %", 0.0, 5.0, step=0.5, key=_kept(role, "noise", 1.0))
    simulation = replace(simulation, n=count, noise=noise / 100)
    if simulation.has_severity:
        simulation = replace(simulation, severity=_severity(role, simulation, left))
    elif simulation.is_recordings and not is_source:
        simulation = replace(simulation, scale=_changed_parameter(role, simulation, left, right))
    if simulation.has_domains:
        key = _kept(role, "domains", ["A"] if is_source else ["B", "F"])
        domains = right.multiselect("Domains", DOMAINS, key=key)
        return tuple(replace(simulation, domains=(domain,)) for domain in domains)
    if simulation.is_recordings:
        simulation = replace(simulation, measured=_measured(role, simulation, follows_source))
    return (simulation,)


def _kept(role: str, name: str, default: Any) -> str:
    key = f"{KEPT}{role} {name}"
    st.session_state.setdefault(key, default)
    return key


def _scenario(role: str, follows_source: bool) -> str:
    names = list(SCENARIOS)
    if follows_source:
        source = Simulation(st.session_state[f"{KEPT}source scenario"])
        names = [name for name in names if Simulation(name).system == source.system]
        names = [source.scenario] if source.has_domains else names
    key = _kept(role, "scenario", names[0])
    if st.session_state[key] not in names:
        st.session_state[key] = names[0]
    return st.selectbox(
        f"Scenario of the {role}", names, key=key, format_func=lambda n: f"{n}: {SCENARIOS[n]}"
    )


def _severity(role: str, simulation: Simulation, place: Any) -> float:
    at_zero = "every domain is like A" if simulation.has_domains else "nothing is wrong"
    meaning = f"At 0, {at_zero}. At 1, the scenario is as described."
    key = _kept(role, "severity", 1.0)
    return place.slider("Severity", 0.0, 2.0, step=0.1, key=key, help=meaning)


def _changed_parameter(
    role: str, simulation: Simulation, left: Any, right: Any
) -> dict[str, float]:
    from geneval_core.systems.template import builtin_template

    parameters = [_NO_PARAMETER, *builtin_template(simulation.system).parameters]
    key = _kept(role, simulation.system, _NO_PARAMETER)
    parameter = left.selectbox("Change a parameter", parameters, key=key)
    if parameter == _NO_PARAMETER:
        return {}
    key = _kept(role, "factor", 1.3)
    return {parameter: right.slider("By the factor", 0.5, 1.5, step=0.05, key=key)}


def _measured(role: str, simulation: Simulation, follows_source: bool) -> tuple[str, ...] | None:
    from geneval_core.simulators.recordings import usually_measured
    from geneval_core.systems.template import builtin_template

    states, usual = builtin_template(simulation.system).states, usually_measured(simulation.system)
    key = _kept("source" if follows_source else role, f"{simulation.system} measured", list(usual))
    if not follows_source:
        hidden = "The other states stay hidden, as if they had no sensor. Inputs are always logged."
        st.pills("Measured states", states, selection_mode="multi", key=key, help=hidden)
        if not st.session_state[key]:
            raise InputError("Measured states", "none is chosen", "Choose at least one")
    chosen = tuple(state for state in states if state in st.session_state[key])
    return None if chosen in ((), usual) else chosen
