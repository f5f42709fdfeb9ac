"""How many updates runs take to find a short path."""

import numpy as np

from tdgui.charts.data import Chart, Series, join_notes
from tdgui.charts.maps import greedy_path
from tdgui.charts.panels.lines import styled_in_turn
from tdgui.charts.panels.replay import Replayer
from tdgui.charts.study_metrics import line_name
from tdgui.charts.study_notes import counted, statistic
from tdgui.errors import InputError, bad_setting, suggest
from tdgui.run import Run
from tdgui.studies.bands import band_of
from tdgui.studies.design import Configuration
from tdgui.studies.labels import level_text, symbol
from tdgui.studies.panel import Panel

SPACING = 0.02  # the most that training goes on between two looks at the path, as a share of the episodes so far


def updates_chart(configurations: list[Configuration], panel: Panel, replayer: Replayer) -> Chart:
    """The values of the setting `x` are spaced evenly, and the other settings make the lines."""
    varied = configurations[0].levels
    if panel.x not in varied:
        raise bad_setting("x", panel.x, f"name a setting that the study varies. {suggest(panel.x, varied)}")
    levels = list(dict.fromkeys(level_text(panel.x, each.levels[panel.x]) for each in configurations))
    lines: dict[str, list[tuple[float, ...]]] = {}
    missed = 0
    for configuration in configurations:
        best_path = greedy_path(configuration.start.world, configuration.start.truth().q)
        runs = (replayer.begin(configuration, seed, panel.actions) for seed in range(configuration.seeds))
        updates, found = np.array([_updates_until(run, best_path, panel.slack, replayer) for run in runs]).T
        missed += int(np.sum(found == 0))
        mean = band_of(updates[:, None], panel.band)
        name = line_name(configuration, panel.x)
        place = levels.index(level_text(panel.x, configuration.levels[panel.x]))
        lines.setdefault(name, []).append((place, mean.centre[0], mean.low[0], mean.high[0]))

    series = []
    for name, points in lines.items():
        x, y, low, high = np.array(points).T
        series.append(Series(name, x, y, 0, "points", low, high))
    note = join_notes(
        statistic(panel.band, (each.seeds for each in configurations)),
        f"until the greedy path is at most {panel.slack:g} times as long as the best",
        f"all updates count in the {counted(missed, 'run')} that never found one" if missed else "",
    )
    ticks = [(float(place), text) for place, text in enumerate(levels)]
    return Chart("", symbol(panel.x), "updates", styled_in_turn(series, panel), note=note, x_ticks=ticks)


def _updates_until(run: Run, best_path: list[int], slack: float, replayer: Replayer) -> tuple[float, bool]:
    """Trains until the greedy path is short. Returns the updates made, and whether that happened within the budget.

    An algorithm may count its own updates, in a number called `updates`.
    """
    if run.algorithm.predicts:
        raise InputError("an updates panel needs an algorithm that learns Q.")
    steps, episodes = run.budget
    found = False
    while not (found or run.finished):
        replayer.advance(run, steps, min(run.episodes + 1 + int(SPACING * run.episodes), episodes))
        path = greedy_path(run.world, run.q)
        found = _ends_alike(run, path, best_path) and len(path) - 1 <= slack * (len(best_path) - 1)
    counted_by_itself = run.memory.get("updates")
    if counted_by_itself is not None and counted_by_itself.size == 1:
        return counted_by_itself.item(), found
    return run.steps * (1 + run.settings.planning_steps), found


def _ends_alike(run: Run, path: list[int], best_path: list[int]) -> bool:
    """Whether both paths end at the same place. A goal can cover several cells of a board."""
    board = run.world.board
    if board is not None and board.cells.flat[best_path[-1]] == "G":
        return bool(board.cells.flat[path[-1]] == "G")
    return path[-1] == best_path[-1]
