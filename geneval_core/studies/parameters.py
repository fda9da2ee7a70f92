"""What a template's fit found in one domain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from geneval_core.conformal.laws import Terms
from geneval_core.errors import listed
from geneval_core.kinds.base import Extractor
from geneval_core.studies.equations import number

if TYPE_CHECKING:
    from geneval_core.kinds.recordings.template.estimates import Parameter
    from geneval_core.kinds.recordings.template.law import TemplateLaw
    from geneval_core.systems.template import Template


@dataclass(frozen=True)
class Findings:
    parameters: dict[str, Parameter]
    coefficients: dict[str, dict[str, Parameter]]
    hidden_states: tuple[str, ...]
    template: Template

    @property
    def equations(self) -> dict[str, dict[str, float | None]]:
        """None for a coefficient that the data cannot determine."""
        return {
            state: {term: c.value if c.identifiable else None for term, c in terms.items()}
            for state, terms in self.coefficients.items()
        }


def template_findings(extractor: Extractor, terms: Terms) -> Findings | None:
    """None for a law that is no template."""
    if (law := _template_law(extractor)) is None:
        return None
    from geneval_core.kinds.recordings.template.estimates import (
        estimate_coefficients,
        estimate_parameters,
    )

    model = law.model
    q = model.coordinates(terms.values[:, : len(model.guess)])
    covariance = law.identifiability.of_median(q)
    return Findings(
        estimate_parameters(model, q, covariance),
        estimate_coefficients(model, q, covariance),
        law.hidden_states,
        model.template,
    )


def terms_with_parameters(extractor: Extractor, names: list[str]) -> list[tuple[str, str]]:
    """The equation and term of each coefficient that holds one of these parameters or products."""
    if (law := _template_law(extractor)) is None:
        return []
    from geneval_core.systems.symbolic import expanded_terms

    terms = expanded_terms(law.model.template)
    return [(t.equation, t.name) for t in terms if {*t.parameters, t.formula} & set(names)]


def parameter_text(found: Parameter) -> str:
    """With as many digits as its uncertainty supports. No number for one that is no finding."""
    if found.interval is None:
        return "cannot be determined"
    margin = found.interval[1] - found.value
    digits = next((n for n in range(2, 6) if abs(found.value) < margin * 10 ** (n - 1)), 6)
    return f"{number(found.value, digits)} ± {number(margin, 2)}"


def unknown_sentence(parameters: Mapping[str, Parameter]) -> str:
    unknown = [name for name, found in parameters.items() if not found.identifiable]
    opening = "± is the 95% interval."
    if not unknown:
        return opening
    return (
        f"{opening} These measurements cannot determine {listed(unknown, 30)} to within 10%. "
        "Measure another state, vary the inputs more, or give known values under [constants]."
    )


def _template_law(extractor: Extractor) -> TemplateLaw | None:
    if extractor.description.form != "template":
        return None
    from geneval_core.kinds.recordings.extractor import SeriesExtractor

    assert isinstance(extractor, SeriesExtractor)
    return cast("TemplateLaw", extractor.law)
