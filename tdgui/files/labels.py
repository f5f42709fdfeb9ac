"""What people's column headings and row labels mean."""

import re
from collections.abc import Iterable, Sequence

from tdgui.errors import InputError, brief
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

STATE_HEADINGS = ("state", "s", "stateid", "stateindex", "observation", "obs")
ACTION_HEADINGS = ("action", "a", "actionid", "actionindex", "actionname")
Q_HEADINGS = ("q", "qvalue", "qvalues", "qval", "q(s,a)", "qsa", "actionvalue", "value")
OTHER_QUANTITIES = ("v", "value", "visits", "count", "n", "reward", "best", "bestaction", "policy", "max", "maxq")

ARROWS = {"←": "left", "↓": "down", "→": "right", "↑": "up"}
COMPASS = {"up": "north", "down": "south", "left": "west", "right": "east"}
SAME_ACTION = (
    *COMPASS.items(),
    ("stick", "stand", "stay"),
    ("coast", "none", "nothing", "neutral", "noop", "idle", "stay", "nopush"),
    ("pickup", "pick"),
    ("dropoff", "drop"),
)
FILLERS = ("q", "a", "action", "value", "val", "move", "go", "push")  # words around an action's name in a heading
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


def word(heading: object) -> str:
    return re.sub(r"[\s_'-]", "", str(heading).lower())


def _spellings(name: str, groups: Iterable[Sequence[str]]) -> set[str]:
    return {name}.union(*(group for group in groups if name in group))


def _pieces(heading: object) -> tuple[str, list[int]]:
    """The words of a heading, less fillers, and its numbers."""
    text = re.sub(r"^q\s*[(\[]\s*s\s*,", "", str(heading).lower())
    words = [ARROWS.get(piece, piece) for piece in re.findall(r"[^\W\d_]+|[←↓→↑]", text)]
    words = [piece for piece in dict.fromkeys(words) if piece not in FILLERS]
    return "".join(words), [int(number) for number in re.findall(r"-?\d{1,9}", re.sub(r"[.,]0+$", "", text))]


def has_named_actions(world: World) -> bool:
    return any(_pieces(name)[0] and not _pieces(name)[1] for name in world.action_names)


def action_of(heading: object, world: World) -> int | None:
    """The column in "up", "Q(up)", "north", "↑", "3", "action 3" or "up (3)"."""
    exact = [a for a, name in enumerate(world.action_names) if name == str(heading).strip()]
    if exact:
        return exact[0]
    said, numbers = _pieces(heading)
    if not said:
        return numbers[0] if len(numbers) == 1 and 0 <= numbers[0] < world.shape[1] else None
    names = [_pieces(name)[0] for name in world.action_names]
    matches = [a for a, name in enumerate(names) if said == name]
    matches = matches or [a for a, name in enumerate(names) if said in _spellings(name, SAME_ACTION)]
    return matches[0] if len(matches) == 1 and numbers in ([], matches) else None


def actions_of(headings: Iterable[object], world: World) -> list[int | None]:
    """Each heading's column. Initials, and numbers from 1, count only when every action is there."""
    headings = list(headings)
    count = world.shape[1]
    pieces = [_pieces(heading) for heading in headings]
    numbers = [found[0] if len(found) == 1 and not said else None for said, found in pieces]
    if set(numbers) - {None} == set(range(1, count + 1)):
        return [number and number - 1 for number in numbers]

    names = [_pieces(name)[0] for name in world.action_names]
    for spelled in (names, [COMPASS.get(name, name) for name in names]):
        initials = {name[:1]: a for a, name in enumerate(spelled) if name}
        found = [initials.get(said) for said, _ in pieces]
        if len(set(found) - {None}) == count:
            return found
    return [action_of(heading, world) for heading in headings]


