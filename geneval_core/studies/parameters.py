"""What a template's fit found in one domain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from geneval_core.laws.laws import Extractor, Terms

if TYPE_CHECKING:
    from geneval_core.laws.hidden.estimates import Parameter


@dataclass(frozen=True)
class Findings:
    parameters: dict[str, Parameter]
    coefficients: dict[str, dict[str, Parameter]]
    hidden_states: tuple[str, ...]

    @property
    def equations(self) -> dict[str, dict[str, float | None]]:
        """None for a coefficient that the data cannot determine."""
        return {
            state: {term: c.value if c.identifiable else None for term, c in terms.items()}
            for state, terms in self.coefficients.items()
        }


def template_findings(extractor: Extractor, terms: Terms) -> Findings | None:
    """None for a law that is no template."""
    if extractor.description.form != "template":
        return None
    from geneval_core.laws.hidden.estimates import estimate_coefficients, estimate_parameters
    from geneval_core.laws.hidden.template_law import TemplateLaw
    from geneval_core.laws.series.extractor import SeriesExtractor

    assert isinstance(extractor, SeriesExtractor) and isinstance(extractor.law, TemplateLaw)
    law, model = extractor.law, extractor.law.model
    q = model.coordinates(terms.values[:, : len(model.guess)])
    covariance = law.identifiability.of_median(q)
    return Findings(
        estimate_parameters(model, q, covariance),
        estimate_coefficients(model, q, covariance),
        law.hidden_states,
    )
