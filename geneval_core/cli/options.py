"""The options that several commands share, declared once."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from geneval_core.kinds.recordings.methods import METHODS

_COLUMNS, _LAW, _BOUND = "Columns (detected when left out)", "Samples and law", "Bound"
# Name: type, placeholder, panel, help. All default to None, which leaves the choice to Settings.
_OPTIONS: dict[str, tuple[type, str, str, str]] = {
    "kind": (str, "series|images|table|embeddings", _COLUMNS, "The kind of data."),
    "time": (str, "C", _COLUMNS, "The time column, or none."),
    "id": (str, "C", _COLUMNS, "The column that names a recording or a row, or none."),
    "states": (str, "C,…", _COLUMNS, "The measured states."),
    "inputs": (str, "C,…", _COLUMNS, "The inputs that drive them, or none."),
    "ignore": (str, "C,…", _COLUMNS, "Columns to leave out, such as labels."),
    "group": (str, "C", _COLUMNS, "Samples that share it (a patient, a machine) are related."),
    "label": (str, "C", _COLUMNS, "What a model is to predict. Its law is tested apart."),
    "prediction": (str, "C", _COLUMNS, "What a model has predicted."),
    "confidence": (str, "C", _COLUMNS, "How sure the model was, from 0 to 1."),
    "categorical": (str, "C,…", _COLUMNS, "Columns of a table to read as categories."),
    "numeric": (str, "C,…", _COLUMNS, "Columns of a table to read as numbers."),
    "by": (str, "C", _COLUMNS, "Break each target's result down by this column."),
    "domain": (str, "C", _COLUMNS, "Split each table into domains by this column."),
    "labels": (
        list[str],
        "F…",
        _COLUMNS,
        "A table with a row for each image: one, or one a domain.",
    ),
    "rate": (float, "HZ", _COLUMNS, "The sampling rate of recordings that have no time."),
    "missing": (str, "V,…", _COLUMNS, "Further values that mean not measured, such as -999."),
    "window": (int, "N", _LAW, "Cut recordings into samples of this many rows."),
    "stride": (int, "N", _LAW, "Rows from one window's start to the next."),
    "degree": (int, "N", _LAW, "The degree of the polynomial library. Default: up to 3."),
    "terms": (str, "T,…", _LAW, "More terms for the library, such as sin(x)."),
    "method": (str, "|".join(METHODS), _LAW, "How a law is recovered."),
    "template": (str, "NAME_OR_FILE", _LAW, "Equations with unknown parameters, to fit."),
    "discover": (bool, "", _LAW, "Find the terms that the template lacks."),
    "hidden": (int, "N", _LAW, "With --discover and no template: the number of hidden states."),
    "backbone": (str, "NAME_OR_FILE", _LAW, "A timm model, hf:NAME or an ONNX file, for images."),
    "features": (str, "pooled|maps", _LAW, "What to read from the backbone. Default: pooled."),
    "seed": (int, "S", _LAW, "The seed of the split. Default: 0."),
    "device": (str, "auto|cpu|cuda", _LAW, "Where to compute. Default: auto."),
    "scheduler": (str, "ADDRESS", _LAW, "Extract on this Dask cluster."),
    "limits": (int, "N", _LAW, "Multiply every limit on the size of an input by N. Default: 1."),
    "alpha": (float, "A", _BOUND, "The false-alarm rate of a sample. Default: 0.05."),
    "score": (str, "law|rho", _BOUND, "rho is the published score. Default: law."),
    "rule": (str, "conformal|paper", _BOUND, "paper is the published rank, which does not cover."),
}
_REPEATABLE = ("states", "inputs", "ignore", "terms", "categorical", "numeric", "missing")
_SEVERAL_PATHS = ("--source", "--target", "--predictions", "--labels")

PATHS = "A table, a folder of tables or photographs, or a zip. One or several."
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and no more.")]


def with_settings(*without: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the shared options to a command, which gets them as its argument `options`."""
    names = [name for name in _OPTIONS if name not in without]
    lists = [name for name in names if name in _REPEATABLE]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            options = {name: arguments.pop(name) for name in names}
            joined = {n: ",".join(options[n]) if options[n] else None for n in lists}
            command(options=options | joined, **arguments)

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [parameter for name, parameter in own.items() if name != "options"]
        parameters += map(_parameter, names)
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def repeat_path_flags(arguments: list[str]) -> list[str]:
    """`--target a b`, as a shell's glob gives it, becomes `--target a --target b`."""
    result: list[str] = []
    flag = None
    for argument in arguments:
        if argument.startswith("-"):
            name = argument.partition("=")[0]
            flag = name if name in _SEVERAL_PATHS else None
        elif flag and result[-1] != flag:
            result.append(flag)
        result.append(argument)
    return result


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, panel, text = _OPTIONS[name]
    option = typer.Option(
        f"--{name}", metavar=placeholder, help=text, rich_help_panel=panel, show_default=False
    )
    value: Any = list[str] if name in _REPEATABLE else kind
    annotation = Annotated[value | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
