"""From settings to a world: compiled where tdgui knows the task, through the bridge otherwise."""

from collections import deque
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import VectorEnv

from tdgui.errors import bad_setting, notices
from tdgui.settings import Settings, limits
from tdgui.settings.model import WORLD
from tdgui.settings.validation import plain
from tdgui.worlds.building import Outline, compiled_world, outline_of, python_world
from tdgui.worlds.columns import DEFAULT_ACTION_BUCKETS, uses_action_buckets
from tdgui.worlds.functional.building import function_world, functions_for
from tdgui.worlds.known import task_behind
from tdgui.worlds.python_envs.declared import as_space
from tdgui.worlds.python_envs.loading import OBJECT, current_id, env_factory, make_checked, make_registered
from tdgui.worlds.python_envs.objects import close, innermost, is_environment
from tdgui.worlds.python_envs.origin import MadeFrom, Origin
from tdgui.worlds.world import World

Outliner = Callable[[Settings, Any, Origin], Outline]
KEPT_WORLDS = 16  # the most that stay in the cache once no run uses them
KEPT_CELLS = 500_000  # the most that their tables may have in all, not counting the latest world's
USUAL_OUTCOMES = 4  # per cell of a table. A model with more counts as a larger table.

# Compiled worlds hold no state, so runs share them. `_recent` keeps a few alive after their runs have gone.
_compiled: "WeakValueDictionary[str, World]" = WeakValueDictionary()
_recent: deque[World] = deque(maxlen=KEPT_WORLDS)


def name_of(env: Any) -> str:
    """What stands in the settings for an environment that was given as an object."""
    if isinstance(env, type) and is_environment(env):
        raise bad_setting("env", env, f"give an object, not its class: {env.__name__}().")
    if isinstance(env, VectorEnv):
        raise bad_setting("env", env, "give one environment, not a vector of them.")
    if not is_environment(env):
        raise bad_setting("env", env, "give a Gymnasium id, a file, a gymnasium.Env or an object with reset and step.")
    name = env.__name__ if isinstance(env, ModuleType) else type(innermost(env)).__name__
    return f"{name} {OBJECT}"


def make_world(
    settings: Settings,
    env: Any = None,
    drawn: bool = False,
    like: World | None = None,
    outliner: Outliner = outline_of,
) -> World:
    """`env` is an environment given as an object. A `drawn` Python environment is asked to render.

    If `like` was made from the same name and options, its environment is copied, with any layout that it drew.
    """
    if functions := functions_for(settings.env, env, like):
        own_world = function_world(settings, functions, env)
        _check_settings_apply(settings, own_world, functions.space("action_space", own_world.function_options))
        return own_world
    if env is not None:
        if settings.env_options:
            raise bad_setting("env_options", settings.env_options, "an environment object is made already.")
        return _python_world(settings, env, Origin(env), outliner)
    name = current_id(settings.env)
    options = task_behind(name).checked_options(settings.env_options)
    if _may_compile(name, options):
        values = {key: getattr(settings, key) for key in WORLD} | {"env": name, "env_options": options}
        if world := _shared_world(values, gymnasium.registry[name]):
            _check_settings_apply(settings, world, None)
            return world

    made_from = MadeFrom(name, plain(options), gymnasium.registry.get(name))
    origin = like.origin_if_made_from(made_from) if like else None
    if origin:
        env = origin.frozen().thaw()
    else:
        make = env_factory(name, options, drawn)
        env = make()
        origin = Origin(env, make, made_from)
    try:
        return _python_world(settings.model_copy(update={"env": name}), env, origin, outliner)
    except BaseException:
        close(env)
        raise


def _python_world(settings: Settings, env: Any, origin: Origin, outliner: Outliner) -> World:
    world = python_world(settings, env, origin, outliner(settings, env, origin))
    _check_settings_apply(settings, world, as_space(getattr(env, "action_space", None)))
    return world


def _may_compile(name: str, options: dict[str, Any]) -> bool:
    """Whether an id stands for a known task, with no wrappers and no layout that is drawn at random."""
    task = task_behind(name)
    if not task.ids:
        return False
    spec = gymnasium.registry[name]
    is_random = task.options and task.options.ignored(spec.kwargs | options)
    return not (spec.additional_wrappers or is_random)


def _shared_world(values: dict[str, Any], spec: EnvSpec) -> World | None:
    """A compiled world, from the cache if it is there. The key holds the registration, since an id can be reused."""
    env_class: Any = load_env_creator(str(spec.entry_point))
    method_ids = id(env_class.reset), id(env_class.step)  # a class that has been patched is another task
    key = repr(plain([values, spec.entry_point, spec.kwargs, spec.max_episode_steps, method_ids]))
    world = _compiled.get(key) or _compile(values, spec)
    if world is not None:
        _compiled[key] = world
        if world not in _recent:
            _recent.append(world)
        while sum(map(_size, list(_recent)[:-1])) > KEPT_CELLS:
            _recent.popleft()
    return world


def _size(world: World) -> int:
    """A world's memory, counted in cells of a table."""
    states, actions = world.shape
    outcomes = world.model.chance.size if world.model else 0
    return max(states * actions, outcomes // USUAL_OUTCOMES)


def _compile(values: dict[str, Any], spec: EnvSpec) -> World | None:
    settings = Settings(**plain(values))
    make = partial(make_checked, spec.id, partial(make_registered, spec), settings.env_options)
    limit = settings.max_steps or spec.max_episode_steps or limits.DEFAULT_MAX_STEPS
    env = make(drawn=False)
    try:
        if functions := functions_for(spec.id, env, None):
            world: World | None = function_world(settings.changed({"max_steps": limit}), functions, env)
        else:
            world = compiled_world(settings, env, limit, partial(make, drawn=True))
    finally:
        close(env)
    if world is not None:
        for phase in world.phases or [world]:
            phase.remake = partial(_shared_world, values, spec)
    return world


def _check_settings_apply(settings: Settings, world: World, action_space: Any) -> None:
    """Refuses exploring starts where they are impossible, and warns of settings that have no effect on this task.

    A setting without effect is no error, because one set of settings may serve several tasks.
    """
    if settings.exploring_starts and world.exploring_starts is None:
        reason = f"{world.name} has no complete model, so it cannot be put in any state."
        raise bad_setting("exploring_starts", True, reason)
    options = settings.env_options
    without_effect = {}
    if settings.action_mask and world.allowed is None:
        without_effect["action_mask"] = "it offers every action in every state"
    if settings.action_buckets != DEFAULT_ACTION_BUCKETS and not uses_action_buckets(action_space):
        without_effect["action_buckets"] = "its actions are discrete"
    if settings.bucket_rule != "equal" and not world.buckets.continuous:
        without_effect["bucket_rule"] = "its observations are discrete"
    if "render_mode" in options:
        without_effect["render_mode"] = "tdgui chooses how a task is drawn"
    if world.task.options:
        for key, advice in world.task.options.ignored(options).items():
            without_effect[f"{key} = {options[key]}"] = advice
    for name, reason in without_effect.items():
        notices.warning("%s has no effect on %s: %s.", name, world.name, reason)
