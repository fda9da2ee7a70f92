"""Images: a fundus photograph is read along rays, and any image through a backbone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from geneval_core.errors import InputError, Option, phrase
from geneval_core.kinds import forms
from geneval_core.kinds.base import Kind, Source

if TYPE_CHECKING:
    from geneval_core.compute.device import Device
    from geneval_core.data.domain import Domain
    from geneval_core.progress import Progress
    from geneval_core.settings import Settings

_COLOURS = {"R": "red", "G": "green", "B": "blue"}


class ImagesKind(Kind):
    name, words = "images", "photographs"
    plots = ("photographs",)
    options = ("backbone", "features", "states", "inputs", "window", "stride", "degree", "terms")

    def fit(
        self,
        domains: Sequence[Domain],
        settings: Settings,
        device: Device,
        progress: Progress,
        hold_out: bool,
    ) -> Source:
        if settings.backbone:
            from geneval_core.kinds.embeddings.backbone import Backbone
            from geneval_core.kinds.embeddings.images import fit_images

            backbone = Backbone.named(settings.backbone, settings.features == "maps")
            return fit_images(backbone, domains, settings, device, progress, hold_out)
        if settings.features:
            remedy = phrase("Name one with {--backbone}")
            raise InputError(Option("features"), "it needs a model", remedy, "features")
        from geneval_core.kinds.fundus.extractor import fit_fundus

        return fit_fundus(domains, settings, device, progress, hold_out)

    def fit_raw(
        self, domains: Sequence[Domain], settings: Settings, device: Device, progress: Progress
    ) -> Source:
        from geneval_core.kinds.embeddings.appearance import Appearance
        from geneval_core.kinds.embeddings.images import fit_images
        from geneval_core.kinds.fundus.likeness import are_fundus_photographs

        if are_fundus_photographs([file for domain in domains for file in domain.images]):
            return super().fit_raw(domains, settings, device, progress)
        return fit_images(Appearance(), domains, settings, device, progress, hold_out=True)

    def align(
        self, sources: Sequence[Domain], targets: Sequence[Domain], settings: Settings
    ) -> list[Domain]:
        from geneval_core.kinds.fundus.resolution import aligned

        return aligned(sources, targets)


class RadialWording(forms.Form):
    name, variable = "radial", "r"
    plots = ("terms", "equations", "rays")
    legend = (
        "Photographs are judged by the noise term of their radial law: how rough the colours are "
        "along rays from the centre, at three scales, and how they move together. These equations "
        "give ρ."
    )

    def label(self, equation: str, term: str) -> str:
        colours = " and ".join(_COLOURS[letter] for letter in equation.split("–"))
        return f"{term} {'of' if '–' in equation else 'in'} {colours}"

    heading = label


forms.register(RadialWording())
