"""A task on its way to a cluster's worker.

The scheduler unpickles what it is sent, and answers nobody meanwhile. So the work travels as bytes,
and this module, which is all that the scheduler loads, must not import torch.
"""

from __future__ import annotations

import pickle
import sys
from importlib import metadata
from typing import Any

from geneval_core.errors import InputError, Option


def versions() -> str:
    """Functions are pickled as bytecode, which changes with Python's minor version."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"GenEval {metadata.version('geneval')} on Python {python}"


def open_parcel(parcel: bytes, senders_versions: str) -> Any:
    if (own := versions()) != senders_versions:
        problem = f"a worker has {own}, and this machine {senders_versions}"
        remedy = "Install the same versions on all"
        raise InputError(Option("scheduler"), problem, remedy, "scheduler")
    return pickle.loads(parcel)()
