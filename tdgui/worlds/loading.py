"""From an environment's name to a Gymnasium environment."""

import inspect
import logging
import os
import re
import runpy
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

from tdgui.errors import InputError, bad_setting, suggest
from tdgui.settings.sources import runs_code

OBJECT = "<object>"  # ends the `env` setting of a run that was given an environment, not a name
notices = logging.getLogger("tdgui")


def current_id(name: str) -> str:
    """The registered id that a name means, whatever its case or its version."""
    if name in gymnasium.registry or runs_code(name):
        return name
    if name.endswith(OBJECT):
        raise bad_setting("env", name, "this was a Python object. Supply it again: tdgui.load(path, env=...).")
    base, _, version = name.strip().lower().partition("-v")
    for spec in gymnasium.registry.values():
        if spec.id.lower() == name.strip().lower():
            return spec.id
    for spec in gymnasium.registry.values():
        namespace, title, _ = parse_env_id(spec.id)
        latest = find_highest_version(namespace, title)
        older = not version or (version.isdecimal() and int(version) < (latest or 0))
        if get_env_id(namespace, title, None).lower() == base and older:
            current = get_env_id(namespace, title, latest)
            notices.warning("%s is now %s, which is used in its place.", name, current)
            return current
    raise bad_setting("env", name, f"Gymnasium has no such task. {suggest(name, gymnasium.registry)}")


def family_of(env: Any) -> str:
    """The name of a task that Gymnasium or tdgui ships, from an environment or its id. Else ""."""
    if isinstance(env, str):
        entry = gymnasium.registry[env].entry_point if env in gymnasium.registry else None
        module, _, name = entry.partition(":") if isinstance(entry, str) else ("", "", "")
    else:
        module, name = type(env.unwrapped).__module__, type(env.unwrapped).__name__
    shipped = module.startswith(("gymnasium.envs.toy_text", "gymnasium.envs.classic_control", "tdgui."))
    return name.removesuffix("Env") if shipped else ""


def source_of(name: str) -> tuple[Path, str | None] | None:
    """The Python file in `file.py` or `file.py:Name`, and the name."""
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.IGNORECASE)
    return (Path(found[1]), found[2]) if found else None


def maker(name: str, options: dict[str, Any]) -> Callable[..., Any]:
    """A function that makes the environment; with `drawn=True`, one that renders frames if it can."""
    source = source_of(name)
    factory = _factory_in(*source) if source else None

    def build(**more: Any) -> Any:
        if factory:
            return factory(**options, **more)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about newer versions and render modes
            return gymnasium.make(name, max_episode_steps=-1, disable_env_checker=True, **options, **more)

    def make(drawn: bool = False) -> Any:
        if drawn:
            os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
            try:
                return build(render_mode="rgb_array")
            except Exception:
                pass  # one that cannot render still trains
        try:
            env = build()
        except Exception as error:
            setting = "env_options" if options else "env"
            cause = str(error).partition(" was raised from")[0]
            reason = cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}"
            raise InputError(f"{setting}: {name} could not be made: {reason}", setting) from error
        if not isinstance(env, gymnasium.Env):
            raise bad_setting("env", name, f"it gives a {type(env).__name__}, not a gymnasium.Env.")
        return env

    return make


def _factory_in(path: Path, name: str | None) -> Callable[..., Any]:
    """Runs the user's file, and finds `name`, `make_env` or its one environment class."""
    if not path.is_file():
        raise bad_setting("env", str(path), "there is no such file.")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the file's own imports
    try:
        names = runpy.run_path(str(path), run_name="tdgui_environment")
    except (Exception, SystemExit) as error:
        raise bad_setting("env", str(path), f"running it raised {type(error).__name__}: {error}") from error
    own = [
        key
        for key, value in names.items()
        if inspect.isclass(value) and value.__module__ == "tdgui_environment"
        if issubclass(value, gymnasium.Env) and not issubclass(value, gymnasium.Wrapper)
    ]
    name = name or ("make_env" if "make_env" in names else own[0] if len(own) == 1 else "")
    if not callable(factory := names.get(name)):
        way = f"Name one, as in {path.name}:{own[0]}" if own else "Define a gymnasium.Env class or make_env()"
        raise bad_setting("env", str(path), f"it is not clear which environment to use. {way}.")
    return factory  # type: ignore[no-any-return]
