"""The exact return of a policy: carry the chance of being in each state forward, a step at a time."""

import math
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array, inline, kernel
from tdgui.worlds.model import Model

NEGLIGIBLE = 1e-18  # a chance that is dropped
LARGEST_FADE = 0.9  # laps are skipped if each keeps all of the chance, or less than this. Between, rounding would grow.
NONE = -1
RETURN, LENGTH, TRUNCATED = range(3)  # the columns of a result


class ModelArrays(NamedTuple):
    """The arrays of a `Model`. `allowed` and `opening_bonus` are empty where it has none."""

    offsets: Array
    chance: Array
    next: Array
    reward: Array
    terminated: Array
    start: Array
    start_states: Array
    allowed: Array
    opening_bonus: Array


class Solved(NamedTuple):
    """Each run's last policy, in the states that it reaches."""

    counts: Array  # of those states
    states: Array  # in the order of their places in its chain
    chances: Array  # by place and action
    results: Array


class Chain(NamedTuple):
    """What one policy makes of a task: a Markov chain with a place for each state that it reaches."""

    places: Array  # by state; NONE between uses
    rewards: Array  # the mean of each place's next step
    sizes: Array  # each place's transitions in the task, by which work is counted
    offsets: Array  # where each place's moves begin
    targets: Array  # by move
    chances: Array  # by move
    latest_moves: Array  # the last move found to each place


class ExactReturns:
    """Scores some runs' policies. A policy is solved again only if it has changed in a state that it reaches."""

    def __init__(self, model: Model, allowed: Array | None, limit: int, work: float, runs: int = 1) -> None:
        states, actions = model.shape
        self.model = model
        self._limit = limit
        self._work = work
        self._task = ModelArrays(
            model.offsets,
            model.chance,
            model.next,
            model.reward,
            model.terminated,
            model.start,
            start_states=np.flatnonzero(model.start > 0),
            allowed=np.ones((0, 0), bool) if allowed is None else np.ascontiguousarray(allowed),
            opening_bonus=np.zeros((0, 0)) if model.opening_bonus is None else model.opening_bonus,
        )
        self._solved = Solved(
            counts=np.zeros(runs, "i8"),
            states=np.zeros((runs, states), "u4"),
            chances=np.zeros((runs, states, actions)),
            results=np.zeros((runs, 3)),
        )
        self._chain = Chain(
            places=np.full(states, NONE),
            rewards=np.zeros(states),
            sizes=np.zeros(states, "i8"),
            offsets=np.zeros(states + 1, "u8"),
            targets=np.zeros(model.chance.size, "u4"),
            chances=np.zeros(model.chance.size),
            latest_moves=np.zeros(states, "i8"),
        )
        self._scratch = np.zeros(actions), np.zeros((3, states)), np.zeros((2, states + 1), "u4")

    def of(self, tables: Array, runs: Array, greedy: bool = True) -> Array:
        """For each of `runs`: its return within the limit, its mean length, and its chance of being cut off.

        `tables` has one for every run, of values or, unless `greedy`, of probabilities. A policy that needs more than
        `work` transitions gets NaN.
        """
        tables = np.require(tables, float, ["C", "W"])
        _solve(self._task, tables, runs, greedy, self._limit, self._work, self._solved, self._chain, *self._scratch)
        return np.asarray(self._solved.results[runs])


@kernel
def _solve(
    task: ModelArrays,
    tables: Array,
    runs: Array,
    greedy: bool,
    limit: int,
    work: float,
    solved: Solved,
    chain: Chain,
    row: Array,
    distributions: Array,
    place_lists: Array,
) -> None:
    for run in runs:
        table = tables[run]
        states = solved.states[run]
        chances = solved.chances[run]
        is_same = solved.counts[run] > 0
        for place in range(solved.counts[run]):
            _chances_in(task, table, states[place], greedy, row)
            for a in range(len(row)):
                is_same &= row[a] == chances[place, a]
            if not is_same:
                break
        if is_same:
            continue

        count = _build_chain(task, table, greedy, states, chances, chain)
        solved.counts[run] = count
        results = solved.results[run]
        _propagate(task, chain, count, limit, work, distributions, place_lists, results)
        if task.opening_bonus.size:
            for place in range(len(task.start_states)):
                state = states[place]
                for a in range(len(row)):
                    results[RETURN] += task.start[state] * chances[place, a] * task.opening_bonus[state, a]


@inline
def _chances_in(task: ModelArrays, table: Array, state: int, greedy: bool, chances: Array) -> None:
    """Fills `chances` with the policy in a state. Ties share equally, and a NaN value makes every chance NaN."""
    best = -math.inf
    for a in range(len(chances)):
        is_masked = greedy and task.allowed.size > 0 and not task.allowed[state, a]
        chances[a] = -math.inf if is_masked else table[state, a]
        best = np.maximum(best, chances[a])
    if not greedy:
        return
    ties = 0.0
    for a in range(len(chances)):
        ties += chances[a] == best
    share = 1 / ties
    for a in range(len(chances)):
        chances[a] = (chances[a] == best) * share


