"""A Python file that holds a table and plays it with only NumPy and Gymnasium."""

from string import Template
from typing import Any

import numpy as np
from gymnasium import spaces

from tdgui.compiled.jit import Array
from tdgui.settings import Settings
from tdgui.settings.sources import RESOURCES, read_text, runs_code
from tdgui.settings.validation import plain
from tdgui.worlds.loading import OBJECT
from tdgui.worlds.world import World


def standalone_source(table: Array, world: World, settings: Settings) -> str:
    """Every value goes in through `repr`, so no name can become code."""
    own = world.name.startswith("tdgui/") and world.model is not None
    named = not (own or runs_code(world.name) or world.name.endswith(OBJECT))
    values = {
        "env_id": world.name if named else None,
        "options": plain(world.task.checked_options(settings.env_options)) if named else {},
        "limit": world.limit,
        "axes": [axis[:3] for axis in world.buckets.axes.tolist()],
        "keys": _keys(world.space),
        "allowed": None if world.allowed is None else world.allowed.astype(int).tolist(),
        "model": None,
    }
    if own and world.model is not None:
        noisy = world.model.any(world.model.noise > 0)
        values["model"] = world.model.start.tolist(), world.model.to_gymnasium(), np.argwhere(noisy).tolist()
    rows = "".join(f"    {row!r},\n" for row in table.tolist())
    template = Template(read_text(RESOURCES / "templates" / "player.py.txt"))
    return template.substitute(
        {key: repr(value) for key, value in values.items()}, q=f"[\n{rows}]", actions=_source(world.env_actions)
    )


def _source(action: Any) -> str:
    """Python that makes an action again, with the types that `env.step` expects."""
    if isinstance(action, np.ndarray):
        return f"np.array({action.tolist()!r}, {action.dtype.name!r})"
    if isinstance(action, dict):
        return "{" + ", ".join(f"{key!r}: {_source(part)}" for key, part in action.items()) + "}"
    if isinstance(action, tuple):
        return "(" + "".join(f"{_source(part)}, " for part in action) + ")"
    if isinstance(action, list):
        return "[" + ", ".join(map(_source, action)) + "]"
    return repr(plain(action))


def _keys(space: Any) -> Any:
    """The order in which the parts of a Dict or Tuple observation are read."""
    if isinstance(space, spaces.Dict):
        return [(key, _keys(part)) for key, part in space.spaces.items()]
    return [(i, _keys(part)) for i, part in enumerate(space.spaces)] if isinstance(space, spaces.Tuple) else None
