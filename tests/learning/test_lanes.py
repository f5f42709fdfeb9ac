"""Seeds that advance together keep the bits that each has alone."""

import numpy as np
import pytest

import tdgui
from tdgui.compiled.lanes import have_wide_vectors
from tdgui.run.start import start_from_source

SEEDS = 37  # more than the lanes hold, and not a multiple of any vector's width
TILES = {"env": "MountainCar-v0", "buckets": [8, 8], "tilings": 8}
CASES = {
    "a budget in steps": {"env": "FrozenLake-v1", "steps": 3000},
    "a budget in episodes": {"env": "FrozenLake-v1", "episodes": 150, "exploring_starts": True},
    "A′ chosen ahead": {**TILES, "algorithm": "sarsa", "lambda_": 0.9, "episodes": 3},
    "schedules and softmax": {"exploration": "softmax", "alpha": {"kind": "visits"}, "episodes": 50},
}
BY_VISITS = {"kind": "visits", "n0": 5}
MORE_CASES = {
    "ε by visits, and a mask": {"env": "Taxi-v4", "action_mask": True, "epsilon": BY_VISITS, "episodes": 5},
    "a policy in the target": {"env": "CliffWalking-v1", "algorithm": "expected-sarsa", "steps": 3000},
    "memory of its own": {"env": "tdgui/MaximizationBias-v0", "algorithm": "double-q", "episodes": 100},
    "planning on buckets": {"env": "CartPole-v1", "planning_steps": 3, "episodes": 20},
    "a maximum over tiles": {**TILES, "epsilon": BY_VISITS, "episodes": 3},
}


def bits(learners, run):
    episodes = learners.log[run, : learners.cursors["episodes"][run]]
    parts = learners.q[run], learners.visits[run], learners.cursors["rng"][run]
    if learners.settings.steps:
        parts += (learners.arrays.reward_totals[run, :700],)
    return [part.tobytes() for part in parts], episodes.tolist()


@pytest.mark.parametrize("case", [*CASES, *(pytest.param(case, marks=pytest.mark.thorough) for case in MORE_CASES)])
def test_each_lane_is_the_run_that_its_seed_gives_alone(case, monkeypatch):
    monkeypatch.setattr("tdgui.learning.loop.program.WALKED_LISTS", set())  # lanes serve these too, if more slowly
    start = start_from_source(None, (CASES | MORE_CASES)[case])
    together = start.learners(range(SEEDS))
    steps, episodes = together.budget
    together.advance(min(steps, 7), episodes)  # so that some lanes are taken up in mid-episode
    together.advance(steps, episodes)
    assert together.program.in_lanes == have_wide_vectors()
    for seed in range(SEEDS):
        alone = start.learners([seed])
        alone.advance(steps, episodes)
        assert bits(together, seed) == bits(alone, 0), seed


def test_a_lane_that_diverges_leaves_the_others_going_and_one_that_fails_is_named():
    def learn(Q, state, action, rng, risk=0.0, fault=0.0):
        delta = 1e60 if rng.random() < risk else 1.0
        Q[state + 99 * (rng.random() < fault), action] += 0.1 * delta

    risky = {"algorithm": learn, "algorithm_options": {"risk": 0.005}, "steps": 100}
    together = start_from_source(None, risky).learners(range(SEEDS))
    together.advance(100)
    finished = together.cursors["steps"] == 100
    assert 10 < finished.sum() < 33  # 0.995 ** 100 of them is 22
    assert np.array_equal(together.q.max(axis=(1, 2)) > 1e50, ~finished | (together.cursors["status"] != 0))

    faulty = start_from_source(None, risky | {"algorithm_options": {"fault": 0.01}}).learners(range(SEEDS))
    with pytest.raises(tdgui.CodeError, match=r"(?s)there is no state \d+.*with seed \d+"):
        faulty.advance(100)
