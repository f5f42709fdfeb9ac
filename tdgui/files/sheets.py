"""Finding the Q-table in a sheet. Headings and labels decide what each cell is; where they do not, it is refused."""

import math
import re
import string
from collections import Counter
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.files import action_labels, labels, state_labels
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.files.labels import normalised
from tdgui.files.names import action_names, state_names
from tdgui.worlds.world import World

SAMPLE = 50  # rows that are enough to tell what a column holds
OUR_LABEL = re.compile(r"(\d+):\s(.+)")  # 12: row 3, column 0
TITLE = re.compile(r"\b(q|table|values)\b|[:=]", re.IGNORECASE)  # what marks a line of words as a sentence
INDEX_HEADING = re.compile(r"|unnamed:\d+|index|id|#|level\d+")


class Block(NamedTuple):
    """The rows of data, without the titles above them and the notes below."""

    header: list[str]  # empty if there is none
    rows: list[Row]
    width: int

    def column(self, place: int) -> list[str]:
        return [row.cell(place) for row in self.rows]

    def sample(self) -> "Block":
        """The first rows, which are enough to tell what a column holds."""
        return self._replace(rows=self.rows[:SAMPLE])

    def action_column(self) -> int | None:
        """The column headed `action`, or else the first with another heading for that."""
        found = self.headed(("action",)) or self.headed(labels.ACTION_HEADINGS)
        return found[0] if found else None

    def headed(self, headings: tuple[str, ...]) -> list[int]:
        return [place for place, heading in enumerate(self.header) if normalised(heading) in headings]


def table_in(sheet: Sheet, world: World) -> Array:
    """The numbers, in the order of the task's states and actions. The caller checks the shape."""
    if block := _pairs_block(sheet.rows, world):
        return _one_pair_a_line(sheet, block, world)
    block = _rows_block(sheet, world)
    named = action_labels.action_columns(block.header, world)
    columns = list(named.values()) if named else _action_columns(block, world)
    table = _numbers(sheet, block.rows, columns)
    if named and len(named) < world.shape[1]:
        table = action_labels.with_unused_actions(table, named, world)
    states = _states(block, columns, world) if len(columns) == world.shape[1] or block.header else None
    if states is None:
        return table
    _refuse_repeats(states, block)
    if len(columns) > world.shape[1] or not _may_fill_in(states, block, world):
        return table
    whole = np.zeros((world.shape[0], table.shape[1]))
    whole[states] = table
    return whole


def has_our_labels(sheet: Sheet) -> bool:
    """Whether each row says which values fall in its buckets, as our own export does."""
    return any(OUR_LABEL.fullmatch(cell) for row in sheet.rows[:SAMPLE] for cell in row.cells[:2])


def _without_notes(rows: list[Row], width: int, world: World) -> list[Row]:
    """The rows, less any notes at the end: lines that start with text, and are short or have no numbers."""
    names = state_names(world)
    end = len(rows)
    while end:
        cells = rows[end - 1].cells
        first = next((cell for cell in cells if cell), "")
        is_about_a_state = names and len(cells) >= width > 1 and names.find(first) is not None
        if is_about_a_state or count_numbers([first]) or (count_numbers(cells) and 2 * len(cells) > width):
            break
        end -= 1
    return rows[:end]


def _pairs_block(rows: list[Row], world: World) -> Block | None:
    """The block of a sheet that has a line for each state and action."""
    for place, row in enumerate(rows[: min(SAMPLE, len(rows) - 1)]):
        block = Block(row.cells, rows[place + 1 : place + 1 + SAMPLE], len(row.cells))
        action = block.action_column()
        if action is None or block.width < 3 or action_labels.action_columns(row.cells, world):
            continue
        # A spreadsheet's columns A, B, C and so on are not a heading `a` for the action.
        lettered = normalised(row.cells[action]) == "a" and not block.headed(labels.STATE_HEADINGS + labels.Q_HEADINGS)
        if not lettered and any(len(below.cells) == block.width for below in block.rows[:2]):
            return block._replace(rows=_without_notes(rows[place + 1 :], block.width, world))
    return None


