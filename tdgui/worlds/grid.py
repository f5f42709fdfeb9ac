"""Grid maps: the text that people write, and the transition table that it means."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief, suggest
from tdgui.settings.limits import MAP_SIDE
from tdgui.worlds.model import Model

FLOOR, WALL, START, GOAL, TRAP, CLIFF = ".#SGHC"
PRIZES = "123456789"  # cells with a reward of the map's choosing
LETTERS = FLOOR + WALL + START + GOAL + TRAP + CLIFF + PRIZES
SYNONYMS = str.maketrans("FT", FLOOR + TRAP, " \t\"',[];")  # FrozenLake's letters, even as a Python list
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
NUMBERS = {"step": 0.0, "goal": 1.0, "trap": -1.0, "cliff": -100.0, "slip": 0.0}
PAYS = {GOAL: "goal", TRAP: "trap", CLIFF: "cliff"} | {digit: digit for digit in PRIZES}
COLOURS = {FLOOR: "#f2efe6", WALL: "#4a505c", START: "#cfe4f5", GOAL: "#f6df8d", TRAP: "#edb9a8", CLIFF: "#7a3b2e"}
GAIN, LOSS = "#bfe3d0", "#e6cde0"  # the colours of prizes


@dataclass(frozen=True)
class GridMap:
    rows: tuple[str, ...]
    numbers: dict[str, float] = field(default_factory=NUMBERS.copy)  # NUMBERS, and each prize's reward
    wind: tuple[int, ...] = ()  # upward push by column

    @property
    def cells(self) -> Array:
        return np.array(self.rows).view("U1").reshape(len(self.rows), -1)

    def text(self) -> str:
        lines = [f"{key} = {_exactly(value)}" for key, value in self.numbers.items() if value != NUMBERS.get(key)]
        if any(self.wind):
            lines.append(f"wind = {' '.join(map(str, self.wind))}")
        return "\n".join([*lines, *([""] if lines else []), *self.rows, ""])

    def with_cells(self, cells: Array) -> "GridMap":
        return replace(self, rows=tuple(np.ascontiguousarray(cells).view(f"U{cells.shape[1]}").ravel().tolist()))

    def painted(self, places: Array, letter: str, width: int = 1) -> "GridMap":
        """The start brush moves the start. No other brush covers it, so the map stays usable."""
        cells = self.cells
        starts = cells == START
        if letter == START:
            cells[starts], places, width = FLOOR, places[-1:], 1
        for row, column in (places - (width - 1) // 2).tolist():
            cells[max(row, 0) : row + width, max(column, 0) : column + width] = letter
        cells[starts & (letter != START)] = START
        return self.with_cells(cells)

    def with_prize(self, reward: Any) -> tuple["GridMap", str]:
        """This map with a digit that pays `reward`, and that digit."""
        if not isinstance(reward, int | float) or not abs(reward) < 1e15:
            raise InputError(f"The reward {brief(reward)} is not a usable number.")
        unused = [digit for digit in PRIZES if digit not in "".join(self.rows)]
        for digit in [digit for digit in PRIZES if self.numbers.get(digit) == reward] + unused:
            return replace(self, numbers=self.numbers | {digit: float(reward)}), digit
        raise InputError(f"A map can have {len(PRIZES)} different rewards. Use one that it has, or rub one out.")

    def resized(self, rows: Any, columns: Any) -> "GridMap":
        if not all(isinstance(side, int) and 1 <= side <= MAP_SIDE for side in (rows, columns)):
            raise InputError(f"A map has from 1 to {MAP_SIDE} rows and columns, not {rows} by {columns}.")
        cells = np.pad(self.cells, ((0, rows), (0, columns)), constant_values=FLOOR)[:rows, :columns]
        if START not in cells:
            cells[0, 0] = START
        return replace(self.with_cells(cells), wind=self.wind and (*self.wind, *[0] * columns)[:columns])

    def model(self) -> Model:
        cells, slip = self.cells.ravel(), self.numbers["slip"]
        landing = np.stack([self._landing(*move) for move in MOVES.values()], axis=1)
        turns, chances = ([-1, 0, 1], [slip / 2, 1 - slip, slip / 2]) if slip else ([0], [1.0])
        after = landing[:, (np.arange(4)[:, None] + turns) % 4]
        chance = np.broadcast_to(chances, after.shape).copy()
        pay = np.full(len(cells), self.numbers["step"])
        for letter, key in PAYS.items():
            pay[cells == letter] += self.numbers.get(key, 0.0)
        ends, starts = np.isin(cells, [GOAL, TRAP]), np.flatnonzero(cells == START)
        reward, terminated = pay[after], ends[after]
        fell = cells[after] == CLIFF
        after[fell] = starts[0]
        after[ends], reward[ends], terminated[ends] = np.flatnonzero(ends)[:, None, None], 0.0, True
        start = (cells == START) / len(starts)
        state, action, _ = np.indices(after.shape)
        return Model.from_outcomes(
            start, 4, state=state, action=action, next_state=after, chance=chance, reward=reward, terminated=terminated
        )

    def _landing(self, down: int, right: int) -> Array:
        """Where each cell's move ends: sideways first, then up or down with the wind, short of any wall."""
        free = np.pad(self.cells != WALL, 1)
        row, column = np.indices(self.cells.shape) + 1
        drop = down - np.array(self.wind or [0] * len(self.rows[0]))
        column = column + right * free[row, column + right]
        for distance in range(np.abs(drop).max()):
            way = np.sign(drop) * (np.abs(drop) > distance)
            row = row + way * free[row + way, column]
        landing: Array = ((row - 1) * len(self.rows[0]) + column - 1).ravel()
        return landing


