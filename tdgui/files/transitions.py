"""A log of someone's transitions, with the Q value that they computed after each."""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from tdgui.errors import InputError, brief
from tdgui.files import action_labels, labels, state_labels
from tdgui.files.delimited import Row, Sheet
from tdgui.files.names import action_names, has_own_names, lacks_state_0, state_names
from tdgui.worlds.world import World

HEADINGS = {
    "state": ("state", "s", "obs", "observation"),
    "action": ("action", "a"),
    "reward": ("reward", "r"),
    "next_state": ("nextstate", "newstate", "s'", "s2", "snext", "nextobs", "sprime"),
    "next_action": ("nextaction", "newaction", "a'", "a2", "anext", "aprime"),
    "terminated": ("terminated", "terminal"),
    "truncated": ("truncated",),
    "done": ("done",),
    "episode": ("episode",),
    "q": ("qafter", "newq", "qnew", "qupdated", "updatedq", "newvalue", "q", "qvalue", "q(s,a)", "qsa", "value"),
}
NEEDED = ("state", "action", "reward", "next_state", "q")
FLAGS = dict.fromkeys(("", "0", "0.0", "false", "no"), False) | dict.fromkeys(("1", "1.0", "true", "yes"), True)
NO_ACTION = ("", "none", "nan", "-1")  # as the next action of an episode's last step
TITLE_ROWS = 20  # among which the header is looked for
# The precision that the logged numbers are taken to have is kept within these.
FEWEST_DECIMALS = 2
FEWEST_DIGITS = 3
MOST_DIGITS = 12
FLOAT32_DRIFT = 1e-5  # the relative error that a table of float32 gathers


class Logged(NamedTuple):
    line: int
    state: int
    action: int
    reward: float
    next_state: int
    q: float
    rounding: float  # how far q may be from the number that was printed
    next_action: int | None
    terminated: bool | None
    truncated: bool | None
    done: bool | None
    episode: str


def columns_of(sheet: Sheet) -> tuple[int, dict[str, int]] | None:
    """The header's place and each column's, if the sheet is a log."""
    for place, row in enumerate(sheet.rows[:TITLE_ROWS]):
        words = [re.sub(r"[\s_-]", "", cell.lower().replace("′", "'")) for cell in row.cells]
        columns = {}
        for name, headings in HEADINGS.items():
            present = [heading for heading in headings if heading in words]
            if present:  # where a log has two of a column's headings, the one listed first wins
                columns[name] = words.index(present[0])
        if {"action", "reward"} <= columns.keys():
            return place, columns
    return None


def read_log(sheet: Sheet, world: World) -> list[Logged]:
    place, columns = columns_of(sheet) or (0, {})
    if missing := [name for name in NEEDED if name not in columns]:
        raise InputError(
            f"line {sheet.rows[place].line}: the log has no {missing[0]} column. It needs {', '.join(NEEDED)}."
        )
    rows = [row for row in sheet.rows[place + 1 :] if 2 * len(row.cells) > len(NEEDED)]
    if not rows:
        raise InputError("the log has no transitions.")

    states, actions = world.shape

    def text(row: Row, name: str) -> str:
        return row.cell(columns[name]) if name in columns else ""

    no_action = {cell for cell in NO_ACTION if action_names(world).find(cell) is None}
    said_actions = [text(row, "action") for row in rows]
    said_actions += [cell for row in rows if (cell := text(row, "next_action")).lower() not in no_action]
    known_actions = _actions_by_cell(said_actions, world)
    known_states = _named_states((text(row, name) for row in rows for name in ("state", "next_state")), world)

    def row_numbered(row: Row, name: str) -> int:
        value = sheet.number(row, columns[name])
        if value != int(value) or not 0 <= value < states:
            raise InputError(f"line {row.line}: {name} = {value:g}, but {world.name} numbers them 0 to {states - 1}.")
        return int(value)

    def flag(row: Row, name: str) -> bool | None:
        if name not in columns:
            return None
        if text(row, name).lower() not in FLAGS:
            raise InputError(f"line {row.line}: {name} = {brief(text(row, name))} should be true or false.")
        return FLAGS[text(row, name).lower()]

    def state(row: Row, name: str) -> int:
        cell = text(row, name)
        if cell not in known_states:
            known_states[cell] = row_numbered(row, name)
        return known_states[cell]

    def action(row: Row, name: str) -> int:
        column = known_actions[text(row, name)]
        if column is None:
            cell = text(row, name)
            offered = ", ".join(world.action_names[:20])
            raise InputError(
                f"line {row.line}: {name} = {cell if cell.isdecimal() else brief(cell)} is not an action of "
                f"{world.name}. Write all of them as numbers from 0 to {actions - 1}, or all as {offered}."
            )
        return column

    fixed_error, relative_error = _rounding([text(row, "q") for row in rows])

    def logged(row: Row) -> Logged:
        q = sheet.number(row, columns["q"])
        return Logged(
            line=row.line,
            state=state(row, "state"),
            action=action(row, "action"),
            reward=sheet.number(row, columns["reward"]),
            next_state=state(row, "next_state"),
            q=q,
            rounding=max(fixed_error, relative_error * abs(q)),
            next_action=None if text(row, "next_action").lower() in no_action else action(row, "next_action"),
            terminated=flag(row, "terminated"),
            truncated=flag(row, "truncated"),
            done=flag(row, "done"),
            episode=text(row, "episode").lower(),
        )

    return [logged(row) for row in rows]


def _actions_by_cell(cells: list[str], world: World) -> dict[str, int | None]:
    """The column for each of these cells. Numbers that fit are columns, even where an environment's start elsewhere."""
    actions = action_labels.actions_by_label(cells, world)
    numbers = {cell: number for cell in actions if (number := labels.parse_integer(cell)) is not None}
    if not has_own_names(world) and all(0 <= number < world.shape[1] for number in numbers.values()):
        actions.update(numbers)
    return actions


def _named_states(cells: Iterable[str], world: World) -> dict[str, int]:
    """The row for each of these cells, where the task's states are not simply its rows."""
    if not (state_names(world) or lacks_state_0(world)):
        return {}
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    return dict(zip(distinct, state_labels.states_of(state_labels.state_parts(distinct, world), world), strict=True))


def _rounding(cells: list[str]) -> tuple[float, float]:
    """How far printing may have moved these numbers, as a fixed and a relative error.

    Each is just over half a unit of the last digit. A short number such as 0.5 is not taken to be rounded that far.
    """
    decimals = FEWEST_DECIMALS
    digits = FEWEST_DIGITS
    for cell in cells:
        try:
            number = Decimal(cell.replace(",", ".")).as_tuple()
        except InvalidOperation:
            continue
        digits = max(digits, len(number.digits))
        if isinstance(number.exponent, int):
            decimals = max(decimals, -number.exponent)
    fixed = 0.51 * 10.0 ** -min(decimals, MOST_DIGITS)
    relative = 5.1 * 10.0 ** -min(digits, MOST_DIGITS)
    return fixed, max(relative, FLOAT32_DRIFT)
