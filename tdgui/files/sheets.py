"""Finding the Q-table in a sheet. Headings and labels decide what each cell is; where they do not, it is refused."""

import math
import string

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.files import action_labels, labels, state_labels
from tdgui.files.blocks import INDEX_HEADING, Block, counts_up, pairs_block, rows_block
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.files.labels import normalised
from tdgui.files.names import action_names, state_names
from tdgui.files.state_columns import states_in
from tdgui.worlds.world import World


def table_in(sheet: Sheet, world: World) -> Array:
    """The numbers, in the order of the task's states and actions. The caller checks the shape."""
    if block := pairs_block(sheet.rows, world):
        return _one_pair_a_line(sheet, block, world)
    block = rows_block(sheet, world)
    named = action_labels.action_columns(block.header, world)
    columns = list(named.values()) if named else _action_columns(block, world)
    table = _numbers(sheet, block.rows, columns)
    if named and len(named) < world.shape[1]:
        table = action_labels.with_unused_actions(table, named, world)
    states = states_in(block, columns, world) if len(columns) == world.shape[1] or block.header else None
    if states is None:
        return table
    _refuse_repeats(states, block)
    if len(columns) > world.shape[1] or not _may_fill_in(states, block, world):
        return table
    whole = np.zeros((world.shape[0], table.shape[1]))
    whole[states] = table
    return whole


def _action_columns(block: Block, world: World) -> list[int]:
    """The columns that hold the values, where no headings name them."""
    sample = block.sample()
    columns = [place for place in range(block.width) if count_numbers(sample.column(place))]
    if block.header:
        return _unnamed_action_columns(block, columns, world)
    leading = columns[: -world.shape[1]]
    labelled = leading and columns[len(leading)] in (1, len(world.buckets.counts))
    if labelled and all(_are_integers(sample.column(place)) for place in leading):
        return columns[len(leading) :]
    # Drop an index column, or a table that lacks an action would seem to have the right width.
    return columns[1:] if counts_up(sample.column(0)) and not _are_integers(sample.column(block.width - 1)) else columns


def _unnamed_action_columns(block: Block, columns: list[int], world: World) -> list[int]:
    """The action columns in the order given, under headings that do not name them. Refused if that could be wrong."""
    headings = [normalised(heading) for heading in block.header]
    of_states = block.headed(labels.STATE_HEADINGS) + (state_labels.dimension_columns(block.header, world) or [])
    index = [0] if INDEX_HEADING.fullmatch(headings[0]) else []
    columns = [place for place in columns if place not in of_states + index]
    said = [headings[place] for place in columns]
    if len(columns) != world.shape[1] and (len(columns) == 1 or all(map(str.isdecimal, said))):
        return columns  # V, a flat table, or the wrong shape, which the caller names
    lettered = "".join(said) in ("", string.ascii_lowercase[: len(said)])  # as a spreadsheet names its columns
    names = action_names(world)
    names_some = any(names.find(block.header[place]) is not None for place in columns)
    unnamed = not (action_labels.has_named_actions(world) or names_some or set(said) & set(labels.OTHER_QUANTITIES))
    if len(columns) == world.shape[1] and (lettered or unnamed):
        return columns
    raise InputError(
        f"the headings {brief(block.header)} do not say which column is which action. Head one column for each of "
        f"{', '.join(world.action_names[:20])}, or number them from 0."
    )


def _are_integers(cells: list[str]) -> bool:
    return all(labels.parse_integer(cell) is not None for cell in cells)


def _numbers(sheet: Sheet, rows: list[Row], columns: list[int]) -> Array:
    try:
        cells = [row.cells[column] for row in rows for column in columns]
        table = np.array(cells, float).reshape(len(rows), len(columns))
        if sheet.decimal == "." and (table < math.inf).all():
            return table
    except (ValueError, IndexError):
        pass  # the slower way reads any spelling, and names a bad cell
    return np.array([[sheet.number(row, column, masks=True) for column in columns] for row in rows])


def _refuse_repeats(keys: list[int], block: Block) -> None:
    lines: dict[int, int] = {}
    for key, row in zip(keys, block.rows, strict=True):
        if lines.setdefault(key, row.line) != row.line:
            raise InputError(f"lines {lines[key]} and {row.line} give values for the same place. Keep one of them.")


def _may_fill_in(states: list[int], block: Block, world: World) -> bool:
    """Whether the states that it lacks are 0. Rows that go by name are this task's, however early they stop."""
    names = state_names(world)
    if names and any(names.find(cell) == states[0] for cell in block.rows[0].cells if not count_numbers([cell])):
        return True
    return state_labels.are_all_or_visited(states, world)


def _one_pair_a_line(sheet: Sheet, block: Block, world: World) -> Array:
    action = block.action_column()
    assert action is not None
    value = _value_column(block, action, world)
    states = states_in(block, [action, value], world)
    if states is None:
        raise InputError(f"the headings {brief(block.header)} do not say which column is the state.")

    cells = block.column(action)
    actions = action_labels.actions_by_label(cells, world)
    places = []
    for row, state, cell in zip(block.rows, states, cells, strict=True):
        column = actions[cell]
        if column is None:
            raise InputError(f"line {row.line}: {brief(cell)} is not an action of {world.name}.")
        places.append(state * world.shape[1] + column)
    _refuse_repeats(places, block)

    table = np.zeros(world.shape if _may_fill_in(states, block, world) else (max(states) + 1, world.shape[1]))
    table.flat[places] = _numbers(sheet, block.rows, [value])[:, 0]
    return table


def _value_column(block: Block, action: int, world: World) -> int:
    """The column headed Q, or else the only one that is left."""
    found = block.headed(labels.Q_HEADINGS)
    if not found:
        like_q = [place for place, heading in enumerate(block.header) if normalised(heading).startswith("q")]
        found = like_q + block.headed(("value",))
    if not found:
        known = {action, *block.headed(labels.STATE_HEADINGS + labels.OTHER_QUANTITIES)}
        known.update(state_labels.dimension_columns(block.header, world) or [])
        others = [place for place in range(block.width) if place not in known]
        found = [place for place in others if not INDEX_HEADING.fullmatch(normalised(block.header[place]))]
    if len(found) != 1:
        raise InputError(f"the headings {brief(block.header)} do not say which column holds Q. Head just that one q.")
    return found[0]
