"""Users' functions, written in the ways that people write them."""

import logging
import math
import os
from collections import Counter
from pathlib import Path

import cloudpickle
import gymnasium
import numpy as np
import pytest
from pytest import approx
from support import Scripted, python, same_bits

import tdgui
from tdgui.functions import guards
from tdgui.run.explanation import as_text

LAKE = {"initial_q": 0.5, "alpha": 0.3, "episodes": 60}
TAXI = {"env": "Taxi-v4", "action_mask": True, "initial_q": np.tile([9, 1, 8, 2, 7, 3], (500, 1)), "steps": 400}
THREE_LINES = """
def learn(Q, state, action, reward, next_state, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])
"""
SCALE = 1.0


def write(text, name="mine.py"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def is_compiled(run):
    return not run.learners.program.why_in_python


def largest(row):
    best = -math.inf
    for a in range(len(row)):
        if row[a] > best:
            best = row[a]
    return best


def every_maximum(gamma, alpha, terminated, next_state, reward, action, state, Q):
    """Q-learning, with each way to find a maximum held against the others."""
    row, actions = Q[next_state, :], Q.shape[1]
    ways = [
        max(row),
        np.max(Q[next_state]),
        np.amax(row),
        row[np.argmax(row)],
        Q[next_state][row.argmax()],
        largest(row),
        max(Q[next_state, a] for a in range(actions)),
        np.sort(row)[-1],
        -(-row).min(),
    ]
    if min(ways) != max(ways):
        raise ValueError
    old = Q[state][action]
    Q[state][action] = old + SCALE * alpha * ((reward if terminated else reward + gamma * ways[0]) - old)
    return Q


def every_average(Q, state, action, reward, next_state, next_policy, terminated, alpha, gamma):
    ways = np.array(
        [
            np.dot(next_policy, Q[next_state]),
            next_policy @ Q[next_state],
            np.sum(next_policy * Q[next_state]),
            sum(p * q for p, q in zip(next_policy, Q[next_state])),  # noqa: B905
            Q[next_state].dot(next_policy),
        ]
    )
    if np.ptp(ways) > 1e-12:
        raise ValueError
    row = Q[state]
    row[action] += alpha * (reward + gamma * ways[0] * (1 - terminated) - row[action])


def with_a_dict(Q, state, action, reward, next_state, terminated, alpha, gamma):
    step = {"row": Q[state], "best": max(Q[next_state]), "seen": Counter()}
    step["row"][action] += alpha * (reward + (0 if terminated else gamma * step["best"]) - Q[state, action])


def test_three_lines_in_a_file_are_q_learning_compiled_explained_and_held_against_the_truth():
    run = tdgui.train(algorithm=write(THREE_LINES), **LAKE)
    built_in = tdgui.train(**LAKE)
    assert same_bits(run, built_in) and is_compiled(run) and run.truth().name == "Q*"
    assert run.learners.log["error"][0, :60] == approx(built_in.learners.log["error"][0, :60], rel=1e-5)
    step, theirs = run.step(), built_in.step()
    assert step == theirs and step.lines == {3, 4}
    assert "Q(S,A) = Q(S,A) + α (target − Q(S,A))" in as_text(step, run.settings, run.world)


@pytest.mark.parametrize(("function", "compiled"), [(every_maximum, True), (with_a_dict, False)])
def test_a_masked_action_never_wins_a_maximum(function, compiled):
    run = tdgui.train(algorithm=function, **TAXI)
    assert same_bits(run, tdgui.train(**TAXI)) and is_compiled(run) == compiled
    assert run.step() == tdgui.train(**TAXI).step()


def test_a_masked_action_adds_nothing_to_an_average():
    run = tdgui.train(algorithm=every_average, **TAXI, epsilon=1)
    assert is_compiled(run) and run.q == approx(tdgui.train(algorithm="expected-sarsa", **TAXI, epsilon=1).q)


def test_what_numba_cannot_compile_says_so_once_with_the_line(caplog):
    source = THREE_LINES.replace("    target =", "    from fractions import Fraction\n    target =")
    with caplog.at_level(logging.WARNING, "tdgui"):
        runs = [tdgui.train(algorithm=write(source), **LAKE) for _ in "12"]
    assert same_bits(runs[0], tdgui.train(**LAKE)) and len(caplog.messages) == 1
    assert "runs as Python" in caplog.text and "mine.py, line 3" in caplog.text


def three_trace_lines(Q, e, state, action, reward, next_state, next_action, terminated, alpha, gamma, lambda_):
    delta = (reward if terminated else reward + gamma * Q[next_state, next_action]) - Q[state, action]
    e[state, action] += 1
    Q += alpha * delta * e
    e *= gamma * lambda_


def dense_traces(
    Q, state, action, reward, next_state, next_action, terminated, t, alpha, gamma, lambda_, E=tdgui.table(0)
):
    if t == 0:
        E[:] = 0
    delta = (reward if terminated else reward + gamma * Q[next_state, next_action]) - Q[state, action]
    E[state] = 0
    E[state][action] = 1
    Q += alpha * delta * E
    E *= gamma * lambda_


@pytest.mark.parametrize(("function", "trace"), [(three_trace_lines, "accumulating"), (dense_traces, "clearing")])
def test_traces_by_hand(function, trace):
    run = tdgui.train(algorithm=function, lambda_=0.8, **LAKE)
    assert is_compiled(run) and same_bits(run, tdgui.train(algorithm="sarsa", lambda_=0.8, trace=trace, **LAKE))


def everything(
    Q, N, episode, state, action, t, rng, rho, epsilon, weight=2, mode="add", on=True, total=tdgui.number(5)
):
    total += weight * rho if on and mode == "add" else -1
    count = 0
    for s, a, _ in reversed(episode):
        count += s == state and a == action
    luck = rng.integers(3, 5) + rng.uniform(10, 11) + rng.choice(np.array([100, 200]), p=np.array([0.0, 1.0]))
    Q[state, action] = N[state, action] + 1000 * count + 1e6 * t + epsilon + (213 <= luck < 215)


def test_counts_options_and_remembered_numbers():
    loop = Scripted([(0, 0, False, False)] * 2 + [(0, 0, True, False)], states=1, actions=1)
    run = tdgui.train(env=loop, algorithm=everything, steps=5, epsilon=0.25, algorithm_options={"weight": 3})
    assert is_compiled(run) and run.q[0, 0] == 5 + 2000 + 1e6 + 0.25 + 1 and run.memory["total"] == 5 + 5 * 3
    run.back(2)
    assert run.memory["total"] == 5 + 3 * 3
    for options, words in (({"wieght": 1}, "Did you mean 'weight'"), ({"on": 3}, "true or false")):
        with pytest.raises(tdgui.InputError, match=words):
            tdgui.Run(algorithm=everything, algorithm_options=options)


def test_an_own_choose_decides_the_actions():
    choose = "def choose(Q, state, t, rng):\n    return 1 if t < 2 or t == 3 else 2\n"
    run = tdgui.train(algorithm=write(choose + THREE_LINES), env_options={"is_slippery": False}, episodes=3)
    assert run.returns.tolist() == [1, 1, 1] and run.lengths.tolist() == [
        6,
        6,
        6,
    ]  # down, down, right, down, right, right
    assert np.isnan(run.last_step.probabilities).all()


def test_the_cache_follows_helpers_globals_and_files_beside():
    Path("class").mkdir()
    source = "import extra\nBONUS = {}\ndef learn(Q, state, action):\n    Q[state, action] = BONUS + extra.pay()\n"
    for bonus, pay in ((1, 10), (2, 10), (2, 20)):
        write(f"def pay():\n    return {pay}\n", "class/extra.py")
        assert tdgui.train(algorithm=write(source.format(bonus), "class/mine.py"), steps=1).q.max() == bonus + pay


def test_a_function_keeps_the_values_that_it_was_given_with():
    def paying(amount):
        def learn(Q, state, action):
            Q[state, action] = amount

        return learn

    runs = [tdgui.Run(algorithm=paying(amount)) for amount in (1.0, 2.0)]
    assert [run.train(steps=1).q.max() for run in runs] == [1, 2]


@pytest.mark.thorough
def test_a_function_travels_with_its_defaults_and_the_users_own_modules(monkeypatch):
    write("BONUS = 100\ndef pay():\n    return 10\n", "homework.py")
    monkeypatch.syspath_prepend(".")
    import homework
    from homework import pay

    made = []
    for amount in (1, 2):

        def learn(Q, state, action, amount=amount):
            Q[state, action] = amount + pay() + homework.BONUS

        made.append(learn)
    Path("sent").write_bytes(cloudpickle.dumps(tdgui.Run(algorithm=made[0]).settings))
    write("BONUS = 0\ndef pay():\n    return 0\n", "homework.py")
    script = "import pickle, tdgui; print(tdgui.Run(pickle.load(open('sent', 'rb'))).train(steps=1).q.max())"
    assert python("-c", script).stdout.strip() == "111.0"


def test_a_function_whose_file_has_changed_runs_as_it_was(monkeypatch):
    write("def learn(Q, state, action):\n    Q[state, action] = 1\n", "edited.py")
    monkeypatch.syspath_prepend(".")
    import edited

    write("def learn(Q, state, action):\n    Q[state, action] = 22\n", "edited.py")
    assert tdgui.train(algorithm=edited.learn, steps=1).q.max() == 1


def test_a_functions_own_effects_happen_once_a_step():
    seen = []

    def learn(Q, state):
        seen.append(state)

    run = tdgui.Run(algorithm=learn)
    assert [run.step().state for _ in range(5)] == seen


@pytest.mark.parametrize("worth", ["drawn(rng)", "Q[next_state].max()"])
def test_the_side_of_a_target_that_is_not_chosen_has_no_effect(worth):
    """One would use up a draw at an episode's end. The other would look past the table, from the goal."""
    start = """
def drawn(rng):
    return rng.random()

def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, rng):
    next_state = next_state + 1
"""
    in_one_line = f"    target = reward if terminated else reward + gamma * {worth}\n"
    in_three = f"    target = reward\n    if not terminated:\n        target = reward + gamma * {worth}\n"
    end = "    Q[state, action] += alpha * (target - Q[state, action])\n"
    corridor = {"env_options": {"desc": ["SFG"]}, "episodes": 20}
    one = tdgui.train(algorithm=write(start + in_one_line + end, "one.py"), **corridor)
    three = tdgui.train(algorithm=write(start + in_three + end, "three.py"), **corridor)
    assert is_compiled(one) and one.returns.any() and same_bits(one, three)


def test_a_function_with_no_text_still_runs():
    names = {}
    exec(THREE_LINES, names)
    run = tdgui.train(algorithm=names["learn"], **LAKE)
    theirs = tdgui.train(**LAKE).last_step
    assert same_bits(run, tdgui.train(**LAKE)) and is_compiled(run) and run.last_step.target == approx(theirs.target)
    run.save("run.tdrun")
    assert same_bits(tdgui.load("run.tdrun", algorithm=names["learn"]).train(episodes=5), run.train(episodes=5))


FAILING = """import numpy as np
def learn(Q, N, state, action, next_state, t, fault=0):
    Q[state, action] += 1
    if t < 3:
        return
    if fault == 0:
        Q[state, action] = Q[next_state + 1000, 0]
    if fault == 1:
        Q[state][4] = 0
    if fault == 2:
        Q[state, action] = np.log(-1.0)
    if fault == 3:
        N[state, action] += 1
    if fault == 4:
        Q[state, action] = np.zeros(2)[t]
    if fault == 5:
        raise ValueError("not yet written")
    if fault < 0:
        best = 1.0
    while fault == 7:
        pass
    Q[state, action] = 1 / (t - 3) if fault == 8 else best
"""


@pytest.mark.parametrize(
    ("fault", "line", "cause"),
    [
        (0, 7, "there is no state 10.*from 0 to 15"),
        (1, 9, "there is no action 4"),
        (2, 11, "nan, which is not a usable number"),
        (3, 13, "kept up to date for you"),
        (4, 15, "index 3 is out of bounds"),
        (5, 17, "not yet written"),
        (6, 22, "best is used before it has been given a value"),
        (7, 20, "still going"),
        (8, 22, "divides by zero"),
    ],
)
def test_a_failure_names_the_line_the_cause_and_the_transition_and_keeps_the_run(fault, line, cause, monkeypatch):
    monkeypatch.setattr(guards, "COMPILED_SECONDS", 0.05)
    with pytest.raises(tdgui.CodeError, match=rf"mine.py, line {line}: .*{cause}") as caught:
        tdgui.train(algorithm=write(FAILING), algorithm_options={"fault": fault})
    run = caught.value.run
    assert is_compiled(run) and f"step {run.steps + 1} with seed 0: S = {run.state}" in str(caught.value)
    assert (run.q == run.visits).all() and run.q.sum() == run.steps  # nothing is left of the step that failed
    run.back()
    assert run.q.sum() == run.steps


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Q[state, action] = gama", "gama is not defined"),
        ("Q[state, action] = Q[state]", "a whole row stands where one number is needed"),
        ("Q[state, 0.5] = 1", "has to be a whole number"),
        ("np.asarray(Q[state])[action] += 1", "would be lost"),
        ("Q[state].sort()", "would be lost"),
        ("while True: Q[state, action] = len({})", "still going"),
    ],
)
def test_mistakes_that_numba_refuses_are_explained_by_python(body, cause, monkeypatch):
    monkeypatch.setattr(guards, "PYTHON_SECONDS", 0.05)
    run = tdgui.Run(algorithm=write(f"import numpy as np\ndef learn(Q, state, action):\n    {body}\n"))
    with pytest.raises(tdgui.CodeError, match=f"line 3: .*{cause}"):
        run.step()
    assert run.steps == 0 and not run.visits.any()


