"""Telling a panel's lines apart."""

from dataclasses import replace

from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import DASHES, Series
from tdgui.studies.panel import Panel


def in_turn(series: list[Series], panel: Panel) -> list[Series]:
    """The same lines, with the colours and the line styles taken in turn. Grey is left for exact answers."""
    styles = panel.line_styles or list(DASHES)
    return [replace(each, colour=i + (i >= NEUTRAL), dash=styles[i % len(styles)]) for i, each in enumerate(series)]
