"""Recordings to laws."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from geneval_core.data import split
from geneval_core.data.columns import NO_COLUMN, Columns, is_nearly_empty, match_column
from geneval_core.data.domain import Domain, Recordings, Skipped, Stretches, Table
from geneval_core.data.recordings import thinned, to_recordings
from geneval_core.errors import InputError, listed
from geneval_core.laws.laws import Description, Laws, Samples, Source
from geneval_core.laws.series.law import SeriesLaw, reach_names
from geneval_core.laws.series.methods import chooser_for
from geneval_core.laws.series.wander import Wander
from geneval_core.laws.series.windows import Cutting, column_indices
from geneval_core.progress import Progress
from geneval_core.settings import Settings

_SAME_RATE = 1.25
_OTHER_UNIT, _HOURS_A_DAY = 50, 24
_IDLE_SWING = 0.1


@dataclass(frozen=True)
class SeriesExtractor:
    columns: Columns
    step: float
    law: SeriesLaw
    cutting: Cutting
    least_swing: tuple[float, ...] = ()  # of each state, in all but 5% of the reference
    wander: Wander | None = None

    @property
    def description(self) -> Description:
        columns, cutting = self.columns, self.cutting
        return Description(
            form=self.law.form_name,
            reach_names=reach_names(columns.variables),
            notes=(columns.describe(), cutting.describe(), self.law.note()),
            choices={
                "time": columns.time or NO_COLUMN,
                "id": columns.id or NO_COLUMN,
                "states": list(columns.states),
                "inputs": list(columns.inputs),
                "window": None if cutting.whole else cutting.window,
                "stride": None if cutting.whole else cutting.stride,
            },
        )

    def read(self, domains: Sequence[Domain]) -> Recordings:
        recordings = to_recordings(domains, self.columns)
        ratio = recordings.step / self.step
        if 1 / _SAME_RATE <= ratio <= _SAME_RATE:
            return recordings
        steps = f"its rows are {recordings.step:.4g} apart, and the source's {self.step:.4g}"
        if _is_other_unit(ratio, recordings.in_seconds):
            remedy = "Use the same unit of time in both, and thin the finer one to the other's rate"
            raise InputError(recordings.place, steps, remedy, "target")
        if ratio > 1:
            remedy = (
                "A fitted bound cannot be thinned: check the source itself against this target, "
                "which compares both at the coarser rate"
            )
            raise InputError(recordings.place, steps, remedy, "target")
        warning = f"{recordings.place}: {steps}, so it was thinned to the source's rate."
        return replace(thinned(recordings, self.step), warnings=(*recordings.warnings, warning))

    def extract(self, content: Recordings, device: str, progress: Progress) -> Laws:
        windows = self.cutting.cut(content.stretches)
        return self.extract_windows(content, windows, device, progress, is_target=True)[0]

    def extract_windows(
        self,
        recordings: Recordings,
        windows: Stretches,
        device: str,
        progress: Progress,
        is_target: bool,
    ) -> tuple[Laws, np.ndarray]:
        """The laws, and which windows they are of: a source loses those whose fit failed."""
        needed = self.cutting.shortest if self.cutting.whole else self.cutting.window
        if len(windows) == 0:
            problem = (
                f"its longest stretch without a gap has {recordings.stretches.lengths.max()} rows, "
                f"and a sample needs {needed}"
            )
            raise InputError(recordings.place, problem, "Give longer ones, or a shorter --window")

        def tick(done: int) -> None:
            progress("Recovering laws", done, len(windows))

        described = self.law.describe(recordings, windows, device, tick, is_target)
        unused = np.setdiff1d(recordings.stretches.recording, windows.recording)
        reason = f"shorter than the {needed} rows that a sample needs"
        skipped = [*recordings.skipped, *(Skipped(recordings.names[i], reason) for i in unused)]
        warnings, kept, failed = list(described.warnings), np.ones(len(windows), bool), 0
        if described.failed is not None and (count := int(described.failed.sum())):
            opening = f"the fit failed or diverged on {count} of {len(windows)} samples"
            if is_target:
                failed = count
                warnings.append(f"{opening}. They count as outside.")
            else:
                # A score of infinity among the calibration's could put everything inside.
                kept = ~described.failed
                skipped += _failures(recordings, windows[~kept])
                warnings.append(
                    f"{opening}, which were left out. Such samples of a target count as outside."
                )
                described, windows = described.only(kept), windows[kept]
        if idle := self._idle(described.reach):
            warnings.append(
                f"in {idle} of {len(windows)} samples no state swings a tenth as far as in the "
                "source's calmest. A system at rest, or a dead sensor, obeys any law."
            )
        samples = Samples(
            names=tuple(recordings.names[index] for index in windows.recording),
            groups=recordings.groups[windows.recording],
            item=windows.recording,
            fingerprint=described.fingerprint,
            start=recordings.row[windows.start],
            end=recordings.row[windows.end - 1] + 1,
            times=recordings.clock(np.stack([windows.start, windows.end - 1], 1)),
        )
        laws = Laws(
            samples=samples,
            theta=described.theta,
            views=described.views,
            reach=described.reach,
            terms=described.terms,
            skipped=tuple(skipped),
            warnings=(*recordings.warnings, *(f"{recordings.place}: {w}" for w in warnings)),
            failed=failed,
            idle=idle,
            distances=self.wander.distances(described.views, is_target) if self.wander else {},
        )
        return laws, kept

    def swings(self, reach: np.ndarray) -> np.ndarray:
        """Samples × states: the highest value less the lowest."""
        return reach[:, 2::3][:, : len(self.columns.states)]

    def _idle(self, reach: np.ndarray) -> int:
        least = np.array(self.least_swing)
        if not least.any():
            return 0
        return int((self.swings(reach) < _IDLE_SWING * least)[:, least > 0].all(1).sum())


def fit_series(
    domains: Sequence[Domain], settings: Settings, device: str, progress: Progress, hold_out: bool
) -> Source:
    """Without `hold_out`, everything is on the reference side."""
    chooser = chooser_for(settings, hold_out)
    columns = chooser.columns(domains[0].tables[0])
    recordings = to_recordings(domains, columns)
    recordings = replace(recordings, groups=_groups_with_copies(recordings))
    recordings = _at_step(recordings, max(domain.step for domain in domains))
    stretches = recordings.stretches
    groups = recordings.groups[stretches.recording]
    by_group = len(np.unique(groups)) >= split.MIN_GROUPS
    if not hold_out:
        sides = stretches, stretches[:0]
    elif by_group:
        chosen = split.split_groups(groups, stretches.lengths, settings.seed)
        sides = stretches[chosen], stretches[~chosen]
    else:
        unit = settings.stride or settings.window or 1
        sides = split.split_blocks(stretches, settings.seed, settings.window or 100, unit)
    if len(sides[0]) == 0:
        problem = f"its {len(recordings.time)} rows are too few to split"
        raise InputError(recordings.place, problem, "Give more, or a shorter --stride", "source")

    progress("Choosing the law", 0, 1)
    choice = chooser.choose(recordings, sides[0], columns, device, progress)
    if choice.columns.variables != columns.variables:
        order = column_indices(recordings, choice.columns.variables)
        values = np.ascontiguousarray(recordings.values[:, order])
        recordings = replace(recordings, columns=choice.columns.variables, values=values)
    extractor = SeriesExtractor(choice.columns, recordings.step, choice.law, choice.cutting)
    cuts = [choice.cutting.cut(side) for side in sides]
    fields = (np.concatenate([getattr(c, f) for c in cuts]) for f in ("recording", "start", "end"))
    windows = Stretches(*fields)
    order_in_time = np.argsort(windows.start)
    laws, kept = extractor.extract_windows(
        recordings, windows[order_in_time], device, progress, False
    )
    is_reference = order_in_time[kept] < len(cuts[0])
    if is_reference.any():
        least = np.quantile(extractor.swings(laws.reach[is_reference]), 0.05, axis=0)
        extractor = replace(extractor, least_swing=tuple(least.tolist()))
    if hold_out and not by_group and (wander := Wander.of(laws.views, is_reference)):
        extractor = replace(extractor, wander=wander)
        laws = replace(laws, distances=wander.distances(laws.views, is_target=False))
    warnings = (*choice.warnings, *_empty_columns(domains[0].tables[0], columns, settings))
    return Source(extractor, recordings, laws, is_reference, by_group, warnings)


def coarser_step(sources: Sequence[Domain], targets: Sequence[Domain], settings: Settings) -> float:
    """The step of the coarsest target, or 0. Whatever cannot be read here is reported later."""
    steps: dict[int, float] = {}  # by identity, as a domain may be on both sides
    in_seconds = True
    with suppress(InputError):
        columns = chooser_for(settings, True).columns(sources[0].tables[0])
        columns = replace(columns, states=columns.states[:1], inputs=())
        if columns.time is None:
            return 0.0
        for domain in {id(domain): domain for domain in (*sources, *targets)}.values():
            with suppress(InputError):
                found = to_recordings([domain], columns)
                steps[id(domain)], in_seconds = found.step, in_seconds and found.in_seconds
    own = sorted(steps[id(domain)] for domain in sources if id(domain) in steps)
    if not own:
        return 0.0
    others = (steps.get(id(domain), 0.0) for domain in targets)
    coarser = (step for step in others if step > _SAME_RATE * own[0])
    usual = own[(len(own) - 1) // 2]
    return max((s for s in coarser if not _is_other_unit(s / usual, in_seconds)), default=0.0)


def _is_other_unit(ratio: float, in_seconds: bool) -> bool:
    """A unit of time that differs looks like a rate that differs, and must not pass for one."""
    ratio = max(ratio, 1 / ratio)
    return ratio >= _OTHER_UNIT or (not in_seconds and abs(ratio / _HOURS_A_DAY - 1) < 0.01)


def _at_step(recordings: Recordings, step: float) -> Recordings:
    if step <= _SAME_RATE * recordings.step:
        return recordings
    warning = (
        f"{recordings.place}: its rows are {recordings.step:.4g} apart, and a target's {step:.4g}, "
        "so it was thinned to that rate. If the units of time differ, convert one and check again."
    )
    return replace(thinned(recordings, step), warnings=(*recordings.warnings, warning))


def _empty_columns(table: Table, columns: Columns, settings: Settings) -> list[str]:
    asked = {match_column(name, columns.ignored) for name in settings.ignore}
    names = [n for n in columns.ignored if n not in asked and is_nearly_empty(table.frame[n])]
    words = f"{table.place}: {listed(names)} left out, being wholly or nearly empty."
    return [words] if names and settings.states is None else []


def _failures(recordings: Recordings, windows: Stretches) -> list[Skipped]:
    rows = zip(windows.recording, recordings.row[windows.start], strict=True)
    return [Skipped(recordings.names[i], f"the fit from row {row} failed") for i, row in rows]


def _groups_with_copies(recordings: Recordings) -> np.ndarray:
    stretches = recordings.stretches
    sums = np.add.reduceat(recordings.values, stretches.start).sum(1)
    marks = np.bincount(stretches.recording, sums, len(recordings.names))
    # Recordings with no usable rows, or only zeros, are no copies of each other.
    marks = np.where(marks == 0, np.arange(len(marks)) * 1e-300, marks)
    return split.merge_duplicates(recordings.groups, marks)
