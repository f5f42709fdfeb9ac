"""tdgui's own tasks, as Gymnasium environments with `P` and an `rgb_array` renderer."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.settings.sources import bundled, read_text
from tdgui.worlds.grid import MOVES, parse_map
from tdgui.worlds.model import Model
from tdgui.worlds.world import Board


class TableEnv(gymnasium.Env[Any, Any]):
    """An environment that samples a `Model`. Observations and actions are its rows and columns."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(self, model: Model, action_names: list[str], render_mode: str | None) -> None:
        self.model, self.action_names, self.render_mode = model, action_names, render_mode
        self.observation_space, self.action_space = Discrete(len(model.start)), Discrete(len(action_names))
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
        from tdgui.worlds import drawing

        return drawing.draw(self) if self.render_mode == "rgb_array" and hasattr(self, "board") else None

    def _sample(self, chances: Array) -> int:
        return int(np.argmax(np.cumsum(chances) > self.np_random.random()))

    def _info(self) -> dict[str, Any]:
        return {}


class GridEnv(TableEnv):
    """A grid from a text map. A step pays the map's `step` plus the reward of the cell that it lands on."""

    default_map = "room"

    def __init__(self, map: str | list[str] | None = None, render_mode: str | None = None) -> None:
        self.grid = parse_map(read_text(bundled("maps")[self.default_map]) if map is None else map)
        self.board = Board(self.grid.cells, tuple(MOVES.values()), self.grid)
        super().__init__(self.grid.model(), list(MOVES), render_mode)


class CheeseMazeEnv(GridEnv):
    """A 4x4 maze with the cheese (+1) behind two traps (−1)."""

    default_map = "cheese-maze"


class DynaMazeEnv(GridEnv):
    """Sutton and Barto's Example 8.1: +1 at the goal, 14 steps away."""

    default_map = "dyna-maze"


class WindyEnv(GridEnv):
    """Sutton and Barto's Example 6.5: −1 a step, with an upward wind."""

    default_map = "windy"


class RandomWalkEnv(TableEnv):
    """Sutton and Barto's Example 6.2: a row of states between two ends. Reaching the right end pays 1."""

    def __init__(self, states: int = 5, render_mode: str | None = None) -> None:
        if not 1 <= states <= 999:
            raise bad_setting("env_options.states", states, "it should be from 1 to 999.")
        cells = np.array([["H", *"." * states, "G"]])
        cells[0, (states + 1) // 2] = "S"
        self.board = Board(cells, ((0, -1), (0, 1)))
        here = np.arange(states + 2)[:, None, None]
        inside = (here > 0) & (here <= states)
        after = here + inside * np.array([[-1], [1]])
        reward = 1.0 * (inside & (after > states))
        ends = (after == 0) | (after > states)
        model = Model.from_outcomes(
            cells[0] == "S", 2, state=here, action=[[0], [1]], next_state=after, reward=reward, terminated=ends
        )
        super().__init__(model, ["left", "right"], render_mode)


class MaximizationBiasEnv(TableEnv):
    """Sutton and Barto's Example 6.7. From A, right ends with 0; left leads to B, where each of ten actions
    ends with a reward from N(−0.1, 1). A offers only its two actions, through `info["action_mask"]`."""

    A, B, END = range(3)
    state_names = ("A", "B", "end")

    def __init__(self, render_mode: str | None = None) -> None:
        after, reward = np.full((3, 10, 1), self.END, "u4"), np.zeros((3, 10, 1))
        after[self.A, 0], reward[self.B] = self.B, -0.1
        state, action, _ = np.indices(after.shape)
        model = Model.from_outcomes(
            np.eye(3)[self.A],
            10,
            state=state,
            action=action,
            next_state=after,
            reward=reward,
            terminated=after == self.END,
            noise=reward != 0,
        )
        super().__init__(model, ["left", "right", *(f"action {a}" for a in range(2, 10))], render_mode)

    def render(self) -> Any:
        from tdgui.worlds import drawing

        return drawing.draw_gamble(self.s) if self.render_mode == "rgb_array" else None

    def action_mask(self, state: int) -> Array:
        return (np.arange(10) < (2 if state == self.A else 10)).astype(np.int8)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_mask(self.s)}
