"""Uploaded files, moved to disk under a name that no other tab can guess."""

from __future__ import annotations

import re
import secrets
import shutil
from pathlib import Path
from typing import BinaryIO

from geneval_core.data.files import IMAGE_SUFFIXES
from geneval_core.data.places import home
from geneval_core.data.writing import replacing


def new_upload_folder(role: str) -> Path:
    return home() / "uploads" / secrets.token_hex(12) / role


def without_storage_paths(message: str) -> str:
    """People know an upload by its name, not by where it is kept."""
    return re.sub(rf"{re.escape(str(home()))}.(uploads|runs).[\w-]+.(?=source|target)", "", message)


def save_upload(folder: Path, name: str, content: BinaryIO) -> Path:
    plain = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).lstrip(".")[-120:]
    path, copy = folder / (plain or "upload"), 1
    while path.exists():
        copy += 1
        path = folder / f"({copy}) {plain}"
    with replacing(path) as temporary, temporary.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def uploaded_domains(folder: Path, each_alone: bool) -> tuple[Path, ...]:
    """Loose photographs make one domain. A zip is always one; a table is one if `each_alone`."""
    files = sorted(folder.glob("*"))
    zips = [file for file in files if file.suffix.lower() == ".zip"]
    loose = [file for file in files if file not in zips]
    photographs = any(file.suffix.lower() in IMAGE_SUFFIXES for file in loose)
    together = photographs or (len(loose) > 1 and not each_alone)
    return (*zips, *([folder] if together else loose))
