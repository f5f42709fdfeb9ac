"""How actions are chosen. A row of `values` has −inf for each action that a mask rules out."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array, inline
from tdgui.compiled.random import SPAN, below

ANY = float(np.finfo(float).min)  # every action on offer is worth at least this


@inline
def highest(values: Array) -> Any:
    best = values[0]
    for a in range(1, len(values)):
        best = values[a] if values[a] > best else best
    return best


@inline
def count_from(values: Array, floor: float) -> int:
    count = 0
    for a in range(len(values)):
        count += values[a] >= floor
    return count


@inline
def pick(values: Array, floor: float, u: int) -> int:
    """One of the actions worth at least `floor`, each as likely as the others."""
    nth = below(u, count_from(values, floor))
    action = passed = 0
    for a in range(len(values) - 1):
        passed += values[a] >= floor
        action += passed <= nth
    return action


@inline
def greedy(values: Array, u: int) -> int:
    """The best action, with ties broken uniformly."""
    action, best = 0, values[0]
    for a in range(1, len(values)):
        action, best = (a, values[a]) if values[a] > best else (action, best)
    return action if count_from(values, best) == 1 else pick(values, best, u)


@inline
def epsilon_greedy(values: Array, visits: Array, epsilon: float, chances: Array) -> None:
    best = highest(values)
    explore, exploit = epsilon / count_from(values, ANY), (1 - epsilon) / count_from(values, best)
    for a in range(len(values)):
        chances[a] = explore * (values[a] >= ANY) + exploit * (values[a] >= best)


@inline
def softmax(values: Array, visits: Array, temperature: float, chances: Array) -> None:
    best, total = highest(values), 0.0
    for a in range(len(values)):
        chances[a] = 1.0 if values[a] == best else math.exp((values[a] - best) / temperature)
        total += chances[a]
    for a in range(len(values)):
        chances[a] /= total


@inline
def ucb(values: Array, visits: Array, c: float, chances: Array) -> None:
    """Greedy in Q(s,a) + c·√(ln N(s) / N(s,a)), with untried actions first."""
    log_visits = math.log(max(total_of(visits), 1))
    for a in range(len(values)):
        bonus = c * math.sqrt(log_visits / visits[a]) if visits[a] else math.inf
        chances[a] = values[a] + bonus if values[a] >= ANY else -math.inf
    epsilon_greedy(chances, visits, 0.0, chances)


@inline
def total_of(visits: Array) -> int:
    total = 0
    for a in range(len(visits)):
        total += visits[a]
    return total


@inline
def sample(chances: Array, u: int) -> int:
    left, action = u / SPAN, 0
    for a in range(len(chances)):
        action = a if left >= 0 and chances[a] > 0 else action
        left -= chances[a]
    return action


class Exploration(NamedTuple):
    probabilities: Callable[..., None]  # (values, visits, level, chances): fills in `chances`
    choose: Callable[..., int]  # the same arguments and two draws


@inline
def choose_epsilon_greedy(values: Array, visits: Array, epsilon: float, chances: Array, u: int, v: int) -> int:
    return pick(values, ANY, v) if u < epsilon * SPAN else greedy(values, v)


@inline
def choose_softmax(values: Array, visits: Array, temperature: float, chances: Array, u: int, v: int) -> int:
    softmax(values, visits, temperature, chances)
    return sample(chances, u)


@inline
def choose_ucb(values: Array, visits: Array, c: float, chances: Array, u: int, v: int) -> int:
    ucb(values, visits, c, chances)
    return sample(chances, u)


EXPLORATIONS = {
    "epsilon-greedy": Exploration(epsilon_greedy, choose_epsilon_greedy),
    "softmax": Exploration(softmax, choose_softmax),
    "ucb": Exploration(ucb, choose_ucb),
}
