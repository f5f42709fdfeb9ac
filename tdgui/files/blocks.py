"""Finding a sheet's rows of data and their header, among its titles and notes."""

import re
from collections import Counter
from typing import NamedTuple

from tdgui.errors import InputError
from tdgui.files import action_labels, labels
from tdgui.files.delimited import Row, Sheet, count_numbers
from tdgui.files.labels import normalised
from tdgui.files.names import action_names, state_names
from tdgui.worlds.world import World

SAMPLE = 50  # rows that are enough to tell what a column holds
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


def pairs_block(rows: list[Row], world: World) -> Block | None:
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


def rows_block(sheet: Sheet, world: World) -> Block:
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


def counts_up(cells: list[str]) -> bool:
    numbers = [labels.parse_integer(cell) for cell in cells]
    return len(cells) > 1 and numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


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
