"""The answer that a learner is heading for, and how far a table is from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.displayed import Displayed
from tdgui.errors import bad_setting
from tdgui.exact import paths
from tdgui.exact.fits import Fit, best_weights, td_weights
from tdgui.exact.gain import long_run
from tdgui.exact.greedy import greedy_actions
from tdgui.exact.visits import share_of_visits
from tdgui.features.features import Features
from tdgui.worlds.model import Model
from tdgui.worlds.world import World


@dataclass(frozen=True, eq=False)
class Solution(Displayed):
    """A task's true values, with ways to measure a table against them. `solving.solution` makes one."""

    q: Array  # discounted, with no step limit; −inf for an action that its state lacks
    v: Array
    best_return: float  # undiscounted, within the step limit
    name: str  # what `q` is
    world: World
    gamma: float
    reachable: Array  # the states in which an agent can come to act; in prediction, by following the policy
    optimal: Array  # which actions are as good as their state's best, to within rounding
    too_far: Array  # the states whose actions cannot be ranked, because discounting leaves less than a float can hold
    predicted: bool = False  # whether learners estimate `v`, as one column
    unmeasured: str = ""  # why a learner's values cannot be held against these; its errors are then NaN
    differential: bool = False  # whether the values are relative to the gain, so that a learner's may be shifted
    epsilon: float = 0.0  # the exploration that the values allow for
    policy: Array | None = None  # the probabilities of the fixed policy, if they are its values
    tried: Array | None = None  # the pairs that a learner of a fixed policy's Q comes to try
    bonus: Array | float = 0.0  # the part of `v` that is paid only on opening an episode, which no backup sees
    later: tuple["Solution", ...] = ()  # in a study of a map that changes, those of the later maps
    features: Features | None = None  # the learner's
    behaviour: Array | None = None  # the probabilities that the learner acts by, if they are not those of `followed`

    @property
    def goes_on(self) -> bool:
        """Whether the gain is a fair measure: the task never ends, or the learner treats it so."""
        return self.differential or self.world.continuing

    @cached_property
    def gain(self) -> float:
        """The reward per step in the long run: the best, the ε-soft best, or the fixed policy's."""
        return self._find_gain(None)

    def work_out_gain(self, cancel: Event) -> None:
        """Finds `gain` ahead of its use. On a large task the best gain takes many rounds, which `cancel` can stop."""
        vars(self)["gain"] = self._find_gain(cancel)

    def _find_gain(self, cancel: Event | None) -> float:
        return self.best_gain(self.epsilon, cancel) if self.policy is None else self.gain_of(self.policy)

    def best_gain(self, epsilon: float = 0.0, cancel: Event | None = None) -> float:
        """The most reward per step for an agent that acts at random with chance `epsilon`."""
        if not 0 <= epsilon <= 1:
            raise bad_setting("epsilon", epsilon, "it should be from 0 to 1.")
        return long_run(model_of(self.world), self.world.uniform_policy, epsilon, cancel).gain

    def gain_of(self, table: Array) -> float:
        """The reward per step of a table of probabilities, or of any other table's greedy policy."""
        if np.shape(table) != self.world.shape:
            raise bad_setting("table", np.shape(table), f"this task needs the shape {self.world.shape}.")
        return long_run(model_of(self.world), self.world.chances(np.asarray(table, float)), 1.0).gain

    def in_force(self, steps: Array, measure: Callable[["Solution"], Array]) -> Array:
        """Measures each of several moments by the solution of the map that is in force after so many `steps`."""
        found = measure(self)
        for later in self.later:
            found = np.where(steps >= later.world.since, measure(later), found)
        return found

    def errors(self, tables: Array) -> Array:
        """Each state's mean squared error, for a table or a stack of them. NaN where it cannot be reached."""
        gaps = tables - self._true
        counted = self._counted
        if self.differential:
            gaps = gaps - gaps.mean(axis=(-2, -1), where=counted & self.reachable[:, None], keepdims=True)
        squares = gaps**2
        errors: Array = np.where(self.reachable & (not self.unmeasured), squares.mean(axis=-1, where=counted), np.nan)
        return errors

    @cached_property
    def _counted(self) -> Array:
        """The values that each state's error is the mean of."""
        if self.tried is not None:
            return self.tried | ~self.reachable[:, None]
        return np.ones(self._true.shape, bool) if self.world.allowed is None or self.predicted else self.world.allowed

    @cached_property
    def _even_shares(self) -> tuple[Array, Array, Array]:
        """The cells that count in `rms_error`, their true values, and their shares. Each state weighs the same."""
        counted = self._counted & self.reachable[:, None]
        cells = np.flatnonzero(counted)
        in_its_state = counted.sum(axis=1)[cells // counted.shape[1]]
        return cells, self._true.take(cells), 1 / (in_its_state * self.reachable.sum())

    def rms_error(self, tables: Array) -> Array:
        cells, true, shares = self._even_shares
        gaps = np.reshape(tables, (*np.shape(tables)[:-2], -1)).take(cells, axis=-1) - true
        if self.differential:
            gaps -= gaps.mean(axis=-1, keepdims=True)
        gaps *= gaps
        gaps *= shares
        is_measured = len(cells) and not self.unmeasured
        error: Array = np.sqrt(gaps.sum(axis=-1)) * (1 if is_measured else np.nan)
        return error

    @property
    def _true(self) -> Array:
        """The values in the shape in which they are learned."""
        return self.v[:, None] if self.predicted else self.q

    def soft_optimum(self, epsilon: float) -> Array:
        """The probabilities of taking an optimal action, or with chance `epsilon` any."""
        greedy = self.world.greedy(self.optimal.astype(float))
        return (1 - epsilon) * greedy + epsilon * self.world.uniform_policy

    @property
    def followed(self) -> Array:
        """The probabilities of the policy that has these values."""
        return self.soft_optimum(self.epsilon) if self.policy is None else self.policy

    @cached_property
    def _importance(self) -> Array:
        """The share of the visits that each learned value gets."""
        acted_by = self.followed if self.behaviour is None else self.behaviour
        shares = share_of_visits(self.world, model_of(self.world), acted_by, self.predicted)
        return shares.sum(axis=1, keepdims=True) if self.predicted else shares

    @property
    def visits(self) -> Array:
        """μ: the share of its steps that the learner takes in each state, once its policy has settled."""
        return np.asarray(self._importance.sum(axis=1))

    def weighted_error(self, tables: Array) -> Array:
        """The RMS error in which each value counts by its visits. It is the book's √VE."""
        counted = (self._importance > 0) & np.isfinite(self._true)
        importance = self._importance[counted] / self._importance[counted].sum()
        gaps = tables[..., counted] - self._true[counted]
        if self.differential:
            gaps -= (gaps @ importance)[..., None]
        return np.asarray(np.sqrt(gaps**2 @ importance) * (np.nan if self.unmeasured else 1))

    @cached_property
    def best_fit(self) -> Fit | None:
        """The weights with the least weighted error, which gradient Monte Carlo heads for. None on a table."""
        if self.features is None:
            return None
        importance = np.where(np.isfinite(self._true), self._importance, 0)
        return self._fit(self.features, best_weights(self.features, self._true, importance))

    @cached_property
    def td_fixed_point(self) -> Fit | None:
        """The weights at which the expected update of one-step TD, about `followed`, is zero. None on a table."""
        if self.features is None:
            return None
        model = model_of(self.world)
        weights = td_weights(self.features, model, self.followed, self.gamma, self._importance, self.differential)
        return self._fit(self.features, weights)

    def _fit(self, features: Features, weights: Array) -> Fit:
        q = features.by_row(weights)
        v = (q if self.predicted else self.world.offered(q)).max(axis=1)
        return Fit(weights, q, v, float(self.weighted_error(q)), float(self.rms_error(q)))

    @property
    def v_name(self) -> str:
        return "true V" if self.predicted else "V*"

    def value_error(self, values: Array) -> float:
        """The RMS error of state values, over the states that can be reached."""
        return float(np.sqrt(np.mean((values - self.v)[self.reachable] ** 2)))

    def wrong(self, tables: Array) -> Array:
        """The reachable states in which the greedy policy may take an action that is not optimal, or stalls."""
        taken = greedy_actions(self.world, tables)
        mistakes = np.expand_dims(self._mistakes, tuple(range(1, taken.ndim - 1)))
        wrong = np.asarray((taken & mistakes).any(axis=0))
        if self._can_stall:
            wrong |= self._stalled(np.moveaxis(taken, 0, -1), wrong)
        wrong &= self.reachable
        return wrong

    @cached_property
    def _mistakes(self) -> Array:
        """Which actions are not optimal, as (actions, states)."""
        return np.ascontiguousarray(~self.optimal.T)

    @cached_property
    def _can_stall(self) -> bool:
        """Whether optimal actions can loop for ever and never collect a reward. At γ = 1 a delay costs nothing."""
        if self.gamma < 1 or self.differential:
            return False
        loops = paths.looping(model_of(self.world), self.optimal & self.reachable[:, None])
        return bool((self.v[loops] > 0).any())

    def _stalled(self, taken: Array, mistaken: Array) -> Array:
        """The states from which a policy only goes round by optimal actions, with something left to gain."""
        model = model_of(self.world)
        endless = ~paths.leading_to(model, taken, paths.ending(model, taken) | mistaken)
        nothing_to_gain = ~paths.leading_to(model, taken, self.v > 0)
        return endless & ~paths.leading_to(model, taken, nothing_to_gain)


def model_of(world: World) -> Model:
    if world.model is None:
        raise bad_setting("env", world.name, "this task has no complete model, so it cannot be solved exactly.")
    return world.model
