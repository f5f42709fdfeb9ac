import re

import numpy as np
import pytest

import tdgui


def with_random_weights(**settings):
    run = tdgui.Run(**settings)
    run.weights = np.random.default_rng(0).random(run.weights.shape)
    return run


def test_act_reads_the_row_that_state_of_names_on_edges_and_beyond_the_ranges():
    run = with_random_weights(env="CartPole-v1", buckets=[1, 3, 6, 12])
    rng = np.random.default_rng(1)
    places = [[*d.edges, d.low, d.high, -np.inf, np.inf, 1e300, -0.0] for d in run.world.buckets.dimensions]
    for _ in range(300):
        observation = np.array([rng.choice(each) for each in places])
        row = run.q[run.state_of(observation)]
        assert run.act(observation) == row.argmax()
        assert run.values(observation).tolist() == row.tolist()


@pytest.mark.parametrize(
    ("env", "observations"),
    [
        ("FrozenLake-v1", [16, -1, 1.5, None, "left", (0, {}), [1, 2], float("nan"), float("inf")]),
        ("Blackjack-v1", [(12, 3), (12, 3, 0, 0), (32, 1, 0), (12, 3, 2), 5]),
        ("CartPole-v1", [[0, 0, 0], np.array([np.nan, 0, 0, 0]), (np.zeros(4), {})]),
    ],
)
def test_act_refuses_what_state_of_refuses_in_the_same_words(env, observations):
    run = tdgui.Run(env=env)
    for observation in observations:
        with pytest.raises(tdgui.InputError) as refusal:
            run.state_of(observation)
        with pytest.raises(tdgui.InputError, match=re.escape(str(refusal.value))):
            run.act(observation)


def test_edits_count_between_one_action_and_the_next():
    run = tdgui.Run(initial_q=[[1, 0, 0, 0]] * 16)
    q = run.q
    assert run.act(3) == run.act(np.array([3])) == 0
    q[3, 2] = 2
    assert run.act(3) == 2
    q[3, 2] = -np.inf
    assert run.act(3) == 0
    q[3, 1] = np.nan
    with pytest.raises(tdgui.InputError, match="state 3, action 1"):
        run.act(3)
    run.q[9, 0] = np.inf
    with pytest.raises(tdgui.InputError, match="state 9, action 0"):
        run.act(3)


def test_act_follows_the_table_as_the_run_moves():
    run = tdgui.Run(env="CliffWalking-v1")
    for move in (lambda: run.train(episodes=200), lambda: run.go_to(episode=3)):
        run.act(0)
        move()
        table = run.learners.q[0]
        assert all(table[state, run.act(state)] == table[state].max() for state in range(48))


def test_act_keeps_to_the_mask():
    run = with_random_weights(env="Taxi-v4", action_mask=True)
    offered = np.where(run.world.allowed, run.q, -1)
    assert [run.act(state) for state in range(500)] == offered.argmax(axis=1).tolist()
