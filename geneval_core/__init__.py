"""Does new data obey the same laws as the data that a model was built on?

>>> import geneval_core as geneval
>>> bound = geneval.fit(geneval.simulate("lotka", n=200, seed=0))
>>> bound.check(geneval.simulate("lotka", n=50, seed=1, scale={"death": 1.3})).targets[0].verdict
'outside'

The names in `__all__` are the public interface; everything else may change. Each function imports
its machinery when it is called, so that importing this package, and `geneval --help`, are quick.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneval_core.errors import InputError
from geneval_core.settings import Settings as _Settings

if TYPE_CHECKING:
    import pandas as pd

    from geneval_core.studies.fitted import FittedBound
    from geneval_core.studies.many.accuracy import Accuracy
    from geneval_core.studies.many.backtest import Backtest
    from geneval_core.studies.many.category_shift import CategoryShift
    from geneval_core.studies.many.matrix import Matrix
    from geneval_core.studies.many.selection import Selection
    from geneval_core.studies.monitor import Monitor
    from geneval_core.studies.recover import Recovery
    from geneval_core.studies.result import Result

__all__ = [
    "InputError",
    "accuracy",
    "backtest",
    "category_shift",
    "check",
    "fit",
    "load",
    "matrix",
    "monitor",
    "recover",
    "select",
    "simulate",
]


def fit(source: Any, **options: Any) -> FittedBound:
    """Put a bound around a source: a path, DataFrame or array, or a list of them to pool.

    The options are those of the command line, such as `time="t"` or `inputs=["u"]`.
    """
    from geneval_core.studies.calibrating import fit_bound

    return fit_bound(source, _Settings.of(**options))


def check(source: Any, target: Any, **options: Any) -> Result:
    """Fit a bound and judge the targets, in one call."""
    from geneval_core.studies.check import check_against_source

    return check_against_source(source, target, _Settings.of(**options))[1]


def load(path: str | os.PathLike[str]) -> FittedBound:
    """Open a bound that `save` or `geneval fit` wrote."""
    from geneval_core.studies.fitted import load_bound

    return load_bound(Path(path))


def monitor(bound: FittedBound, state: str | os.PathLike[str] | None = None) -> Monitor:
    """Watch a target that arrives batch by batch. `state` carries on from a saved monitor."""
    from geneval_core.studies.monitor import Monitor

    return Monitor(bound, state)


def recover(data: Any, **options: Any) -> Recovery:
    """The equations of one data set.

    Besides the options of `fit`, it takes `optimizer` and `sparsity`, as `geneval recover` does.
    """
    from geneval_core.studies.recover import recover_with_options

    return recover_with_options(data, options)


def matrix(domains: Any, *, leave_one_out: bool = False, **options: Any) -> Matrix:
    """Judge every domain against every other, or against all the others pooled.

    The domains are a list, a dict by name, or one table that `domain=` splits.
    """
    from geneval_core.studies.many.matrix import cross_check

    return cross_check(domains, _Settings.of(**options), leave_one_out)


def select(source: Any, target: Any = None, **options: Any) -> Selection:
    """Rank the sources, and unions of them, for the targets or else for each other."""
    from geneval_core.studies.many.selection import select_sources

    return select_sources(source, target, _Settings.of(**options))


def accuracy(source: Any, target: Any, *, predictions: Any = None, **options: Any) -> Accuracy:
    """Estimate the accuracy, on each target, of a model that was trained on the source.

    Its answers are the column that `prediction=` names, or `predictions`: a path, DataFrame or
    array, or a list of them.
    """
    from geneval_core.studies.many.accuracy import estimate_accuracy

    return estimate_accuracy(source, target, predictions, _Settings.of(**options))


def backtest(domains: Any, **options: Any) -> Backtest:
    """Hold each labelled domain out, and compare the ranking and the estimate with the truth."""
    from geneval_core.studies.many.backtest import back_test

    return back_test(domains, _Settings.of(**options))


def category_shift(source: Any, target: Any, *, drop: Any = None, **options: Any) -> CategoryShift:
    """Drop a class from the source (by default, each in turn), and see if it falls outside."""
    from geneval_core.studies.many.category_shift import drop_classes

    classes = [] if drop is None else drop if isinstance(drop, list | tuple) else [drop]
    return drop_classes(source, target, [str(name) for name in classes], _Settings.of(**options))


def simulate(scenario: str, **options: Any) -> pd.DataFrame:
    """A built-in scenario: recordings in long format, or the labelled table of a shift.

    The options are those of `geneval simulate`: `n`, `seed`, `noise`, `spread`, `rows`,
    `severity`, `scale`, `measured` and `domains`.
    """
    from geneval_core.simulators.catalogue import Simulation
    from geneval_core.simulators.making import make_table

    return make_table(Simulation.of(scenario, **options))
