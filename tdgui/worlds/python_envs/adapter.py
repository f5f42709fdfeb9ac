"""One interface to every way that environments are written: Gymnasium's, the old Gym's, and plain classes."""

import inspect
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from tdgui.errors import EnvError, TaskError, brief
from tdgui.worlds.python_envs.generators import Generators
from tdgui.worlds.python_envs.objects import innermost, is_bare, is_shipped, time_limits

NO_LIMIT = 2**62  # steps


class BadAnswer(EnvError):
    """What `reset` or `step` returned cannot be used."""


class Adapter:
    """Resets and steps any environment, inside `in_use`. `step` gives its answer as it is, for `five_values`."""

    def __init__(self, env: Any, step_limit: int = 0) -> None:
        self.inner = innermost(env)
        self.generators = None if is_shipped(env) else Generators(env)
        self.short_limits = [limit for limit in time_limits(env) if limit._max_episode_steps < step_limit]
        if is_bare(env) and not _takes(self.inner.reset, "options"):
            env = self.inner  # the wrappers of `gymnasium.make` work only with Gymnasium's own interface
        self.env = env
        self.step = env.step
        self.takes_seed = _takes(env.reset, "seed")
        self.reset_options = {"options": None} if _needs(env.reset, "options") else {}
        self.has_seed_method = bool(_parameters(getattr(self.inner, "seed", None)))
        self.seeds_itself = not isinstance(self.inner, gymnasium.Env)  # whether `np_random` can be left alone
        space = getattr(env, "observation_space", None)
        parts: Any = getattr(space, "spaces", None)
        is_pair = isinstance(parts, tuple) and len(parts) == 2
        # An observation that is a pair ending in a dict can be mistaken for (observation, info).
        self.observation_looks_like_answer = is_pair and isinstance(parts[1], Mapping)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Borrows the generators, and lifts any time limit that is below the run's."""
        with self.generators.borrowed() if self.generators else nullcontext():
            lengths = [limit._max_episode_steps for limit in self.short_limits]
            for limit in self.short_limits:
                limit._max_episode_steps = NO_LIMIT
            try:
                yield
            finally:
                for limit, length in zip(self.short_limits, lengths, strict=True):
                    limit._max_episode_steps = length

    def reset(self, seed: int) -> tuple[Any, Any]:
        """The first observation and the info of the episode that this seed gives."""
        if self.generators:
            self.generators.seed(seed)
        if self.seeds_itself:
            answer = self._reset(seed)
        else:
            # Seed np_random here, since some `reset` methods ignore their seed. If `reset` replaces this
            # generator, it does its own seeding, and later resets can skip this.
            ours = np.random.default_rng(seed)
            self.inner.np_random = ours
            answer = self._reset(seed)
            self.seeds_itself = self.inner.np_random is not ours
        if self._has_info(answer):
            return answer[0], answer[1] or {}
        return answer, {}

    def reseed(self, seed: int) -> None:
        """Seeds all that the environment draws from, within an episode."""
        if self.generators:
            self.generators.seed(seed)
        self.inner.np_random = np.random.default_rng(seed)

    def _reset(self, seed: int) -> Any:
        if self.takes_seed:
            return self.env.reset(seed=seed, **self.reset_options)
        if self.has_seed_method:
            self.inner.seed(seed)
        return self.env.reset()

    def _has_info(self, answer: Any) -> bool:
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            return False
        if self.observation_looks_like_answer:
            return self.takes_seed  # a `reset` that takes a seed is taken to be Gymnasium's kind
        info = answer[1]
        return isinstance(info, dict) or info is None or (isinstance(info, str) and not info)


def five_values(answer: Any) -> tuple[Any, Any, Any, Any, Any]:
    """(observation, reward, terminated, truncated, info) from what `step` returned."""
    if not isinstance(answer, tuple | list) or not 3 <= len(answer) <= 5:
        raise BadAnswer(
            f"The environment's step returned {brief(answer)}. It should return "
            "(observation, reward, terminated, truncated, info) or (observation, reward, done, info)."
        )
    if len(answer) == 5:
        return answer[0], answer[1], answer[2], answer[3], answer[4]
    observation, reward, done = answer[:3]
    last = answer[3] if len(answer) == 4 else None
    if done is not True and done is not False:
        done = as_flag("done", done)
    if isinstance(last, dict):
        truncated = bool(last.get("TimeLimit.truncated"))
        return observation, reward, done and not truncated, truncated, last
    if isinstance(last, bool | np.bool_):  # (observation, reward, terminated, truncated)
        return observation, reward, done, last, {}
    return observation, reward, done, False, {}


def floats_in(value: Any) -> list[float] | None:
    """The numbers in a number, an array or a list of those. None if there is anything else."""
    if isinstance(value, list | tuple):
        found = []
        for part in value:
            floats = floats_in(part)
            if floats is None:
                return None
            found += floats
        return found
    if isinstance(value, str | bytes):
        return None
    try:
        return [float(x) for x in np.ravel(value).tolist()]
    except (TypeError, ValueError):
        return None


def as_number(field: str, value: Any) -> float:
    found = floats_in(value)
    if found is None or len(found) != 1:
        raise BadAnswer(f"The environment's step gave {field} = {brief(value)}. It should be one number.")
    return found[0]


def as_flag(field: str, value: Any) -> bool:
    found = floats_in(value)
    if found not in ([0], [1]):
        raise BadAnswer(f"The environment's step gave {field} = {brief(value)}. It should be True or False.")
    return found == [1]


def env_error(error: Exception) -> EnvError:
    """What to tell the user about an exception that came from asking the environment."""
    if isinstance(error, BadAnswer | TaskError):
        return error
    place = traceback.extract_tb(error.__traceback__)[-1]
    is_in_tdgui = Path(place.filename).parent in Path(__file__).parents[:2]  # our call failed, and not the user's code
    where = "" if is_in_tdgui else f" at {Path(place.filename).name}, line {place.lineno}"
    detail = f": {error}" if str(error) else ""
    return EnvError(f"The environment raised {type(error).__name__}{where}{detail}")


def _parameters(method: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(method).parameters
    except (TypeError, ValueError):  # it is no method, or a compiled one
        return {}


def _takes(method: Any, name: str) -> bool:
    parameters = _parameters(method)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return name in parameters or takes_any or inspect.isbuiltin(method)


def _needs(method: Any, name: str) -> bool:
    parameter = _parameters(method).get(name)
    return parameter is not None and parameter.default is parameter.empty
