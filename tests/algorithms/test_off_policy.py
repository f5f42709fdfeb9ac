"""Learning about one policy from another's actions, against dense references worked from the steps that a run took."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import same_bits

import tdgui
from tdgui.run.explanation import choice

ALPHA, GAMMA, EPSILON, START = 0.1, 0.9, 0.4, 0.25
GRID = {
    "env": "tdgui/Grid-v0",
    "env_options": {"map": "step = -0.1\nslip = 0.3\n1 = 0.7\nS.1\n.#H\nC.G"},
    "max_steps": 8,
    "alpha": ALPHA,
    "gamma": GAMMA,
    "epsilon": EPSILON,
    "initial_q": START,
}
seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=3)


def two_policies(seed, states=9, actions=4):
    """A target that leaves some actions out, and a behaviour that takes them all."""
    rng = np.random.default_rng(seed)
    target = rng.uniform(0.2, 1, (states, actions)) * (
        rng.integers(2 * actions, size=(states, 1)) != np.arange(actions)
    )
    behaviour = rng.uniform(0.5, 1, (states, actions))
    return target / target.sum(axis=1, keepdims=True), behaviour / behaviour.sum(axis=1, keepdims=True)


def steps_of(algorithm, seed, **changes):
    """Each step, with the run after it, ρ for every pair, and γ, or 0 where the episode ends."""
    target, behaviour = two_policies(seed)
    run = tdgui.Run(**GRID | changes, algorithm=algorithm, policy=target, behaviour=behaviour, seed=seed)
    for _ in range(60):
        step = run.step()
        assert step.probabilities == approx(behaviour[step.state])
        yield step, run, target / behaviour, 0 if step.terminated else GAMMA


@pytest.mark.parametrize("kind", ["ordinary", "weighted"])
@few
@given(seed=st.integers(0, 2**32), visit=st.sampled_from(["first", "every"]))
def test_importance_sampling_is_equation_5_5_or_5_6(kind, seed, visit):
    v = np.full(9, START)
    totals, weights, counts = np.zeros((3, 9))
    episode = []
    for step, run, rho, discount in steps_of(f"monte-carlo-{kind}", seed, visit=visit):
        episode.append(step)
        if step.terminated or step.truncated:
            rewards = [each.reward for each in episode[:-1]] + [step.reward + discount * v[step.next_state]]
            for t, state in enumerate(each.state for each in episode):
                if visit == "every" or all(each.state != state for each in episode[:t]):
                    weight = np.prod([rho[each.state, each.action] for each in episode[t:]])
                    totals[state] += weight * np.polyval(rewards[t:][::-1], GAMMA)
                    weights[state] += weight
                    counts[state] += 1
            np.divide(totals, shares := counts if kind == "ordinary" else weights, out=v, where=shares > 0)
            episode = []
        assert run.v == approx(v)


@few
@given(seed=st.integers(0, 2**32), n=st.integers(1, 4))
def test_n_step_sarsa_is_the_box_in_section_7_3(seed, n):
    q = np.full((9, 4), START)
    waiting = []
    for step, run, rho, _ in steps_of("off-policy-n-step-sarsa", seed, n_step=n):
        waiting.append(step)
        last = [] if step.terminated else [(step.next_state, step.next_action)]
        ahead = [q[pair] for pair in last]
        while len(waiting) >= (1 if step.terminated or step.truncated else n):
            first, *later = [(each.state, each.action) for each in waiting] + last
            target = np.polyval(ahead + [each.reward for each in waiting[::-1]], GAMMA)
            q[first] += ALPHA * np.prod([rho[pair] for pair in later]) * (target - q[first])
            waiting.pop(0)
        assert run.q == approx(q)


@few
@seeds
def test_retrace_without_a_policy_learns_about_epsilon_greedy(seed):
    _, behaviour = two_policies(seed)
    run = tdgui.Run(**GRID, algorithm="retrace", lambda_=0.8, behaviour=behaviour, seed=seed)
    e = np.zeros((9, 4))
    for _ in range(60):
        q, step = run.q, run.step()
        best = q == q.max(axis=1, keepdims=True)
        pi = EPSILON / 4 + (1 - EPSILON) * best / best.sum(axis=1, keepdims=True)
        pair = step.state, step.action
        e *= GAMMA * 0.8 * min(1, pi[pair] / behaviour[pair]) * (step.t > 0)
        e[pair] += 1
        delta = step.reward + GAMMA * (pi * q)[step.next_state].sum() * (not step.terminated) - q[pair]
        assert step.rho == approx(pi[pair] / behaviour[pair]) and run.q == approx(q + ALPHA * delta * e)
    assert run.truth().q[0] == approx(tdgui.Run(**GRID, algorithm="sarsa").truth().q[0])


def test_the_errors_of_a_fixed_policys_q_are_against_that_policy():
    behaviour = "random"
    task = GRID | {"env_options": {"map": "S..\n.#H\n..G"}, "alpha": 0.003, "steps": 400_000}
    task["policy"] = [0.05, 0.25, 0.65, 0.05]
    run = tdgui.train(**task, algorithm="off-policy-n-step-sarsa", n_step=2, behaviour=behaviour)
    truth = run.truth()
    assert truth.v[0] == approx(tdgui.solve(**task).v[0]) and run.v[0] == approx(truth.v[0], rel=0.05)
    assert truth.rms_error(run.q) < 0.1 * truth.rms_error(tdgui.solve(**task | {"policy": behaviour}).q)
    assert run.evaluate() == tdgui.Run(**task).evaluate()


def linear_steps(algorithm, seed):
    """Baird's task under any two policies, with any features. It pays nothing, so δ = γ w·x′ − w·x."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(7, 3))
    w = rng.normal(size=3)
    target, behaviour = two_policies(seed, 7, 2)
    task = {"env": "tdgui/Baird-v0", "max_steps": 9, "alpha": 0.02, "gamma": GAMMA, "seed": seed}
    run = tdgui.Run(**task, algorithm=algorithm, policy=target, behaviour=behaviour, features=x, initial_weights=w)
    for _ in range(30):
        w, step = run.weights.ravel(), run.step()
        here, there = x[step.state], x[step.next_state]
        yield step, run, w, here, there, GAMMA * w @ there - w @ here, (target / behaviour)[step.state, step.action]


