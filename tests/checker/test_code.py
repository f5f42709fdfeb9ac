"""Students' versions of the built-ins, right and wrong, written from the book and not from our files."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from pytest import approx

import tdgui
from tdgui.checker import bench, check_code
from tdgui.checker.rewriting import rewritten
from tdgui.checker.suspects import ALSO_RIGHT, MISTAKES, WITHOUT_CHANCE
from tdgui.cli import main
from tdgui.errors import NeedsConsent
from tdgui.learning.parameters import PARAMETERS
from tdgui.learning.registry import built_ins
from tdgui.settings.algorithms import BUILT_IN

SHORT = {"s": "state", "a": "action", "r": "reward", "s2": "next_state", "a2": "next_action"}


def write(body, extra=""):
    """A file whose function asks for whatever its body uses. The body starts on line 5."""
    body = re.sub(r"\b(s2|a2|s|a|r)\b", lambda name: SHORT[name[0]], textwrap.dedent(body).strip())
    asked = [name for name in PARAMETERS if re.search(rf"\b{name}\b", body) and not re.search(rf"\b{name}=", extra)]
    asked = ["Q", *asked] if not {"Q", "V"} & set(asked) else asked
    head = f"import numpy as np\nimport tdgui\n\ndef learn({', '.join([*asked, extra])}):\n"
    Path("mine.py").write_text(head + textwrap.indent(body, "    ") + "\n", "utf-8")
    return "mine.py"


Q_LEARNING = "Q[s][a] = (1 - alpha) * Q[s][a] + alpha * (r + gamma * max(Q[s2]) * (1 - terminated))"
SARSA = "Q[s, a] += alpha * (r + (0 if terminated else gamma * Q[s2, a2]) - Q[s, a])"
EXPECTED = """
    p = np.ones(4) * epsilon / 4
    p[np.argmax(Q[s2])] += 1 - epsilon
    Q[s, a] += alpha * (r + gamma * np.dot(p, Q[s2]) * (not terminated) - Q[s, a])
"""
DENSE = """
    if t == 0:
        E.fill(0)
    error = r + gamma * Q[s2, a2] * (not terminated) - Q[s, a]
    E *= gamma * lambda_
    E[s, a] += 1
    Q += alpha * error * E
"""
WATKINS = """
    best = a2 if Q[s2, a2] == Q[s2].max() else np.argmax(Q[s2])
    error = r + gamma * Q[s2, best] * (not terminated) - Q[s, a]
    e[s, a] = 1
    Q += alpha * error * e
    e *= gamma * lambda_ if a2 == best else 0
"""
TRUE_ONLINE = """
    now, then = Q[s, a], 0 if terminated else Q[s2, a2]
    trace = e[s, a]
    e *= gamma * lambda_
    e[s, a] += 1 - alpha * gamma * lambda_ * trace
    Q += alpha * (r + gamma * then - old) * e
    Q[s, a] -= alpha * (now - old)
    old = then
"""
N_STEP = """
    T = len(episode)
    last = T if terminated or truncated else T - n_step + 1
    for tau in range(max(T - n_step, 0), last):
        G = sum(gamma ** (i - tau) * episode[i].reward for i in range(tau, T))
        G += 0 if terminated else gamma ** (T - tau) * Q[s2, a2]
        x, u, _ = episode[tau]
        Q[x, u] += alpha * (G - Q[x, u])
"""
MONTE_CARLO = """
    if terminated or truncated:
        seen = set()
        for i in range(len(episode)):
            x = episode[i].state
            G = sum(gamma ** (k - i) * episode[k].reward for k in range(i, len(episode)))
            G += 0 if terminated else gamma ** (len(episode) - i) * rest
            if x not in seen:
                V[x] += alpha * (G - V[x])
            seen.add(x)
