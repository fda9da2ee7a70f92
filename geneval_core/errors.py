"""The one error that users are meant to see."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from string import Formatter
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Option:
    """An option that a message names. Each front end words it in its own way."""

    name: str


# Words, an option, or several of these in a row.
Text: TypeAlias = "str | Option | tuple[Text, ...]"


def phrase(template: str, *values: object) -> Text:
    """`str.format` for a message that names options: phrase("Give {--window} {}", longest).

    Only the template is parsed, so a user's column called "--window" stays as it is.
    """
    parts: list[Text] = []
    rest, formatter = iter(values), Formatter()
    for words, name, spec, conversion in formatter.parse(template):
        parts.append(words)
        if name:
            parts.append(Option(name.removeprefix("--").replace("-", "_")))
        elif name is not None:
            value = formatter.convert_field(next(rest), conversion)
            parts.append(value if isinstance(value, Option | tuple) else format(value, spec or ""))
    return tuple(parts)


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_words(name: str) -> str:
    """For text that is stored, and so is read in every front end."""
    return f"“{name.replace('_', ' ')}”"


def worded(text: Text, option: Callable[[str], str] = as_flag) -> str:
    if isinstance(text, tuple):
        return "".join(worded(part, option) for part in text)
    return option(text.name) if isinstance(text, Option) else text


class InputError(ValueError):
    """Bad input, with the place where it was found and the remedy.

    Attributes:
        place: The file, column or option in which it was found.
        problem: What is wrong there.
        remedy: What to do about it.
        field: The option at fault, if any, so that a form can show the message beside it.
    """

    def __init__(self, place: Text, problem: Text, remedy: Text, field: str | None = None) -> None:
        super().__init__(place, problem, remedy, field)
        self.place, self.problem, self.remedy = worded(place), worded(problem), worded(remedy)
        self.field = field

    def __str__(self) -> str:
        return self.worded(as_flag)

    def worded(self, option: Callable[[str], str]) -> str:
        """The message, with `option(name)` wherever it names an option."""
        place, problem, remedy, _ = self.args
        return worded((place, ": ", problem, ". ", remedy, "."), option)

    def to_json(self) -> list[Any]:
        """In JSON's own types, so that another process can word it."""
        return [*map(_text_to_json, self.args[:3]), self.field]

    @staticmethod
    def from_json(stored: list[Any]) -> "InputError":
        place, problem, remedy = map(_text_from_json, stored[:3])
        return InputError(place, problem, remedy, stored[3])


def _text_to_json(text: Text) -> Any:
    if isinstance(text, tuple):
        return [_text_to_json(part) for part in text]
    return {"option": text.name} if isinstance(text, Option) else text


def _text_from_json(stored: Any) -> Text:
    if isinstance(stored, list):
        return tuple(_text_from_json(part) for part in stored)
    return Option(stored["option"]) if isinstance(stored, dict) else stored


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Give this field to the input errors that name none."""
    try:
        yield
    except InputError as error:
        error.field = error.field or field
        raise


def out_of_memory() -> InputError:
    remedy = phrase("Check the data in parts, or with a longer {--stride}")
    return InputError("Out of memory", "the data does not fit on this machine or its GPU", remedy)


@contextmanager
def within_memory() -> Iterator[None]:
    """torch reports a failed allocation as a RuntimeError, which only its text tells apart."""
    try:
        yield
    except RuntimeError as error:
        if any(words in str(error) for words in ("DefaultCPUAllocator", "out of memory")):
            raise out_of_memory() from error
        raise


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names of a collection, for a message."""
    items = [repr(str(name)) for name in names]
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def first_few(warnings: list[str], most: int = 6) -> tuple[str, ...]:
    more = [f"{len(warnings) - most} more warnings like these."] if len(warnings) > most else []
    return (*warnings[:most], *more)
