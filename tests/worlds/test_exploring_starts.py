"""Episodes that begin in any state, with any action."""

import gymnasium
import numpy as np
import pytest
from pytest import approx
from support import same_bits

import tdgui
from tdgui.exact.evaluation import sampled
from tdgui.run.explanation import choice

ROOM = {"env": "tdgui/Grid-v0", "env_options": {"map": "step = -1\nS.#\n.CG\n..."}, "exploring_starts": True}


def test_every_state_and_action_opens_equally_often_and_tests_start_as_usual():
    run = tdgui.train(**ROOM, epsilon=0, max_steps=1, episodes=24_000)
    assert run.visits[[0, 1, 3, 6, 7, 8]] == approx(np.full((6, 4), 1000), abs=130)
    assert not run.visits[[2, 4, 5]].any()
    run = tdgui.train(**ROOM, epsilon=0, gamma=1, alpha=1)
    assert run.truth().rms_error(run.q) == 0 and run.evaluate().mean == -5 + 1
    assert sampled(run.world, run.q, seed=0, episodes=20).mean == -5 + 1


def test_a_predicted_policy_chooses_its_own_first_action():
    rightwards = np.tile([0.0, 1.0], (7, 1))
    run = tdgui.train(env="tdgui/RandomWalk-v0", policy=rightwards, gamma=1, alpha=1, exploring_starts=True)
    assert (run.returns == 1).all() and run.v[1:6] == approx(np.ones(5))
    assert run.truth().reachable.sum() == 5  # though the usual start never leads left


def test_blackjack_starts_on_any_hand():
    run = tdgui.train(env="Blackjack-v1", exploring_starts=True, max_steps=1, episodes=56_000)
    assert (run.visits > 0).sum() == 280 * 2 and run.visits[run.visits > 0].min() > 55


def test_an_object_with_a_table_is_started_from_that_table():
    given = tdgui.train(env=gymnasium.make("FrozenLake-v1"), exploring_starts=True)
    assert same_bits(given, tdgui.train(env="FrozenLake-v1", exploring_starts=True))


def test_it_goes_back_and_is_saved():
    run = tdgui.train(**ROOM, steps=300)
    run.back(120)
    run.save("run.tdrun")
    assert same_bits(tdgui.load("run.tdrun").train(), tdgui.train(**ROOM, steps=300))


def test_the_first_step_is_explained_by_its_own_state():
    run = tdgui.train(**ROOM, episodes=30)
    before = run.q
    step = run.step()
    assert (step.values == before[step.state]).all() and "exploring start" in choice(step, run.settings)


def test_it_needs_a_model():
    with pytest.raises(tdgui.InputError, match=r"exploring_starts.*CartPole-v1 has no complete model"):
        tdgui.Run(env="CartPole-v1", exploring_starts=True)
