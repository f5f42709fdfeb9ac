"""Arrays, nested lists and dicts as a table of (states, actions)."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief, within
from tdgui.files import action_labels, labels, state_labels
from tdgui.files.names import action_names, state_names
from tdgui.settings import limits
from tdgui.worlds.world import World

InOrder = Callable[[dict[Any, Any]], list[Any]]


def fit(content: Any, world: World, columns: int | None = None) -> Array:
    """Numbers as (states, actions). They may come flat, or shaped like the grid or the buckets."""
    states = world.shape[0]
    actions = columns or world.shape[1]
    if isinstance(content, list) and content and all(isinstance(record, dict) for record in content):
        content = _from_records(content, world)
    table = _from_dict(content, world, actions) if isinstance(content, dict) and content else as_array(content)
    shapes = [(states, actions), (*world.buckets.counts, actions), (states * actions,)]
    if squeezed(table.shape) not in map(squeezed, shapes):
        remedy = "Transpose it." if table.shape == (actions, states) else "Check the task, its options and its buckets."
        raise InputError(f"the table has shape {table.shape}, but {world.name} needs {(states, actions)}. {remedy}")
    table = np.ascontiguousarray(table.reshape(states, actions))
    masked = np.isneginf(table)
    if masked.any():  # a masked action only has to be the worst, so it gets a finite value below all others
        least = np.min(table, where=~masked, initial=0)
        table = np.where(masked, min(least - 1, np.nextafter(least, -math.inf)), table)
    unusable = ~(np.abs(table) < limits.VALUE)
    if unusable.any():
        state, action = np.argwhere(unusable)[0].tolist()
        raise InputError(f"state {state}, action {action}: {table[state, action]} is not a usable number.")
    return table


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def as_array(content: Any) -> Array:
    """Nested lists as floats. Their size is checked first, and an error names the cell that does not fit."""
    shape: list[int] = []
    first = content
    while isinstance(first, list | tuple) and first and len(shape) <= limits.DIMENSIONS:
        shape.append(len(first))
        first = first[0]
    if math.prod(shape) * np.size(first) > limits.TABLE_CELLS or len(shape) > limits.DIMENSIONS:
        raise InputError(f"the table is over the limit of {limits.TABLE_CELLS:,} cells.")
    _check_cells(content, [*shape, *np.shape(first)], [])
    return np.array(content, float)


def _check_cells(content: Any, shape: list[int], place: list[int]) -> None:
    """Refuses anything but numbers in this shape. `place` holds the indices of `content` in the whole table."""
    if isinstance(content, list | tuple) and shape and len(content) == shape[0]:
        if len(shape) > 1 or not all(type(cell) is float for cell in content):
            for i, item in enumerate(content):
                _check_cells(item, shape[1:], [*place, i])
    elif hasattr(content, "__array__") and list(np.shape(content)) == shape:
        dtype = np.asarray(content).dtype
        if dtype.kind not in "biuf":
            raise InputError(f"it holds an array of {dtype}, not of numbers.")
    elif shape or not isinstance(content, int | float) or 1e300 < abs(content) < math.inf:
        where = f"at {place}: " if place else ""
        wanted = f"a list of {shape[0]} values" if shape else "a number"
        raise InputError(f"{where}{brief(content)} is not {wanted}.")


def _from_records(records: list[dict[Any, Any]], world: World) -> Any:
    """A list of dicts, each about a state or about a state and an action, as one dict."""

    def field(names: tuple[str, ...]) -> Any:
        found = [key for key in records[0] if labels.normalised(key) in names]
        return found[0] if len(found) == 1 and all(found[0] in record for record in records) else None

    state = field(("state",)) or field(labels.STATE_HEADINGS)  # beside `state`, S is an action: south
    action = field(labels.ACTION_HEADINGS)
    value = field(labels.Q_HEADINGS) or field(("value",))
    in_order = _ordering(world)
    if state is None:
        return [in_order(record) for record in records]
    if value is None or action_labels.action_columns(records[0], world):
        table = {str(record[state]): in_order(record) for record in records}
    elif action is None:
        table = {str(record[state]): record[value] for record in records}
    else:
        table = {str((record[state], record[action])): record[value] for record in records}
    if len(table) < len(records):
        raise InputError("two of its records give values for the same place. Keep one of them.")
    return table


def _from_dict(content: dict[Any, Any], world: World, actions: int) -> Array:
    """A dict by state, by (state, action) or by action. States that it leaves out were never met, and are 0."""
    values = list(content.values())
    if actions > 1 and all(isinstance(value, int | float | np.number) for value in values):
        return _by_pair(content, world)
    by_column = all(isinstance(value, dict) and len(value) > actions for value in values)  # as pandas writes it
    if _headed_by_action(content, by_column, world):
        columns = _ordering(world, unused=np.zeros(world.shape[0]))(content)
        return np.stack([fit(column, world, 1)[:, 0] for column in columns], axis=1)

    table = np.zeros((world.shape[0], actions))
    states = state_labels.states_of(state_labels.state_parts(content, world), world)
    _refuse_repeats(states, content)
    # All rows' keys are read together, since a row with few of them may not show how they are numbered.
    by_label = action_labels.actions_by_label(
        (str(key) for row in values if isinstance(row, dict) for key in row), world
    )
    in_order = _ordering(world)
    for state, (key, row) in zip(states, content.items(), strict=True):
        with within(f"state {key}"):
            numbers = as_array(_with_gaps(row, by_label, in_order, world) if isinstance(row, dict) else row)
            if numbers.size != actions:
                raise InputError(f"it has {numbers.size} values, but {world.name} has {actions} actions.")
        table[state] = numbers.ravel()
    return table


def _headed_by_action(content: dict[Any, Any], by_column: bool, world: World) -> bool:
    """Whether the keys are actions. Those that could be states count only if their values are whole columns."""
    if not by_column:
        keys = [str(key) for key in content]
        states = state_names(world)
        if any(key.isdecimal() for key in keys) or (states and None not in map(states.find, keys)):
            return False
        actions = action_names(world)
        if len(keys) >= world.shape[0] and not all(action_labels.is_clearly_an_action(key, actions) for key in keys):
            return False
    return action_labels.action_columns(content, world) is not None


def _by_pair(content: dict[Any, Any], world: World) -> Array:
    """A dict from (state, action) to a number."""
    keys = state_labels.pair_parts(content, world)
    if min(map(len, keys)) < 2 or _are_states(keys, world):
        raise InputError(
            f"it has one number for each key, and keys such as {brief(next(iter(content)))} could be states alone. "
            'A dict should go from states to rows or from (state, action) to numbers, or hold the table under "q".'
        )
    states = state_labels.states_of([parts[:-1] for parts in keys], world)
    actions = action_labels.actions_by_label((parts[-1] for parts in keys), world)
    places = []
    for key, state, parts in zip(content, states, keys, strict=True):
        action = actions[parts[-1]]
        if action is None:
            raise InputError(f"{brief(key)} does not end with an action of {world.name}.")
        places.append(state * world.shape[1] + action)
    _refuse_repeats(places, content)
    table = np.zeros(world.shape)
    table.flat[places] = as_array(list(content.values()))
    return table


def _are_states(keys: list[list[str]], world: World) -> bool:
    """Whether every key is a state's coordinates, as in a table of V."""
    try:
        state_labels.states_of(keys, world)
    except InputError:
        return False
    return True


