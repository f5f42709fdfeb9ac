"""A run's charts are its numbers, or say how they were reduced."""

import numpy as np
import pandas as pd
import pytest

import tdgui
from tdgui.charts.episodes import Episodes
from tdgui.charts.figures import export_picture
from tdgui.charts.of_run import chart_of
from tdgui.charts.progress import Progress, run_chart


def progress(run, colour=0):
    episodes = Episodes()
    episodes.extend(run.timeline.log)
    truth = run.truth() if run.world.model else None
    return Progress(f"run {colour}", colour, run.settings, run.world, run.q, episodes, {}, {}, truth, "")


def chart(kind, *runs, smoothing=None):
    *others, last = (progress(run, colour) for colour, run in enumerate(runs))
    return run_chart(kind, last, others, runs[-1].episodes, smoothing)


def test_short_runs_are_not_smoothed_on_screen_or_in_a_file():
    runs = [tdgui.train("cliff", episodes=episodes) for episodes in (50, 4)]
    export_picture(chart("length", *runs), "a.csv")
    assert pd.read_csv("a.csv")["steps"].tolist() == [*runs[0].lengths, *runs[1].lengths]


@pytest.mark.parametrize(("longest", "smoothing", "window"), [(300, None, 25), (300, 5, 5), (1500, 1, 4)])
def test_all_runs_share_one_smoothing_which_is_named(longest, smoothing, window):
    runs = [tdgui.train("cliff", episodes=episodes) for episodes in (longest, 60)]
    drawn = chart("length", *runs, smoothing=smoothing)
    assert drawn.x_label == f"episode (mean of the last {window})"
    for run, series in zip(runs, drawn.series, strict=True):
        assert series.y == pytest.approx([run.lengths[max(x - window, 0) : x].mean() for x in series.x])


def test_a_cut_axis_and_runs_left_out_are_named():
    drawn = chart("return", *[tdgui.train("cliff", episodes=100)] * 8)
    assert len(drawn.series) == 6 and "6 of 8" in drawn.note
    assert drawn.series[0].y.min() < drawn.y_limits[0] and "cut off below" in drawn.note


def test_values_by_state_has_every_run_and_the_truth_in_its_own_style():
    runs = [tdgui.train("random-walk", alpha=alpha) for alpha in (0.1, 0.3)]
    *estimates, truth = chart("values", *runs).series
    assert [series.y.tolist() for series in estimates] == [run.v[1:6].tolist() for run in runs]
    assert truth.y == pytest.approx(np.arange(1, 6) / 6)
    assert truth.style == "dashed" and truth.colour not in (0, 1)


def test_a_converged_on_policy_table_lies_on_its_truth():
    run = tdgui.Run("cliff")
    run.q = np.nan_to_num(run.truth().q)
    estimate, truth = chart("values", run).series
    assert estimate.y == pytest.approx(truth.y)


def test_the_fixed_points_error_says_whether_it_is_weighted():
    walk = {"states": 1000, "left_reward": -1, "jump": 100}  # of the book's Figure 9.2
    run = tdgui.Run(env="tdgui/RandomWalk-v0", env_options=walk, algorithm="td", buckets=[10], gamma=1)
    assert chart_of(run, "weighted").series[-1].label == "TD fixed point 0.117 (by visits)"
    level = chart_of(run, "error").series[-1]
    assert level.label == f"TD fixed point {level.y[0]:.3g} (unweighted)"


def test_thinned_states_are_named():
    drawn = chart("values", tdgui.Run(env="CartPole-v1", buckets=[10, 10, 10, 2]))
    assert drawn.x_label == "state (one of every 4 is shown)" and drawn.series[0].x[1] == 4
