"""What an agent has learned, as a map with a choice of layers."""

from dataclasses import replace

import numpy as np

from tdgui.charts.colours import SERIES
from tdgui.charts.data import Layout, Map, join_notes
from tdgui.charts.layouts import action_numbers
from tdgui.charts.shapes import MOST_WEDGES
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
# In a map of more cells than these, wedges or arrows would be too small to see.
MOST_WEDGED_CELLS = 400
MOST_ARROWED_CELLS = 1200
MOST_PATH_STATES = 2000
SAMPLED_VALUES = 1000  # about as many are enough to find the commonest


def layers_of(world: World, layout: Layout, predicting: bool, solved: bool) -> list[str]:
    """The layers that make sense here, the most telling first."""
    if predicting:
        first = ["values"]
    elif layout.actions is not None:
        first = ["q"]
    elif layout.moves and world.board is not None and layout.states.size <= MOST_WEDGED_CELLS:
        first = ["q", "values", "policy"] if world.shape[1] <= MOST_WEDGES else ["values", "q", "policy"]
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
    """One of `LAYERS`, for a table of Q, or of V as its one column.

    `shown` says which states to draw: by default those that can be reached, or else those that were visited.
    `by_cell` gives each cell's values in place of `table`, where the cells of one state differ.
    """
    predicting = table.shape[1] < world.shape[1]
    if predicting and layout.actions is not None:
        layout = without_actions(layout, "V" if layer == "values" else layer)
    states = layout.states
    q = table.take(states, axis=0) if by_cell is None else by_cell
    if world.allowed is not None and not predicting:
        q = np.where(world.allowed[states], q, -np.inf)
    counts = _reduce_actions(np.add, visits.take(states, axis=0))
    best = _reduce_actions(np.maximum, q)
    drawn_cells = states >= 0
    if shown is not None:
        drawn_cells &= shown.take(states)
    elif world.model is not None:
        drawn_cells &= world.model.reachable.take(states)
    elif layer != "visits":
        # Buckets that still have their initial value would swamp the scale.
        drawn_cells &= (counts > 0) | (best != _initial_value(best[counts == 0]))
    picture = Map(LAYERS[layer], layout, best, "V" if predicting else "max Q", (0, 1), numbers=True)

    greedy = None
    if not predicting and (states.size <= MOST_ARROWED_CELLS or layer == "policy"):
        greedy = (q == best[..., None]) & drawn_cells[..., None]
        all_tie = _reduce_actions(np.logical_and, greedy | np.isinf(q))
        greedy &= ~all_tie[..., None]  # no preference, no arrow
    if layout.actions is not None and not predicting:
        own_q = q[*np.indices(states.shape), layout.actions]  # of each cell's own action
        drawn_cells &= np.isfinite(own_q)
        counts = visits[states, layout.actions]
        picture = replace(picture, values=own_q, scale="Q")
        greedy = None
    if layer == "q" and layout.actions is None:
        picture = replace(picture, scale="Q", wedges=np.where(drawn_cells[..., None] & np.isfinite(q), q, np.nan))
    elif layer == "policy" and greedy is not None:
        picture = _coloured_by_action(world, picture, greedy)
    elif layer == "visits":
        picture = replace(picture, values=counts, scale="visits", log=True)
    elif layer == "error" and truth:
        picture = replace(picture, values=np.sqrt(truth.errors(table)).take(states), scale="RMS error")
        picture = replace(picture, title=f"Error against {truth.name}")

    values = np.where(drawn_cells, picture.values, np.nan)
    picture = replace(picture, values=values, greedy=greedy if states.size <= MOST_ARROWED_CELLS else None)
    if shown is not None:
        why_blank = "no action is taken there"
    else:
        why_blank = "never visited" if world.model is None else "cannot be reached"
    return replace(
        _with_limits(picture, from_zero=layer in ("visits", "error")),
        note=_note(world, picture, drawn_cells, why_blank),
        wrong=truth.wrong(table).take(states) & drawn_cells if truth and mark_wrong and not predicting else None,
        path=places(layout, greedy_path(world, table)) if trace_path and not predicting else None,
    )


