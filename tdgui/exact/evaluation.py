"""How good a table's greedy policy is: exactly where a model allows, else by playing it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import Event
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.returns import policy_returns
from tdgui.features.features import Features
from tdgui.functions.code import Code
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.learners import Learners
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm
from tdgui.worlds.world import World

THOROUGH, BRISK = 2e9, 2e7  # transitions that an exact answer may take before sampling stands in
PLAYER = Settings(epsilon=0.0)
OTHER_STREAM = 2**62  # added to a run's seed, so that evaluation meets other luck than training did


@dataclass(frozen=True)
class Evaluation:
    mean: float  # the undiscounted return within the step limit
    length: float
    truncated: float  # the share of episodes that the step limit cut off
    episodes: int = 0  # how many were played; 0 when the answer is exact
    standard_error: float = 0.0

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
    if features:
        settings = PLAYER.model_copy(update={"algorithm": _learns_nothing("Q"), "episodes": episodes})
        return Learners(world, settings, [seed + OTHER_STREAM], table, features=features)
    own = {"algorithm": _learns_nothing("V"), "episodes": episodes, "policy": policy}
    return Learners(world, PLAYER.model_copy(update=own), [seed + OTHER_STREAM], policy=np.array(table))


def sampled(
    world: World,
    table: Array,
    seed: int,
    episodes: int,
    policy: Any = None,
    cancel: Event | None = None,
    features: Features | None = None,
) -> Evaluation:
    agent = player(world.twin(), table, seed, episodes, policy, features)
    while agent.now.episodes < episodes:  # in slices, so that Ctrl-C is heard
        if cancel and cancel.is_set():
            return Evaluation(math.nan, math.nan, math.nan, episodes)
        agent.advance(int(agent.now.steps) + 2**20, episodes)
    returns, lengths = agent.log[0, :episodes]["total"], agent.log[0, :episodes]["length"]
    error = float(returns.std(ddof=1)) / math.sqrt(episodes) if episodes > 1 else math.nan
    return Evaluation(
        float(returns.mean()), float(lengths.mean()), float(np.mean(lengths >= world.limit)), episodes, error
    )


def evaluate(
    world: World,
    table: Array,
    seed: int,
    episodes: int,
    work: float = THOROUGH,
    policy: Any = None,
    features: Features | None = None,
) -> Evaluation:
    if world.model is not None:
        chances = world.greedy(table) if policy is None else world.chances(table)
        mean, length, cut = policy_returns(world.model, chances[None], world.limit, work)[0].tolist()
        if not math.isnan(mean):
            return Evaluation(mean, length, cut)
    return sampled(world, table, seed, episodes, policy, features=features)


def greedy_returns(
    world: World,
    tables: Array,
    seeds: Sequence[int],
    episodes: int,
    cancel: Event | None = None,
    features: Features | None = None,
) -> Array:
    """`evaluate(...).mean` for a whole batch."""
    means = np.full(len(tables), np.nan)
    if world.model is not None:
        means = policy_returns(world.model, world.greedy(tables), world.limit, BRISK)[:, 0]
    for i in np.flatnonzero(np.isnan(means)).tolist():
        means[i] = sampled(world, tables[i], seeds[i], episodes, cancel=cancel, features=features).mean
    return means
