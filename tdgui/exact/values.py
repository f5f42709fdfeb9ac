"""Value iteration: discounted values with no step limit, and the best return within one.

At γ = 1 a loop that pays nothing keeps whatever value it is given, so the Bellman equation has many solutions, and
iterating from 0 can end on one that no policy earns. The right one is the first that is met from below. So the costs
are solved alone, which gives values that are too low, and the gains are then added.
"""

from collections.abc import Callable, Iterator
from threading import Event
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact import paths
from tdgui.exact.bellman import SETTLED, Transitions, sweep, transitions_of
from tdgui.exact.elimination import eliminated
from tdgui.worlds.model import Model

WORK = 2e10  # transitions to look at before giving up: about half a minute
ROUND_WORK = 1e7  # transitions, each way, between looks at whether to stop
SLOW = 5e7  # transitions after which elimination is tried
SWEEPS_BEFORE_ELIMINATION = 50  # at the least
LAP = 120  # sweeps: a multiple of the usual periods with which a task that never ends repeats itself
LEAP_SWEEPS = 12  # even, so that the values end in the array that they began in


class NotFinite(InputError):
    """At γ = 1, the total reward from `states` has no limit."""

    def __init__(self, states: Array, first_name: str = "") -> None:
        first_name = first_name or f"state {states.argmax()}"
        super().__init__(
            f"gamma = 1: the values are not finite, because from {first_name} rewards can or must be "
            "collected for ever. Use a gamma below 1.",
            "gamma",
        )
        self.states = states


class ActionValues(NamedTuple):
    q: Array  # NaN where there is no answer
    rounding: Array  # how far rounding may have moved each

    def best_among(self, offered: Array) -> Array:
        """The offered actions that no other is surely better than."""
        lower_bounds = np.nan_to_num(self.q - self.rounding, nan=-np.inf)
        best_lower_bound = np.where(offered, lower_bounds, -np.inf).max(axis=1, keepdims=True)
        best: Array = offered & ~(self.q + self.rounding < best_lower_bound)
        return best


def _refuse_any(not_finite: Array) -> None:
    if not_finite.any():
        raise NotFinite(not_finite)


def _rounds(model: Model, cancel: Event | None, most: int = 2**62) -> Iterator[int]:
    """How many sweeps to do next: few at first, and never so many that cancelling has to wait."""
    done = 0
    size = model.chance.size
    while done < most:
        if done * size > WORK or (cancel and cancel.is_set()):
            raise InputError("The exact values did not settle in reasonable time. Try a lower gamma or step limit.")
        affordable = int(ROUND_WORK / size) * 2  # even, since sweeps go to and fro
        times = min(max(2, min(done, affordable)), most - done)
        done += times
        yield times