def _rows_block(sheet: Sheet, world: World) -> Block:
    """The block of a sheet that has a line for each state."""
    rows = sheet.rows
    widths = Counter(len(row.cells) for row in rows[: 20 * SAMPLE] if count_numbers(row.cells))
    if not widths:
        raise InputError("it has no rows of numbers.")
    width = widths.most_common(1)[0][0]

    def holds_data(row: Row) -> bool:
        return 2 * count_numbers(row.cells) >= min(width, world.shape[1]) and 2 * len(row.cells) > width

    first = next((place for place, row in enumerate(rows) if holds_data(row)), 0)
    body = _without_notes(rows[first:], width, world)
    header = _header_among(rows[:first], width, sheet.separator, world)
    if _numbers_the_columns(body, world.shape[0]) or (not header and _names_the_columns(body, world)):
        header = body.pop(0).cells
        if len(body) > 1 and not count_numbers(body[0].cells):  # pandas may print the index's name on a line
            body.pop(0)
    if not body:
        raise InputError("it has no rows of numbers.")
    for row in body:
        if len(row.cells) > max(width, len(header)):
            raise InputError(f"line {row.line} has {len(row.cells)} cells, but most lines have {width}.")
    if header:  # a short header has nothing above the labels at the left
        header = [""] * (width - len(header)) + header
    return Block(header, body, width)


def _header_among(above: list[Row], width: int, separator: str, world: World) -> list[str]:
    """The nearest line above the numbers that names the actions, or else the last, unless that is a title."""
    for row in reversed(above):
        headings = _with_whole_names(row.cells, world) if separator == " " else row.cells
        if action_labels.action_columns(headings, world):
            return headings
    if len(above) > 1 and len(above[-1].cells) == 1 and normalised(above[-1].cells[0]) in labels.STATE_HEADINGS:
        above = above[:-1]  # pandas prints the index's name on a line below the headings
    cells = above[-1].cells if above else []
    if separator == " " and (len(cells) > width or TITLE.search(" ".join(cells))):
        return []
    return cells if len(cells) >= min(width, world.shape[1]) else []


def _with_whole_names(words: list[str], world: World) -> list[str]:
    """The headings in a line that was split at its spaces. An action such as "push left" is one heading."""
    names = {name.casefold() for name in world.action_names}
    headings: list[str] = []
    for word in words:
        if headings and f"{headings[-1]} {word}".casefold() in names:
            headings[-1] += f" {word}"
        else:
            headings.append(word)
    return headings


def _numbers_the_columns(rows: list[Row], states: int) -> bool:
    """Whether the first row is a header such as pandas' 0, 1, 2, and not a state that happens to have those values."""
    if len(rows) < 2:
        return False
    cells = rows[0].cells
    if not cells[0] and all(row.cells[0] for row in rows[1:SAMPLE]):  # the corner above the labels is empty
        return True
    counted = sorted(int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10)
    if not counted or counted[0] > 1 or counted != list(range(counted[0], counted[0] + len(counted))):
        return False
    if count_numbers(cells) > len(counted):
        return False
    if normalised(cells[0]) in labels.STATE_HEADINGS or len(rows) == states + 1:
        return True
    below = (cell for row in rows[1:] for cell in row.cells[-len(counted) :])
    return len(counted) > 1 and not any(cell.lstrip("-").isdecimal() for cell in below)


def _names_the_columns(rows: list[Row], world: World) -> bool:
    """Whether the first row is a header of actions whose names are numbers, such as −1, 0 and 1."""
    if len(rows) < 2:
        return False
    cells = rows[0].cells
    if sum(action is not None for action in map(action_names(world).find, cells)) < 2:
        return False
    could_be_header = len(rows) > world.shape[0] or any(normalised(cell) in labels.STATE_HEADINGS for cell in cells)
    return could_be_header and action_labels.action_columns(cells, world) is not None


def _action_columns(block: Block, world: World) -> list[int]:
    """The columns that hold the values, where no headings name them."""
    sample = block.sample()
    columns = [place for place in range(block.width) if count_numbers(sample.column(place))]
    if block.header:
        return _unnamed_action_columns(block, columns, world)
    leading = columns[: -world.shape[1]]
    labelled = leading and columns[len(leading)] in (1, len(world.buckets.counts))
    if labelled and all(_are_integers(sample.column(place)) for place in leading):
        return columns[len(leading) :]
    # Drop an index column, or a table that lacks an action would seem to have the right width.
    return (
        columns[1:] if _counts_up(sample.column(0)) and not _are_integers(sample.column(block.width - 1)) else columns
    )


