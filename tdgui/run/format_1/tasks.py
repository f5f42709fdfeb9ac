"""The task that a run of format 1 was trained on."""

import copy
from contextlib import suppress
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from tdgui.compiled.jit import Array
from tdgui.settings import Settings, limits
from tdgui.worlds.building import Outline, shipped_outline
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.columns import Columns, columns_of
from tdgui.worlds.known import task_of
from tdgui.worlds.python_envs import trial
from tdgui.worlds.python_envs.objects import own_limit
from tdgui.worlds.python_envs.origin import Origin
from tdgui.worlds.rows import cut_into_buckets, for_cutting
from tdgui.worlds.spaces import dimensions_of, flattener
from tdgui.worlds.world import World

# The random play from which release 0.1.0 found the range of an unbounded observation.
SAMPLE_STEPS = 2000
STEPS_BETWEEN_RESETS = 500


def world_of_format_1(settings: Settings, env: Any, drawn: bool) -> World:
    """The rows, columns and step limit that release 0.1.0 gave these settings."""
    return make_world(settings, env, drawn, outliner=_outline)


def _outline(settings: Settings, env: Any, origin: Origin) -> Outline:
    """An environment's own time limit won over `max_steps`, and every Box was cut into buckets."""
    spec = gymnasium.registry.get(settings.env.rpartition(":")[2])
    limit = settings.max_steps or own_limit(env) or (spec and spec.max_episode_steps) or limits.DEFAULT_MAX_STEPS
    limit = min(limit, own_limit(env) or limit)
    if task_of(env).ids:
        return shipped_outline(settings, env, limit)
    columns = _columns(env.action_space, settings.action_buckets)
    dimensions = [for_cutting(dimension) for dimension in dimensions_of(env.observation_space)]
    sample = cache(lambda: _sample(origin, columns.actions))
    return Outline(env.observation_space, cut_into_buckets(dimensions, settings, sample), columns, limit)


def _columns(space: Any, values: int) -> Columns:
    """A Box of integers had evenly spaced values too, rounded towards zero."""
    if not isinstance(space, Box):
        return columns_of(space, values)
    levels = np.linspace(space.low.item(), space.high.item(), values)
    return Columns([f"apply {x:.4g}" for x in levels], [np.full(space.shape, x, space.dtype) for x in levels])


def _sample(origin: Origin, actions: list[Any]) -> Array:
    """The observations of random play, as release 0.1.0 gathered them.

    It did not copy an episode's first observation, so an environment that writes in place overwrites that one.
    """
    seen = []
    with origin.spare() as adapter, suppress(Exception):
        flatten = flattener(adapter.env.observation_space)
        observation, _ = adapter.reset(0)
        for count, column in enumerate(trial.random_columns(len(actions), SAMPLE_STEPS), 1):
            after, _, terminated, truncated, _ = adapter.step(actions[column])
            after = copy.deepcopy(after)
            seen += [observation, after]
            restarts = terminated or truncated or count % STEPS_BETWEEN_RESETS == 0
            observation = adapter.reset(count)[0] if restarts else after
    return np.array([flatten(observation) for observation in seen], float)
