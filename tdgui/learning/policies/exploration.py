"""How actions are chosen. A row of `values` has −inf for each action that a mask rules out."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import as_float, either
from tdgui.compiled.jit import inline
from tdgui.compiled.lanes import Span
from tdgui.compiled.random import SPAN, below, sample

ANY = float(np.finfo(float).min)  # every action on offer is worth at least this


@inline
def highest(values: Span) -> Any:
    best = values[0]
    for a in range(1, len(values)):
        best = values[a] if values[a] > best else best
    return best


@inline
def count_from(values: Span, floor: float) -> int:
    count = 0
    for a in range(len(values)):
        count += values[a] >= floor
    return count


@inline
def pick(values: Span, floor: float, u: int) -> int:
    """One of the actions worth at least `floor`, each as likely as the others."""
    nth = below(u, count_from(values, floor))
    action = passed = 0
    for a in range(len(values) - 1):
        passed += values[a] >= floor
        action += passed <= nth
    return action


@inline
def first_best(values: Span) -> int:
    action = 0
    best = values[0]
    for a in range(1, len(values)):
        action = a if values[a] > best else action
        best = values[a] if values[a] > best else best
    return action


@inline
def epsilon_greedy(values: Span, visits: Span, epsilon: float, chances: Span) -> None:
    best = highest(values)
    explore = epsilon / count_from(values, ANY)
    exploit = (1 - epsilon) / count_from(values, best)
    for a in range(len(values)):  # `==` here and `>=` above: one shared comparison compiles to a slow branch
        chances[a] = (explore if values[a] >= ANY else 0.0) + (exploit if values[a] == best else 0.0)


@inline
def softmax(values: Span, visits: Span, temperature: float, chances: Span) -> None:
    best = highest(values)
    total = 0.0
    for a in range(len(values)):
        chances[a] = 1.0 if values[a] == best else math.exp((values[a] - best) / temperature)
        total += chances[a]
    for a in range(len(values)):
        chances[a] /= total


@inline
def ucb(values: Span, visits: Span, c: float, chances: Span) -> None:
    """Greedy in Q(s,a) + c·√(ln N(s) / N(s,a)), with untried actions first."""
    log_visits = math.log(max(total_of(visits), 1))
    for a in range(len(values)):
        bonus = c * math.sqrt(log_visits / visits[a]) if visits[a] else math.inf
        chances[a] = values[a] + bonus if values[a] >= ANY else -math.inf
    epsilon_greedy(chances, visits, 0.0, chances)


@inline
def total_of(visits: Span) -> int:
    total = 0
    for a in range(len(visits)):
        total += visits[a]
    return total


@inline
def follow(values: Span, visits: Span, unused: float, chances: Span) -> None:
    """The values are a policy's own probabilities. A masked action's is shared among the others."""
    total = 0.0
    for a in range(len(values)):
        total += max(values[a], 0.0)
    for a in range(len(values)):
        chances[a] = max(values[a], 0.0) / total if total else (values[a] >= ANY) / count_from(values, ANY)


class Exploration(NamedTuple):
    probabilities: Callable[..., None]  # (values, visits, ε or τ or c, chances): fills in `chances`
    choose: Callable[..., int]  # the same arguments and two draws


@inline
def choose_epsilon_greedy(values: Span, visits: Span, epsilon: float, chances: Span, u: int, v: int) -> int:
    """The usual case has a short cut, because a run on its own waits for this answer."""
    if as_float(u) >= epsilon * SPAN and count_from(values, highest(values)) == 1:
        return first_best(values)
    return choose_without_branches(values, epsilon, u, v)


@inline
def choose_without_branches(values: Span, epsilon: float, u: int, v: int) -> int:
    """ε-greedy, as lanes can do it together."""
    return pick(values, either(as_float(u) < epsilon * SPAN, ANY, highest(values)), v)


@inline
def choose_softmax(values: Span, visits: Span, temperature: float, chances: Span, u: int, v: int) -> int:
    softmax(values, visits, temperature, chances)
    return sample(chances, u)


@inline
def choose_ucb(values: Span, visits: Span, c: float, chances: Span, u: int, v: int) -> int:
    ucb(values, visits, c, chances)
    return sample(chances, u)


@inline
def choose_by_chances(values: Span, visits: Span, unused: float, chances: Span, u: int, v: int) -> int:
    follow(values, visits, unused, chances)
    return sample(chances, u)


EXPLORATIONS = {
    "chances": Exploration(follow, choose_by_chances),
    "epsilon-greedy": Exploration(epsilon_greedy, choose_epsilon_greedy),
    "softmax": Exploration(softmax, choose_softmax),
    "ucb": Exploration(ucb, choose_ucb),
}
