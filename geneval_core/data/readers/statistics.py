"""The data files of Stata, SPSS and SAS. A value with a label is read as that label."""

from __future__ import annotations

import io
import re
from typing import Any

import pandas as pd

from geneval_core.data.domain import Table
from geneval_core.data.extras import optional
from geneval_core.data.readers.base import Content, Reader

_STATA = re.compile(rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01")
_SAS_TRANSPORT = b"HEADER RECORD*******LIB"
_SAS_DATA = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")


def _read_stata(content: Content) -> Table:
    with pd.read_stata(io.BytesIO(content.stream.read()), iterator=True) as file:
        return _table(content, file.read())


def _read_spss(content: Content) -> Table:
    library = optional("pyreadstat", "statistics", "SPSS", content.place)
    return _read_with(content, library.read_sav, apply_value_formats=True)


def _read_sas(content: Content) -> Table:
    library = optional("pyreadstat", "statistics", "SAS", content.place)
    is_transport = content.magic.startswith(_SAS_TRANSPORT)
    if is_transport and content.size % 80:
        content.refuse("it is cut short: a SAS transport file is made of lines of 80 bytes")
    return _read_with(content, library.read_xport if is_transport else library.read_sas7bdat)


def _read_with(content: Content, read: Any, **options: bool) -> Table:
    about = read(content.stream, metadataonly=True)[1]
    content.require_cells(about.number_rows or 0, about.number_columns)
    content.stream.seek(0)
    return _table(content, read(content.stream, **options)[0])


def _table(content: Content, frame: pd.DataFrame) -> Table:
    # These programs count their rows from 1, and have the empty word for a missing one.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    return content.table(frame.mask(frame.isin([""])).set_axis(range(1, len(frame) + 1)))


STATA = Reader("Stata", (".dta",), lambda c: bool(_STATA.match(c.magic)), _read_stata)
SPSS = Reader(
    "SPSS", (".sav", ".zsav"), lambda c: c.magic.startswith((b"$FL2", b"$FL3")), _read_spss
)
SAS = Reader(
    "SAS",
    (".sas7bdat", ".xpt"),
    lambda c: c.magic.startswith((_SAS_TRANSPORT, _SAS_DATA)),
    _read_sas,
)
