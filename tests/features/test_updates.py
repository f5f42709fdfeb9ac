"""Features and their updates against dense references."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from linear_reference import Drift, LinearReference, basis, tile_coding
from pytest import approx

import tdgui
from tdgui.checker.bench import Bench, Transition
from tdgui.learning.registry import built_in, built_ins

CAR = [(-1.2, 0.6), (-0.07, 0.07)]
SQUARE = [(-1, 1), (-1, 1)]
STATES = 12
GRID = {"env": "tdgui/Grid-v0", "env_options": {"map": "S...\n....\n...G"}, "epsilon": 0.3, "gamma": 0.9}
KINDS = ("accumulating", "replacing", "clearing", "dutch")
METHODS = [
    *({"algorithm": name, "n_step": n} for name in ("sarsa", "expected-sarsa", "q-learning", "td") for n in (1, 3)),
    *({"algorithm": "sarsa", "lambda_": 0.8, "trace": kind} for kind in KINDS),
    *({"algorithm": "td", "lambda_": 0.8, "trace": kind} for kind in KINDS),
]
METHODS.remove({"algorithm": "q-learning", "n_step": 3})  # it is tree backup
TRACES_BY_HAND = """
def learn(Q, e, state, action, reward, next_state, next_action, terminated, alpha, gamma, lambda_):
    delta = reward + (0 if terminated else gamma * Q[next_state, next_action]) - Q[state, action]
    e[state, action] {} 1
    Q += alpha * delta * e
    e *= gamma * lambda_
"""
seeds = st.integers(0, 10**6)


def dense(run, observation):
    """x, read through weights that pick one feature each."""
    return run.features.at(np.eye(run.features.count), observation)


@given(st.integers(2, 9), st.tuples(st.integers(1, 5), st.integers(1, 5)), seeds)
def test_tilings_are_shifted_by_odd_numbers(tilings, buckets, seed):
    run = tdgui.Run(env="MountainCar-v0", buckets=buckets, ranges=CAR, tilings=tilings)
    x = tile_coding(tilings, buckets, CAR)
    for observation in [*np.random.default_rng(seed).uniform([-1.4, -0.09], [0.8, 0.09], (10, 2)), *np.array(CAR).T]:
        assert (dense(run, observation) == x(observation)).all()


@given(st.sampled_from(["fourier", "polynomial"]), st.integers(0, 5), seeds)
def test_a_basis_is_the_books(kind, order, seed):
    run = tdgui.Run(env="MountainCar-v0", ranges=CAR, features=f"{kind} {order}")
    for observation in np.random.default_rng(seed).uniform([-1.4, -0.09], [0.8, 0.09], (5, 2)):
        assert dense(run, observation) == approx(basis(kind, order, CAR)(observation), abs=1e-12)


def test_buckets_group_neighbouring_states():
    walk = tdgui.Run(env="tdgui/RandomWalk-v0", env_options={"states": 20}, buckets=[4], policy="random")
    assert walk.features.matrix().toarray()[1:21].argmax(axis=1).tolist() == np.repeat(range(4), 5).tolist()
    grid = tdgui.Run(**GRID, buckets=[1, 2])
    assert grid.features.matrix().toarray().argmax(axis=1).tolist() == [0, 0, 1, 1] * 3


def transitions(seed, count=40):
    """Episodes that wander over the states, whatever the task would do."""
    rng = np.random.default_rng(seed)
    state = action = 0
    for _ in range(count):
        after = int(rng.integers(STATES))
        next_action = int(rng.integers(4))
        ending = rng.random()
        yield Transition(state, action, rng.normal(), after, next_action, ending < 0.1, ending > 0.95)
        state = after
        action = next_action


def discrete_features(kind, seed):
    """The settings, each state's x, and the share of α that a feature gets."""
    rng = np.random.default_rng(seed)
    if kind == "tiles":
        x = tile_coding(3, [2, 2], [(0, 3), (0, 4)])
        return {"buckets": [2, 2], "tilings": 3}, np.array([x(divmod(s, 4)) for s in range(STATES)]), 1 / 3
    if kind == "fourier":
        x = basis("fourier", 1, [(0, 2), (0, 3)])
        return {"features": "fourier 1"}, np.array([x(divmod(s, 4)) for s in range(STATES)]), 1
    matrix = (rng.random((STATES, 5)) < 0.5) * (rng.normal(size=(STATES, 5)) if kind == "matrix" else 1.0)
    return {"features": matrix}, matrix, 1


