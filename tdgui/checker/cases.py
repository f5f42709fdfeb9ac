"""The transitions that code is checked on. Each case adds one difficulty, so a first difference has one likely cause.

Within a case a state and an action always have the same outcome, so every kind of learned model agrees on it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from tdgui.checker.bench import Transition
from tdgui.compiled.jit import Array

ACTIONS = 4
RANKED_VALUES = (7.0, 4.5, 2.5, 1.0)  # of a state's actions, from the best down
BEST, SECOND, THIRD, WORST = range(ACTIONS)
END = 7  # a state whose values are 0
TERMINAL = (True, False)  # as (terminated, truncated)
TIME_LIMIT = (False, True)
BOTH = (True, True)
MIXED_STEPS = 60


class Case(NamedTuple):
    name: str
    advice: str  # for a difference that no known mistake explains
    table: Array  # Q at the start
    transitions: list[Transition]


class ShapeOnlyEnv(gymnasium.Env[Any, Any]):
    """The task that the cases are set in. It only gives the table its shape."""

    def __init__(self, states: int) -> None:
        self.observation_space = Discrete(states)
        self.action_space = Discrete(ACTIONS)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        return END, 0.0, True, False, {}


def cases(n_step: int) -> list[Case]:
    """The first is long enough for a method that waits for `n_step` rewards to bootstrap twice."""
    route = [0, 1, 2, 3, 4, *range(END + 1, END + n_step - 2)]
    table = _table(max(*route, END) + 1)
    tied = table.copy()
    for state in (1, 2):
        tied[state, _action(state, SECOND)] = tied[state].max()
    negative = np.where(table == 0, 0, table - 12)
    greedy = [(state, BEST) for state in (0, 1, 2, 3)]
    later = _episode([(5, BEST), (6, BEST)])
    return [
        Case(
            "an ordinary episode",
            "Compare the two targets, and then how each is applied.",
            table,
            _episode([(state, BEST) for state in route]),
        ),
        Case(
            "exploring actions",
            "It agreed while every action was greedy. Check which action the target uses, and what exploring does.",
            table,
            _episode([(0, BEST), (1, BEST), (2, THIRD), (3, BEST), (4, SECOND), (5, WORST)]),
        ),
        Case(
            "a terminal state whose values are not 0",
            "Nothing follows a terminal state, whatever its row holds. Test `terminated`.",
            table,
            _episode(greedy, 4),
        ),
        Case(
            "a time limit",
            "A time limit ends the episode, but S′ is not terminal, so its value still counts.",
            table,
            _episode(greedy, 4, TIME_LIMIT),
        ),
        Case(
            "a terminal state at the time limit",
            "`terminated` and `truncated` can both be true. S′ is then terminal.",
            table,
            _episode(greedy, 4, BOTH),
        ),
        Case(
            "an episode of one step",
            "An episode can end before n rewards are in, and its first step can be its last.",
            table,
            _episode([(0, BEST)]),
        ),
        Case(
            "negative values",
            "It agreed while the values were positive. A search for the maximum must not start from 0.",
            negative,
            _episode(greedy),
        ),
        Case(
            "tied actions",
            "Two actions tie for best here. Each of them is greedy, and they share the greedy probability.",
            tied,
            _episode([(0, BEST), (1, SECOND), (2, SECOND), (3, BEST)]),
        ),
        Case(
            "a second episode",
            "Something is carried over from the last episode. Traces and pending steps must start empty.",
            table,
            _episode(greedy) + later,
        ),
        Case(
            "an episode after a time limit",
            "Something is carried over from an episode that was cut off. Clear traces at a time limit too.",
            table,
            _episode(greedy, 4, TIME_LIMIT) + later,
        ),
        Case(
            "revisits",
            "It agreed until a state came round again. Check what a second visit does, and what is remembered.",
            table,
            _episode([(0, BEST), (1, BEST), (0, BEST), (1, SECOND), (2, BEST), (1, THIRD), (3, BEST)]),
        ),
        Case(
            "a step from a state to itself",
            "S′ is S here. Work out the whole target before you change the table.",
            table,
            _episode([(1, BEST), (0, BEST), (0, BEST), (0, SECOND), (2, BEST)]),
        ),
        Case(
            "many episodes among a few states",
            "It agreed on each difficulty alone. Check what is remembered from one step to the next.",
            table / 10,  # so that greedy actions change
            _mixed(),
        ),
    ]


def _action(state: int, rank: int) -> int:
    """The best action differs from state to state."""
    return (state + rank + 1) % ACTIONS


def _table(states: int) -> Array:
    table = np.zeros((states, ACTIONS))
    for state in set(range(states)) - {END}:
        for rank, value in enumerate(RANKED_VALUES):
            table[state, _action(state, rank)] = round(value + 0.2 * (state * (rank + 3) % 7), 1)
    return table


def _reward(state: int, rank: int) -> float:
    return (2.0, 5.0, -3.0, 11.0, -8.0)[(state + 3 * rank) % 5]


def _episode(
    route: Sequence[tuple[int, int]], last: int = END, ending: tuple[bool, bool] = TERMINAL
) -> list[Transition]:
    """`route` has each step's state, and the rank of its action there."""
    transitions = []
    for (state, rank), (next_state, next_rank) in zip(route, [*route[1:], (last, BEST)], strict=True):
        action = _action(state, rank)
        transitions.append(Transition(state, action, _reward(state, rank), next_state, _action(next_state, next_rank)))
    terminated, truncated = ending
    next_action = 0 if terminated else transitions[-1].next_action  # as the loop gives it
    transitions[-1] = transitions[-1]._replace(next_action=next_action, terminated=terminated, truncated=truncated)
    return transitions


def _mixed() -> list[Transition]:
    """A random walk on three states, long enough for greedy actions to change and for several tables to part."""
    endings = {(1, WORST): (4, TERMINAL), (2, THIRD): (5, TIME_LIMIT)}
    ranks = np.random.RandomState(0)  # whose stream never changes
    transitions: list[Transition] = []
    while len(transitions) < MIXED_STEPS:
        route = [(0, int(ranks.randint(ACTIONS)))]
        while route[-1] not in endings:
            route.append(((sum(route[-1]) + 1) % 3, int(ranks.randint(ACTIONS))))
        transitions += _episode(route, *endings[route[-1]])
    return transitions
