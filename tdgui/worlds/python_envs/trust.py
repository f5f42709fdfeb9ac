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

SURPRISE = 35.0  # an outcome is too frequent if the chance of seeing it so often is below exp(−SURPRISE)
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
        self._counted: dict[bytes, int] = {}  # how many of an episode's answers were counted, by its first answer
        if model is not None:
            self._start_counts = np.zeros(len(model.start), int)
            self._outcome_counts = np.zeros(model.chance.shape, int)

    @property
    def model(self) -> Model | None:
        with self._checking:
            self._check()
            return self.claimed if self.holds else None

    def may_have_changed(self, env: Any) -> None:
        """The user may have edited P, so it is read again when it is next needed."""
        if self.claimed is not None:
            self._changed_env = env

    def add_episode(self, episode: list[bytes]) -> None:
        """Queues an episode's answers to be checked. The same episode may come twice, as after going back."""
        with self._checking:
            self._waiting.append(episode[:])
            self._waiting_steps += len(episode)
            if self._waiting_steps > WAITING_STEPS:
                self._check()

    def follow_episode(self, episode: list[bytes]) -> None:
        """Queues the episode under way. The list is not copied, so its later steps are checked too."""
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
        episode_starts = lengths.cumsum() - lengths
        t = np.arange(len(answers)) - np.repeat(episode_starts, lengths)  # each answer's place in its episode
        is_new = t >= np.repeat([self._counted_before(episode) for episode in episodes], lengths)
        if not self._starts_fit(model, states[t == 0], is_new[t == 0]):
            return False

        steps = np.flatnonzero(t > 0)
        taken = answers[steps]
        is_cut_off_early = (taken[:, TRUNCATED] != 0) & (taken[:, TERMINATED] == 0) & (t[steps] < self.limit)
        if is_cut_off_early.any():  # a table cannot say when an episode is cut off
            return False
        if not np.isin(taken[:, ASKED], np.arange(model.shape[1])).all():
            return False
        return not len(steps) or self._steps_fit(model, states[steps - 1], taken, is_new[steps])

    def _starts_fit(self, model: Model, starts: Array, is_new: Array) -> bool:
        np.add.at(self._start_counts, starts, is_new)
        return _plausible(self._start_counts[starts], self._start_counts.sum(), model.start[starts])

    def _steps_fit(self, model: Model, states: Array, answers: Array, is_new: Array) -> bool:
        """`answers` has a row for each step, and `states` has the state from which each was taken."""
        # List every outcome that each step could have had. A step's candidates stand together, from `firsts` on.
        pairs = states * model.shape[1] + answers[:, ASKED].astype(int)
        counts = model.offsets[pairs + 1] - model.offsets[pairs]
        firsts = counts.cumsum() - counts
        step = np.repeat(np.arange(len(answers)), counts)  # of each candidate
        outcome = np.arange(len(step)) + (model.offsets[pairs] - firsts)[step]  # its index in the model

        same_state = model.next[outcome] == answers[step, OBSERVATION]
        same_reward = np.isclose(model.reward[outcome], answers[step, REWARD], rtol=1e-6, atol=1e-12)
        same_ending = model.terminated[outcome] == (answers[step, TERMINATED] != 0)
        matches = same_state & (same_reward | (model.noise[outcome] > 0)) & same_ending

        # Outcomes that look alike are counted as one, under the last of them.
        seen = np.maximum.reduceat(outcome * matches, firsts)
        np.add.at(self._outcome_counts, seen, is_new)
        chances = np.add.reduceat(model.chance[outcome] * matches, firsts)
        pair_visits = np.add.reduceat(self._outcome_counts[outcome], firsts)
        return _plausible(self._outcome_counts[seen], pair_visits, chances)

    def _counted_before(self, episode: list[bytes]) -> int:
        """How many of an episode's answers were counted before. Replaying it, as after going back, is no evidence."""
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
    kl_divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return bool((trials * kl_divergence < SURPRISE).all())
