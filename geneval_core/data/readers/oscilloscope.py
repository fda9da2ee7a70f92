"""An oscilloscope's CSV that numbers its samples, with the time base in its second line."""

from __future__ import annotations

import re
from dataclasses import replace

from geneval_core.data.cells import as_numbers
from geneval_core.data.domain import Declared, Table
from geneval_core.data.readers.base import Content, Reader
from geneval_core.data.readers.delimited import read_rows, split_head
from geneval_core.data.readers.layout import Layout

_HEADER = re.compile(r'.*[,;\t] ?"?Start"?[,;\t] ?"?Increment\b.*\n"?Sequence', re.IGNORECASE)


def _read(content: Content) -> Table:
    rows, separator = split_head(content)
    at = [name.lower() for name in rows[0]].index("start")
    start, step = (float(cell.replace(",", ".")) for cell in rows[1][at : at + 2])
    if not 0 < step < float("inf"):
        content.refuse(f"its Increment is {step}")
    table = read_rows(content, rows, separator, Layout(header=0, data=2, units=1))
    counter, *channels = table.frame.columns[:at]
    frame = table.frame[[counter, *channels]].assign(
        time=start + step * as_numbers(table.frame[counter])
    )
    units = {name: table.declared.units.get(name, "") for name in channels} | {"time": "s"}
    return replace(table, frame=frame, declared=Declared("time", tuple(channels), units=units))


READER = Reader(
    "an oscilloscope's CSV", (".csv",), lambda c: bool(_HEADER.match(c.head[:2000])), _read
)