@inline
def _build_chain(task: ModelArrays, table: Array, greedy: bool, states: Array, chances: Array, chain: Chain) -> int:
    """Fills in the chain, breadth first from the starts. Returns its number of places."""
    actions = table.shape[1]
    count = 0
    for state in task.start_states:
        chain.places[state] = count
        chain.latest_moves[count] = NONE
        states[count] = state
        count += 1

    moves = 0
    place = 0
    while place < count:
        state = states[place]
        _chances_in(task, table, state, greedy, chances[place])
        first_move = moves
        reward = 0.0
        for a in range(actions):
            if chances[place, a] <= 0:
                continue
            for k in range(task.offsets[state * actions + a], task.offsets[state * actions + a + 1]):
                chance = chances[place, a] * task.chance[k]
                reward += chance * task.reward[k]
                if task.terminated[k]:
                    continue
                if chain.places[task.next[k]] == NONE:
                    chain.places[task.next[k]] = count
                    chain.latest_moves[count] = NONE
                    states[count] = task.next[k]
                    count += 1
                target = chain.places[task.next[k]]
                if chain.latest_moves[target] < first_move:  # outcomes that lead to one state share a move
                    chain.latest_moves[target] = moves
                    chain.targets[moves] = target
                    chain.chances[moves] = 0.0
                    moves += 1
                chain.chances[chain.latest_moves[target]] += chance
        chain.rewards[place] = reward
        chain.sizes[place] = task.offsets[(state + 1) * actions] - task.offsets[state * actions]
        place += 1
        chain.offsets[place] = moves

    for state in states[:count]:
        chain.places[state] = NONE
    return count


@inline
def _propagate(
    task: ModelArrays,
    chain: Chain,
    places: int,
    limit: int,
    work: float,
    distributions: Array,
    place_lists: Array,
    results: Array,
) -> None:
    """Carries each place's chance forward to the step limit, and writes the return, length and truncated share.

    `here` and `ahead` hold the chances at this step and the next. `occupied` and `reached` list the places that have
    any. Names with `noted` are from an earlier step, which is compared with this one to find a cycle.
    """
    here = distributions[0]
    ahead = distributions[1]
    noted = distributions[2]
    occupied = place_lists[0]
    reached = place_lists[1]
    for place in range(places):
        here[place] = 0.0
        ahead[place] = 0.0
    count = len(task.start_states)
    for place in range(count):
        here[place] = task.start[task.start_states[place]]
        occupied[place] = place

    t = 0
    spent = 0  # transitions of work
    total = 0.0
    length = 0.0
    noted_t = 0
    noted_spent = 0
    noted_total = 0.0
    noted_length = 0.0
    noted_count = NONE
    while t < limit and count and spent < work:
        found = 0
        for s in occupied[:count]:
            present = here[s]
            here[s] = 0.0
            length += present
            total += present * chain.rewards[s]
            spent += chain.sizes[s]
            for move in range(chain.offsets[s], chain.offsets[s + np.uint32(1)]):
                mass = present * chain.chances[move]
                if mass > NEGLIGIBLE:
                    target = chain.targets[move]
                    reached[np.uint64(found)] = target  # kept only if it is new: a branch here is hard to predict
                    found += ahead[target] == 0
                    ahead[target] += mass
        here, ahead = ahead, here
        occupied, reached = reached, occupied
        count = found
        t += 1

        # Skip whole laps of a cycle, found by Brent's method. A policy that loops comes back to the same chances, and
        # one that may end on the way comes back to the same ones scaled down.
        kept = _share_kept(here, noted, occupied[:count]) if count == noted_count else 0.0
        lap = t - noted_t
        laps = (limit - t) // lap
        if 0 < kept < 1:  # fading laps count as work, so that the same policies are sampled with or without a skip
            until_negligible = math.log(NEGLIGIBLE) / math.log(kept)
            if spent + (min(laps, until_negligible) + 1) * (spent - noted_spent) >= work:
                kept = 0.0
        if kept:
            left = kept ** float(laps)
            times = laps if kept == 1 else kept * (1 - left) / (1 - kept)
            total += times * (total - noted_total)
            length += times * (length - noted_length)
            for s in occupied[:count]:
                here[s] = here[s] * left if left > NEGLIGIBLE else 0.0
            t += laps * lap
            noted_count = NONE
        elif t >= 2 * noted_t + 8:
            for place in range(places):
                noted[place] = here[place]
            noted_t = t
            noted_spent = spent
            noted_count = count
            noted_total = total
            noted_length = length

    results[RETURN] = total if t == limit or not count else math.nan
    results[LENGTH] = length
    results[TRUNCATED] = 0.0
    for s in occupied[:count]:
        results[TRUNCATED] += here[s]


@inline
def _share_kept(here: Array, noted: Array, places: Array) -> float:
    """The one factor by which every chance has changed since it was noted, or 0 if there is none to rely on."""
    if len(places) == 0:
        return 0.0
    kept: float = here[places[0]] / noted[places[0]]
    tolerance = 1e-13
    if not kept < LARGEST_FADE:
        kept = 1.0
        tolerance = 1e-14
    for place in places:
        if not abs(here[place] - kept * noted[place]) <= tolerance * here[place]:
            return 0.0
    return kept
