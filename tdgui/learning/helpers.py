"""What algorithms import from tdgui: memory to declare, and the sums that several of them share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types

from tdgui.compiled.jit import Array, compiled_as, inline_allocating
from tdgui.compiled.random import below


@dataclass(frozen=True)
class Memory:
    """As a parameter's default, it asks for something that lasts from step to step. It is saved and undone."""

    kind: str
    start: float | None  # None: `initial_q`
    count: int | str = 1


def table(start: float | None = None) -> Any:
    """Another table like Q (or V). It starts at `initial_q`, or at `start`."""
    return Memory("table", None if start is None else float(start))


def tables(count: int | str, start: float | None = None) -> Any:
    """A list of such tables. `count` is a number, or the name of an option."""
    return Memory("tables", None if start is None else float(start), count)


def state_table(start: float | None = None) -> Any:
    """A number for each state, such as a critic's V beside Q."""
    return Memory("state_table", None if start is None else float(start))


def number(start: float = 0.0) -> Any:
    """A variable that keeps its value from one step to the next."""
    return Memory("number", float(start))


def last_outcomes() -> Any:
    """A model that keeps the last outcome of each state and action, when that was, and what leads to each state."""
    return Memory("last_outcomes", 0.0)


def priority_queue() -> Any:
    """A queue of states and actions, from which the one with the highest priority comes first."""
    return Memory("priority_queue", 0.0)


def offered(values: Any, action: int) -> Any:
    """An action's value, in a table's row or in a plain array."""
    return values[action] if isinstance(values, np.ndarray) else values.offered(action)


@compiled_as(offered)
def _compiled_offered(values: Any, action: Any) -> Any:
    if isinstance(values, types.Array):
        return lambda values, action: values[action]
    return lambda values, action: values.offered(action)


@inline_allocating
def expected(policy: Any, values: Any) -> Any:
    """Σ π(a) values(a). Summed as shortfalls from the best, so that a greedy π gives exactly the maximum."""
    best = values.max()
    shortfall = 0.0
    for action in range(len(values)):
        shortfall += policy[action] * (best - values[action]) if policy[action] > 0 else 0.0
    return best - shortfall


@inline_allocating
def is_greedy(values: Any, action: int) -> Any:
    """Whether an action is among the best on offer."""
    return offered(values, action) == values.max()


@inline_allocating
def ties(values: Any) -> int:
    """How many actions share the best value."""
    best = values.max()
    count = 0
    for action in range(len(values)):
        count += offered(values, action) == best
    return count


@inline_allocating
def argmax(values: Any, rng: Any) -> int:
    """The best action, with ties broken at random."""
    best = values.max()
    nth = below(rng.bits(), ties(values))
    action = 0
    passed = 0
    for each in range(len(values) - 1):
        passed += offered(values, each) == best
        action += passed <= nth
    return action


@inline_allocating
def softmax(values: Any) -> Array:
    """Probabilities in proportion to exp(value)."""
    best = values.max()
    chances = np.empty(len(values))
    total = 0.0
    for action in range(len(values)):
        chances[action] = math.exp(offered(values, action) - best)
        total += chances[action]
    for action in range(len(values)):
        chances[action] /= total
    return chances
