"""An MDP's table while it is being typed. Its rows are text, and need not be right yet."""

import csv
import io
import math
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tdgui.charts.graph.of_world import has_graph
from tdgui.charts.graph.outline import Arrow, Outline, State, outcome_label
from tdgui.errors import InputError
from tdgui.files.writing import PathName, write_csv
from tdgui.settings import Settings
from tdgui.settings.numbers import parse_quantity
from tdgui.worlds.mdp.storing import TABLE_ID, TEXT_ROWS, is_packed, parse_mdp
from tdgui.worlds.mdp.text import COLUMNS, has_header, read_rows, table_text
from tdgui.worlds.mdp.transitions import TableError
from tdgui.worlds.outcomes import action_name, offered_actions, state_name
from tdgui.worlds.world import World

Row = tuple[str, ...]  # a cell for each of COLUMNS
BLANK: Row = ("",) * len(COLUMNS)
REQUIRED_CELLS = len(COLUMNS) - 1  # the last column can be left out
MOST_ROWS_NAMED = 8  # in a message
LONGEST_FAULTY_LABEL = 8  # letters of a cell that is not a number, on an arrow
FIRST_LINE = 2  # of the rows in the table's text, after the header
EXAMPLE = [("A", "go", "end", "0.8", 1, ""), ("A", "go", "A", "0.2", 0, ""), ("A", "wait", "A", 1, 0, "")]
NEW_MDP: dict[str, Any] = {
    "env": TABLE_ID,
    "env_options": {"table": table_text(EXAMPLE)},
    "gamma": 0.9,
    "alpha": 0.5,
    "max_steps": 100,
}


class Fault(NamedTuple):
    message: str
    rows: tuple[int, ...]  # from 0


@dataclass(frozen=True)
class TypedTable:
    rows: tuple[Row, ...] = ()
    start: Any = None  # as the task's option

    @classmethod
    def of_text(cls, text: str, start: Any = None) -> Self:
        return cls(tuple(map(tuple, read_rows(text))), start)

    @classmethod
    def of_task(cls, world: World, settings: Settings) -> Self:
        """The table of a task that `is_editable`: the rows as they were typed, or else those of its model."""
        if text := _typed_text(world, settings):
            return cls.of_text(text, settings.env_options.get("start"))
        model = world.model
        assert model is not None
        rows = tuple(row for state in np.flatnonzero(~model.terminal).tolist() for row in _rows_of(world, state))
        starts = {state_name(world, state): float(model.start[state]) for state in np.flatnonzero(model.start).tolist()}
        return cls(rows, starts if len(starts) > 1 else next(iter(starts)))

    @cached_property
    def text(self) -> str:
        return table_text(self.rows)

    @cached_property
    def filled_rows(self) -> list[Row]:
        """A blank state or action is that of the row above. A blank row stays so."""
        rows = []
        state = ""
        action = ""
        for row in self.rows:
            if not any(row):
                rows.append(row)
                continue
            typed_state, typed_action, *rest = row
            if typed_state and typed_state != state:
                state = typed_state
                action = ""  # an action does not carry over to another state
            action = typed_action or action
            rows.append((state, action, *rest))
        return rows

    @cached_property
    def acting_states(self) -> list[str]:
        """The states that have rows of their own. Any other state is terminal."""
        return list(dict.fromkeys(row[0] for row in self.filled_rows if row[0] and row[1]))

    @property
    def options(self) -> dict[str, Any]:
        return {"table": self.text} | ({} if self.start is None else {"start": self.start})

    def save(self, path: PathName) -> None:
        """A file starts in its first state, so the start's rows come first."""
        rows = sorted(filter(any, self.filled_rows), key=lambda row: row[0] != str(self.start))
        cells = (
            (state, action, next_state, _plain_number(chance), _plain_number(reward), terminated)
            for state, action, next_state, chance, reward, terminated in rows
        )
        write_csv(path, COLUMNS, cells)

    @cached_property
    def fault(self) -> Fault | None:
        try:
            parse_mdp(self.text, self.start)
        except TableError as error:
            rows = tuple(line - FIRST_LINE for line in error.lines)
            listed = ", ".join(str(row + 1) for row in rows[:MOST_ROWS_NAMED])
            if len(rows) > MOST_ROWS_NAMED:
                listed += ", …"
            message = f"Row{'s' * (len(rows) > 1)} {listed}: {error.reason}" if rows else error.reason
            return Fault(message[0].upper() + message[1:], rows)
        except InputError as error:
            return Fault(str(error), ())
        return None

    def with_rows(self, rows: list[Row]) -> Self:
        """If the start loses its rows, episodes start in the first state."""
        while rows and not any(rows[-1]):
            rows = rows[:-1]
        table = replace(self, rows=tuple(rows))
        is_gone = isinstance(self.start, str) and self.start not in table.acting_states
        return replace(table, start=None) if is_gone else table

    def with_cells(self, top: int, left: int, block: list[list[str]]) -> Self:
        """Writes a block of cells over those from this one on, adding rows if it must."""
        if left + max(map(len, block), default=0) > len(COLUMNS):
            raise InputError(f"That does not fit: a row has {len(COLUMNS)} cells. Start further left.")
        if top + len(block) > TEXT_ROWS:
            raise InputError(f"A table here has at most {TEXT_ROWS:,} rows. Open a larger one as a CSV file.")
        missing = top + len(block) - len(self.rows)
        rows = list(self.rows) + [BLANK] * missing
        for place, cells in enumerate(block, top):
            tidy = (" ".join(cell.split()) for cell in cells)
            rows[place] = (*rows[place][:left], *tidy, *rows[place][left + len(cells) :])
        return self.with_rows(rows)

    def with_pasted(self, top: int, left: int, text: str) -> Self:
        """Text with a header is a whole table. Other text is cells, and whole rows go in from the left."""
        if has_header(text):
            return type(self)().with_cells(0, 0, read_rows(text))
        block = cells_in(text)
        are_whole_rows = max(map(len, block), default=0) >= REQUIRED_CELLS
        return self.with_cells(top, 0 if are_whole_rows else left, block)

    def outline(self) -> Outline:
        """The graph of the rows that have both their states, however wrong their numbers are."""
        faulty = self.fault.rows if self.fault else ()
        states = {name: number for number, name in enumerate(self.acting_states)}
        actions: dict[str, int] = {}
        arrows = []
        for place, (state, action, next_state, chance, reward, _) in enumerate(self.filled_rows):
            if state and action and next_state:
                actions.setdefault(action, len(actions))
                states.setdefault(next_state, len(states))
                ends = states[state], actions[action], states[next_state]
                arrows.append(Arrow(*ends, _label(chance, reward), faulty=place in faulty))
        start = states.get(self.start, 0) if isinstance(self.start, str) else 0
        acting = len(self.acting_states)
        nodes = tuple(State(number, name, number >= acting, number == start) for name, number in states.items())
        return Outline(nodes, tuple(actions), tuple(arrows), "as typed so far")


