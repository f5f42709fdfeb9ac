"""Finding the Q-table in a sheet, among titles, headers, row labels and notes."""

import math
import re
from collections import Counter

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.files.labels import STATE_HEADINGS, action_columns, action_of, state_of, word
from tdgui.worlds.world import World

SAMPLE = 50  # rows that are enough to tell what a column holds


def table_in(sheet: Sheet, world: World) -> Array:
    header, body, width = _split(sheet.rows, world)
    words = [word(cell) for cell in header]
    named = next((words.index(heading) for heading in STATE_HEADINGS if heading in words), None)
    if named is not None and "action" in words and len(body) > world.shape[0]:
        return _one_pair_a_line(sheet, body, named, words.index("action"), width - 1, world)
    columns = action_columns(header, world) or _value_columns(body, width, world)
    table = _numbers(sheet, body, columns)
    others = [column for column in range(width) if column not in columns]
    for labels in ([named] if named in others else [], others[: len(world.buckets.counts)], others[:1]):
        if labels and (states := _states(body, labels, world)) is not None:
            return _placed(table, states, world)
    return table


def _split(rows: list[Row], world: World) -> tuple[list[str], list[Row], int]:
    """The header, the rows of data, and their width."""
    states, actions = world.shape
    widths = Counter(len(row.cells) for row in rows[: 20 * SAMPLE] if count_numbers(row.cells))
    if not widths:
        raise InputError("it has no rows of numbers.")
    width = widths.most_common(1)[0][0]

    def holds_data(row: Row) -> bool:
        return 2 * count_numbers(row.cells) >= min(width, actions) and 2 * len(row.cells) > width

    first = next((i for i, row in enumerate(rows) if holds_data(row)), 0)
    last = next((i for i in range(len(rows), 0, -1) if holds_data(rows[i - 1])), len(rows))
    first += _numbers_the_columns(rows[first:last], states, actions)
    header = rows[first - 1].cells if first else []
    first += first < last - 1 and not holds_data(rows[first])  # pandas may put the index's name on a line
    for row in rows[first:last]:
        if len(row.cells) > max(width, len(header)):
            raise InputError(f"line {row.line} has {len(row.cells)} cells, but most lines have {width}.")
    return [""] * (width - len(header)) + header, rows[first:last], width


def _numbers_the_columns(rows: list[Row], states: int, actions: int) -> bool:
    """Whether the first row is pandas' header 0, 1, 2, ..., and not a state that happens to have those values."""
    if len(rows) == states + 1 and not rows[0].cells[0]:
        return True  # the corner above the index is empty
    counted = [cell for cell in rows[0].cells if cell.isdecimal()]
    if len(rows) < 2 or len(counted) < 2 or counted != [str(i) for i in range(len(counted))]:
        return False
    if len(counted) < len(rows[0].cells):
        return count_numbers(rows[0].cells) == len(counted) and (len(rows) != states or not rows[0].cells[0])
    whole_elsewhere = any(cell.lstrip("-").isdecimal() for row in rows[1:] for cell in row.cells[-actions:])
    return len(rows) != states or not whole_elsewhere


def _value_columns(body: list[Row], width: int, world: World) -> list[int]:
    """With no header to go by: the columns of numbers, less any at the left that number the states."""
    sample = body[:SAMPLE]
    columns = [c for c in range(width) if any(count_numbers(row.cells[c : c + 1]) for row in sample)]
    labels = columns[: max(len(columns) - world.shape[1], 0)]
    for count in (len(labels), 1):
        whole = all(
            re.fullmatch(r"\d+([.,]0+)?", "".join(row.cells[c : c + 1])) for row in sample for c in labels[:count]
        )
        if labels and whole and _states(body, labels[:count], world) is not None:
            return columns[count:]
    # An index in a table that has lost a column must not stand in for it.
    counts_up = [row.cells[:1] for row in body] == [[str(i)] for i in range(len(body))]
    return columns[1:] if counts_up and not all("".join(row.cells).isdecimal() for row in sample) else columns


def _numbers(sheet: Sheet, body: list[Row], columns: list[int]) -> Array:
    try:
        table = np.array([[row.cells[column] for column in columns] for row in body], float)
        if sheet.decimal == "." and (table < math.inf).all():
            return table
    except (ValueError, IndexError):
        pass  # the slower way reads any spelling, and names a bad cell
    return np.array([[sheet.number(row, column, masks=True) for column in columns] for row in body])


def _states(body: list[Row], columns: list[int], world: World) -> Array | None:
    """The state that each line is about, if these columns name a different one on each."""
    counts = world.buckets.counts
    labels = [" ".join("".join(row.cells[c : c + 1]) for c in columns) for row in body]
    found = [state_of(label, counts) for label in labels]
    if None in found or len(set(found)) < len(found):
        return None
    for i in {0, len(body) // 2} if world.buckets.continuous else ():
        state, theirs = found[i] or 0, labels[i].partition(": ")[2]
        if theirs and len(body) == world.shape[0] > state and theirs != (ours := world.buckets.name(state)):
            raise InputError(
                f"line {body[i].line} is for {brief(theirs)}, but here that state is {brief(ours)}. "
                "Give the buckets and ranges that the table was made with."
            )
    return np.array(found)


def _placed(table: Array, states: Array, world: World) -> Array:
    """Rows in order. Those of states where no one ever acts may be left out."""
    if world.model is None or len(states) >= world.shape[0] or states.max() >= world.shape[0]:
        return table[np.argsort(states)]
    if np.delete(world.model.reachable, states).any():
        return table
    whole = np.zeros((world.shape[0], table.shape[1]))
    whole[states] = table
    return whole


def _one_pair_a_line(sheet: Sheet, body: list[Row], state: int, action: int, value: int, world: World) -> Array:
    table = np.zeros(world.shape)
    for row in body:
        number = sheet.number(row, value, masks=True)
        pair = (
            state_of("".join(row.cells[state : state + 1]), world.buckets.counts),
            action_of("".join(row.cells[action : action + 1]), world),
        )
        if pair[0] is None or pair[1] is None or pair[0] >= len(table):
            raise InputError(
                f"line {row.line}: {brief(row.cells)} does not name a state and an action of {world.name}."
            )
        table[pair[0], pair[1]] = number
    return table
