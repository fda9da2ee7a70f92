"""What exactly was read, for the record."""

from __future__ import annotations

import hashlib
from pathlib import Path

from geneval_core.data.files import list_files


def digest_of(path: Path) -> str:
    """A file's SHA-256. For a folder, that of the lines `<SHA-256>  <name>` of its files."""
    try:
        if path.is_dir():
            lines = (f"{digest_of(Path(file.path))}  {file.name}\n" for file in list_files(path))
            return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
        if not path.is_file():
            return "none: not a file on disk"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "none: it cannot be read"
