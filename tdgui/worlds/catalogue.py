"""From settings to a world: compiled where tdgui knows the task, through the bridge otherwise."""

import copy
import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError, InputError, bad_setting
from tdgui.settings import Settings, limits
from tdgui.settings.model import WORLD
from tdgui.worlds import model as tables
from tdgui.worlds import spaces
from tdgui.worlds.bridge import Bridge, env_error
from tdgui.worlds.buckets import Buckets, Dimension
from tdgui.worlds.envs import TableEnv
from tdgui.worlds.grid import MOVES, NUMBERS, GridMap
from tdgui.worlds.known import KNOWN, Known
from tdgui.worlds.loading import OBJECT, current_id, family_of, maker
from tdgui.worlds.model import Model
from tdgui.worlds.objects import copy_of, is_bare, own_limit
from tdgui.worlds.options import checked_options
from tdgui.worlds.world import Board, Dynamics, World


def name_of(env: Any) -> str:
    """What stands in the settings for an environment that was given as an object."""
    if not isinstance(env, gymnasium.Env):
        raise bad_setting("env", env, "give a Gymnasium id, a file or a gymnasium.Env.")
    return f"{type(env.unwrapped).__name__} {OBJECT}"


def make_world(settings: Settings, env: Any = None, drawn: bool = False, like: World | None = None) -> World:
    """`env` is an environment given as an object. A `drawn` Python environment is asked to render."""
    if env is not None:
        if settings.env_options:
            raise bad_setting("env_options", settings.env_options, "an environment object is made already.")
        return _build(settings, env, partial(copy_of, env), None)
    name = current_id(settings.env)
    family = family_of(name)
    options = checked_options(family, settings.env_options)
    if family and not options.get("fickle_passenger") and (family in KNOWN or name.startswith("tdgui/")):
        values = {key: getattr(settings, key) for key in WORLD} | {"env": name, "env_options": options}
        return _compiled_world(json.dumps(values, default=repr))
    make = maker(name, options)
    return _build(settings.model_copy(update={"env": name}), make(drawn), partial(make, drawn), None)


def map_of(world: World) -> GridMap:
    """A board as a map of ours. A lake and the cliff keep their rewards and their slip."""
    assert world.board
    if world.board.grid:
        return world.board.grid
    numbers = {"trap": 0.0} if world.family == "FrozenLake" else {"step": -1.0, "goal": 0.0, "cliff": -99.0}
    if world.model and world.model.chance.shape[2] == 3:
        numbers["slip"] = round(1 - float(world.model.chance[world.model.start.argmax(), 0, 1]), 6)
    return GridMap((), NUMBERS | numbers).with_cells(world.board.cells)


@lru_cache(maxsize=16)
def _compiled_world(values: str) -> World:
    """These hold no state, so runs share them."""
    settings = Settings(**json.loads(values))
    make = maker(settings.env, settings.env_options)
    world = _build(settings, make(), make, partial(make, True))
    world.remake = partial(_registered_world, values, gymnasium.registry[settings.env])
    return world


def _registered_world(values: str, spec: Any) -> World:
    gymnasium.registry[spec.id] = spec
    return _compiled_world(values)


def _build(settings: Settings, env: Any, make: Callable[[], Any], make_drawn: Callable[[], Any] | None) -> World:
    for space in ("observation_space", "action_space"):
        if getattr(env, space, None) is None:
            raise bad_setting("env", settings.env, f"it has no {space}. Set self.{space} in its __init__.")
    inner = env.unwrapped
    family = family_of(env) if is_bare(env) else ""
    known = KNOWN.get(family, Known(tuple(getattr(inner, "action_names", ())) if family else ()))
    names, actions = spaces.actions_of(env.action_space, settings.action_buckets)
    board = _board(inner, family, known)
    buckets = _buckets(settings, env, make, known, board, actions)
    if buckets.rows * len(actions) > limits.TABLE_CELLS:
        raise InputError(
            f"buckets = {list(buckets.counts)}: a table of {buckets.rows:,} states and {len(actions)} actions "
            f"is over the limit of {limits.TABLE_CELLS:,} cells. Use fewer buckets.",
            "buckets",
        )
    parts: dict[str, Any] = {
        "name": settings.env,
        "space": env.observation_space,
        "buckets": buckets,
        "action_names": list(known.actions or names),
        "env_actions": actions,
        "limit": settings.max_steps or _step_limit(settings.env, env),
        "make_env": make_drawn,
        "model": _model(env, family, make),
        "board": board,
        "family": family,
    }
    if settings.action_mask or family == "MaximizationBias":
        if family and hasattr(inner, "action_mask"):
            parts["allowed"] = np.array([inner.action_mask(s) for s in range(buckets.rows)], bool)
        elif make_drawn is None:
            parts["allowed"] = np.ones((buckets.rows, len(actions)), bool)  # filled in as states are seen
            parts["model"] = None
    if make_drawn is None:
        parts["limit"] = min(parts["limit"], own_limit(env) or parts["limit"])
        return Bridge(env=env, make_twin=make, **parts)
    if known.physics:
        options = tuple(float(getattr(inner, name)) for name in known.physics_options)
        dynamics = Dynamics(known.physics.reset, known.physics.step, (buckets.axes, options))
        return World(dynamics=dynamics, observe=known.physics.observe, **parts)
    return World(dynamics=Dynamics(tables.reset, tables.step, parts["model"].packed), **parts)


