"""What people's column headings and row labels mean."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.files.names import Names, lacks_state_0, state_names, unused_actions
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

Place = tuple[int, ...]

STATE_HEADINGS = ("state", "s", "stateid", "stateindex", "cell", "observation", "obs")
ACTION_HEADINGS = ("action", "a", "actionid", "actionindex", "actionname")
Q_HEADINGS = ("q", "qvalue", "qvalues", "qval", "q(s,a)", "qsa", "actionvalue")
OTHER_QUANTITIES = ("v", "value", "visits", "count", "n", "reward", "action", "best", "bestaction", "policy", "maxq")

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
SAME_DIMENSION = (
    ("row", "r", "i", "taxirow"),
    ("column", "col", "c", "j", "taxicol"),
    ("sum", "player", "playersum", "playertotal", "total", "hand"),
    ("dealer", "dealercard", "dealershowing", "dealerupcard", "showing", "upcard"),
    ("usableace", "ace", "usable", "soft"),
    ("passenger", "passengerlocation", "passloc"),
    ("destination", "dest", "destidx"),
)
TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
NUMPY_WRAPPING = re.compile(r"np\.\w+\(|np\.|(?<=True)_|(?<=False)_")  # np.int64(3), np.True_
NUMPY_WRAPPED = re.compile(r"np\.\w+\(([^()]*)\)")
PAIR = re.compile(r"""\((.+?), ?('[^']*'|"[^"]*"|[^,()'"]+)\)""")  # ('s1', 'go')


def normalised(heading: object) -> str:
    """A heading in small letters, without spaces and the like: `Q value` and `q_value` are both `qvalue`."""
    return re.sub(r"[\s_'-]", "", str(heading).lower())


def _spellings(name: str, groups: Iterable[Sequence[str]]) -> set[str]:
    return {name}.union(*(group for group in groups if name in group))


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


def actions_of(headings: Iterable[object], world: World) -> list[int | None]:
    """The column that each heading means: "up", "Q(up)", "north", "U", "↑", "3", "action 3" or "up (3)".

    The task's own name for an action wins over any other reading.
    """
    texts = [str(heading).strip() for heading in headings]
    parsed = [_parsed(text) for text in texts]
    names = Names(world.action_names)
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
    if world.task.takes_table or world.own_functions:
        names.refuse_two_readings({numbers[0]: by_number[numbers] for numbers in sorted(said)}, "action")
    return by_number


def actions_by_label(cells: Iterable[str], world: World) -> dict[str, int | None]:
    """`actions_of` for labels that repeat, as they do where there is a line for each state and action."""
    distinct = list(dict.fromkeys(cells))
    actions = actions_of(distinct, world)
    if 0 in actions and world.shape[1] - 1 not in actions and 0 in unused_actions(world):
        raise InputError("it has an action 0, but the MDP has none. Number the actions as the MDP does.")
    return dict(zip(distinct, actions, strict=True))


def _by_words(said: set[str], world: World) -> dict[str, int]:
    """The action for each spelling of a name. Initials count only if the headings have every action's initial."""
    names = _plain_names(world)
    for spelled in (names, {COMPASS.get(name, name): a for name, a in names.items()}):
        initials = {name[0]: a for name, a in spelled.items()}
        if len(initials) == world.shape[1] and initials.keys() <= said:
            return initials
    return {other: a for name, a in names.items() for other in _spellings(name, SAME_ACTION)} | names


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


def with_unused_actions(values: Array, actions: Iterable[int], world: World) -> Array:
    """A table with the columns of `values` as these actions, and 0 for the others."""
    table = np.zeros((len(values), world.shape[1]))
    table[:, list(actions)] = values
    return table


def dimension_columns(headings: Sequence[str], world: World) -> list[int] | None:
    """Where each part of the state is among the headings, if they name every part once."""
    words = [normalised(heading) for heading in headings]
    columns = []
    for dimension in world.buckets.shown:
        spellings = _spellings(normalised(dimension.name), SAME_DIMENSION)
        found = [column for column, text in enumerate(words) if text in spellings]
        if len(found) != 1:
            return None
        columns += found
    return columns


