"""Tables to recordings: rows in time order, small holes filled, and a cut at every gap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geneval_core.data.between_rows import GAP_STEPS, fill_holes, hidden_noise, values_at
from geneval_core.data.categories import category_name
from geneval_core.data.cells import LARGEST_VALUE, as_numbers, is_in_seconds, may_count_days
from geneval_core.data.clocks import row_times, without_clock_changes
from geneval_core.data.columns import Columns, match_column
from geneval_core.data.domain import Domain, Recordings, Skipped, Stretches, Table
from geneval_core.data.error_codes import set_aside
from geneval_core.data.sensors import with_range_ends
from geneval_core.errors import InputError, first_few, listed

_WHOLE_RATIO = 0.001


@dataclass(frozen=True)
class _Rows:
    """One table's rows as arrays, in the file's order."""

    values: np.ndarray
    time: np.ndarray | None
    dated: bool
    in_seconds: bool
    recording: np.ndarray
    names: list[str]
    groups: list[str]
    warnings: list[str]
    coded: np.ndarray  # how many error codes each column had
    skipped: list[Skipped]


def to_recordings(domains: Sequence[Domain], columns: Columns) -> Recordings:
    """Pool the tables of the domains."""
    place = ", ".join(domain.place for domain in domains)
    tables = [(domain, table) for domain in domains for table in domain.tables]
    parts = []
    for domain, table in tables:
        name = table.name if len(domains) == 1 else f"{domain.name}/{table.name}"
        parts.append(_table_rows(replace(table, name=name), columns, alone=len(tables) == 1))
    names = [name for part in parts for name in part.names]
    firsts = np.cumsum([0] + [len(part.names) for part in parts])
    recording = _joined([part.recording + at for part, at in zip(parts, firsts, strict=False)])
    values = _joined([part.values for part in parts])
    warnings = [warning for part in parts for warning in part.warnings]
    timed = columns.time is not None
    time = _joined([p.time for p in parts if p.time is not None]) if timed else None

    origin = _in_order(recording, time)
    if origin is None:
        origin = np.arange(len(recording), dtype=np.int32)
    else:
        recording, values = recording[origin], values[origin]
        time = None if time is None else time[origin]
    row = np.arange(len(recording)) - np.searchsorted(recording, np.arange(len(names)))[recording]
    time = row.astype(float) if time is None else time
    keep = np.isfinite(time)
    if not keep.all():
        warnings.append(f"{place}: {np.sum(~keep)} rows have no readable time and were left out.")
    same_recording = np.diff(recording) == 0
    repeated = np.append(False, same_recording & (np.diff(time) == 0))
    if repeated.mean() > 0.6:
        problem = f"most rows repeat an earlier time in the column {columns.time!r}"
        remedy = "Name the column that marks each recording with --id, or give --time none"
        raise InputError(place, problem, remedy, "id")
    if repeated.any():
        warnings.append(f"{place}: {repeated.sum()} rows repeat a time; the first of each is used.")
    keep &= ~repeated
    steps = np.diff(time)[same_recording & keep[1:]]
    step = float(np.median(steps)) if len(steps) else 1.0
    holes = np.isnan(values)
    timely = max(keep.sum(), 1)
    keep &= fill_holes(values, recording, time, step)
    spoiled = max(timely - keep.sum(), np.sum([part.coded for part in parts], 0).max())
    filled = holes[keep].sum(0) / max(keep.sum(), 1) if holes.any() else ()
    if not keep.all():
        recording, time, values, row = recording[keep], time[keep], values[keep], row[keep]
        origin = origin[keep]
    if len(recording) == 0:
        raise InputError(place, "no row has a value in every column", "Leave some out: --ignore")

    cuts = np.flatnonzero((np.diff(recording) != 0) | (np.diff(time) > GAP_STEPS * step)) + 1
    start, end = np.append(0, cuts), np.append(cuts, len(recording))
    lost = np.setdiff1d(np.arange(len(names)), recording[start])
    skipped = [item for domain in domains for item in domain.skipped]
    skipped += [item for part in parts for item in part.skipped]
    if dropped := timely - keep.sum():
        skipped.append(Skipped(place, f"{dropped:,} rows lie in holes too long to fill", 0))
    skipped += [Skipped(names[index], "no row has a value in every column") for index in lost]
    return Recordings(
        place=place,
        columns=columns.variables,
        values=values,
        time=time,
        row=row.astype(np.int32),
        dated=parts[0].dated,
        step=step,
        names=tuple(names),
        groups=pd.factorize(np.array([g for part in parts for g in part.groups], object))[0],
        stretches=Stretches(recording[start], start, end),
        skipped=tuple(skipped),
        warnings=first_few(warnings),
        origin=origin,
        in_seconds=parts[0].in_seconds,
        unmeasured=min(float(spoiled / timely), 1.0),
        hidden_noise={
            n: hidden_noise(f) for n, f in zip(columns.variables, filled, strict=False) if f
        },
    )


def thinned(recordings: Recordings, step: float) -> Recordings:
    """A row at every multiple of a longer step. It is named after the nearest of the old rows."""
    stretches = recordings.stretches
    owner = np.repeat(np.arange(len(stretches)), stretches.lengths)
    elapsed = recordings.time - recordings.time[stretches.start][owner]
    tick = np.floor((elapsed + recordings.step / 2) / step)
    keep = np.append(True, (np.diff(tick) != 0) | (np.diff(owner) != 0))
    position = np.append(0, np.cumsum(keep))
    values, time = recordings.values[keep], recordings.time[keep]
    # Every second or third row is a recording at that rate, with the sensor's own noise.
    if abs((ratio := step / recordings.step) - round(ratio)) > _WHOLE_RATIO * ratio:
        grid = (recordings.time - elapsed + tick * step)[keep]
        values, time = values_at(recordings, np.flatnonzero(keep), grid, owner[keep])
    return replace(
        recordings,
        values=values,
        time=time,
        row=recordings.row[keep],
        origin=None if recordings.origin is None else recordings.origin[keep],
        step=step,
        hidden_noise={},  # a filled row has lost its neighbours
        stretches=Stretches(
            stretches.recording, position[stretches.start], position[stretches.end]
        ),
    )


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _table_rows(table: Table, columns: Columns, alone: bool) -> _Rows:
    frame = table.frame
    needed = [*columns.variables, *([columns.time] if columns.time else [])]
    found = {name: match_column(name, frame.columns) for name in needed}
    if missing := [name for name in needed if found[name] is None]:
        problem = f"it has no column {listed(missing)}, only {listed(frame, 20)}"
        raise InputError(table.place, problem, "Add or rename it, or leave it out with --ignore")

    values = np.empty((len(frame), len(columns.variables)))
    warnings, skipped, coded = [], [], np.zeros(len(columns.variables), int)
    for index, name in enumerate(columns.variables):
        column = frame[found[name]]
        numbers, beyond = with_range_ends(column, as_numbers(column))
        warnings += [f"{table.place}: {beyond}"] if beyond else []
        holes = ~(np.abs(numbers) < LARGEST_VALUE)
        values[:, index] = numbers
        if holes.any():
            values[holes, index] = np.nan
            warnings.append(_describe_holes(table.place, name, column, holes))
        codes = columns.conventions.codes_in(values[:, index], table.missing)
        coded[index], found_codes = set_aside(values[:, index], codes, f"{table.name}, {name}")
        skipped += found_codes
        warnings += [
            f"{table.place}: in {name!r}, {c.reason}. They are holes." for c in found_codes
        ]
    time_column = found[columns.time] if columns.time else None
    time, dated = row_times(frame, time_column, table.place) if time_column else (None, False)

    id_column = match_column(columns.id, frame.columns) if columns.id else None
    if id_column is not None:
        recording, names = _ids(frame[id_column])
        if recording[0] < 0:
            problem = f"the first row has no {id_column!r}"
            raise InputError(table.place, problem, "Give every recording an id", "id")
    else:
        recording = _restarts(time, len(frame))
        names = [str(number) for number in range(recording[-1] + 1)]
    if time is not None and dated:
        time, changes = without_clock_changes(time, recording)
        if changes:
            warnings.append(
                f"{table.place}: the clock was set back by an hour at night ({changes} ×), so the "
                "later rows were moved on by that hour."
            )
    if id_column is None and len(names) == 1:
        names = [table.name]
    elif not alone:
        names = [f"{table.name}/{name}" for name in names]

    groups = [f"{table.place}/{name}" for name in names]
    if columns.group and (group_column := match_column(columns.group, frame.columns)):
        first = frame[group_column].groupby(recording).first()
        pairs = zip(first, groups, strict=True)
        groups = [own if pd.isna(given) else category_name(given) for given, own in pairs]
    in_seconds = time_column is not None and is_in_seconds(frame[time_column])
    if time is not None and not in_seconds and may_count_days(time):
        warnings.append(
            f"{table.place}: {time_column!r} was read as plain numbers, but looks like a "
            "spreadsheet's dates. If so, rates are per day; format it as dates to see dates."
        )
    return _Rows(
        values, time, dated, in_seconds, recording, names, groups, warnings, coded, skipped
    )


def _ids(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code a row and the names, in an order that the rows' own does not change."""
    codes, labels = pd.factorize(column.ffill())  # spreadsheets often give an id just once
    names = [category_name(label) for label in labels]
    keys = labels if pd.api.types.is_numeric_dtype(labels.dtype) else pd.Index(names)
    merged, distinct = pd.factorize(keys, sort=True)
    return np.append(merged, -1)[codes], [category_name(name) for name in distinct]


