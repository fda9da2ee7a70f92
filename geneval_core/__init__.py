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

    from geneval_core.studies.check import FittedBound
    from geneval_core.studies.recover import Recovery
    from geneval_core.studies.result import Result

__all__ = ["InputError", "check", "fit", "load", "recover", "simulate"]


def fit(source: Any, **options: Any) -> FittedBound:
    """Put a bound around a source: a path, DataFrame or array, or a list of them to pool.

    The options are those of the command line, such as `time="t"` or `inputs=["u"]`.
    """
    from geneval_core.studies.check import fit_bound

    return fit_bound(source, _Settings.of(**options))


def check(source: Any, target: Any, **options: Any) -> Result:
    """Fit a bound and judge the targets, in one call."""
    from geneval_core.studies.check import check_against_source

    return check_against_source(source, target, _Settings.of(**options))[1]


def load(path: str | os.PathLike[str]) -> FittedBound:
    """Open a bound that `save` or `geneval fit` wrote."""
    from geneval_core.studies.check import load_bound

    return load_bound(Path(path))


def recover(data: Any, **options: Any) -> Recovery:
    """The equations of one data set.

    Besides the options of `fit`, it takes `optimizer` and `sparsity`, as `geneval recover` does.
    """
    from geneval_core.studies.recover import recover_with_options

    return recover_with_options(data, options)


def simulate(scenario: str, **options: Any) -> pd.DataFrame:
    """A built-in scenario: recordings in long format, or the labelled table of a shift.

    The options are those of `geneval simulate`: `n`, `seed`, `noise`, `spread`, `rows`,
    `severity`, `scale`, `measured` and `domains`.
    """
    from geneval_core.simulators.catalogue import Simulation
    from geneval_core.simulators.making import make_table

    return make_table(Simulation.of(scenario, **options))