class ValueIteration:
    """Solves for the best agent that must follow `policy` a `share` of the time.

    Share 0 gives Q*; ε with a uniform policy the ε-soft optimum; 1 the policy's own values.
    """

    def __init__(self, model: Model, gamma: float, policy: Array, share: float, cancel: Event | None) -> None:
        self.model = model
        self.gamma = gamma
        self.policy = policy
        self.share = share
        self.cancel = cancel
        self.rewards, self.onward, self.next_states, self.offsets = transitions_of(model)
        self.reward_sizes = model.total(model.chance * np.abs(model.reward))  # the rewards' size, before any cancel out
        self.taken = policy > 0
        self.values = np.zeros(len(policy))
        self.costs = np.zeros(len(policy))  # what each state would lose if nothing paid
        self.solved = np.zeros(len(policy), bool)
        self.sweeps = 0

    def solve(self, states: Array) -> None:
        """Solves these states. They must lead only to each other, and to states that are solved already."""
        losses = np.where(states, 0.0, -self.costs)
        if (self.rewards < 0).any():
            self._settle(np.minimum(self.rewards, 0), states, losses, lambda: self._cannot_stop_losing(losses))
        self.costs = -losses
        self.values[states] = losses[states]
        if (self.rewards > 0).any():
            self._settle(self.rewards, states, self.values, self._can_keep_gaining)
            if self.gamma == 1:
                _refuse_any(self._oscillating(states))
        self.solved |= states

    def solve_the_rest(self) -> None:
        """Solves every other state that has an answer."""
        rest = ~self.solved
        while rest.any():
            try:
                self.solve(rest)
                return
            except NotFinite as error:
                rest &= ~paths.leading_to(self.model, self.taken, error.states)
            except InputError:  # out of time
                return

    def action_values(self) -> ActionValues:
        q, rounding = self._backed_up()
        leads_to_unsolved = self.model.any((self.onward > 0) & ~self.solved[self.next_states])
        q[leads_to_unsolved | ~self.solved[:, None]] = np.nan
        return ActionValues(q, rounding)

    def _settle(self, rewards: Array, states: Array, values: Array, unbounded: Callable[[], Array]) -> None:
        """Sweeps `values` in place until they stop changing. At γ = 1, `unbounded` finds states that never will."""
        transitions = Transitions(rewards, self.onward, self.next_states, self.offsets)
        rows = np.flatnonzero(states)
        can_end = self.model.any(self.model.terminated)[states].any()
        if self.gamma < 1 and not self.solved.any() and not can_end:
            self._extrapolate(transitions, rows, values)
        done = 0
        tried_elimination = False
        next_look = 8  # looking for endless loops costs many sweeps, so it is done ever more rarely
        for times in _rounds(self.model, self.cancel):
            settled = sweep(transitions, rows, self.policy, self.share, self.gamma, values, values, self.costs, times)
            done += times
            self.sweeps += times
            if settled:
                return
            if self.gamma == 1 and done >= next_look:
                next_look *= 4
                _refuse_any(unbounded() & states)
            if not tried_elimination and done >= SWEEPS_BEFORE_ELIMINATION and done * len(self.next_states) > SLOW:
                tried_elimination = True
                self._eliminate(transitions, states, values)

    def _eliminate(self, transitions: Transitions, states: Array, values: Array) -> None:
        """Moves `values` close to the answer by policy iteration, if that is cheap on this task."""
        rows = np.flatnonzero(states)

        def improve(trial: Array) -> bool:
            sweep(transitions, rows, self.policy, self.share, self.gamma, trial, trial, self.costs, LEAP_SWEEPS)
            return not self._cancelled()

        found = eliminated(self.model, transitions, states, values, self.policy, self.share, self.gamma, improve)
        if found is not None:
            values[:] = found

    def _cancelled(self) -> bool:
        return bool(self.cancel and self.cancel.is_set())

    def _extrapolate(self, transitions: Transitions, rows: Array, values: Array) -> None:
        """Skips the long tail of a task that never ends, in which sweeps only raise every value alike.

        A rise that all states share will recur, discounted, in every later sweep, so its sum is added at once.
        """
        before = values.copy()
        spread = np.inf
        while not self._cancelled():
            sweep(transitions, rows, self.policy, self.share, self.gamma, values, before, self.costs, LEAP_SWEEPS)
            self.sweeps += LEAP_SWEEPS
            rise = (values - before)[rows]
            values[rows] += np.clip(0.0, rise.min(), rise.max()) * self.gamma / (1 - self.gamma)
            if not np.ptp(rise) < 0.8 * spread * self.gamma**LEAP_SWEEPS:  # it does no better than plain sweeps
                return
            spread = np.ptp(rise)

    def _backed_up(self) -> ActionValues:
        def expected(values: Array) -> Array:
            return self.gamma * self.model.total(self.onward * values[self.next_states])

        size = self.reward_sizes + expected(np.abs(self.values) + self.costs)
        roundings = self.sweeps + len(self.values)  # they add up over sweeps, and along a path
        return ActionValues(self.rewards + expected(self.values), SETTLED * roundings * size)

    def _cannot_stop_losing(self, losses: Array) -> Array:
        """The states with no way to an ending, or to a place where nothing more is lost."""
        losses_end = paths.ending(self.model, self.taken) | (losses == 0)
        return ~paths.leading_to(self.model, self.taken, losses_end)

    def _can_keep_gaining(self) -> Array:
        """The states from which the best actions never end the episode, and keep meeting values that still rise."""
        values = self._backed_up()
        best = self.taken if self.share else values.best_among(self.taken)
        least = values.q - values.rounding
        highest = np.where(self.taken, least, -np.inf).max(axis=1)
        rising = (1 - self.share) * highest + self.share * (self.policy * least).sum(axis=1) > self.values
        at_rest = ~paths.leading_to(self.model, best, rising)
        return ~paths.leading_to(self.model, best, at_rest | paths.ending(self.model, best))

    def _oscillating(self, states: Array) -> Array:
        """The states whose total has no limit, as the best actions go round a loop whose gains and costs cancel."""
        values = self._backed_up()
        best = values.best_among(self.taken)
        losing: Array = states & (best & (values.q + values.rounding < 0)).any(axis=1)
        if self.share or not losing.any():  # an agent that cannot choose does not stay on such a loop
            return np.zeros_like(states)
        return losing & paths.looping(self.model, best)


def best_return(model: Model, limit: int, offered: Array, cancel: Event | None = None) -> float:
    """The most that any policy can expect within `limit` steps, undiscounted."""
    transitions = transitions_of(model)
    states = np.flatnonzero(model.reachable)
    values = np.zeros(len(offered))
    no_costs = np.zeros(len(offered))

    def swept(values: Array, times: int) -> tuple[Array, bool]:
        pair = values.copy(), values.copy()
        settled = sweep(transitions, states, offered, 0.0, 1.0, *pair, no_costs, times)
        return pair[times % 2], settled

    left = limit - (model.opening_bonus is not None)  # the first step is then added below
    for times in _rounds(model, cancel, left):
        values, settled = swept(values, times)
        left -= times
        if settled:
            break
        if model.continuing and left:
            # Once a lap adds the same to every state, so does each later lap.
            lap = LAP if times > LAP and left > 100 * times else 1
            before, _ = swept(values, left % lap)
            growth = (swept(before, lap)[0] - before)[states]
            if np.ptp(growth) <= 1e-12 * np.abs(before).max():
                return float(model.start @ before + left // lap * growth.mean())
    if model.opening_bonus is not None:
        ahead = model.total(transitions.onward * values[transitions.next_states])
        q = model.opening_bonus + transitions.rewards + ahead
        values = np.where(offered > 0, q, -np.inf).max(axis=1)
    return float(model.start @ values)
