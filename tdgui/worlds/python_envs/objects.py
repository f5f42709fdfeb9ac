"""Looking into an environment object: its wrappers and whose code it runs. Also how to close one."""

import sys
import threading
from contextlib import ExitStack
from types import FunctionType
from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from tdgui.errors import notices

HARMLESS_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
# The modules of the environments that tdgui knows.
SHIPPED = ("gymnasium.envs.toy_text", "gymnasium.envs.classic_control", "tdgui.")
_closing = threading.RLock()


def is_environment(value: Any) -> bool:
    """Whether this object, or this class's objects, can be reset and stepped."""
    return callable(getattr(value, "reset", None)) and callable(getattr(value, "step", None))


def wrappers(env: Any) -> list[Any]:
    return [env, *wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def innermost(env: Any) -> Any:
    return getattr(env, "unwrapped", env)


def layers(env: Any) -> list[Any]:
    """Its wrappers from the outside in, then the environment itself."""
    return [*wrappers(env), innermost(env)]


def attributes(value: Any) -> dict[str, Any]:
    return dict(getattr(value, "__dict__", {}))


def functions_in(value: Any) -> list[FunctionType]:
    """The functions that a class defines, or that an object holds."""
    return [part for part in attributes(value).values() if isinstance(part, FunctionType)]


def time_limits(env: Any) -> list[Any]:
    return [wrapper for wrapper in wrappers(env) if isinstance(wrapper, TimeLimit)]


def own_limit(env: Any) -> int | None:
    return min((wrapper._max_episode_steps for wrapper in time_limits(env)), default=None)


def is_bare(env: Any) -> bool:
    """Whether no wrapper changes what the environment does."""
    found = layers(env)
    return found[0] is env and all(type(wrapper) in HARMLESS_WRAPPERS for wrapper in found[:-1])


def class_defining(kind: type, method: str) -> type | None:
    """The class in whose body this method was written. None if it was put there afterwards."""
    for base in kind.__mro__:
        if method in vars(base):
            code = getattr(vars(base)[method], "__code__", None)
            return base if code and code.co_qualname == f"{base.__qualname__}.{method}" else None
    return None


def is_patched(env: Any) -> bool:
    """Whether `step` or `reset` has been replaced, on an object or on its class."""
    return any(
        method in attributes(layer) or class_defining(type(layer), method) is None
        for layer in layers(env)
        for method in ("step", "reset")
    )


def is_shipped(env: Any) -> bool:
    """Whether an environment runs only the code of Gymnasium or tdgui."""
    return type(innermost(env)).__module__.startswith(SHIPPED) and is_bare(env) and not is_patched(env)


def close(env: Any) -> None:
    """Closes an environment that we made. Its `close` may not shut pygame down, since others are drawing with it."""
    modules: list[Any] = [sys.modules[name] for name in ("pygame", "pygame.display") if name in sys.modules]
    with _closing, ExitStack() as stack:
        for module in modules:
            stack.callback(setattr, module, "quit", module.quit)
            module.quit = lambda: None
        try:
            if hasattr(env, "close"):
                env.close()
        except Exception:  # its work is done, so nothing is lost
            notices.debug("Closing an environment failed.", exc_info=True)
