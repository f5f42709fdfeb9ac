"""Finding the Q-table in a sheet, among titles, headers and row labels."""

import re
from collections import Counter

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.worlds.world import World


def table_in(sheet: Sheet, world: World) -> Array:
    states, actions = world.shape
    rows = sheet.rows
    width = Counter(len(row.cells) for row in rows if count_numbers(row.cells[-2:])).most_common(1)
    if not width:
        raise InputError("it has no rows of numbers.")
    columns = width[0][0]

    def holds_data(row: Row) -> bool:
        return 2 * count_numbers(row.cells) >= min(columns, actions) and 2 * len(row.cells) > columns

    first = next((i for i, row in enumerate(rows) if holds_data(row)), 0)
    last = next((i for i in range(len(rows), 0, -1) if holds_data(rows[i - 1])), len(rows))
    if _numbers_the_columns(rows[first:last], states, actions):
        first += 1
        first += first < last and not holds_data(rows[first])  # pandas may put the index's name on a line
    header, body = rows[first - 1].cells if first else [], rows[first:last]
    for row in body:
        if len(row.cells) > columns:
            raise InputError(f"line {row.line} has {len(row.cells)} cells, but most lines have {columns}.")

    labels, order = _labels(body, columns, world)
    try:
        table = np.array([row.cells[labels:] for row in body], float)
        usable = sheet.decimal == "." and table.shape[1:] == (columns - labels,) and np.isfinite(table).all()
    except ValueError:
        usable = False
    if not usable:  # slower, but it reads any spelling and names a bad cell
        table = np.array([[sheet.number(row, c) for c in range(labels, columns)] for row in body])
    named = [_word(cell) for cell in header[-actions:]]
    wanted = [_word(name) for name in world.action_names]
    if table.shape[1:] == (actions,) and sorted(named) == sorted(wanted):
        table = table[:, [named.index(name) for name in wanted]]
    return table if order is None else table[np.argsort(order)]


def _word(name: str) -> str:
    return re.sub(r"[\s_']", "", name.lower())


def _numbers_the_columns(rows: list[Row], states: int, actions: int) -> bool:
    """Whether the first row is pandas' header 0, 1, 2, ..., and not a state that happens to have those values."""
    cells = rows[0].cells
    counted = [cell for cell in cells if cell.isdecimal()]
    if len(rows) < 2 or len(counted) < 2 or cells[-len(counted) :] != [str(i) for i in range(len(counted))]:
        return False
    if len(rows) == states:
        whole_elsewhere = any(cell.lstrip("-").isdecimal() for row in rows[1:] for cell in row.cells[-actions:])
        return not whole_elsewhere or not cells[0]
    return True


def _labels(body: list[Row], columns: int, world: World) -> tuple[int, Array | None]:
    """How many leading columns name the state, and the row that each line belongs to, if they say."""
    extra = columns - world.shape[1]
    text = next((c for c in range(columns) if any(count_numbers(row.cells[c : c + 1]) for row in body[:20])), 0)
    numbers = [re.match(r"(\d{1,9})(?::|(?:[.,]0*)?$)", row.cells[0]) if row.cells else None for row in body]
    if (extra > 0 or text) and all(numbers):
        order = np.array([int(number[1]) for number in numbers if number])
        if len(np.unique(order)) == len(order) and np.ptp(order) < max(len(order), world.shape[0]):
            return max(extra if extra <= len(world.buckets.counts) + 1 else 1, text, 1), order
        counts = world.buckets.counts  # or one column for each dimension
        if extra == len(counts) > 1 and all(cell.isdecimal() for row in body for cell in row.cells[:extra]):
            places = np.array([row.cells[:extra] for row in body if len(row.cells) >= extra], float)
            if len(places) == len(body) == len(np.unique(places, axis=0)):
                return extra, np.argsort(np.lexsort(places.T[::-1]))
    return text, None