def _step_limit(name: str, env: Any) -> int:
    spec = gymnasium.registry.get(name.rpartition(":")[2])
    return own_limit(env) or (spec and spec.max_episode_steps) or limits.DEFAULT_MAX_STEPS


def _board(env: Any, family: str, known: Known) -> Board | None:
    if family == "FrozenLake":
        cells = np.char.replace(env.desc.astype("U1"), "F", ".")
    elif family == "CliffWalking":
        cells = np.where(env._cliff, "C", ".")
        cells[-1, 0], cells[-1, -1] = "S", "G"
    else:
        return getattr(env, "board", None) if family else None
    return Board(cells, tuple(MOVES[name] for name in known.actions))


def _buckets(
    settings: Settings, env: Any, make: Callable[[], Any], known: Known, board: Board | None, actions: list[Any]
) -> Buckets:
    found = spaces.dimensions_of(env.observation_space)
    flatten = spaces.flattener(env.observation_space)
    if len(known.dimensions) == len(found):
        found = list(known.dimensions)
    elif isinstance(env.unwrapped, TableEnv) and is_bare(env):
        found = [replace(found[0], labels=getattr(env.unwrapped, "state_names", ()))]
    buckets = Buckets(spaces.cut(found, settings, lambda: _explore(make(), actions, flatten)), flatten)
    # A grid's or the taxi's one number reads better as several.
    if board:
        buckets.shown = (Dimension("row", len(board.cells)), Dimension("column", len(board.cells[0])))
    elif len(known.dimensions) > len(found):
        buckets.shown = known.dimensions
    return buckets


def _rollout(env: Any, actions: list[Any], steps: int) -> list[tuple[Any, ...]]:
    """Random transitions from a fixed seed: (observation, column, next observation, reward, terminated)."""
    transitions = []
    try:
        observation, _ = env.reset(seed=0)
        for count, column in enumerate(np.random.default_rng(0).integers(len(actions), size=steps).tolist(), 1):
            after, reward, terminated, truncated, _ = env.step(actions[column])
            transitions.append((observation, column, after := copy.deepcopy(after), reward, terminated))
            observation = env.reset(seed=count)[0] if terminated or truncated or count % 500 == 0 else after
    except Exception as error:
        if not transitions:
            raise env_error(error) from error
    return transitions


def _explore(env: Any, actions: list[Any], flatten: spaces.Flatten) -> Array:
    return np.array([flatten(t[i]) for t in _rollout(env, actions, 2000) for i in (0, 2)], float)


def _model(env: Any, family: str, make: Callable[[], Any]) -> Model | None:
    """The environment's own table, where that tells the whole story."""
    inner = env.unwrapped
    if family and isinstance(inner, TableEnv):
        return inner.model
    tabular = all(isinstance(s, Discrete) and s.start == 0 for s in (env.observation_space, env.action_space))
    if not (tabular and is_bare(env) and hasattr(inner, "P")) or getattr(inner, "fickle_passenger", False):
        return None
    if family:
        return Model.from_gymnasium(inner)
    try:  # a stranger's table counts only if it is well formed and the environment keeps to it
        model = Model.from_gymnasium(inner)
        sound = np.allclose(model.chance.sum(axis=2), 1) and np.isclose(model.start.sum(), 1)
        sound = sound and model.next.max() < len(model.next) == len(model.start)
        played = _rollout(make(), list(range(env.action_space.n)), 500)
        return model if sound and all(t[2:] in [tuple(o[1:]) for o in inner.P[t[0]][t[1]]] for t in played) else None
    except (AttributeError, LookupError, TypeError, ValueError, EnvError):
        return None
