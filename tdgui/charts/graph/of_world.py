"""A task's transition graph: all of it where that can be read, and otherwise the part around one state."""

from collections.abc import Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from tdgui.charts.data import join_notes
from tdgui.charts.exact_maps import ExactValues
from tdgui.charts.graph.outline import MOST_ARROWS, MOST_STATES, Arrow, Outline, State, outcome_label
from tdgui.charts.graph.picture import Graph, Highlights, Values, graph_of
from tdgui.compiled.jit import Array
from tdgui.worlds.model import Model
from tdgui.worlds.outcomes import (
    PossibleOutcome,
    action_name,
    likely_outcomes,
    offered_actions,
    possible_outcomes,
    state_name,
)
from tdgui.worlds.world import World

# Around one state there is room for this many arrows and next states.
NEAR_ARROWS = 8
NEAR_STATES = 5
FEW = 2  # if a state has more, it shows this many actions, and this many outcomes of each
MOST_MARKED_STARTS = 3

_outlines: WeakKeyDictionary[World, tuple[Model, Outline | None]] = WeakKeyDictionary()


def has_graph(world: World) -> bool:
    """Whether it is a table with no picture of its own."""
    return world.model is not None and world.board is None and world.task.picture is None


def whole_outline(world: World) -> Outline | None:
    """None if it has no graph, or one that is too large to draw."""
    model = world.model
    if model is None or not has_graph(world):
        return None
    if world not in _outlines or _outlines[world][0] is not model:
        _outlines[world] = model, _whole_outline(world, model)
    return _outlines[world][1]


def world_graph(world: World, values: Values, highlights: Highlights) -> Graph:
    return graph_of(whole_outline(world) or _outline_around(world, values, highlights), values, highlights)


def values_of(world: World, table: Array, wrong: Array | None = None) -> Values:
    """For a table of Q, or of V as its one column."""
    if table.shape[1] == 1:
        return Values(table[:, 0], legend="numbers: V")
    q = world.offered(table)
    flagged = "" if wrong is None else "; red: not optimal"
    return Values(q.max(axis=1), q, wrong=wrong, legend=f"numbers: V and Q; blue: greedy{flagged}")


def exact_graph_values(world: World, worked: ExactValues) -> Values:
    """The optimal values, or a planner's values so far."""
    v = np.where(worked.states, worked.v, np.nan)
    q = world.offered(np.where(worked.states[:, None], worked.q, np.nan))
    star = worked.star
    return Values(v, q, worked.taken, legend=f"numbers: V{star} and Q{star}; blue: π{star}")


def _whole_outline(world: World, model: Model) -> Outline | None:
    if np.count_nonzero(~model.terminal) > 2 * MOST_STATES:  # without looking at what can be reached
        return None
    acting = ~model.terminal & (model.reachable | ~_ended_in(model))
    if acting.sum() > MOST_STATES or acting[model.state].sum() > 10 * MOST_ARROWS:
        return None
    arrows = [
        _arrow(state, action, outcome, bool(acting[outcome.next_state]))
        for state in np.flatnonzero(acting).tolist()
        for action in offered_actions(world, state)
        for outcome in possible_outcomes(world, state, action)
    ]
    first = int(model.start.argmax())
    outline = _outline(world, model, [first, *(arrow.state for arrow in arrows)], arrows)
    return outline if outline.is_readable else None


def _ended_in(model: Model) -> Array:
    """The states that episodes end in. A `P` may give them outcomes, though no agent acts there."""
    return np.bincount(model.next[model.terminated], minlength=len(model.start)) > 0


def _outline_around(world: World, values: Values, highlights: Highlights) -> Outline:
    """One state's best actions and their likeliest outcomes, with the last step among them."""
    model = world.model
    assert model is not None
    last = highlights.transition
    candidates = highlights.selected, last[0] if last else None, highlights.agent, int(model.start.argmax())
    state = next(each for each in candidates if each is not None)
    taken_action = None
    taken_next_state = None
    if last and last[0] == state:
        _, taken_action, taken_next_state, _ = last

    offered = [] if model.terminal[state] else offered_actions(world, state)
    worth = np.zeros(world.shape[1]) if values.q is None else values.q[state]
    next_states = model.next[model.span(state, 0).start : model.span(state, world.shape[1] - 1).stop]
    not_offered = world.shape[1] - len(offered)  # each has one outcome in the model, which is not drawn
    fits = len(next_states) - not_offered <= NEAR_ARROWS and len(np.unique(next_states)) <= NEAR_STATES
    most = NEAR_ARROWS if fits else FEW
    best_first = sorted(offered, key=lambda action: (action != taken_action, -worth[action]))
    actions = sorted(best_first[:most])
    arrows = []
    left_out = False
    for action in actions:
        ranked = sorted(
            likely_outcomes(model, state, action, taken_next_state),
            key=lambda each: ((action, each.next_state) != (taken_action, taken_next_state), -each.chance),
        )
        outcomes = sorted(ranked[:most], key=lambda each: each.next_state)
        left_out |= len(outcomes) < len(ranked)
        arrows += [_arrow(state, action, each, bool(model.reachable[each.next_state])) for each in outcomes]

    parts = [f"one of {world.shape[0]:,} states"]
    if len(actions) < len(offered):
        parts.append(f"{len(actions)} of its {len(offered):,} actions")
    if left_out:
        parts.append("the likeliest outcomes")
    return replace(_outline(world, model, [state], arrows, ", ".join(parts)), is_a_part=True)


def _arrow(state: int, action: int, outcome: PossibleOutcome, could_go_on: bool) -> Arrow:
    """An arrow into a terminal state need not say that it ends the episode."""
    label = outcome_label(outcome.chance, outcome.reward, outcome.noise, outcome.terminated and could_go_on)
    return Arrow(state, action, outcome.next_state, label, outcome.reward, ends=outcome.terminated and not could_go_on)


def _outline(world: World, model: Model, first: Iterable[int], arrows: list[Arrow], note: str = "") -> Outline:
    ended = {arrow.next_state for arrow in arrows if arrow.ends} - {arrow.state for arrow in arrows}
    has_few_starts = bool(np.count_nonzero(model.start) <= MOST_MARKED_STARTS)
    states = [
        State(
            state,
            state_name(world, state),
            terminal=state in ended or bool(model.terminal[state]),
            starts=has_few_starts and bool(model.start[state]),
        )
        for state in dict.fromkeys([*first, *(arrow.next_state for arrow in arrows)])
    ]
    actions = tuple(action_name(world, action) for action in range(world.shape[1]))
    if len(world.buckets.shown) > 1:
        parts = ", ".join(dimension.name for dimension in world.buckets.shown)
        note = join_notes(note, f"states: ({parts})")
    return Outline(tuple(states), actions, tuple(arrows), note)