@few
@seeds
def test_off_policy_td_is_equation_11_2(seed):
    for step, run, w, x, _, delta, rho in linear_steps("td", seed):
        assert run.weights.ravel() == approx(w + 0.02 * rho * delta * x) and step.rho == approx(rho)


@few
@seeds
def test_tdc_is_that_of_section_11_7(seed):
    v = np.zeros(3)
    for _, run, w, x, next_x, delta, rho in linear_steps("tdc", seed):
        assert run.weights.ravel() == approx(w + 0.02 * rho * (delta * x - GAMMA * next_x * (x @ v)))
        v += 0.05 * rho * (delta - v @ x) * x
        assert run.memory["H"].ravel() == approx(v)


@few
@seeds
def test_emphatic_td_is_that_of_section_11_8(seed):
    emphasis = earlier_rho = 0.0
    for step, run, w, x, _, delta, rho in linear_steps("emphatic-td", seed):
        emphasis = GAMMA * earlier_rho * emphasis * (step.t > 0) + 1
        earlier_rho = rho
        assert run.weights.ravel() == approx(w + 0.02 * emphasis * rho * delta * x)


def test_on_bairds_example_td_diverges_and_tdc_does_not():
    td = tdgui.train("baird")
    tdc = tdgui.train("baird", algorithm="tdc", alpha=0.005)
    assert td.weights[7, 0] > 100 and 5 < td.weights[6, 0] < 10
    assert tdc.truth().rms_error(tdc.q) == approx(1.935, abs=0.1)
    assert choice(td.last_step, td.settings).startswith("Followed the behaviour")


def test_every_way_of_giving_a_policy_means_the_same():
    Path("ways.py").write_text("def behaviour(state):\n    return [0.75, 0.25]\n\n\ndef lower(state):\n    return 1\n")
    np.save("table.npy", np.tile([0.75, 0.25], (7, 1)))
    task = {"algorithm": "tdc", "steps": 50}
    first = tdgui.train("baird", **task, policy="always solid", behaviour=[0.75, 0.25])
    ways = [(lambda state: state < 7, lambda state: (0.75, 0.25)), ([1] * 7, "table.npy"), ("ways.py:lower", "ways.py")]
    for policy, behaviour in ways:
        run = tdgui.train("baird", **task, policy=policy, behaviour=behaviour)
        assert same_bits(run, first)

    run.save("run.tdrun")
    run.export("run.toml")
    for opening in (lambda: tdgui.load("run.tdrun"), lambda: tdgui.Run("run.toml")):
        with pytest.raises(tdgui.InputError, match="runs Python code"):
            opening()
    loaded = tdgui.load("run.tdrun", policy="ways.py:lower", behaviour="ways.py")
    assert same_bits(loaded.train(steps=20), first.train(steps=20))
    first.export("first.toml")
    assert same_bits(tdgui.train("first.toml"), first)


