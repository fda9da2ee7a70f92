"""The options of a study, shared by the CLI, the dashboard and the Python API."""

from __future__ import annotations

import difflib
import math
import numbers
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from geneval_core.errors import InputError

MAX_ALPHA = 0.2
CHOICES = {
    "kind": ("series", "images", "table", "embeddings"),
    "features": ("pooled", "maps"),
    "device": ("auto", "cpu", "cuda"),
    "score": ("law", "rho"),
    "rule": ("conformal", "paper"),
}
_WHOLE_NUMBERS = {"degree": 1, "window": 2, "stride": 1, "seed": 0, "limits": 1, "hidden": 0}
_LISTS = ("states", "inputs", "ignore", "terms", "categorical", "numeric", "missing")
_TEXTS = (
    *("time", "id", "group", "domain", "label", "prediction", "confidence", "by"),
    *("labels", "method", "template", "backbone", "scheduler"),
)


@dataclass(frozen=True)
class Settings:
    """None means: detect it, and say what was chosen."""

    kind: str | None = None
    time: str | None = None
    id: str | None = None
    states: tuple[str, ...] | None = None
    inputs: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    group: str | None = None
    domain: str | None = None
    labels: str | tuple[str, ...] | None = None  # one table for all images, or one a domain
    degree: int | None = None
    terms: tuple[str, ...] = ()
    window: int | None = None
    stride: int | None = None
    alpha: float = 0.05
    seed: int = 0
    device: str = "auto"
    score: str = "law"
    rule: str = "conformal"
    method: str | None = None  # a name in kinds.recordings.methods
    template: str | None = None
    scheduler: str | None = None
    label: str | None = None
    prediction: str | None = None
    confidence: str | None = None
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    by: str | None = None
    backbone: str | None = None
    features: str | None = None  # "pooled" for a backbone; for an array, as its shape says
    limits: int = 1  # multiplies every limit on the size of an input
    rate: float | None = None  # in hertz, of recordings that have no time
    missing: tuple[str, ...] = ()  # further values that mean "not measured"
    discover: bool = False  # look for the terms that a template lacks
    hidden: int | None = None  # the number of hidden states, to discover with no template

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The columns that hold what a model is asked for or has answered. They are no factors."""
        return tuple(name for name in (self.label, self.prediction, self.confidence) if name)

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        for name, allowed in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in allowed:
                remedy = f"Choose one of {', '.join(allowed)}"
                raise InputError(f"--{name}", f"{value!r} is not offered", remedy, name)
        for name, least in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                remedy = f"Give a whole number of at least {least}"
                raise InputError(f"--{name}", f"{value!r} is out of range", remedy, name)
        if self.rate is not None and not (
            isinstance(self.rate, int | float) and 0 < self.rate < math.inf
        ):
            remedy = "Give the rows a second, such as 250"
            raise InputError("--rate", f"{self.rate!r} is out of range", remedy, "rate")

    @classmethod
    def of(cls, **options: Any) -> Settings:
        """Settings from loosely typed options: "a,b" for a list, a number for a column's name."""
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            near = difflib.get_close_matches(name, known, 1)
            remedy = f"Did you mean {near[0]}" if near else f"The options are {', '.join(known)}"
            raise InputError(name, "there is no such option", remedy)
        return cls(**{k: _typed(k, v) for k, v in options.items() if v is not None})


def check_alpha(alpha: float) -> None:
    if not (isinstance(alpha, numbers.Real) and 0 < alpha <= MAX_ALPHA):
        remedy = f"Give a false-alarm rate above 0 and at most {MAX_ALPHA}, such as 0.05"
        raise InputError("--alpha", f"{alpha!r} is out of range", remedy, "alpha")


def is_backbone_file(name: str) -> bool:
    """Whether `--backbone` names a file, and not a model of a hub."""
    if re.fullmatch(r"hf:\w[\w.-]*(/\w[\w.-]*)?", name):
        return False
    return bool(re.search(r"[/\\]|\.onnx$", name.removeprefix("timm/"), re.IGNORECASE))


def _typed(name: str, value: Any) -> Any:
    if name in _LISTS:
        if isinstance(value, str):
            value = re.split(r",(?![^()]*\))", value)  # a comma inside brackets is part of a name
        items = value if isinstance(value, Iterable) else [value]
        return tuple(text for item in items if (text := str(item).strip()))
    if name == "labels" and isinstance(value, list | tuple):
        paths = tuple(_typed(name, path) for path in value)
        return paths[0] if len(paths) == 1 else paths or None
    if name in ("labels", "template", "backbone"):
        return os.path.expanduser(str(value))  # noqa: PTH111 (a Path would respell a model's name)
    if name in _TEXTS:
        return str(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else value
