"""The role of each column of a recording: as the user named it, or else detected."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from geneval_core.data.cells import as_numbers, holds_dates, holds_numbers
from geneval_core.data.conventions import FORMAT_1, Conventions
from geneval_core.data.domain import Table
from geneval_core.data.error_codes import ErrorCodes
from geneval_core.errors import InputError, listed
from geneval_core.settings import Settings

NO_COLUMN = "none"
_UNIT = r"( ?[(\[].*[)\]]|[ _](s|ms|us|sec|secs|seconds|min|h|hours|days|utc))?"
_TIME = re.compile(rf"(t|time|times|time[ _]?stamp|date[ _]?time|date|ts|zeit|elapsed|secs?"
                   r"|seconds|minutes|hours?|days?|weeks?|year"
                   rf"|(time[ _]?)?step){_UNIT}")  # fmt: skip
_ID = re.compile(r"(.*[ _])?id|(run|rec|recording|trial|episode|series|traj|trajectory|experiment"
                 r"|sample|window|session|flight|batch|unit|subject|patient|machine)"
                 r"([ _]?(id|no|nr|number))?")  # fmt: skip
_INPUT = re.compile(r"(u[ _]?\d*|u_\w+|(.*[ _])?(input|cmd|command|control|set[ _]?point|force"
                    rf"|forcing|drive)([ _]?\d+|[ _]\w+)?){_UNIT}")  # fmt: skip
_LABEL = re.compile(r"(is[ _])?(label|class|anomaly|changepoint|fault)")
_INDEX = re.compile(r"unnamed: \d+|index|row|no\.?|#")
_ROWS_TO_INSPECT = 200_000
_FEWEST_VALUES = 0.1


@dataclass(frozen=True)
class Columns:
    """`unsure` are the columns whose role, state or input, the laws may still overrule."""

    time: str | None
    id: str | None
    group: str | None
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    ignored: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()
    conventions: Conventions = FORMAT_1

    @property
    def variables(self) -> tuple[str, ...]:
        return self.states + self.inputs

    def describe(self) -> str:
        parts = [f"time {self.time or 'none (rows are steps)'}"]
        singles = {"id": self.id, "group": self.group}
        parts += [f"{role} {name}" for role, name in singles.items() if name]
        several = {"states": self.states, "inputs": self.inputs, "ignored": self.ignored}
        parts += [f"{role} {', '.join(names)}" for role, names in several.items() if names]
        return "Columns: " + "; ".join(parts)


def match_column(name: str, present: Collection[str]) -> str | None:
    """The column of that name, or the only one that differs from it by case or spacing alone."""
    if name in present:
        return name
    alike = [other for other in present if _folded(other) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def require_column(name: str, table: Table, field: str) -> str:
    found = match_column(name, table.frame.columns)
    if found is None:
        near = difflib.get_close_matches(name, list(table.frame.columns), 1)
        hint = f"Did you mean {near[0]!r}? " if near else ""
        problem = f"there is no column {name!r}, which --{field} names"
        raise InputError(table.place, problem, f"{hint}It has {listed(table.frame, 20)}", field)
    return found


def is_named_like_a_time(name: str) -> bool:
    return name != "T" and bool(_TIME.fullmatch(name.casefold()))


def is_nearly_empty(column: pd.Series) -> bool:
    """Such as the meals in a glucose export. As a state, it would leave no row whole."""
    return bool(column.count() < _FEWEST_VALUES * len(column))


def detect_columns(table: Table, settings: Settings) -> Columns:
    named = _named_columns(table, settings)
    taken = {name for names in named.values() for name in names}
    whole = table.frame
    head = whole.iloc[:_ROWS_TO_INSPECT]
    free = [name for name in whole if name not in taken]

    time = next(iter(named["time"]), None) if settings.time else _find_time(head[free])
    free = [name for name in free if name != time]
    times = None if time is None else whole[time]
    recording = next(iter(named["id"]), None) if settings.id else _find_id(whole[free], times)
    free = [name for name in free if name != recording]

    numeric = [name for name in free if _is_signal(whole[name])]
    unsure: list[str]
    if settings.states is not None:
        states, unsure = named["states"], []
        inputs = named["inputs"] if settings.inputs is not None else _named_like(_INPUT, numeric)
    elif settings.inputs is not None:
        states, inputs, unsure = numeric, named["inputs"], []
    else:
        inputs = _named_like(_INPUT, numeric)
        inputs = inputs if len(inputs) < len(numeric) else []
        states, unsure = [name for name in numeric if name not in inputs], numeric
    if not states:
        problem = f"no column of numbers is left to be a state (it has {listed(whole)})"
        raise InputError(table.place, problem, "Name the measured ones with --states", "states")
    group = next(iter(named["group"]), None)
    used = {time, recording, group, *states, *inputs}
    ignored = tuple(name for name in whole if name not in used)
    roles = tuple(states), tuple(inputs), ignored, tuple(unsure)
    return Columns(time, recording, group, *roles, Conventions(ErrorCodes()))


def _named_columns(table: Table, settings: Settings) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    roles: dict[str, str] = {}
    for field in ("time", "id", "states", "inputs", "ignore", "group"):
        given = getattr(settings, field) or ()
        names = [given] if isinstance(given, str) else list(given)
        if names == [NO_COLUMN] and NO_COLUMN not in table.frame:
            names = []
        if field == "ignore":  # a label column may be in the target alone
            names += settings.outcomes
            names = [name for name in names if match_column(name, table.frame.columns)]
        named[field] = list(dict.fromkeys(require_column(name, table, field) for name in names))
        for name in named[field] if field != "group" else ():
            if roles.setdefault(name, field) != field:
                problem = f"both --{roles[name]} and --{field} name the column {name!r}"
                raise InputError(table.place, problem, "Give it one role", field)
    return named


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def _named_like(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(name.casefold())]


def _is_signal(column: pd.Series) -> bool:
    name = str(column.name).casefold()
    if not holds_numbers(column) or is_nearly_empty(column):
        return False
    if _INDEX.fullmatch(name) or _TIME.fullmatch(name) or _ID.fullmatch(name):
        return not (_counts_up(column) or (_ID.fullmatch(name) and _is_discrete(column)))
    return not (_LABEL.fullmatch(name) and _is_discrete(column))


def _counts_up(column: pd.Series) -> bool:
    """Whether nearly every row is one and the same step after the row before."""
    steps = np.diff(as_numbers(column.iloc[:_ROWS_TO_INSPECT]))
    steps = steps[np.isfinite(steps)]
    usual = np.median(steps) if len(steps) else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) < 0.01 * usual) > 0.9)


def _is_discrete(column: pd.Series) -> bool:
    if not types.is_float_dtype(column):
        return not holds_numbers(column) or types.is_integer_dtype(column) or _whole(column)
    return _whole(column)


def _whole(column: pd.Series) -> bool:
    return not np.any(as_numbers(column.iloc[:_ROWS_TO_INSPECT]) % 1 > 0)


def _find_time(frame: pd.DataFrame) -> str | None:
    dates = [name for name in frame if holds_dates(frame[name])]
    named = [name for name in _named_like(_TIME, frame) if _could_be_time(frame[name])]
    if dates or named:
        # Of a date and a time of day, the finer one orders the rows.
        return max(dates + named, key=lambda name: _changes(frame[name]))
    counters = [name for name in frame if holds_numbers(frame[name]) and _counts_up(frame[name])]
    return next((name for name in counters if not _INDEX.fullmatch(name.casefold())), None)


def _changes(column: pd.Series) -> int:
    return round(5 * float((column != column.shift()).mean()))


def _could_be_time(column: pd.Series) -> bool:
    """`T` may be a temperature: a time runs one way, or is on a grid if the rows are shuffled."""
    if not holds_numbers(column):
        return False
    values = as_numbers(column)
    steps = np.diff(values[np.isfinite(values)])
    forward, backward = np.sum(steps > 0), np.sum(steps < 0)
    if min(forward, backward) <= 0.1 * (forward + backward):
        return bool(forward + backward)
    shuffled = np.std(steps) > np.nanstd(values)
    return bool(shuffled) and (column.name != "T" or _counts_up(pd.Series(np.unique(values))))


def _find_id(frame: pd.DataFrame, times: pd.Series | None) -> str | None:
    discrete = [name for name in frame if _is_discrete(frame[name])]
    counts = {name: frame[name].nunique() for name in discrete}
    candidates = [name for name in discrete if 0 < counts[name] <= len(frame) / 3]
    named = _named_like(_ID, candidates)
    if times is not None and times.nunique() < 0.8 * len(times):
        # Times repeat, so the id is a column that tells the repeats apart.
        rows = slice(_ROWS_TO_INSPECT)
        for name in sorted(candidates, key=lambda name: (name not in named, counts[name])):
            pairs = pd.DataFrame({"id": frame[name].iloc[rows], "time": times.iloc[rows]})
            if pairs.duplicated().mean() < 0.05 and counts[name] > 1:
                return name
    if named:
        return max(named, key=lambda name: counts[name])
    return next((name for name in candidates if _marks_runs(frame[name], counts[name])), None)


def _marks_runs(column: pd.Series, count: int) -> bool:
    """Whether each of several names, or of consecutive numbers, fills one block of rows."""
    if count < 3 or (column != column.shift()).sum() > count:
        return False
    return not holds_numbers(column) or np.ptp(as_numbers(column)) == count - 1
