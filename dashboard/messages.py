"""The core's messages speak of flags and stored paths. A page speaks of fields and file names."""

from __future__ import annotations

import re

from geneval_core.runs.uploads import without_storage_paths

_FIELDS = {
    "alpha": "α",
    "categorical": "Categories",
    "id": "Recording id",
    "ignore": "Left out",
    "terms": "More terms",
    "scheduler": "Dask scheduler",
    "features": "Read from it",
    **{
        name: name.capitalize()
        for name in (
            *("backbone", "confidence", "degree", "domain", "group", "inputs", "kind", "label"),
            *("method", "prediction", "states", "stride", "template", "time", "window"),
        )
    },
}
_FLAG = re.compile(rf"(?<!\S)--({'|'.join(_FIELDS)})(?![\w-])")


def for_a_page(message: str) -> str:
    message = without_storage_paths(message).replace(" with --ignore", " under “Columns”")
    return _FLAG.sub(lambda flag: f"“{_FIELDS[flag[1]]}”", message)
