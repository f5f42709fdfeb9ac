"""Looking into an environment object: its wrappers, a faithful copy, and a digest of what it is."""

import copy
import inspect
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from tdgui.errors import InputError

HARMLESS_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, TimeLimit)


def wrappers(env: Any) -> list[Any]:
    return [env, *wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def innermost(env: Any) -> Any:
    return getattr(env, "unwrapped", env)


def layers(env: Any) -> list[Any]:
    """Its wrappers from the outside in, then the environment itself."""
    return [*wrappers(env), innermost(env)]


def is_bare(env: Any) -> bool:
    """Whether no wrapper changes what the environment does."""
    return all(type(wrapper) in HARMLESS_WRAPPERS for wrapper in wrappers(env))


def own_limit(env: Any) -> int | None:
    return min((w._max_episode_steps for w in wrappers(env) if isinstance(w, TimeLimit)), default=None)


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | np.ndarray | np.generic)


def copy_of(env: Any) -> Any:
    try:
        twin = copy.deepcopy(env)
    except Exception as error:
        raise InputError(
            f"env: evaluating and studies need a copy of the environment, and copying it raised "
            f"{type(error).__name__}: {error}. Register it with Gymnasium and give its id.",
            "env",
        ) from error
    if isinstance(env.unwrapped, EzPickle):  # copied by calling its constructor, which forgets later changes
        vars(twin.unwrapped).update(copy.deepcopy({k: v for k, v in vars(env.unwrapped).items() if _is_data(v)}))
    return twin


def description(env: Any) -> list[bytes]:
    """The code and the data of each layer. Two environments that behave differently seldom share one."""
    parts = []
    for layer in (*wrappers(env), env.unwrapped):
        for name, value in sorted({**vars(type(layer)), **vars(layer)}.items()):
            if inspect.isfunction(value):
                with suppress(OSError):  # typed at a prompt
                    parts.append(inspect.getsource(value).encode())
                parts.append(
                    value.__code__.co_code + repr([c for c in value.__code__.co_consts if _is_data(c)]).encode()
                )
            elif _is_data(value) and not name.startswith("__"):
                parts.append(
                    name.encode() + (value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
                )
    return parts
