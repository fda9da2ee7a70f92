"""The equations of one data set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from geneval_core.compute.device import pick_device
from geneval_core.conformal.laws import ROWS, Terms
from geneval_core.data.domain import Skipped
from geneval_core.data.loading import Data, load_domains
from geneval_core.kinds.base import Extractor
from geneval_core.kinds.registry import fit_source
from geneval_core.progress import Progress, silent
from geneval_core.settings import Settings
from geneval_core.studies.equations import equations_of
from geneval_core.studies.json_format import JSON_FORMAT, plain
from geneval_core.studies.parameters import template_findings

if TYPE_CHECKING:
    from geneval_core.kinds.recordings.template.estimates import Parameter
    from geneval_core.studies.sparsity import CurvePoint
    from geneval_core.systems.template import Template


@dataclass(frozen=True)
class Recovery:
    """`equations` is {state: {term: coefficient}}, with None for one that cannot be determined.

    The fields without an underscore are the keys of its JSON.
    """

    kind: str
    form: str
    samples: int
    equations: Mapping[str, Mapping[str, float | None]]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    skipped_list: tuple[Skipped, ...] = ()
    parameters: Mapping[str, Parameter] | None = None
    hidden_states: tuple[str, ...] = ()
    sparsity: float | None = None
    curve: tuple[CurvePoint, ...] | None = None
    _variables: tuple[str, ...] = field(default=(), repr=False)
    _template: Template | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        keys = asdict(replace(self, _template=None))
        return plain({"format": JSON_FORMAT, **{k: v for k, v in keys.items() if k[0] != "_"}})

    def to_sympy(self) -> dict[str, Any]:
        """{state: its right side}. A parameter that cannot be determined stays a symbol."""
        from geneval_core.studies import export

        if self._template is None or self.parameters is None:
            return export.sums_of_terms(self.equations, self._variables)
        known = {name: found.value for name, found in self.parameters.items() if found.identifiable}
        return export.filled_template(self._template, known)

    def to_latex(self) -> str:
        from geneval_core.studies import export

        return export.latex(self.form, self.to_sympy())


def recovery_of(kind: str, extractor: Extractor, terms: Terms, samples: int) -> Recovery:
    """The equations of the samples that have these terms."""
    description = extractor.description
    variables = (
        name for role in ("states", "inputs") for name in description.choices.get(role, ())
    )
    recovery = Recovery(
        kind, description.form, samples, {}, description.notes, _variables=(*variables,)
    )
    if (found := template_findings(extractor, terms)) is None:
        is_rows = description.form == ROWS
        return replace(
            recovery, equations=description.equations if is_rows else equations_of(terms)
        )
    return replace(
        recovery,
        equations=found.equations,
        parameters=found.parameters,
        hidden_states=found.hidden_states,
        _template=found.template,
    )


def recover_with_options(
    data: Data, options: dict[str, Any], progress: Progress = silent
) -> Recovery:
    """The options are the settings, with `optimizer` and `sparsity`."""
    from geneval_core.studies.sparsity import check_sparsity_options, sparsity_curve

    options = dict(options)
    optimizer, sparsity = options.pop("optimizer", None), options.pop("sparsity", None)
    check_sparsity_options(optimizer, sparsity)
    settings = Settings.of(**options)
    progress("Reading", 0, 1)
    domains = list(load_domains(data, "data", settings))
    source = fit_source(
        domains,
        settings,
        pick_device(settings.device, settings.scheduler),
        progress,
        hold_out=False,
    )
    laws = source.laws
    recovery = replace(
        recovery_of(domains[0].kind, source.extractor, laws.terms, len(laws.samples)),
        warnings=(*laws.warnings, *source.warnings),
        skipped_list=laws.skipped,
    )
    if optimizer is None and sparsity is None:
        return recovery
    optimizer = optimizer or "stlsq"
    progress(f"Solving with {optimizer}", 0, 1)
    curve = sparsity_curve(source.extractor, source.content, optimizer, sparsity, settings.seed)
    note = f"Terms: chosen anew by {optimizer} at sparsity {curve.chosen.sparsity:g}"
    return replace(
        recovery,
        equations=curve.chosen.equations,
        notes=(*recovery.notes, note),
        sparsity=curve.chosen.sparsity,
        curve=curve.points,
    )
