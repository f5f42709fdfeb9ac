"""An MDP as the text of a CSV file, as people type it and spreadsheets save it."""

import csv
import difflib
import io
import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import brief
from tdgui.settings.numbers import parse_quantity
from tdgui.worlds.mdp.transitions import TableError, Transitions, checked, from_names

SPELLINGS = {  # the headings that can mean each column, as `_word` gives them
    "state": "state states s st s0 from fromstate currentstate current source origin",
    "action": "action actions a at act",
    "next_state": "nextstate nextstates s' state' sprime stateprime sp s1 s2 st1 ns snext nexts statenext next to "
    "tostate newstate successor successorstate target destination",
    "probability": "probability probabilities p pr prob probs proba chance t transitionprobability transitionprob",
    "reward": "reward rewards r rt1 rew payoff expectedreward immediatereward",
    "terminated": "terminated terminal terminates done isterminal isterminated isdone end ends",
}
COLUMNS = tuple(SPELLINGS)
NEEDED = COLUMNS[:5]
PROBABILITY = COLUMNS.index("probability")
COLUMN_SPELLED = {word: column for column, words in SPELLINGS.items() for word in words.split()}
SEPARATORS = ",;\t| "
FORMULA_GUARD = re.compile("^'(?=[-=+@])")  # the apostrophe that keeps a spreadsheet from taking a name for a formula
TITLE_LINES = 100  # the most that may come before the header
TRUE = {"true", "t", "yes", "y", "x", "1", "1.0", "1,0", "wahr", "vrai", "verdadero"}
FALSE = {"false", "f", "no", "n", "-", "0", "0.0", "0,0", "falsch", "faux", "falso", ""}


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    places: dict[str, int]  # where in `cells` each of COLUMNS is, for those that the header names


def has_header(text: str) -> bool:
    """Whether this is meant as an MDP, and not as a Q-table or a log of steps."""
    return {"next_state", "probability"} <= _likeliest_header(text).places.keys()


def read_rows(text: str) -> list[list[str]]:
    """Each row's cells as they were typed, in the order of `COLUMNS`."""
    return [list(cells) for _, cells in _rows(text, _header(text))]


def table_text(rows: Iterable[Sequence[object]]) -> str:
    """The header, and a line for each row."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
    return text.getvalue()


def read_transitions(text: str) -> Transitions:
    header = _header(text)
    # A column has few distinct cells, so each is kept and understood once, and a row holds its index.
    states: dict[str, int] = {}
    actions: dict[str, int] = {}
    numbers: dict[str, int] = {}
    endings: dict[str, int] = {}
    indices = array("i")
    for line, (state, action, next_state, probability, reward, terminated) in _filled_down(_rows(text, header)):
        indices.extend(
            (
                line,
                states.setdefault(state, len(states)),
                actions.setdefault(action, len(actions)),
                states.setdefault(next_state, len(states)),
                numbers.setdefault(probability, len(numbers)),
                numbers.setdefault(reward, len(numbers)),
                endings.setdefault(terminated, len(endings)),
            )
        )
    lines, state_at, action_at, next_at, probability_at, reward_at, ending_at = np.reshape(indices, (-1, 7)).T

    def fault(message: str, rows: Array) -> TableError:
        return TableError(message, *lines[rows].tolist())

    cells = list(numbers)
    values = _values(cells, _decimal_mark(cells, header.separator))
    for column, at in (("probability", probability_at), ("reward", reward_at)):
        bad = np.flatnonzero(~np.isfinite(values[at]))
        if len(bad):
            raise fault(_why_no_number(column, cells[at[bad[0]]]), bad[:1])
    for ending, index in endings.items():
        if ending.lower() not in TRUE | FALSE:
            raise fault(f"terminated is {brief(ending)}. Write true or false.", np.flatnonzero(ending_at == index)[:1])

    endings_by_row = np.array([ending.lower() in TRUE for ending in endings], bool)[ending_at]
    places = state_at, action_at, next_at
    rows = from_names(list(states), list(actions), places, values[probability_at], values[reward_at], endings_by_row)
    return checked(rows, fault)


def _lines(text: str) -> Iterator[str]:
    """The text's lines. It is split a megabyte at a time, since a large table has millions of them."""
    pieces = re.finditer(r"(?s:.{1,1000000})[^\n]*\n?", text)
    return chain.from_iterable(io.StringIO(piece[0], newline="") for piece in pieces)


def _word(title: str) -> str:
    """`Next State`, `next_state` and `Next state (s′)` are one word."""
    bare = re.sub(r"[(\[].*", "", title.lower())
    return re.sub(r"[^\w']|_", "", re.sub("[′’`´]", "'", bare))


def _likeliest_header(text: str) -> Header:
    """The first line that names the most columns."""
    best = Header(0, ",", [], {})
    for number, line in enumerate(islice(_lines(text), TITLE_LINES), 1):
        line = re.sub(r"(?<=\w)\([^()]*\)", "", line[:10_000])  # the comma in p(s'|s,a) separates no columns
        for separator in SEPARATORS:
            titles = next(csv.reader([line.lstrip("# ")], delimiter=separator, skipinitialspace=True), [])
            cells = [title.strip() for title in titles]
            places = {COLUMN_SPELLED[word]: i for i, word in enumerate(map(_word, cells)) if word in COLUMN_SPELLED}
            places |= {column: cells.index(column) for column in COLUMNS if column in cells}
            if len(places) > len(best.places):
                best = Header(number, separator, cells, places)
        if best.places.keys() >= set(NEEDED):
            break
    return best


