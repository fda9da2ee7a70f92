"""Which folders the dashboard's visitors may name. The server's environment carries the rule."""

from __future__ import annotations

import os
from pathlib import Path

from geneval_core.errors import InputError

_ROOT, _NOWHERE, _SHARED = "GENEVAL_ROOT", "-", "GENEVAL_SHARED"


def restrict_folders(root: Path | None, shared: bool) -> None:
    if shared:
        os.environ[_SHARED] = "1"
    if root is not None or shared:
        os.environ[_ROOT] = _NOWHERE if root is None else str(root.resolve())


def is_shared() -> bool:
    """Whether other machines can reach the dashboard."""
    return _SHARED in os.environ


def permitted_path(text: str) -> Path:
    root = os.environ.get(_ROOT)
    if root == _NOWHERE:
        problem = "this dashboard is open to other machines, so it reads no local folders"
        raise InputError(text, problem, "Upload the files, or start it with --root FOLDER")
    try:
        typed = Path(text.strip().strip("\"'")).expanduser()
        path = (Path(root or ".") / typed).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(text, "it is not a path", "Check its spelling") from error
    # A link inside the root may lead out of it.
    if root and not all(item.resolve().is_relative_to(root) for item in _with_contents(path, root)):
        raise InputError(text, f"it leads outside {root}", "Name something in that folder")
    return path


def _with_contents(path: Path, root: str) -> list[Path]:
    return [path, *path.rglob("*")] if path.is_relative_to(root) else [path]
