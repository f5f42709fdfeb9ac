"""A given trajectory, replayed by choosing each action and its outcome."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from support import same_bits

import tdgui

LAKE = {"alpha": 0.5, "gamma": 0.9, "initial_q": 1.0, "epsilon": 0.5, "seed": 3}
TO_THE_GOAL = [("down", 4), ("right", 8), ("down", 9), ("up", 10), ("left", 14), ("down", 15)]


def lake(stepped, algorithm="sarsa"):
    return tdgui.Run(env=FrozenLakeEnv() if stepped == "in Python" else "FrozenLake-v1", algorithm=algorithm, **LAKE)


@pytest.mark.parametrize("stepped", ["compiled", "in Python"])
def test_sarsa_uses_the_actions_and_outcomes_that_are_given(stepped):
    run = lake(stepped)
    expected = np.ones((16, 4))
    expected[4] = [2.0, 3.0, 5.0, 7.0]
    run.q = expected
    steps = [run.step(action, next_state=state) for action, state in TO_THE_GOAL]
    assert [step.next_state for step in steps] == [4, 8, 9, 10, 14, 15]
    assert (run.returns.tolist(), steps[-1].terminated) == ([1.0], True)
    expected[0, 1] = 1 + 0.5 * (0.9 * 5 - 1)  # A′ is right, which was chosen only after this step
    expected[4, 2] = 5 + 0.5 * (0.9 - 5)
    expected[[8, 9, 10], [1, 3, 0]] = 0.95
    assert run.q == pytest.approx(expected)


@pytest.mark.parametrize("stepped", ["compiled", "in Python"])
def test_chosen_outcomes_are_replayed_to_the_same_bits(stepped):
    def played(steps):
        run = lake(stepped).train(episodes=3)
        for action, state in TO_THE_GOAL[:steps]:
            run.step(action, next_state=state)
        return run

    run = played(4)
    driven = run.steps
    run.save("mid.tdrun")
    run.train(episodes=5)
    reference = played(4).train(episodes=5)
    run.go_to(step=0)
    run.go_to(step=reference.steps)
    assert same_bits(run, reference)
    env = FrozenLakeEnv() if stepped == "in Python" else None
    loaded = tdgui.load("mid.tdrun", env=env).train(episodes=5)
    assert same_bits(loaded, reference)
    loaded.go_to(step=driven)
    assert same_bits(loaded, played(4))
    loaded.back(2)
    assert same_bits(loaded, played(2))
    assert same_bits(loaded.train(episodes=2), played(2).train(episodes=2))


def test_another_outcome_after_going_back_keeps_the_old_record():
    run = lake("compiled", "q-learning")
    run.step("down", next_state=4)
    run.go_to(step=0)
    run.step("down", next_state=4)
    assert not run.branches
    run.go_to(step=0)
    assert run.step("down", next_state=1).next_state == 1
    assert [branch.state for branch in run.branches] == [4]


def test_an_outcome_that_is_chosen_again_and_again_does_not_discredit_a_table():
    run = tdgui.Run(env=FrozenLakeEnv(), **LAKE)
    for state in [1, 0] * 30:
        run.step("down", next_state=state)
    run.train(episodes=2)
    assert run.evaluate().exact


def test_the_reward_tells_apart_outcomes_with_one_next_state():
    run = tdgui.Run(env="CliffWalkingSlippery-v1")
    with pytest.raises(tdgui.InputError, match=r"reward -1\).* Give reward too"):
        run.step("up", next_state=36)
    assert run.steps == 0
    assert [run.step("up", next_state=36, reward=reward).reward for reward in (-100, -1)] == [-100, -1]
    assert [run.step("up", next_state=state).next_state for state in ("row 2, column 0", (1, 0))] == [24, 12]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"action": "down", "next_state": 15}, r"cannot give that. It leads to \(0, 0\)"),
        ({"action": "down", "next_state": "attic"}, "next_state = 'attic'"),
        ({"action": "down", "next_state": 4, "reward": 1}, "cannot give that"),
        ({"action": "down", "next_state": 16}, "from 0 to 15"),
        ({"action": "down", "reward": float("nan")}, "finite"),
        ({"next_state": 4}, r"several actions can give that \(left, down, right\)"),
        ({"next_state": 15}, "no action can give that"),
    ],
)
def test_an_impossible_outcome_is_refused_and_changes_nothing(given, message):
    run = lake("compiled")
    with pytest.raises(tdgui.InputError, match=message):
        run.step(**given)
    assert same_bits(run.train(episodes=3), lake("compiled").train(episodes=3))


def test_a_task_without_a_table_has_no_outcomes_to_choose():
    with pytest.raises(tdgui.InputError, match="no transition table"):
        tdgui.Run(env=gymnasium.wrappers.TransformReward(FrozenLakeEnv(), abs)).step(0, next_state=0)


def test_a_blackjack_hand_goes_on_from_the_card_that_was_chosen():
    run = tdgui.Run(env="Blackjack-v1", seed=1)
    while (hand := run.world.buckets.coordinates(run.state))[0] > 11:
        run.train(episodes=1)
    _, dealer, _ = hand
    run.step("hit", next_state=(hand[0] + 10, dealer, 0))
    assert run.world.observation(run.learners.now).tolist() == [hand[0] + 10, dealer, 0]
    assert run.step("stick", reward=-1).terminated and run.returns[-1] == -1


def test_a_noisy_reward_can_be_any_number():
    run = tdgui.Run(env="tdgui/MaximizationBias-v0", alpha=0.5)
    assert run.step(next_state="B").action == 0  # the only action that leads there
    assert run.step(3, reward=0.75).after == 0.375
    run.step("left")
    assert run.step(3, next_state="end").reward != -0.1
