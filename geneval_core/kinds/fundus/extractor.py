"""Fundus photographs to laws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geneval_core.compute.device import Device
from geneval_core.conformal.laws import Laws, Samples, Term, Terms
from geneval_core.data import split
from geneval_core.data.domain import Domain, Photographs
from geneval_core.data.photographs import to_photographs
from geneval_core.kinds.base import Description, Extractor, Source
from geneval_core.kinds.fundus import radial
from geneval_core.kinds.fundus.grading import REASONS
from geneval_core.kinds.fundus.measuring import Measured, measure
from geneval_core.progress import Progress
from geneval_core.settings import Settings

_WHITENING_FLOOR = 0.01
_PHOTOGRAPHS_AT_ONCE = 256
_TERMS = (
    *(Term(c, name, tested=False) for c in radial.CHANNELS for name in radial.LIBRARY.names),
    *(Term(c, name, 0.01, in_equation=False) for name in radial.STEPS for c in radial.CHANNELS),
    *(
        Term(f"{'RGB'[a]}–{'RGB'[b]}", "colour coupling", 0.01, in_equation=False)
        for a, b in radial.PAIRS
    ),
)
_REACH_NAMES = tuple(
    f"{colour} is {way}" for way in ("darker", "brighter") for colour in ("red", "green", "blue")
)


@dataclass(frozen=True)
class Whitening:
    centre: np.ndarray
    matrix: np.ndarray

    @staticmethod
    def of(rows: np.ndarray) -> Whitening:
        values, vectors = np.linalg.eigh(np.cov(rows.astype(float), rowvar=False, ddof=0))
        return Whitening(rows.mean(0, dtype=float), vectors / np.sqrt(values + _WHITENING_FLOOR))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.centre) @ self.matrix


@dataclass(frozen=True)
class FundusExtractor(Extractor):
    options = ("labels",)

    noise: Whitening
    ray: Whitening
    ray_limit: float  # the distance that all but 5% of the reference's rays keep within
    field_size: float
    quality: float
    group: str | None
    labels: str | None
    notes: tuple[str, ...]

    @property
    def description(self) -> Description:
        law = "Law: colour along rays from the centre of the field, judged by its noise term"
        return Description("radial", _REACH_NAMES, (*self.notes, law))

    def relocated(self, labels: str | None, backbone: str | None) -> FundusExtractor:
        return replace(self, labels=labels)

    def read(self, domains: Sequence[Domain]) -> Photographs:
        return to_photographs(domains, self.group, self.labels)

    def extract(self, content: Photographs, device: Device, progress: Progress) -> Laws:
        return self.laws(content, measure(content, device, progress))

    def laws(self, photographs: Photographs, measured: Measured) -> Laws:
        found = measured.arrays
        samples = Samples(
            names=tuple(photographs.files[index].name for index in measured.files),
            groups=photographs.groups[measured.files],
            item=measured.files,
            fingerprint=found["fingerprint"],
        )
        amplitude, coupling = found["amplitude"], found["coupling"]
        # Logarithms and Fisher's transform make the spread the same at every level.
        steadied = [np.log(amplitude), np.arctanh(0.999 * coupling)]
        terms = Terms(
            _TERMS,
            np.hstack([found["theta"], amplitude, coupling]),
            np.hstack([found["theta"], *steadied]),
        )
        parts = np.empty(found["rays"].shape[:2], np.float16)
        for start in range(0, len(parts), _PHOTOGRAPHS_AT_ONCE):
            some = slice(start, start + _PHOTOGRAPHS_AT_ONCE)
            parts[some] = np.linalg.norm(self.ray(found["rays"][some]), axis=2) / self.ray_limit
        return Laws(
            samples=samples,
            theta=found["theta"].astype(np.float32),
            views={"noise term": self.noise(found["noise"])},
            reach=np.hstack([-found["colour"], found["colour"]]),
            terms=terms,
            parts=parts,
            skipped=measured.skipped,
            warnings=self._format_warnings(photographs.place, found),
            ungradable=tuple(REASONS[code] for code in found["grade"]),
        )

    def _format_warnings(self, place: str, found: dict[str, np.ndarray]) -> tuple[str, ...]:
        size, quality = np.median(found["size"]), np.median(found["quality"])
        differences = []
        if not 0.75 < size / self.field_size < 1 / 0.75:
            differences.append(f"in size ({size:.0f} pixels across, against {self.field_size:.0f})")
        if abs(quality - self.quality) >= 8:
            differences.append(f"in JPEG quality (about {quality:.0f}, against {self.quality:.0f})")
        if not differences:
            return ()
        return (
            f"{place}: the photographs differ from the source's {' and '.join(differences)}. That "
            "is a likely cause of a change in fine detail: export both alike to rule it out.",
        )


def fit_fundus(
    domains: Sequence[Domain],
    settings: Settings,
    device: Device,
    progress: Progress,
    hold_out: bool,
) -> Source:
    photographs = to_photographs(domains, settings.group, settings.labels)
    measured = measure(photographs, device, progress)
    found = measured.arrays
    groups = photographs.groups.copy()
    groups[measured.files] = split.merge_duplicates(groups[measured.files], found["fingerprint"])
    photographs = replace(photographs, groups=groups)
    is_reference = np.ones(len(measured.files), bool)
    if hold_out:
        is_reference = split.split_groups(groups[measured.files], is_reference * 1.0, settings.seed)
    rays = found["rays"][np.flatnonzero(is_reference)[:1000]].reshape(-1, found["rays"].shape[2])
    ray = Whitening.of(rays)
    extractor = FundusExtractor(
        noise=Whitening.of(found["noise"][is_reference]),
        ray=ray,
        ray_limit=float(np.quantile(np.linalg.norm(ray(rays), axis=1), 0.95)) + 1e-12,
        field_size=float(np.median(found["size"][is_reference])),
        quality=float(np.median(found["quality"][is_reference])),
        group=settings.group,
        labels=settings.labels,
        notes=photographs.notes,
    )
    return Source(extractor, photographs, extractor.laws(photographs, measured), is_reference, True)