def _refuse_repeats(places: list[int], content: dict[Any, Any]) -> None:
    keys: dict[int, Any] = {}
    for place, key in zip(places, content, strict=True):
        if keys.setdefault(place, key) is not key:
            raise InputError(f"the keys {brief(keys[place])} and {brief(key)} mean the same. Keep one of them.")


def _ordering(world: World, unused: Any = 0.0) -> InOrder:
    """A function that lists the values of a dict by action. `unused` is for a gap in an MDP's action numbers."""
    columns_of = cache(partial(action_labels.action_columns, world=world))  # most rows have the same keys

    def in_order(by_action: dict[Any, Any]) -> list[Any]:
        values = list(by_action.values())
        columns = columns_of(tuple(map(str, by_action)))
        if columns is None:
            raise action_labels.not_actions(by_action, world)
        return [values[columns[action]] if action in columns else unused for action in range(world.shape[1])]

    return in_order


def _with_gaps(
    by_action: dict[Any, Any], by_label: dict[str, int | None], in_order: InOrder, world: World
) -> list[Any]:
    """The values of a dict by action. Actions that were never tried may be left out, and are 0."""
    tried = {by_label[str(key)]: value for key, value in by_action.items()}
    if None in tried:  # other keys may stand beside a whole row
        return in_order(by_action)
    if len(tried) < len(by_action):
        raise action_labels.not_actions(by_action, world)
    return [tried.get(action, 0.0) for action in range(world.shape[1])]