def is_editable(world: World, settings: Settings) -> bool:
    """Whether it is drawn as a graph, and has few enough rows. A table has no way to say that a reward is noisy."""
    model = world.model
    if model is None or not has_graph(world):
        return False
    return bool(_typed_text(world, settings)) or (len(model.chance) <= TEXT_ROWS and not model.noise.any())


def _typed_text(world: World, settings: Settings) -> str:
    text = settings.env_options.get("table") if world.task.takes_table else None
    return text if text and not is_packed(text) else ""


def cells_in(text: str) -> list[list[str]]:
    """The cells of text that was pasted from a spreadsheet, from a CSV file, or as rows of words."""
    text = text.strip("\r\n")
    first = text.partition("\n")[0]
    marks = (mark for mark in ";, " if len(first.strip().split(mark)) >= REQUIRED_CELLS)
    separator = "\t" if "\t" in text else next(marks, "\t")
    return list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True))


def _plain_number(cell: str) -> Decimal | str:
    """The cell as a number if it is one, since `write_csv` escapes text that starts with a minus."""
    try:
        return Decimal(cell)
    except InvalidOperation:
        return cell


def _label(chance: str, reward: str) -> str:
    values = [parse_quantity(cell.replace(",", "."), ".") for cell in (chance, reward)]
    numbers = [value for value in values if value is not None and math.isfinite(value)]
    if len(numbers) == 2:
        return outcome_label(numbers[0], numbers[1])
    return ", ".join(cell[:LONGEST_FAULTY_LABEL] or "?" for cell in (chance, reward))


def _rows_of(world: World, state: int) -> list[Row]:
    model = world.model
    assert model is not None
    rows = []
    for action in offered_actions(world, state):
        outcomes = zip(*(part.tolist() for part in model.outcomes(state, action)), strict=True)
        for chance, next_state, reward, terminated, _ in outcomes:
            names = state_name(world, state), action_name(world, action), state_name(world, next_state)
            numbers = (repr(value).removesuffix(".0") for value in (chance, reward))
            rows.append((*names, *numbers, "true" if terminated and not model.terminal[next_state] else ""))
    return rows
