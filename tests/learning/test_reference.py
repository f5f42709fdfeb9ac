"""The engine against the dense reference learner, and methods against the ones that they reduce to."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from reference import Reference
from support import Scripted, same_bits

import tdgui

GRID = {
    "env": "tdgui/Grid-v0",
    "env_options": {"map": "step = -0.1\nslip = 0.3\n1 = 0.7\nS.1\n.#H\nC.G"},
    "max_steps": 25,
}
TRACES = ("accumulating", "replacing", "clearing")
METHODS = [
    *({"algorithm": name} for name in ("sarsa", "expected-sarsa", "q-learning", "double-q")),
    *({"algorithm": a, "lambda_": 0.8, "trace": t} for a in ("sarsa", "expected-sarsa", "q-learning") for t in TRACES),
    *({"algorithm": name, "n_step": 4} for name in ("sarsa", "expected-sarsa", "q-learning")),
    *({"algorithm": "monte-carlo", "visit": visit} for visit in ("first", "every")),
    {"algorithm": "sarsa", "lambda_": 0.8, "trace": "dutch"},
    *({"policy": "random", **more} for more in ({}, {"n_step": 3}, {"lambda_": 0.7}, {"algorithm": "monte-carlo"})),
    {"policy": "random", "lambda_": 0.7, "trace": "dutch"},
]
shares = st.floats(0.05, 0.6)
by_episode = st.one_of(
    shares,
    st.fixed_dictionaries({"kind": st.just("linear"), "start": shares, "end": shares, "episodes": st.integers(1, 20)}),
    st.fixed_dictionaries({"kind": st.just("exponential"), "start": shares, "end": shares, "rate": shares}),
    st.fixed_dictionaries({"kind": st.just("geometric"), "start": shares, "end": shares, "factor": shares}),
)
by_visits = st.fixed_dictionaries(
    {"kind": st.just("visits"), "n0": st.floats(0.5, 3), "power": st.sampled_from([0.7, 1])}
)


def follow(run, steps):
    reference = Reference(run.settings.values(), run.world.shape, run.world.allowed)
    for _ in range(steps):
        before, step = run.q, run.step()
        reference.learn(step)
        np.testing.assert_allclose(run.q, reference.q, rtol=1e-12, atol=1e-9)
        reference.q[:] = run.q  # each update is checked alone, so that rounding cannot decide a tie
        for state, action, _, after, _ in step.moves.tolist():
            before[state, action] = after
        assert (before == run.q).all(), "the step lists every cell that moved"


@pytest.mark.parametrize("method", METHODS, ids=str)
@settings(max_examples=3)
@given(st.data(), st.floats(0, 1), st.floats(-1, 1), st.integers(0, 99))
def test_every_update_matches_the_reference(method, data, gamma, initial_q, seed):
    alpha = data.draw(by_episode if method.get("trace") == "dutch" else by_episode | by_visits)
    epsilon = data.draw(by_episode | by_visits)
    follow(tdgui.Run(**GRID, **method, gamma=gamma, alpha=alpha, epsilon=epsilon, initial_q=initial_q, seed=seed), 100)


@pytest.mark.parametrize(
    ("exploration", "algorithm"),
    [
        *(("epsilon-greedy", name) for name in ("sarsa", "expected-sarsa", "q-learning")),
        *((name, "expected-sarsa") for name in ("softmax", "ucb")),  # its target holds every probability
    ],
)
def test_explorations_with_masks_match_the_reference(exploration, algorithm):
    follow(tdgui.Run(env="Taxi-v4", action_mask=True, exploration=exploration, algorithm=algorithm, alpha=0.5), 250)


def test_faded_traces_are_dropped_without_harm():
    run = tdgui.Run(env="Taxi-v4", algorithm="sarsa", lambda_=0.5, trace="accumulating", epsilon=1, max_steps=2000)
    follow(run, 1000)
    long_maze = tdgui.Run(env="tdgui/DynaMaze-v0", algorithm="sarsa", lambda_=0.2, epsilon=1).train(steps=100)
    assert len(long_maze.last_step.moves) < 29 + 16  # 0.2²⁹ is below 1e-20, and they are swept every 16 steps


@pytest.mark.parametrize(
    ("general", "special"),
    [
        ("sarsa-lambda", "sarsa"),
        ("n-step-sarsa", "sarsa"),
        ("expected-sarsa-lambda", "expected-sarsa"),
        ("n-step-expected-sarsa", "expected-sarsa"),
        ("q-lambda", "q-learning"),
        ("tree-backup", "q-learning"),
        ("dyna-q", "q-learning"),
        ("td-lambda", "td"),
        ("n-step-td", "td"),
    ],
)
def test_with_no_traces_one_step_and_no_planning_each_is_its_one_step_method(general, special):
    runs = [tdgui.train(**GRID, algorithm=name) for name in (general, special)]
    assert runs[0].algorithm is not runs[1].algorithm and same_bits(*runs)


@pytest.mark.parametrize("trace", [*TRACES, "dutch"])
def test_traces_that_vanish_give_the_one_step_method(trace):
    faint = tdgui.train(**GRID, algorithm="sarsa", lambda_=1e-300, trace=trace, initial_q=0.5, epsilon=1)
    assert faint.q == approx(tdgui.train(**GRID, algorithm="sarsa", initial_q=0.5, epsilon=1).q)


def test_greedy_expected_sarsa_is_q_learning():
    assert same_bits(*(tdgui.train(**GRID, algorithm=name, epsilon=0) for name in ("expected-sarsa", "q-learning")))


def test_dyna_plans_with_q_learning_updates_of_transitions_that_it_has_seen():
    run, seen = tdgui.Run(**GRID, planning_steps=5, alpha=0.5, gamma=0.9), {}
    for _ in range(200):
        q, step = run.q, run.step()
        seen.setdefault((step.state, step.action), set()).add((step.reward, step.next_state, step.terminated))
        assert len(step.moves) == 6
        for s, a, _, after, _ in step.moves.tolist():
            options = [q[s, a] + 0.5 * (r + 0.9 * q[s2].max() * (not end) - q[s, a]) for r, s2, end in seen[s, a]]
            assert min(abs(after - option) for option in options) < 1e-12
            q[s, a] = after


def test_dyna_plans_with_the_mean_of_rewards_that_never_repeat():
    class Rising(Scripted):
        paid = 0

        def step(self, action):
            self.paid += 1
            return 1, self.paid, True, False, {}

    run = tdgui.train(env=Rising([], actions=1), planning_steps=1000, alpha=0.5, steps=60)
    assert run.last_step.moves["after"].mean() == approx(30.5, abs=1.5)  # the mean of 1 to 60


def test_dyna_is_right_on_a_slippery_task():
    slow = {"kind": "geometric", "start": 0.1, "end": 0.001, "factor": 0.9995}
    run = tdgui.train(gamma=0.9, planning_steps=20, epsilon=1, alpha=slow, episodes=60_000)
    assert run.truth().rms_error(run.q) < 0.015  # remembering only the last outcome is off by ten times that


@pytest.mark.parametrize("method", [{}, {"n_step": 3}, {"lambda_": 0.5}, {"algorithm": "monte-carlo"}])
def test_prediction_finds_the_random_walks_values(method):
    run = tdgui.train("random-walk", alpha=0.002, episodes=30_000, **method)
    assert run.v[1:6] == approx(np.arange(1, 6) / 6, abs=0.04)


def test_prediction_of_a_tables_greedy_policy():
    best = tdgui.solve(gamma=0.9)
    run = tdgui.train(gamma=0.9, policy=best.q, alpha={"kind": "visits", "n0": 20, "power": 1}, episodes=50_000)
    met = run.visits[:, 0] > 0
    assert met.sum() >= 9 and run.v[met] == approx(best.v[met], abs=0.02)


def test_prediction_of_a_table_of_probabilities():
    run = tdgui.train("random-walk", policy=np.tile([0.3, 0.7], (7, 1)), alpha=0.002, episodes=30_000)
    odds = 0.3 / 0.7
    assert run.v[3] == approx((1 - odds**3) / (1 - odds**6), abs=0.015)  # the gambler's ruin


def test_divergence_stops_before_nan():
    with pytest.warns(RuntimeWarning, match="diverged"):
        run = tdgui.train("cliff", lambda_=1, trace="accumulating", alpha=1, epsilon=1, steps=1_000_000)
    assert run.diverged and np.isfinite(run.q).all() and "diverged" in run.diagnoses()[0]
    run.back()
    assert not run.diverged
