"""Telling a panel's lines apart."""

from dataclasses import replace

from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import DASHES, Series
from tdgui.studies.panel import Panel

SKIPPED_SPARES = 2  # the first spare colours, crimson and lime, look like the wine and the green before them


def styled_in_turn(series: list[Series], panel: Panel) -> list[Series]:
    """The same lines, with the colours and the line styles taken in turn."""
    styles = panel.line_styles or list(DASHES)
    return [replace(each, colour=_colour(i), dash=styles[i % len(styles)]) for i, each in enumerate(series)]


def recoloured(series: list[Series]) -> list[Series]:
    """The same lines, in the colours that are easiest to tell apart. Lines that shared a colour still do."""
    used = list(dict.fromkeys(each.colour for each in series))
    return [replace(each, colour=_colour(used.index(each.colour))) for each in series]


def _colour(place: int) -> int:
    """Grey is left for exact answers."""
    return place if place < NEUTRAL else place + 1 + SKIPPED_SPARES
