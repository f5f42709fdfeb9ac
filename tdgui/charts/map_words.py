"""The numbers and letters in a map's cells, each as large as its cell allows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdgui.charts import colours
from tdgui.charts.data import Map
from tdgui.charts.shapes import MOST_WEDGES, Size, short, spaced_greedy, turned_to_actions
from tdgui.compiled.jit import Array

LEGIBLE = 8  # pixels
LARGEST = 1.6  # times the size of ordinary text
LETTER_WIDTH = 0.64  # of the size of the text, at most
MOST_NUMBERED = 400  # cells
# The room that a cell's number needs, in multiples of the size of its text.
NUMBER_WIDTH = 3.1
NUMBER_AND_ARROWS_WIDTH = 4.4
NUMBER_HEIGHT = 1.5
WEDGE_NUMBER = np.array([(0.31, 0)])  # where an action's value is written: along and across its direction, in cells
MOST_TIED_LETTERS = 4  # a longer list of tied actions is cut to its first
ENDINGS = {"G": "goal", "H": "×", "C": "×"}  # written across a cell
PLACES = "Srgyb"  # the start and Taxi's depots, written in a corner


class Word(NamedTuple):
    x: float  # of its middle, in cells
    y: float
    text: str
    size: float  # pixels
    ink: tuple[int, ...]  # RGBA bytes


def number_size(picture: Map, cell: Size, text_size: float) -> float:
    """The size in pixels of the numbers in the cells, or 0 if they are not written."""
    layout = picture.layout
    if not picture.numbers or picture.values.size > MOST_NUMBERED or (layout.glyphs and not layout.square):
        return 0
    if picture.wedges is None:
        needed_width = NUMBER_WIDTH if picture.greedy is None else NUMBER_AND_ARROWS_WIDTH
        size = min(cell.width / needed_width, cell.height / NUMBER_HEIGHT)
    elif len(layout.moves) > MOST_WEDGES:
        return 0
    else:
        are_shares = picture.limits[0] >= 0 and picture.limits[1] <= 1  # such as ".63", where others are "-21.3"
        size = cell.width / (6 if are_shares else 8)
    return min(size, LARGEST * text_size) if size >= LEGIBLE else 0


def words(picture: Map, cells: Array, cell: Size, text_size: float) -> list[Word]:
    """All the text in a map's cells. `cells` are the cells' colours, which decide the colour of the text."""
    numbers = number_size(picture, cell, text_size)
    letters = min(max(min(cell) / 5, text_size), min(cell) / 1.2, LARGEST * text_size)
    written = [*_values(picture, numbers), *_actions(picture, cell, text_size, numbers)]
    written += _scenery(picture, cell, letters)
    found = [
        Word(x, y, text, size, tuple(ink))
        for (x, y, text, size), ink in zip(written, _inks(written, cells), strict=True)
        if size >= LEGIBLE
    ]
    return found + _wedge_values(picture, numbers)


Written = tuple[float, float, str, float]  # a word without its ink


def _inks(written: list[Written], cells: Array) -> list[list[int]]:
    rows = [int(y) for _, y, _, _ in written]
    columns = [int(x) for x, _, _, _ in written]
    inks: list[list[int]] = colours.inks_on(cells[rows, columns]).tolist()
    return inks


def _values(picture: Map, size: float) -> Iterator[Written]:
    if size and picture.wedges is None:
        for row, column in np.argwhere(~np.isnan(picture.values)).tolist():
            yield column + 0.5, row + 0.5, short(picture.values[row, column]), size


def _wedge_values(picture: Map, size: float) -> list[Word]:
    if not size or picture.wedges is None:
        return []
    points, places = turned_to_actions(picture, ~np.isnan(picture.wedges), WEDGE_NUMBER)
    values = picture.wedges[places]
    inks = colours.inks_on(colours.paint(picture, values))
    return [
        Word(x, y, _narrow(value), size, tuple(ink))
        for (x, y), value, ink in zip(points[:, 0].tolist(), values.tolist(), inks.tolist(), strict=True)
    ]


def _narrow(value: float) -> str:
    """Such as "-.25": with a hyphen for the minus sign, and no leading zero."""
    return re.sub(r"\b0\.", ".", short(value)).replace("−", "-")


def _actions(picture: Map, cell: Size, text_size: float, numbers: float) -> Iterator[Written]:
    """The greedy actions that have no arrow."""
    layout = picture.layout
    greedy, pixels = spaced_greedy(picture, cell)
    if greedy is None or not layout.glyphs:
        return
    size = numbers or min(pixels / 1.15, max(pixels / 2.5, text_size), LARGEST * text_size)
    best = greedy & layout.lettered
    for row, column in np.argwhere(best.any(axis=-1)).tolist():
        tied = [layout.glyphs[action] for action in np.flatnonzero(best[row, column])]
        text = ",".join(tied)
        if len(tied) > 1 and len(text) > MOST_TIED_LETTERS:
            text = f"{tied[0]}…"
        fitting = min(size, max(cell.width / (LETTER_WIDTH * len(text) + 0.3), LEGIBLE))
        yield column + 0.5, row + (0.26 if numbers else 0.5), text, fitting


def _scenery(picture: Map, cell: Size, size: float) -> Iterator[Written]:
    """Prizes, starts, goals and traps."""
    layout = picture.layout
    if layout.letters is None or size < LEGIBLE:
        return
    corner_size = min(size, max(min(cell) / 5.5, LEGIBLE))
    for letter, reward in layout.prizes.items():
        for row, column in np.argwhere(layout.letters == letter).tolist():
            yield column + 0.24, row + 0.16, f"{reward:+g}".replace("-", "−"), corner_size
    for row, column in np.argwhere(np.isin(layout.letters, [*ENDINGS, *PLACES])).tolist():
        letter = str(layout.letters[row, column])
        if letter.upper() in layout.prizes:  # where a jump lands, and not a depot
            continue
        if letter in PLACES:
            yield column + 0.16, row + 0.17, letter.upper(), corner_size
        else:
            fits = LETTER_WIDTH * size * len(ENDINGS[letter]) < cell.width
            yield column + 0.5, row + 0.5, ENDINGS[letter] if fits else letter, size
