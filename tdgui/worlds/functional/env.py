"""A task's functions as a Gymnasium environment."""

from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from tdgui.errors import InputError, bad_setting, brief
from tdgui.worlds.functional.calling import Caller
from tdgui.worlds.functional.interpreter import Interpreter
from tdgui.worlds.functional.pictures import as_pixels
from tdgui.worlds.functional.reading import TaskFunctions, holds_functions, step_limit_of
from tdgui.worlds.functional.turns import BadResult
from tdgui.worlds.spaces import subspaces


class FunctionEnv(gymnasium.Env[Any, Any]):
    """Runs the functions as Python, with `np_random` as their `rng`. A built-in task's subclass sets `shipped`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    shipped: ClassVar[TaskFunctions]

    def __init__(self, task_functions: TaskFunctions | None = None, render_mode: str | None = None, **options: Any):
        self.functions = task_functions or self.shipped
        self.options = self.functions.options(options)
        self.render_mode = render_mode
        # The spaces come before the interpreter, which calls `reset`, because their functions may refuse an option.
        caller = Caller(self.functions, self.options)
        self.observation_space = caller.observation_space
        self.action_space = caller.action_space
        self._interpreter = Interpreter(caller)
        self.pose: list[float] = []  # the state's numbers, once it has been reset
        self.last_action: Any = None
        if "draw" not in self.functions.functions:
            self.metadata = self.metadata | {"render_modes": []}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_interpreter"}

    @cached_property
    def _interpreter(self) -> Interpreter:
        """A copy of the environment leaves it out, and makes its own here."""
        return Interpreter(Caller(self.functions, self.options))

    @property
    def state(self) -> Any:
        """The present state, in the form in which the task's `step` gets it."""
        return self._interpreter.calls.state_in(self._turn())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        turn = self._interpreter.turn()
        with self._interpreter.explaining("reset"):
            self._interpreter.calls.reset(turn, self.np_random)
            return self._finish(turn, None), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        turn = self._turn()
        if isinstance(self.action_space, spaces.Discrete):
            if not self.action_space.contains(action):
                raise bad_setting("action", action, f"it is not in {self.action_space}.")
            action = int(action)
        with self._interpreter.explaining("step"):
            self._interpreter.calls.step(turn, self.np_random, action)
            return self._finish(turn, action), turn.reward, turn.terminated, turn.truncated, {}

    def render(self) -> Any:
        if self.render_mode != "rgb_array" or "draw" not in self.functions.functions:
            return None
        state = self.state
        with self._interpreter.explaining("draw"):
            return as_pixels(self._interpreter.draw(state, self.last_action))

    def _turn(self) -> Any:
        if not self.pose:
            raise gymnasium.error.ResetNeeded("Call reset first.")
        return self._interpreter.turn(self.pose)

    def _finish(self, turn: Any, action: Any) -> Any:
        """Checks the turn's observation and returns it. Only then does its state become the environment's."""
        self._interpreter.calls.observe(turn)
        observation = _observation(self.observation_space, iter(turn.observation))
        if observation is None:
            numbers = [int(x) if x % 1 == 0 else x for x in turn.observation]
            shown = brief(tuple(numbers) if len(numbers) > 1 else numbers[0])
            raise BadResult(
                self.functions.observer, f"the observation {shown}, which is not in {self.observation_space}"
            )
        self.pose = turn.pose[:]
        self.last_action = action
        return observation


def _observation(space: Any, numbers: Iterator[float]) -> Any:
    """The next numbers as a member of a space. None if they cannot be one. A Box's bounds are not enforced."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = [_observation(part, numbers) for part in subspaces(space)]
        if any(part is None for part in parts):
            return None
        return dict(zip(space.spaces, parts, strict=True)) if isinstance(space, spaces.Dict) else tuple(parts)
    if isinstance(space, spaces.Discrete):
        number = next(numbers)
        return int(number) if number % 1 == 0 and 0 <= number - space.start < space.n else None
    given = np.fromiter(numbers, float, int(np.prod(space.shape))).reshape(space.shape)
    found = given.astype(space.dtype)
    if isinstance(space, spaces.Box):
        return None if np.isnan(given).any() else found
    return found if (found == given).all() and space.contains(found) else None


def make_env(task: Any, /, render_mode: str | None = None, **options: Any) -> gymnasium.Env[Any, Any]:
    """A Gymnasium environment for a task of plain functions: a Python file, or a module that holds them.

    Keywords are its options. Episodes are cut off after the file's `max_steps`, if it has that.
    """
    if isinstance(task, str | PathLike):
        functions = TaskFunctions.from_file(Path(task))
    elif holds_functions(task):
        functions = TaskFunctions.from_object(task)
    else:
        raise InputError(f"{brief(task)} is neither a Python file nor a module with reset and step as plain functions.")
    spec = EnvSpec("FunctionTask-v0", FunctionEnv, max_episode_steps=step_limit_of(functions), disable_env_checker=True)
    return gymnasium.make(spec, task_functions=functions, render_mode=render_mode, **options)
