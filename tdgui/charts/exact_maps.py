"""Maps of values that were worked out and not learned: the optimum, or a planner's so far."""

from dataclasses import dataclass, replace

import numpy as np

from tdgui.charts.data import Layout, Map
from tdgui.charts.maps import MOST_ARROWED_CELLS, layers_of, learned_map, without_actions
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.worlds.world import World

OPTIMAL_LAYERS = {"V*": "V*, the optimal values", "Q*": "Q*, by action", "π*": "π*, the optimal actions"}


@dataclass(frozen=True)
class ExactValues:
    """Values and a policy from dynamic programming."""

    v: Array
    q: Array
    taken: Array  # (states, actions): whether the policy takes each action
    states: Array  # whether each state has a value
    star: str = ""  # "*" for the optimum. It is written after V, Q and π.

    @classmethod
    def optimum(cls, world: World, truth: Solution | None, states: Array) -> "ExactValues":
        """Blank while the truth is not known."""
        if truth is None:
            zeros = np.zeros(world.shape)
            return cls(zeros[:, 0], zeros, zeros > 0, np.zeros_like(states), "*")
        return cls(truth.v, truth.q, truth.optimal, states & ~np.isnan(truth.v), "*")


def has_room_for_q(world: World, layout: Layout) -> bool:
    return "q" in layers_of(world, layout, predicting=False, solved=False)


def optimal_layers(world: World, layout: Layout) -> dict[str, str]:
    if world.model is None:
        return {}
    return {layer: title for layer, title in OPTIMAL_LAYERS.items() if layer != "Q*" or has_room_for_q(world, layout)}


def exact_map(world: World, layout: Layout, symbol: str, worked: ExactValues) -> Map:
    """`symbol` is V, Q or π."""
    if symbol == "Q" and not has_room_for_q(world, layout):  # Q was chosen for a neighbouring map, which has room
        symbol = "V"
    name = symbol + worked.star
    no_visits = np.zeros(world.shape, np.int8)

    def drawn(layer: str, table: Array, layout: Layout = layout) -> Map:
        return learned_map(world, layout, layer, table, no_visits, shown=worked.states)

    if layout.actions is not None:  # a cell for each action
        if symbol == "V":
            column = without_actions(layout, name)
            return replace(drawn("values", worked.v[:, None], column), title=name, scale=name, greedy=None)
        if symbol == "Q":
            return replace(drawn("q", worked.q), title=name, scale=name)
        chances = worked.taken / np.maximum(worked.taken.sum(axis=1, keepdims=True), 1)
        return replace(drawn("q", chances), title=name, scale=f"{name}(a|s)", limits=(0, 1))
    if symbol == "π":
        return replace(drawn("policy", worked.taken.astype(np.float32)), title=name)
    picture = drawn("q", worked.q) if symbol == "Q" else drawn("values", worked.v[:, None])
    has_arrows = layout.moves and layout.states.size <= MOST_ARROWED_CELLS
    greedy = exact_map(world, layout, "π", worked).greedy if has_arrows else None
    return replace(picture, title=name, scale=name, greedy=greedy)
