"""Abbott LibreView's export: a row for each automatic reading, scan, dose, meal or note."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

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
    """The time comes before the record's type, and the automatic readings after it."""
    kind = named(_RECORD_TYPE, header[1:])
    return bool(kind and named(diabetes.GLUCOSE_UNIT, header[header.index(kind) + 1 :][:1]))


def read(table: Table) -> Table:
    frame = table.frame
    at = frame.columns.get_loc(named(_RECORD_TYPE, frame.columns[1:]))
    time, glucose = frame.columns[[at - 1, at + 1]]
    serial = named("seri|série", frame)
    patient = min(frame[serial].dropna().astype(str), default="") if serial else ""
    inputs = diabetes.inputs_of(frame, _INPUTS)
    return diabetes.glucose_table(table, time, glucose, np.ones(len(frame), bool), inputs, patient)
