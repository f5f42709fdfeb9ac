"""The two kinds of picture: a chart of lines, and a map of cells."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.studies.figure import LineStyle

Ticks = list[tuple[float, str]]
SeriesStyle = Literal["line", "dashed", "faint", "points", "dots", "crosses"]
CUT_OFF = "cut off"  # every remark about the vertical limits contains this, so that `uncut` can remove it
PAGE_WIDTH = 7.0  # inches, unless a page gives its own size
FOOT_MARGIN = 0.025  # of an axis's height, below the first tier of crosses
TIER_HEIGHT = 0.03
FEWEST_FOR_OUTLIERS = 10  # points. Among fewer, none counts as an outlier.
# The lengths of the strokes and gaps, in line widths.
DASHES: dict[LineStyle, tuple[float, ...]] = {
    "solid": (),
    "dashed": (3.5, 1.6),
    "dotted": (1, 1.3),
    "dash-dot": (5, 1.4, 1, 1.4),
    "long-dash": (8, 2),
    "dash-dot-dot": (4, 1.2, 1, 1.2, 1, 1.2),
}


@dataclass(frozen=True)
class Page:
    """How a picture is set when it is saved."""

    size: tuple[float, float] | None = None  # width and height in inches. None fits the content.
    font: str = "sans-serif"
    font_size: float = 10  # points


@dataclass(frozen=True)
class Series:
    label: str  # "" keeps it out of the legend
    x: Array
    y: Array
    colour: int = 0  # an index into `colours.PALETTE`
    # Points are joined and dots are not. A cross that is below the axis is drawn at its foot.
    style: SeriesStyle = "line"
    low: Array | None = None  # `low` and `high` bound a band around `y`
    high: Array | None = None
    dash: LineStyle = "solid"
    tier: int = 0  # crosses at the foot of the axis stand in tiers, so that no series hides another

    @property
    def line_style(self) -> LineStyle:
        return "dashed" if self.style == "dashed" else self.dash


@dataclass(frozen=True)
class Seeds:
    """Some runs of one configuration of a study, each as a thin line, a dot or a cross."""

    name: str
    configuration: int
    seeds: Array
    x: Array  # (seeds, points)
    y: Array
    colour: int
    style: Literal["lines", "dots", "crosses"]

    @property
    def opacity(self) -> float:
        """The more there are, the fainter each is."""
        crowd = np.sqrt(max(len(self.seeds), 1))
        if self.style == "lines":
            return float(np.clip(0.5 / crowd, 0.04, 0.4))
        return float(np.clip(3 / crowd, 0.25, 0.55))


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    level: tuple[str, float] | None = None  # a named horizontal line
    note: str = ""
    x_ticks: Ticks | None = None
    y_limits: tuple[float, float] | None = None
    cursor: float | None = None  # where the run stands, when it has gone back
    x_limits: tuple[float, float] | None = None
    log_x: bool = False
    log_y: bool = False
    seeds: tuple[Seeds, ...] = ()
    page: Page = Page()

    @property
    def along(self) -> str:
        """What the x axis counts, such as "episode" or "step"."""
        return self.x_label.partition(" ")[0]


@dataclass(frozen=True)
class Layout:
    """Where a world's states go on a map."""

    states: Array  # (rows, columns); −1 for a gap
    x_label: str = "column"
    y_label: str = "row"
    x_ticks: Ticks = field(default_factory=list)  # in cells from the left or top edge
    y_ticks: Ticks = field(default_factory=list)
    actions: Array | None = None  # where a cell is one action of its state
    letters: Array | None = None  # walls, starts, goals and the like
    moves: tuple[tuple[int, int] | None, ...] = ()  # each action's arrow: (down, right)
    glyphs: tuple[str, ...] = ()  # for the actions without an arrow
    prizes: dict[str, float] = field(default_factory=dict)  # the reward of each digit and jump among the letters
    fences: tuple[tuple[int, int], ...] = ()  # cells with a wall on their right
    names: tuple[str, ...] = ()  # of the states, where the ticks do not name them all
    square: bool = True
    ruled: bool = True  # whether cells are set apart by lines
    coordinates: dict[str, Array] = field(default_factory=dict)  # of each cell, where the ticks do not name them all
    note: str = ""

    @property
    def lettered(self) -> list[bool]:
        """Whether each action is drawn as its glyph, having no arrow."""
        if not self.moves:
            return [True] * len(self.glyphs)
        return [move in (None, (0, 0)) for move in self.moves[: len(self.glyphs)]]


@dataclass(frozen=True)
class Stroke:
    """Lines over a map."""

    points: Array  # (x, y) in cells, from the top left
    colour: str
    width: float
    opacity: float = 1.0
    joined: bool = False  # or else each pair of points is a line of its own
    least_cell: float = 0  # pixels. On smaller cells it would hide the picture, and is left out.

    @property
    def is_a_path(self) -> bool:
        """Whether it is one line through the middles of cells."""
        return self.joined and bool((self.points % 1 == 0.5).all())


@dataclass(frozen=True)
class Map:
    title: str
    layout: Layout
    values: Array  # (rows, columns); NaN where there is none
    scale: str  # what the colours mean
    limits: tuple[float, float]
    categories: tuple[str, ...] = ()  # names of the values 0, 1, ..., when they are not amounts
    wedges: Array | None = None  # (rows, columns, actions): each action's value, drawn as a part of its cell
    greedy: Array | None = None  # (rows, columns, actions): the arrows to draw
    wrong: Array | None = None  # (rows, columns): whether the greedy action is not optimal
    path: Array | None = None  # (steps, 2): rows and columns
    numbers: bool = False  # whether cells show their value
    clipped: bool = False  # some values lie below the scale
    log: bool = False  # colours follow log(1 + value)
    signed: bool = False  # the values are changes, coloured by their sign
    strokes: tuple[Stroke, ...] = ()
    heights: Array | None = None  # of a curve along a single row of cells, on the scale of the colours
    note: str = ""
    page: Page = Page()


def join_notes(*remarks: str) -> str:
    """One note from several remarks, without the empty and the repeated ones."""
    return "; ".join(dict.fromkeys(filter(None, remarks)))


def foot_of(limits: tuple[float, float], tier: int = 0) -> float:
    """Where a cross is drawn if its value is below these limits."""
    low, high = limits
    return low + (FOOT_MARGIN + TIER_HEIGHT * tier) * (high - low)


def limits_from_zero(top: float) -> tuple[float, float]:
    """Limits from 0 to `top`, with a margin so that a line at either end stays in view."""
    return -0.04 * top, 1.04 * top


def without_outliers(series: list[Series], level: tuple[str, float] | None, share: float) -> tuple[float, float] | None:
    """Limits that cut off very low returns, up to a `share` of the points, since those would flatten the rest."""
    lows = np.concatenate([[], *(s.y if s.low is None else np.fmin(s.low, s.y) for s in series)])
    highs = np.concatenate([[], *(s.y if s.high is None else np.fmax(s.high, s.y) for s in series)])
    lows = lows[np.isfinite(lows)]
    if len(lows) < FEWEST_FOR_OUTLIERS:
        return None
    usual = float(np.quantile(lows, share, method="higher"))
    top = max(float(np.nanmax(highs)), level[1] if level else -np.inf)
    return limits_around(usual, top, float(lows.min()))


def limits_around(usual: float, top: float, lowest: float) -> tuple[float, float] | None:
    """Limits that show all from the `usual` value to the `top`. None unless the `lowest` is far below that range."""
    height = max(2 * (top - usual), 3 * abs(top), 1)
    return (top - height, top + height / 20) if lowest < top - 2 * height else None