def test_on_a_continuous_task_a_function_sees_the_observation_itself():
    def pump(observation):
        return 2 if observation[1] >= 0 else 0

    def mostly_pump(observation):
        return (0.1, 0.0, 0.9) if observation[1] >= 0 else (0.8, 0.0, 0.2)

    task = {"env": "MountainCar-v0", "buckets": [1, 1], "algorithm": "td", "episodes": 3}  # one bucket tells nothing
    run = tdgui.Run(**task, policy=pump, behaviour=mostly_pump)
    assert sorted({run.step().rho for _ in range(100)}) == approx([0, 1 / 0.9, 1 / 0.8])
    assert [run.act(np.array([0, speed], "f4")) for speed in (-0.01, 0.01)] == [0, 2]
    with pytest.raises(tdgui.CodeError, match="it returned 3, where it should return an action from 0 to 2"):
        tdgui.train(**task, policy=lambda observation: 0 if observation[1] >= 0 else 3, behaviour=mostly_pump)
    with pytest.raises(tdgui.InputError, match=r"behaviour: it never takes .* in state 0"):
        tdgui.train(**task, policy=lambda observation: 0 if observation[1] >= 0 else 1, behaviour=mostly_pump)


def test_the_checker_notices_a_missing_ratio():
    def forgetful(V, state, reward, next_state, terminated, rho, alpha, gamma):
        V[state] += alpha * (reward + gamma * V[next_state] * (not terminated) - V[state])

    def careful(V, state, reward, next_state, terminated, rho, alpha, gamma):
        V[state] += alpha * rho * (reward + gamma * V[next_state] * (not terminated) - V[state])

    assert [tdgui.check(mine, algorithm="off-policy-td").agrees for mine in (forgetful, careful)] == [False, True]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"algorithm": "sarsa"}, "SARSA learns about the policy that acts.*retrace"),
        ({"algorithm": "expected-sarsa", "lambda_": 0.5}, "learns about the policy that acts"),
        ({"algorithm": "monte-carlo", "policy": "random"}, "monte-carlo-weighted"),
        ({"algorithm": lambda V, state: None}, "Name rho as a parameter"),
        ({"algorithm": "actor-critic"}, "chooses its own actions"),
        ({"behaviour": "always up", "policy": "always down"}, "never takes down in state 0"),
        ({"behaviour": lambda state: np.random.randint(4)}, "Return a probability for each action"),
        ({"behaviour": [0.5, 0.5, 0, 0]}, "never takes"),
        ({"behaviour": [0.5, 0.5, 0.5, 0]}, "sum to 1"),
        ({"behaviour": "always north"}, "no action 'north'"),
        ({"behaviour": lambda state: [1, 1, 1, 1]}, "4 probabilities that sum to 1"),
    ],
)
def test_what_would_learn_the_wrong_values_is_refused(changes, fault):
    with pytest.raises(tdgui.InputError, match=fault) as raised:
        tdgui.Run(**GRID | {"behaviour": "random"} | changes)
    assert raised.value.setting == "behaviour"


@pytest.mark.parametrize("form", [lambda row: row, lambda row: lambda state: row], ids=["typed", "from a function"])
def test_probabilities_may_be_rounded_to_two_places(form):
    task = GRID | {"algorithm": "td", "episodes": 20}
    rounded = tdgui.train(**task, policy=form([0.33, 0.33, 0.33, 0]))
    assert rounded.q == approx(tdgui.train(**task, policy=[1 / 3, 1 / 3, 1 / 3, 0]).q)
    with pytest.raises(tdgui.InputError, match="sum to 1"):
        tdgui.Run(**task, policy=form([0.33, 0.33, 0.32, 0]))
