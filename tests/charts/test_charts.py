from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

import tdgui
from tdgui.charts import films
from tdgui.charts.episodes import BINS, Episodes
from tdgui.charts.figures import export_gif, export_picture, pixels
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import layers_of, learned_map, scale_limits
from tdgui.charts.planes import plane_of
from tdgui.charts.state import trace_chart
from tdgui.charts.study import study_picture
from tdgui.learning.loop.state import EPISODE
from tdgui.studies.design import Figure
from tdgui.worlds.known import TASKS


def map_of(run, layer, state=0, **options):
    return learned_map(run.world, layout_of(run.world, state), layer, run.q, run.visits, **options)


def test_an_untrained_cell_shows_no_arrow_and_a_tie_shows_both():
    run = tdgui.Run()
    run.q[1] = [1, 1, 0, 0]
    assert np.argwhere(map_of(run, "q").greedy).tolist() == [[0, 1, 0], [0, 1, 1]]


def test_layers_for_the_path_the_error_and_wrong_actions():
    best = tdgui.solve("cliff")
    run = tdgui.Run("cliff", initial_q=best.q)
    run.q[0] += [2, -2, -2, 2]
    picture = map_of(run, "error", truth=best, mark_wrong=True, trace_path=True)
    assert np.argwhere(picture.wrong).tolist() == [[0, 0]] and np.nansum(picture.values) == picture.values[0, 0] == 2
    assert picture.path.tolist() == [[3, 0], *([2, column] for column in range(12)), [3, 11]]


def test_a_slice_goes_through_the_given_state():
    run = tdgui.Run("cartpole")
    state = run.state_of([2, -1, 0.01, 0.01])
    states = layout_of(run.world, state).states
    assert states.shape == (12, 8) and states[12 - 1 - 6, 4] == state  # up is up


def test_blackjack_learns_the_familiar_chart():
    chart = map_of(tdgui.train("blackjack"), "policy").values  # rows from 21 down; 1 is hit
    hard = chart[:, :10]
    assert not hard[: 21 - 17].any() and hard[21 - 11 :].all() and hard[21 - 13].tolist()[2:] == [0] * 3 + [1] * 5


@pytest.mark.parametrize("task", [*TASKS, "Pendulum-v1"])
def test_every_task_has_layers_that_draw(task):
    run = tdgui.train(env=task, episodes=20)
    truth = run.truth() if run.world.model else None
    pictures = [
        map_of(run, layer, run.state, truth=truth)
        for layer in layers_of(run.world, layout_of(run.world), False, bool(truth))
    ]
    assert np.nansum(next(p for p in pictures if p.scale == "visits").values) > 0 and pixels(pictures[0]).std() > 0


@given(st.lists(st.integers(0, 900), min_size=1, max_size=8))
def test_binned_episodes_are_right_however_they_arrive(sizes):
    log = np.zeros(sum(sizes), EPISODE)
    episodes = Episodes()
    log["total"] = np.random.default_rng(0).normal(size=len(log))
    for part in np.split(log, np.cumsum(sizes)):
        episodes.extend(part)
    bins = [log["total"][at : at + episodes.width] for at in range(0, len(log), episodes.width)]
    assert len(bins) <= BINS and episodes.means("total") == approx([each.mean() for each in bins])


def test_the_trace_plot_shows_each_kind():
    settings = tdgui.Run(gamma=1, lambda_=0.5).settings
    chart = trace_chart(np.array([(0, 0), (0, 1), (0, 0)]), 2, (0, 0), settings, 0.2, "left")
    assert {s.label: s.y.tolist() for s in chart.series} == {
        "accumulating": [1, 0.5, 1.25],
        "replacing": [1, 0.5, 1],
        "clearing": [1, 0, 1],
        "dutch": [1, 0.5, 1.2],
    }
    chart = trace_chart(np.array([(0, 0)]), 0, (0, 0), settings, 0.2, "left", {"clearing": 7, "replacing": 4})
    assert [(s.label, s.colour) for s in chart.series] == [("clearing", 7), ("replacing", 4)]


def test_a_run_with_one_cut_dimension_takes_its_neighbours_axes():
    world = tdgui.Run("tutorial-cartpole", buckets=[1, 1, 6, 1]).world
    assert plane_of(world, None, axes=(2, 3)).layout.states.tolist() == [[0, 1, 2, 3, 4, 5]]
    assert plane_of(world, None, axes=(0, 1)).layout.states.shape == (6, 2)  # these lack the angle: a column an action


def test_equal_values_get_a_scale_that_holds_them():
    assert [scale_limits(value, value) for value in (0, 0.5, 8)] == [(0, 1), (0, 1), (8, 9)]


def test_study_charts_hold_the_studys_numbers_and_export():
    named = [{"name": r"$\bad{ <b>"}]
    result = tdgui.study(
        "cliff", episodes=20, seeds=5, configurations=named, vary={"alpha": [0.1, 0.5], "gamma": [0.9, 1.0]}
    )
    means = result.returns.mean(axis=(1, 2)).reshape(2, 2)
    assert study_picture(result, Figure(kind="heatmap", x="gamma", y="alpha")).values == approx(means)
    assert len(study_picture(result, Figure(best_of="alpha")).series) == 2
    chart = study_picture(result, Figure(kind="parameter", x="gamma"))
    for name, start in (
        ("a.pdf", b"%PDF"),
        ("a.svg", b"<?xml"),
        ("a.png", b"\x89PNG"),
        ("a.csv", "series".encode("utf-8-sig")),
    ):
        export_picture(chart, name)
        assert Path(name).read_bytes().startswith(start)
    assert pd.read_csv("a.csv")["Training return"].tolist() == approx(means.ravel())


def test_films():
    run = tdgui.train("windy")
    export_gif(films.episode_frames(run.world, run.q, 0), "episode.gif", 100)
    maps = films.value_maps(run, plane_of(run.world, None), "values")
    export_gif(map(pixels, maps[::10]), "values.gif", 100)
    with Image.open("episode.gif") as episode, Image.open("values.gif") as values:
        assert (episode.n_frames, values.n_frames) == (15 + 1, 5)


def test_buckets_that_were_never_visited_stay_blank_though_the_first_has_learned():
    world = tdgui.Run(env="MountainCar-v0", buckets=[3, 3]).world
    table, visits = np.zeros((2, 9, 3))
    table[0] = -5
    visits[0] = 1
    table[4] = -2  # as in an imported table, which has no visits
    values = learned_map(world, layout_of(world), "values", table, visits).values
    assert sorted(values[~np.isnan(values)]) == [-5, -2]
