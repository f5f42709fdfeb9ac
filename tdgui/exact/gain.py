"""The gain, which is the reward per step in the long run, and the differential values that go with it.

They come from policy iteration, in the form that allows a policy to have several closed sets of states (Howard's).
There is no step limit. An episode that ends leads to the next one's start, through an extra state that takes no step.
"""

from threading import Event
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.bellman import sweep, transitions_of
from tdgui.worlds.model import Model

MOST_IMPROVEMENTS = 2000
ROUNDING = 1e-10  # values that differ by less than this share of the largest are tied
SMALL_SYSTEM = 2000  # states
GUESSING_SWEEPS = 100


class LongRun(NamedTuple):
    gain: float  # from the start
    gains: Array  # from each state
    q: Array
    v: Array  # its mean over the long run is 0
    optimal: Array


def long_run(model: Model, policy: Array, share: float, cancel: Event | None = None) -> LongRun:
    """The gain and values of the best agent that must follow `policy` a `share` of the time, as in `ValueIteration`."""
    next_states = np.where(model.terminated, len(policy), model.next)
    rewards = model.total(model.chance * model.reward)
    chosen = policy.copy() if share == 1 or len(policy) <= SMALL_SYSTEM else _good_guess(model, policy, share)
    solve = _Solver()
    for _ in range(MOST_IMPROVEMENTS):
        followed = (1 - share) * chosen + share * policy
        chain = _Chain(model, next_states, followed, solve)
        gains, v = chain.evaluate((followed * rewards).sum(axis=1))
        q = rewards - gains[:-1, None] + model.total(model.chance * v[next_states])
        best_by_gain = _best(model.total(model.chance * gains[next_states]), policy > 0)
        best = _best(q, best_by_gain)
        improvable = ((chosen > 0) & ~best).any(axis=1)
        if share == 1 or not improvable.any():
            means, _ = chain.evaluate(v[:-1])
            v = v - means
            q = rewards - gains[:-1, None] + model.total(model.chance * v[next_states])
            return LongRun(float(gains[-1]), gains[:-1], q, v[:-1], best)
        chosen[improvable] = np.arange(policy.shape[1]) == best[improvable].argmax(axis=1, keepdims=True)
        if cancel and cancel.is_set():
            break
    raise InputError("The exact gain did not settle in reasonable time.")


def _good_guess(model: Model, policy: Array, share: float) -> Array:
    """A first policy: the greedy one after some sweeps. On a large task they cost less than the rounds they save."""
    transitions = transitions_of(model)
    rewards, onward, next_states, _ = transitions
    values, spare, no_costs = np.zeros((3, len(policy)))
    sweep(transitions, np.arange(len(policy)), policy, share, 1.0, values, spare, no_costs, GUESSING_SWEEPS)
    best = _best(rewards + model.total(onward * values[next_states]), policy > 0)
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def _best(values: Array, among: Array) -> Array:
    highest = np.where(among, values, -np.inf).max(axis=1, keepdims=True)
    return np.asarray(among & (values >= highest - ROUNDING * np.abs(values).max()))


class _Chain:
    """A policy's Markov chain. In `next_states`, an outcome that ends leads to the extra state, which comes last."""

    def __init__(self, model: Model, next_states: Array, policy: Array, solve: "_Solver") -> None:
        self.solve = solve
        states = len(policy)
        chances = np.append(model.chance * policy.ravel()[model.pair], model.start)
        tails = np.append(model.state, np.full(states, states))
        heads = np.append(next_states, np.arange(states))
        possible = chances > 0
        tails = tails[possible]
        heads = heads[possible]
        self.moves: Any = sparse.csr_array((chances[possible], (tails, heads)), shape=(states + 1, states + 1))
        self.duration = np.append(np.ones(states), 0)
        _, self.component = csgraph.connected_components(self.moves, connection="strong")
        exits = tails[self.component[tails] != self.component[heads]]
        can_be_left = np.isin(self.component, self.component[exits])
        self.recurrent = np.flatnonzero(~can_be_left)
        self.transient = np.flatnonzero(can_be_left)

    def evaluate(self, rewards: Array) -> tuple[Array, Array]:
        """Each state's gain g and value v, such that g = P g and v = r − g + P v."""
        rewards = np.append(rewards, 0)
        gains, v = np.zeros((2, len(rewards)))

        # The first state of each closed set is given the value 0, and the set's gain takes its place as an unknown.
        states = self.recurrent
        _, firsts, which = np.unique(self.component[states], return_index=True, return_inverse=True)
        places = np.arange(len(states))
        has_a_value = (places != firsts[which]).astype(float)
        costs_of_time = sparse.csr_array((self.duration[states], (places, firsts[which])), shape=(len(states),) * 2)
        unknowns = self.solve(self._system(states).multiply(has_a_value) + costs_of_time, rewards[states])
        gains[states] = unknowns[firsts[which]]
        v[states] = unknowns * has_a_value

        states = self.transient
        if len(states):
            system = self._system(states)
            onward = self.moves[states]
            gains[states] = gains[self.recurrent[0]] if len(firsts) == 1 else self.solve(system, onward @ gains)
            v[states] = self.solve(system, (rewards - gains * self.duration)[states] + onward @ v)
        return gains, v

    def _system(self, states: Array) -> Any:
        return sparse.eye_array(len(states)) - self.moves[states][:, states]


class _Solver:
    """Solves linear systems: by iteration if they are large, and by elimination if they are small or that fails.

    Elimination would fill memory on a large task whose states mix quickly, which is where iteration does best.
    """

    def __init__(self) -> None:
        self.mixes_quickly = True  # until iteration has failed once

    def __call__(self, system: Any, right: Array) -> Array:
        if self.mixes_quickly and len(right) > SMALL_SYSTEM:
            guess, _ = linalg.bicgstab(system, right, rtol=1e-14, maxiter=200)  # far cheaper, but it can break down
            if not np.abs(system @ guess - right).max() <= np.abs(right).max():
                guess = np.zeros(len(right))
            answer, failed = linalg.gmres(system, right, guess, rtol=1e-13, restart=60, maxiter=5)
            if not failed:
                return np.asarray(answer)
            self.mixes_quickly = False
        return np.asarray(linalg.spsolve(sparse.csc_array(system), right))