def test_numpys_other_ways_to_write_reach_the_table():
    def learn(Q, state):
        Q[:, 0] += 1
        Q[state][2:][1] = 3
        Q[state, [1, 2]] = 5
        row = Q[state]
        row *= 2
        np.add(row, 1, out=row)

    assert tdgui.train(algorithm=learn, steps=1).q[:2].tolist() == [[3, 11, 11, 7], [1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def learn(Q, s): pass", "line 1: learn cannot ask for 's'.*next_state"),
        ("def learn(Q, gama): pass", "Did you mean 'gamma'"),
        ("def learn(state): pass", "either Q or V"),
        ("def learn(Q, **more): pass", "without a \\*"),
        ("def learn(Q, seen=[]): pass", "seen's default"),
        ("def learn(Q):\n  Q = Q + 1", "line 2: this makes Q a new variable"),
        ("def learn(Q)\n  pass", "line 1: this is not valid Python"),
        ("import missing_module", "line 1: .*missing_module"),
        ("def one(Q): pass\ndef two(Q): pass", "mine.py:one"),
        ("import numpy as np\ndef learn(Q):\n  Q[0, 0] = np.random.rand()", "line 3: .*rng"),
        ("import random\ndef learn(Q):\n  Q[0, 0] = random.random()", "line 3: .*rng"),
        ("n = 0\ndef learn(Q):\n  global n\n  n += 1", "line 3: .*tdgui.number"),
        ("while True: pass", "still running"),
    ],
)
def test_a_file_that_cannot_be_an_algorithm_is_refused_with_the_reason(source, words, monkeypatch):
    monkeypatch.setattr("tdgui.functions.code.LOADING_SECONDS", 0.5)
    with pytest.raises(tdgui.InputError, match=words):
        tdgui.Run(algorithm=write(source))


