"""The keywords of the Python API, each typed and described once.

A function declares `**options: Unpack[Options]`, which type checkers and editors read. `explicit`
spells the same keywords out in its signature and docstring, for `help` and a notebook's `?`.
"""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Annotated, Literal, ParamSpec, TypedDict, TypeVar, get_args

from geneval_core.errors import InputError, within_memory
from geneval_core.settings import Settings

P = ParamSpec("P")
R = TypeVar("R")
Column = str | int | None  # an array's columns are numbered
Names = str | Iterable[str | int | float] | None  # a list, or one string with commas
File = str | PathLike[str] | None


class JudgingOptions(TypedDict, total=False):
    """Those that a fitted bound still takes: `degree` and `terms` only with `discover`."""

    alpha: Annotated[float | None, "The false-alarm rate of one sample, at most 0.2."]
    score: Annotated[Literal["law", "rho"] | None, '"rho" is the published score.']
    rule: Annotated[
        Literal["conformal", "paper"] | None, '"paper" is the published rank, which does not cover.'
    ]
    by: Annotated[Column, "Break each target's result down by this column."]
    domain: Annotated[Column, "Split each table into domains by this column."]
    labels: Annotated[File | Sequence[File], "A table with a row for each image; or one a domain."]
    backbone: Annotated[File, 'For images: a timm name, "hf:NAME", or where an ONNX file is.']
    device: Annotated[Literal["auto", "cpu", "cuda"] | None, "Where to compute."]
    scheduler: Annotated[str | None, "The address of a Dask scheduler, to extract on its cluster."]
    limits: Annotated[int | None, "Multiplies every limit on the size of an input."]
    missing: Annotated[Names | float, 'Further values that mean "not measured", such as -999.']
    rate: Annotated[float | None, "The sampling rate in hertz, of recordings that have no time."]
    discover: Annotated[bool | None, "Find the terms that a template, or the source's law, lacks."]
    degree: Annotated[int | None, "The degree of the polynomial library. By default up to 3."]
    terms: Annotated[Names, 'More terms for the library, such as "sin(x)".']


class Options(JudgingOptions, total=False):
    """Those of the command line. Whatever is None is detected, and `notes` say what was chosen."""

    kind: Annotated[Literal["series", "images", "table", "embeddings"] | None, "The kind of data."]
    time: Annotated[Column, 'The time column, or "none".']
    id: Annotated[Column, 'The column that names a recording or a row, or "none".']
    states: Annotated[Names, "The measured states of a recording."]
    inputs: Annotated[Names, 'The inputs that drive them, or "none".']
    ignore: Annotated[Names, "Columns to leave out."]
    group: Annotated[Column, "Samples that share it, such as a patient's, are related."]
    label: Annotated[Column, 'What a model is to predict. For images in class folders, "folder".']
    prediction: Annotated[Column, "What a model has predicted."]
    confidence: Annotated[Column, "How sure the model was, from 0 to 1."]
    categorical: Annotated[Names, "Columns of a table to read as categories."]
    numeric: Annotated[Names, "Columns of a table to read as numbers."]
    window: Annotated[int | None, "Cut recordings into samples of this many rows."]
    stride: Annotated[int | None, "Rows from one window's start to the next."]
    method: Annotated[
        Literal["sindy", "template", "ltc", "pinn", "spectral"] | None,
        "How the law of a recording is recovered.",
    ]
    template: Annotated[File, "Equations with unknown parameters: a built-in name or a TOML file."]
    hidden: Annotated[int | None, "With `discover` and no template: the number of hidden states."]
    features: Annotated[Literal["pooled", "maps"] | None, "What to read from the backbone."]
    seed: Annotated[int | None, "The seed of the split into reference and calibration."]


def explicit(
    options: type | None = None, *, without: Iterable[str] = (), defaults: object = Settings
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Spell `**options` out as keywords, and answer a misspelt one with a suggestion.

    Every function of the API passes through here, so torch's lack of memory gets its message too.

    Args:
        options: The TypedDict of the keywords, if the function has any beside its own.
        without: Those that mean nothing to this function, and so are not shown.
        defaults: Has the value that each gets when it is left out, as an attribute.
    """
    hints = options.__annotations__ if options else {}
    shown = {name: get_args(hint) for name, hint in hints.items() if name not in without}

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        more = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=getattr(defaults, name, None),
                annotation=kind,
            )
            for name, (kind, _) in shown.items()
        ]
        offered = [parameter.name for parameter in own + more if parameter.name != "self"]
        # One that is not offered here is no typing error: the study says what is wrong with it.
        known = {*offered, *(vars(Settings()) if options else ())}

        @functools.wraps(function)
        def wrapper(*arguments: P.args, **keywords: P.kwargs) -> R:
            for name in keywords:
                if name not in known:
                    raise _misspelt(name, offered)
            with within_memory():
                return function(*arguments, **keywords)

        lines = "".join(f"\n    {name}: {about}" for name, (_, about) in shown.items())
        wrapper.__doc__ = inspect.getdoc(function) or ""
        wrapper.__doc__ += f"\n\nKeyword Args:{lines}" if lines else ""
        wrapper.__signature__ = signature.replace(parameters=own + more)  # type: ignore[attr-defined]
        return wrapper

    return decorate


def _misspelt(name: str, offered: list[str]) -> InputError:
    near = difflib.get_close_matches(name, offered, 1)
    remedy = f"Did you mean {near[0]}" if near else f"The options are {', '.join(offered)}"
    return InputError(name, "there is no such option", remedy)
