"""The draft's options as controls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from geneval_core.runs.draft import Draft

from ..components import controls
from ..messages import label_of
from ..session import Tab
from ..view import NONE

_MOST_LISTED_COLUMNS = 300
_ROLES = {
    "label": "What a model is to predict. It is no factor; its own law is tested.",
    "prediction": "A model's class, or its probability of the positive class.",
    "confidence": "How sure the model was of its class, from 0 to 1.",
    "group": "Samples that share it, such as a patient or a machine, count as related.",
    "domain": "Splits the data into sites, such as hospitals.",
}


@dataclass
class Fields:
    """Only what the user set is passed on, so that the laws may still settle the rest."""

    tab: Tab
    draft: Draft
    picked: dict[str, Any] = field(default_factory=dict)  # the options that apply to this data
    slots: dict[str | None, Any] = field(default_factory=dict)  # where a problem with each is shown

    def save(self, **options: Any) -> None:
        """None leaves an option to be detected again."""
        with self.tab.editing() as draft:
            draft.options = {k: v for k, v in (draft.options | options).items() if v is not None}

    def saver(self, name: str, usual: Any = None) -> controls.Save:
        return lambda value: self.save(**{name: None if value == usual else value})

    def value(self, name: str, usual: Any = None, among: Sequence[Any] | None = None) -> Any:
        """What the draft has, if it is among the choices for this data. That is then passed on."""
        value = self.draft.options.get(name)
        if value is None or (among is not None and value not in among):
            return usual
        self.picked[name] = value
        return value

    def columns(self, name: str, among: Sequence[str]) -> list[str] | None:
        """A list of columns, unless it was made for data that has none of them."""
        given = self.draft.options.get(name)
        known = [column for column in given or () if column in among]
        if given is None or (given and not known):
            return None
        self.picked[name] = known
        return known

    def choice(
        self, place: Any, name: str, choices: Sequence[Any], usual: Any, **options: Any
    ) -> Any:
        value = self.value(name, usual, choices)
        label, key = options.pop("label", label_of(name)), f"option {name}"
        save = self.saver(name, usual)
        return controls.one_of(label, choices, value, save, place.selectbox, key=key, **options)

    def column(self, place: Any, role: str, names: Sequence[str], usual: str | None = None) -> str:
        own = [name for name in (usual, self.draft.options.get(role)) if name in names]
        choices = list(dict.fromkeys([NONE, *listed(names), *own]))
        return self.choice(place, role, choices, usual or NONE, help=_ROLES.get(role))

    def number(self, place: Any, name: str, least: float, label: str = "", **options: Any) -> Any:
        value = self.value(name)
        with place:
            return controls.optional_number(
                label or label_of(name),
                None if value is None else type(least)(value),
                self.saver(name),
                min_value=least,
                key=f"option {name}",
                **options,
            )

    def text(self, place: Any, name: str, label: str = "", usual: str = "", **options: Any) -> str:
        value = self.value(name, usual)
        text = value if isinstance(value, str) else ", ".join(value)
        save, key = self.saver(name, usual), f"option {name}"
        controls.entry(place.text_input, label or label_of(name), text, save, key=key, **options)
        self.picked[name] = text.strip() or None
        return text.strip()

    def problems_here(self, *names: str | None) -> None:
        self.slots |= dict.fromkeys(names, st.container())


def listed(names: Sequence[str]) -> list[str]:
    """Of thousands of coordinates, those at the ends, where the other columns are."""
    half = _MOST_LISTED_COLUMNS // 2
    return list(names) if len(names) <= _MOST_LISTED_COLUMNS else [*names[:half], *names[-half:]]
