"""The usual headings of people's columns, and the spellings that any label can have."""

import re
from collections.abc import Iterable, Sequence

STATE_HEADINGS = ("state", "s", "stateid", "stateindex", "cell", "observation", "obs")
ACTION_HEADINGS = ("action", "a", "actionid", "actionindex", "actionname")
Q_HEADINGS = ("q", "qvalue", "qvalues", "qval", "q(s,a)", "qsa", "actionvalue")
OTHER_QUANTITIES = ("v", "value", "visits", "count", "n", "reward", "action", "best", "bestaction", "policy", "maxq")


def normalised(heading: object) -> str:
    """A heading in small letters, without spaces and the like: `Q value` and `q_value` are both `qvalue`."""
    return re.sub(r"[\s_'-]", "", str(heading).lower())


def spellings(name: str, groups: Iterable[Sequence[str]]) -> set[str]:
    return {name}.union(*(group for group in groups if name in group))


def parse_integer(text: str) -> int | None:
    """The number in 12, 12.0 or np.savetxt's 1.2e+01."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None
