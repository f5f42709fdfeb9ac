"""A sheet of pictures, and the one kind of picture that only a sheet can hold."""

from dataclasses import dataclass

from tdgui.charts.data import Chart, Map, Page
from tdgui.compiled.jit import Array
from tdgui.worlds.buckets import Dimension


@dataclass(frozen=True)
class Surface:
    """Values as heights over two dimensions of the state."""

    title: str
    across: Dimension
    back: Dimension
    heights: Array  # (back, across); NaN where there is none
    scale: str  # what the heights mean
    limits: tuple[float, float] | None = None
    note: str = ""


Picture = Chart | Map | Surface


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: list[list[Picture]]
    page: Page
