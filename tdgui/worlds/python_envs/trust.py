"""The one rule for when a Python environment's table `P` stands for what the environment does.

`P` is trusted if the code that steps is the code that came with it, and for as long as every real step fits it.
"""

import dis
import threading
from itertools import chain
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from tdgui.compiled.jit import Array
from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.model import Model
from tdgui.worlds.python_envs.answers import ASKED, OBSERVATION, REWARD, TERMINATED, TRUNCATED
from tdgui.worlds.python_envs.objects import class_defining, functions_in, innermost, is_bare, is_patched, is_shipped

SURPRISE = 35.0  # an outcome is too frequent if so many of it have a chance below exp(−SURPRISE)
COUNTED_EPISODES = 50_000  # later ones are checked step by step, but add nothing to the frequencies
WAITING_STEPS = 4096  # steps are checked together, since that is far quicker


def claimed_model(env: Any) -> Model | None:
    """The environment's own table, if it is well formed and nothing has come between it and `step`."""
    inner = innermost(env)
    if not is_bare(env) or is_patched(env) or _overrides_inherited_table(type(inner)):
        return None
    if getattr(inner, "fickle_passenger", False):  # Taxi applies it outside P
        return None
    if isinstance(inner, ModelEnv) and is_shipped(env):
        return None if len(getattr(inner, "phases", ())) > 1 else inner.model  # a map that changes has several
    spaces = [getattr(inner, name, None) for name in ("observation_space", "action_space")]
    if not all(isinstance(space, Discrete) and space.start == 0 for space in spaces):
        return None
    try:
        model = Model.from_gymnasium(inner)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return model if model.is_sound else None


def _overrides_inherited_table(kind: type) -> bool:
    """Whether `step` or `reset` was written in a subclass of the class that makes P."""
    authors = [class_defining(kind, method) for method in ("step", "reset")]
    return any(_makes_table(base) for author in authors if author for base in author.__mro__[1:])


def _makes_table(kind: type) -> bool:
    instructions = chain.from_iterable(map(dis.get_instructions, functions_in(kind)))
    return "P" in vars(kind) or any((each.opname, each.argval) == ("STORE_ATTR", "P") for each in instructions)


class Trust:
    """A model, until the steps of a run or of its twins rule it out."""

    def __init__(self, model: Model | None, limit: int) -> None:
        self.limit = limit
        self._checking = threading.RLock()  # the window reads the model while the run goes on
        self._changed_env: Any = None
        self._claim(model)

    def _claim(self, model: Model | None) -> None:
        self.claimed = model
        self.holds = model is not None
        self._waiting: list[list[bytes]] = []
        self._waiting_steps = 0
        self._under_way: list[bytes] = []
        self._counted: dict[bytes, int] = {}  # by an episode's first answer, how many of its answers
        if model is not None:
            self._starts = np.zeros(len(model.start), int)
            self._outcomes = np.zeros(model.chance.shape, int)

    @property
    def model(self) -> Model | None:
        with self._checking:
            self._check()
            return self.claimed if self.holds else None

    def may_have_changed(self, env: Any) -> None:
        """The user may have edited P, so it is read again when it is next needed."""
        if self.claimed is not None:
            self._changed_env = env

    def witness(self, episode: list[bytes]) -> None:
        """Queues an episode's answers to be checked. The same episode may come twice, as after going back."""
        with self._checking:
            self._waiting.append(episode[:])
            self._waiting_steps += len(episode)
            if self._waiting_steps > WAITING_STEPS:
                self._check()

    def witness_so_far(self, episode: list[bytes]) -> None:
        """Notes the episode under way. The list is not copied, so later steps are checked too."""
        self._under_way = episode

    def _check(self) -> None:
        if self._changed_env is not None and self.claimed is not None:
            model = claimed_model(self._changed_env)
            self._changed_env = None
            if model is None:
                self.holds = False
            elif not model.same_as(self.claimed):
                still_holds = self.holds
                self._claim(model)
                self.holds = still_holds
        episodes = [episode for episode in (*self._waiting, self._under_way[:]) if episode]
        self._waiting = []
        self._waiting_steps = 0
        self._under_way = []
        if episodes and self.holds and self.claimed is not None:
            self.holds = self._fits(self.claimed, episodes)

    def _fits(self, model: Model, episodes: list[list[bytes]]) -> bool:
        """Whether the model allows every start and step of these episodes, as often as each has now been seen."""
        answers = np.frombuffer(b"".join(chain.from_iterable(episodes))).reshape(-1, OBSERVATION + 1)
        if not np.isin(answers[:, OBSERVATION], np.arange(len(model.start))).all():
            return False
        states = answers[:, OBSERVATION].astype(int)
        lengths = np.array([len(episode) for episode in episodes])
        t = np.arange(len(answers)) - np.repeat(lengths.cumsum() - lengths, lengths)
        is_new = t >= np.repeat([self._count(episode) for episode in episodes], lengths)

        starts = states[t == 0]
        np.add.at(self._starts, starts, is_new[t == 0])
        if not _plausible(self._starts[starts], self._starts.sum(), model.start[starts]):
            return False

        steps = np.flatnonzero(t > 0)
        taken = answers[steps]
        terminated = taken[:, TERMINATED] != 0
        if ((taken[:, TRUNCATED] != 0) & ~terminated & (t[steps] < self.limit)).any():
            return False  # a table cannot say when an episode is cut off
        if not np.isin(taken[:, ASKED], np.arange(model.shape[1])).all():
            return False
        if not len(steps):
            return True

        # Every step is held against each outcome of its state and action.
        pairs = states[steps - 1] * model.shape[1] + taken[:, ASKED].astype(int)
        counts = model.offsets[pairs + 1] - model.offsets[pairs]
        firsts = counts.cumsum() - counts
        step = np.repeat(np.arange(len(steps)), counts)
        k = np.arange(len(step)) + (model.offsets[pairs] - firsts)[step]
        same_reward = (model.noise[k] > 0) | np.isclose(model.reward[k], taken[step, REWARD], rtol=1e-6, atol=1e-12)
        same_ending = model.terminated[k] == terminated[step]
        matches = (model.next[k] == states[steps][step]) & same_reward & same_ending
        outcomes = np.maximum.reduceat(k * matches, firsts)  # outcomes that look alike are counted as one
        np.add.at(self._outcomes, outcomes, is_new[steps])
        chances = np.add.reduceat(model.chance[k] * matches, firsts)
        return _plausible(self._outcomes[outcomes], np.add.reduceat(self._outcomes[k], firsts), chances)

    def _count(self, episode: list[bytes]) -> int:
        """How many of its answers were counted before. The same seed again, as after going back, is no new evidence."""
        if len(self._counted) >= COUNTED_EPISODES:
            return len(episode)
        before = self._counted.get(episode[0], 0)
        self._counted[episode[0]] = max(before, len(episode))
        return before


def _plausible(times: Array, trials: Any, chance: Array) -> bool:
    """Whether outcomes of this chance could come so many times, by the Chernoff bound."""
    if (chance <= 0).any():
        return False
    chance = np.minimum(chance, 1 - 1e-12)
    share = np.clip(times / np.maximum(trials, 1), chance, 1 - 1e-12)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return bool((trials * divergence < SURPRISE).all())
