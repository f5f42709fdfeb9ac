"""What a transition graph holds: named states, and an arrow for each outcome of each action."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tdgui.run.formulas import number, printed_chance

MOST_STATES = 40
MOST_ARROWS = 160
MOST_DETOURS = 220  # see `Outline.detours`. The time to lay a graph out grows with their square.
MOST_LETTERS = 18  # of a name


class State(NamedTuple):
    number: int
    name: str
    terminal: bool = False
    starts: bool = False

    @property
    def label(self) -> str:
        return shortened(self.name)


class Arrow(NamedTuple):
    state: int
    action: int
    next_state: int
    label: str
    reward: float = 0.0
    ends: bool = False  # in a terminal state
    faulty: bool = False  # its row is being typed, and is not right yet


@dataclass(frozen=True)
class Outline:
    states: tuple[State, ...]
    actions: tuple[str, ...]  # the names of all the task's actions, drawn or not
    arrows: tuple[Arrow, ...]
    note: str = ""
    is_a_part: bool = False  # of a task that is too large to draw

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The (state, action) of each action node. With one action there is no choice, so there are none."""
        if len(self.actions) < 2:
            return []
        return list(dict.fromkeys((arrow.state, arrow.action) for arrow in self.arrows))

    @property
    def is_readable(self) -> bool:
        return len(self.states) <= MOST_STATES and len(self.arrows) <= MOST_ARROWS and self.detours <= MOST_DETOURS

    @cached_property
    def detours(self) -> int:
        """How many columns of states the arrows have to pass, in all. A depth-first search gives the columns."""
        ahead: dict[int, list[int]] = {state.number: [] for state in self.states}
        for arrow in self.arrows:
            ahead[arrow.state].append(arrow.next_state)
        columns: dict[int, int] = {}

        def visit(state: int, column: int) -> None:
            if state not in columns:
                columns[state] = column
                for next_state in ahead[state]:
                    visit(next_state, column + 1)

        for state in ahead:
            visit(state, 0)
        return sum(max(abs(columns[arrow.state] - columns[arrow.next_state]) - 1, 0) for arrow in self.arrows)

    def action_name(self, action: int) -> str:
        return shortened(self.actions[action])


def shortened(name: str) -> str:
    """One short line."""
    name = " ".join(name.split())
    return name if len(name) <= MOST_LETTERS else f"{name[: MOST_LETTERS - 1]}…"


def outcome_label(chance: float, reward: float, noise: float = 0.0, ends: bool = False) -> str:
    """Such as `0.4, −3`."""
    label = f"{chance_text(chance)}, {reward_text(reward, noise)}"
    return f"{label}, ends" if ends else label


def chance_text(chance: float) -> str:
    return printed_chance(chance, 3).text


def reward_text(reward: float, noise: float) -> str:
    if noise:
        return f"N({number(reward)}, {number(noise**2)})"
    return f"+{number(reward)}" if reward > 0 else number(reward)