""".replace("seen = set()", "seen, rest = set(), V[s2]")
DOUBLE = """
    if rng.integers(2):
        A[s, a] += alpha * (r + gamma * B[s2, np.argmax(A[s2])] * (not terminated) - A[s, a])
    else:
        B[s, a] += alpha * (r + gamma * A[s2, np.argmax(B[s2])] * (not terminated) - B[s, a])
    Q[s, a] = (A[s, a] + B[s, a]) / 2
"""
TWO = "A=tdgui.table(), B=tdgui.table()"
DYNA = """
    Q[s, a] += alpha * (r + gamma * Q[s2].max() * (not terminated) - Q[s, a])
    paid[s, a], led[s, a], ended[s, a] = r, s2, terminated
    pairs = np.argwhere(np.asarray(N) > 0)
    for _ in range(planning_steps):
        x, u = pairs[rng.integers(len(pairs))]
        target = paid[x, u] + gamma * Q[int(led[x, u])].max() * (1 - ended[x, u])
        Q[x, u] *= 1 - alpha
        Q[x, u] += alpha * target
"""
MODEL = "paid=tdgui.table(0), led=tdgui.table(0), ended=tdgui.table(0)"
MAXMIN = """
    target = r + gamma * np.minimum(A[s2], B[s2]).max() * (not terminated)
    chosen = A if rng.random() > 0.5 else B
    chosen[s, a] += alpha * (target - chosen[s, a])
    Q[s, a] = min(A[s, a], B[s, a])
"""
SIGMA = """
    worth = mix * Q[s2, a2] + (1 - mix) * np.dot(next_policy, Q[s2])
    Q[s, a] += alpha * (r + gamma * worth * (not terminated) - Q[s, a])
"""
QV = """
    target = r + gamma * V[s2] * (not terminated)
    V[s] += beta * (target - V[s])
    Q[s, a] += alpha * (target - Q[s, a])
"""
CRITIC = "beta=0.2, V=tdgui.state_table(0)"
ACTOR = """
    error = r + gamma * V[s2] * (not terminated) - V[s]
    V[s] += beta * error
    p = np.exp(Q[s]) / np.exp(Q[s]).sum()
    Q[s] += alpha * gamma**t * error * (np.eye(4)[a] - p)
"""
SPEEDY = """
    old, new = (r + gamma * table[s2].max() * (not terminated) for table in (before, Q))
    was = Q[s, a]
    Q[s, a] += alpha * (old - was) + (1 - alpha) * (new - old)
    before[s, a] = was
