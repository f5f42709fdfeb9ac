"""Periodic tests skip work, share lanes and wait for each other. None of that may change a number."""

import numpy as np
import pytest

import tdgui
from tdgui.exact import evaluation, testing
from tdgui.studies.batches import plan_batches
from tdgui.studies.sources import design


def by_matrices(run):
    """The greedy policy's return, length and chance of being cut off, one dense step at a time."""
    model = run.world.model
    states = model.shape[0]
    chances = run.world.greedy(np.array(run.q)).ravel()[model.pair] * model.chance
    rewards = np.bincount(model.state, chances * model.reward, states)
    moves = np.zeros((states, states))
    np.add.at(moves, (model.state, model.next), chances * ~model.terminated)
    here, total, length = model.start, 0.0, 0.0
    for _ in range(run.world.limit):
        total += here @ rewards
        length += here.sum()
        here = here @ moves
    return total, length, here.sum()


def greedy_curves(result):
    return np.concatenate(list(result.kept(0, "greedy_return")))


@pytest.mark.parametrize(
    "task",
    [
        {"env": "FrozenLake-v1", "alpha": 0.5, "epsilon": 0.5, "episodes": 400, "eval_every": 20},
        # Its early policies wander for thousands of steps, so the limit falls among the laps that are skipped.
        {"env": "tdgui/DynaMaze-v0", "max_steps": 6000, "episodes": 4, "eval_every": 1},
        {"env": "CliffWalking-v1", "max_steps": 333, "alpha": 0.5, "episodes": 90, "eval_every": 6},
    ],
)
def test_each_exact_test_is_that_of_the_table_at_the_time(task):
    result = tdgui.study(**task, seeds=3, workers=1)
    run = tdgui.Run(**task, seed=2)
    expected = []
    while not run.finished:
        run.train(episodes=task["eval_every"])
        expected.append(by_matrices(run))
    found = [(test.mean, test.length, test.truncated) for test in run.evaluations.values()]
    assert len(set(found)) > 1
    assert np.allclose(found, expected, rtol=1e-9, atol=1e-12)
    assert greedy_curves(result)[2].tolist() == [mean for mean, _, _ in found]


def test_sampled_tests_have_the_bits_of_tests_played_one_by_one(monkeypatch):
    task = {"env": "FrozenLake-v1", "alpha": 0.5, "epsilon": 0.5, "episodes": 600, "eval_every": 10}
    players = []

    def play(agents, *rest):
        players.extend([agents.program.in_lanes] * len(agents.seeds))
        return evaluation.play(agents, *rest)

    monkeypatch.setattr(testing, "QUICK_WORK", 0)  # no exact answer is cheap enough
    monkeypatch.setattr(testing, "play", play)
    curves = greedy_curves(tdgui.study(**task, seeds=1, seed=5, eval_episodes=200, workers=1))
    assert any(players)

    monkeypatch.setattr(testing, "MOST_PLAYERS", 2)
    players.clear()
    whole = tdgui.train(**task, seed=5, eval_episodes=200)
    assert 2 < len(players) < 60  # an unchanged policy is not played again

    run = tdgui.Run(**task | {"eval_every": None}, seed=5)
    expected = [evaluation.sampled(run.world, run.train(episodes=10).q, 5, 200) for _ in range(60)]
    assert list(whole.evaluations.values()) == expected
    assert curves[0].tolist() == [test.mean for test in expected]


def test_a_stack_of_tables_is_judged_as_each_is_alone():
    truth = tdgui.solve(env="FrozenLake-v1", env_options={"is_slippery": False}, gamma=1)
    tables = np.random.default_rng(0).integers(3, size=(40, 16, 4)) + 3.0 * truth.optimal
    wrong = truth.wrong(tables)
    assert wrong.any() and not wrong.all()  # every action is optimal, so these states stall
    assert wrong.tolist() == [truth.wrong(table).tolist() for table in tables]
    assert np.allclose(truth.rms_error(tables) ** 2, np.nanmean(truth.errors(tables), axis=1))


@pytest.mark.parametrize(
    ("seeds", "episodes", "cores", "sizes", "in_lanes"),
    [
        (300, 1000, 2, [32] * 9 + [12], True),
        (20, 2000, 2, [10, 10], True),
        (64, 100_000, 2, [16] * 4, True),
        (32, 100_000, 2, [8] * 4, True),
        (32, 100_000, 64, [2] * 16, True),
        (32, 10, 2, [16, 16], False),
    ],
)
def test_batches_fill_the_lanes_but_leave_no_core_idle(seeds, episodes, cores, sizes, in_lanes):
    batches = plan_batches(design(None, {"env": "FrozenLake-v1", "seeds": seeds, "episodes": episodes}), [[]], cores)
    assert [batch.part.count for batch in batches] == sizes
    assert {batch.in_lanes for batch in batches} == {in_lanes}
