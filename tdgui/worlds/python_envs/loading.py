"""From an environment's name to a Gymnasium environment."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id

from tdgui.errors import InputError, bad_setting, notices, suggest
from tdgui.settings.algorithms import python_file
from tdgui.settings.sources import runs_code
from tdgui.worlds.python_envs.copying import Make
from tdgui.worlds.python_envs.generators import fixed_seeds
from tdgui.worlds.python_envs.objects import is_environment
from tdgui.worlds.python_envs.scripts import error_text, factory_in

OBJECT = "<object>"  # ends the `env` setting of a run that was given an environment, not a name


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
            if version:
                notices.warning("%s is now %s, which is used in its place.", name, current)
            return current
    suggestion = suggest(name, gymnasium.registry)
    advice = suggestion if suggestion.endswith("?") else "`tdgui list` names those that tdgui knows."
    raise bad_setting(
        "env",
        name,
        f"Gymnasium has no such task. {advice} "
        f"If another package registers it, put that package's name first: package:{name[:90]}",
    )


def env_factory(name: str, options: dict[str, Any], drawn: bool = False) -> Make:
    """A function that makes the environment. A `drawn` one renders frames if it can."""
    if source := python_file(name):
        factory = factory_in(*source, options)
    elif "max_episode_steps" in options:
        raise bad_setting("env_options", options, "give the step limit as max_steps.")
    else:
        factory = partial(make_registered, gymnasium.registry.get(name, name))
    return partial(make_checked, name, factory, options, drawn)


def make_registered(spec: EnvSpec | str, /, **options: Any) -> Any:
    """Makes a registered environment without a time limit, because the run applies the step limit itself."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about newer versions and render modes
        return gymnasium.make(spec, max_episode_steps=-1, disable_env_checker=True, **options)


def make_checked(name: str, factory: Callable[..., Any], options: dict[str, Any], drawn: bool) -> Any:
    """Calls the factory with fixed seeds. A failure, or a result that is no environment, is an `InputError`."""
    if drawn:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        with suppress(Exception), fixed_seeds():  # one that cannot render still trains
            env = factory(**options, render_mode="rgb_array")
            if is_environment(env):
                return env
    try:
        with fixed_seeds():
            env = factory(**options)
    except Exception as error:
        setting = "env_options" if options else "env"
        reason = str(error) if isinstance(error, InputError) else error_text(error)
        raise InputError(f"{setting}: {name} could not be made: {reason}", setting) from error
    if isinstance(env, type) or not is_environment(env):
        raise bad_setting("env", name, f"it gives a {type(env).__name__}, which has no reset and step to call.")
    return env
