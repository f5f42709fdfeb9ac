"""Which columns a table has: one for each action, or for each combination of an action's parts."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdgui.errors import InputError, brief
from tdgui.settings import Settings, limits
from tdgui.worlds.spaces import subspaces

DEFAULT_ACTION_BUCKETS = Settings().action_buckets


class Columns(NamedTuple):
    names: list[str]
    actions: list[Any]  # what `env.step` takes for each


def columns_of(space: Any, action_buckets: int) -> Columns:
    """The columns of an action space. The last part of an action changes fastest."""
    verb = "apply" if isinstance(space, spaces.Box) else "action"
    choices = _choices(space, action_buckets)
    return Columns([f"{verb} {label}" for label, _ in choices], [action for _, action in choices])


def uses_action_buckets(space: Any) -> bool:
    return isinstance(space, spaces.Box) or any(map(uses_action_buckets, subspaces(space)))


def _choices(space: Any, action_buckets: int) -> list[tuple[str, Any]]:
    """A label and an action for each choice in a space."""
    if isinstance(space, spaces.Discrete):
        _check_count(int(space.n))
        return [(str(action), action) for action in range(int(space.start), int(space.start + space.n))]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        choices = []
        for combination in _combinations([_choices(part, action_buckets) for part in subspaces(space)]):
            labels, actions = zip(*combination, strict=True)
            action = dict(zip(space.spaces, actions, strict=True)) if isinstance(space, spaces.Dict) else actions
            choices.append((_joined(labels), action))
        return choices
    return [_array_choice(numbers, space) for numbers in _combinations(_levels(space, action_buckets))]


def _array_choice(numbers: Any, space: Any) -> tuple[str, Any]:
    labels = [str(number) if isinstance(number, int) else f"{number:.4g}" for number in numbers]
    return _joined(labels), np.array(numbers, space.dtype).reshape(space.shape)


def _levels(space: Any, action_buckets: int) -> list[Any]:
    """The values that each number in an array of actions can take."""
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if isinstance(space, spaces.MultiDiscrete):
        starts_and_counts = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
        return [range(start, start + count) for start, count in starts_and_counts]
    if isinstance(space, spaces.Box) and space.is_bounded():
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        if not np.issubdtype(space.dtype, np.floating):
            return [_whole_levels(int(low), int(high), action_buckets) for low, high in bounds]
        if math.prod(space.shape) == 1:
            return [np.linspace(low, high, action_buckets).tolist() for low, high in bounds]
    raise InputError(
        f"env: the action space {brief(space)} cannot be columns of a table. Use Discrete, MultiDiscrete, "
        "MultiBinary, a bounded Box of integers or of one number, or a Tuple or Dict of those.",
        "env",
    )


def _whole_levels(low: int, high: int, action_buckets: int) -> Any:
    """Every whole number, unless the user asks for fewer."""
    most = limits.ACTIONS if action_buckets == DEFAULT_ACTION_BUCKETS else action_buckets
    if high - low < most:
        return range(low, high + 1)
    return [round(x) for x in np.linspace(low, high, action_buckets).tolist()]


def _combinations(parts: list[Any]) -> Any:
    _check_count(math.prod(map(len, parts)))
    return product(*parts)


def _joined(labels: Any) -> str:
    return str(labels[0]) if len(labels) == 1 else f"({' '.join(labels)})"


def _check_count(actions: int) -> None:
    if actions > limits.ACTIONS:
        raise InputError(f"env: {actions:,} actions is more than the limit of {limits.ACTIONS:,}.", "env")