def action_columns(headings: Iterable[object], world: World) -> list[int] | None:
    """Where each action is among the headings, if they name every action once, and no action beyond."""
    headings = list(headings)
    actions = actions_of(headings, world)
    count = world.shape[1]
    beyond = any(a is None and _pieces(heading) == ("", [count]) for heading, a in zip(headings, actions, strict=True))
    if beyond or sorted(a for a in actions if a is not None) != list(range(count)):
        return None
    return [actions.index(a) for a in range(count)]


def dimension_columns(headings: Sequence[str], world: World) -> list[int] | None:
    """Where each part of the state is among the headings, if they name every part once."""
    words = [word(heading) for heading in headings]
    columns = []
    for dimension in world.buckets.shown:
        spellings = _spellings(word(dimension.name), SAME_DIMENSION)
        found = [column for column, text in enumerate(words) if text in spellings]
        if len(found) != 1:
            return None
        columns += found
    return columns


def parts_of(label: object) -> list[str]:
    """What a label or a key is made of: (13, 2, False), "13_2_False" and "((13, 2), False)" each have three parts."""
    text = NUMPY_WRAPPING.sub("", str(label))
    if single := re.fullmatch(r"(?:[^\W\d]|\s)*(-?\d+)(?:\.0+|,00+)?", text):  # s12, state 12, 12.0
        return [single[1]]
    parts = re.split(r"[,;|]|(?<=\d)(?:[\s_]+|-(?=\d))", re.sub(r"[()\[\]'\"]", "", text))
    return [part.strip() for part in parts if part.strip()]


def _number(part: str, dimension: Dimension | None) -> int | None:
    if dimension and part in dimension.labels:
        return dimension.labels.index(part)
    if part.lower() in TRUTHS:
        return TRUTHS[part.lower()]
    whole = re.fullmatch(r"(?:[^\W\d]|\s)*(-?\d{1,12})(?:[.,]0+)?", part)
    return int(whole[1]) if whole else None


def place_of(parts: Sequence[str], world: World) -> tuple[int, ...] | None:
    """A state's number, or its coordinates. They may be out of the table's bounds."""
    shown = world.buckets.shown
    if len(parts) not in (1, len(shown)):
        return None
    numbers = [_number(part, shown[i] if len(parts) == len(shown) else None) for i, part in enumerate(parts)]
    return None if None in numbers else tuple(number or 0 for number in numbers)


def states_of(labels: Sequence[Sequence[str]], world: World, numbered: bool = False) -> list[int]:
    """The row that each label's parts name. `numbered` says that they are rows, not observations.

    Counting may start at 0, where the observations do, or at 1 if every state is there. Exactly one must fit.
    """
    places = [place_of(parts, world) for parts in labels]
    shown = world.buckets.shown
    lows = [0 if numbered or dimension.high is not None else int(dimension.low) for dimension in shown]
    readings = [[_row(place, origin, world) for place in places] for origin in {(0,) * len(shown), tuple(lows)}]
    if len(set(places)) == world.shape[0] and all(None in rows for rows in readings):
        readings.append([_row(place, [1] * len(shown), world, first=1) for place in places])

    fitting = {tuple(row or 0 for row in rows) for rows in readings if None not in rows}
    if len(fitting) > 1:
        raise InputError(
            f"its states could be observations of {world.name}, or could be counted from 0. List every state."
        )
    if not fitting:
        closest = min(readings[:2], key=lambda rows: rows.count(None))
        stranger = ", ".join(labels[closest.index(None)])
        raise InputError(
            f"{brief(stranger)} is not one of the {world.shape[0]:,} states of {world.name}. "
            "Check the task, its options and its buckets."
        )
    return list(fitting.pop())


def _row(place: tuple[int, ...] | None, origin: Sequence[int], world: World, first: int = 0) -> int | None:
    """`origin` is the first state's coordinates, and `first` its number."""
    if place is None:
        return None
    counts = world.buckets.counts
    if len(place) != len(counts):
        return place[0] - first if 0 <= place[0] - first < world.shape[0] else None
    row = 0
    for coordinate, low, count in zip(place, origin, counts, strict=True):
        if not 0 <= coordinate - low < count:
            return None
        row = row * count + coordinate - low
    return row
