"""Gymnasium's observation spaces as lists of numbers."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from tdgui.errors import InputError
from tdgui.settings import limits
from tdgui.worlds.buckets import Dimension


def dimensions_of(space: Any, name: str = "") -> list[Dimension]:
    """One dimension for each number in an observation.

    A Box's dimensions have its bounds as `low` and `high`. Their `count` is 0 unless it is a Box of integers.
    """
    if isinstance(space, spaces.Discrete):
        return [Dimension(name or "state", int(space.n), int(space.start))]
    stem = name or "x"
    if isinstance(space, spaces.Tuple):
        return [d for i, part in enumerate(space.spaces) for d in dimensions_of(part, f"{stem}[{i}]")]
    if isinstance(space, spaces.Dict):
        return [d for key, part in space.spaces.items() for d in dimensions_of(part, f"{name} {key}".strip())]
    if not isinstance(space, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
        raise InputError(
            f"env: observations of type {type(space).__name__} cannot be rows of a table. Use Discrete, "
            "MultiDiscrete, MultiBinary, Box, or a Tuple or Dict of those.",
            "env",
        )
    size = math.prod(space.shape)
    if size > limits.DIMENSIONS:
        raise InputError(
            f"env: an observation has {size:,} dimensions, more than the limit of {limits.DIMENSIONS}. "
            "Wrap the environment to observe less.",
            "env",
        )
    names = [stem] if size == 1 else [f"{stem}[{i}]" for i in range(size)]
    if isinstance(space, spaces.MultiBinary):
        return [Dimension(n, 2) for n in names]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(Dimension, names, space.nvec.ravel().tolist(), space.start.ravel().tolist()))
    bounds = zip(names, space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    integer = not np.issubdtype(space.dtype, np.floating)
    return [Dimension(n, int(high - low + 1) if integer else 0, low, high) for n, low, high in bounds]


def subspaces(space: Any) -> list[Any]:
    """The parts of a Dict or a Tuple. Other spaces have none."""
    if isinstance(space, spaces.Dict):
        return list(space.spaces.values())
    return list(space.spaces) if isinstance(space, spaces.Tuple) else []


def flattener(space: Any) -> Callable[[Any], Any]:
    """A function that turns an observation into one number for each dimension."""
    if isinstance(space, spaces.Discrete):
        return lambda observation: (observation,)
    if isinstance(space, spaces.Tuple | spaces.Dict):
        keys = space.spaces if isinstance(space, spaces.Dict) else range(len(space.spaces))
        if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space.spaces):
            return tuple
        parts = [(key, flattener(space.spaces[key])) for key in keys]  # type: ignore[index]
        return lambda observation: [x for key, flatten in parts for x in flatten(observation[key])]
    return lambda observation: np.asarray(observation).ravel().tolist()


def observation_from(space: Any, values: Iterable[float]) -> Any:
    """The reverse of `flattener`. An iterator is left after the values that were used."""
    values = iter(values)
    if isinstance(space, spaces.Discrete):
        return int(next(values))
    if isinstance(space, spaces.Tuple):
        return tuple(observation_from(part, values) for part in space.spaces)
    if isinstance(space, spaces.Dict):
        return {key: observation_from(part, values) for key, part in space.spaces.items()}
    return np.fromiter(values, float, math.prod(space.shape)).astype(space.dtype).reshape(space.shape)
