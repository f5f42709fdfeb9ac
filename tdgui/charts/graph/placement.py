"""Where the parts of a transition graph go. Graphviz places boxes of known sizes, and never sees a user's text."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from tdgui.charts.graph.outline import Arrow, Outline, State

Point = tuple[float, float]  # in points, from the top left
Curve = tuple[Point, ...]  # a start, and three points for each cubic Bézier segment

NAME_SIZE = 13
LABEL_SIZE = 11.5
LABEL_HEIGHT = 16
STATE_SIDE = 62
TERMINAL_SIDE = 34
ACTION_HEIGHT = 40  # its name, its dot and its value
VALUE_WIDTH = 42
MARGIN = 8
POINTS_PER_INCH = 72


class Box(NamedTuple):
    x: float  # of its centre
    y: float
    width: float
    height: float

    def grown(self, margin: float) -> "Box":
        return Box(self.x, self.y, self.width + 2 * margin, self.height + 2 * margin)

    def overlap(self, other: "Box") -> float:
        """The area that they share, roughly."""
        across = (self.width + other.width) / 2 - abs(self.x - other.x)
        down = (self.height + other.height) / 2 - abs(self.y - other.y)
        return max(across, 0) * max(down, 0)

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


class Route(NamedTuple):
    curve: Curve  # ends where the arrowhead begins
    tip: Point
    label: Box


@dataclass(frozen=True)
class Placement:
    size: Point
    states: dict[int, Box]
    actions: dict[tuple[int, int], Box]  # by state and action
    stems: dict[tuple[int, int], Curve]  # from a state to its action
    routes: list[Route]  # in the order of the outline's arrows


def text_width(text: str, size: float) -> float:
    """An estimate that suits any sans-serif font."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw" for letter in text)
    return size * (0.58 * (len(text) - wide) + wide)


def state_size(state: State) -> Point:
    side = TERMINAL_SIDE if state.terminal else STATE_SIDE
    return max(side, 1.12 * text_width(state.label, NAME_SIZE) + 14), side


def action_width(outline: Outline, action: int) -> float:
    return max(VALUE_WIDTH, text_width(outline.action_name(action), LABEL_SIZE))


def label_width(arrow: Arrow) -> float:
    return text_width(arrow.label, LABEL_SIZE) + 4


@lru_cache(maxsize=64)
def place(outline: Outline) -> Placement:
    import pygraphviz  # only table tasks need it

    if not outline.states:
        return Placement((1, 1), {}, {}, {}, [])
    graph = pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", nodesep=0.2, ranksep=0.14)
    graph.graph_attr.update(nslimit=20, mclimit=1)  # bounds the time that a tangled graph takes
    graph.node_attr.update(fixedsize="true", label="")
    graph.edge_attr.update(arrowsize=0.8)
    for node in outline.states:
        _add_node(graph, f"s{node.number}", "box" if node.terminal else "ellipse", *state_size(node))
    for state, action in outline.pairs:
        _add_node(graph, f"a{state}_{action}", "box", action_width(outline, action), ACTION_HEIGHT)

    behind = _actions_behind(outline)
    looping = {(arrow.state, arrow.action) for arrow in outline.arrows if arrow.next_state == arrow.state}
    edges = []
    for state, action in outline.pairs:
        ends = [f"s{state}", f"a{state}_{action}"]
        tail, head = reversed(ends) if (state, action) in behind else ends
        spacer = _blank(1) if (state, action) in looping else ""  # keeps the way out apart from the way back
        edges.append(_add_edge(graph, tail, head, dir="none", weight=3, label=spacer))
    for arrow in outline.arrows:
        tail = f"a{arrow.state}_{arrow.action}" if outline.pairs else f"s{arrow.state}"
        edges.append(_add_edge(graph, tail, f"s{arrow.next_state}", label=_blank(label_width(arrow))))
    graph.layout("dot")
    try:
        return _read(graph, edges, outline)
    finally:
        graph.close()


def _actions_behind(outline: Outline) -> set[tuple[int, int]]:
    """The first state's actions that only lead back to it. They go on its left, where there is room."""
    first = outline.states[0].number
    leaving = {(arrow.state, arrow.action) for arrow in outline.arrows if arrow.next_state != first}
    return {pair for pair in outline.pairs if pair[0] == first and pair not in leaving}


def _add_node(graph: Any, name: str, shape: str, width: float, height: float) -> None:
    graph.add_node(name, shape=shape, width=width / POINTS_PER_INCH, height=height / POINTS_PER_INCH)


def _blank(width: float) -> str:
    """An edge's label that only takes up room."""
    size = f'fixedsize="true" width="{width:.0f}" height="{LABEL_HEIGHT}"'
    return f'<<table border="0" cellspacing="0" cellpadding="0" {size}><tr><td></td></tr></table>>'


def _add_edge(graph: Any, tail: str, head: str, **attributes: Any) -> Any:
    """A line stops at a state's rim, but runs on to the dot in the middle of an action."""
    key = str(graph.number_of_edges())
    graph.add_edge(tail, head, key, tailclip=tail[0] == "s", headclip=head[0] == "s", **attributes)
    return graph.get_edge(tail, head, key)


def _read(graph: Any, edges: list[Any], outline: Outline) -> Placement:
    """The places that Graphviz chose. Its y runs upwards, and a placement's runs downwards."""
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - left + MARGIN, top - y + MARGIN

    def box(name: str) -> Box:
        node = graph.get_node(name).attr
        return Box(*point(node["pos"]), *(float(node[side]) * POINTS_PER_INCH for side in ("width", "height")))

    def route(edge: Any, arrow: Arrow) -> Route:
        tip, *curve = map(point, edge.attr["pos"].split())
        return Route(tuple(curve), tip, Box(*point(edge.attr["lp"]), label_width(arrow), LABEL_HEIGHT))

    stems = edges[: len(outline.pairs)]
    return Placement(
        (right - left + 2 * MARGIN, top - bottom + 2 * MARGIN),
        {state.number: box(f"s{state.number}") for state in outline.states},
        {(state, action): box(f"a{state}_{action}") for state, action in outline.pairs},
        {pair: tuple(map(point, edge.attr["pos"].split())) for pair, edge in zip(outline.pairs, stems, strict=True)},
        list(map(route, edges[len(stems) :], outline.arrows)),
    )