def _unnamed_action_columns(block: Block, columns: list[int], world: World) -> list[int]:
    """The action columns in the order given, under headings that do not name them. Refused if that could be wrong."""
    headings = [normalised(heading) for heading in block.header]
    of_states = block.headed(labels.STATE_HEADINGS) + (state_labels.dimension_columns(block.header, world) or [])
    index = [0] if INDEX_HEADING.fullmatch(headings[0]) else []
    columns = [place for place in columns if place not in of_states + index]
    said = [headings[place] for place in columns]
    if len(columns) != world.shape[1] and (len(columns) == 1 or all(map(str.isdecimal, said))):
        return columns  # V, a flat table, or the wrong shape, which the caller names
    lettered = "".join(said) in ("", string.ascii_lowercase[: len(said)])  # as a spreadsheet names its columns
    names = action_names(world)
    names_some = any(names.find(block.header[place]) is not None for place in columns)
    unnamed = not (action_labels.has_named_actions(world) or names_some or set(said) & set(labels.OTHER_QUANTITIES))
    if len(columns) == world.shape[1] and (lettered or unnamed):
        return columns
    raise InputError(
        f"the headings {brief(block.header)} do not say which column is which action. Head one column for each of "
        f"{', '.join(world.action_names[:20])}, or number them from 0."
    )


def _are_integers(cells: list[str]) -> bool:
    return all(labels.parse_integer(cell) is not None for cell in cells)


def _counts_up(cells: list[str]) -> bool:
    numbers = [labels.parse_integer(cell) for cell in cells]
    return len(cells) > 1 and numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


def _numbers(sheet: Sheet, rows: list[Row], columns: list[int]) -> Array:
    try:
        cells = [row.cells[column] for row in rows for column in columns]
        table = np.array(cells, float).reshape(len(rows), len(columns))
        if sheet.decimal == "." and (table < math.inf).all():
            return table
    except (ValueError, IndexError):
        pass  # the slower way reads any spelling, and names a bad cell
    return np.array([[sheet.number(row, column, masks=True) for column in columns] for row in rows])


def _state_columns(block: Block, taken: list[int], world: World) -> list[int]:
    """The columns that say which state a line is about: by their headings, or else those before the `taken` ones."""
    named = [place for place in block.headed(labels.STATE_HEADINGS) if place not in taken]
    if len(named) > 1:
        raise InputError(f"the headings {brief(block.header)} name the state twice. Keep one of those columns.")
    if found := named or state_labels.dimension_columns(block.header, world):
        return found
    headings = [normalised(heading) for heading in block.header] or [""] * block.width
    sample = block.sample()
    before = [
        place
        for place in range(min(taken))
        if headings[place] not in labels.OTHER_QUANTITIES
        and any(state_labels.places_of(state_labels.state_parts(sample.column(place), world), world))
    ]
    if not before and min(taken) and not headings[0] and state_names(world):
        return [0]  # its labels are meant as names, so they must not be skipped as remarks
    unknown = [place for place in before if not INDEX_HEADING.fullmatch(headings[place])]
    if not unknown:
        return before if len(before) == len(world.buckets.counts) else before[:1]
    numbered = world.board is None and all(re.search(r"\d", headings[place]) for place in unknown)  # s0, s1, s2
    if numbered and len(unknown) == len(world.buckets.counts):
        return unknown
    # A column of bare numbers could be anything, unless it counts the lines.
    if len(unknown) == 1 and (_counts_up(sample.column(unknown[0])) or not count_numbers(sample.column(unknown[0]))):
        return unknown
    raise InputError(
        f"the headings {brief(block.header)} do not say which state a line is about. Head one column state, or one "
        f"for each of {', '.join(dimension.name for dimension in world.buckets.shown)}."
    )


