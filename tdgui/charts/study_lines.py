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
    families, members = _families(lines, across, len(styles))
    colours = _colours(lines, families, {line: given[line] for line in lines if given and line in given})
    return [Pen(colour, styles[member % len(styles)]) for colour, member in zip(colours, members, strict=True)]


def _families(lines: Sequence[Configuration], across: str, style_count: int) -> tuple[list[int], list[int]]:
    """Each line's family, which decides its colour, and its number within the family, which decides its style."""
    factors = [key for key in lines[0].levels if key != across] if lines else []
    factors.sort(key=lambda key: key != "algorithm")  # the first factor makes the families
    codes = [_codes([line.levels[key] for line in lines]) for key in factors]
    varying = [each for each in codes if max(each) > 0]
    if len(varying) > 1:
        families = varying[0]
        members = _codes(list(zip(*varying[1:], strict=True)))
        family_count = max(families) + 1
        if family_count <= len(SERIES) and family_count < len(lines) and max(members) < style_count:
            return families, members
    each_alone = list(range(len(lines)))
    return each_alone, each_alone


def _colours(lines: Sequence[Configuration], families: list[int], given: Mapping[Configuration, int]) -> list[int]:
    """Each line's given colour, or else its family's. A family avoids a colour that was given to a line outside it."""
    family_of = dict(zip(lines, families, strict=True))
    first_lines = [lines[families.index(family)] for family in sorted(set(families))]
    colours = algorithm_colours(line.settings for line in first_lines)
    for family in sorted({family_of[line] for line in lines if line not in given}):
        if any(colour == colours[family] and family_of[line] != family for line, colour in given.items()):
            in_use = {given.get(line, colours[family_of[line]]) for line in lines}
            colours[family] = spare_colour({*in_use, *given.values()})
    return [given.get(line, colours[family_of[line]]) for line in lines]


def pens_of(result: Result, drawn: list[int], figure: Figure) -> dict[int, Pen]:
    """The pen of each configuration. It is the same in every figure, unless there are too many to draw them all."""
    total = len(result.configurations)
    among = list(range(total)) if total <= figure.most_lines else sorted(drawn)
    lines = [result.configurations[i] for i in among]
    return dict(zip(among, pens(lines, figure, given=result.colours), strict=True))


def _codes(values: list[Any]) -> list[int]:
    """Numbers the distinct values in the order that they first appear."""
    texts = [repr(value) for value in values]
    distinct = list(dict.fromkeys(texts))
    return [distinct.index(text) for text in texts]
