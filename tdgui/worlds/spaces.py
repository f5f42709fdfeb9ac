"""Gymnasium's observation and action spaces as rows and columns."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from tdgui.errors import InputError, bad_setting, brief
from tdgui.settings import Settings, limits
from tdgui.worlds.buckets import Dimension

UNBOUNDED = 1e30
Flatten = Callable[[Any], Any]


def dimensions_of(space: Any, name: str = "") -> list[Dimension]:
    """One dimension for each number in an observation. Continuous ones are not yet cut into buckets."""
    if isinstance(space, spaces.Discrete):
        return [Dimension(name or "state", int(space.n), int(space.start))]
    if isinstance(space, spaces.Tuple):
        return [d for i, part in enumerate(space.spaces) for d in dimensions_of(part, f"{name or 'x'}[{i}]")]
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
    names = [name or "x"] if size == 1 else [f"{name or 'x'}[{i}]" for i in range(size)]
    if isinstance(space, spaces.MultiBinary):
        return [Dimension(n, 2) for n in names]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(Dimension, names, space.nvec.ravel().tolist(), space.start.ravel().tolist()))
    bounds = zip(names, space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    whole = not np.issubdtype(space.dtype, np.floating)
    # Whole numbers get a bucket each, unless there are very many or the user says otherwise.
    return [
        Dimension(n, high - low + 1, low - 0.5, high + 0.5)
        if whole and high - low < 1000
        else Dimension(n, 0, low, high)
        for n, low, high in bounds
    ]


def flattener(space: Any) -> Flatten:
    if isinstance(space, spaces.Discrete):
        return lambda observation: (observation,)
    if isinstance(space, spaces.Tuple | spaces.Dict):
        keys = space.spaces if isinstance(space, spaces.Dict) else range(len(space.spaces))
        if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space.spaces):
            return tuple
        parts = [(key, flattener(space.spaces[key])) for key in keys]  # type: ignore[index]
        return lambda observation: [x for key, flatten in parts for x in flatten(observation[key])]
    return lambda observation: np.asarray(observation).ravel().tolist()


def cut(dimensions: list[Dimension], settings: Settings, explore: Callable[[], Any]) -> tuple[Dimension, ...]:
    """Gives each continuous dimension its buckets and range. `explore` returns sample observations."""
    continuous = [i for i, dimension in enumerate(dimensions) if dimension.high is not None]
    counts = _by_dimension("buckets", settings.buckets, dimensions, continuous)
    ranges = _by_dimension("ranges", settings.ranges, dimensions, continuous)
    usual = max(2, min(20, round(10_000 ** (1 / max(len(continuous), 1)))))
    seen, result = None, list(dimensions)
    for i in continuous:
        low, high = ranges.get(i, (dimensions[i].low, dimensions[i].high))
        if low < -UNBOUNDED or high > UNBOUNDED:
            seen = explore() if seen is None else seen
            least, most = _seen_range(seen[:, i], i, dimensions[i].name)
            low, high = least if low < -UNBOUNDED else low, most if high > UNBOUNDED else high
        count = counts.get(i, dimensions[i].count or usual)
        high = high if high > low else low + 1
        result[i] = replace(dimensions[i], count=count, low=low, high=high, rule=settings.bucket_rule)
    return tuple(result)


def _by_dimension(name: str, given: Any, dimensions: list[Dimension], continuous: list[int]) -> dict[int, Any]:
    if given is None:
        return {}
    if not continuous:
        raise bad_setting(name, given, "this task's observations are discrete already. Leave it out.")
    if len(given) == len(continuous):
        return dict(zip(continuous, given, strict=True))
    if len(given) == len(dimensions):
        return dict(enumerate(given))
    names = ", ".join(dimensions[i].name for i in continuous)
    raise bad_setting(name, given, f"give one for each of the {len(continuous)} dimensions ({names}).")


def _seen_range(values: Any, index: int, name: str) -> tuple[float, float]:
    if not np.isfinite(values).all():
        raise InputError(f"Dimension {index} ({name}) of an observation is not a finite number.", "ranges")
    margin = 0.05 * float(np.ptp(values)) or 0.5
    digits = 2 - math.floor(math.log10(20 * margin))
    return round(float(values.min()) - margin, digits), round(float(values.max()) + margin, digits)


def actions_of(space: Any, values: int) -> tuple[list[str], list[Any]]:
    """Each column's name, and what `env.step` takes for it."""
    if isinstance(space, spaces.Discrete):
        if space.n > limits.ACTIONS:
            raise InputError(f"env: {space.n:,} actions is more than the limit of {limits.ACTIONS:,}.", "env")
        actions = list(range(int(space.start), int(space.start + space.n)))
        return [f"action {a}" for a in actions], actions
    if isinstance(space, spaces.Box) and math.prod(space.shape) == 1 and space.is_bounded():
        levels = np.linspace(space.low.item(), space.high.item(), values)
        return [f"apply {x:.4g}" for x in levels], [np.full(space.shape, x, space.dtype) for x in levels]
    raise InputError(
        f"env: the action space {brief(space)} cannot be columns of a table. It must be Discrete, "
        "or a bounded Box of one number.",
        "env",
    )
