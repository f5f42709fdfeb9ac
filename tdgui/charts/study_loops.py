"""Looping greedy policies among a study's curves."""

from typing import NamedTuple

import numpy as np

from tdgui.charts.data import Series
from tdgui.charts.loops import LOOPS_IN_SOME_SEEDS, NEGLIGIBLE_SHARE, limits_without_loops, looping
from tdgui.charts.study_lines import Pen
from tdgui.studies.bands import band_of
from tdgui.studies.curves import Curve
from tdgui.studies.figure import Figure
from tdgui.studies.metrics import TRUNCATED
from tdgui.studies.result import Result
from tdgui.studies.statistics import Moments
from tdgui.worlds.world import World


def world_of(result: Result, configuration: int) -> World | None:
    chosen = result.configurations[configuration]
    return chosen.start.world if chosen.can_start else None


class Loops(NamedTuple):
    crosses: list[Series]
    limits: tuple[float, float] | None
    curves: dict[int, Curve]  # of the policies that do not loop, where the others would pull a mean off the axis


def loops_in(result: Result, figure: Figure, widths: dict[int, int], pens: dict[int, Pen]) -> Loops:
    """A cross wherever some seed's greedy policy loops. Its height is the mean of all the seeds."""
    tests = {}
    for i, width in widths.items():
        returns = result.seed_curves(i, figure.metric, figure.by, width, figure.log_x)
        truncated = result.seed_curves(i, TRUNCATED, figure.by, width, figure.log_x)
        if returns and truncated and returns.values.shape == truncated.values.shape:  # older folders lack these
            tests[i] = returns, truncated.values
    if not tests:
        return Loops([], None, {})
    all_returns = np.concatenate([returns.values.ravel() for returns, _ in tests.values()])
    all_truncated = np.concatenate([shares.ravel() for _, shares in tests.values()])
    limits = None if figure.log_y else limits_without_loops(all_returns, all_truncated)
    crosses: list[Series] = []
    curves = {}
    for i, (returns, truncated_shares) in tests.items():
        loops = looping(world_of(result, i), returns.values, truncated_shares)
        if limits:
            loops |= (truncated_shares >= NEGLIGIBLE_SHARE) & (returns.values < limits[0])
        crossed = loops.any(axis=0)
        if not crossed.any():
            continue
        name = "" if crosses else LOOPS_IN_SOME_SEEDS
        means = Moments.of(returns.values).centre[crossed]
        crosses.append(Series(name, returns.x[crossed], means, pens[i].colour, "crosses", tier=len(crosses)))
        if limits:
            band = band_of(np.where(loops, np.nan, returns.values), figure.band)
            curves[i] = Curve(returns.x, *band, returns.averaged, returns.along)
    return Loops(crosses, limits, curves)
