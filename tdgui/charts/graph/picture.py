"""A transition graph as lines, shapes and words, for either renderer to draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from tdgui.charts.data import join_notes
from tdgui.charts.graph import ring
from tdgui.charts.graph.outline import Arrow, Outline, State
from tdgui.charts.graph.placement import LABEL_SIZE, NAME_SIZE, Box, Curve, Placement, Point, Route, place
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number

# Each renderer has its own colour for these.
Ink = Literal["text", "muted", "faint", "paper", "shade", "greedy", "agent", "fault"]
DOT = 9  # an action's diameter
DIGITS = 4
TANGLED = 40  # with more detours than this, only the arrows of the selected state, or else the agent's, stand out


class Line(NamedTuple):
    curve: Curve
    ink: Ink
    width: float
    head: tuple[Point, ...] = ()  # the corners of its arrowhead


class Shape(NamedTuple):
    box: Box
    round: bool
    fill: Ink | None
    ink: Ink
    width: float
    dashed: bool = False


class Text(NamedTuple):
    x: float  # of its centre
    y: float
    text: str
    size: float
    ink: Ink
    bold: bool = False
    backed: bool = False  # lines may pass behind it, so it stands on the paper's colour


@dataclass(frozen=True)
class Values:
    """What is written on a graph."""

    v: Array | None = None  # by state
    q: Array | None = None  # by state and action, with −inf for an action that a state lacks
    taken: Array | None = None  # by state and action, those to mark, if not the best in `q`
    wrong: Array | None = None  # by state, whether its greedy action is not optimal
    legend: str = ""


@dataclass(frozen=True)
class Highlights:
    """What is happening on a graph."""

    agent: int | None = None
    transition: tuple[int, int, int, float] | None = None  # the last: state, action, next state, reward
    selected: int | None = None
    traces: tuple[tuple[int, int, float], ...] = ()  # state, action, strength


@dataclass(frozen=True)
class Graph:
    title: str
    note: str
    outline: Outline
    placement: Placement
    values: Values
    highlights: Highlights
    lines: list[Line] = field(repr=False)
    shapes: list[Shape] = field(repr=False)
    texts: list[Text] = field(repr=False)


def graph_of(outline: Outline, values: Values, highlights: Highlights) -> Graph:
    is_tangled = outline.detours > TANGLED
    in_a_ring = is_tangled and len(outline.states) <= ring.MOST_STATES
    placement = ring.place_in_a_ring(outline) if in_a_ring else place(outline)
    taken = _taken_arrow(outline, highlights)
    in_focus = highlights.agent if highlights.selected is None else highlights.selected
    if in_a_ring and in_focus is None:  # a ring has room for the arrows of only one state
        in_focus = outline.states[0].number
    fades = is_tangled and in_focus is not None
    parts: list[Line | Shape | Text] = []
    for pair in outline.pairs:
        was_taken = taken is not None and pair == (taken.state, taken.action)
        parts += _action(pair, outline.action_name(pair[1]), placement, values, was_taken)
    for state_number, action, strength in highlights.traces:
        if box := placement.actions.get((state_number, action)):
            halo = Box(box.x, box.y, DOT + 5, DOT + 5)
            parts.append(Shape(halo, True, None, "agent", 0.6 + 2.4 * min(strength, 1.5)))
    for arrow, route in zip(outline.arrows, placement.routes, strict=True):
        is_faint = fades and arrow.state != in_focus
        if not (in_a_ring and is_faint) or arrow is taken or arrow.faulty:
            parts += _arrow(arrow, route, arrow is taken, is_faint)
    for state in outline.states:
        parts += _state(state, placement.states[state.number], values, highlights)

    whose = "one state's " if in_a_ring else ""
    note = join_notes(
        outline.note,
        f"{whose}arrows: probability, reward" if outline.arrows else "",
        values.legend,
        "" if taken is None else "orange: the last step",
    )
    return Graph(
        "Transition graph",
        note,
        outline,
        placement,
        values,
        highlights,
        sorted((part for part in parts if isinstance(part, Line)), key=lambda line: (line.width, line.ink != "faint")),
        [part for part in parts if isinstance(part, Shape)],
        sorted((part for part in parts if isinstance(part, Text)), key=lambda text: text.ink != "faint"),
    )


def _taken_arrow(outline: Outline, highlights: Highlights) -> Arrow | None:
    """The arrow of the last step. Of several to the same state, the nearest in reward, since a reward may be noisy."""
    if highlights.transition is None:
        return None
    state, action, next_state, reward = highlights.transition
    alike = [
        each for each in outline.arrows if (each.state, each.action, each.next_state) == (state, action, next_state)
    ]
    return min(alike, key=lambda arrow: abs(arrow.reward - reward), default=None)


def _state(state: State, box: Box, values: Values, highlights: Highlights) -> Iterator[Shape | Text]:
    circular = not state.terminal
    is_here = state.number == highlights.agent
    yield Shape(
        box, circular, "paper" if circular else "shade", "agent" if is_here else "text", 4.5 if is_here else 1.4
    )
    if state.number == highlights.selected:
        yield Shape(box.grown(5), circular, None, "text", 1.4, dashed=True)
    has_value = circular and values.v is not None
    yield Text(box.x, box.y - 3 if has_value else box.y, state.label, NAME_SIZE, "text", bold=True)
    if state.starts:
        yield Text(box.x, box.y - 18, "start", 9, "muted")
    if circular and values.v is not None:
        yield Text(box.x, box.y + 13, _value_text(values.v[state.number]), LABEL_SIZE, "text")


def _action(
    pair: tuple[int, int], name: str, placement: Placement, values: Values, was_taken: bool
) -> Iterator[Line | Shape | Text]:
    box = placement.actions[pair]
    is_greedy = _is_preferred(values, *pair)
    is_wrong = is_greedy and values.wrong is not None and values.wrong[pair[0]]
    ink: Ink = "text"
    if is_wrong:
        ink = "fault"
    elif is_greedy:
        ink = "greedy"
    if was_taken:
        yield Line(placement.stems[pair], "agent", 3.2)
    else:
        yield Line(placement.stems[pair], ink if is_greedy else "muted", 2.4 if is_greedy else 1.1)
    diameter = DOT + 2 if is_greedy else DOT
    yield Shape(Box(box.x, box.y, diameter, diameter), True, ink, ink, 0)
    yield Text(box.x, box.y - 14, name, LABEL_SIZE, ink, is_greedy, backed=True)
    if values.q is not None:
        yield Text(box.x, box.y + 14, _value_text(values.q[pair]), LABEL_SIZE, ink, is_greedy, backed=True)


def _value_text(value: float) -> str:
    """What rounding leaves of a sum that should be 0 is shown as 0. A small number gives up digits, so as to fit."""
    return number(round(float(value), 12), DIGITS if abs(value) >= 0.01 else 2)


def _is_preferred(values: Values, state: int, action: int) -> bool:
    """Whether the action is among its state's best. If all the actions tie, none is preferred."""
    if values.q is None:
        return False
    row = values.q[state] if values.taken is None else values.taken[state]
    offered = row[values.q[state] != -np.inf]
    return bool(len(offered) and row[action] == offered.max() > offered.min())


def _arrow(arrow: Arrow, route: Route, was_taken: bool, is_faint: bool) -> Iterator[Line | Text]:
    ink: Ink = "muted"
    if arrow.faulty:
        ink = "fault"
    elif was_taken:
        ink = "agent"
    elif is_faint:
        ink = "faint"
    x, y = route.curve[-1]
    tip_x, tip_y = route.tip
    spread = (5.0 if was_taken else 3.4) / max(math.hypot(tip_x - x, tip_y - y), 1e-9)
    across_x = (tip_y - y) * spread
    across_y = (x - tip_x) * spread
    head = route.tip, (x + across_x, y + across_y), (x - across_x, y - across_y)
    yield Line(route.curve, ink, 3.2 if was_taken else 1.1, head)
    label_ink: Ink = "text" if was_taken else ink
    yield Text(route.label.x, route.label.y, arrow.label, LABEL_SIZE, label_ink, was_taken, backed=True)
