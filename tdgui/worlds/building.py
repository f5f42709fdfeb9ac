"""From an environment to a world: its rows, its columns and its step limit, and how it is stepped."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from tdgui.errors import EnvError, InputError
from tdgui.settings import Settings, limits
from tdgui.worlds.buckets import Buckets, Dimension
from tdgui.worlds.columns import Columns, columns_of
from tdgui.worlds.envs import GridEnv, ModelEnv
from tdgui.worlds.functional.world import FunctionWorld
from tdgui.worlds.known import task_of
from tdgui.worlds.python_envs import trial
from tdgui.worlds.python_envs.answers import ASKED
from tdgui.worlds.python_envs.bridge import Bridge
from tdgui.worlds.python_envs.copying import Make
from tdgui.worlds.python_envs.declared import columns_for, observation_space_of
from tdgui.worlds.python_envs.objects import innermost, is_shipped, own_limit
from tdgui.worlds.python_envs.origin import Origin
from tdgui.worlds.python_envs.trust import Trust, claimed_model
from tdgui.worlds.rows import cut_into_buckets, table_dimensions
from tdgui.worlds.spaces import dimensions_of, flattener
from tdgui.worlds.survey import Survey
from tdgui.worlds.tabular import table_world
from tdgui.worlds.task import Task
from tdgui.worlds.world import World

TRIAL_STEPS = 500  # a user's own `P` has to fit this many random steps before a run begins


class Outline(NamedTuple):
    """What an environment's table looks like, and when its episodes are cut off."""

    space: Any  # of observations
    dimensions: tuple[Dimension, ...]
    columns: Columns
    limit: int


def outline_of(settings: Settings, env: Any, origin: Origin) -> Outline:
    limit = settings.max_steps or own_limit(env) or _registered_limit(settings, env) or limits.DEFAULT_MAX_STEPS
    if task_of(env).ids:
        return shipped_outline(settings, env, limit)
    space = observation_space_of(env, origin)
    columns = columns_for(env, origin, space, settings.action_buckets)
    survey = Survey(partial(origin.spare, limit), space, columns.actions, limit)
    return Outline(space, table_dimensions(dimensions_of(space), settings, survey), columns, limit)


def shipped_outline(settings: Settings, env: Any, limit: int) -> Outline:
    """The outline of a built-in task, which needs no trial steps."""
    dimensions = dimensions_of(env.observation_space)
    usual_dimensions = task_of(env).dimensions
    if len(usual_dimensions) == len(dimensions):
        dimensions = list(usual_dimensions)
    columns = columns_of(env.action_space, settings.action_buckets)
    return Outline(env.observation_space, cut_into_buckets(dimensions, settings, lambda: np.zeros(0)), columns, limit)


def _registered_limit(settings: Settings, env: Any) -> int | None:
    """The step limit in Gymnasium's registry. An environment that we made from an id has no `TimeLimit` wrapper."""
    name = settings.env.rpartition(":")[2]  # without any `package:`
    own_spec = getattr(innermost(env), "spec", None)
    if own_spec and own_spec.id.startswith(name):
        name = own_spec.id  # which adds the version, if the setting left it out
    spec = gymnasium.registry.get(name)
    return spec.max_episode_steps if spec else None


def python_world(settings: Settings, env: Any, origin: Origin, outline: Outline) -> World:
    """The world that steps a Python environment."""
    fields = world_fields(settings, task_of(env), env, outline)
    reads_masks_from_info = settings.action_mask and fields["allowed"] is None
    if reads_masks_from_info:  # the masks are filled in as states are seen
        fields["allowed"] = np.ones((fields["buckets"].rows, len(outline.columns.actions)), bool)
    trust = Trust(None if reads_masks_from_info else claimed_model(env), outline.limit)
    if trust.holds and not is_shipped(env):
        _check_model_on_trial_steps(trust, origin, outline)
    if settings.exploring_starts and trust.model:  # the environment cannot be put in a state, so its model is sampled
        phases = {0: (trust.model, fields["board"])}
        remake = partial(table_world, fields | {"make_env": None}, phases, exploring_starts=True)
        return replace(remake(), remake=remake)
    return Bridge(env=env, origin=origin, trust=trust, make_env=None, **fields)


def compiled_world(settings: Settings, env: Any, limit: int, make_drawn: Make) -> World | None:
    """The compiled world of a built-in task. None if it would not do what this environment does."""
    task = task_of(env)
    inner = innermost(env)
    phases = inner.phases if isinstance(inner, GridEnv) and task.name else {}
    model = task.model(inner) if task.model else claimed_model(env)
    if not (model or phases or task.functions):
        return None
    fields = world_fields(settings, task, env, shipped_outline(settings, env, limit))
    fields["make_env"] = make_drawn
    if task.functions and not (model and settings.exploring_starts):
        options = task.functions.options({name.lstrip("_"): getattr(inner, name) for name in task.option_attributes})
        return FunctionWorld(function_options=options, known_model=model, **fields)
    if model:
        phases = {0: (model, fields["board"])}
    return table_world(fields, phases, settings.exploring_starts)


def world_fields(settings: Settings, task: Task, env: Any, outline: Outline) -> dict[str, Any]:
    """The fields that every kind of world has."""
    inner = innermost(env)
    is_known = bool(task.name)  # a user's environment may mean something else by the attributes that are read here
    is_our_table = is_known and isinstance(inner, ModelEnv)
    own_action_names = getattr(inner, "action_names", ()) if is_known else ()
    default_action_names, actions = outline.columns
    dimensions = outline.dimensions
    if is_our_table and inner.state_names:
        dimensions = (replace(dimensions[0], labels=inner.state_names),)
    buckets = Buckets(dimensions, flattener(outline.space))
    if buckets.rows * len(actions) > limits.TABLE_CELLS:
        raise InputError(
            f"buckets = {list(buckets.counts)}: a table of {buckets.rows:,} states and {len(actions)} actions "
            f"is over the limit of {limits.TABLE_CELLS:,} cells. Use fewer buckets.",
            "buckets",
        )

    # A state that is one number, as on a grid or in Taxi, is shown as its parts.
    board = task.board(inner) if task.board else None
    if board:
        buckets.shown = (Dimension("row", len(board.cells)), Dimension("column", len(board.cells[0])))
    elif len(task.dimensions) > len(dimensions):
        buckets.shown = task.dimensions
    elif is_our_table and inner.state_parts:
        buckets.shown = inner.state_parts

    allowed = inner.model.allowed if is_our_table else None
    is_masked = task.masks == "always" or (task.masks == "optional" and settings.action_mask)
    if is_masked and is_known:
        allowed = np.array([inner.action_mask(state) for state in range(buckets.rows)], bool)
    return {
        "name": settings.env,
        "space": outline.space,
        "buckets": buckets,
        "action_names": list(task.actions or own_action_names or default_action_names),
        "env_actions": actions,
        "limit": outline.limit,
        "allowed": allowed,
        "board": board,
        "task": task,
    }


def _check_model_on_trial_steps(trust: Trust, origin: Origin, outline: Outline) -> None:
    actions = outline.columns.actions
    episodes: list[list[bytes]] = []
    try:
        with origin.spare(outline.limit) as adapter:
            columns = trial.random_columns(len(actions), TRIAL_STEPS)
            for answer in trial.until_failure(trial.play(adapter, outline.space, actions, columns)):
                if np.frombuffer(answer)[ASKED] < 0:  # a reset
                    episodes.append([])
                episodes[-1].append(answer)
    except EnvError:
        trust.holds = False
    for episode in episodes:
        trust.add_episode(episode)
