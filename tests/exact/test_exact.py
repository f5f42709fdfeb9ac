from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import COIN_FILE

import tdgui


def grid(text):
    return {"env": "tdgui/Grid-v0", "env_options": {"map": text}}


@pytest.mark.parametrize(("gamma", "value"), [(0.9, 0.068891), (0.95, 0.180472), (0.99, 0.542026), (1, 0.823529)])
def test_the_lakes_start_value(gamma, value):
    assert tdgui.solve(env="FrozenLake-v1", gamma=gamma).v[0] == approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("env", "best"),
    [
        ("FrozenLake-v1", 0.744190),
        ("FrozenLake8x8-v1", 0.913220),
        ("CliffWalking-v1", -13),
        ("Taxi-v4", 7.93),
        ("tdgui/Windy-v0", -15),
    ],
)
def test_best_returns(env, best):
    assert tdgui.solve(env=env, gamma=1).best_return == approx(best, abs=1e-6)


def test_the_mazes_shortest_path_has_14_steps():
    assert tdgui.solve("dyna-maze").v[18] == approx(0.95**13)


def test_exact_returns_of_the_optimal_and_the_random_policy():
    assert tdgui.Run(initial_q=tdgui.solve(gamma=0.99).q).evaluate().mean == approx(0.740165, abs=1e-6)
    assert tdgui.Run().evaluate().mean == approx(0.013940, abs=1e-6)


def test_q_star_satisfies_the_bellman_equation():
    best, table = (
        tdgui.solve(env="Taxi-v4", env_options={"is_rainy": True}),
        gymnasium.make("Taxi-v4", is_rainy=True).unwrapped.P,
    )
    backed_up = [
        [sum(p * (r + 0.99 * best.v[s2] * (not end)) for p, s2, r, end in row[a]) for a in row]
        for row in table.values()
    ]
    assert best.q == approx(np.array(backed_up)) and best.reachable.sum() == 400


