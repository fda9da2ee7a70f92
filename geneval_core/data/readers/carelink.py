"""Medtronic CareLink's export: sections for the pump and the sensor, each under the same header."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geneval_core.data.domain import Table
from geneval_core.data.readers import diabetes
from geneval_core.data.readers.diabetes import named

_GLUCOSE = rf"^Sensor Glucose \(({diabetes.GLUCOSE_UNIT})\)"
_INPUTS = {
    diabetes.INSULIN: r"^Bolus Volume Delivered",
    diabetes.BASAL: r"^Basal Rate",
    diabetes.CARBOHYDRATES: r"^BWZ Carb Input \(g",
    "exchanges": r"^BWZ Carb Input \(ex",
}
_DAILY_TOTAL = "CLOSED_LOOP_AUTO_INSULIN"  # written as a bolus at midnight


def accepts(header: Sequence[str]) -> bool:
    return {"index", "date", "time"} <= {name.lower() for name in header} and bool(
        named(_GLUCOSE, header)
    )


def read(table: Table) -> Table:
    frame, time = table.frame, str(named("^time$", table.frame))
    # The line that opens a section names the device where the date and the time would be.
    is_row = frame[time].astype("string").str.match(r"\d\d?:\d\d").fillna(False).to_numpy(bool)
    frame = frame.assign(**{time: frame[time].where(is_row)})
    is_dose = is_row & (frame[named("^Bolus Source", frame) or time] != _DAILY_TOTAL).to_numpy(bool)
    inputs = diabetes.inputs_of(frame, _INPUTS)
    inputs = [replace(item, values=np.where(is_dose, item.values, np.nan)) for item in inputs]
    opening = [line for line in table.declared.title if line.startswith("---")]
    table, glucose = replace(table, frame=frame), str(named(_GLUCOSE, frame))
    return diabetes.glucose_table(table, time, glucose, is_row, inputs, "".join(opening[:1]))
