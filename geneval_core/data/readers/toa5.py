"""TOA5, the text of Campbell Scientific's loggers: station, names, units and processing."""

from __future__ import annotations

import re
from dataclasses import replace

from geneval_core.data.domain import Table
from geneval_core.data.readers.base import Content, Reader
from geneval_core.data.readers.delimited import read_rows, split_head
from geneval_core.data.readers.layout import Layout


def _read(content: Content) -> Table:
    rows, separator = split_head(content)
    filled = [index for index, row in enumerate(rows) if any(row)]
    if len(filled) < 5:
        content.refuse("it has no rows of data", "Give a file that holds some")
    table = read_rows(content, rows, separator, Layout(filled[1], filled[4], filled[2]))
    time = next((name for name, unit in table.declared.units.items() if unit == "TS"), None)
    return replace(table, declared=replace(table.declared, time=time, is_series=True))


READER = Reader("TOA5", (".dat",), lambda c: bool(re.match(r'"?TOA5"?[,;\t]', c.head)), _read)
