"""What people's column headings and row labels mean."""

import re
from collections.abc import Iterable, Sequence

from tdgui.worlds.world import World

ARROWS = {"←": "left", "↓": "down", "→": "right", "↑": "up"}
STATE_HEADINGS = ("state", "s", "stateid", "observation", "obs")


def word(heading: object) -> str:
    return re.sub(r"[\s_'-]", "", str(heading).lower())


def action_of(heading: object, world: World) -> int | None:
    """The action in "up", "Q_up", "Q(up)", "U", "↑", "3" or "action 3"."""
    names = [word(name) for name in world.action_names]
    bare = re.sub(r"^q[(\[]?(s,)?|[)\]]$", "", word(heading))
    for text in (word(heading), ARROWS.get(bare, bare)):
        initials = [a for a, name in enumerate(names) if name[0] == text]
        if text in names or len(initials) == 1:
            return names.index(text) if text in names else initials[0]
    number = re.fullmatch(r"(?:a|action)?(\d{1,6})", bare)
    return int(number[1]) if number and int(number[1]) < len(names) else None


def action_columns(headings: Iterable[object], world: World) -> list[int] | None:
    """Where each action is among the headings, if they name every action once."""
    headings = list(headings)
    actions = [action_of(heading, world) for heading in headings]
    beyond = str(world.shape[1]) in map(word, headings)  # numbered columns go on past this task's actions
    once = all(actions.count(a) == 1 for a in range(world.shape[1]))
    return [actions.index(a) for a in range(world.shape[1])] if once and not beyond else None


def state_of(label: object, counts: Sequence[int]) -> int | None:
    """The row in "12", "s12", "12: row 3, column 0" or "(3, 0)". It may be past the table's end."""
    text = str(label).partition(":")[0].replace("True", "1").replace("False", "0")
    if single := re.fullmatch(r"(?:[^\W\d]|\s)*(\d{1,12})(?:[.,]0+)?", text):
        return int(single[1])
    place, row = [int(number) for number in re.findall(r"\d{1,12}", text)], 0
    if len(place) != len(counts) or re.search(r"\d\.\d|-\d", text):
        return None
    for index, count in zip(place, counts, strict=True):
        if index >= count:
            return None
        row = row * count + index
    return row
