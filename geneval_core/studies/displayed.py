"""What lets a result show itself in a notebook."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Displayed:
    """The base of every result that the Python API gives.

    Words and figures belong to `report`, which is built on the studies. So the package's root,
    which knows both, supplies the two functions.
    """

    html_of: ClassVar[Callable[[Displayed], str]]
    figure_of: ClassVar[Callable[[Displayed], Figure]]

    def _repr_html_(self) -> str:
        return Displayed.html_of(self)

    def plot(self) -> Figure:
        """The main finding as a Plotly figure, which a notebook shows and `write_html` saves."""
        return Displayed.figure_of(self)
