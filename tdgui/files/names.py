"""A task's own names for its states and actions, and finding them as people write them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from tdgui.errors import InputError, brief
from tdgui.files.labels import parse_integer
from tdgui.settings.numbers import parse_number
from tdgui.worlds.world import World

NUMBERED = re.compile(r"(?P<stem>\D*?)[\s_]*(?P<number>-?\d+)")  # s12, room 3, -1


class Names:
    def __init__(self, names: Sequence[str], kind: Literal["state", "action"]) -> None:
        self.names = names
        self._kind = kind
        # What may stand around a name: Q(s, up), q_up, action up, state high.
        self._wrapped = re.compile(rf"q\s*[(\[](?:\s*s\s*,)?(.+)[)\]]|(?:q|{kind})[\s_]+(.+)", re.IGNORECASE)
        self._exact = {name: place for place, name in enumerate(names)}

    def find(self, label: str) -> int | None:
        """The place of the name that a label gives. Case and spaces count only where they tell two names apart."""
        if label in self._exact:
            return self._exact[label]
        places = self._alike.get(_loosely(label), [])
        if len(places) > 1:
            one, other = (brief(self.names[place]) for place in places[:2])
            raise InputError(f"{brief(label)} could be {one} or {other}. Write the name exactly.")
        if places:
            return places[0]
        wrapped = self._wrapped.fullmatch(label)
        return self.find((wrapped[1] or wrapped[2]).strip()) if wrapped else None

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[_loosely(name)].append(place)
        return places

    @cached_property
    def by_number(self) -> dict[int, int]:
        """The place of each name that ends in a number, by that number."""
        matches = enumerate(map(NUMBERED.fullmatch, self.names))
        return {int(match["number"]): place for place, match in matches if match}

    @cached_property
    def _stems(self) -> set[str]:
        return {_loosely(match["stem"]) for match in map(NUMBERED.fullmatch, self.names) if match}

    def count_in(self, label: str) -> int | None:
        """The number in a label such as 12 or s12. None for s12 beside the names s1 and s2: it is meant as a name."""
        match = NUMBERED.fullmatch(label)
        if match and match["stem"] and _loosely(match["stem"]) not in self._stems:
            return int(match["number"])
        return parse_integer(label)

    def refuse_two_readings(self, counted: dict[int, int]) -> None:
        """`counted` has the place that each number has by counting. Refused if the numbers all fit other names."""
        if not counted.keys() <= self.by_number.keys():
            return
        for number, place in counted.items():
            if place != self.by_number[number]:
                raise InputError(
                    f"{self._kind} {number} could be {brief(self.names[self.by_number[number]])} by its name, or "
                    f"{brief(self.names[place])} by its place in the task. Write the {self._kind}s' names."
                )


def _loosely(text: str) -> str:
    """One spelling for Go and go, and for 1, 1.0 and +1. An apostrophe in front is a spreadsheet's."""
    number = None if "_" in text else parse_number(text, ".")  # Python reads 1_2 as 12
    return "".join(text.lstrip("'").casefold().split()) if number is None else repr(number + 0.0)


def state_names(world: World) -> Names | None:
    """None unless each state has a name of its own."""
    first, *others = world.buckets.shown
    return Names(first.labels, "state") if first.labels and first.high is None and not others else None


def action_names(world: World) -> Names:
    return Names(world.action_names, "action")


def has_own_names(world: World) -> bool:
    """Whether the user chose the task's names. Other tasks' names are ours, and the user may never have seen them."""
    return world.task.takes_table or world.own_functions is not None


def lacks_state_0(world: World) -> bool:
    """Whether row 0 only fills a gap, as it does in an MDP whose states are numbered from 1."""
    model = world.model
    if not world.task.takes_table or model is None or not model.terminal[0]:
        return False
    return world.buckets.shown[0].label(0) == "0" and not (model.next[model.state != 0] == 0).any()


def unused_actions(world: World) -> set[int]:
    """The columns that only fill gaps in an MDP's numbers, as 0 does where the actions are 1 and 2."""
    if not world.task.takes_table or world.model is None or world.allowed is None:
        return set()
    return set(np.flatnonzero(~world.allowed[~world.model.terminal].any(axis=0)).tolist())