def parts_of(label: object) -> list[str]:
    """What a label or a key is made of: (13, 2, False), "13_2_False" and "((13, 2), False)" each have three parts."""
    text = re.sub(r"(?<=\d):\s.*", "", str(label))  # 12: row 3, column 0
    if text.isdecimal():
        return [text]
    text = NUMPY_WRAPPING.sub("", text)
    if single := re.fullmatch(r"(?:[^\W\d]|\s)*(-?\d+)(?:\.0+|,00+)?", text):  # s12, state 12, 12.0
        return [single[1]]
    parts = re.split(r"[,;|]|(?<=\d)(?:[\s_]+|-(?=\d))", re.sub(r"[()\[\]'\"]", "", text))
    return [part.strip() for part in parts if part.strip()]


def state_parts(labels: Iterable[object], world: World) -> list[list[str]]:
    """`parts_of` each label. Where states have names, a label such as s1 or (0, 1) stays whole."""
    names = state_names(world)
    if names is None:
        return [parts_of(label) for label in labels]

    def parts(text: str) -> list[str]:
        place = names.find(text)
        if place is not None:
            return [names.names[place]]
        return parts_of(text) if _number(text, {}) is None else [text]

    return [parts(str(label).strip()) for label in labels]


def pair_parts(keys: Iterable[object], world: World) -> list[list[str]]:
    """`parts_of` each (state, action). The task's own names stay whole."""
    states = state_names(world)
    actions = set(world.action_names)

    def parts(key: object) -> list[str]:
        pair = PAIR.fullmatch(NUMPY_WRAPPED.sub(r"\1", str(key)))
        if pair is None:
            return parts_of(key)
        state, action = (part.strip("'\"") for part in pair.groups())
        return [*([state] if states else parts_of(state)), *([action] if action in actions else parts_of(action))]

    return [parts(key) for key in keys]


def _number(part: str, named: dict[str, int]) -> int | None:
    if part in named:
        return named[part]
    if part.lower() in TRUTHS:
        return TRUTHS[part.lower()]
    return parse_integer(part if part.isdecimal() else re.sub(r"^(?:[^\W\d]|\s)+", "", part))  # row 3


def parse_integer(text: str) -> int | None:
    """The number in 12, 12.0 or np.savetxt's 1.2e+01."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def places_of(labels: Sequence[Sequence[str]], world: World) -> list[Place | None]:
    """The state's number, or its coordinates, in each label's parts. They may be out of the table's bounds."""
    shown = world.buckets.shown
    whole = [parts for parts in labels if len(parts) == len(shown)]
    named = [_buckets_by_name(dimension, (parts[i] for parts in whole)) for i, dimension in enumerate(shown)]

    def place_of(parts: Sequence[str]) -> Place | None:
        if len(parts) not in (1, len(named)):
            return None
        numbers = tuple(map(_number, parts, named if len(parts) == len(named) else [{}]))
        return None if None in numbers else cast(Place, numbers)

    return [place_of(parts) for parts in labels]


def _buckets_by_name(dimension: Dimension, said: Iterable[str]) -> dict[str, int]:
    """A name that several buckets share means the first of them.

    Numbers are names only if all that are `said` are, so 0, 1, 2 and 3 count the buckets that are named 1, 2, 4 and 8.
    """
    named = {name: bucket for bucket, name in reversed(list(enumerate(dimension.labels)))}
    if named and any(part.isdecimal() and part not in named for part in said):
        return {name: bucket for name, bucket in named.items() if not name.isdecimal()}
    return named


