"""A template by its name or its file."""

from __future__ import annotations

import codecs
from functools import cache
from importlib import resources
from pathlib import Path

from geneval_core.errors import InputError
from geneval_core.systems.declaration import Template
from geneval_core.systems.template_file import MAX_BYTES, parse_template

_BUILTIN = "geneval_core.systems.builtin"


def load_template(name_or_file: str) -> Template:
    """A file of that name wins over a built-in system."""
    path = Path(name_or_file).expanduser()
    try:
        if not path.is_file() and name_or_file in builtin_names():
            return builtin_template(name_or_file)
        with path.open("rb") as file:
            content = file.read(4 * MAX_BYTES + 4)
    except (OSError, ValueError) as error:
        remedy = f"Give a TOML file, or one of {', '.join(builtin_names())}"
        problem = "it is neither a readable file nor a built-in system"
        raise InputError(name_or_file, problem, remedy, "template") from error
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return parse_template(text, name_or_file)


def builtin_names() -> list[str]:
    files = (file.name for file in resources.files(_BUILTIN).iterdir())
    return sorted(name.removesuffix(".toml") for name in files if name.endswith(".toml"))


@cache
def builtin_template(name: str) -> Template:
    file = resources.files(_BUILTIN) / f"{name}.toml"
    return parse_template(file.read_text(encoding="utf-8"), name)
