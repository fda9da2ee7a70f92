"""The equations of one data set."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from geneval_core.data.domain import Skipped
from geneval_core.data.loading import Data, load_domains
from geneval_core.laws.device import pick_device
from geneval_core.laws.kinds import fit_source
from geneval_core.progress import Progress, silent
from geneval_core.settings import Settings
from geneval_core.studies.equations import Equations, equations_of
from geneval_core.studies.parameters import template_findings
from geneval_core.studies.result import JSON_FORMAT, plain


@dataclass(frozen=True)
class Recovery:
    """`equations` is {state: {term: coefficient}}. Its fields are the keys of its JSON."""

    kind: str
    form: str
    samples: int
    equations: Equations
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    skipped_list: tuple[Skipped, ...]
    parameters: Any = None

    def to_dict(self) -> dict[str, Any]:
        return plain({"format": JSON_FORMAT, **asdict(self)})


def recover_equations(data: Data, settings: Settings, progress: Progress = silent) -> Recovery:
    progress("Reading", 0, 1)
    domains = list(load_domains(data, "data", settings))
    source = fit_source(domains, settings, pick_device(settings.device), progress, hold_out=False)
    laws, description = source.laws, source.extractor.description
    findings = template_findings(source.extractor, laws.terms)
    return Recovery(
        kind=domains[0].kind,
        form=description.form,
        samples=len(laws.samples),
        equations=findings.equations if findings else equations_of(laws.terms),
        parameters=findings and findings.parameters,
        notes=description.notes,
        warnings=(*laws.warnings, *source.warnings),
        skipped_list=laws.skipped,
    )


def recover_with_options(
    data: Data, options: dict[str, Any], progress: Progress = silent
) -> Recovery:
    return recover_equations(data, Settings.of(**options), progress)
