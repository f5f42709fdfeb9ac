"""How the lines of a study's figure are told apart: by colour and by line style."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tdgui.charts.colours import SERIES
from tdgui.charts.data import DASHES
from tdgui.studies.design import Configuration
from tdgui.studies.figure import Figure, LineStyle


class Pen(NamedTuple):
    colour: int
    dash: LineStyle


def pens(lines: Sequence[Configuration], figure: Figure, across: str = "") -> list[Pen]:
    """A pen for each line. `across` is the setting on the x axis, which does not set lines apart.

    Where the lines cross two settings, the colour shows one and the line style the other, so that a family of curves
    shares a colour. Otherwise each line has a colour and a style of its own.
    """
    styles = figure.line_styles or list(DASHES)
    factors = [key for line in lines[:1] for key in line.levels if key != across]
    factors.sort(key=lambda key: key != "algorithm")
    places = [_places([line.levels[key] for line in lines]) for key in factors]
    places = [each for each in places if max(each) > 0]
    colour_places = style_places = list(range(len(lines)))
    if len(places) > 1:
        members = _places(list(zip(*places[1:], strict=True)))
        if max(places[0]) < len(SERIES) and max(members) < len(styles) and len(set(places[0])) < len(lines):
            colour_places = places[0]
            style_places = members
    return [Pen(colour, styles[style % len(styles)]) for colour, style in zip(colour_places, style_places, strict=True)]


def _places(values: list[Any]) -> list[int]:
    """Numbers the distinct values in the order that they first appear."""
    texts = [repr(value) for value in values]
    distinct = list(dict.fromkeys(texts))
    return [distinct.index(text) for text in texts]
