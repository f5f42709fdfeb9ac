"""Which columns a table has: one for each action, or for each combination of an action's parts."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdgui.errors import InputError, brief
from tdgui.settings import Settings, limits
from tdgui.worlds.spaces import subspaces

USUAL_VALUES = Settings().action_buckets


class Columns(NamedTuple):
    names: list[str]
    actions: list[Any]  # what `env.step` takes for each


def columns_of(space: Any, values: int) -> Columns:
    """`values` is how many stand for a continuous number. The last part of an action changes fastest."""
    verb = "apply" if isinstance(space, spaces.Box) else "action"
    choices = _choices(space, values)
    return Columns([f"{verb} {label}" for label, _ in choices], [action for _, action in choices])


def uses_action_buckets(space: Any) -> bool:
    return isinstance(space, spaces.Box) or any(map(uses_action_buckets, subspaces(space)))


def _choices(space: Any, values: int) -> list[tuple[str, Any]]:
    """A label and an action for each choice in a space."""
    if isinstance(space, spaces.Discrete):
        _check_count(int(space.n))
        return [(str(action), action) for action in range(int(space.start), int(space.start + space.n))]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        found = []
        for combination in _combinations([_choices(part, values) for part in subspaces(space)]):
            labels, actions = zip(*combination, strict=True)
            action = dict(zip(space.spaces, actions, strict=True)) if isinstance(space, spaces.Dict) else actions
            found.append((_joined(labels), action))
        return found
    return [
        (_joined([str(x) if isinstance(x, int) else f"{x:.4g}" for x in numbers]), _array(numbers, space))
        for numbers in _combinations(_levels(space, values))
    ]


def _levels(space: Any, values: int) -> list[Any]:
    """The values that each number in an array of actions can take."""
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(range, space.start.ravel().tolist(), (space.start + space.nvec).ravel().tolist()))
    if isinstance(space, spaces.Box) and space.is_bounded():
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        if not np.issubdtype(space.dtype, np.floating):
            return [_whole_levels(int(low), int(high), values) for low, high in bounds]
        if math.prod(space.shape) == 1:
            return [np.linspace(low, high, values).tolist() for low, high in bounds]
    raise InputError(
        f"env: the action space {brief(space)} cannot be columns of a table. Use Discrete, MultiDiscrete, "
        "MultiBinary, a bounded Box of integers or of one number, or a Tuple or Dict of those.",
        "env",
    )


def _whole_levels(low: int, high: int, values: int) -> Any:
    """Every whole number, unless the user asks for fewer."""
    if high - low < (limits.ACTIONS if values == USUAL_VALUES else values):
        return range(low, high + 1)
    return [round(x) for x in np.linspace(low, high, values).tolist()]


def _array(numbers: Any, space: Any) -> Any:
    return np.array(numbers, space.dtype).reshape(space.shape)


def _combinations(parts: list[Any]) -> Any:
    _check_count(math.prod(map(len, parts)))
    return product(*parts)


def _joined(labels: Any) -> str:
    return str(labels[0]) if len(labels) == 1 else f"({' '.join(labels)})"


def _check_count(actions: int) -> None:
    if actions > limits.ACTIONS:
        raise InputError(f"env: {actions:,} actions is more than the limit of {limits.ACTIONS:,}.", "env")
