"""Which action a heading, a key or a cell means."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.files.labels import parse_integer, spellings
from tdgui.files.names import Names, action_names, has_own_names, unused_actions
from tdgui.worlds.world import World

ARROWS = {"←": "left", "↓": "down", "→": "right", "↑": "up"}
COMPASS = {"up": "north", "down": "south", "left": "west", "right": "east"}
SAME_ACTION = (
    *COMPASS.items(),
    ("stick", "stand", "stay"),
    ("coast", "none", "nothing", "neutral", "noop", "idle", "stay", "nopush"),
    ("pickup", "pick"),
    ("dropoff", "drop"),
)
# Words that stand around an action's name or number in a heading.
FILLERS = ("q", "a", "action", "act", "value", "val", "v", "column", "col", "move", "go", "push")
NUMBERED_ACTION = re.compile(r"(a|action)[\s_]?\d+", re.IGNORECASE)


class Heading(NamedTuple):
    words: str  # joined, without fillers
    numbers: tuple[int, ...]


@lru_cache(maxsize=1024)  # a dict of dicts repeats its headings for every state
def _parsed(heading: str) -> Heading:
    number = parse_integer(heading)
    if number is not None:
        return Heading("", (number,))
    text = re.sub(r"^q\s*[(\[]\s*s\s*,", "", heading.lower())  # the start of Q(s, up)
    words = [ARROWS.get(piece, piece) for piece in re.findall(r"[^\W\d_]+|[←↓→↑]", text)]
    numbers = re.findall(r"(?<!\w)-\d{1,9}|\d{1,9}", text)
    return Heading("".join(w for w in dict.fromkeys(words) if w not in FILLERS), tuple(map(int, numbers)))


def _plain_names(world: World) -> dict[str, int]:
    """The actions that have a name of words alone, as "push left" has and "action 2" has not."""
    names = [_parsed(name) for name in world.action_names]
    return {name.words: a for a, name in enumerate(names) if name.words and not name.numbers}


def has_named_actions(world: World) -> bool:
    return bool(_plain_names(world))


def is_clearly_an_action(label: str, names: Names) -> bool:
    """Whether a label is an action's name, or says that it numbers one, as a0 does."""
    return names.find(label) is not None or NUMBERED_ACTION.fullmatch(label) is not None


def actions_of(headings: Iterable[object], world: World) -> list[int | None]:
    """The column that each heading means: "up", "Q(up)", "north", "U", "↑", "3", "action 3" or "up (3)".

    The task's own name for an action wins over any other reading.
    """
    texts = [str(heading).strip() for heading in headings]
    parsed = [_parsed(text) for text in texts]
    names = action_names(world)
    named = [names.find(text) for text in texts]
    by_words = _by_words({heading.words for heading in parsed}, world)
    by_number = _counted_actions(parsed, named, names, world)

    def column(heading: Heading, by_name: int | None) -> int | None:
        if not heading.words:
            return by_number.get(heading.numbers, by_name)
        if by_name is not None:
            return by_name
        action = by_words.get(heading.words)
        return action if heading.numbers in ((), (action,)) else None

    return list(map(column, parsed, named))


def _counted_actions(
    parsed: list[Heading], named: list[int | None], names: Names, world: World
) -> dict[tuple[int, ...], int]:
    """The action for each number among the headings. It is empty where only the headings that are names count."""
    numbered = [(h.numbers, action) for h, action in zip(parsed, named, strict=True) if h.numbers and not h.words]
    if all(action is not None for _, action in numbered):
        return {}
    said = {numbers for numbers, _ in numbered}
    by_number = _by_number(said, world)
    if any(action not in (None, by_number.get(numbers)) for numbers, action in numbered):
        # Where the actions are −1, 0 and 1, the headings 0, 1 and 2 count the columns.
        counts_all = said == {(a,) for a in range(world.shape[1])} and all(
            action is None or parse_integer(names.names[action]) is not None for _, action in numbered
        )
        return by_number if counts_all else {}
    if not said <= by_number.keys():
        # −5 can only be the action that is named "move -5".
        by_name: dict[tuple[int, ...], int] = {(number,): action for number, action in names.by_number.items()}
        return by_name if said <= by_name.keys() else by_number
    if has_own_names(world):
        names.refuse_two_readings({numbers[0]: by_number[numbers] for numbers in sorted(said)})
    return by_number


def _by_words(said: set[str], world: World) -> dict[str, int]:
    """The action for each spelling of a name. Initials count only if the headings have every action's initial."""
    names = _plain_names(world)
    for spelled in (names, {COMPASS.get(name, name): a for name, a in names.items()}):
        initials = {name[0]: a for name, a in spelled.items()}
        if len(initials) == world.shape[1] and initials.keys() <= said:
            return initials
    return {other: a for name, a in names.items() for other in spellings(name, SAME_ACTION)} | names


def _by_number(said: set[tuple[int, ...]], world: World) -> dict[tuple[int, ...], int]:
    """Numbers are the task's own actions, or count from 1 if every action is there, or else count from 0."""
    count = world.shape[1]
    numbers = {found[0] for found in said if len(found) == 1}
    first = world.env_actions[0]
    if isinstance(first, int) and numbers <= set(range(first, first + count)):
        origin = first
    else:
        origin = 1 if numbers == set(range(1, count + 1)) else 0
    return {(origin + a,): a for a in range(count)}


def actions_by_label(cells: Iterable[str], world: World) -> dict[str, int | None]:
    """`actions_of` for labels that repeat, as they do where there is a line for each state and action."""
    distinct = list(dict.fromkeys(cells))
    actions = actions_of(distinct, world)
    if 0 in actions and world.shape[1] - 1 not in actions and 0 in unused_actions(world):
        raise InputError("it has an action 0, but the MDP has none. Number the actions as the MDP does.")
    return dict(zip(distinct, actions, strict=True))


def action_columns(headings: Iterable[object], world: World) -> dict[int, int] | None:
    """Where each action is among the headings, if they name every action once, and no action beyond.

    It is in the order of the actions. One that only fills a gap in an MDP's numbers may be left out.
    """
    headings = [str(heading) for heading in headings]
    actions = actions_of(headings, world)
    count = world.shape[1]
    one_too_many = Heading(words="", numbers=(count,))
    beyond = any(a is None and _parsed(text) == one_too_many for text, a in zip(headings, actions, strict=True))
    found = sorted((a, place) for place, a in enumerate(actions) if a is not None)
    columns = dict(found)
    if beyond or not columns or len(columns) < len(found):
        return None
    return columns if len(columns) == count or len(columns.keys() | unused_actions(world)) == count else None


def not_actions(labels: Iterable[object], world: World) -> InputError:
    names = ", ".join(world.action_names[:20])
    return InputError(f"the actions {brief(list(labels))} should be numbers from 0, or {names}.")


def with_unused_actions(values: Array, actions: Iterable[int], world: World) -> Array:
    """A table with the columns of `values` as these actions, and 0 for the others."""
    table = np.zeros((len(values), world.shape[1]))
    table[:, list(actions)] = values
    return table
