"""A run's progress as charts. However long the run, they hold a bounded number of points."""

from dataclasses import dataclass, field

import numpy as np

from tdgui.charts.data import Chart, Series, without_outliers
from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.settings import Settings
from tdgui.worlds.world import World

BINS = 512
FIELDS = ("total", "length", "error", "alpha", "level")
PLOTS = {
    "return": "Return",
    "greedy": "Greedy return",
    "error": "Error",
    "length": "Episode length",
    "td": "TD error",
    "rates": "ε and α",
    "values": "Values by state",
}


class Episodes:
    """Sums, lows and highs of finished episodes, in bins that double in width as the run grows."""

    def __init__(self) -> None:
        self.count, self.width = 0, 1
        self.sums = np.zeros((len(FIELDS), BINS))
        self.lows, self.highs = (np.full((2, BINS), np.inf), np.full((2, BINS), -np.inf))  # of return and length

    def extend(self, episodes: Array) -> None:
        if not len(episodes):
            return
        while self.count + len(episodes) > BINS * self.width:
            self.width *= 2
            for array, merge, empty in (
                (self.sums, np.add, 0),
                (self.lows, np.minimum, np.inf),
                (self.highs, np.maximum, -np.inf),
            ):
                array[:, : BINS // 2] = merge(array[:, ::2], array[:, 1::2])
                array[:, BINS // 2 :] = empty
        starts = np.arange(-(self.count % self.width), len(episodes), self.width).clip(0)
        bins = slice(self.count // self.width, self.count // self.width + len(starts))
        for i, name in enumerate(FIELDS):
            column = episodes[name].astype(float)
            self.sums[i, bins] += np.add.reduceat(column, starts)
            if i < len(self.lows):
                self.lows[i, bins] = np.minimum(self.lows[i, bins], np.minimum.reduceat(column, starts))
                self.highs[i, bins] = np.maximum(self.highs[i, bins], np.maximum.reduceat(column, starts))
        self.count += len(episodes)

    @property
    def ends(self) -> Array:
        """The last episode of each bin, counted from 1."""
        return np.minimum(np.arange(self.width, self.count + self.width, self.width), self.count)

    def means(self, name: str, window: int = 1) -> Array:
        """The mean over each bin and the `window` − 1 before it."""
        ends, pad = self.ends, np.zeros(window)
        sums = np.concatenate([pad, np.cumsum(self.sums[FIELDS.index(name), : len(ends)])])
        counts = np.concatenate([pad, ends])
        means: Array = (sums[window:] - sums[:-window]) / (counts[window:] - counts[:-window])
        return means

    def spread(self, name: str, colour: int) -> Series:
        """Every episode; once a bin holds several, the band from its lowest to its highest."""
        ends, i = self.ends, FIELDS.index(name)
        if self.width == 1:
            return Series("each episode", ends, self.lows[i, : len(ends)], colour, "faint")
        low, high = self.lows[i, : len(ends)], self.highs[i, : len(ends)]
        return Series("lowest to highest", ends, np.full(len(ends), np.nan), colour, "faint", low, high)


@dataclass
class Progress:
    """What is plotted of one run."""

    name: str
    colour: int
    settings: Settings
    episodes: Episodes = field(default_factory=Episodes)
    tests: dict[int, Evaluation] = field(default_factory=dict)
    errors: dict[int, float] = field(default_factory=dict)
    truth: Solution | None = None
    unsolved: str = ""  # why there is no truth


def usual_plots(world: World, settings: Settings) -> list[str]:
    """The kinds of plot, the most telling first."""
    if settings.policy is not None:
        return ["values", "error", "return", "length", "td", "rates"]
    if (
        world.board
        and world.board.grid
        and set(world.board.cells.flat) <= set(".#SG")
        and not world.board.grid.numbers["step"]
    ):
        return ["length", "error", "greedy", "return", "td", "rates"]  # in a plain maze every return is the same
    if world.model is None:
        return ["return", "greedy", "td", "rates", "length", "values"]
    return ["return", "greedy", "error", "length", "td", "rates"]


def progress_chart(kind: str, run: Progress, others: list[Progress], episode: int) -> Chart:
    """`run` in full, with the others overlaid."""
    runs, series, level, note = [*others, run], [], None, ""
    y_label = PLOTS[kind]
    if kind in ("return", "length", "td"):
        name = {"return": "total", "length": "length", "td": "error"}[kind]
        series += (
            [run.episodes.spread(name, run.colour)] if kind != "td" and not others and run.episodes.count >= 20 else []
        )
        for each in runs:
            window = max(min(len(each.episodes.ends) // 10, 25 if others else 10), 1)
            label = each.name if others else f"mean of {window * each.episodes.width:,}" if window > 1 else ""
            series.append(Series(label, each.episodes.ends, each.episodes.means(name, window), each.colour))
        y_label = {"return": "return", "length": "steps", "td": "mean |δ| a step"}[kind]
    elif kind == "rates":
        level_name = {"softmax": "temperature", "ucb": "c"}.get(run.settings.exploration, "ε")
        names = {"alpha": "α"} | ({"level": level_name} if run.settings.policy is None else {})
        series = [Series(names[n], run.episodes.ends, run.episodes.means(n), i) for i, n in enumerate(names)]
        y_label = "value"
    else:
        for each in runs:
            points = each.errors if kind == "error" else {k: test.mean for k, test in each.tests.items()}
            x, y = np.array(sorted(points.items()), float).reshape(-1, 2).T
            series.append(Series(each.name if others else "", x, y, each.colour, "line" if len(x) > 20 else "points"))
        y_label = "RMS error" if kind == "error" else "return"
    if kind == "greedy":
        played = max((test.episodes for test in run.tests.values()), default=None)
        note = "no tests yet" if played is None else f"sampled, {played:,} episodes each" if played else "exact"
        level = ("best possible", run.truth.best_return) if run.truth else None
    if kind == "error":
        truths = {each.truth.name for each in runs if each.truth}
        note = run.unsolved or (f"against {truths.pop()}" if len(truths) == 1 else "each against what it converges to")
    cursor = episode if episode < run.episodes.count else None
    limits = (
        without_outliers(series, level, 0.25 if kind == "return" else 0.8) if kind in ("return", "greedy") else None
    )
    return Chart(PLOTS[kind], "episode", y_label, series, level, note, y_limits=limits, cursor=cursor)


def values_chart(table: Array, truth: Solution | None) -> Chart:
    """Each state's value beside the true one."""
    states = np.arange(len(table)) if truth is None else np.flatnonzero(truth.reachable)
    states = states[:: -(-len(states) // BINS)]
    series = [Series("estimate", states, table[states].max(axis=1), 0, "points" if len(states) < 70 else "line")]
    if truth:
        series.append(Series("true", states, truth.v[states], 1, "dashed"))
    return Chart("Values", "state", "V", series)
