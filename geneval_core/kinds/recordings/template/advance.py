"""Progress inside one fit, whose number of rounds is not known beforehand."""

from collections.abc import Callable

from geneval_core.progress import Progress

Advance = Callable[[float], None]  # takes the share that is done


def unreported(_share: float) -> None:
    """For a fit that nobody watches."""


def of_stage(progress: Progress, stage: str) -> Advance:
    return lambda share: progress(stage, int(100 * share), 100)


def within(advance: Advance, first: float, last: float) -> Advance:
    """For a part of the work, which takes it from one share to the other."""
    return lambda share: advance(first + share * (last - first))


class Ticker:
    """Counts samples as done while their batch is still being fitted."""

    def __init__(self, tick: Callable[[int], None], total: int) -> None:
        self._tick, self._total, self._begun = tick, total, 0

    def of_batch(self, samples: int) -> Advance:
        before, self._begun = self._begun, self._begun + samples
        return lambda share: self._tick(min(before + int(share * samples), self._total))
