"""The observations and actions of an environment, however it declares them."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces

from tdgui.errors import EnvError, InputError, brief
from tdgui.worlds.columns import Columns, columns_of
from tdgui.worlds.python_envs import trial
from tdgui.worlds.python_envs.adapter import BadAnswer, env_error, floats_in
from tdgui.worlds.python_envs.answers import ASKED, OBSERVATION
from tdgui.worlds.python_envs.origin import Origin

# The attributes in which plain classes give their states and their actions, as a count or a list.
STATE_ATTRIBUTES = ("observation_space", "n_states", "num_states", "nS", "n_state", "state_space", "states")
ACTION_ATTRIBUTES = (
    "action_space", "actions", "possible_actions", "possibleActions", "ACTIONS", "n_actions", "num_actions", "nA",
    "n_action", "action_size",
)  # fmt: skip
TRIAL_STEPS = 300


def observation_space_of(env: Any, origin: Origin) -> Any:
    """The declared space. Without one, it is an unbounded space in the form of the first observation."""
    space = as_space(getattr(env, "observation_space", None))
    if space is not None:
        return space
    with origin.spare() as adapter:
        try:
            observation = adapter.reset(0)[0]
        except Exception as error:
            raise env_error(error) from error
    states = _listed(env, STATE_ATTRIBUTES)
    if isinstance(observation, Integral) and states and all(isinstance(state, Integral) for state in states):
        return spaces.Discrete(max(states) - min(states) + 1, start=min(states))
    return _unbounded_space_for(observation)


def columns_for(env: Any, origin: Origin, observation_space: Any, action_buckets: int) -> Columns:
    """The columns of the declared action space. Without one, they come from a count or a list of actions."""
    space = as_space(getattr(env, "action_space", None))
    if space is not None:
        return columns_of(space, action_buckets)
    listed = _listed(env, ACTION_ATTRIBUTES)
    if not listed:
        raise InputError(
            "env: it does not say what its actions are. In its __init__, set self.action_space = "
            "gymnasium.spaces.Discrete(4), or self.actions to a list of them.",
            "env",
        )
    numbered = columns_of(spaces.Discrete(len(listed)), action_buckets)
    if all(isinstance(action, Integral) and int(action) == i for i, action in enumerate(listed)):
        return numbered
    # Its `step` may take an item of the list or a position in it. The right one gives the most different moves.
    actions = max(listed, numbered.actions, key=lambda actions: _count_moves(origin, observation_space, actions))
    return Columns(list(map(_name, listed)), actions)


def as_space(space: Any) -> Any:
    """A Gymnasium space, also for one of the old Gym's. None for anything else."""
    if isinstance(space, spaces.Space):
        return space
    match type(space).__name__:
        case "Box":
            return spaces.Box(space.low, space.high, dtype=space.dtype)
        case "MultiDiscrete":
            return spaces.MultiDiscrete(space.nvec)
        case "MultiBinary":
            return spaces.MultiBinary(space.n)
        case "Tuple":
            return spaces.Tuple(map(as_space, space.spaces))
        case "Dict":
            return spaces.Dict([(key, as_space(part)) for key, part in space.spaces.items()])
    if isinstance(getattr(space, "n", None), Integral):
        return spaces.Discrete(space.n, start=getattr(space, "start", 0))
    return None


def _listed(env: Any, names: tuple[str, ...]) -> Any:
    """The items of the first of these attributes that is a count or a collection."""
    for name in names:
        value = getattr(env, name, None)
        if isinstance(value, Integral):
            return range(int(value))
        if isinstance(value, np.ndarray):
            return value.tolist()
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)  # a set's own order differs between processes
        if isinstance(value, list | tuple | range | Mapping):
            return list(value)
    return []


def _name(action: Any) -> str:
    if isinstance(action, Enum):
        return action.name
    return action if isinstance(action, str) else f"action {action}"


def _unbounded_space_for(observation: Any) -> Any:
    if isinstance(observation, dict):
        return spaces.Dict([(key, _unbounded_space_for(part)) for key, part in observation.items()])
    if isinstance(observation, tuple | list) and not all(map(np.isscalar, observation)):
        return spaces.Tuple(map(_unbounded_space_for, observation))
    found = floats_in(observation)
    if not found:
        raise BadAnswer(
            f"The environment's reset gave observation = {brief(observation)}. It should be a number, "
            "or a tuple, list, array or dict of numbers."
        )
    return spaces.Box(-np.inf, np.inf, (len(found),), np.float64)


def _count_moves(origin: Origin, observation_space: Any, actions: Any) -> int:
    """How many different changes of observation these actions bring about. −1 if the environment refuses them."""
    columns = trial.random_columns(len(actions), TRIAL_STEPS)
    with suppress(EnvError), origin.spare() as adapter:
        answers = map(np.frombuffer, trial.play(adapter, observation_space, actions, columns))
        steps = [(before, after) for before, after in pairwise(answers) if after[ASKED] >= 0]
        moves = {(tuple(before[OBSERVATION:]), tuple(after[OBSERVATION:])) for before, after in steps}
        return sum(before != after for before, after in moves)
    return -1
