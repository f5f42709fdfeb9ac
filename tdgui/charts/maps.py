"""What an agent has learned, as a map with a choice of layers."""

from dataclasses import replace

import numpy as np

from tdgui.charts.colours import SERIES
from tdgui.charts.data import Layout, Map
from tdgui.charts.layouts import action_numbers
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.worlds.world import World

LAYERS = {
    "q": "Q by action",
    "values": "State values",
    "policy": "Greedy action",
    "visits": "Visits",
    "error": "Error against the truth",
}
# The window has these layers too.
TABLE = "table"
GRAPH = "graph"
UPDATE = "update"
OWN = "own "  # before the name of one of the algorithm's tables
WEDGED = 400  # cells, beyond which wedges would be too small to see
DETAILED = 1200  # and likewise arrows


def layers_of(world: World, layout: Layout, predicting: bool, solved: bool) -> list[str]:
    """The layers that make sense here, the most telling first."""
    if predicting:
        first = ["values"]
    elif layout.actions is not None:
        first = ["q"]
    elif layout.moves and world.board is not None and layout.states.size <= WEDGED:
        first = ["q", "values", "policy"] if world.shape[1] <= 4 else ["values", "q", "policy"]
    else:
        first = ["policy", "values"] if world.task.first_layer == "policy" else ["values", "policy"]
    return [*first, "visits", *(["error"] if solved else [])]


def learned_map(
    world: World,
    layout: Layout,
    layer: str,
    table: Array,
    visits: Array,
    truth: Solution | None = None,
    mark_wrong: bool = False,
    trace_path: bool = False,
    shown: Array | None = None,
    by_cell: Array | None = None,
) -> Map:
    """`shown` are the states to draw. By default they are those that can be reached, or else that were visited.

    `by_cell` has each cell's values, where the cells of one state differ.
    """
    predicting = table.shape[1] < world.shape[1]
    if predicting and layout.actions is not None:
        layout = without_actions(layout, "V" if layer == "values" else layer)
    states = layout.states
    rows = table.take(states, axis=0) if by_cell is None else by_cell
    if world.allowed is not None and not predicting:
        rows = np.where(world.allowed[states], rows, -np.inf)
    counts = _across(np.add, visits.take(states, axis=0))
    best = _across(np.maximum, rows)
    live = states >= 0
    if shown is not None:
        live &= shown.take(states)
    elif world.model is not None:
        live &= world.model.reachable.take(states)
    elif layer != "visits":
        live &= (counts > 0) | (best != _commonest(best[counts == 0]))  # unvisited buckets would swamp the scale
    picture = Map(LAYERS[layer], layout, best, "V" if predicting else "max Q", (0, 1), numbers=True)

    greedy = None
    if not predicting and (states.size <= DETAILED or layer == "policy"):
        greedy = (rows == best[..., None]) & live[..., None]
        greedy &= ~_across(np.logical_and, greedy | np.isinf(rows))[..., None]  # no preference, no arrow
    if layout.actions is not None and not predicting:
        pick = *np.indices(states.shape), layout.actions
        live &= np.isfinite(rows[pick])
        counts = visits[states, layout.actions]
        picture = replace(picture, values=rows[pick], scale="Q")
        greedy = None
    if layer == "q" and layout.actions is None:
        picture = replace(picture, scale="Q", wedges=np.where(live[..., None] & np.isfinite(rows), rows, np.nan))
    elif layer == "policy" and greedy is not None and world.shape[1] > len(SERIES):  # too many for a colour each
        lowest = np.where(greedy.any(axis=-1), action_numbers(world)[greedy.argmax(axis=-1)], np.nan)
        picture = replace(picture, values=lowest, scale="action (the first, if tied)", numbers=False)
    elif layer == "policy" and greedy is not None:
        chosen = np.where(_across(np.add, greedy.astype(np.int8)) == 1, greedy.argmax(axis=-1), np.nan)
        picture = replace(picture, values=chosen, scale="", categories=tuple(world.action_names), numbers=False)
    elif layer == "visits":
        picture = replace(picture, values=counts, scale="visits", log=True)
    elif layer == "error" and truth:
        picture = replace(picture, values=np.sqrt(truth.errors(table)).take(states), scale="RMS error")
        picture = replace(picture, title=f"Error against {truth.name}")

    values = np.where(live, picture.values, np.nan)
    picture = replace(picture, values=values, greedy=greedy if states.size <= DETAILED else None)
    if shown is not None:
        why_blank = "no action is taken there"
    else:
        why_blank = "never visited" if world.model is None else "cannot be reached"
    return replace(
        _with_limits(picture, from_zero=layer in ("visits", "error")),
        note=_note(world, picture, live, why_blank),
        wrong=truth.wrong(table).take(states) & live if truth and mark_wrong and not predicting else None,
        path=places(layout, greedy_path(world, table)) if trace_path and not predicting else None,
    )


