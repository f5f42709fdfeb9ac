"""A log of someone's transitions, with the Q value that they computed after each."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from tdgui.errors import InputError, brief
from tdgui.files.delimited import Row, Sheet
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
FLAGS = {
    "": False,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
}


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
    for place, row in enumerate(sheet.rows[:20]):
        words = [re.sub(r"[\s_-]", "", cell.lower().replace("′", "'")) for cell in row.cells]
        # Where a log has two of a column's headings, the one listed first wins.
        columns = {name: words.index(word) for name, known in HEADINGS.items() for word in known[::-1] if word in words}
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

    def text(row: Row, name: str) -> str:
        return "".join(row.cells[columns[name] : columns[name] + 1]).lower() if name in columns else ""

    def index(row: Row, name: str, count: int) -> int:
        if text(row, name) in world.action_names and "action" in name:
            return world.action_names.index(text(row, name))
        value = sheet.number(row, columns[name])
        if value != int(value) or not 0 <= value < count:
            raise InputError(f"line {row.line}: {name} = {value:g}, but {world.name} numbers them 0 to {count - 1}.")
        return int(value)

    def flag(row: Row, name: str) -> bool | None:
        if text(row, name) not in FLAGS:
            raise InputError(f"line {row.line}: {name} = {brief(text(row, name))} should be true or false.")
        return FLAGS[text(row, name)] if name in columns else None

    states, actions = world.shape
    rounding = _rounding([text(row, "q") for row in rows])
    return [
        Logged(
            row.line,
            index(row, "state", states),
            index(row, "action", actions),
            sheet.number(row, columns["reward"]),
            index(row, "next_state", states),
            q := sheet.number(row, columns["q"]),
            max(rounding[0], rounding[1] * abs(q)),
            None if text(row, "next_action") in ("", "none", "nan", "-1") else index(row, "next_action", actions),
            *(flag(row, name) for name in ("terminated", "truncated", "done")),  # type: ignore[arg-type]
            text(row, "episode"),  # type: ignore[call-arg]
        )
        for row in rows
    ]


def _rounding(cells: list[str]) -> tuple[float, float]:
    """What printing may have cost, as a fixed and a relative error. Short numbers are taken to be exact."""
    places, digits = 2, 3
    for cell in cells:
        try:
            number = Decimal(cell.replace(",", ".")).as_tuple()
        except InvalidOperation:
            continue
        places, digits = (
            max(places, -int(number.exponent) if isinstance(number.exponent, int) else 0),
            max(digits, len(number.digits)),
        )
    return 0.51 * 10.0 ** -min(places, 12), max(5.1 * 10.0 ** -min(digits, 12), 1e-5)  # float32 drifts too
