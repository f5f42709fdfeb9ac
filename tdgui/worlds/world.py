"""What every task has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds.buckets import Buckets
from tdgui.worlds.grid import GridMap
from tdgui.worlds.model import Model

POSE = 6  # numbers in `now.pose`, where a world keeps what its row does not say (a pole's exact angle)


class Dynamics(NamedTuple):
    """The compiled half of a world. `now` is the run's cursor: its generator and the world's pose."""

    reset: Callable[..., Any]  # (data, now) -> state
    step: Callable[..., Any]  # (data, now, state, action) -> next state, reward, terminated, truncated
    data: Any


class Board(NamedTuple):
    """A task whose states are the cells of a grid."""

    cells: Array  # a map letter for each cell
    moves: tuple[tuple[int, int], ...]  # (down, right) for each action
    grid: GridMap | None = None  # the map, if it is one of ours


@dataclass(eq=False)
class World:
    name: str
    dynamics: Dynamics
    space: Any  # of observations
    buckets: Buckets
    action_names: list[str]
    env_actions: list[Any]  # what `env.step` takes for each column
    limit: int
    make_env: Callable[[], Any] | None  # makes an environment that can draw itself
    model: Model | None = None
    allowed: Array | None = None  # (states, actions), when masks are honoured
    board: Board | None = None
    observe: Callable[[Array], Any] | None = None  # a compiled world's observation in a pose
    family: str = ""  # which of the known tasks this is, however it is stepped

    @property
    def shape(self) -> tuple[int, int]:
        return self.buckets.rows, len(self.action_names)

    @cached_property
    def goal_is_out_of_reach(self) -> bool:
        if self.board is None or (model := self.model) is None:
            return False
        arrives = (self.board.cells == "G").ravel()[model.next] & (model.chance > 0)
        return not arrives[model.reachable].any()

    def offered(self, table: Array, rows: Any = slice(None)) -> Array:
        """Rows of a table, with −inf for the actions that a mask rules out."""
        values: Array = table[..., rows, :]
        return values if self.allowed is None else np.where(self.allowed[rows], values, -np.inf)

    def greedy(self, table: Array, rows: Any = slice(None)) -> Array:
        """The greedy policy's probabilities: ties share equally."""
        values = self.offered(table, rows)
        best = values == values.max(axis=-1, keepdims=True)
        policy: Array = best / best.sum(axis=-1, keepdims=True)
        return policy

    def touched(self, moved: bool = False) -> None:
        """The user has had the chance to change their environment object, or to step it."""

    def twin(self) -> "World":
        """A world in which other episodes can be played without disturbing this one."""
        return self
