"""Colours that stay distinct under colour blindness, shared by the screen and by files."""

import math
import tomllib
import zlib
from collections.abc import Collection, Iterable
from itertools import chain

import numpy as np

from tdgui.charts.data import Map
from tdgui.compiled.jit import Array
from tdgui.learning.registry import algorithm_for, title
from tdgui.settings import Settings
from tdgui.settings.algorithms import is_own
from tdgui.settings.sources import RESOURCES, read_text

# Okabe and Ito's set, then three of Paul Tol's.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#882255", "#888888")
NEUTRAL = len(SERIES) - 1  # grey
OF_BUILT_INS: dict[str, str] = tomllib.loads(read_text(RESOURCES / "templates" / "colours.toml"))
# No built-in has any of these. The first are for users' algorithms, and the second for further runs of one algorithm.
OF_OWN = ("#7722aa", "#ff5555", "#006644", "#aa99ff", "#887733", "#ee77ee", "#995566")
SPARE = ("#cc1144", "#77cc22", "#8877ff", "#775500", "#55ccaa", "#aa3399", "#bbaadd", "#bb6666")
PALETTE = tuple(dict.fromkeys([*SERIES, *SPARE, *OF_OWN, *OF_BUILT_INS.values()]))  # a series' colour is an index here
LEAST_APART = 100  # the distance in RGB below which two thin lines look alike
VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
WALL = "#aab0bb"  # far from every colour of the scale, and from a blank cell in either theme
CELLS = {"#": WALL, "H": "#a8452c", "C": "#7a3b2e", "G": "#e0b020"}
DOWN_AND_UP = ("#1f4e9e", "#6fa3d8", "#f3f1ec", "#ee9566", "#b3261e")
WRONG = "#ff4d3d"
TRAIL = "#ff9f1c"
INK = "#141414"
PAPER = "#ffffff"


def rgb(colour: str) -> tuple[int, int, int]:
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


def series_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def algorithm_colour(settings: Settings, taken: Collection[int] = ()) -> int:
    """The colour of the algorithm that these settings run, or a spare one if that is taken. This runs no code."""
    if is_own(settings.algorithm):
        name = title(str(settings.algorithm))  # the file's or the function's, which is known before it is read
        usual = None
    else:
        name = algorithm_for(settings).setting
        usual = OF_BUILT_INS.get(name)
    colour = PALETTE.index(usual or OF_OWN[zlib.crc32(name.encode()) % len(OF_OWN)])
    return spare_colour(taken) if colour in taken else colour


def algorithm_colours(runs: Iterable[Settings]) -> list[int]:
    """A different colour for each. The first run of each algorithm has that algorithm's."""
    usual = [algorithm_colour(settings) for settings in runs]
    colours: list[int] = []
    for colour in usual:
        colours.append(spare_colour({*usual, *colours}) if colour in colours else colour)
    return colours


def spare_colour(taken: Collection[int]) -> int:
    """One that is not taken. It is no algorithm's either, until the spare ones run out.

    Spare ones that look unlike all those taken come first.
    """
    spare = (PALETTE.index(colour) for colour in SPARE)
    distinct = (colour for colour in spare if not any(_look_alike(colour, other) for other in taken))
    choices = chain(distinct, range(len(SERIES), len(PALETTE)), range(NEUTRAL))
    return next((colour for colour in choices if colour not in taken), NEUTRAL)


def _look_alike(one: int, other: int) -> bool:
    return math.dist(rgb(series_colour(one)), rgb(series_colour(other))) < LEAST_APART


def _blended(anchors: tuple[str, ...]) -> Array:
    places = np.linspace(0, 255, len(anchors))
    channels = np.array([rgb(colour) for colour in anchors]).T
    return np.stack([np.interp(np.arange(256), places, channel) for channel in channels], 1).astype("u1")


SCALE = _blended(VIRIDIS)
SIGNED_SCALE = _blended(DOWN_AND_UP)


def scale_of(picture: Map) -> Array:
    return SIGNED_SCALE if picture.signed else SCALE


def paint(picture: Map, values: Array) -> Array:
    """RGBA bytes for some of a map's values. NaN is clear."""
    known = ~np.isnan(values)
    if picture.categories:
        table = np.array([rgb(series_colour(i)) for i in range(len(picture.categories))], "u1")
        index = np.where(known, values, 0).astype(int)
    else:
        shape = np.log1p if picture.log else np.asarray
        low, high = shape(picture.limits)
        share = (shape(np.where(known, values, picture.limits[0])) - low) / (high - low or 1)
        table = scale_of(picture)
        index = (255 * share.clip(0, 1)).astype("u1")
    return np.concatenate([table.take(index, axis=0), 255 * known[..., None].astype("u1")], axis=-1)


def cell_colours(picture: Map) -> Array:
    """A colour for each cell: its value's, or its letter's where nothing is learned."""
    colours = paint(picture, picture.values)
    if picture.layout.letters is not None:
        for letter, colour in CELLS.items():
            colours[(picture.layout.letters == letter) & (colours[..., 3] == 0)] = (*rgb(colour), 255)
    return colours


def inks_on(colours: Array) -> Array:
    """White or black, whichever shows on each. A clear cell is light or dark with the theme, and grey shows on both."""
    is_dark = colours[..., :3] @ [0.299, 0.587, 0.114] < 135
    inks = np.array([(*rgb(ink), 255) for ink in (INK, PAPER, SERIES[NEUTRAL])], "u1")
    return inks.take(np.where(colours[..., 3] == 0, 2, is_dark), axis=0)