def _commonest(values: Array) -> float:
    """Among unvisited states, that is the value that they began with. An imported table has others, but no visits."""
    distinct, counts = np.unique(values[:: len(values) // 1000 + 1], return_counts=True)
    return float(distinct[counts.argmax()]) if len(values) else np.nan


def without_actions(layout: Layout, heading: str) -> Layout:
    """One column in place of a column for each action, for what belongs to the state alone."""
    return replace(layout, states=layout.states[:, :1], actions=None, x_ticks=[(0.5, heading)], x_label="")


def _with_limits(picture: Map, from_zero: bool) -> Map:
    coloured = picture.values if picture.wedges is None else picture.wedges
    low = float(np.fmin.reduce(coloured, axis=None, initial=np.nan))
    high = float(np.fmax.reduce(coloured, axis=None, initial=np.nan))
    if from_zero or np.isnan(low):
        low = 0.0
    # A fall from the cliff would leave every other wedge one colour, so the scale stops short of it.
    spread = high - float(np.fmin.reduce(picture.values, axis=None, initial=high))
    clipped = picture.wedges is not None and 0 < 4 * spread < high - low
    if clipped:
        low = high - 1.5 * spread
    return replace(picture, limits=scale_limits(low, high), clipped=clipped)


def scale_limits(low: float, high: float) -> tuple[float, float]:
    """Equal values get a scale that is 1 long. It runs from 0 to 1 if they lie there, as chances do."""
    if high > low:
        return low, high
    return (0.0, 1.0) if 0 <= low < 1 else (low, low + 1)


def _note(world: World, picture: Map, live: Array, why_blank: str) -> str:
    """Explains the blank cells, and the glyphs that stand for actions."""
    layout = picture.layout
    notes = [layout.note]
    is_floor = (layout.states >= 0) & (layout.letters is None or layout.letters == ".")
    if layout.actions is None and (is_floor & ~live).any():
        notes.append(f"blank: {why_blank}")
    if picture.greedy is not None:
        if any(glyph.isdigit() and drawn for glyph, drawn in zip(layout.glyphs, layout.lettered, strict=True)):
            notes.append("any digits are the greedy action")
        elif not world.task.glyphs and "".join(layout.glyphs).isalpha():
            notes.append("letters: the greedy action")
    return "; ".join(filter(None, notes))


def _across(operation: np.ufunc, rows: Array) -> Array:
    """Reduces the last axis. A column at a time is far quicker than NumPy's way with short rows."""
    result: Array = rows[..., 0].copy()
    for a in range(1, rows.shape[-1]):
        operation(result, rows[..., a], out=result)
    return result


def greedy_path(world: World, table: Array) -> list[int]:
    """Where the greedy policy leads from the start if each action has its likeliest effect."""
    if (model := world.model) is None:
        return []
    path = {int(np.argmax(model.start)): None}
    while len(path) < 2000:
        state = next(reversed(path))
        row = world.offered(table, state)
        if (row == row.max()).all():
            break
        action = int(row.argmax())
        chances, ahead, rewards, ends, _ = model.outcomes(state, action)
        # Among equally likely outcomes, follow the best one that leads somewhere new.
        worth = rewards + table[ahead].max(axis=1) * ~ends
        k = max(range(len(ahead)), key=lambda k: (round(float(chances[k]), 9), ahead[k] not in path, worth[k]))
        if ends[k] or ahead[k] in path:
            return [*path, int(ahead[k])]
        path[int(ahead[k])] = None
    return list(path)


def cells_of(layout: Layout, state: int | None) -> list[tuple[int, int]]:
    """The (row, column) of each cell that a state has on a map."""
    if state is None:
        return []
    found = places(layout, [state]) if layout.actions is None else np.argwhere(layout.states == state)
    return [(row, column) for row, column in found.tolist()]


def places(layout: Layout, states: list[int] | Array) -> Array:
    """(row, column) of those of the states that are on the map."""
    wanted = np.asarray(states, int)
    flat = layout.states.ravel()
    if flat[0] == 0 and flat[-1] == len(flat) - 1 and layout.letters is not None:  # a whole board, in order
        return np.stack(np.divmod(wanted[wanted < len(flat)], layout.states.shape[1]), axis=1)
    order = np.argsort(flat, kind="stable")
    found = order[np.searchsorted(flat, wanted, sorter=order).clip(max=len(flat) - 1)]
    return np.stack(np.divmod(found[flat[found] == wanted], layout.states.shape[1]), axis=1)