def follow(start, x, share, seed, reference_settings=None):
    bench = Bench(start)
    bench.q[:] = np.random.default_rng(seed).normal(size=bench.q.shape)
    reference = LinearReference(reference_settings or start.settings, bench.q, share)
    for step in transitions(seed):
        bench.feed(step)
        reference.learn(step, x[step.state], x[step.next_state])
        np.testing.assert_allclose(bench.q, reference.w, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("method", METHODS, ids=str)
@settings(max_examples=4)
@given(st.data(), st.floats(0.01, 0.2), seeds)
def test_every_update_matches_the_reference(method, data, alpha, seed):
    binary = method.get("trace") in ("replacing", "clearing")
    kind = data.draw(st.sampled_from(["tiles", "ones"] + ["fourier", "matrix"] * (not binary)))
    features, x, share = discrete_features(kind, seed)
    follow(tdgui.Run(**GRID, **method, **features, alpha=alpha).present(), x, share, seed)


@pytest.mark.parametrize(("line", "trace"), [("=", "replacing"), ("+=", "accumulating")])
@pytest.mark.parametrize("kind", ["tiles", "ones"])
def test_a_users_trace_lines_mean_what_the_book_does(line, trace, kind):
    Path("mine.py").write_text(TRACES_BY_HAND.format(line), encoding="utf-8")
    features, x, share = discrete_features(kind, 1)
    start = tdgui.Run(**GRID, **features, algorithm="mine.py", lambda_=0.8).present()
    follow(start, x, share, 2, start.settings.changed({"algorithm": "sarsa", "trace": trace}))


@pytest.mark.parametrize("kind", ["tiles", "matrix"])
def test_double_q_steps_one_set_of_weights_and_acts_by_their_mean(kind):
    features, x, share = discrete_features(kind, 3)
    bench = Bench(tdgui.Run(**GRID, **features, algorithm="double-q", alpha=0.1).present())
    pair = bench.learners.memory["Qs"][0]
    pair[:] = np.random.default_rng(0).normal(size=pair.shape)
    bench.q[:] = pair.mean(axis=0)
    for draws, step in enumerate(transitions(4)):
        before = pair.copy()
        bench.feed(step, draws * 10**15)
        either = []
        for mine in range(2):
            best = (x[step.next_state] @ before[mine]).argmax()
            target = step.reward + (not step.terminated) * 0.9 * x[step.next_state] @ before[1 - mine, :, best]
            delta = target - x[step.state] @ before[mine, :, step.action]
            either.append(before.copy())
            either[mine][mine, :, step.action] += 0.1 * share * delta * x[step.state]
        assert np.allclose(pair, either[0]) or np.allclose(pair, either[1])
        assert bench.q == approx(pair.mean(axis=0))


@pytest.mark.parametrize("name", built_ins())
def test_every_built_in_learns_the_table_on_an_identity_matrix_or_is_refused(name):
    algorithm = built_in(name)
    turned_on = {"lambda_": 0.7, "n_step": 3, "planning_steps": 3}
    method = GRID | {"algorithm": name} | {key: value for key, value in turned_on.items() if algorithm.asks(key)}
    if algorithm.declared.tabular:
        with pytest.raises(tdgui.InputError, match=f"algorithm = '{name}'.*only on a table"):
            tdgui.Run(**method, features=np.eye(STATES))
        return
    table = Bench(tdgui.Run(**method, initial_q=0.5).present())
    linear = Bench(tdgui.Run(**method, initial_q=0.5, features=np.eye(STATES)).present())
    for draws, step in enumerate(transitions(5, 25)):
        table.feed(step, draws)
        linear.feed(step, draws)
    assert linear.q == approx(table.q) and (table.q != 0.5).any()


def test_what_needs_states_to_recur_is_refused_on_a_continuous_task():
    with pytest.raises(tdgui.InputError, match=r"Dyna-Q asks for model.*Leave tilings out"):
        tdgui.Run(env="MountainCar-v0", tilings=4, planning_steps=5)


def follow_run(run, x, share, steps, observations):
    """`observations(step)` are S and S′ as the task gave them."""
    reference = LinearReference(run.settings, run.weights, share, run.world.allowed)
    for _ in range(steps):
        step = run.step()
        reference.learn(step, *map(x, observations(step)))
        np.testing.assert_allclose(run.weights, reference.w, rtol=1e-7, atol=1e-9)
    assert run.episodes > 1


def latest_two(step):
    return step.trail[-2:]


def corners(observation):
    return np.array([1.0, observation[0], 10.0 * observation[1], max(0.0, observation[0] + 0.5)])


def corners_in_python(observation):
    return [float(x) for x in repr(corners(observation).tolist())[1:-1].split(",")]


def stripes(observation):
    return np.array([int((observation[0] + 1.2) * 10), 20 + int((observation[1] + 0.07) * 100)])


stripes.SIZE = 36


@pytest.mark.parametrize(
    ("features", "x", "share"),
    [
        ({"tilings": 5, "buckets": [9, 7]}, tile_coding(5, [9, 7], CAR), 1 / 5),
        ({"features": "fourier 2"}, basis("fourier", 2, CAR), 1),
        ({"features": "polynomial 2"}, basis("polynomial", 2, CAR), 1),
        ({"features": corners}, lambda s: corners(np.float32(s)), 1),
        ({"features": corners_in_python}, lambda s: corners(np.float32(s)), 1),
        ({"features": stripes}, lambda s: np.bincount(stripes(np.float32(s)), minlength=36), 1),
    ],
    ids=["tiles", "fourier", "polynomial", "compiled", "python", "indices"],
)
def test_the_loop_matches_the_reference_on_a_continuous_task(features, x, share, caplog):
    method = {"algorithm": "sarsa", "n_step": 20, "alpha": 0.05, "max_steps": 30}  # more states wait than first fit
    run = tdgui.Run(env="MountainCar-v0", ranges=CAR, **method, **features)
    follow_run(run, x, share, 70, latest_two)
    assert ("runs as Python" in caplog.text) == (features.get("features") is corners_in_python)
    at_speed = tdgui.train(run.settings, steps=70)
    assert at_speed.weights.tobytes() == run.weights.tobytes()


def test_a_python_environment_learns_on_tiles_and_goes_back():
    run = tdgui.Run(env=Drift(), buckets=[3, 4], tilings=4, alpha=0.5, max_steps=15)
    follow_run(run, tile_coding(4, [3, 4], SQUARE), 1 / 4, 40, latest_two)
    weights = run.weights
    run.train(steps=20).back(20)
    assert (run.weights == weights).all()


def test_a_masked_action_never_wins_on_features():
    matrix = np.random.default_rng(0).normal(size=(500, 4))
    start = tdgui.Run(env="Taxi-v4", action_mask=True, features=matrix, alpha=0.05).present()
    bench = Bench(start)
    bench.q[:] = [0, 1, 2, 3, 50, -50]  # picking up or dropping off looks best, but is rarely offered
    allowed = start.world.allowed
    reference = LinearReference(start.settings, bench.q, allowed=allowed)
    for state in range(0, 490, 10):
        step = Transition(state, int(allowed[state].argmax()), -1.0, state + 10, 0)
        bench.feed(step)
        reference.learn(step, matrix[state], matrix[state + 10])
    assert bench.q == approx(reference.w)


@pytest.mark.parametrize(
    "features", [{"tilings": 8}, {"features": "fourier 3"}, {"features": stripes}], ids=["tiles", "basis", "function"]
)
def test_initial_q_is_every_states_value(features):
    run = tdgui.Run(env="MountainCar-v0", buckets=[3, 3], initial_q=-7, **features)
    assert [run.values([-1.13, 0.061]), run.values([0.21, -0.004])] == approx(np.full((2, 3), -7))
