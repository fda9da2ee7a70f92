"""The choices made on the reference side when the user gives a template."""

from __future__ import annotations

from dataclasses import dataclass, replace

from geneval_core.data.columns import Columns
from geneval_core.data.domain import Recordings, Stretches, Table
from geneval_core.errors import InputError, listed
from geneval_core.kinds.recordings.choice import Choice, settled
from geneval_core.kinds.recordings.probe import Probe
from geneval_core.kinds.recordings.template import time_network
from geneval_core.kinds.recordings.template.binding import bind_model, template_columns
from geneval_core.kinds.recordings.template.estimates import tested_quantities
from geneval_core.kinds.recordings.template.fit import fit_template_law
from geneval_core.kinds.recordings.template.law import FEWEST_ROWS, TemplateLaw
from geneval_core.kinds.recordings.window_choice import choose_cutting, smooth_window
from geneval_core.kinds.recordings.windows import Cutting, spread_out
from geneval_core.progress import Progress
from geneval_core.settings import Settings
from geneval_core.systems.template import Template
from geneval_core.systems.template_file import load_template

_LONGEST_FIT = 1000  # rows; a recording of up to twice as many stays whole
_WRONG_TEMPLATE = 1.5  # times the power of the sensor noise


def chooser(settings: Settings, hold_out: bool) -> TemplateChooser:
    template = load_template(str(settings.template))
    return TemplateChooser(template, settings.method or "template", settings, hold_out)


@dataclass(frozen=True)
class TemplateChooser:
    template: Template
    method: str
    settings: Settings
    hold_out: bool

    def columns(self, table: Table) -> Columns:
        return template_columns(self.template, table, self.settings)

    def choose(
        self,
        recordings: Recordings,
        reference: Stretches,
        columns: Columns,
        device: str,
        progress: Progress,
    ) -> Choice:
        cutting = replace(self._cutting(recordings, reference), shortest=FEWEST_ROWS)
        windows = cutting.cut(reference)
        if len(windows) == 0 or cutting.window < FEWEST_ROWS:
            problem = f"no sample has the {max(FEWEST_ROWS, cutting.window)} rows that a fit needs"
            remedy = "Give longer recordings, and check --window, --id and --time"
            raise InputError(recordings.place, problem, remedy, "window")
        probe = Probe(recordings, spread_out(windows, 256), device)
        model = bind_model(self.template, columns, probe)
        # A network does not extrapolate to a law that it never saw, so a check refines its answer.
        law = fit_template_law(probe, model, self.method, self.settings, self.hold_out, progress)
        return settled(recordings, Choice(columns, law, cutting, self._warnings(law, columns)))

    def _cutting(self, recordings: Recordings, reference: Stretches) -> Cutting:
        settings = self.settings
        longest = time_network.MOST_ROWS if self.method == "pinn" else _LONGEST_FIT
        if not self.hold_out and settings.window is None and settings.stride is None:
            rows = min(int(reference.lengths.max()), longest)
            return Cutting(rows, rows, whole=True)
        cutting = choose_cutting(recordings, reference, settings, smooth_window(recordings), True)
        if self.method == "pinn" and cutting.window > 2 * longest:
            problem = f"samples of {cutting.window} rows are too long for a network of time"
            raise InputError("--method", problem, f"Give --window {longest}", "window")
        return cutting

    def _warnings(self, law: TemplateLaw, columns: Columns) -> tuple[str, ...]:
        warnings = []
        if columns.time is None:
            warnings.append("There is no time column, so the template's unit of time is one row.")
        if self.settings.terms or self.settings.degree:
            warnings.append("--terms and --degree were not used: the template gives the terms.")
        if law.misfit > _WRONG_TEMPLATE and law.refines:
            warnings.append(
                f"The fit leaves {law.misfit**0.5:.1f} times the sensor noise. The template may "
                "lack a term, or its guesses may be too far off, so doubt the parameters' values. "
                "A check under it can miss changes."
            )
        pinned = zip(self.template.parameters, law.model.at_bound(law.centre), strict=True)
        if stopped := [name for name, is_pinned in pinned if is_pinned]:
            warnings.append(
                f"{listed(stopped)} stopped at its bound, which also biases the other parameters."
            )
        quantities = tested_quantities(law.model, law.centre, law.identifiability)
        if self.hold_out and (unknown := [q.name for q in quantities if not q.tested]):
            warnings.append(
                f"A sample's measured states cannot determine {listed(unknown, 20)}. A change "
                "there is never named, and is seen only as far as it shows in the measurements."
            )
        return tuple(warnings)
