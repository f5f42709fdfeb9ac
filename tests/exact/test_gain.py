"""The exact gain, and the reward by step that it is held against."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tdgui
from tdgui.charts.study import study_picture, usual_figures

RING = np.roll(np.eye(3), 1, axis=1)[None], np.array([[0.0], [0], [1]])  # only the step into the first state pays
ENDLESS = {"env": "tdgui/Grid-v0", "env_options": {"map": "step = -0.1\nslip = 0.3\nS..\n.#.\nC.."}, "max_steps": 10**9}


def gain_by_powers(moves, rewards, policy):
    """From state 0. Staying put half of the time changes no gain, and makes the powers converge."""
    chain = (np.einsum("sa,ast->st", policy, moves) + np.eye(len(policy))) / 2
    return np.linalg.matrix_power(chain, 2**14)[0] @ (policy * rewards).sum(axis=1)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), epsilon=st.sampled_from([0, 0.3]))
def test_the_best_gain_is_that_of_the_best_policy(seed, epsilon):
    """With so few ways to go, these tasks have loops, traps, and several closed sets."""
    rng = np.random.default_rng(seed)
    moves = (
        np.eye(4)[rng.integers(4, size=(2, 2, 4))].mean(axis=0) if seed % 2 else np.eye(4)[rng.integers(4, size=(2, 4))]
    )
    rewards = rng.integers(1, 9, (4, 2)).astype(float)
    policies = [epsilon / 2 + (1 - epsilon) * np.eye(2)[list(each)] for each in itertools.product((0, 1), repeat=4)]
    gains = [gain_by_powers(moves, rewards, policy) for policy in policies]
    solved = tdgui.solve(env=(moves, rewards), gamma=0.5)
    assert solved.best_gain(epsilon) == approx(max(gains))
    assert solved.gain == solved.best_gain()
    assert tdgui.solve(env=(moves, rewards), gamma=0.5, policy=policies[5]).gain == approx(gains[5])


def test_an_ending_leads_to_the_next_start():
    assert tdgui.solve(env="tdgui/DynaMaze-v0").gain == approx(1 / 14)  # the goal pays 1, and is 14 steps away


def test_the_best_return_is_found_however_far_off_the_step_limit_is():
    assert tdgui.solve(env=RING, max_steps=10**9 - 2).best_return == (10**9 - 2) // 3


def test_differential_values_are_those_of_a_ring():
    truth = tdgui.Run(env=RING, algorithm="differential-q-learning").truth()
    assert truth.gain == approx(1 / 3) and truth.v == approx([-1 / 3, 0, 1 / 3])
    assert truth.rms_error(truth.q + 5) == approx(0, abs=1e-12)


def test_access_control():
    run = tdgui.train("access-control")
    truth = run.truth()
    assert (truth.best_gain(), truth.gain) == approx((2.7476, 2.6469), abs=1e-4)
    assert run.reward_curve.per_step[-200:].mean() == approx(2.6469, abs=0.05)
    assert truth.gain_of(run.q) > 2.7


@pytest.mark.parametrize("algorithm", ["differential-sarsa", "differential-q-learning"])
def test_a_differential_method_reaches_its_truth_where_episodes_end(algorithm):
    task = {
        "env": "tdgui/Grid-v0",
        "env_options": {"map": "slip = 0.2\nS..\n..H\n..G"},
        "epsilon": 0.5,
        "steps": 400_000,
    }
    run = tdgui.train(**task, algorithm=algorithm, alpha=0.005, algorithm_options={"beta": 0.0002})
    truth = run.truth()
    assert run.memory["average_reward"] == approx(truth.gain, abs=0.015)
    assert truth.rms_error(run.q) < 0.2 * truth.rms_error(0 * run.q)


def test_the_reward_by_step_is_kept_undone_and_saved():
    run = tdgui.Run(**ENDLESS, epsilon=1)
    rewards = [run.step().reward for _ in range(40)]
    assert run.reward_curve.per_step == approx(rewards) and not run.episodes
    by_episode = tdgui.train(**ENDLESS | {"max_steps": 4}, epsilon=1, steps=3000)
    assert by_episode.reward_curve.steps.tolist() == list(range(4, 3001, 4))
    assert by_episode.reward_curve.total == approx(by_episode.returns.cumsum())

    then = run.train(steps=1983).reward_curve
    assert then.steps[-2:].tolist() == [2022, 2023]
    run.save("run.tdrun")
    later = run.train(steps=3000).reward_curve
    run.back(3000)
    assert np.array_equal(run.reward_curve, then)
    assert np.array_equal(tdgui.load("run.tdrun").train(steps=3000).reward_curve, later)


def test_a_study_has_curves_by_step_though_no_episode_ends():
    result = tdgui.study(**ENDLESS, steps=1501, seeds=3, vary={"epsilon": [0.9, 0.1]}, workers=1, out="out")
    runs = [tdgui.train(**ENDLESS, steps=1501, epsilon=0.9, seed=seed) for seed in range(3)]
    totals = np.mean([run.reward_curve.total for run in runs], axis=0)
    curve = result.curve(0, "total_reward", width=1)
    assert curve.x.tolist() == runs[0].reward_curve.steps.tolist() and curve.y == approx(totals)
    assert result.curve(0, "reward", points=1).y == approx([totals[-1] / 1501])
    assert result.curve(0, "step_error").y[-1] == approx(np.mean([run.truth().rms_error(run.q) for run in runs]))
    assert result.values(0, "gain") == approx([run.truth().gain_of(run.q) for run in runs])
    assert [rank.configuration for rank in result.ranking()] == [1, 0]
    stored = tdgui.load_study("out")
    assert [study_picture(stored, figure).title for figure in usual_figures(stored)][:2] == [
        "Reward per step",
        "Cumulative reward by step",
    ]
