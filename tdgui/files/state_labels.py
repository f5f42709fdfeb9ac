"""Which state a label, a key or a set of columns means."""

import re
from collections.abc import Iterable, Sequence
from typing import cast

from tdgui.errors import InputError, brief
from tdgui.files.labels import normalised, parse_integer, spellings
from tdgui.files.names import Names, has_own_names, lacks_state_0, state_names
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

Place = tuple[int, ...]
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


def dimension_columns(headings: Sequence[str], world: World) -> list[int] | None:
    """Where each part of the state is among the headings, if they name every part once."""
    words = [normalised(heading) for heading in headings]
    columns = []
    for dimension in world.buckets.shown:
        alike = spellings(normalised(dimension.name), SAME_DIMENSION)
        found = [column for column, text in enumerate(words) if text in alike]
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


def are_remarks(labels: Sequence[Sequence[str]], world: World, headed: bool = False) -> bool:
    """Whether the labels only describe rows that are in the task's order. `headed` says that they are called states.

    A user's own names are never replaced by remarks. Ours may be, if those that remain are on their own rows.
    """
    is_named = state_names(world) is not None
    if is_named and has_own_names(world):
        return False
    places = places_of(labels, world)
    if not any(places):
        return not headed
    are_in_order = len(places) == world.shape[0] and all(place in (None, (row,)) for row, place in enumerate(places))
    return is_named and are_in_order and None in places


def are_all_or_visited(states: list[int], world: World) -> bool:
    """Whether missing states can be taken as never visited. 0, 1, 2 and so on, stopping early, is another task."""
    count = max(states) + 1
    if count == world.shape[0] or len(set(states)) < count:
        return True
    return world.model is not None and not world.model.reachable[count:].any()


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
    could_be_misread = has_own_names(world) and any(number != state for number, state in names.by_number.items())
    if not could_be_misread:
        given = [text if (state := found[text]) is None else names.names[state] for text in texts]
        return _counted_states([[text] for text in given], world, numbered)

    numbers = {text: names.count_in(text) for text in found}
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
        names.refuse_two_readings(cast(dict[int, int], counted))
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
