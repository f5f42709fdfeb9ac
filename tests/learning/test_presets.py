"""Presets reach their marks, and the tutorials' reproduce figures from an independent implementation."""

import gymnasium
import numpy as np
import pytest
from pytest import approx
from support import played

import tdgui
from tdgui.settings.sources import bundled


@pytest.mark.parametrize(
    ("preset", "mark", "episodes", "slack"),
    [
        ("frozenlake", 0.72, 1000, 0.04),
        ("frozenlake-8x8", 0.85, 400, 0.05),
        ("cartpole", 475, 20, 0),
        ("taxi", 7.8, 500, 0.3),
    ],
)
def test_nearly_every_seed_reaches_the_mark(preset, mark, episodes, slack):
    assert (tdgui.study(preset, seeds=16, evaluate=True).values(0, "greedy_return") >= mark).all()
    run = tdgui.train(preset)
    assert played(run, gymnasium.make(run.settings.env), episodes) >= mark - slack  # slack: three standard errors


@pytest.mark.parametrize(
    ("preset", "mark"),
    [
        ("windy", -15),
        ("cheese-maze", 0.999),
        ("dyna-maze", 0.999),
        ("mountaincar", -125),
        ("acrobot", -100),
        ("blackjack", -0.06),
        ("racetrack", -13),
    ],
)
@pytest.mark.thorough
def test_other_presets_learn_their_task(preset, mark):
    assert np.median(tdgui.study(preset, seeds=3, evaluate=True).values(0, "greedy_return")) >= mark


@pytest.mark.parametrize("preset", bundled("presets"))
def test_every_preset_steps(preset):
    assert tdgui.Run(preset).train(steps=10).steps == 10


def test_the_cliff_with_each_rule():
    result = tdgui.study("cliff", seeds=300, vary={"algorithm": ["sarsa", "q-learning", "expected-sarsa"]})
    assert result.returns[:, :, 400:].mean(axis=(1, 2)) == approx([-27.1, -50.0, -20.8], abs=1.5)


def test_figure_6_3():
    vary = {"alpha": [0.1, 0.5, 1.0], "algorithm": ["sarsa", "q-learning", "expected-sarsa"]}
    result = tdgui.study("cliff", episodes=100, seeds=1000, vary=vary, evaluate=False)
    expected = [-139.2, -150.0, -134.2, -71.3, -80.5, -56.2, -72.3, -74.6, -44.1]
    assert result.returns.mean(axis=(1, 2)) == approx(expected, abs=1.2)
