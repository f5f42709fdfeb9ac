"""An MDP inside the settings, so that they stand alone. It is text: a CSV's, or a large table's arrays packed."""

import base64
import io
import json
import unicodedata
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.errors import brief, notices, within
from tdgui.settings import limits
from tdgui.settings.text_files import PACKED, read_text
from tdgui.worlds.mdp.arrays import from_arrays, from_dict
from tdgui.worlds.mdp.text import has_header, read_transitions, table_text
from tdgui.worlds.mdp.transitions import Mdp, TableError, Transitions, checked, mdp_of

TABLE_ID = "tdgui/Table-v0"
TEXT_ROWS = 5_000  # the most that stay as text, which takes far longer to read again
HEAD = 20_000  # characters at the start of a file, among which a header is looked for
DTYPES = {  # of a packed table's columns, in their order
    "state": "<i4",
    "action": "<i4",
    "next_state": "<i4",
    "probability": "<f8",
    "reward": "<f8",
    "terminated": "?",
}


def is_table_data(value: Any) -> bool:
    """Whether this is meant as `P` or as `(T, R)`."""
    return isinstance(value, Mapping) or (isinstance(value, tuple | list) and len(value) == 2)


def is_table_file(path: Path) -> bool:
    """Whether a file is meant as an MDP, and not as a map, a Q-table or a log of steps."""
    with within(path), path.open(encoding="utf-8-sig") as file:
        return has_header(file.read(HEAD))


def is_packed(text: str) -> bool:
    return text.startswith(PACKED)


def parse_mdp(text: str, start: Any = None) -> Mdp:
    return mdp_of(_unpacked(text) if is_packed(text) else read_transitions(text), start)


def text_of_file(path: Path) -> str:
    with within(path):
        text = read_text(path, limits.TABLE_FILE_BYTES)
        rows = read_transitions(text)
    _notice_near_names(rows, path)
    return text if len(rows.state) <= TEXT_ROWS else _packed(rows)


def text_of_data(data: Any) -> str:
    with within("env"):
        rows = from_dict(data) if isinstance(data, Mapping) else from_arrays(*data)
    if len(rows.state) > TEXT_ROWS:
        return _packed(rows)
    states = np.array(rows.state_names, object)
    actions = np.array(rows.action_names, object)
    names = states[rows.state], actions[rows.action], states[rows.next_state]
    numbers = rows.probability, rows.reward, rows.terminated
    text = table_text(zip(*(column.tolist() for column in (*names, *numbers)), strict=True))
    return text if _keeps_names(text, rows) else _packed(rows)


def _keeps_names(text: str, rows: Transitions) -> bool:
    """Whether the text reads back with the same names. It loses a state that is in no row, and a blank name."""
    try:
        again = read_transitions(text)
    except TableError:
        return False
    return (again.state_names, again.action_names) == (rows.state_names, rows.action_names)


def _notice_near_names(rows: Transitions, path: Path) -> None:
    """Warns of a name that looks misspelt. It would silently be another action, or another state and so terminal."""
    for kind, names in (("states", rows.state_names), ("actions", rows.action_names)):
        spellings: dict[str, str] = {}
        for name in names:
            folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            first = spellings.setdefault(folded, name)
            if first != name and len(name) > 2:  # A and a are often meant to differ
                notices.warning("%s: %s and %s are taken as two %s.", path, brief(first), brief(name), kind)
                return

    # A terminal state that is an anagram of a state with rows probably has two letters swapped.
    with_rows = {rows.state_names[state] for state in np.unique(rows.state).tolist()}
    by_letters = {_sorted_letters(name): name for name in with_rows if len(name) > 3 and name.isalpha()}
    for name in rows.state_names:
        if name not in with_rows and _sorted_letters(name) in by_letters:
            meant = by_letters[_sorted_letters(name)]
            notices.warning("%s: %s has no rows, so it is terminal. Did you mean %s?", path, brief(name), brief(meant))
            return


def _sorted_letters(name: str) -> str:
    return "".join(sorted(name.casefold()))


def _packed(rows: Transitions) -> str:
    """A line of JSON with the names, then each column's bytes; compressed, in base64."""
    data = io.BytesIO()
    data.write(json.dumps([rows.state_names, rows.action_names, len(rows.state)]).encode() + b"\n")
    for column, dtype in DTYPES.items():
        data.write(getattr(rows, column).astype(dtype).tobytes())
    return PACKED + base64.b64encode(zlib.compress(data.getbuffer(), level=1)).decode()


def _unpacked(text: str) -> Transitions:
    damaged = TableError("this packed table is damaged.")
    try:
        compressed = base64.b64decode(text.removeprefix(PACKED))
        data = io.BytesIO(zlib.decompressobj().decompress(compressed, limits.TABLE_FILE_BYTES))
        states, actions, count = json.loads(data.readline())
        columns = []
        for dtype in map(np.dtype, DTYPES.values()):
            columns.append(np.frombuffer(data.read(count * dtype.itemsize), dtype, count))
        rows = Transitions([*map(str, states)], [*map(str, actions)], *columns)
    except (ValueError, TypeError, OverflowError, zlib.error):
        raise damaged from None
    for indices, names in ((rows.state, states), (rows.action, actions), (rows.next_state, states)):
        if len(indices) != count or not ((indices >= 0) & (indices < len(names))).all():
            raise damaged
    return checked(rows, lambda *_: damaged)