def _exactly(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def parse_map(source: Any) -> GridMap:
    """A map from its text or its list of lines."""
    if isinstance(source, list | tuple) and all(isinstance(line, str) for line in source):
        source = "\n".join(source)
    if not isinstance(source, str):
        raise InputError(f"a map is text or a list of lines, not {brief(source)}.")
    source = re.sub(r"^\s*desc\s*=", "", source, flags=re.MULTILINE)
    rows: list[str] = []
    numbers, wind = NUMBERS.copy(), list[float]()
    for number, line in enumerate(re.sub(r"[\"'] *, *[\"']", "\n", source).splitlines(), 1):
        line = line.partition("//")[0]
        if setting := re.match(r"\s*(\w+)\s*[=:](.*)", line):
            key, values = setting[1].lower(), _numbers(setting[1].lower(), setting[2], number)
            if key == "wind":
                wind = values
            else:
                numbers[key] = values[0]
        elif row := line.upper().translate(SYNONYMS):
            if re.search(r"[^\s,](  |\t\t|;;|,,)[\s,;]*[^\s,;\]]", line):
                raise InputError(f"line {number} has a blank cell. Write floor as a dot.")
            _check_row(row, rows, number)
            rows.append(row)
    letters = set("".join(rows))
    if START not in letters:
        raise InputError("the map has no start. Mark a cell with S.")
    for prize in sorted(letters & set(PRIZES) - set(numbers)):
        raise InputError(f"the map has a cell {prize} with no reward. Add a line such as: {prize} = -5")
    if wind and (len(wind) != len(rows[0]) or any(w != int(w) or abs(w) > MAP_SIDE for w in wind)):
        raise InputError(f"wind = {brief(wind)}: give a whole number for each of the {len(rows[0])} columns.")
    if not 0 <= numbers["slip"] <= 1:
        raise InputError(f"slip = {numbers['slip']:g}: it should be from 0 to 1.")
    return GridMap(tuple(rows), numbers, tuple(map(int, wind)) if any(wind) else ())


def _numbers(key: str, text: str, line: int) -> list[float]:
    if key not in (known := [*NUMBERS, "wind", *PRIZES]):
        raise InputError(f"line {line}: maps have no setting {brief(key)}. {suggest(key, known)}")
    text = text.partition("#")[0].replace("−", "-")
    if key != "wind" and re.search(r"[1-9]\d*,\d{3}\b", text):
        raise InputError(f"line {line}: {key} = {text.strip()} could mean two things. Write it without the comma.")
    words = re.findall(r"[^\s,;\[\]]+", text) if key == "wind" else [text.replace(",", ".")]
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = [np.nan]
    if not all(abs(value) < 1e15 for value in values):
        raise InputError(f"line {line}: {key} = {brief(text.strip())} is not a usable number.")
    return values


def _check_row(row: str, above: list[str], line: int) -> None:
    if len(row) > MAP_SIDE or len(above) >= MAP_SIDE:
        raise InputError(f"line {line}: the map is larger than the limit of {MAP_SIDE}x{MAP_SIDE}.")
    if unknown := set(row) - set(LETTERS):
        column = min(map(row.index, unknown))
        raise InputError(
            f"line {line}, cell {column + 1}: {row[column]!r} is not a map letter. Use . # S G H C or 1 to 9, "
            "and start a comment with //."
        )
    if above and len(row) != len(above[0]):
        raise InputError(f"line {line} has {len(row)} cells, but the rows above it have {len(above[0])}.")
