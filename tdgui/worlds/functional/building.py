"""From a user's plain functions to a world."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from tdgui.settings import Settings, limits
from tdgui.settings.algorithms import python_file
from tdgui.worlds.building import Outline, world_fields
from tdgui.worlds.columns import columns_of
from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.interpreter import silenced
from tdgui.worlds.functional.reading import TaskFunctions, defines_functions, holds_functions, step_limit_of
from tdgui.worlds.functional.world import FunctionWorld
from tdgui.worlds.known import task_of
from tdgui.worlds.python_envs.adapter import Adapter
from tdgui.worlds.python_envs.objects import innermost, is_shipped, own_limit
from tdgui.worlds.rows import cut_into_buckets, table_dimensions
from tdgui.worlds.survey import Survey
from tdgui.worlds.world import World


def functions_for(name: str, env: Any, like: World | None) -> TaskFunctions | None:
    """The user's functions that a name or an object stands for. None if it is another kind of environment.

    If `like` has the same name, its functions are used, whatever has become of their file.
    """
    if isinstance(env, TaskFunctions):
        return env
    if env is not None:
        if isinstance(innermost(env), FunctionEnv) and is_shipped(env):
            return innermost(env).functions  # type: ignore[no-any-return]
        return TaskFunctions.from_object(env) if holds_functions(env) else None
    if like and like.name == name and like.own_functions:
        return like.own_functions
    source = python_file(name)
    if source is None:
        return None
    path, entry = source
    if entry is None and path.is_file() and defines_functions(path.read_text("utf-8-sig", "replace")):
        return TaskFunctions.from_file(path)
    return None


def function_world(settings: Settings, functions: TaskFunctions, given: Any) -> FunctionWorld:
    """`given` is the functions' source object, if any. An environment has options and a step limit of its own."""
    own_options = innermost(given).options if isinstance(innermost(given), FunctionEnv) else {}
    chosen = {name: value for name, value in settings.env_options.items() if name != "render_mode"}
    options = functions.options(own_options | chosen)
    task = describe_task(functions, options)
    if functions.built_in:
        task = replace(task_of(given), dimensions=task.dimensions)
    env = FunctionEnv(functions, **options)
    limit = settings.max_steps or own_limit(given) or step_limit_of(functions) or limits.DEFAULT_MAX_STEPS
    columns = columns_of(env.action_space, settings.action_buckets)
    for name in ("action_names", "arrows"):
        functions.listed(name, len(columns.actions))  # refuses a list of another length

    survey = Survey(lambda: nullcontext(Adapter(env)), env.observation_space, columns.actions, limit)
    with silenced():
        if functions.listed("buckets") and any(dimension.high is not None for dimension in task.dimensions):
            dimensions = cut_into_buckets(list(task.dimensions), settings, lambda: survey.random_observations)
        else:
            dimensions = table_dimensions(list(task.dimensions), settings, survey)
    fields = world_fields(settings, task, env, Outline(env.observation_space, dimensions, columns, limit))
    return FunctionWorld(
        function_options=options, make_env=partial(FunctionEnv, functions, "rgb_array", **options), **fields
    )
