"""The base classes of tdgui's own tasks: Gymnasium environments with `P` and an `rgb_array` renderer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from tdgui.compiled.jit import Array
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_text
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.grids.model import grid_model
from tdgui.worlds.grids.text import parse_map
from tdgui.worlds.model import Model
from tdgui.worlds.world import Board

RGB_METADATA = {"render_modes": ["rgb_array"], "render_fps": 8}


class ModelEnv(gymnasium.Env[Any, Any]):
    """An environment that samples a `Model`. Observations and actions are its rows and columns."""

    metadata = {"render_modes": [], "render_fps": 8}  # noqa: RUF012
    state_parts: tuple[Dimension, ...] = ()  # if a state's number reads better as several

    def __init__(
        self, model: Model, action_names: Sequence[str], render_mode: str | None, state_names: Sequence[str] = ()
    ) -> None:
        self.model = model
        self.action_names = list(action_names)
        self.render_mode = render_mode
        are_numbers = all(name == str(state) for state, name in enumerate(state_names))
        self.state_names = () if are_numbers else tuple(state_names)
        self.observation_space = Discrete(len(model.start))
        self.action_space = Discrete(len(action_names))
        self.initial_state_distrib = model.start
        self.s = int(np.argmax(model.start))

    @cached_property
    def P(self) -> dict[int, Any]:
        return self.model.to_gymnasium()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = self._sample(self.model.start)
        return self.s, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        outcomes = self.model.outcomes(self.s, action)
        k = self._sample(outcomes.chance)
        noise = outcomes.noise[k] * self.np_random.normal() if outcomes.noise[k] else 0.0
        self.s = int(outcomes.next[k])
        return self.s, float(outcomes.reward[k] + noise), bool(outcomes.terminated[k]), False, self._info()

    def render(self) -> Any:
        return None

    def _sample(self, chances: Array) -> int:
        return int(np.argmax(np.cumsum(chances) > self.np_random.random()))

    def _info(self) -> dict[str, Any]:
        allowed = self.model.allowed
        return {} if allowed is None else {"action_mask": allowed[self.s].astype(np.int8)}


class BoardEnv(ModelEnv):
    """An environment whose states are the cells of a board."""

    metadata = RGB_METADATA
    board: Board

    def render(self) -> Any:
        from tdgui.worlds import drawing

        return drawing.draw(self.board, self.s) if self.render_mode == "rgb_array" else None


class GridEnv(BoardEnv):
    """A grid from a text map. A step pays the map's `step` plus the reward of the cell that it lands on."""

    default_map = "room"

    def __init__(self, map: str | list[str] | None = None, render_mode: str | None = None, **settings: Any) -> None:
        """`settings` take the place of the map's own."""
        grid = parse_map(read_text(bundled("maps")[self.default_map]) if map is None else map, settings)
        moves = tuple(grid.moves.values())
        self.phases: dict[int, tuple[Model, Board]] = {}  # by the step from which each is in force
        for step in grid.layouts:
            layout = grid.at(step)
            self.phases[step] = grid_model(layout), Board(layout.cells, moves, layout)
        self.steps = 0
        model, self.board = self.phases[0]
        super().__init__(model, list(grid.moves), render_mode)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        answer = super().step(action)
        self.steps += 1
        if self.steps in self.phases:
            self.model, self.board = self.phases[self.steps]
            self.initial_state_distrib = self.model.start
            vars(self).pop("P", None)  # it is cached
        return answer
