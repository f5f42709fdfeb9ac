"""Bands cover what they claim to, and paired differences are paired."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import tdgui
from tdgui.charts.study import study_picture
from tdgui.studies.bands import band_of, tolerated_share
from tdgui.studies.figure import Figure


def test_the_bootstrap_covers_the_true_mean_and_repeats():
    values = np.random.default_rng(1).exponential(size=(100, 600))  # 600 experiments, each with the true mean 1
    band = band_of(values, "bootstrap")
    assert np.mean((band.low < 1) & (band.high > 1)) == approx(0.94, abs=0.03)
    assert np.array_equal(band.low, band_of(values, "bootstrap").low)
    means = np.random.default_rng(2).choice(values[:, 0], (20_000, 100)).mean(axis=1)
    assert [band.low[0], band.high[0]] == approx(np.percentile(means, [2.5, 97.5]), abs=0.02)


@pytest.mark.parametrize("seeds", [10, 30, 46, 200])
def test_a_tolerance_band_holds_the_share_that_it_states(seeds):
    band = band_of(np.random.default_rng(seeds).random((seeds, 20_000)), "tolerance")
    held = band.high - band.low  # of a uniform distribution
    assert 0.94 < np.mean(held >= tolerated_share(seeds)) < 0.985
    assert (tolerated_share(seeds) == 0.9) == (seeds >= 46)


def test_a_tolerance_band_is_the_narrowest_that_will_do():
    def confidence(rank):
        return sum(math.comb(200, k) * 0.9**k * 0.1 ** (200 - k) for k in range(200 - 2 * rank + 1))

    band = band_of(np.arange(1.0, 201)[:, None], "tolerance")
    rank = int(band.low[0])
    assert band.high[0] == 201 - rank and confidence(rank) >= 0.95 > confidence(rank + 1)


@pytest.mark.parametrize("kind", ["bootstrap", "tolerance"])
def test_missing_and_constant_values(kind):
    values = np.array([[5, 1, np.nan, np.nan], [5, 3, 7, np.nan], [5, np.nan, np.nan, np.nan]])
    band = band_of(values, kind)
    assert band.low == approx([5, 1, np.nan, np.nan], nan_ok=True) and band.high[:2] == approx([5, 3])
    assert band.centre == approx([5, 2, 7, np.nan], nan_ok=True)


@pytest.fixture(scope="module")
def result():
    parts = [{"name": "slow", "alpha": 0.1}, {"name": "fast", "alpha": 0.9, "seed": 2}]
    return tdgui.study("cliff", episodes=10, seeds=6, eval_every=1, configurations=parts)


def test_differences_are_taken_on_the_shared_seeds(result):
    slow, fast = result.returns[0, 2:], result.returns[1, :4]
    chart = study_picture(result, Figure(kind="differences", baseline="slow"))
    interval = stats.ttest_rel(fast.mean(axis=1), slow.mean(axis=1)).confidence_interval()
    (series,), (dots,) = chart.series, chart.seeds
    assert [series.low[0], series.high[0]] == approx(interval) and "4 seeds" in chart.note
    assert dots.seeds.tolist() == [2, 3, 4, 5] and dots.y[:, 0] == approx((fast - slow).mean(axis=1))
    curves = study_picture(result, Figure(baseline=0, each_seed=True))
    assert curves.series[0].y == approx((fast - slow).mean(axis=0)) and curves.seeds[0].y == approx(fast - slow)


def test_points_keep_their_rank_and_their_algorithms_colour_from_chart_to_chart():
    result = tdgui.study("cliff", episodes=20, seeds=2, vary={"algorithm": ["sarsa", "expected-sarsa", "q-learning"]})
    differences = study_picture(result, Figure(kind="differences"))
    assert [text for _, text in differences.x_ticks] == ["2", "3"]  # the best is the baseline
    curves, points = (study_picture(result, Figure(kind=kind)).series for kind in ("curves", "parameter"))
    assert [each.colour for each in points] == [each.colour for each in curves]


def test_looping_policies_are_crossed_and_stretch_no_axis():
    result = tdgui.study("cliff", episodes=60, seeds=3, eval_every=10)
    chart = study_picture(result, Figure(metric="greedy_return"))
    runs = [result.run(0, seed).train() for seed in range(3)]
    looping = sorted({k for run in runs for k, test in run.evaluations.items() if test.truncated > 0.5})
    assert looping and chart.series[-1].style == "crosses" and chart.series[-1].x.tolist() == looping
    assert chart.series[-1].y.max() < -1000 and chart.y_limits[0] > -100
    ending = [run.evaluations[60].mean for run in runs if not run.evaluations[60].truncated]
    assert chart.series[0].y[-1] == approx(np.mean(ending)) and "left out" in chart.note
