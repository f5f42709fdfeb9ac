"""Updates small enough to work out by hand."""

import numpy as np
import pytest
from pytest import approx
from support import Scripted, holds_as_printed

import tdgui
from tdgui.run.arithmetic import arithmetic

GO, END, CUT, BOTH = (False, False), (True, False), (False, True), (True, True)


def test_ties_share_the_greedy_probability():
    run = tdgui.Run(initial_q=[[1, 1, 0, 0]] * 16, epsilon=0.1)
    assert run.step().probabilities == approx([0.475, 0.475, 0.025, 0.025])


@pytest.mark.parametrize(
    ("options", "chances"),
    [
        ({"epsilon": 0.2}, [0.45, 0.05, 0.45, 0.05]),
        ({"exploration": "softmax", "temperature": 1 / np.log(3)}, [3 / 8, 1 / 8, 3 / 8, 1 / 8]),
    ],
)
def test_actions_are_drawn_with_those_probabilities(options, chances):
    run = tdgui.train(initial_q=[[1, 0, 1, 0]] * 16, alpha=1e-300, steps=200_000, **options)
    assert run.visits.sum(axis=0) / 200_000 == approx(chances, abs=0.005)


@pytest.mark.parametrize(("ending", "q"), [(CUT, 5.0), (END, 0.5), (BOTH, 0.5)])
def test_the_bootstrap_is_dropped_only_at_a_terminal_state(ending, q):
    run = tdgui.Run(env=Scripted([(1, 1, *ending)], 2), initial_q=[[0, 0], [2, 10]], gamma=0.9, alpha=0.5)
    run.step(action=0)
    assert run.q.tolist() == [[q, 0], [2, 10]]  # and the terminal state's row is left alone


def test_our_own_step_limit_keeps_the_bootstrap():
    run = tdgui.Run(env=Scripted([(1, 1, *GO)], 2), initial_q=[[0, 0], [2, 10]], gamma=0.9, alpha=0.5, max_steps=1)
    step = run.step()
    assert (step.truncated, step.terminated, step.target) == (True, False, 10.0)


def test_traces_carry_a_reward_down_a_corridor_and_start_afresh():
    corridor = Scripted([(1, 0, *GO), (2, 0, *GO), (3, 1, *END)], actions=1)
    run = tdgui.Run(env=corridor, algorithm="sarsa", gamma=0.9, lambda_=0.8, alpha=0.5).train(episodes=1)
    assert run.q[:3, 0] == approx([0.2592, 0.36, 0.5])
    run.step()
    assert run.q[:3, 0] == approx([0.2916, 0.36, 0.5])


@pytest.mark.parametrize(("trace", "e"), [("accumulating", [1.25, 0.5]), ("replacing", [1, 0.5]), ("clearing", [1, 0])])
def test_kinds_of_trace(trace, e):
    loop = Scripted([(0, 0, *GO), (0, 0, *GO), (0, 1, *END)], states=1)
    run = tdgui.Run(env=loop, algorithm="sarsa", gamma=1, lambda_=0.5, alpha=1, trace=trace)
    for action in (0, 1, 0):
        run.step(action=action)
    assert run.q[0].tolist() == e  # the only error is the last, and it is 1


def test_all_traced_cells_share_one_error():
    chain = Scripted([(1, 0, *GO), (2, 1, *END)], states=3, actions=1)
    run = tdgui.train(
        env=chain, initial_q=[[0], [1], [0]], algorithm="sarsa", gamma=1, lambda_=1, alpha=0.5, episodes=1
    )
    assert run.q[:2, 0].tolist() == [0.5, 1]


@pytest.mark.parametrize(("algorithm", "then"), [("sarsa", 0), ("q-learning", 1)])
def test_sarsa_chooses_before_updating_and_q_learning_after(algorithm, then):
    run = tdgui.Run(
        env=Scripted([(0, -1, *GO)], 1), initial_q=[[0, -0.1]], epsilon=0, alpha=0.5, gamma=1, algorithm=algorithm
    )
    run.step()
    assert run.q[0].tolist() == [-0.5, -0.1]
    assert run.step().action == then


def test_expected_sarsa_weighs_by_the_policy():
    run = tdgui.Run(initial_q=[[1, 2, 3, 4]] * 16, epsilon=0.1, gamma=1, algorithm="expected-sarsa")
    step = run.step()
    assert step.target == approx(3.85)
    assert step.targets == approx({"sarsa": step.sampled_action + 1, "expected-sarsa": 3.85, "q-learning": 4})


