"""Spreadsheets, Parquet and NumPy files. A few of their bytes can declare gigabytes of cells."""

from __future__ import annotations

import math
import re
import zipfile
from typing import IO, Any, BinaryIO

import numpy as np
import pandas as pd

from geneval_core.data import text
from geneval_core.data.archives import CHUNK_BYTES, open_zip, size_of
from geneval_core.data.limits import require_columns, require_unpacked
from geneval_core.errors import InputError

SHAPE = "geneval shape"
_BYTES_A_NUMBER, _BYTES_A_CELL = 8, 32
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,9})(\d{1,12})"[^>]*(?<!/)>')


def read_parquet(content: BinaryIO, place: str, limits: int) -> pd.DataFrame:
    import pyarrow as arrow
    from pyarrow import compute, parquet

    packed, file = size_of(content), parquet.ParquetFile(content, pre_buffer=False)
    about, schema = file.metadata, file.schema_arrow
    require_columns(about.num_columns, place, limits)
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    size = sum(max(c.num_values * _BYTES_A_NUMBER, c.total_uncompressed_size) for c in chunks)
    require_unpacked(size, packed, place, limits)
    # A word is stored once, however many rows repeat it, so it is counted before it is repeated.
    kinds = arrow.string(), arrow.large_string(), arrow.binary(), arrow.large_binary()
    words = [column.name for column in schema if column.type in kinds]
    file = parquet.ParquetFile(content, metadata=about, read_dictionary=words, pre_buffer=False)
    table = file.read(use_threads=False)
    for index in (index for index, column in enumerate(schema) if column.type in kinds):
        for chunk in table.column(index).chunks:
            lengths = compute.binary_length(chunk.dictionary).take(chunk.indices)
            size += compute.sum(lengths).as_py() or 0
        require_unpacked(size, packed, place, limits)
        table = table.set_column(index, schema[index], table.column(index).cast(schema[index].type))
    frame = table.to_pandas(split_blocks=True, self_destruct=True)
    arrow.default_memory_pool().release_unused()
    return frame


def read_spreadsheet(content: BinaryIO, place: str, limits: int) -> pd.DataFrame:
    if _is_zip(content):
        packed, archive = size_of(content), open_zip(content, place, limits)
        cells = 0
        for name in (name for name in archive.namelist() if "sheet" in name.lower()):
            rows, columns = _extent(archive, name)
            require_columns(columns, place, limits)
            cells += rows * columns
        # The reader fills a whole rectangle, also for one stray cell in a far corner.
        require_unpacked(cells * _BYTES_A_CELL, packed, place, limits)
        content.seek(0)
    sheets = pd.read_excel(
        content, sheet_name=None, header=None, engine="calamine", na_values=text.MISSING
    )
    sizes = {name: int(sheet.notna().to_numpy().sum()) for name, sheet in sheets.items()}
    largest = max(sizes, key=lambda name: sizes[name])
    # A cover sheet or a sheet of notes is no rival for the data; a second table is.
    rivals = [name for name, size in sizes.items() if size > max(50, sizes[largest] / 10)]
    if len(rivals) > 1:
        problem = f"{len(rivals)} sheets hold data ({', '.join(map(str, rivals[:5]))})"
        raise InputError(place, problem, "Save each as a file of its own")
    grid = sheets[largest]
    head = [["" if pd.isna(c) else str(c).strip() for c in row] for row in grid.values[:200]]
    layout = text.find_layout(head, place)
    names = text.column_names(None if layout.header is None else head[layout.header], grid.shape[1])
    grid.index += 1
    return grid.iloc[layout.data :].set_axis(names, axis=1).infer_objects()


def read_numpy(content: BinaryIO, place: str, limits: int) -> pd.DataFrame:
    if not _is_zip(content):
        return array_frame(_array(content, size_of(content), place), place, limits)
    archive, arrays = open_zip(content, place, limits), dict[str, Any]()
    require_columns(len(archive.infolist()), place, limits)
    for entry in archive.infolist():
        with archive.open(entry) as member:
            arrays[entry.filename.removesuffix(".npy")] = _array(member, entry.file_size, place)
    if len(arrays) == 1:
        return array_frame(next(iter(arrays.values())), place, limits)
    # Such as embeddings with their labels: one matrix, and columns beside it.
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if len(matrices) == 1:
        return array_frame(arrays.pop(matrices[0]), place, limits).assign(**arrays)
    return pd.DataFrame(arrays)


def array_frame(array: np.ndarray, place: str, limits: int = 1) -> pd.DataFrame:
    """Rows × columns, recordings × rows × columns, or samples × channels × height × width.

    The last has a row for each position. The frame remembers the shape.
    """
    if not array.dtype.isnative:  # as instruments and FITS files have them
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if not 1 <= array.ndim <= 4 or array.nbytes == 0 or array.dtype.kind in "cV":
        remedy = "Give real numbers, as rows × columns, recordings × rows × columns or feature maps"
        raise InputError(place, f"the array of {array.dtype} has the shape {array.shape}", remedy)
    last = np.moveaxis(array, 1, -1) if array.ndim == 4 else array
    require_columns(width := last.shape[-1] if array.ndim > 1 else 1, place, limits)
    frame = pd.DataFrame(last.reshape(-1, width), columns=text.column_names(None, width))
    if array.ndim == 3:
        frame.insert(0, "id", np.repeat(np.arange(len(array)), array.shape[1]))
    frame.attrs[SHAPE] = array.shape
    return frame


def _array(stream: IO[bytes], size: int, place: str) -> np.ndarray:
    npy = np.lib.format
    is_first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    if math.prod(shape) * max(dtype.itemsize, 1) > size and not dtype.hasobject:
        problem = f"it is cut short: too small for an array of the shape {shape}"
        raise InputError(place, problem, "Copy or export it again")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _is_zip(content: BinaryIO) -> bool:
    first = content.read(2)
    content.seek(0)
    return first == b"PK"


def _extent(archive: zipfile.ZipFile, sheet: str) -> tuple[int, int]:
    """The last row and column that hold a value. The size that a sheet declares may be anything."""
    rows, letters, rest = 0, {b""}, b""
    with archive.open(sheet) as member:
        while chunk := member.read(CHUNK_BYTES):
            if cells := _FILLED_CELL.findall(rest + chunk):
                columns, numbers = zip(*cells, strict=True)
                rows = max(rows, *map(int, set(numbers)))
                letters.update(columns)
            rest = chunk[-256:]  # a cell may lie across two chunks
    last = max(letters, key=lambda name: (len(name), name))
    return rows, sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
