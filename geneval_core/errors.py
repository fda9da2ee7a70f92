"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, with the place where it was found and the remedy.

    `field` names the option at fault, so that a form can show the message beside it.
    """

    def __init__(self, place: str, problem: str, remedy: str, field: str | None = None) -> None:
        super().__init__(place, problem, remedy, field)
        self.place, self.problem, self.remedy, self.field = place, problem, remedy, field

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}. {self.remedy}."


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Give this field to the input errors that name none."""
    try:
        yield
    except InputError as error:
        error.field = error.field or field
        raise


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names of a collection, for a message."""
    items = [repr(str(name)) for name in names]
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def first_few(warnings: list[str], most: int = 6) -> tuple[str, ...]:
    more = [f"{len(warnings) - most} more warnings like these."] if len(warnings) > most else []
    return (*warnings[:most], *more)
