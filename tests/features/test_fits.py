"""The visits, the best linear fit and the TD fixed point, against dense algebra and the book."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tdgui
from tdgui.cli import main
from tdgui.features import projection

WALK = {
    "env": "tdgui/RandomWalk-v0",
    "env_options": {"states": 1000, "left_reward": -1, "jump": 100},
    "policy": "random",
    "gamma": 1,
}


def random_task(seed, states=6, actions=2):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(states), (actions, states))
    return chances, rng.normal(size=(states, actions)), rng.normal(size=(states, 3))


def visits_within(limit, moves):
    visits = sum(np.linalg.matrix_power(moves, t)[0] for t in range(limit))
    return visits / visits.sum()


def check_fits(truth, x, mu, moves, rewards, gamma):
    true = np.linalg.solve(np.eye(len(mu)) - gamma * moves, rewards)
    best = np.linalg.solve(x.T * mu @ x, x.T * mu @ true)
    resting = np.linalg.solve(x.T * mu @ (x - gamma * moves @ x), x.T * mu @ rewards)
    for fit, weights in ((truth.best_fit, best), (truth.td_fixed_point, resting)):
        assert fit.weights.ravel() == approx(weights, abs=1e-7)
        assert fit.q.ravel() == approx(x @ weights, abs=1e-7)
        assert fit.error == approx(np.sqrt(mu @ (x @ weights - true) ** 2))
        assert fit.rms_error == approx(np.sqrt(np.mean((x @ weights - true) ** 2)))


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.floats(0, 0.95), st.integers(2, 60))
def test_a_policys_fits_solve_their_equations(seed, gamma, limit):
    chances, rewards, x = random_task(seed)
    policy = np.random.default_rng(seed).dirichlet([3, 3], 6)
    truth = tdgui.solve(env=(chances, rewards), policy=policy, features=x, gamma=gamma, max_steps=limit)
    moves = np.einsum("sa,ast->st", policy, chances)
    assert truth.visits == approx(visits_within(limit, moves))
    check_fits(truth, x, truth.visits, moves, (policy * rewards).sum(axis=1), gamma)


def test_in_control_they_are_those_of_the_optimal_policy_as_exploration_meets_it():
    chances, rewards, x = random_task(1)
    truth = tdgui.Run(env=(chances, rewards), features=x, gamma=0.8, epsilon=0.4, max_steps=30).truth()
    greedy = np.eye(2)[truth.q.argmax(axis=1)]
    behaviour = 0.6 * greedy + 0.2
    mu = visits_within(30, np.einsum("sa,ast->st", behaviour, chances))[:, None] * behaviour
    moves = np.einsum("ast,tb->satb", chances, greedy).reshape(12, 12)
    check_fits(truth, np.kron(x, np.eye(2)), mu.ravel(), moves, rewards.ravel(), 0.8)


def test_off_policy_they_are_weighted_by_the_behaviours_visits():
    chances, rewards, x = random_task(2)
    policy, behaviour = np.random.default_rng(2).dirichlet([1, 1], (2, 6))
    given = {"env": (chances, rewards), "policy": policy, "behaviour": behaviour, "features": x, "gamma": 0.9}
    mu = visits_within(20, np.einsum("sa,ast->st", behaviour, chances))
    for truth in (tdgui.solve(**given, max_steps=20), tdgui.Run(**given, algorithm="td", max_steps=20).truth()):
        check_fits(truth, x, mu, np.einsum("sa,ast->st", policy, chances), (policy * rewards).sum(axis=1), 0.9)


def test_the_1000_state_walk_in_ten_groups():
    """Figures 9.1 and 9.2."""
    truth = tdgui.solve(**WALK, buckets=[10])
    assert [*truth.best_fit.v[[1, 1000]], truth.best_fit.error] == approx([-0.830, 0.830, 0.0544], abs=5e-4)
    assert [*truth.td_fixed_point.v[[1, 1000]], truth.td_fixed_point.error] == approx([-0.693, 0.731, 0.1167], abs=5e-4)


@pytest.mark.parametrize("states", [30, 400])  # iteration settles on the first, and elimination has to take the second
def test_sparse_algebra_agrees_with_dense_on_features_that_are_not_independent(states, monkeypatch):
    walk = WALK | {"env_options": {"states": states, "jump": 8}, "buckets": [states // 3], "tilings": 2, "gamma": 0.999}
    dense = tdgui.solve(**walk)
    expected = [dense.best_fit.v[1:-1], dense.td_fixed_point.v[1:-1]]
    monkeypatch.setattr(projection, "DENSE_WORK", 0)
    sparse = tdgui.solve(**walk)
    assert np.array([sparse.best_fit.v[1:-1], sparse.td_fixed_point.v[1:-1]]) == approx(np.array(expected), abs=1e-6)


def test_a_table_has_visits_but_no_fits():
    truth = tdgui.solve("random-walk")
    assert truth.visits[1:6] == approx(np.array([1, 2, 3, 2, 1]) / 9)
    assert truth.weighted_error(truth.v[:, None] + np.eye(7)[:, 3:4]) == approx(np.sqrt(3 / 9))
    assert truth.best_fit is None and truth.td_fixed_point is None


def test_the_command_gives_both(capsys):
    assert main(["solve", "random-walk", "--features", "polynomial", "0", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["best_fit"]["weights"] == [[approx(0.5)]] and facts["td_fixed_point"]["v"][3] == approx(0.5)
    assert main(["solve", "random-walk", "--buckets", "1"]) == 0
    assert f"best fit: {np.sqrt(12 / 9) / 6:.4g}" in capsys.readouterr().out