def _coloured_by_action(world: World, picture: Map, greedy: Array) -> Map:
    first = greedy.argmax(axis=-1)
    if world.shape[1] > len(SERIES):  # too many actions for a colour each, so their numbers go on a scale
        numbers = np.where(greedy.any(axis=-1), action_numbers(world)[first], np.nan)
        return replace(picture, values=numbers, scale="action (the first, if tied)", numbers=False)
    has_one = _reduce_actions(np.add, greedy.astype(np.int8)) == 1
    chosen = np.where(has_one, first, np.nan)
    return replace(picture, values=chosen, scale="", categories=tuple(world.action_names), numbers=False)


def _initial_value(unvisited: Array) -> float:
    """The commonest value among unvisited states. They can differ, since an imported table comes without visits."""
    if not len(unvisited):
        return np.nan
    distinct, counts = np.unique(unvisited[:: len(unvisited) // SAMPLED_VALUES + 1], return_counts=True)
    return float(distinct[counts.argmax()])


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


def _note(world: World, picture: Map, drawn_cells: Array, why_blank: str) -> str:
    """Explains the blank cells, and the glyphs that stand for actions."""
    layout = picture.layout
    notes = [layout.note]
    is_floor = (layout.states >= 0) & (layout.letters is None or layout.letters == ".")
    if layout.actions is None and (is_floor & ~drawn_cells).any():
        notes.append(f"blank: {why_blank}")
    if picture.greedy is not None:
        if any(glyph.isdigit() and drawn for glyph, drawn in zip(layout.glyphs, layout.lettered, strict=True)):
            notes.append("any digits are the greedy action")
        elif not world.task.glyphs and "".join(layout.glyphs).isalpha():
            notes.append("letters: the greedy action")
    return join_notes(*notes)


def _reduce_actions(operation: np.ufunc, by_action: Array) -> Array:
    """Reduces the last axis. Taking an action at a time is far quicker than NumPy's way with so short an axis."""
    result: Array = by_action[..., 0].copy()
    for action in range(1, by_action.shape[-1]):
        operation(result, by_action[..., action], out=result)
    return result


def greedy_path(world: World, table: Array) -> list[int]:
    """Where the greedy policy leads from the start if each action has its likeliest effect."""
    model = world.model
    if model is None:
        return []
    path = [int(np.argmax(model.start))]
    seen = set(path)
    while len(path) < MOST_PATH_STATES:
        row = world.offered(table, path[-1])
        if (row == row.max()).all():
            break
        chances, next_states, rewards, ends, _ = model.outcomes(path[-1], int(row.argmax()))
        # Among equally likely outcomes, follow the best one that leads somewhere new.
        worth = rewards + table[next_states].max(axis=1) * ~ends
        ranks = [
            (round(float(chance), 9), state not in seen, value)
            for chance, state, value in zip(chances, next_states, worth, strict=True)
        ]
        outcome = ranks.index(max(ranks))
        next_state = int(next_states[outcome])
        path.append(next_state)
        if ends[outcome] or next_state in seen:
            break
        seen.add(next_state)
    return path


def cells_of(layout: Layout, state: int | None) -> list[tuple[int, int]]:
    """The (row, column) of each cell that a state has on a map."""
    if state is None:
        return []
    found = places(layout, [state]) if layout.actions is None else np.argwhere(layout.states == state)
    return [(row, column) for row, column in found.tolist()]


def places(layout: Layout, states: list[int] | Array) -> Array:
    """The (row, column) of each state. States that are not on the map are left out."""
    wanted = np.asarray(states, int)
    flat = layout.states.ravel()
    if flat[0] == 0 and flat[-1] == len(flat) - 1 and layout.letters is not None:  # a whole board, in order
        return np.stack(np.divmod(wanted[wanted < len(flat)], layout.states.shape[1]), axis=1)
    order = np.argsort(flat, kind="stable")
    found = order[np.searchsorted(flat, wanted, sorter=order).clip(max=len(flat) - 1)]
    return np.stack(np.divmod(found[flat[found] == wanted], layout.states.shape[1]), axis=1)
