"""The update rules of Sutton and Barto, as pure functions.

A target is R + γ·(what S′ is worth). The one-step rules differ only in that worth, the bootstrap.
"""

from typing import Any

from tdgui.compiled.jit import Array, inline
from tdgui.learning.exploration import greedy, highest
from tdgui.learning.state import ACCUMULATING, DUTCH


@inline
def td_target(reward: float, gamma: float, bootstrap: float, terminated: bool) -> float:
    """R + γ·bootstrap. Nothing follows a terminal state; an episode that was only cut off would go on."""
    return reward if terminated else reward + gamma * bootstrap


@inline
def sarsa(next_q: Array, next_action: int) -> Any:
    """Q(S′,A′), equation 6.7."""
    return next_q[next_action]


@inline
def q_learning(next_q: Array) -> Any:
    """max Q(S′,·), equation 6.8."""
    return highest(next_q)


@inline
def expected_sarsa(next_q: Array, policy: Array) -> Any:
    """Σ π(a|S′) Q(S′,a), equation 6.9. Summed as shortfalls, so that a greedy π gives exactly the maximum."""
    best, shortfall = highest(next_q), 0.0
    for a in range(len(next_q)):
        shortfall += policy[a] * (best - next_q[a]) if policy[a] > 0 else 0.0
    return best - shortfall


@inline
def double_q(picking: Array, valuing: Array, u: int) -> Any:
    """Q₂(S′, argmax Q₁(S′,·)), equation 6.10."""
    return valuing[greedy(picking, u)]


@inline
def tree_backup(q: Array, action: int, onward: float, ties: int) -> Any:
    """Σ over a ≠ A of π(a|S) Q(S,a), plus π(A|S)·G, for a greedy π: equation 7.16."""
    best = highest(q)
    return best + (onward - best) / ties if q[action] == best else best


@inline
def marked(kind: int, trace: float, alpha: float) -> float:
    """e(S,A) on a visit. A clearing trace is a replacing one that also zeroes the state's other actions."""
    if kind == ACCUMULATING:
        return trace + 1
    if kind == DUTCH:
        return (1 - alpha) * trace + 1
    return 1.0
