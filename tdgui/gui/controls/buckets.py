"""How a task's observations are cut up: the count of buckets in each dimension, and the range that they cover."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout

from tdgui.gui.controls.fields import Entry, PageHolder
from tdgui.gui.widgets import framed, label
from tdgui.settings import Settings
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

COUNT_WIDTH = 38  # pixels


def cuttable(world: World) -> list[Dimension]:
    """The dimensions whose buckets can be set.

    A dimension of whole numbers has a bucket for each number. It is offered only if its being whole was a guess.
    """
    dimensions = world.buckets.dimensions
    if world.buckets.continuous or not any(dimension.advice for dimension in dimensions):
        return [dimension for dimension in dimensions if dimension.high is not None]
    return [replace(each, low=each.low - 0.5, high=each.low + each.count - 0.5) for each in dimensions]


def _grid() -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(3)
    return grid


class BucketsEditor(PageHolder):
    """The count of buckets in each dimension, two dimensions to a line."""

    chosen = Signal(object)  # overrides

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.entries: list[Entry] = []
        self._ranges: dict[str, Any] = {}

    def put(self, settings: Settings, world: World) -> None:
        dimensions = cuttable(world)
        names = [dimension.name for dimension in dimensions]
        if names != self.names:
            self._build(names)
        for entry, dimension in zip(self.entries, dimensions, strict=True):
            entry.put(dimension.count)
        # Whole numbers are cut between two of them, and not at the bounds of their space.
        self._ranges = {} if world.buckets.continuous else {"ranges": [[each.low, each.high] for each in dimensions]}

    def _build(self, names: list[str]) -> None:
        self.names = names
        self.entries = [Entry(f"{name} buckets", f"Into how many buckets {name} is cut.") for name in names]
        grid = _grid()
        for place, (name, entry) in enumerate(zip(names, self.entries, strict=True)):
            line, side = divmod(place, 2)
            entry.setFixedWidth(COUNT_WIDTH)
            entry.setAlignment(Qt.AlignmentFlag.AlignCenter)
            entry.chosen.connect(self._typed)
            grid.addWidget(entry, line, 2 * side)
            grid.addWidget(label(name, "muted", wrap=True), line, 2 * side + 1)
            grid.setColumnStretch(2 * side + 1, 1)
        self.show_page(framed(grid))

    def _typed(self) -> None:
        self.chosen.emit({"buckets": [entry.value() for entry in self.entries]} | self._ranges)


class RangesEditor(PageHolder):
    """The low and high end of each dimension. An end is shown rounded, but stays exact until it is typed over."""

    chosen = Signal(object)  # overrides

    def __init__(self) -> None:
        super().__init__()
        self.dimensions: list[Dimension] = []
        self.entries: list[list[Entry]] = []

    def put(self, settings: Settings, world: World) -> None:
        dimensions = cuttable(world)
        if [each.name for each in dimensions] != [each.name for each in self.dimensions]:
            self._build(dimensions)
        self.dimensions = dimensions
        for (low, high), dimension in zip(self.entries, dimensions, strict=True):
            low.put(f"{dimension.low:.4g}")
            high.put(f"{dimension.high:.4g}")

    def _build(self, dimensions: list[Dimension]) -> None:
        grid = _grid()
        for place, heading in enumerate(("Ranges", "from", "to")):
            grid.addWidget(label(heading, "muted" if place else ""), 0, place)
            grid.setColumnStretch(place, 3 if place else 4)
        self.entries = []
        for place, dimension in enumerate(dimensions):
            grid.addWidget(label(dimension.name, "muted", wrap=True), place + 1, 0)
            self.entries.append([])
            for side, end in enumerate(("low", "high")):
                tip = f"The {end} end of the buckets for {dimension.name}. Values beyond it go in the last bucket."
                entry = Entry(f"{dimension.name} {end} end", tip)
                entry.chosen.connect(partial(self._typed, place, side))
                grid.addWidget(entry, place + 1, side + 1)
                self.entries[-1].append(entry)
        self.show_page(framed(grid))

    def _typed(self, place: int, side: int, value: Any) -> None:
        ranges = [[each.low, each.high] for each in self.dimensions]
        ranges[place][side] = value
        self.chosen.emit({"buckets": [each.count for each in self.dimensions], "ranges": ranges})
