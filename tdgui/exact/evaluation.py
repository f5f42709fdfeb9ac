"""How good a table's greedy policy is: exactly where a model allows, else by playing it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import Event
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.returns import ExactReturns
from tdgui.features.features import Features
from tdgui.functions.code import Code
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.learners import Learners
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm
from tdgui.worlds.world import World

# The transitions that an exact answer may take, before the policy is sampled instead.
FULL_WORK = 2e9
QUICK_WORK = 2e7
# Many evaluations are held as an array, with a column for each field of `Evaluation`.
COLUMNS = 5
MEAN, LENGTH, TRUNCATED, EPISODES, STANDARD_ERROR = range(COLUMNS)
SLICE_STEPS = 2**20  # steps between looks at whether to stop
GREEDY = Settings(epsilon=0.0)
OTHER_STREAM = 2**62  # added to a run's seed, so that evaluation does not repeat training's draws


@dataclass(frozen=True)
class Evaluation:
    mean: float  # the undiscounted return within the step limit
    length: float
    truncated: float  # the share of episodes that the step limit cut off
    episodes: int = 0  # how many were played; 0 when the answer is exact
    standard_error: float = 0.0

    @classmethod
    def of(cls, numbers: Array) -> "Evaluation":
        mean, length, truncated, episodes, standard_error = numbers.tolist()
        return cls(mean, length, truncated, int(episodes), standard_error)

    @property
    def exact(self) -> bool:
        return self.episodes == 0

    def __str__(self) -> str:
        how = "exact" if self.exact else f"sampled, ±{self.standard_error:.2g} over {self.episodes:,} episodes"
        cut = f"; {self.truncated:.0%} of episodes stop at the step limit" if self.truncated >= 0.005 else ""
        return f"{self.mean:.6g} ({how}{cut})"


@cache
def _learns_nothing(table: str) -> OwnAlgorithm:
    name = OwnAlgorithm("player")
    name.algorithm = Algorithm.read("player", Code("player.py", f"def learn({table}):\n    pass\n"), built_in=True)
    return name


def player(
    world: World, table: Array, seed: int, episodes: int, policy: Any = None, features: Features | None = None
) -> Learners:
    """An agent that plays a table's greedy policy, apart from any run, and learns nothing.

    If the table stands for a `policy` setting, its rows may be probabilities, and a function is asked afresh. With
    `features`, the table holds their weights.
    """
    if features or policy is None:
        return players(world, table[None], [seed], episodes, features)
    own = {"algorithm": _learns_nothing("V"), "episodes": episodes, "policy": policy}
    return Learners(world, GREEDY.model_copy(update=own), [seed + OTHER_STREAM], policy=np.array(table))


def players(world: World, tables: Array, seeds: Sequence[int], episodes: int, features: Features | None) -> Learners:
    """A greedy `player` for each table and its seed."""
    settings = GREEDY.model_copy(update={"algorithm": _learns_nothing("Q"), "episodes": episodes})
    return Learners(world, settings, [seed + OTHER_STREAM for seed in seeds], tables, features=features)


def play(agents: Learners, episodes: int, cancel: Event | None = None) -> Array:
    """Each player's `Evaluation`, as a row of COLUMNS numbers. If it is cancelled, they are NaN."""
    numbers = np.full((len(agents.seeds), COLUMNS), math.nan)
    numbers[:, EPISODES] = episodes
    steps = 0
    while playing := int((agents.cursors["episodes"] < episodes).sum()):  # in slices, so that Ctrl-C is heard
        if cancel and cancel.is_set():
            return numbers
        steps += SLICE_STEPS // playing
        agents.advance(steps, episodes)
    returns = np.ascontiguousarray(agents.log["total"][:, :episodes])
    lengths = agents.log["length"][:, :episodes]
    numbers[:, MEAN] = returns.mean(axis=1)
    numbers[:, LENGTH] = lengths.mean(axis=1)
    numbers[:, TRUNCATED] = (lengths >= agents.world.limit).mean(axis=1)
    if episodes > 1:
        numbers[:, STANDARD_ERROR] = returns.std(axis=1, ddof=1) / math.sqrt(episodes)
    return numbers


def sampled(
    world: World, table: Array, seed: int, episodes: int, policy: Any = None, features: Features | None = None
) -> Evaluation:
    """The policy's score over some episodes, played on a copy of the world."""
    agent = player(world.twin(), table, seed, episodes, policy, features)
    return Evaluation.of(play(agent, episodes)[0])


def evaluate(
    world: World,
    table: Array,
    seed: int,
    episodes: int,
    work: float = FULL_WORK,
    policy: Any = None,
    features: Features | None = None,
) -> Evaluation:
    """The exact score if the task has a model and that takes at most `work` transitions, and else a sampled one."""
    if world.model is not None:
        exact = ExactReturns(world.model, world.allowed, world.limit, work)
        table_or_chances = table if policy is None else world.chances(table)
        mean, length, cut = exact.of(table_or_chances[None], np.arange(1), greedy=policy is None)[0].tolist()
        if not math.isnan(mean):
            return Evaluation(mean, length, cut)
    return sampled(world, table, seed, episodes, policy, features=features)
