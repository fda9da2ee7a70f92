"""Bounds and results on disk: a zip of one JSON manifest and NPY arrays. Never a pickle.

The manifest names each record by a key of `_RECORDS` and lists its fields by name. So a stored
field must keep its name and meaning, and a new field needs a default; any other change raises
`FORMAT` and migrates the older manifests in `load`.
"""

from __future__ import annotations

import dataclasses
import importlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from geneval_core.data.archives import open_zip, read_member
from geneval_core.data.writing import replacing
from geneval_core.errors import InputError

FORMAT = 1
_OWN_LIMITS = 4  # a run's content may be larger than its files were
_MODULES = {
    "settings": "Settings",
    "data.files": "File",
    "data.columns": "Columns",
    "data.domain": "Skipped Stretches Recordings Photographs Rows",
    "data.facets": "Facet",
    "data.row_columns": "RowColumns",
    "conformal.laws": "Samples Term Terms",
    "kinds.base": "Description",
    "kinds.library": "Library",
    "kinds.recordings.extractor": "SeriesExtractor",
    "kinds.recordings.refit": "PooledLaw Scatter",
    "kinds.recordings.arx.law": "StepForm StepLaw",
    "kinds.recordings.arx.drift": "Wander",
    "kinds.recordings.weak.form": "WeakForm",
    "kinds.recordings.weak.law": "Baseline WeakLaw",
    "kinds.recordings.windows": "Cutting",
    "kinds.fundus.extractor": "FundusExtractor Whitening",
    "kinds.recordings.delay.law": "DelayLaw Delays",
    "kinds.recordings.template.model": "Model",
    "kinds.recordings.template.law": "TemplateLaw",
    "kinds.recordings.template.identifiability": "Identifiability",
    "kinds.recordings.template.ltc": "Network",
    "kinds.recordings.pinn.law": "PinnLaw",
    "kinds.tables.encoding": "Encoding",
    "kinds.tables.extractor": "RowExtractor",
    "kinds.tables.rarity": "Rarity Tally",
    "kinds.tables.relations": "DenseRelations SparseRelations",
    "kinds.tables.tails": "Tails",
    "kinds.embeddings.appearance": "Appearance",
    "kinds.embeddings.backbone": "Backbone",
    "kinds.embeddings.map_arrays": "MapExtractor",
    "kinds.embeddings.sequences": "SequenceExtractor",
    "kinds.embeddings.images": "ImageExtractor",
    "kinds.embeddings.projection": "Projection",
    "conformal.column_changes": "ColumnBaseline Moments",
    "conformal.concept": "Concept Labelled",
    "conformal.spanning": "Candidates",
    "studies.labels": "LabelBaseline",
    "conformal.bound": "Bound Calibration Scores",
    "conformal.changes": "Change Shift TermBaseline",
    "conformal.dependence": "Dependence",
    "conformal.few_groups": "NewGroupLimit",
    "conformal.scores": "Scorer View",
    "conformal.verdict": "FarTest",
    "studies.result": "Result",
    "studies.scored": "Scored SourceSummary",
    "studies.fitted": "FittedBound",
    "studies.alarm": "Arrivals",
    "studies.monitor": "Stream Batch",
    "studies.many.accuracy": "Accuracy TargetAccuracy",
    "studies.many.backtest": "Backtest",
    "studies.many.category_shift": "CategoryShift DroppedClass",
    "studies.many.distance": "Distances",
    "studies.many.gathering": "Unusable",
    "studies.many.matrix": "Matrix Cell",
    "studies.many.selection": "Selection",
}
_RECORDS = {name: module for module, names in _MODULES.items() for name in names.split()}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
)
T = TypeVar("T")


class _UnknownPart(Exception):
    """A later version may add a record or a field without raising `FORMAT`."""


def save(record: object, path: Path) -> None:
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "content": _encode(record, arrays)}
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo("manifest.json"), json.dumps(manifest), zipfile.ZIP_DEFLATED
        )
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: Path, expected: type[T]) -> T:
    remedy = "Give a file that GenEval saved, or make it again"
    try:
        with path.open("rb") as stream, open_zip(stream, str(path), _OWN_LIMITS) as archive:
            manifest = json.loads(read_member(archive, "manifest.json"))
            if manifest["format"] > FORMAT:
                problem = (
                    f"it has format {manifest['format']}, and this version reads up to {FORMAT}"
                )
                raise InputError(str(path), problem, "Upgrade GenEval")
            record = _decode(manifest["content"], archive)
    except InputError:
        raise
    except _UnknownPart as error:
        problem = f"it is of a later version, or damaged: {str(error)[:60]!r} is unknown here"
        raise InputError(str(path), problem, "Upgrade GenEval, or make it again") from error
    except OSError as error:
        raise InputError(str(path), f"it cannot be opened ({error.strerror})", remedy) from error
    except _DAMAGE as error:
        raise InputError(str(path), "it is damaged, or not GenEval's", remedy) from error
    if not isinstance(record, expected):
        raise InputError(str(path), f"it holds a {type(record).__name__}", remedy)
    return record


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if dataclasses.is_dataclass(value):
        name = type(value).__name__
        # Several modules have a `Batch` or a `Network`, and only one of each is stored.
        listed = type(value).__module__ == f"geneval_core.{_RECORDS.get(name)}"
        assert listed, f"{type(value)} is not listed as a stored record"
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"record": name, "fields": fields}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        with archive.open(f"{value['array']}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if "dict" in value:
        return {key: _decode(item, archive) for key, item in value["dict"].items()}
    record = _record_class(value["record"])
    if unknown := value["fields"].keys() - {field.name for field in dataclasses.fields(record)}:
        raise _UnknownPart(f"{value['record']}.{min(unknown)}")
    return record(**{name: _decode(item, archive) for name, item in value["fields"].items()})


def _record_class(name: str) -> Any:
    if name not in _RECORDS:
        raise _UnknownPart(name)
    # Imported by need, so that opening a result does not wait for torch.
    return getattr(importlib.import_module(f"geneval_core.{_RECORDS[name]}"), name)
