"""An MDP given as data: its transitions, the checks on them, and the model that they mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting, brief, suggest
from tdgui.settings import limits
from tdgui.worlds.model import Model

WHOLE = re.compile(r"(0|[1-9][0-9]{0,17})(\.0*)?")  # pandas writes 3 as 3.0 in a column of floats
NUMERAL = re.compile(r"[-+−]?[0-9]+([.,][0-9]*)?")
EXACT_SUM = 1e-6  # how far from 1 any probabilities may sum: those held as float32 are this far off
ROUNDED_SUM = 0.002  # and those that were rounded to three or more decimals
LARGEST_REWARD = 1e15
LISTED_LINES = 8  # in a message


class TableError(InputError):
    """A fault in a table. `line` is its line in the table's text, or 0, and `more` are any others that share in it."""

    def __init__(self, reason: str, line: int = 0, *more: int) -> None:
        self.reason = reason
        self.line = line
        self.lines = (line, *more) if line else ()
        message = f"line {line}: {reason}" if line else reason
        if more:
            listed = ", ".join(map(str, self.lines[:LISTED_LINES]))
            ellipsis = ", …" if len(self.lines) > LISTED_LINES else ""
            message += f" They are on lines {listed}{ellipsis}."
        super().__init__(message, "env")


@dataclass(frozen=True, eq=False)
class Transitions:
    """A table's rows, as an array for each column. States and actions are indices into the names."""

    state_names: Sequence[str]
    action_names: Sequence[str]
    state: Array
    action: Array
    next_state: Array
    probability: Array
    reward: Array
    terminated: Array


class Mdp(NamedTuple):
    model: Model
    state_names: tuple[str, ...]
    action_names: tuple[str, ...]


def numbered(names: Sequence[str]) -> tuple[list[str], Array]:
    """The names by number, and the number of each name given. Whole numbers keep their values, and others follow.

    Numbers that cannot all be rows, such as −1, 0.5 or an eight-digit id, are names like any other.
    """
    wholes = {name: int(found[1]) for name in names if (found := WHOLE.fullmatch(name))}
    others = [name for name in names if name not in wholes]
    count = max(wholes.values(), default=-1) + 1
    mostly_gaps = count > max(100_000, 20 * len(names))
    if mostly_gaps or any(map(NUMERAL.fullmatch, others)):
        return list(names), np.arange(len(names))
    numbers = wholes | {name: count + i for i, name in enumerate(others)}
    return [*map(str, range(count)), *others], np.array([numbers[name] for name in names], int)


def from_names(states: Sequence[str], actions: Sequence[str], places: Sequence[Array], *numbers: Array) -> Transitions:
    """Transitions from names in order of first appearance.

    `places` has each row's state, action and next state, as places in those lists. `numbers` are the other columns.
    """
    state_names, state_numbers = numbered(states)
    action_names, action_numbers = numbered(actions)
    state, action, next_state = places
    indices = state_numbers[state], action_numbers[action], state_numbers[next_state]
    return Transitions(state_names, action_names, *indices, *numbers)


def checked(rows: Transitions, fault: Callable[[str, Array], TableError]) -> Transitions:
    """The rows, with rounded probabilities scaled to sum to 1. `fault` makes the error for a message and its rows."""
    states = len(rows.state_names)
    actions = len(rows.action_names)
    if not len(rows.state):
        raise TableError("the table has no rows. Give each outcome of each action one.")
    if states * actions > limits.TABLE_CELLS or actions > limits.ACTIONS:
        raise TableError(
            f"{states:,} states and {actions:,} actions are over the limit of {limits.TABLE_CELLS:,} pairs, "
            f"or of {limits.ACTIONS:,} actions."
        )
    chance = rows.probability
    if len(bad := np.flatnonzero(~((chance >= 0) & (chance <= 1 + EXACT_SUM)))):
        raise fault(f"the probability {chance[bad[0]]:.10g} should be from 0 to 1.", bad[:1])
    if len(bad := np.flatnonzero(~(np.abs(rows.reward) < LARGEST_REWARD))):
        raise fault(f"the reward {rows.reward[bad[0]]:g} should be a number within ±1e15.", bad[:1])

    pair = rows.state.astype("i8") * actions + rows.action
    total = np.bincount(pair, chance)[pair]
    gap = np.abs(total - 1)
    if gap.max() > EXACT_SUM and len(bad := np.flatnonzero(gap > _rounding(chance, pair))):
        first = bad[0]
        state = brief(rows.state_names[rows.state[first]])
        action = brief(rows.action_names[rows.action[first]])
        message = f"the probabilities of action {action} in state {state} sum to {total[first]:.10g}, not 1."
        raise fault(message, np.flatnonzero(pair == pair[first]))
    return replace(rows, probability=np.where(gap > 1e-12, chance / total, chance))


def _rounding(chance: Array, pair: Array) -> Array:
    """For each row, how far from 1 its action's sum can be through rounding alone, as with 0.333 three times."""
    counts = np.bincount(pair)
    allowed = np.full(len(counts), EXACT_SUM)
    for decimals in range(3, 9):
        is_rounded = np.bincount(pair, np.abs(chance - chance.round(decimals)) > 1e-12) == 0
        allowed = np.maximum(allowed, is_rounded * (counts * 0.5 * 10.0**-decimals - 1e-12))
    return np.asarray(np.minimum(allowed, ROUNDED_SUM)[pair])


def mdp_of(rows: Transitions, start: Any = None) -> Mdp:
    """From checked rows. Episodes start as `start` says, or else in the first state that is not terminal."""
    names = tuple(rows.state_names)
    model = Model.from_outcomes(
        np.zeros(len(names)),
        len(rows.action_names),
        state=rows.state,
        action=rows.action,
        next_state=rows.next_state,
        chance=rows.probability,
        reward=rows.reward,
        terminated=rows.terminated,
    )
    if start is None or (isinstance(start, str) and not start):
        model.start[rows.state[model.terminal[rows.state].argmin()]] = 1.0
    else:
        model.start[:] = start_chances(start, names, model.terminal)
    return Mdp(model, names, tuple(rows.action_names))


def start_chances(start: Any, names: Sequence[str], terminal: Array) -> Array:
    """`start` is a state, a list of equally likely ones, a probability for every state, or some by name."""

    def refuse(reason: str) -> InputError:
        return bad_setting("env_options.start", start, reason)

    if isinstance(start, Mapping):
        given = list(start.items())
    elif not isinstance(start, list | tuple):
        given = [(start, 1.0)]
    elif len(start) == len(names) and all(isinstance(x, float) for x in start):
        given = list(zip(names, start, strict=True))
    else:
        given = [(name, 1 / len(start)) for name in start]

    numbers = {name: state for state, name in enumerate(names)}
    chances = np.zeros(len(names))
    for name, chance in given:
        is_a_row = type(name) is int and 0 <= name < len(names)
        state = numbers.get(str(name).strip(), name if is_a_row else None)
        if state is None:
            advice = suggest(name, names) if len(names) <= 50 else f"The first is {brief(names[0])}."
            raise refuse(f"the table has no state {brief(name)}. {advice}")
        if not isinstance(chance, int | float) or not 0 <= chance <= 1:
            raise refuse(f"the probability of {brief(name)} should be from 0 to 1.")
        if chance and terminal[state]:
            raise refuse(f"state {brief(names[state])} is terminal, so no episode can start there.")
        chances[state] += chance
    if abs(chances.sum() - 1) > EXACT_SUM:
        raise refuse(f"its probabilities sum to {chances.sum():.10g}, not 1.")
    return np.asarray(chances / chances.sum())
