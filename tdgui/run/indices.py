"""Which of an algorithm's variables hold a state or an action, so that they can be shown by name and not by number."""

import ast
from collections.abc import Iterator
from typing import Any

from tdgui.learning.explaining.step import Step
from tdgui.worlds.outcomes import state_name
from tdgui.worlds.world import World

STATE = 0  # the place of each in Q[state, action]
ACTION = 1


class Indices:
    """A variable holds a state or an action if the step's lines index Q or V with it."""

    def __init__(self, step: Step, world: World) -> None:
        self.world = world
        self.has_rows = step.trail is None  # with features, a continuous state's number is no row of the task's
        self.places = {name: place for statement in step.statements for name, place in _indices_in(statement.node)}

    def name(self, variable: ast.AST, value: Any) -> str:
        """Empty if this is neither a state nor an action."""
        place = self.places.get(variable.id) if isinstance(variable, ast.Name) else None
        if place is None or not isinstance(value, int) or not 0 <= value < self._count(place):
            return ""
        if place == ACTION:
            return self.world.action_names[value]
        return state_name(self.world, value) if self.has_rows else "a state"

    def _count(self, place: int) -> float:
        return self.world.shape[place] if self.has_rows or place == ACTION else float("inf")


def _indices_in(statement: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(statement):
        for place, index in zip((STATE, ACTION), _indices_of(node), strict=False):
            if isinstance(index, ast.Name):
                yield index.id, place


def _indices_of(node: ast.AST) -> list[ast.expr]:
    """The indices in Q[s, a], Q[s][a] or V[s]. Any other expression has none."""
    if not isinstance(node, ast.Subscript):
        return []
    own = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if isinstance(node.value, ast.Name):
        return own if node.value.id in ("Q", "V") else []
    outer = _indices_of(node.value)
    return [*outer, *own] if outer else []
