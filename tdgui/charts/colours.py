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
from tdgui.settings.sources import RESOURCES
from tdgui.settings.text_files import read_text

# Okabe and Ito's set, then three of Paul Tol's.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#882255", "#888888")
NEUTRAL = len(SERIES) - 1  # grey
BUILT_IN_COLOURS: dict[str, str] = tomllib.loads(read_text(RESOURCES / "templates" / "colours.toml"))
# No built-in algorithm has any of these. OWN_COLOURS are for users' algorithms, and SPARE for further runs of one.
OWN_COLOURS = ("#7722aa", "#ff5555", "#006644", "#aa99ff", "#887733", "#ee77ee", "#995566")
SPARE = ("#cc1144", "#77cc22", "#8877ff", "#775500", "#55ccaa", "#aa3399", "#bbaadd", "#bb6666")
# A series' colour is an index into this.
PALETTE = tuple(dict.fromkeys([*SERIES, *SPARE, *OWN_COLOURS, *BUILT_IN_COLOURS.values()]))
LEAST_APART = 100  # the distance in RGB below which two thin lines look alike
VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
WALL = "#aab0bb"  # far from every colour of the scale, and from a blank cell in either theme
CELLS = {"#": WALL, "H": "#a8452c", "C": "#7a3b2e", "G": "#e0b020"}
DOWN_AND_UP = ("#1f4e9e", "#6fa3d8", "#f3f1ec", "#ee9566", "#b3261e")
WRONG = "#ff4d3d"
TRAIL = "#ff9f1c"
INK = "#141414"
PAPER = "#ffffff"
LUMA = (0.299, 0.587, 0.114)  # how much red, green and blue each add to a colour's brightness
DARK = 135  # the brightness, out of 255, below which white shows better than black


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
        usual = BUILT_IN_COLOURS.get(name)
    by_name = OWN_COLOURS[zlib.crc32(name.encode()) % len(OWN_COLOURS)]  # unlike hash(), the same in every process
    colour = PALETTE.index(usual or by_name)
    return spare_colour(taken) if colour in taken else colour


def algorithm_colours(runs: Iterable[Settings]) -> list[int]:
    """A different colour for each run. The first run of each algorithm has that algorithm's colour."""
    usual = [algorithm_colour(settings) for settings in runs]
    colours: list[int] = []
    for colour in usual:
        colours.append(spare_colour({*usual, *colours}) if colour in colours else colour)
    return colours


def spare_colour(taken: Collection[int]) -> int:
    """A colour that is not taken, and that belongs to no algorithm unless the spare colours have run out.

    Spare colours that look unlike all the taken ones come first.
    """
    spare = (PALETTE.index(colour) for colour in SPARE)
    distinct = (colour for colour in spare if not any(_look_alike(colour, other) for other in taken))
    choices = chain(distinct, range(len(SERIES), len(PALETTE)), range(NEUTRAL))
    return next((colour for colour in choices if colour not in taken), NEUTRAL)


def _look_alike(one: int, other: int) -> bool:
    return math.dist(rgb(series_colour(one)), rgb(series_colour(other))) < LEAST_APART


def _blended(anchors: tuple[str, ...]) -> Array:
    """A table of 256 RGB colours that passes through the anchors."""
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
        transform = np.log1p if picture.log else np.asarray
        low, high = transform(picture.limits)
        share = (transform(np.where(known, values, picture.limits[0])) - low) / (high - low or 1)
        table = scale_of(picture)
        index = (255 * share.clip(0, 1)).astype("u1")
    opacity = 255 * known[..., None].astype("u1")
    return np.concatenate([table.take(index, axis=0), opacity], axis=-1)


def cell_colours(picture: Map) -> Array:
    """A colour for each cell: its value's, or its letter's where nothing is learned."""
    colours = paint(picture, picture.values)
    if picture.layout.letters is not None:
        for letter, colour in CELLS.items():
            colours[(picture.layout.letters == letter) & (colours[..., 3] == 0)] = (*rgb(colour), 255)
    return colours


def inks_on(colours: Array) -> Array:
    """Black or white, whichever shows on each colour. A clear cell gets grey, which shows in both themes."""
    inks = np.array([(*rgb(ink), 255) for ink in (INK, PAPER, SERIES[NEUTRAL])], "u1")
    black, white, grey = range(len(inks))
    choices = np.where(colours[..., :3] @ LUMA < DARK, white, black)
    is_clear = colours[..., 3] == 0
    return inks.take(np.where(is_clear, grey, choices), axis=0)
