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
from tdgui.worlds.rows import Survey, cut, rows_of
from tdgui.worlds.spaces import dimensions_of, flattener
from tdgui.worlds.tabular import table_world
from tdgui.worlds.task import Task
from tdgui.worlds.world import World

TRIAL_STEPS = 500  # that a user's own `P` has to fit before a run begins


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
    return Outline(space, rows_of(dimensions_of(space), settings, survey), columns, limit)


def shipped_outline(settings: Settings, env: Any, limit: int) -> Outline:
    """For a task that tdgui knows, which needs no trial steps."""
    dimensions = dimensions_of(env.observation_space)
    described = task_of(env).dimensions
    if len(described) == len(dimensions):
        dimensions = list(described)
    columns = columns_of(env.action_space, settings.action_buckets)
    return Outline(env.observation_space, cut(dimensions, settings, lambda: np.zeros(0)), columns, limit)


def _registered_limit(settings: Settings, env: Any) -> int | None:
    """An environment that we made from an id has no time limit of its own."""
    own_spec = getattr(innermost(env), "spec", None)
    name = settings.env.rpartition(":")[2]
    spec = gymnasium.registry.get(own_spec.id if own_spec and own_spec.id.startswith(name) else name)
    return spec.max_episode_steps if spec else None


def python_world(settings: Settings, env: Any, origin: Origin, outline: Outline) -> World:
    parts = parts_of(settings, task_of(env), env, outline)
    follows_masks = settings.action_mask and parts["allowed"] is None
    if follows_masks:  # filled in as states are seen
        parts["allowed"] = np.ones((parts["buckets"].rows, len(outline.columns.actions)), bool)
    trust = Trust(None if follows_masks else claimed_model(env), outline.limit)
    if trust.holds and not is_shipped(env):
        _try_out(trust, origin, outline)
    if settings.exploring_starts and trust.model:  # its code cannot be put in a state, so its table is sampled
        remake = partial(table_world, parts | {"make_env": None}, {0: (trust.model, parts["board"])}, explores=True)
        return replace(remake(), remake=remake)
    return Bridge(env=env, origin=origin, trust=trust, make_env=None, **parts)


def compiled_world(settings: Settings, env: Any, limit: int, make_drawn: Make) -> World | None:
    """None if the environment is not the one that the compiled code imitates."""
    task = task_of(env)
    inner = innermost(env)
    phases = inner.phases if isinstance(inner, GridEnv) and task.name else {}
    model = task.model(inner) if task.model else claimed_model(env)
    if not (model or phases or task.functions):
        return None
    parts = parts_of(settings, task, env, shipped_outline(settings, env, limit))
    parts["make_env"] = make_drawn
    if task.functions and not (model and settings.exploring_starts):
        options = task.functions.options({name.lstrip("_"): getattr(inner, name) for name in task.option_attributes})
        return FunctionWorld(function_options=options, known_model=model, **parts)
    if model:
        phases = {0: (model, parts["board"])}
    return table_world(parts, phases, settings.exploring_starts)


def parts_of(settings: Settings, task: Task, env: Any, outline: Outline) -> dict[str, Any]:
    """The fields that every kind of world has."""
    inner = innermost(env)
    own_names = getattr(inner, "action_names", ()) if task.name else ()
    names, actions = outline.columns
    dimensions = outline.dimensions
    if task.name and getattr(inner, "state_names", None):
        dimensions = (replace(dimensions[0], labels=inner.state_names),)
    buckets = Buckets(dimensions, flattener(outline.space))
    if buckets.rows * len(actions) > limits.TABLE_CELLS:
        raise InputError(
            f"buckets = {list(buckets.counts)}: a table of {buckets.rows:,} states and {len(actions)} actions "
            f"is over the limit of {limits.TABLE_CELLS:,} cells. Use fewer buckets.",
            "buckets",
        )

    # A grid's or the taxi's one number reads better as several.
    board = task.board(inner) if task.board else None
    if board:
        buckets.shown = (Dimension("row", len(board.cells)), Dimension("column", len(board.cells[0])))
    elif len(task.dimensions) > len(dimensions):
        buckets.shown = task.dimensions
    elif isinstance(inner, ModelEnv) and task.name and inner.parts:
        buckets.shown = inner.parts

    allowed = inner.model.allowed if isinstance(inner, ModelEnv) and task.name else None
    is_masked = task.masks == "always" or (task.masks == "optional" and settings.action_mask)
    if is_masked and task.name:
        allowed = np.array([inner.action_mask(state) for state in range(buckets.rows)], bool)
    return {
        "name": settings.env,
        "space": outline.space,
        "buckets": buckets,
        "action_names": list(task.actions or own_names or names),
        "env_actions": actions,
        "limit": outline.limit,
        "allowed": allowed,
        "board": board,
        "task": task,
    }


def _try_out(trust: Trust, origin: Origin, outline: Outline) -> None:
    actions = outline.columns.actions
    episodes: list[list[bytes]] = []
    try:
        with origin.spare(outline.limit) as adapter:
            columns = trial.random_columns(len(actions), TRIAL_STEPS)
            for answer in trial.until_failure(trial.play(adapter, outline.space, actions, columns)):
                if np.frombuffer(answer)[ASKED] < 0:
                    episodes.append([])
                episodes[-1].append(answer)
    except EnvError:
        trust.holds = False
    for episode in episodes:
        trust.witness(episode)