def _describe_holes(place: str, name: str, column: pd.Series, holes: np.ndarray) -> str:
    words = column[holes].dropna()
    seen = (
        f" (such as {str(words.iloc[0])!r} in data row {words.index[0] + 1})" if len(words) else ""
    )
    if holes.all():
        problem = f"the column {name!r} holds no numbers{seen}"
        raise InputError(place, problem, "Fill it in, or leave it out with --ignore")
    return (
        f"{place}: {holes.sum()} values of {name!r} are missing or not numbers{seen}. "
        "Short holes were interpolated, and longer ones are gaps."
    )


def _restarts(time: np.ndarray | None, rows: int) -> np.ndarray:
    """With no id, a clock that goes back to its start begins a new recording."""
    if time is not None and np.isfinite(time).any():
        steps = np.diff(time)
        again = (steps < 0) & (time[1:] == np.nanmin(time))
        if again.any() and again.sum() == np.sum(steps < 0):
            return np.append(0, np.cumsum(again))
    return np.zeros(rows, int)


def _in_order(recording: np.ndarray, time: np.ndarray | None) -> np.ndarray | None:
    """The order that the rows should have; None if they have it."""
    change = np.diff(recording)
    forward = change == 0 if time is None else (change == 0) & (np.diff(time) >= 0)
    if np.all((change > 0) | forward):
        return None
    return np.argsort(recording, stable=True) if time is None else np.lexsort((time, recording))
