"""From the text that people write to a grid map."""

import math
import re
from collections.abc import Mapping
from typing import Any

from tdgui.errors import InputError, brief, suggest, within
from tdgui.settings.limits import MAP_SIDE
from tdgui.settings.numbers import parse_quantity
from tdgui.worlds.grids.grid_map import FLOOR, JUMPS, LANDINGS, LETTERS, NUMBERS, PRIZES, START, TRAP, GridMap, Rows
from tdgui.worlds.model import LARGEST_REWARD

SYNONYMS = str.maketrans("FT", FLOOR + TRAP, " \t\"',[];")  # FrozenLake's letters, even as a Python list
SETTINGS = (*NUMBERS, "wind", "change", *PRIZES, *JUMPS)
BLANK_CELL = re.compile(r"[^\s,](  |\t\t|;;|,,)[\s,;]*[^\s,;\]]")  # two separators in a row, between cells


def parse_map(source: Any, overrides: Mapping[str, Any] | None = None) -> GridMap:
    """A map from its text or its list of lines. `overrides` take the place of its own settings."""
    if isinstance(source, list | tuple) and all(isinstance(line, str) for line in source):
        source = "\n".join(source)
    if not isinstance(source, str):
        raise InputError(f"a map is text or a list of lines, not {brief(source)}.")
    layouts, settings = _read(source)
    for key, value in (overrides or {}).items():
        if key not in SETTINGS:
            raise InputError(f"maps have no setting {brief(key)}. {suggest(key, SETTINGS)}")
        if value is not None:
            settings[key] = value
    wind = settings.pop("wind", [])
    changes = settings.pop("change", None)
    numbers = NUMBERS | {key: float(value) for key, value in settings.items()}

    first = layouts[0]
    for step, rows in layouts.items():
        _check_layout(rows, first, numbers, f"the map from step {step}" if step else "the map")
    if wind and (len(wind) != len(first[0]) or any(w != int(w) or abs(w) > MAP_SIDE for w in wind)):
        raise InputError(f"wind = {brief(wind)}: give a whole number for each of the {len(first[0])} columns.")
    _check_numbers(numbers)

    later_layouts = {step: rows for step, rows in layouts.items() if step}
    grid = GridMap(first, numbers, tuple(map(int, wind)) if any(wind) else (), others=later_layouts)
    if changes is None:
        return grid
    steps = list(changes) if isinstance(changes, list | tuple) else [changes]
    if len(steps) != len(grid.changes):
        raise InputError(f"change = {brief(changes)}: give one step for each of the map's {len(grid.changes)} changes.")
    return grid.changing_at(steps)


def _read(source: str) -> tuple[dict[int, Rows], dict[str, Any]]:
    """The layouts by their first step, and the settings. A setting holds for every layout, wherever it stands."""
    # A lake may be pasted as Python: desc = ["SF", "FG"]. Each of its strings becomes a line.
    source = re.sub(r"^\s*desc\s*=", "", source, flags=re.MULTILINE)
    source = re.sub(r"[\"'] *, *[\"']", "\n", source)
    rows: list[str] = []
    layouts = {0: rows}
    settings: dict[str, Any] = {}
    for number, line in enumerate(source.splitlines(), 1):
        line = line.partition("//")[0]
        if setting := re.match(r"\s*(\w+)\s*[=:](.*)", line):
            key = setting[1].upper() if setting[1].upper() in set(JUMPS) else setting[1].lower()
            with within(f"line {number}"):
                values = _numbers(key, setting[2])
            if key != "change":
                settings[key] = values if key == "wind" else values[0]
            elif not rows or values[0] % 1 or values[0] <= max(layouts):
                raise InputError(
                    f"line {number}: write change = a whole number of steps, above {max(layouts)}, between the rows "
                    "before the change and the rows after it."
                )
            else:
                rows = []
                layouts[int(values[0])] = rows
        elif row := _letters_in(line):
            if BLANK_CELL.search(line):
                raise InputError(f"line {number} has a blank cell. Write floor as a dot.")
            _check_row(row, rows, number)
            rows.append(row)
    return {step: tuple(rows) for step, rows in layouts.items()}, settings


def _letters_in(line: str) -> str:
    """A row's cells. Small letters count as capitals, except those on which jumps land."""
    return re.sub(f"[^{LANDINGS}]+", lambda letters: letters[0].upper(), line).translate(SYNONYMS)


def _numbers(key: str, text: str) -> list[float]:
    if key not in SETTINGS:
        raise InputError(f"maps have no setting {brief(key)}. {suggest(key, SETTINGS)}")
    text = text.partition("#")[0]  # a comment, since a setting has no walls
    if key != "wind" and re.search(r"[1-9]\d*,\d{3}\b", text):  # such as 1,000
        raise InputError(f"{key} = {text.strip()} could mean two things. Write it without the comma.")
    with_decimal_point = text.strip().replace(",", ".")
    words = re.findall(r"[^\s,;\[\]]+", text) if key == "wind" else [with_decimal_point]
    readings = [parse_quantity(word, ".") for word in words]
    values = [math.nan if reading is None else reading for reading in readings]
    if not all(abs(value) < LARGEST_REWARD for value in values):
        raise InputError(f"{key} = {brief(text.strip())} is not a usable number.")
    return values


def _check_row(row: str, above: list[str], line: int) -> None:
    if len(row) > MAP_SIDE or len(above) >= MAP_SIDE:
        raise InputError(f"line {line}: the map is larger than the limit of {MAP_SIDE}x{MAP_SIDE}.")
    if unknown := set(row) - set(LETTERS):
        column = min(map(row.index, unknown))
        raise InputError(
            f"line {line}, cell {column + 1}: {row[column]!r} is not a map letter. Use . # S G H C, 1 to 9, or "
            f"{' '.join(JUMPS)} for jumps, and start a comment with //."
        )
    if above and len(row) != len(above[0]):
        raise InputError(f"line {line} has {len(row)} cells, but the rows above it have {len(above[0])}.")


def _check_layout(rows: Rows, first: Rows, numbers: dict[str, float], name: str) -> None:
    letters = "".join(rows)
    if START not in letters:
        raise InputError(f"{name} has no start. Mark a cell with S.")
    if (len(rows), len(rows[0])) != (len(first), len(first[0])):
        raise InputError(f"{name} is {len(rows)}x{len(rows[0])}, but it has to stay {len(first)}x{len(first[0])}.")
    for jump, landing in zip(JUMPS, LANDINGS, strict=True):
        landings_needed = 1 if jump in letters else 0
        if letters.count(landing) != landings_needed:
            raise InputError(f"in {name}, a jump needs a cell {jump} to leave from and one cell {landing} to land on.")
    without_reward = [letter for letter in PRIZES + JUMPS if letter in letters and letter not in numbers]
    if without_reward:
        letter = min(without_reward)
        raise InputError(f"{name} has a cell {letter} with no reward. Add a line such as: {letter} = -5")


def _check_numbers(numbers: dict[str, float]) -> None:
    for key in ("slip", "gusts"):
        if not 0 <= numbers[key] <= 1:
            raise InputError(f"{key} = {numbers[key]:g}: it should be from 0 to 1.")
    if numbers["noise"] < 0:
        raise InputError(f"noise = {numbers['noise']:g}: a standard deviation cannot be negative.")
    if numbers["moves"] not in (4, 8, 9):
        raise InputError(f"moves = {numbers['moves']:g}: it should be 4, 8 for a king's moves, or 9 to stay put too.")
