"""A layout for a few states that mostly lead to each other, which in columns would be a tangle.

The states stand around an oval. On the oval, each state has a slot for each of its actions, and one more as its entry.
An arrow crosses the oval from an action to the next state's entry.
"""

from functools import lru_cache

import numpy as np

from tdgui.charts.graph.outline import Outline
from tdgui.charts.graph.placement import (
    ACTION_HEIGHT,
    LABEL_HEIGHT,
    MARGIN,
    Box,
    Curve,
    Placement,
    Route,
    action_width,
    label_width,
    state_size,
)
from tdgui.compiled.jit import Array

MOST_STATES = 12
ASPECT = 3.2  # the oval's width over its height, to suit a pane
SHORTEST_OVAL = 1100  # points
ENTRY_WIDTH = 22
GAP = 6
STEM = 34  # from the oval to a state's rim
ARROWHEAD = 8
BEND = 55
LOOP = 25
LABEL_PLACES = np.linspace(0.75, 0.15, 13)  # shares of the way along an arrow, the best first


class Oval:
    """Its points are complex numbers, found by their share of the way round."""

    def __init__(self, length: float) -> None:
        angles = np.linspace(np.pi, 3 * np.pi, 361)
        points = ASPECT * np.cos(angles) + 1j * np.sin(angles)
        distances = np.append(0, abs(np.diff(points)).cumsum())
        self._points = points * length / distances[-1]
        self._outward = np.cos(angles) + 1j * ASPECT * np.sin(angles)
        self._shares = distances / distances[-1]

    def at(self, share: float) -> complex:
        return complex(np.interp(share, self._shares, self._points))

    def outward(self, share: float) -> complex:
        direction = complex(np.interp(share, self._shares, self._outward))
        return direction / abs(direction)


@lru_cache(maxsize=64)
def place_in_a_ring(outline: Outline) -> Placement:
    shares, length = _shares(outline)
    oval = Oval(max(length, SHORTEST_OVAL))
    centres = {}
    sizes = {}
    for state in outline.states:
        width, height = state_size(state)
        sizes[state.number] = width, height
        entry = shares[state.number, None]
        outward = oval.outward(entry)
        centres[state.number] = oval.at(entry) + outward * STEM + _to_rim(outward, width, height)
    reach = max(map(max, sizes.values())) / 2 + MARGIN
    points = np.array([*centres.values(), *map(oval.at, shares.values())])
    corner = complex(points.real.min() - reach, points.imag.min() - reach)
    size = points.real.max() + reach - corner.real, points.imag.max() + reach - corner.imag

    def curve(*points: complex) -> Curve:
        return tuple(((point - corner).real, (point - corner).imag) for point in points)

    def box(centre: complex, width: float, height: float) -> Box:
        return Box(*curve(centre)[0], width, height)

    def rim(state: int, towards: complex) -> complex:
        return centres[state] + _to_rim(towards - centres[state], *sizes[state])

    stems = {}
    actions = {}
    for state_number, action in outline.pairs:
        dot = oval.at(shares[state_number, action])
        start = rim(state_number, dot)
        stems[state_number, action] = curve(start, start, dot, dot)
        actions[state_number, action] = box(dot, action_width(outline, action), ACTION_HEIGHT)

    routes = []
    labels: dict[int, list[Box]] = {state.number: [] for state in outline.states}  # those that are shown together
    for arrow in outline.arrows:
        source = shares[arrow.state, arrow.action if outline.pairs else None]
        entry = shares[arrow.next_state, None]
        start = oval.at(source) if outline.pairs else rim(arrow.state, oval.at(source))
        crossing = _crossing(oval, start, source, entry)
        tip = rim(arrow.next_state, oval.at(entry))
        neck = tip - ARROWHEAD * oval.outward(entry)
        places = (box(_along(crossing, t), label_width(arrow), LABEL_HEIGHT) for t in LABEL_PLACES)
        taken = [*actions.values(), *labels[arrow.state]]
        label = min(places, key=lambda place: sum(map(place.overlap, taken)))
        labels[arrow.state].append(label)
        routes.append(Route(curve(*crossing, crossing[-1], neck, neck), curve(tip)[0], label))
    states = {number: box(centre, *sizes[number]) for number, centre in centres.items()}
    return Placement(size, states, actions, stems, routes)


def _shares(outline: Outline) -> tuple[dict[tuple[int, int | None], float], float]:
    """How far round each action and each entry is, and the length that they need. An entry's action is None."""
    middles: dict[tuple[int, int | None], float] = {}
    length = 0.0
    for state in sorted(outline.states):
        actions = [action for number, action in outline.pairs if number == state.number]
        half = len(actions) // 2
        slots = [*actions[:half], None, *actions[half:]]
        widths = [ENTRY_WIDTH if action is None else action_width(outline, action) + GAP for action in slots]
        padding = max(state_size(state)[0] + GAP - sum(widths), 0) / 2
        length += padding
        for action, width in zip(slots, widths, strict=True):
            middles[state.number, action] = length + width / 2
            length += width
        length += padding
    return {slot: middle / length for slot, middle in middles.items()}, length


def _crossing(oval: Oval, start: complex, source: float, entry: float) -> Array:
    """The four points of a curve that leaves the oval inwards, and comes back to it at an entry."""
    end = oval.at(entry)
    bend = BEND + abs(end - start) / 20
    opening = 1j * LOOP if source == entry else 0  # without it, a loop would go out and back along one line
    leaving = oval.at(source) - (bend + opening) * oval.outward(source)
    arriving = end - (bend - opening) * oval.outward(entry)
    return np.array([start, leaving, arriving, end])


def _to_rim(direction: complex, width: float, height: float) -> complex:
    """From the centre of an ellipse to its rim."""
    return direction / abs(complex(2 * direction.real / width, 2 * direction.imag / height))


def _along(bezier: Array, t: float) -> complex:
    return complex(bezier @ [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
