"""Known changes to plant in a source's rows, to learn what its bound would catch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from geneval_core.conformal.laws import Laws
from geneval_core.data.domain import Rows
from geneval_core.kinds.base import Control
from geneval_core.kinds.tables.extractor import RowExtractor
from geneval_core.progress import silent

_SHIFTS = (0.25, 0.5, 1.0, 2.0, 4.0, 10.0)
_GAINS = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 9.0)
_SHARES = (0.1, 0.25, 0.5, 1.0)
_DEVIATIONS, _MOST_ROWS = "{:g} SD", 200
Change = Callable[[Rows, float], Rows]


def column_controls(extractor: RowExtractor, rows: Rows) -> tuple[Control, ...]:
    """In the most and the least skewed number, the best predicted one, and a closed category."""
    control, scale = partial(_control, extractor, rows), extractor.encoding.scale
    controls = []
    skews = [abs(scores.skew) for scores in extractor.ranks]
    varying = [index for index in np.argsort(skews) if len(extractor.ranks[index].knots) > 1]
    for index in dict.fromkeys(varying[:1] + varying[-1:]):
        name, one = rows.numeric[index], np.arange(len(scale)) == index
        controls += [
            control(f"the level of {name}", _SHIFTS, partial(_shifted, one * scale), _DEVIATIONS),
            control(f"the scale of {name}", _GAINS, partial(_rescaled, one), gross=False),
        ]
    related = extractor.relations.targets[np.argsort(extractor.tails.scale)]
    for index in related[related < len(scale)][:1]:
        change, shuffle = f"the order of {rows.numeric[index]}", partial(_shuffled, index)
        controls.append(control(change, _SHARES, shuffle, "{:.0%} of the rows", gross=False))
    for index in np.setdiff1d(np.arange(len(rows.categorical)), extractor.open_categories)[:1]:
        change, rename = f"{rows.categorical[index]} to a new category", partial(_renamed, index)
        controls.append(control(change, _SHARES, rename, "{:.0%} of the rows"))
    return tuple(controls)


def embedding_controls(extractor: RowExtractor, rows: Rows) -> tuple[Control, ...]:
    """No coordinate means anything singly, so these change all of them."""
    control, scale = partial(_control, extractor, rows), extractor.encoding.scale
    way = np.random.default_rng(0).choice([-1, 1], len(scale)) * scale
    sizes = (0.05, 0.1, *_SHIFTS)
    return (
        control("the level of every coordinate", sizes, partial(_shifted, way), _DEVIATIONS),
        control("the length", _GAINS, partial(_rescaled, np.ones(len(scale))), gross=False),
        control("the noise in every coordinate", sizes, partial(_noisier, scale), _DEVIATIONS),
    )


def _control(
    extractor: RowExtractor,
    rows: Rows,
    name: str,
    sizes: tuple[float, ...],
    change: Change,
    size_format: str = "{:.0%}",
    gross: bool = True,
) -> Control:
    def plant(size: float, samples: np.ndarray) -> Laws:
        some = replace(
            rows,
            numbers=rows.numbers[samples],
            codes=rows.codes[samples],
            names=tuple(rows.names[sample] for sample in samples),
            groups=rows.groups[samples],
            lines=None,
        )
        return extractor.laws(change(some, size), np.zeros(len(some), bool), {}, silent)

    return Control(name, sizes, plant, size_format, gross, _MOST_ROWS)


def _shifted(step: np.ndarray, rows: Rows, size: float) -> Rows:
    return replace(rows, numbers=rows.numbers + size * step)


def _rescaled(chosen: np.ndarray, rows: Rows, size: float) -> Rows:
    return replace(rows, numbers=rows.numbers * (1 + size * chosen))


def _noisier(scale: np.ndarray, rows: Rows, size: float) -> Rows:
    noise = np.random.default_rng(0).normal(0, size * scale, rows.numbers.shape)
    return replace(rows, numbers=rows.numbers + noise)


def _shuffled(index: int, rows: Rows, share: float) -> Rows:
    numbers, chosen = rows.numbers.copy(), _some(rows, share)
    numbers[chosen, index] = numbers[np.roll(chosen, 1), index]
    return replace(rows, numbers=numbers)


def _renamed(index: int, rows: Rows, share: float) -> Rows:
    codes, levels = rows.codes.copy(), list(rows.levels)
    codes[_some(rows, share), index] = len(levels[index])
    levels[index] += ("a category that was planted as a control",)
    return replace(rows, codes=codes, levels=tuple(levels))


def _some(rows: Rows, share: float) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(rows))[: round(share * len(rows))]