@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from([0, 0.3]))
def test_any_policys_return_matches_plain_backward_induction(seed, limit, slip):
    task = grid(f"step = -1\nslip = {slip}\n1 = 4\nS.1.\n.#..\nC..G")
    q = np.random.default_rng(seed).integers(0, 4, (12, 4))  # with ties and loops
    policy = (q == q.max(axis=1, keepdims=True)) / (q == q.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    onward, reward, value = np.zeros((12, 12)), np.zeros(12), np.zeros(12)
    for s, row in gymnasium.make(task["env"], **task["env_options"]).unwrapped.P.items():
        for a, outcomes in row.items():
            for p, s2, r, end in outcomes:
                reward[s] += policy[s, a] * p * r
                onward[s, s2] += policy[s, a] * p * (not end)
    for _ in range(limit):
        value = reward + onward @ value
    assert tdgui.Run(**task, initial_q=q, max_steps=limit).evaluate().mean == approx(value[0])


@pytest.mark.parametrize("limit", [1000, 10**9])
def test_an_endless_policy_stops_at_the_limit_and_says_so(limit):
    always_up = tdgui.Run(env="CliffWalking-v1", initial_q=[[1, 0, 0, 0]] * 48, max_steps=limit).evaluate()
    assert (always_up.mean, always_up.length, always_up.truncated) == (-limit, limit, 1)
    assert "step limit" in str(always_up)


def test_a_sampled_standard_error_is_that_of_the_mean():
    Path("coin.py").write_text(COIN_FILE)
    test = tdgui.Run(env="coin.py").evaluate(400)  # each return is 0 or 1
    assert test.standard_error == approx(np.sqrt(test.mean * (1 - test.mean) / 399)) and 0.4 < test.mean < 0.6


@pytest.mark.parametrize("text", ["step = -1\nS.#G", "1 = 1\nS1G"])
def test_gamma_1_says_when_there_is_no_finite_answer(text):
    with pytest.raises(tdgui.InputError, match="not finite"):
        tdgui.solve(**grid(text), gamma=1)


def test_gamma_1_works_where_only_unreachable_cells_have_no_answer():
    assert tdgui.solve(**grid("step = -1\nSG##."), gamma=1).v[0] == -1 + 1


def test_what_the_model_leaves_out_is_sampled_and_labelled():
    fickle = {"env": "Taxi-v4", "env_options": {"fickle_passenger": True}}
    assert "sampled" in str(tdgui.Run(**fickle).evaluate(3))
    for task in (fickle, {"env": "CartPole-v1"}):
        with pytest.raises(tdgui.InputError, match="no complete model"):
            tdgui.solve(**task)


def test_an_on_policy_learner_is_measured_against_the_soft_optimum():
    run = tdgui.train("cliff", algorithm="expected-sarsa", alpha=1, epsilon=0.5, episodes=30_000)
    assert "ε-soft" in run.truth().name and run.truth().rms_error(run.q) < 0.01
    assert tdgui.solve("cliff").rms_error(run.q) > 10
    assert tdgui.Run("cliff", epsilon={"kind": "linear", "start": 1, "end": 0}).truth().name == "Q*"


def test_sarsa_is_measured_against_the_values_of_an_agent_that_goes_on_exploring():
    # From S, right pays 1, down pays -1, and the others stay. With ε = 1 and γ = 1/2, V = (1 - 1 + 2·V/2) / 4 = 0.
    task = grid("SG\nH#") | {"algorithm": "sarsa", "epsilon": 1, "gamma": 0.5}
    assert tdgui.Run(**task).truth().q[0] == approx([0, 1, -1, 0])
    # Q* is 1/2 for staying, so an untrained table's error against it would be √(2.5/4).
    study = tdgui.study(**task, episodes=1, alpha=1e-9, seeds=2, workers=1)
    assert study.ranking("error")[0].mean == approx(np.sqrt(2 / 4))


def test_sarsa_with_softmax_is_measured_against_nothing():
    run = tdgui.Run("cliff", algorithm="sarsa", exploration="softmax")
    assert "softmax" in run.truth().unmeasured and np.isnan(run.truth().rms_error(run.q))
    assert tdgui.Run("cliff", algorithm="q-learning", exploration="softmax").truth().rms_error(run.q) > 0


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_prediction_is_measured_where_the_policy_goes(gamma):
    policy = np.tile([5, 0, 0, 0], (48, 1))  # up, which in the top row is for ever
    policy[24:35] = 0, 5, 0, 0
    policy[35] = 0, 0, 5, 0
    run = tdgui.train("cliff", policy=policy, gamma=gamma, alpha=1, episodes=20)
    assert np.flatnonzero(run.truth().reachable).tolist() == [*range(24, 37)]
    assert run.truth().rms_error(run.q) == approx(0, abs=1e-12)
    solved = tdgui.solve("cliff", policy=policy, gamma=gamma).v
    assert solved[36] == approx(-sum(gamma**t for t in range(13)))
    assert solved[0] == approx(-10) if gamma < 1 else np.isnan(solved[0])


@pytest.mark.parametrize("name", [None, "policy.csv", "policy.json"])
def test_a_policy_of_probabilities_is_followed_as_such(name):
    policy = [[0.3, 0.7]] * 7
    Path("policy.csv").write_text("right,left\n" + "0.7,0.3\n" * 7)
    Path("policy.json").write_text(str(dict.fromkeys(range(1, 6), policy[0])))  # with no row for the two ends
    ruin = (1 - (3 / 7) ** 3) / (1 - (3 / 7) ** 6)  # the gambler's, from 3 of 6
    assert tdgui.solve("random-walk", policy=name or policy).v[3] == approx(ruin)


def test_the_random_walks_true_values():
    assert tdgui.solve("random-walk").v[1:6] == approx(np.arange(1, 6) / 6)