def _header(text: str) -> Header:
    header = _likeliest_header(text)
    wanted = f"An MDP has the columns {', '.join(NEEDED)}, and may have terminated."
    if len(header.places) < 2:
        raise TableError(f"{'there is no header' if text.strip() else 'the table is empty'}. {wanted}")
    for place, cell in enumerate(header.cells):
        if place in header.places.values():
            continue
        column = COLUMN_SPELLED.get(_word(cell))
        if column and (cell == column or header.cells[header.places[column]] != column):
            other = header.cells[header.places[column]]
            raise TableError(f"{brief(cell)} and {brief(other)} could both be the {column}. Keep one.", header.line)
        missing = [column for column in COLUMNS if column not in header.places]
        if meant := difflib.get_close_matches(cell.lower(), missing, n=1, cutoff=0.8):
            raise TableError(f"there is no such column as {brief(cell)}. Did you mean {meant[0]!r}?", header.line)
    for column in NEEDED:
        if column not in header.places:
            raise TableError(f"the header has no {column} column. {wanted}", header.line)
    return header


def _rows(text: str, header: Header) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line and its cells in the order of `COLUMNS`, less blank rows, comments and repeated headers."""
    width = len(header.cells)
    padding = [""] * (width + 1)  # for a short row. Its last blank also stands for a column that the header lacks.
    pick = itemgetter(*(header.places.get(column, -1) for column in COLUMNS))
    has_guarded_cells = "'" in text
    lines = islice(_lines(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    try:
        for cells in reader:
            if has_guarded_cells:
                cells = [FORMULA_GUARD.sub("", cell.strip()) for cell in cells]
            row = tuple(map(str.strip, pick(cells + padding)))
            looks_like_data = row[PROBABILITY][:1].isdigit()  # a quick test, which settles most rows
            if not looks_like_data and _is_filler(cells, row, header):
                continue
            if len(cells) > width and any(map(str.strip, cells[width:])):
                raise TableError(
                    "this row has more cells than the header. Quote a cell that holds the separator, "
                    "and write decimals with a point.",
                    header.line + reader.line_num,
                )
            yield header.line + reader.line_num, row
    except csv.Error as error:
        raise TableError(f"{error}. Is a quote left open?", header.line + reader.line_num) from None


def _is_filler(cells: list[str], row: tuple[str, ...], header: Header) -> bool:
    is_comment = "".join(cells[:1]).startswith(("# ", "//")) and parse_quantity(row[PROBABILITY], ".") is None
    is_rule = not "".join(row).strip("-:")  # blank, or the dashes under a Markdown header
    repeats_header = [cell.strip() for cell in cells[: len(header.cells)]] == header.cells
    return is_comment or is_rule or repeats_header


def _filled_down(rows: Iterable[tuple[int, tuple[str, ...]]]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """A blank state or action is that of the row above, as merged cells are saved."""
    state_above = ""
    action_above = ""
    for line, row in rows:
        state, action, next_state, probability, reward, terminated = row
        if not (state and action and next_state):
            if not (action or next_state or probability or reward):
                continue  # a note, or a terminal state that is listed with nothing to do
            state = state or state_above
            if not action and state == state_above:
                action = action_above
            row = state, action, next_state, probability, reward, terminated
            if not (state and action and next_state):
                raise TableError(f"the {COLUMNS[row.index('')]} is missing.", line)
        state_above = state
        action_above = action
        yield line, row


def _decimal_mark(cells: list[str], separator: str) -> str | None:
    """The mark of the first number that has only one reading. None if there is none, and the separator is no clue."""
    for cell in (cell for cell in cells if "." in cell or "," in cell):
        with_point = parse_quantity(cell, ".")
        with_comma = parse_quantity(cell, ",")
        if (with_point is None) != (with_comma is None):
            return "," if with_point is None else "."
    return None if separator == ";" or any("," in cell for cell in cells) else "."


def _values(cells: list[str], decimal: str | None) -> Array:
    """Each cell's number. NaN for a cell that is no number, or that could be either of two."""

    def value(cell: str) -> float:
        with_point = parse_quantity(cell, ".")
        if decimal == "." and with_point is not None:
            return with_point
        with_comma = parse_quantity(cell, ",")
        # Typed rows can mix the two marks, so a cell with only one reading is taken whatever the table's mark.
        if with_comma is None:
            return math.nan if with_point is None else with_point
        if with_point is None or with_point == with_comma or decimal == ",":
            return with_comma
        return math.nan

    return np.array([value(cell) for cell in cells], float)


def _why_no_number(column: str, cell: str) -> str:
    if not cell:
        return f"the {column} is missing."
    if re.search("[.,]", cell) and None not in (parse_quantity(cell, "."), parse_quantity(cell, ",")):
        return f"the {column} {brief(cell)} could have a decimal mark or a thousands separator. Write it plainly."
    return f"the {column} {brief(cell)} is not a finite number. Write it like 0.25, 1/4 or -3."
