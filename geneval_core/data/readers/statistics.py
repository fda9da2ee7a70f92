"""The data files of Stata, SPSS and SAS. A code with a label is read as that label."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.data.domain import Table
from geneval_core.data.extras import optional
from geneval_core.data.readers.base import Content, Reader

_MOST_CODES = 12
_STATA = re.compile(rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01")
_SAS_TRANSPORT = b"HEADER RECORD*******LIB"
_SAS_DATA = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")


def _read_stata(content: Content) -> Table:
    with pd.read_stata(io.BytesIO(content.stream.read()), iterator=True) as file:
        # pandas' own labelling refuses two codes with one label, which surveys often have.
        frame, sets = file.read(convert_categoricals=False), file.value_labels()
        pairs = zip(frame, file._lbllist, strict=True)
        return _table(content, frame, {name: sets.get(own, {}) for name, own in pairs})


def _read_spss(content: Content) -> Table:
    library = optional("pyreadstat", "statistics", "SPSS", content.place)
    return _read_with(content, library.read_sav)


def _read_sas(content: Content) -> Table:
    library = optional("pyreadstat", "statistics", "SAS", content.place)
    is_transport = content.magic.startswith(_SAS_TRANSPORT)
    if is_transport and content.size % 80:
        content.refuse("it is cut short: a SAS transport file is made of lines of 80 bytes")
    return _read_with(content, library.read_xport if is_transport else library.read_sas7bdat)


def _read_with(content: Content, read: Any) -> Table:
    about = read(content.stream, metadataonly=True)[1]
    content.require_cells(about.number_rows or 0, about.number_columns)
    content.stream.seek(0)
    return _table(content, read(content.stream)[0], about.variable_value_labels)


def _table(content: Content, frame: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> Table:
    frame = frame.assign(**{n: _labelled(frame[n], own) for n, own in labels.items() if own})
    # These programs count their rows from 1, and have the empty word for a missing one.
    return content.table(frame.mask(frame.isin([""])).set_axis(range(1, len(frame) + 1)))


def _labelled(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """In a measurement, 80 ("80 or older") stays a number, and −9 ("refused") is a code."""
    codes, rest = list(labels), column[~column.isin(labels)].dropna().unique()
    if pd.api.types.is_numeric_dtype(column) and len(rest) > _MOST_CODES:
        margin = 1.5 * np.median(np.diff(np.sort(rest)))
        low = rest.min() - margin if rest.min() < 0 else max(rest.min() - margin, 0)
        codes = [c for c in codes if isinstance(c, str) or not low <= c <= rest.max() + margin]
    is_code = column.isin(codes)
    return column.astype(object).mask(is_code, column.map(labels)) if is_code.any() else column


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
