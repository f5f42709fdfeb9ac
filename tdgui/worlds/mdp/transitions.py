"""An MDP given as data: its transitions, the checks on them, and the model that they mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting, brief, suggest
from tdgui.settings import limits
from tdgui.worlds.model import LARGEST_REWARD, Model

WHOLE = re.compile(r"(0|[1-9][0-9]{0,17})(\.0*)?")  # pandas writes 3 as 3.0 in a column of floats
NUMERAL = re.compile(r"[-+−]?[0-9]+([.,][0-9]*)?")
SUM_TOLERANCE = 1e-6  # how far from 1 any probabilities may sum: those held as float32 are this far off
ROUNDED_SUM_TOLERANCE = 0.002  # the same, for probabilities that were rounded to three or more decimals
FLOAT_ERROR = 1e-12  # a smaller difference comes from the arithmetic, and not from the table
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
    """Numbers the names. Returns every row's name in order, and the number of each name that was given.

    Whole numbers keep their values, and other names follow them. But if some number cannot be a row, such as −1, 0.5
    or an eight-digit id, all names are numbered in the order given.
    """
    matches = filter(None, map(WHOLE.fullmatch, names))
    wholes = {match.string: int(match[1]) for match in matches}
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
    is_probability = (chance >= 0) & (chance <= 1 + SUM_TOLERANCE)  # False for NaN
    if not is_probability.all():
        bad = np.flatnonzero(~is_probability)
        raise fault(f"the probability {chance[bad[0]]:.10g} should be from 0 to 1.", bad[:1])
    is_reward = np.abs(rows.reward) < LARGEST_REWARD
    if not is_reward.all():
        bad = np.flatnonzero(~is_reward)
        raise fault(f"the reward {rows.reward[bad[0]]:g} should be a number within ±1e15.", bad[:1])

    pair = rows.state.astype("i8") * actions + rows.action
    total = np.bincount(pair, chance)[pair]
    gap = np.abs(total - 1)
    is_off = gap > SUM_TOLERANCE
    if is_off.any():  # only then is it worth looking for rounding
        is_off = gap > _rounding_tolerance(chance, pair)
    if is_off.any():
        first = is_off.argmax()
        state = brief(rows.state_names[rows.state[first]])
        action = brief(rows.action_names[rows.action[first]])
        message = f"the probabilities of action {action} in state {state} sum to {total[first]:.10g}, not 1."
        raise fault(message, np.flatnonzero(pair == pair[first]))
    return replace(rows, probability=np.where(gap > FLOAT_ERROR, chance / total, chance))


def _rounding_tolerance(chance: Array, pair: Array) -> Array:
    """For each row, how far from 1 its action's sum can be through rounding alone, as with 0.333 three times."""
    counts = np.bincount(pair)
    allowed = np.full(len(counts), SUM_TOLERANCE)
    for decimals in range(3, 9):
        has_more_decimals = np.abs(chance - chance.round(decimals)) > FLOAT_ERROR
        is_rounded = np.bincount(pair, has_more_decimals) == 0
        worst_error = counts * 0.5 * 10.0**-decimals - FLOAT_ERROR  # half a unit of the last decimal for each outcome
        allowed = np.maximum(allowed, is_rounded * worst_error)
    return np.asarray(np.minimum(allowed, ROUNDED_SUM_TOLERANCE)[pair])


def mdp_of(rows: Transitions, start: Any = None) -> Mdp:
    """The MDP of checked rows. Episodes start as `start` says, or else in the first state that is not terminal."""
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
        first_row = model.terminal[rows.state].argmin()  # the first whose state is not terminal
        model.start[rows.state[first_row]] = 1.0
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
    if abs(chances.sum() - 1) > SUM_TOLERANCE:
        raise refuse(f"its probabilities sum to {chances.sum():.10g}, not 1.")
    return np.asarray(chances / chances.sum())
