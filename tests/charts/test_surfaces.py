import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import holds_as_printed

import tdgui
from tdgui.charts import figures, films
from tdgui.charts.planes import plane_of
from tdgui.charts.surfaces import surface_map, update_map, with_step
from tdgui.run.explanation import as_text
from tdgui.run.weighted_sums import weighted_sum

CAR = {"env": "MountainCar-v0", "algorithm": "sarsa", "buckets": [8, 8], "tilings": 8, "alpha": 0.5}
WALK = {"env": "tdgui/RandomWalk-v0", "env_options": {"states": 100, "jump": 10}, "algorithm": "td", "gamma": 1.0}


@pytest.mark.parametrize(
    ("changes", "shape"),
    [({}, (64, 64)), ({"tilings": 3, "buckets": [4, 2], "bucket_rule": "nearest"}, (6, 18))],
)
def test_a_cell_of_the_surface_has_the_value_of_every_observation_in_it(changes, shape):
    run = tdgui.Run(**CAR | changes)
    rng = np.random.default_rng(0)
    run.weights = rng.normal(size=run.weights.shape)
    plane = plane_of(run.world, run.features)
    surface = surface_map(run.world, plane, "values", run.weights, run.visits)
    greedy = surface_map(run.world, plane, "policy", run.weights, run.visits)
    assert surface.values.shape == shape
    for observation in rng.uniform([-1.2, -0.07], [0.6, 0.07], (200, 2)):
        cell = plane.cell_at(observation)
        assert surface.values[cell] == approx(run.values(observation).max())
        assert greedy.values[cell] == run.values(observation).argmax()


def test_a_slice_goes_through_the_observation_and_not_its_bucket():
    run = tdgui.Run(env="CartPole-v1", buckets=[1, 2, 3, 4], tilings=4)
    run.weights = np.random.default_rng(1).normal(size=run.weights.shape)
    observation = np.array([1.1, -0.3, 0.05, 0.7])
    plane = plane_of(run.world, run.features, observation=observation, axes=(0, 3))
    surface = surface_map(run.world, plane, "values", run.weights, run.visits)
    assert surface.values.shape == (16, 4)
    assert surface.values[plane.cell_at(observation)] == approx(run.values(observation).max())
    assert surface.note == "at velocity −0.3, angle 0.05"


def test_the_patch_is_what_the_step_changed_and_the_active_tiles_enclose_it():
    run = tdgui.Run(**CAR).train(steps=150)
    plane = plane_of(run.world, run.features)
    before = plane.by_cell(run.weights)
    step = run.step()
    patch = update_map(run.world, plane, run.weights, step)
    assert np.nan_to_num(patch.values) == approx((plane.by_cell(run.weights) - before)[..., step.action])
    assert patch.values[plane.cell_at(step.observation)] == approx(0.5 * step.td_error)

    outlines = [stroke.points for stroke in patch.strokes[-8:]]
    assert [np.ptp(points, axis=0).tolist() for points in outlines] == [[8, 8]] * 8
    rows, columns = np.nonzero(~np.isnan(patch.values))
    corners = np.concatenate(outlines)
    assert [*corners.min(axis=0), *corners.max(axis=0)] == [
        columns.min(),
        rows.min(),
        columns.max() + 1,
        rows.max() + 1,
    ]
    assert f"S = position {step.trail[-2, 0]:.4g}".replace("-", "−") in as_text(step, run.settings, run.world)


def test_exports_and_films_have_the_picture_that_the_window_has():
    run = tdgui.Run(**CAR).train(steps=100)
    plane = plane_of(run.world, run.features)
    surface = surface_map(run.world, plane, "values", run.weights, run.visits)
    traced = with_step(surface, plane, run.last_step, tiles=False, trail=True)
    position, velocity = run.last_step.trail[-1]
    assert traced.strokes[-1].points[-1] == approx([64 * (position + 1.2) / 1.8, 64 * (0.07 - velocity) / 0.14])
    assert (figures.pixels(traced) != figures.pixels(surface)).any()
    assert (films.value_maps(run, plane, "values")[-1].values == surface.values).all()

    figures.export_picture(surface, "surface.csv")
    with Path("surface.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    lowest = min(rows, key=lambda row: float(row["max Q"]))
    assert len(rows) == 64 * 64
    assert float(lowest["max Q"]) == approx(run.values([float(lowest["position"]), float(lowest["velocity"])]).max())


def test_an_update_moves_one_whole_group_of_a_corridor():
    run = tdgui.Run(**WALK, buckets=[10]).train(episodes=20)
    while not (step := run.step()).td_error:
        pass
    patch = update_map(run.world, plane_of(run.world, run.features), run.weights, step)
    first = (step.state - 1) // 10 * 10 + 1
    assert np.flatnonzero(~np.isnan(patch.values[0])).tolist() == list(range(first, first + 10))
    assert patch.note == "moved 10 states"


@pytest.mark.parametrize("features", ["fourier 20", "polynomial 3"])
def test_a_value_is_the_sum_of_its_weights_as_printed(features):
    run = tdgui.Run(**WALK, features=features, alpha=0.01).train(episodes=20)
    for _ in range(20):
        step = run.step()
        total = weighted_sum("V(S)", step.terms, 0)
        assert holds_as_printed(total.numbers, total.result)
        assert float(total.result.replace("−", "-")) == approx(step.before, rel=1e-3)