def test_a_function_that_never_writes_is_told_so():
    run = tdgui.train(
        "cliff", algorithm=write("def learn(Q, state, reward):\n    new = Q[state, 0] + reward\n"), episodes=20
    )
    assert "has not changed the table" in run.diagnoses()[0] and run.last_step.target is None


def test_a_setting_that_the_function_ignores_is_refused():
    with pytest.raises(tdgui.InputError, match=r"lambda = 0\.9.*Name lambda_"):
        tdgui.Run(algorithm=write(THREE_LINES), lambda_=0.9)
    run = tdgui.Run(algorithm="mine.py")
    with pytest.raises(tdgui.InputError, match="lambda"):
        run.change(lambda_=0.5)


def test_a_run_keeps_its_source_and_runs_it_only_with_consent():
    run = tdgui.train(algorithm=write("open('ran', 'w').close()" + THREE_LINES), **LAKE)
    run.save("run.tdrun")
    write(THREE_LINES.replace("alpha *", "0 *"))
    run.go_to(episode=30)
    assert same_bits(run, tdgui.train(**LAKE | {"episodes": 30}))

    Path("ran").unlink()
    opened = tdgui.load("run.tdrun")
    assert same_bits(opened, tdgui.train(**LAKE)) and opened.evaluate().exact and list(opened.history())
    opened.save("again.tdrun")
    for move in (opened.step, opened.back, tdgui.Run(opened.settings).step):
        with pytest.raises(tdgui.InputError, match="runs Python code"):
            move()
    assert not Path("ran").exists() and same_bits(opened, tdgui.train(**LAKE))
    trusted = tdgui.load("again.tdrun", algorithm="mine.py")
    assert same_bits(trusted.train(episodes=40), tdgui.train(**LAKE | {"episodes": 100}))