def are_row_numbers(cells: list[str], world: World) -> bool:
    """Whether these are 0, 1, 2 and so on for every state, and cannot be the states' names. That is quick to see."""
    shown = world.buckets.shown
    could_be_names = len(shown) == 1 and bool(shown[0].labels)
    return not could_be_names and len(cells) == world.shape[0] and cells == list(map(str, range(len(cells))))


def states_of(labels: Sequence[Sequence[str]], world: World, numbered: bool = False) -> list[int]:
    """The row that each label's parts name. `numbered` says that numbers are rows, not observations."""
    names = state_names(world)
    if names and all(len(parts) == 1 for parts in labels):
        states = _named_states([parts[0] for parts in labels], names, world, numbered)
    else:
        states = _counted_states(labels, world, numbered)
    if 0 in states and world.shape[0] - 1 not in states and lacks_state_0(world):
        raise InputError("it has a state 0, but the MDP has none. Number the states as the MDP does.")
    return states


def _named_states(texts: list[str], names: Names, world: World, numbered: bool) -> list[int]:
    """The task's own names win. Other labels may count the rows, unless that could be a misreading of names."""
    found = {text: names.find(text) for text in dict.fromkeys(texts)}
    unknown = [text for text, state in found.items() if state is None]
    if not unknown:
        return cast(list[int], [found[text] for text in texts])
    if all(number == state for number, state in names.by_number.items()):  # no name can be taken for another row
        given = [text if (state := found[text]) is None else names.names[state] for text in texts]
        return _counted_states([[text] for text in given], world, numbered)

    numbers = {text: parse_integer(text) for text in found}
    counts_all = set(numbers.values()) == set(range(world.shape[0]))
    if not counts_all and (len(unknown) < len(found) or None in numbers.values()):
        label = next((text for text in unknown if numbers[text] is None), unknown[0])
        raise InputError(
            f"{brief(label)} is not the name of a state of {world.name}. Write every state's name, such as "
            f"{brief(names.names[0])}, or every state's row from 0."
        )
    states = _counted_states([[str(numbers[text])] for text in texts], world, numbered)
    if not (numbered and counts_all):
        counted = {numbers[text]: state for text, state in zip(texts, states, strict=True)}
        names.refuse_two_readings(cast(dict[int, int], counted), "state")
    return states


def _counted_states(labels: Sequence[Sequence[str]], world: World, numbered: bool) -> list[int]:
    """Counting may start at 0, where the observations do, or at 1 if every state is there. Exactly one must fit."""
    places = places_of(labels, world)
    shown = world.buckets.shown
    lows = [0 if numbered or dimension.high is not None else int(dimension.low) for dimension in shown]
    origins = {(0,) * len(shown), tuple(lows)}
    counts = world.buckets.counts
    rows = world.shape[0]
    readings = [[_row(place, origin, counts, rows) for place in places] for origin in origins]
    if len(set(places)) == rows and all(None in reading for reading in readings):
        readings.append([_row(place, [1] * len(shown), counts, rows, first=1) for place in places])

    fitting = {tuple(row or 0 for row in reading) for reading in readings if None not in reading}
    if len(fitting) > 1:
        raise InputError(
            f"its states could be observations of {world.name}, or could be counted from 0. List every state."
        )
    if not fitting:
        closest = min(readings[:2], key=lambda reading: reading.count(None))
        unknown = ", ".join(labels[closest.index(None)])
        raise InputError(
            f"{brief(unknown)} is not one of the {world.shape[0]:,} states of {world.name}. "
            "Check the task, its options and its buckets."
        )
    return list(fitting.pop())


def _row(place: Place | None, origin: Sequence[int], counts: Sequence[int], rows: int, first: int = 0) -> int | None:
    """`origin` is the first state's coordinates, and `first` its number."""
    if place is None:
        return None
    if len(place) != len(counts):
        return place[0] - first if 0 <= place[0] - first < rows else None
    row = 0
    for coordinate, low, count in zip(place, origin, counts, strict=True):
        if not 0 <= coordinate - low < count:
            return None
        row = row * count + coordinate - low
    return row
