"""How the lines of a study's figure are told apart: by colour and by line style."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tdgui.charts.colours import SERIES, algorithm_colours, spare_colour
from tdgui.charts.data import DASHES
from tdgui.studies.design import Configuration
from tdgui.studies.figure import Figure, LineStyle
from tdgui.studies.result import Result


class Pen(NamedTuple):
    colour: int
    dash: LineStyle


def pens(
    lines: Sequence[Configuration], figure: Figure, across: str = "", given: Mapping[Configuration, int] | None = None
) -> list[Pen]:
    """A pen for each line. `across` is the setting on the x axis, which does not set lines apart.

    Where the lines cross two settings, the colour shows one and the line style the other, so that a family of curves
    shares a colour. Otherwise each line has a colour and a style of its own. A line with a `given` colour has that.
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
    colours = _colours(lines, families, {line: given[line] for line in lines if given and line in given})
    return [Pen(colour, styles[member % len(styles)]) for colour, member in zip(colours, members, strict=True)]


def _colours(lines: Sequence[Configuration], families: list[int], given: Mapping[Configuration, int]) -> list[int]:
    """Each line has its given colour, or else its family's. No family has one that is given to a line of another."""
    family_of = dict(zip(lines, families, strict=True))
    colours = algorithm_colours(lines[families.index(family)].settings for family in sorted(set(families)))
    for family in sorted({family_of[line] for line in lines if line not in given}):
        if any(colour == colours[family] and family_of[line] != family for line, colour in given.items()):
            in_use = {given.get(line, colours[family_of[line]]) for line in lines}
            colours[family] = spare_colour({*in_use, *given.values()})
    return [given.get(line, colours[family_of[line]]) for line in lines]


def pens_of(result: Result, drawn: list[int], figure: Figure) -> dict[int, Pen]:
    """By configuration. Each keeps its pen from figure to figure, unless there are too many to draw them all."""
    total = len(result.configurations)
    among = list(range(total)) if total <= figure.most_lines else sorted(drawn)
    lines = [result.configurations[i] for i in among]
    return dict(zip(among, pens(lines, figure, given=result.colours), strict=True))


def _places(values: list[Any]) -> list[int]:
    """Numbers the distinct values in the order that they first appear."""
    texts = [repr(value) for value in values]
    distinct = list(dict.fromkeys(texts))
    return [distinct.index(text) for text in texts]