def test_a_python_environment_and_a_function_that_fails():
    run = tdgui.Run(env=gymnasium.make("FrozenLake-v1"), algorithm=write(FAILING))
    for _ in range(2):
        with pytest.raises(tdgui.CodeError, match="line 7"):
            run.train()
        assert run.q.sum() == run.steps


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-9] + bytes(9)]
)
def test_a_damaged_kernel_is_compiled_afresh(damage, monkeypatch, tmp_path):
    from tdgui.compiled import cache, jit

    def double(x):
        return 2 * x

    monkeypatch.setattr(cache, "FOLDER", tmp_path / "kernels")
    assert jit.kernel(double)(2) == 4
    (stored,) = cache.FOLDER.iterdir()
    whole = jit.kernel(double)
    assert whole(3) == 6 and whole.stats.cache_hits
    stored.write_bytes(damage(stored.read_bytes()))
    assert jit.kernel(double)(4) == 8
    monkeypatch.setattr(cache, "FOLDER", stored / "under a file")  # it can be neither read nor written
    assert jit.kernel(double)(5) == 10


def test_a_compiled_function_is_found_again_by_another_process():
    tdgui.train(algorithm=write(THREE_LINES), **LAKE)
    script = "import tdgui; print(len(tdgui.train(algorithm='mine.py').learners.program._loop.stats.cache_hits))"
    assert python("-c", script, env=os.environ).stdout.strip() == "1"


def test_an_inner_function_can_print(capfd):
    def learn(Q, t):
        def say(step):
            print("at", step)

        say(t)

    run = tdgui.train(env="CliffWalking-v1", algorithm=learn, steps=3)
    assert not run.learners.program.why_in_python and capfd.readouterr().out == "at 0\nat 1\nat 2\n"
