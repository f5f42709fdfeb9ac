"""A grid map: its cells and its numbers, the edits that can be made to it, and its text."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.settings.limits import MAP_SIDE
from tdgui.worlds.model import LARGEST_REWARD

FLOOR, WALL, START, GOAL, TRAP, CLIFF = ".#SGHC"
PRIZES = "123456789"  # cells with a reward of the map's choosing
JUMPS = "ABDE"  # any move from such a cell lands on its small letter
LANDINGS = JUMPS.lower()
LETTERS = FLOOR + WALL + START + GOAL + TRAP + CLIFF + PRIZES + JUMPS + LANDINGS
MOVES = {  # (down, right). A map has the first 4, 8 or 9.
    "up": (-1, 0),
    "right": (0, 1),
    "down": (1, 0),
    "left": (0, -1),
    "up-right": (-1, 1),
    "down-right": (1, 1),
    "down-left": (1, -1),
    "up-left": (-1, -1),
    "stay": (0, 0),
}
NUMBERS = {  # a map's settings, with their defaults
    "step": 0.0,
    "goal": 1.0,
    "trap": -1.0,
    "cliff": -100.0,
    "bump": 0.0,
    "noise": 0.0,
    "slip": 0.0,
    "gusts": 0.0,
    "moves": 4.0,
}
COLOURS = {FLOOR: "#f2efe6", WALL: "#4a505c", START: "#cfe4f5", GOAL: "#f6df8d", TRAP: "#edb9a8", CLIFF: "#7a3b2e"}
COLOURS |= dict.fromkeys(JUMPS, "#d9cdf0") | dict.fromkeys(LANDINGS, "#ebe5f5")
GAIN = "#bfe3d0"  # the colour of a prize that pays
LOSS = "#e6cde0"  # and of one that costs
Rows = tuple[str, ...]


@dataclass(frozen=True)
class GridMap:
    """A map that changes has a layout for each of several steps. `rows` is the one that is looked at and edited."""

    rows: Rows
    numbers: dict[str, float] = field(default_factory=NUMBERS.copy)  # NUMBERS, and each prize's and jump's reward
    wind: tuple[int, ...] = ()  # upward push by column
    since: int = 0  # the step of the run from which `rows` are in force
    others: dict[int, Rows] = field(default_factory=dict)  # the other layouts, by that step

    @property
    def cells(self) -> Array:
        return _cells(self.rows)

    @property
    def moves(self) -> dict[str, tuple[int, int]]:
        return dict(list(MOVES.items())[: int(self.numbers["moves"])])

    @property
    def layouts(self) -> dict[int, Rows]:
        """Every layout, by the step from which it is in force, in order."""
        return dict(sorted((self.others | {self.since: self.rows}).items()))

    @property
    def changes(self) -> list[int]:
        """The steps at which the layout changes."""
        return list(self.layouts)[1:]

    def at(self, step: int) -> "GridMap":
        """The same map, with `rows` as they are after so many steps."""
        others = self.layouts
        since = max(each for each in others if each <= step)
        return replace(self, rows=others.pop(since), since=since, others=others)

    def changing_at(self, steps: list[int]) -> "GridMap":
        """Its layouts in the same order, at other steps. Further steps get a copy of the last layout."""
        are_whole = all(type(step) is int for step in steps)
        if not are_whole or any(later <= earlier for earlier, later in pairwise([0, *steps])):
            raise InputError(f"change = {brief(steps)}: give whole numbers of steps above 0, in rising order.")
        layouts = list(self.layouts.values())
        others = {step: layouts[min(place, len(layouts) - 1)] for place, step in enumerate(steps, 1)}
        return replace(self, rows=layouts[0], since=0, others=others)

    def text(self) -> str:
        lines = [f"{key} = {_exact_text(value)}" for key, value in self.numbers.items() if value != NUMBERS.get(key)]
        if any(self.wind):
            lines.append(f"wind = {' '.join(map(str, self.wind))}")
        if lines:
            lines.append("")
        for step, rows in self.layouts.items():
            if step:
                lines += ["", f"change = {step}"]
            lines += rows
        return "\n".join([*lines, ""])

    def with_cells(self, cells: Array) -> "GridMap":
        return replace(self, rows=_rows(cells))

    def painted(self, places: Array, letter: str, width: int = 1) -> "GridMap":
        """This map with a square brush of `letter` put on each (row, column) in `places`.

        The start brush moves the start. No other brush covers it, so the map stays usable.
        """
        cells = self.cells
        starts = cells == START
        if letter == START:
            cells[starts] = FLOOR
            places = places[-1:]
            width = 1
        top_left_corners = places - (width - 1) // 2
        for row, column in top_left_corners.tolist():
            cells[max(row, 0) : row + width, max(column, 0) : column + width] = letter
        if letter != START:
            cells[starts] = START
        return self.with_cells(cells)

    def with_prize(self, reward: Any) -> tuple["GridMap", str]:
        """This map with a digit that pays `reward`, and that digit."""
        reward = _checked_reward(reward)
        digits = [digit for digit in PRIZES if self.numbers.get(digit) == reward] or self._unused(PRIZES)
        if not digits:
            raise InputError(f"A map can have {len(PRIZES)} different rewards. Use one that it has, or rub one out.")
        return replace(self, numbers=self.numbers | {digits[0]: reward}), digits[0]

    def with_jump(self, source: tuple[int, int], landing: tuple[int, int], reward: Any) -> "GridMap":
        cells = self.cells
        if source == landing or START in (cells[source], cells[landing]):
            raise InputError("Drag from the jump's cell to another cell, where it lands. Neither can be the start.")
        unused = self._unused(JUMPS)
        if not unused:
            raise InputError(f"A map can have {len(JUMPS)} jumps. Rub one out.")
        letter = unused[0]
        cells[source] = letter
        cells[landing] = letter.lower()
        return replace(self.with_cells(cells), numbers=self.numbers | {letter: _checked_reward(reward)})

    def resized(self, rows: Any, columns: Any) -> "GridMap":
        if not all(isinstance(side, int) and 1 <= side <= MAP_SIDE for side in (rows, columns)):
            raise InputError(f"A map has from 1 to {MAP_SIDE} rows and columns, not {rows} by {columns}.")

        def resize(layout: Rows) -> Rows:
            cells = np.pad(_cells(layout), ((0, rows), (0, columns)), constant_values=FLOOR)[:rows, :columns]
            if START not in cells:
                cells[0, 0] = START
            return _rows(cells)

        others = {step: resize(layout) for step, layout in self.others.items()}
        calm = (0,) * columns
        wind = (self.wind + calm)[:columns] if self.wind else ()
        return replace(self, rows=resize(self.rows), others=others, wind=wind)

    def _unused(self, letters: str) -> list[str]:
        used = "".join(row for rows in self.layouts.values() for row in rows)
        return [letter for letter in letters if letter not in used]


def _cells(rows: Rows) -> Array:
    return np.array(rows).view("U1").reshape(len(rows), -1)


def _rows(cells: Array) -> Rows:
    """The cells as lines of text. A jump that has lost one of its two ends is removed."""
    text = "\n".join(np.ascontiguousarray(cells).view(f"U{cells.shape[1]}").ravel().tolist())
    for jump, landing in zip(JUMPS, LANDINGS, strict=True):
        if (jump in text) != (landing in text):
            text = text.replace(jump, FLOOR).replace(landing, FLOOR)
    return tuple(text.split("\n"))


def _checked_reward(reward: Any) -> float:
    if not isinstance(reward, int | float) or not abs(reward) < LARGEST_REWARD:
        raise InputError(f"The reward {brief(reward)} is not a usable number.")
    return float(reward)


def _exact_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
