"""Planning, batch and average-reward methods against their definitions, worked from the steps that a run took."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tdgui

ALPHA, GAMMA, START = 0.3, 0.9, 0.25
GRID = {
    "env": "tdgui/Grid-v0",
    "env_options": {"map": "step = -0.1\nslip = 0.3\n1 = 0.7\nS.1\n.#H\nC.G"},
    "max_steps": 25,
    "alpha": ALPHA,
    "gamma": GAMMA,
    "epsilon": 0.4,
    "initial_q": START,
}
seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=3)


def steps_of(algorithm, count=80, **changes):
    run = tdgui.Run(**GRID | changes, algorithm=algorithm)
    for _ in range(count):
        yield run.step(), run


def outcome_of(step):
    return step.reward, step.next_state, 0 if step.terminated else GAMMA


@pytest.mark.parametrize(("algorithm", "kappa"), [("dyna-q-last", 0), ("dyna-q-plus", 0.001)])
@few
@seeds
def test_a_plan_uses_the_last_outcome_and_the_time_since(algorithm, kappa, seed):
    q = np.full((9, 4), START)
    last = {}
    tried_at = {}
    planned = set()
    for now, (step, run) in enumerate(steps_of(algorithm, planning_steps=4, seed=seed), 1):
        last[step.state, step.action] = outcome_of(step)
        tried_at[step.state, step.action] = now
        assert len(step.moves) == 5
        for s, a in step.moves[["state", "action"]].tolist():
            assert s in {state for state, _ in last}
            reward, s2, discount = last.get((s, a), (0, s, GAMMA))
            bonus = kappa * np.sqrt(now - tried_at.get((s, a), 0))
            q[s, a] += ALPHA * (reward + bonus + discount * q[s2].max() - q[s, a])
            planned.add((s, a) in last)
        assert run.q == approx(q)
    assert planned == ({True, False} if kappa else {True})


@few
@seeds
def test_prioritized_sweeping_always_takes_the_largest_error(seed):
    q = np.full((9, 4), START)
    last = {}
    queue = {}

    def error(pair):
        reward, s2, discount = last[pair]
        return reward + discount * q[s2].max() - q[pair]

    def push(pair):
        if abs(error(pair)) > 0.01:
            queue[pair] = max(queue.get(pair, 0), abs(error(pair)))

    updates = 0
    for step, run in steps_of("prioritized-sweeping", planning_steps=3, algorithm_options={"theta": 0.01}, seed=seed):
        last[step.state, step.action] = outcome_of(step)
        push((step.state, step.action))
        for pair in step.moves[["state", "action"]].tolist():
            assert max(queue.values()) == approx(queue.pop(pair))
            q[pair] += ALPHA * error(pair)
            for earlier, (_, s2, discount) in last.items():
                if s2 == pair[0] and discount:
                    push(earlier)
        updates += len(step.moves)
        assert len(step.moves) == 3 or not queue
        assert run.q == approx(q) and run.memory["updates"] == updates


def test_an_empty_queue_cannot_be_popped():
    def hasty(Q, queue=tdgui.priority_queue()):
        import fractions  # noqa: F401  (numba cannot import, so no loop is compiled for this)

        queue.pop()

    with pytest.raises(tdgui.CodeError, match="none are left"):
        tdgui.train(**GRID, algorithm=hasty)


def test_a_prediction_method_samples_outcomes_as_often_as_they_happened():
    def replay(V, N, model, stays=tdgui.number()):
        import fractions  # noqa: F401

        stays += sum(model.sample()[3] == 0 for _ in range(2000 * (N[0] == 100)))

    one_state = {"env_options": {"map": "slip = 0.5\nSG"}, "policy": "always right"}
    run = tdgui.train(**GRID | one_state, algorithm=replay, steps=100)
    assert run.memory["stays"] / 2000 == approx(1 - run.episodes / 100, abs=0.04)


@few
@seeds
def test_batch_td_solves_the_task_that_the_steps_so_far_describe(seed):
    visits = np.zeros(9)
    rewards = np.zeros(9)
    onward = np.zeros((9, 9))
    for step, run in steps_of("batch-td", count=50, seed=seed):
        reward, s2, discount = outcome_of(step)
        visits[step.state] += 1
        rewards[step.state] += reward
        onward[step.state, s2] += discount
        if step.terminated or step.truncated:
            unseen = visits == 0
            values = np.linalg.solve(np.diag(visits + unseen) - onward, rewards + START * unseen)
            assert run.v == approx(values, abs=1e-5)


def episodes_of(algorithm, **changes):
    """Each episode's steps, with V before and after it."""
    episode = []
    before = np.full(9, START)
    for step, run in steps_of(algorithm, **changes):
        episode.append(step)
        if step.terminated or step.truncated:
            yield episode, before, run.v
            episode = []
            before = run.v


def n_step_return(steps, v):
    rest = 0 if steps[-1].terminated else GAMMA ** len(steps) * v[steps[-1].next_state]
    return sum(GAMMA**k * step.reward for k, step in enumerate(steps)) + rest


@few
@seeds
def test_batch_monte_carlo_is_the_mean_return(seed):
    returns = {}
    for episode, before, after in episodes_of("batch-monte-carlo", seed=seed):
        for t, step in enumerate(episode):
            returns.setdefault(step.state, []).append(n_step_return(episode[t:], before))
        assert after == approx([np.mean(returns.get(state, START)) for state in range(9)])


@few
@given(seed=st.integers(0, 2**32), lambda_=st.floats(0.1, 1))
def test_the_off_line_lambda_return_is_a_mean_of_n_step_returns(seed, lambda_):
    for episode, before, after in episodes_of("offline-lambda-return", seed=seed, lambda_=lambda_):
        v = before.copy()
        for t, step in enumerate(episode):
            left = len(episode) - t
            weights = [(1 - lambda_) * lambda_**n for n in range(left - 1)] + [lambda_ ** (left - 1)]  # equation 12.3
            target = np.dot(weights, [n_step_return(episode[t : t + n + 1], before) for n in range(left)])
            v[step.state] += ALPHA * (target - v[step.state])
        assert after == approx(v)


@pytest.mark.parametrize("algorithm", ["differential-sarsa", "differential-q-learning"])
def test_a_differential_method_follows_its_equations(algorithm):
    q = np.full((9, 4), START)
    average = 0.0
    endless = {"env_options": {"map": "step = -0.1\nslip = 0.3\nS..\n.#.\nC.."}, "algorithm_options": {"beta": 0.05}}
    for step, run in steps_of(algorithm, **endless):
        ahead = q[step.next_state].max() if step.next_action is None else q[step.next_state, step.next_action]
        delta = step.reward - average + ahead - q[step.state, step.action]
        average += 0.05 * delta
        q[step.state, step.action] += ALPHA * delta
        assert run.q == approx(q) and run.memory["average_reward"] == approx(average)
