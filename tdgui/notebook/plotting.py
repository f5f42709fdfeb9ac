"""`plot()`: a run's or a study's figure on the caller's matplotlib axes."""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from tdgui.charts.colours import PALETTE, algorithm_colour
from tdgui.charts.data import CUT_OFF, Chart
from tdgui.charts.figures import draw_picture
from tdgui.charts.study import figure_for, study_picture
from tdgui.errors import bad_setting
from tdgui.notebook.pictures import run_picture
from tdgui.run import Run
from tdgui.run.formulas import number
from tdgui.studies.result import Result


def plot_run(run: Run, ax: Axes | None, kind: str, label: str, options: dict[str, Any]) -> Axes:
    _check_axes(ax)
    kind = kind or ("reward" if run.world.continuing else "return")
    picture = run_picture(run, kind, **options)
    ax = ax or _new_axes()
    if isinstance(picture, Chart) and kind not in ("rates", "weights"):  # whose lines have names of their own
        picture = _beside_others(picture, ax, run, label or run.name or run.algorithm.name)
    earlier = len(ax.lines)
    draw_picture(picture, ax)
    for line in ax.lines[earlier:]:
        if (line.get_alpha() or 1) < 1:  # single episodes go behind every run's mean
            line.set_zorder(line.get_zorder() - 0.5)
    return ax


def plot_study(result: Result, ax: Axes | None, keys: dict[str, Any]) -> Axes:
    _check_axes(ax)
    picture = study_picture(result, figure_for(result, keys))
    ax = ax or _new_axes()
    draw_picture(picture, ax)
    return ax


def _check_axes(ax: Any) -> None:
    if ax is not None and not isinstance(ax, Axes):
        raise bad_setting("ax", ax, 'it should be one matplotlib Axes. To choose the plot, write kind="...".')


def _new_axes() -> Axes:
    from matplotlib import pyplot  # which a notebook watches for new figures

    return pyplot.subplots(layout="constrained")[1]


def _beside_others(chart: Chart, ax: Axes, run: Run, label: str) -> Chart:
    """The run's curve gets its name and a colour that is not on the axes yet, so that runs can be overlaid."""
    drawn = {to_hex(line.get_color()) for line in ax.lines}
    colour = algorithm_colour(run.settings, [place for place, each in enumerate(PALETTE) if to_hex(each) in drawn])
    named = {line.get_label() for line in ax.lines}
    main = next((series for series in chart.series if series.style != "faint"), None)
    lines = []
    for series in chart.series:
        if series is main:
            lines.append(replace(series, colour=colour, label=label))
        elif series.style == "faint":
            lines.append(replace(series, colour=colour, label=""))
        else:
            lines.append(replace(series, label="" if series.label in named else series.label))
    chart = replace(chart, series=lines)
    if not ax.lines:
        return chart
    limits = chart.y_limits
    if not ax.get_autoscaley_on():  # neither run may cut the other off
        low, high = ax.get_ylim()
        limits = limits and (min(low, limits[0]), max(high, limits[1]))
        ax.set_autoscaley_on(True)
    level = None if chart.level and chart.level[0] in named else chart.level
    x_label = chart.x_label if chart.x_label == ax.get_xlabel() else chart.along  # each has its own smoothing
    note = f"{CUT_OFF} below {number(limits[0], 3)}" if limits else ""  # the rest of a note is about one run
    return replace(chart, x_label=x_label, note=note, level=level, y_limits=limits)
