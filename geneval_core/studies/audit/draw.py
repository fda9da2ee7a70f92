"""What labels were drawn for, and what the answers so far allow to be estimated."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from geneval_core.studies.audit.survey import Survey


@dataclass(frozen=True, eq=False)
class Draw:
    """The samples in the order in which they are to be labelled, and their strata."""

    names: tuple[str, ...]
    strata: np.ndarray
    predicted: np.ndarray  # a class's code, or a number
    scores: np.ndarray  # the probability of the positive class, or NaN
    groups: np.ndarray
    stratum_sizes: np.ndarray
    stratum_blocks: np.ndarray
    population: int

    def probabilities(self, budget: int) -> np.ndarray:
        """The chance that each of the first samples had, given how many its stratum gave."""
        strata = self.strata[:budget]
        return np.bincount(strata)[strata] / self.stratum_sizes[strata]

    def survey(self, rows: np.ndarray) -> tuple[np.ndarray, Survey]:
        """These rows by stratum. Within a block, they also stand for the strata that gave none."""
        rows = rows[np.argsort(self.strata[rows], stable=True)]
        strata = self.strata[rows]
        blocks = self.stratum_blocks[strata]
        weights = self.stratum_sizes[strata] / np.bincount(strata)[strata]
        whole = np.bincount(self.stratum_blocks, self.stratum_sizes)
        weights *= whole[blocks] / np.bincount(blocks, weights)[blocks]
        population = round(self.population * weights.sum() / whole.sum())
        return rows, Survey(weights, blocks, self.groups[rows], population)

    def owed(self, reached: int) -> np.ndarray:
        """The first rows, and one more for each block that none of them is in."""
        firsts = np.unique(self.stratum_blocks[self.strata], return_index=True)[1]
        return np.union1d(np.arange(reached), firsts)
