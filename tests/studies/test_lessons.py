"""Each lesson's study shows what its text says. The figures are from the book or an independent implementation."""

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.charts.study import study_picture
from tdgui.studies.sources import design


def lesson(name, **overrides):
    return tdgui.study(design(name, overrides))


def means(result, metric="return"):
    return [result.values(i, metric).mean() for i in range(len(result.configurations))]


def test_first_update():
    assert lesson("first-update").curve(0, "greedy_return").y[-1] > 0.95


def test_tutorial_frozenlake():
    result = lesson("tutorial-frozenlake")
    sarsa, expected, q_learning = means(result)
    assert (sarsa, q_learning) == approx((0.301, 0.342), abs=0.004) and sarsa < expected
    assert (result.returns[:, :, -1000:].mean(axis=(1, 2)) > 3 * result.returns[:, :, :1000].mean(axis=(1, 2))).all()


@pytest.mark.thorough
def test_tutorial_cartpole():
    blind, usual = np.reshape(means(lesson("tutorial-cartpole")), (3, 2)).T
    assert usual == approx([172.5, 186.1, 185.2], abs=4.5) and usual.argmin() == 0
    assert usual.min() > 160 and blind.max() < usual.min() / 2


def test_sarsa_vs_q_cliff():
    assert means(lesson("sarsa-vs-q-cliff")) == approx([-27.1, -50.0, -20.8], abs=1.5)


def test_cliff_step_sizes():
    early, long_run = table = np.reshape(means(lesson("cliff-step-sizes")), (2, 3, 10))
    assert early[:, [0, 4, 9]].ravel() == approx(
        [-139.2, -71.3, -72.3, -150.0, -80.5, -74.6, -134.2, -56.2, -44.1], abs=1.6
    )
    assert (table.argmax(axis=1) == 2).all() and np.ptp(long_run[2]) < 2 and long_run[0, -1] < -70


def test_traces():
    plain, traced = means(lesson("traces"), "length")
    assert plain == approx(303, abs=18) and traced == approx(22, abs=1) and plain > 10 * traced


def test_trace_kinds():
    accumulating, *others = means(lesson("trace-kinds"), "length")
    assert accumulating == approx(52, abs=4) and others == approx([22, 22], abs=1)
    assert accumulating > 2 * max(others)


def test_td_vs_monte_carlo():
    errors = means(lesson("td-vs-monte-carlo", seeds=600), "error")
    assert errors[:3] == approx([0.037, 0.055, 0.096], abs=0.005) and max(errors[:2]) < min(errors[2:])


def test_windy():
    result = lesson("windy")
    assert result.lengths[0, :, 0].mean() > 500 and 15 < means(result, "length")[0] < 23


def test_maximization_bias():
    result = lesson("maximization-bias")
    q_learning, double = (result.curve(i, "action_share").y for i in (0, 1))
    assert q_learning.max() > 0.9 and 10 < q_learning.argmax() < 35 and q_learning[19] > 0.9
    assert double[0] == approx(0.5, abs=0.04) and double[-50:].mean() < 0.1


def test_dyna():
    none, _, fifty = lesson("dyna").lengths.mean(axis=1)
    assert fifty[4] < 20 and none[:20].min() > 25


def test_baird():
    result = lesson("baird", seeds=40)
    td, tdc = (study_picture(result, figure).series for figure in result.study.options.figures[1:])
    assert (td[6].y[-1], td[7].y[-1]) == approx((6.85, 335), rel=0.2)  # where the expected updates lead
    assert max(abs(weight.y).max() for weight in tdc) <= 10 and means(result, "error")[1] == approx(1.935, abs=0.05)
    growing, settling = (line.y for line in study_picture(result, result.study.options.figures[0]).series)
    assert growing[-1] > 50 * growing[0] and settling[-1] < settling[0]


def test_changing_maze():
    assert means(lesson("changing-maze"), "total_reward") == approx([286, 365], abs=15)
    blocked = lesson("changing-maze", env="tdgui/BlockingMaze-v0", planning_steps=10, steps=3000)
    assert means(blocked, "total_reward") == approx([74, 142], abs=15)