def test_masks_bind_the_choice_and_the_bootstrap():
    run = tdgui.Run(env="Taxi-v4", initial_q=[[-3, 0, -2, 0, -1, 0]] * 500, action_mask=True, alpha=1e-300, epsilon=1)
    assert run.act(1) == 4
    run.train(until="state", state=1)
    assert run.last_step.target == run.last_step.reward + 0.99 * -1
    assert not run.visits[~run.world.allowed].any()


def test_watkins_cuts_the_traces_at_an_exploring_action():
    chain = Scripted([(1, 0, *GO), (2, 1, *END)], states=3)
    tables = {}
    for second in (0, 1):
        run = tdgui.Run(env=chain, initial_q=[[0, 0], [0, -1], [0, 0]], gamma=1, lambda_=1, alpha=0.5)
        run.step(action=0)
        run.step(action=second)
        tables[second] = run.q[0, 0]
    assert tables == {0: 0.5, 1: 0}


def test_n_steps_finish_at_the_end_and_bootstrap_when_cut_off():
    corridor = Scripted([(1, 1, *GO), (2, 2, *CUT)], states=3, actions=1)
    run = tdgui.Run(env=corridor, initial_q=[[0], [0], [8]], algorithm="sarsa", n_step=5, gamma=0.5, alpha=1)
    assert run.step().target is None
    run.step()
    assert run.q[:, 0].tolist() == [1 + 0.5 * 2 + 0.25 * 8, 2 + 0.5 * 8, 8]


@pytest.mark.parametrize(("visit", "mean"), [("first", 3), ("every", 2)])
def test_monte_carlo_averages_returns(visit, mean):
    loop = Scripted([(0, 1, *GO), (0, 1, *GO), (0, 1, *END)], states=1, actions=1)
    run = tdgui.train(env=loop, algorithm="monte-carlo", visit=visit, gamma=1, alpha={"kind": "visits"}, episodes=2)
    assert run.q[0, 0] == approx(mean)


def test_ucb_tries_everything_once_and_then_adds_its_bonus():
    run = tdgui.Run(
        env=Scripted([(0, 0, *GO)], 1, 3), exploration="ucb", initial_q=[[0, 0.5, 0]], alpha=1e-300, gamma=0
    )
    assert sorted(run.step().action for _ in range(3)) == [0, 1, 2]
    # 0.5 + √(ln 4 / 2) = 1.33 beats √(ln 4) = 1.18; 0.5 + √(ln 5 / 3) = 1.23 loses to √(ln 5) = 1.27.
    assert [run.step().action == 1 for _ in range(3)] == [True, True, False]


def test_ucb_breaks_ties_evenly():
    first = [tdgui.Run(exploration="ucb", seed=seed).step().action for seed in range(200)]
    assert np.bincount(first) == approx([50] * 4, abs=20)


def test_each_of_double_qs_tables_counts_its_own_updates():
    sure = Scripted([(1, 1, *END)], actions=1)
    run = tdgui.train(env=sure, algorithm="double-q", alpha={"kind": "visits", "n0": 1, "power": 1}, episodes=20)
    assert run.q[0, 0] == 1


def test_first_visit_monte_carlo_explains_the_return_that_it_used():
    twice = Scripted([(0, 2, *GO), (1, 1, *END)], actions=1)
    step = tdgui.train(env=twice, algorithm="monte-carlo", gamma=0.5, episodes=1).last_step
    returns = [line for line in arithmetic(step) if line.name == "G"]
    assert step.target == 2.5 and (returns[-1].numbers, returns[-1].result) == ("2 + 0.5 × 1", "2.5")


def test_sums_of_nearly_equal_numbers_show_enough_digits():
    run = tdgui.train("cartpole", episodes=3000)
    lines = [line for _ in range(100) for line in arithmetic(run.step()) if line.numbers and line.kind != "test"]
    assert len(lines) >= 200 and all(holds_as_printed(line.numbers, line.result) for line in lines)


def test_memory_follows_n_and_not_the_episode():
    endless = {"env": "tdgui/Grid-v0", "env_options": {"map": "S."}, "max_steps": 10**7}
    run = tdgui.train(**endless, algorithm="sarsa", n_step=4, steps=2_000_000)
    assert run.episodes == 0 and run.learners.arrays.episode.size < 10_000


def test_the_log_reserves_little_ahead():
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": "SG"}, episodes=10**9)
    for _ in range(5):
        run.train(episodes=1_000_000)
        assert run.learners.log.shape[1] <= max(1.5 * run.episodes, 2**21)


def test_an_earlier_state_and_action_are_shown_by_name():
    run = tdgui.Run("cliff", n_step=2)
    run.step("up")
    step = run.step("right")
    assert [line.result for line in arithmetic(step, run.world) if line.name == "s, a"] == ["(3, 0), up"]
