"""What a file shows before any source is known, kept under the digest of its bytes."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import numpy as np

from geneval_core.data.domain import Skipped
from geneval_core.data.files import File
from geneval_core.data.writing import replacing
from geneval_core.errors import InputError

FORMAT = 1
# One file's arrays by name, or why it cannot be used.
Measurement = dict[str, np.ndarray] | Skipped
Measure = Callable[[Sequence[File]], Iterable[Measurement]]


@dataclass
class _Cache:
    folder: Path | None
    digests: dict[str, str] = field(default_factory=dict)  # by place
    found: dict[str, Measurement] = field(default_factory=dict)

    def key(self, file: File, recipe: str) -> str:
        if file.place not in self.digests:
            try:
                content = file.read()
            except InputError:  # the measurer says why; nothing of it reaches the disk
                content = file.place.encode()
            self.digests[file.place] = hashlib.sha256(content).hexdigest()
        return hashlib.sha256(f"{recipe} {self.digests[file.place]}".encode()).hexdigest()

    def holds(self, key: str) -> bool:
        if key not in self.found and self.folder:
            with suppress(Exception):  # absent, or damaged in any way: it is measured again
                content = io.BytesIO((self.folder / key[:2] / f"{key}.npz").read_bytes())
                self.found[key] = dict(np.load(content, allow_pickle=False))
        return key in self.found

    def keep(self, key: str, measurement: Measurement) -> None:
        self.found[key] = measurement
        if self.folder and not isinstance(measurement, Skipped):
            path = self.folder / key[:2] / f"{key}.npz"
            with suppress(InputError), replacing(path) as temporary:  # a full disk only costs time
                np.savez(temporary, **measurement)  # type: ignore[arg-type]


_ACTIVE: ContextVar[_Cache | None] = ContextVar("cache", default=None)


def cache_folder() -> Path | None:
    """GENEVAL_CACHE names the folder, or is "off" to keep nothing after a study."""
    if chosen := os.environ.get("GENEVAL_CACHE"):
        return None if chosen.lower() == "off" else Path(chosen)
    return Path(os.environ.get("GENEVAL_HOME") or Path.home() / ".geneval") / "cache"


@contextmanager
def caching() -> Iterator[None]:
    """Within this, no content is measured twice."""
    token = _ACTIVE.set(_ACTIVE.get() or _Cache(cache_folder()))
    try:
        yield
    finally:
        _ACTIVE.reset(token)


def remembered(files: Sequence[File], recipe: str, measure: Measure) -> Iterator[Measurement]:
    """Each file's measurement, in order. `measure` gets the new files and yields one for each.

    `recipe` names everything besides a file's bytes on which its measurement depends.
    """
    cache = _ACTIVE.get()
    if cache is None:
        yield from measure(files)
        return
    recipe = f"{FORMAT} {metadata.version('geneval')} {recipe}"
    keys = [cache.key(file, recipe) for file in files]
    new: dict[str, File] = {}
    for key, file in zip(keys, files, strict=True):
        if not cache.holds(key):
            new.setdefault(key, file)
    fresh = iter(measure(list(new.values())) if new else ())
    for key, file in zip(keys, files, strict=True):
        if key not in cache.found:
            cache.keep(key, next(fresh))
        found = cache.found[key]
        yield Skipped(file.name, found.reason) if isinstance(found, Skipped) else found