"""
TD = "V[s] += alpha * (r + gamma * V[s2] * (not terminated) - V[s])"


def edited(body, old, new):
    assert old in body
    return body.replace(old, new)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_of_each_built_in_agrees(name):
    report = tdgui.check(BUILT_IN[name], algorithm=name)
    assert report.data()["first_difference"] is None and report.updates > 100


RIGHT = {
    "other algebra": ("q-learning", Q_LEARNING, "", {}),
    "float32": ("sarsa", f"{SARSA}\nQ[s, a] = np.float32(Q[s, a])", "", {}),
    "ε-greedy by hand": ("expected-sarsa", EXPECTED, "", {"epsilon": 0.3}),
    "dense traces, decayed first": ("sarsa", DENSE, "E=tdgui.table(0)", {"trace": "accumulating"}),
    "λ as an option": ("sarsa-lambda", edited(DENSE, "lambda_", "lam"), "lam=0.6, E=tdgui.table(0)", {}),
    "the book's Q(λ)": ("q-lambda", WATKINS, "", {}),
    "the book's true online": ("sarsa", TRUE_ONLINE, "old=tdgui.number()", {"trace": "dutch", "lambda_": 0.7}),
    "the book's n-step": ("sarsa", N_STEP, "", {"n_step": 7}),
    "Monte Carlo forwards": ("monte-carlo", MONTE_CARLO, "", {}),
    "every visit forwards": ("monte-carlo", edited(MONTE_CARLO, "x not in seen", "True"), "", {"visit": "every"}),
    "an average": ("td", edited(TD, "alpha", "1 / N[s]"), "", {}),
    "another coin": ("double-q", DOUBLE, TWO, {}),
    "the sum, from 0": ("double-q", edited(DOUBLE, " / 2", ""), TWO.replace("()", "(0)"), {}),
    "Q as one table": ("double-q", DOUBLE.rpartition("    Q[")[0].replace("A[", "Q["), "B=tdgui.table()", {}),
    "a model of its own": ("dyna-q", DYNA, MODEL, {"planning_steps": 6}),
    "two estimates": ("maxmin-q", MAXMIN, TWO, {}),
    "σ by another name": ("q-sigma", SIGMA, "mix=0.5", {}),
    "V first": ("qv-learning", QV, CRITIC, {"algorithm_options": {"beta": 0.4}}),
    "whole rows": ("actor-critic", ACTOR, CRITIC, {}),
    "speedy": ("speedy-q", SPEEDY, "before=tdgui.table()", {}),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_correct_function_agrees_however_it_is_written(case):
    reference, body, extra, settings = RIGHT[case]
    report = tdgui.check(write(body, extra), algorithm=reference, **settings)
    assert report.agrees, report


E = "E=tdgui.table(0)"
WRONG = [
    ("q-learning", edited(Q_LEARNING, " * (1 - terminated)", ""), "", "bootstraps from a terminal state"),
    ("q-learning", edited(Q_LEARNING, "terminated", "(terminated or truncated)"), "", "at a time limit"),
    ("q-learning", edited(Q_LEARNING, "max(Q[s2])", "max(0, max(Q[s2]))"), "", "starts its maximum from 0"),
    ("q-learning", edited(Q_LEARNING, "max(Q", "np.argmax(Q"), "", "argmax where it needs max"),
    ("q-learning", edited(Q_LEARNING, "(1 - alpha) * ", ""), "", "does not subtract the old value"),
    ("q-learning", edited(Q_LEARNING, "Q[s][a] = ", "q = "), "", "never writes to the table"),
    (
        "q-learning",
        edited(Q_LEARNING, "(1 - alpha) * Q[s][a] +", "0 +").replace(
            "Q[s][a] = 0 +", "Q[s][a] *= 1 - alpha\nQ[s][a] +="
        ),
        "",
        "S′ is S here",
    ),
    ("q-learning", SARSA, "", "the target of SARSA"),
    ("sarsa", edited(SARSA, "gamma * ", ""), "", "leaves out γ"),
    ("sarsa", edited(SARSA, "alpha", "0.1"), "", "does not ask for alpha"),
    ("sarsa", edited(SARSA, "Q[s2, a2]", "Q[s2, a]"), "", "from A, not A′"),
    ("expected-sarsa", edited(EXPECTED, "+= 1 -", "= 1 -"), "", "forgets its share of ε"),
    ("expected-sarsa", edited(EXPECTED, "np.argmax(Q[s2])", "Q[s2] == Q[s2].max()"), "", "each of the tied actions"),
    ("sarsa", edited(DENSE, "t == 0", "False"), E, "carried over from the last episode"),
    ("sarsa", edited(DENSE, "t == 0", "False") + "    if terminated: E.fill(0)", E, "at a time limit too"),
    ("sarsa", edited(DENSE, "*= gamma * ", "*= "), E, "by λ alone"),
    (
        "sarsa",
        edited(DENSE, "Q += alpha * error * E", "Q[s, a] += alpha * error * E[s, a]"),
        E,
        "only this step's cell",
    ),
    ("q-lambda", edited(WATKINS, " if a2 == best else 0", ""), "", "does not cut the traces"),
    ("q-lambda", edited(WATKINS, "a2 == best", "a2 == np.argmax(Q[s2])"), "", "ties for best"),
    (
        "true-online-sarsa",
        edited(TRUE_ONLINE, " - alpha * gamma * lambda_ * trace", ""),
        "old=tdgui.number()",
        "not dutch",
    ),
    ("sarsa", edited(N_STEP, "T if terminated or truncated else ", ""), "", "pending steps when the episode ends"),
    ("sarsa", edited(N_STEP, "gamma ** (T - tau)", "gamma"), "", "by γ, not by γⁿ"),
    ("sarsa", edited(N_STEP, "n_step", "(n_step + 1)"), "", "one reward too many"),
    ("monte-carlo", edited(MONTE_CARLO, "range(len(episode))", "reversed(range(len(episode)))"), "", "last visit"),
    (
        "double-q",
        DOUBLE.replace("* B[s2", "* C[s2").replace("* A[s2", "* B[s2").replace("C[", "A["),
        TWO,
        "same table pick",
    ),
    ("double-q", edited(DOUBLE, "(B[s2])", "(B[s])").replace("(A[s2])", "(A[s])"), TWO, "in S, not S′"),
    ("double-q", edited(DOUBLE, "integers(2)", "integers(1)"), TWO, "always picks the same table"),
    ("dyna-q", edited(DYNA, " * (1 - ended[x, u])", ""), MODEL, "terminal state while planning"),
    ("dyna-q", edited(DYNA, "pairs[rng.integers(len(pairs))]", "s, a"), MODEL, "only the latest"),
    (
        "maxmin-q",
        edited(MAXMIN, "np.minimum(A[s2], B[s2]).max()", "min(A[s2].max(), B[s2].max())"),
        TWO,
        "least of the",
    ),
    ("q-sigma", edited(SIGMA, "worth =", "mix = 1 - mix\n    worth ="), "mix=0.5", "swaps σ"),
    ("qv-learning", edited(QV, "beta *", "alpha *"), CRITIC, "by α, not by β"),
    ("actor-critic", edited(ACTOR, " * gamma**t", ""), CRITIC, "factor γᵗ"),
    ("speedy-q", edited(SPEEDY, "a] = was", "a] = Q[s, a]"), "before=tdgui.table()", "new value as the earlier"),
    ("td", edited(TD, "V[s2]", "V[s]"), "", "from S, not S′"),
]


@pytest.mark.parametrize(("reference", "body", "extra", "words"), WRONG, ids=[f"{x[0]}: {x[3]}" for x in WRONG])
def test_a_mistake_is_found_and_named(reference, body, extra, words):
    report = tdgui.check(write(body, extra), algorithm=reference)
    assert words in report.mistake and report.theirs != approx(report.ours), report


def test_every_suspect_applies_to_some_built_in():
    for change in [*MISTAKES, *WITHOUT_CHANCE, *ALSO_RIGHT]:
        assert any(rewritten(algorithm, change) for algorithm in built_ins().values()), change.words


def test_the_report_shows_both_sides_with_the_stated_settings(capsys):
    write("worth = Q[s2, a2]\n" + edited(SARSA, "gamma * Q[s2, a2]", "worth"))
    assert main(["check", "mine.py:learn", "--algorithm", "sarsa", "--alpha", ".1", "--gamma", ".5", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    first = report["first_difference"]
    # Q(S,A) is 7, R is 2 and Q(S′,A′) is 7.6.
    assert (report["updates_agreeing"], first["line"]) == (0, 6)
    assert (first["theirs"], first["ours"]) == approx((7 + 0.1 * (2 + 7.6 - 7), 7 + 0.1 * (2 + 0.5 * 7.6 - 7)))
    assert "worth = Q(S′,A′) = 7.6" in first["explanation"] and "2 + 0.5 × 7.6" in first["explanation"]


def test_a_stated_trace_counts_and_an_open_one_is_named():
    mine = write(DENSE, E)
    assert "accumulating traces" in tdgui.check(mine, algorithm="sarsa").settings
    report = tdgui.check(mine, algorithm="sarsa", trace="replacing")
    assert (report.case, "uses accumulating traces" in report.mistake) == ("revisits", True)


@pytest.mark.parametrize(
    ("line", "words"),
    [("if truncated: Q[s, 4] = 1", "no action 4"), ("while terminated: pass", "Does it ever end"), ("1 / t", "zero")],
)
def test_a_function_that_fails_is_reported_with_its_line(line, words, monkeypatch):
    monkeypatch.setattr(bench, "CALL_SECONDS", 0.3)
    first = tdgui.check(write(f"{SARSA}\n{line}"), algorithm="sarsa").data()["first_difference"]
    assert (first["line"], first["theirs"]) == (6, None) and words in first["explanation"]


def test_an_endless_function_with_no_text_is_stopped(monkeypatch):
    monkeypatch.setattr(bench, "CALL_SECONDS", 0.1)
    names = {}
    exec("def learn(Q):\n    while True: pass", names)
    report = tdgui.check(names["learn"], algorithm="sarsa")
    assert report.line == 2 and "Does it ever end" in report.mistake


def test_a_function_is_reported_at_its_own_line():
    def learn(Q, state, action, reward, alpha):
        Q[state, action] += alpha * (reward - Q[state, action])

    report = tdgui.check(learn, algorithm="q-learning")
    assert report.line == learn.__code__.co_firstlineno + 1 and "drops the bootstrap" in report.mistake


def test_a_model_kept_outside_the_function_starts_each_case_empty():
    seen = {}

    def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, rng, planning_steps):
        seen[state, action] = reward, next_state, terminated
        for s, a in [(state, action), *(list(seen)[rng.integers(len(seen))] for _ in range(planning_steps))]:
            r, s2, ended = seen[s, a]
            Q[s, a] += alpha * (r + gamma * Q[s2].max() * (not ended) - Q[s, a])

    assert tdgui.check(learn, algorithm="q-learning").agrees and not seen


def test_a_run_files_code_is_not_checked_without_consent():
    tdgui.Run("cliff", algorithm=write(SARSA)).save("a.tdrun")
    with pytest.raises(NeedsConsent):
        check_code(tdgui.load("a.tdrun").settings.algorithm, "sarsa")


def test_a_runs_settings_do_not_hide_a_mistake():
    run = tdgui.Run("cliff", algorithm=write(edited(SARSA, "gamma * ", "")), gamma=1)
    write(SARSA)  # the run keeps the code that it was made with
    assert "leaves out γ" in check_code(run.settings.algorithm, "sarsa", run.settings).mistake


@pytest.mark.parametrize(
    ("answer", "agrees"), [("rng.choice(4, p=tdgui.softmax(Q[state]))", True), ("Q[state].argmax()", False)]
)
def test_an_actors_choices_are_checked_too(answer, agrees):
    mine = Path(write(ACTOR, CRITIC))
    mine.write_text(f"{mine.read_text()}\ndef choose(Q, state, rng):\n    return {answer}\n")
    assert tdgui.check(mine, algorithm="actor-critic").agrees == agrees


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"algorithm": "td"}, "mine learns Q"),
        ({"algorithm": "sarsar"}, "Did you mean 'sarsa'"),
        ({"algorithm": "q-sigma", "algorithm_options": {"sgima": 1}}, "Did you mean 'sigma'"),
        ({"algorithm": "double-q", "lambda_": 0.5}, "no such form"),
        ({"alhpa": 0.5}, "no such setting"),
    ],
)
def test_what_cannot_be_checked_is_refused(settings, words):
    with pytest.raises(tdgui.InputError, match=words):
        tdgui.check(write(SARSA), **settings)


def test_a_stated_gamma_of_one_does_not_hide_a_function_that_takes_gamma_and_leaves_it_out():
    undiscounted = "Q[s, a] += alpha * (r + max(Q[s2]) * (not terminated) - Q[s, a])"
    assert check_code(write(undiscounted), "q-learning", {"gamma": 1}).agrees
    report = check_code(write(undiscounted, extra="gamma"), "q-learning", {"gamma": 1})
    assert "leaves out γ" in report.mistake and "γ 0.9" in report.settings
    assert "γ 1" in check_code(write(Q_LEARNING), "q-learning", {"gamma": 1}).settings
