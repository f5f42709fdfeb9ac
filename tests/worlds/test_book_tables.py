"""The table tasks of Sutton and Barto's book, against the book's answers."""

import gymnasium
import numpy as np
import pytest
from pytest import approx

import tdgui


def row(total, dealer, ace):
    return (total * 11 + dealer) * 2 + ace


def stick_on_20():
    totals = np.arange(32).repeat(11 * 2)  # of each row
    return np.stack([totals >= 20, totals < 20], axis=1).astype(float)


def test_the_grid_with_jumps():
    random = tdgui.solve(env="tdgui/Gridworld5x5-v0", gamma=0.9, policy="random")
    assert random.v[:5] == approx([3.309, 8.789, 4.428, 5.322, 1.492], abs=6e-4)
    best = tdgui.solve(env="tdgui/Gridworld5x5-v0", gamma=0.9)
    assert best.v[1] == approx(10 / (1 - 0.9**5))  # a jump every five steps
    assert best.v[:5] == approx([21.978, 24.419, 21.978, 19.419, 17.478], abs=6e-4)
    assert tdgui.Run(env="tdgui/Gridworld5x5-v0").diagnoses() == []


def test_the_small_grid():
    answer = tdgui.solve(env="tdgui/Gridworld4x4-v0", gamma=1, policy="random")
    assert answer.v[:8] == approx([0, -14, -20, -22, -14, -18, -20, -20])


def test_car_rental():
    answer = tdgui.solve(env="tdgui/CarRental-v0", gamma=0.9)
    assert answer.q.shape == (441, 11) and answer.v[[0, 440]] == approx([421.414, 636.990], abs=6e-4)
    assert answer.world.action_names[answer.q[20 * 21].argmax()] == "move 5"


def test_the_gambler():
    answer = tdgui.solve(env="tdgui/Gambler-v0", gamma=1)
    assert answer.v[[25, 50, 75, 99]] == approx([0.4**2, 0.4, 0.4 + 0.6 * 0.4, 0.9643], abs=5e-5)


def test_access_control_earns_the_best_gain():
    returns = [tdgui.solve(env="tdgui/AccessControl-v0", max_steps=limit).best_return for limit in (10**3, 10**9)]
    assert (returns[1] - returns[0]) / (10**9 - 10**3) == approx(2.7476, abs=5e-5)


def test_bairds_actions():
    table = gymnasium.make("tdgui/Baird-v0").unwrapped.P
    for state in range(7):
        assert table[state] == {0: [(1 / 6, upper, 0, False) for upper in range(6)], 1: [(1, 6, 0, False)]}


@pytest.mark.parametrize(("states", "jump"), [(19, 1), (1000, 100), (3, 10)])
def test_long_walks_against_a_linear_solve(states, jump):
    chances = np.zeros((states + 2, states + 2))
    for state in range(1, states + 1):
        for move in (*range(-jump, 0), *range(1, jump + 1)):
            chances[state, min(max(state + move, 0), states + 1)] += 0.5 / jump
    expected = np.linalg.solve(np.eye(states) - chances[1:-1, 1:-1], chances[1:-1, -1] - chances[1:-1, 0])
    options = {"states": states, "jump": jump, "left_reward": -1}
    answer = tdgui.solve(env="tdgui/RandomWalk-v0", env_options=options, gamma=1, policy="random")
    assert answer.v[1:-1] == approx(expected, abs=1e-9)


def test_blackjack():
    sticking = tdgui.solve(env="Blackjack-v1", gamma=1, policy=stick_on_20())
    assert sticking.v[row(20, 10, 0)] == approx(0.43496, abs=6e-6)
    assert sticking.v[row(13, 2, 1)] == approx(-0.277204, abs=6e-7)
    assert sticking.best_return == approx(-0.04311, abs=6e-6)
    assert tdgui.Run(env="Blackjack-v1", initial_q=stick_on_20()).evaluate().mean == approx(-0.35011, abs=6e-6)


@pytest.mark.parametrize("options", [{}, {"sab": False}, {"sab": False, "natural": True}])
def test_blackjacks_model_agrees_with_its_cards_and_counts_naturals(options):
    task = {"env": "Blackjack-v1", "env_options": options, "gamma": 1}
    run = tdgui.train(**task, algorithm="monte-carlo", epsilon=1, alpha={"kind": "visits"}, episodes=2_000_000)
    answer = tdgui.solve(**task, policy="random")
    seen = run.visits > 0
    assert (seen.any(axis=1) == answer.reachable).all()
    assert (np.abs(run.q - answer.q)[seen] * np.sqrt(run.visits[seen])).max() < 4.5  # a return's sd is about 1 at most
    assert run.returns.mean() == approx(tdgui.Run(**task).evaluate().mean, abs=0.003)
