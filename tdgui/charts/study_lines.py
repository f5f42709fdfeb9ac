"""How the lines of a study's figure are told apart: by colour and by line style."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tdgui.charts.colours import SERIES, algorithm_colours
from tdgui.charts.data import DASHES
from tdgui.studies.design import Configuration
from tdgui.studies.figure import Figure, LineStyle
from tdgui.studies.result import Result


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
    families = list(range(len(lines)))
    members = families
    if len(places) > 1:
        others = _places(list(zip(*places[1:], strict=True)))
        if max(places[0]) < min(len(SERIES), len(lines) - 1) and max(others) < len(styles):
            families = places[0]
            members = others
    colours = algorithm_colours(lines[families.index(family)].settings for family in sorted(set(families)))
    return [
        Pen(colours[family], styles[member % len(styles)]) for family, member in zip(families, members, strict=True)
    ]


def pens_of(result: Result, drawn: list[int], figure: Figure) -> dict[int, Pen]:
    """By configuration. Each keeps its pen from figure to figure, unless there are too many to draw them all."""
    total = len(result.configurations)
    among = list(range(total)) if total <= figure.most_lines else sorted(drawn)
    return dict(zip(among, pens([result.configurations[i] for i in among], figure), strict=True))


def _places(values: list[Any]) -> list[int]:
    """Numbers the distinct values in the order that they first appear."""
    texts = [repr(value) for value in values]
    distinct = list(dict.fromkeys(texts))
    return [distinct.index(text) for text in texts]
