"""Five algorithms against their published equations, worked on dense arrays from the transitions that a run took."""

import numpy as np
import pytest
from pytest import approx
from support import same_bits

import tdgui

ALPHA, GAMMA, EPSILON, START = 0.3, 0.9, 0.4, 0.25
GRID = {
    "env": "tdgui/Grid-v0",
    "env_options": {"map": "step = -0.1\nslip = 0.3\n1 = 0.7\nS.1\n.#H\nC.G"},
    "max_steps": 25,
    "alpha": ALPHA,
    "gamma": GAMMA,
    "epsilon": EPSILON,
    "initial_q": START,
}


def transitions(algorithm, **options):
    """Each step, with the run after it and γ, or 0 where the episode ends."""
    run = tdgui.Run(**GRID, algorithm=algorithm, algorithm_options=options)
    for _ in range(200):
        step = run.step()
        yield step, run, 0 if step.terminated else GAMMA


def test_q_sigma():
    q = np.full((9, 4), START)
    for step, run, discount in transitions("q-sigma", sigma=0.3):
        row = q[step.next_state]
        average = EPSILON * row.mean() + (1 - EPSILON) * row.max()
        onward = 0.3 * row[step.next_action or 0] + 0.7 * average
        q[step.state, step.action] += ALPHA * (step.reward + discount * onward - q[step.state, step.action])
        assert run.q == approx(q)


def test_q_sigma_of_one_is_sarsa():
    sampling = tdgui.train(**GRID, algorithm="q-sigma", algorithm_options={"sigma": 1})
    assert same_bits(sampling, tdgui.train(**GRID, algorithm="sarsa"))


def test_speedy_q():
    q, earlier = np.full((2, 9, 4), START)
    for step, run, discount in transitions("speedy-q"):
        cell = step.state, step.action
        old, new = (step.reward + discount * table[step.next_state].max() for table in (earlier, q))
        earlier[cell] = q[cell]
        q[cell] = (1 - ALPHA) * q[cell] + (2 * ALPHA - 1) * old + (1 - ALPHA) * new  # their equation, multiplied out
        assert run.q == approx(q)


def test_maxmin_q():
    tables, picked = np.full((3, 9, 4), START), []
    for step, run, discount in transitions("maxmin-q", estimates=3):
        picked.append("₁₂₃".index(step.table[-1]))
        cell = picked[-1], step.state, step.action
        tables[cell] += ALPHA * (step.reward + discount * tables.min(axis=0)[step.next_state].max() - tables[cell])
        assert run.memory["Qs"] == approx(tables) and run.q == approx(tables.min(axis=0))
    assert np.bincount(picked) == approx([200 / 3] * 3, abs=25)


def test_qv_learning():
    q, v = np.full((9, 4), START), np.full(9, START)
    for step, run, discount in transitions("qv-learning", beta=0.2):
        target = step.reward + discount * v[step.next_state]
        q[step.state, step.action] = (1 - ALPHA) * q[step.state, step.action] + ALPHA * target
        v[step.state] = 0.8 * v[step.state] + 0.2 * target
        assert run.q == approx(q) and run.memory["V"].ravel() == approx(v)


def test_actor_critic():
    """The box in section 13.5, with one weight for each state and for each pair."""
    theta, w, fading = np.full((9, 4), START), np.full(9, START), 1.0
    for step, run, discount in transitions("actor-critic", beta=0.2):
        policy = np.exp(theta[step.state]) / np.exp(theta[step.state]).sum()
        delta = step.reward + discount * w[step.next_state] - w[step.state]
        w[step.state] += 0.2 * delta
        theta[step.state] += ALPHA * fading * delta * (np.eye(4)[step.action] - policy)
        fading = 1.0 if step.terminated or step.truncated else fading * GAMMA
        assert step.probabilities == approx(policy)
        assert run.q == approx(theta) and run.memory["V"].ravel() == approx(w)


@pytest.mark.parametrize("algorithm", ["q-sigma", "speedy-q", "maxmin-q", "qv-learning", "actor-critic"])
def test_each_learns_to_cross_the_cliff(algorithm):
    run = tdgui.train("cliff", algorithm=algorithm, alpha=0.1, episodes=5000, max_steps=500)
    assert run.evaluate().mean >= -19  # the edge takes 13 steps, and the top row 17
