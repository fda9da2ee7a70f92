"""Abbott LibreView's export: a row for each automatic reading, scan, dose, meal or note."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from geneval_core.data.cells import holds_dates
from geneval_core.data.domain import Table
from geneval_core.data.readers import diabetes
from geneval_core.data.readers.diabetes import named

_RECORD_TYPE = (
    r"^(record ?typ|aufzeichnungstyp|tipo d[ei] regist|type d.enregistrement|gegevenstype"
    r"|typ rekordu|posttyp)"
)
_IN_UNITS = r".*\((?!gram|g\))"
_INPUTS = {
    diabetes.INSULIN: rf"^(?!.*({diabetes.LONG_ACTING})).*insul{_IN_UNITS}",
    diabetes.LONG_INSULIN: rf"^(?=.*({diabetes.LONG_ACTING})).*insul{_IN_UNITS}",
    diabetes.CARBOHYDRATES: r"\(g(ra\w*)?\)",
}


def accepts(header: Sequence[str]) -> bool:
    return bool(named(_RECORD_TYPE, header) and named(diabetes.GLUCOSE_UNIT, header))


def read(table: Table) -> Table:
    frame = table.frame
    # Its names are in the account's language. The automatic readings far outnumber the scans.
    measured = [name for name in frame if named(diabetes.GLUCOSE_UNIT, [name])]
    glucose = named("histor|verlauf", measured) or max(measured, key=lambda n: frame[n].count())
    before = frame.columns[frame.columns.get_loc(named(_RECORD_TYPE, frame)) - 1]
    time = next((name for name in (before, *frame) if holds_dates(frame[name])), before)
    serial = named("seri|série", frame)
    patient = min(frame[serial].dropna().astype(str), default="") if serial else ""
    inputs = diabetes.inputs_of(frame, _INPUTS)
    return diabetes.glucose_table(table, time, glucose, np.ones(len(frame), bool), inputs, patient)
