"""One step, as it is explained."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.displayed import DisplayedStep
from tdgui.functions.recording import Executed
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.program import Program
from tdgui.settings import Settings
from tdgui.worlds.world import World


class Paused(NamedTuple):
    """A copy of a run as it was just before it learned from a step."""

    program: Program
    arrays: Arrays


class Terms(NamedTuple):
    """A value as the sum of its weights: Σ weights × values."""

    indices: Array  # of the active features
    values: Array  # x
    weights: Array  # (active features, actions), before the step


@dataclass(frozen=True)
class Step(DisplayedStep):
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int | None  # A′, for an algorithm that chooses it before updating
    terminated: bool
    truncated: bool
    # The step's first update. None while a method waits for more rewards.
    target: float | None
    td_error: float | None
    alpha: float | None = field(repr=False)
    before: float | None = field(repr=False)
    after: float | None = field(repr=False)
    table: str | None = field(repr=False)  # the name of the table that it changed
    cell: tuple[int, ...] | None = field(repr=False)  # the state there, and the action if it has actions
    targets: dict[str, float] = field(repr=False)  # those of the three one-step rules, for this transition
    sampled_action: int = field(repr=False)  # the A′ in SARSA's entry there
    t: int = field(repr=False)  # steps before this one in its episode
    exploration: float = field(repr=False)  # the ε, temperature or c with which A was chosen
    by_hand: bool = field(repr=False)
    rho: float = field(repr=False)  # π(A|S) / b(A|S)
    target_probabilities: Array | None = field(repr=False, compare=False)  # π(·|S), where another policy acts
    values: Array = field(repr=False, compare=False)  # S's row when A was chosen
    probabilities: Array = field(repr=False, compare=False)  # NaN if an algorithm's own `choose` does not say
    next_values: Array = field(repr=False, compare=False)
    next_probabilities: Array = field(repr=False, compare=False)
    moves: Array = field(repr=False, compare=False)  # state (or feature), action, before, after, trace
    path: Array = field(repr=False, compare=False)  # (state, action) for the episode's latest steps
    statements: list[Executed] = field(repr=False, compare=False)  # the algorithm's own, as they ran
    update: Executed | None = field(repr=False, compare=False)  # the one that made the first update
    lines: frozenset[int] = field(repr=False, compare=False)  # of the algorithm's source that ran
    settings: Settings = field(repr=False, compare=False)  # in force at this step
    world: World = field(repr=False, compare=False)
    paused: Paused | None = field(default=None, repr=False, compare=False)  # for its expected update
    exploring_start: bool = field(default=False, repr=False)  # whether A came with the start, at random
    # With features.
    terms: Terms | None = field(default=None, repr=False, compare=False)  # of `cell`'s state, or else of S
    next_terms: Terms | None = field(default=None, repr=False, compare=False)
    # For each statement that steps along an x whose length is not 1: how many times further its own value moves.
    gains: dict[Executed, float] = field(default_factory=dict, repr=False, compare=False)
    trail: Array | None = field(default=None, repr=False, compare=False)  # continuous: `path`'s observations, and S′'s
    observation: Array | None = field(default=None, repr=False, compare=False)  # that of `terms`, if `trail` has it

    @property
    def explored(self) -> bool:
        """Whether a better-looking action was on offer."""
        return bool(self.values[self.action] < np.max(self.values))
