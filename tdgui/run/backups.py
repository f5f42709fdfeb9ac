"""An expected update term by term, with as many digits as it takes for each sum to hold as printed."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.planning import VALUE_ITERATION, Planner
from tdgui.exact.truth import model_of
from tdgui.learning.explaining.expecting import Expected, outcomes_of
from tdgui.run.formulas import (
    ALL_DIGITS,
    EXACT_DIGITS,
    PRODUCT,
    SUM,
    USUAL_DIGITS,
    Text,
    number,
    printed,
    printed_chance,
)
from tdgui.worlds.outcomes import state_name
from tdgui.worlds.world import World

FEW_OUTCOMES = 6  # up to this many outcomes each get a term
SHOWN_OUTCOMES = 3  # where there are more, only this many do
SHOWN_ACTIONS = 6  # actions whose sums are written out
LISTED_ACTIONS = 100  # further actions, shown with only their values


class Term(NamedTuple):
    numbers: str
    about: str
    state: int | None = None  # the next state, if the term is one outcome's
    reward: float = 0.0  # that outcome's reward


class Sum(NamedTuple):
    """`name` is the sum of the terms, which is `result`."""

    name: str
    terms: list[Term]
    result: str
    picked: bool = False

    @property
    def numbers(self) -> str:
        return " + ".join(term.numbers for term in self.terms)


class Backup(NamedTuple):
    """One state's backup, term by term."""

    state: int
    made: bool  # or else it is the backup that would be made now
    actions: list[Sum]  # the actions that count most. The best ones are `picked`.
    others: list[tuple[str, str]]  # the names and values of further actions
    value: Sum
    before: str


Part = tuple[Term, float]  # a term, and what it comes to as printed


def backup_of(planner: Planner, state: int, values: Array, policy: Array, before: float, made: bool) -> Backup:
    """The backup that reads these values."""
    world = planner.world
    names = world.action_names
    q = planner.action_values(values)[state]
    chances = policy[state]
    best = planner.greedy(values)[state]
    maximises = planner.method == VALUE_ITERATION
    offered = np.flatnonzero(q > -np.inf).tolist()
    ranked = sorted(offered, key=lambda a: (0 if maximises else -chances[a], -q[a]))
    shown = sorted(ranked[:SHOWN_ACTIONS])
    rest = sorted(ranked[SHOWN_ACTIONS:][:LISTED_ACTIONS])

    actions = []
    for action in shown:
        outcomes = outcomes_of(world, state, action)
        ahead = np.where(outcomes.terminated, 0, values[outcomes.next])
        expected = Expected(outcomes, outcomes.reward + planner.gamma * ahead, ahead, planner.gamma, "")
        actions.append(expectation(names[action], expected, world)._replace(picked=bool(best[action])))

    if maximises:
        results = [each.result for each in actions]
        about = f"the best {len(shown)} of {len(offered):,}" if len(shown) < len(offered) else ""
        value = Sum("V", [Term(f"max({', '.join(results)})", about)], results[shown.index(ranked[0])])
    else:
        value = _average(q, chances, shown, names)
    return Backup(state, made, actions, [(names[a], number(q[a])) for a in rest], value, number(before))


def expectation(name: str, expected: Expected, world: World, including: int | None = None) -> Sum:
    """Σ p (r + γ V(s′)). Of many outcomes the likeliest have a term each, and so has any that leads to `including`."""
    outcomes = expected.outcomes
    shares = outcomes.chance / outcomes.chance.sum() * expected.targets
    ranked = np.lexsort((-outcomes.chance, outcomes.next != including))
    count = len(ranked) if len(ranked) <= FEW_OUTCOMES else SHOWN_OUTCOMES
    shown = sorted(ranked[:count].tolist())
    rest = ranked[count:]

    def parts(digits: int) -> list[Part]:
        found = []
        for k in shown:
            text = times(printed_chance(float(outcomes.chance[k]), digits), _target(expected, k, digits))
            term = Term(text.text, _leads_to(expected, k, world), int(outcomes.next[k]), float(outcomes.reward[k]))
            found.append((term, text.value))
        if len(rest):
            about = f"{len(rest):,} more outcomes, with chance {number(outcomes.chance[rest].sum(), 3)}"
            found.append(remainder(float(shares[rest].sum()), about, digits))
        return found

    return printed_sum(name, parts, shares)


def _average(q: Array, chances: Array, shown: list[int], names: list[str]) -> Sum:
    taken = np.flatnonzero(chances).tolist()
    rest = [a for a in taken if a not in shown]

    def parts(digits: int) -> list[Part]:
        products = {a: times(printed_chance(float(chances[a]), digits), printed(float(q[a]), digits)) for a in shown}
        found = [(Term(text.text, names[a]), text.value) for a, text in products.items() if chances[a]]
        if rest:
            found.append(remainder(float(chances[rest] @ q[rest]), f"{len(rest):,} more actions", digits))
        return found

    return printed_sum("V", parts, chances[taken] * q[taken])


def _target(expected: Expected, k: int, digits: int) -> Text:
    if expected.ahead is None:
        return printed(float(expected.targets[k]), digits)
    reward = printed(float(expected.outcomes.reward[k]), digits)
    if expected.outcomes.terminated[k]:
        return reward
    later = times(printed(expected.gamma, EXACT_DIGITS), printed(float(expected.ahead[k]), digits))
    return Text(f"{reward.text} + {later.text}", SUM, reward.value + later.value)


def times(left: Text, right: Text) -> Text:
    return Text(f"{left.as_operand(PRODUCT)} × {right.as_operand(PRODUCT)}", PRODUCT, left.value * right.value)


def remainder(total: float, about: str, digits: int) -> Part:
    text = printed(total, digits)
    return Term(text.as_operand(PRODUCT), about), text.value


def _leads_to(expected: Expected, k: int, world: World) -> str:
    outcomes = expected.outcomes
    by = "" if expected.actions is None else f"{world.action_names[expected.actions[k]]} "
    if outcomes.terminated[k] and not (world.board or model_of(world).terminal[outcomes.next[k]]):
        return f"{by}ends the episode"
    ending = " (terminal)" if outcomes.terminated[k] else ""
    return f"{by}to {state_name(world, int(outcomes.next[k]))}{ending}"


def printed_sum(name: str, parts: Callable[[int], list[Part]], shares: Array) -> Sum:
    """The sum of `shares`, written with the fewest digits that come to it."""
    rounding = 1e-13 * float(np.abs(shares).sum())  # what the arithmetic may have lost
    result = math.fsum(shares.tolist())
    result = 0.0 if abs(result) <= rounding else result
    for digits in range(USUAL_DIGITS, ALL_DIGITS + 1):
        found = parts(digits)
        total = math.fsum(value for _, value in found)
        if number(total) == number(result) or abs(total - result) <= rounding:
            break
    return Sum(name, [term for term, _ in found], number(result))
