"""Pieces of HTML for a notebook. Each takes plain text, and escapes it.

Colours are inherited, since a notebook may be dark. All of it still reads where a viewer strips the
style sheet.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from geneval_core.report.figures import style

_COLOURS = {"inside": style.SOURCE, "outside": style.VIOLATION, "inconclusive": style.TARGET}
_MOST_ROWS = 20
# For the cards and equations that the dashboard shares.
_STYLE = (
    ".geneval p{margin:.3em 0}.geneval header{font-size:1.15em;font-weight:600}"
    ".geneval .ge-tag{font-weight:400;margin-left:.5em}.geneval .ge-gauge{display:none}"
    ".geneval .ge-quiet{opacity:.75;font-size:.9em}"
)
_CELL = "padding:.2em .7em;text-align:{}"


def display(*parts: str) -> str:
    # Without these classes Jupyter typesets whatever stands between two dollar signs.
    classes = "geneval tex2jax_ignore mathjax_ignore"
    content = f"<style>{_STYLE}</style>{''.join(parts)}"
    return f'<div class="{classes}" style="max-width:56em;line-height:1.45">{content}</div>'


def lead(words: str) -> str:
    return _paragraph(words, "font-weight:600")


def text(*sentences: str) -> str:
    return "".join(_paragraph(words, "") for words in sentences)


def quiet(*sentences: str) -> str:
    return "".join(_paragraph(words, "opacity:.75;font-size:.9em") for words in sentences)


def card(verdict: str, *parts: str) -> str:
    """A frame in the verdict's colour around parts that are HTML already."""
    frame = f"border-left:4px solid {_COLOURS[verdict]};padding:.1em .9em;margin:.6em 0"
    return f'<div style="{frame}">{"".join(parts)}</div>'


def table(rows: Sequence[Sequence[str]], most: int = _MOST_ROWS) -> str:
    """The first row is the header."""

    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="{_CELL.format("right" if n else "left")}">{escape(cell)}</{tag}>'
            for n, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    header, *body = rows
    if not body:
        return ""
    lines = "".join(line(row, "td") for row in body[:most])
    grid = f"<table><thead>{line(header, 'th')}</thead><tbody>{lines}</tbody></table>"
    return f'<div style="overflow-x:auto">{grid}</div>{more(len(body) - most)}'


def more(count: int) -> str:
    return quiet(f"And {count:,} more, which to_dict() lists.") if count > 0 else ""


def context(notes: Sequence[str], warnings: Iterable[str]) -> str:
    """Warnings stay in view; what was detected or chosen is folded away."""
    folded = f"<details><summary>What was chosen</summary>{quiet(*notes)}</details>"
    return text(*(f"Warning: {warning}" for warning in warnings)) + folded * bool(notes)


def _paragraph(words: str, css: str) -> str:
    return f'<p style="{css}">{escape(words)}</p>' if words else ""