def _states(block: Block, taken: list[int], world: World) -> list[int] | None:
    """The state that each line is about. None if the lines have no labels, or only remarks."""
    columns = _state_columns(block, taken, world)
    if not columns:
        return None
    if len(columns) == 1 and state_labels.are_row_numbers(block.column(columns[0]), world):
        return list(range(world.shape[0]))
    lines = list(zip(*map(block.column, columns), strict=True))
    ours = [OUR_LABEL.fullmatch(cells[0]) for cells in lines]
    if all(ours):
        return _our_states([label for label in ours if label], block, world)
    parts = list(map(list, lines)) if len(columns) > 1 else state_labels.state_parts(block.column(columns[0]), world)
    unreadable = [place for place, found in enumerate(state_labels.places_of(parts, world)) if found is None]
    if unreadable:
        if state_labels.are_remarks(parts, world, headed=bool(block.headed(labels.STATE_HEADINGS))):
            return None
        place = unreadable[0]
        label = brief(", ".join(lines[place]))
        raise InputError(f"line {block.rows[place].line}: {label} does not name a state of {world.name}.")
    is_an_index = not block.header or INDEX_HEADING.fullmatch(normalised(block.header[columns[0]])) is not None
    lists_every_state = len(parts) == world.shape[0] == len(set(lines))
    return state_labels.states_of(parts, world, numbered=is_an_index and lists_every_state)


def _our_states(found: list[re.Match[str]], block: Block, world: World) -> list[int]:
    """The states in a file that we exported. A few labels are compared with ours, to catch other bucket edges."""
    if names := state_names(world):
        given = [label[2].removeprefix(f"{world.buckets.shown[0].name} ") for label in found]
        if not set(given).isdisjoint(names.names):  # the MDP may list its states in another order now
            return state_labels.states_of([[name] for name in given], world)
    numbers = [label[1] for label in found]
    if state_labels.are_row_numbers(numbers, world):
        states = list(range(len(numbers)))
    else:
        states = state_labels.states_of([[number] for number in numbers], world, numbered=True)
    if not world.buckets.continuous:
        return states
    for place in {0, len(states) // 2, len(states) - 1}:
        theirs = found[place][2]
        ours = world.buckets.name(states[place])
        if theirs != ours:
            raise InputError(
                f"line {block.rows[place].line} is for {brief(theirs)}, but here that state is {brief(ours)}. "
                "Give the buckets and ranges that the table was made with."
            )
    return states


def _refuse_repeats(keys: list[int], block: Block) -> None:
    lines: dict[int, int] = {}
    for key, row in zip(keys, block.rows, strict=True):
        if lines.setdefault(key, row.line) != row.line:
            raise InputError(f"lines {lines[key]} and {row.line} give values for the same place. Keep one of them.")


def _may_fill_in(states: list[int], block: Block, world: World) -> bool:
    """Whether the states that it lacks are 0. Rows that go by name are this task's, however early they stop."""
    names = state_names(world)
    if names and any(names.find(cell) == states[0] for cell in block.rows[0].cells if not count_numbers([cell])):
        return True
    return state_labels.are_all_or_visited(states, world)


def _one_pair_a_line(sheet: Sheet, block: Block, world: World) -> Array:
    action = block.action_column()
    assert action is not None
    value = _value_column(block, action, world)
    states = _states(block, [action, value], world)
    if states is None:
        raise InputError(f"the headings {brief(block.header)} do not say which column is the state.")

    cells = block.column(action)
    actions = action_labels.actions_by_label(cells, world)
    places = []
    for row, state, cell in zip(block.rows, states, cells, strict=True):
        column = actions[cell]
        if column is None:
            raise InputError(f"line {row.line}: {brief(cell)} is not an action of {world.name}.")
        places.append(state * world.shape[1] + column)
    _refuse_repeats(places, block)

    table = np.zeros(world.shape if _may_fill_in(states, block, world) else (max(states) + 1, world.shape[1]))
    table.flat[places] = _numbers(sheet, block.rows, [value])[:, 0]
    return table


def _value_column(block: Block, action: int, world: World) -> int:
    """The column headed Q, or else the only one that is left."""
    found = block.headed(labels.Q_HEADINGS)
    if not found:
        like_q = [place for place, heading in enumerate(block.header) if normalised(heading).startswith("q")]
        found = like_q + block.headed(("value",))
    if not found:
        known = {action, *block.headed(labels.STATE_HEADINGS + labels.OTHER_QUANTITIES)}
        known.update(state_labels.dimension_columns(block.header, world) or [])
        others = [place for place in range(block.width) if place not in known]
        found = [place for place in others if not INDEX_HEADING.fullmatch(normalised(block.header[place]))]
    if len(found) != 1:
        raise InputError(f"the headings {brief(block.header)} do not say which column holds Q. Head just that one q.")
    return found[0]
