"""Questions, typed answers and mistakes. Every expected number is worked here from the book's equations."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import tdgui
from tdgui.checker import bench
from tdgui.checker.bench import Bench, Transition
from tdgui.learning.registry import built_ins
from tdgui.quiz.marking import mark
from tdgui.quiz.question import question_for
from tdgui.quiz.typed import readings
from tdgui.run.start import start_from_source

TABLE = np.zeros((48, 4))
TABLE[0] = [-1, -2, -3, -4]
TABLE[1] = [-7, -5, -11, -9]
STEP = Transition(0, 1, -1.0, 1, next_action=2)  # with α 0.25 and γ 0.9, Q-learning's target is −5.5, and Q is −2.875


@pytest.fixture(autouse=True)
def keep_copies(monkeypatch):
    """A bench needs nothing compiled. Here its steps keep what a window's do."""
    witness = bench.Witness
    monkeypatch.setattr(bench, "Witness", lambda *given, **named: witness(*given, **named, copy_bytes=2**30))


def asked(*transitions, **overrides):
    settings = {"algorithm": "q-learning", "alpha": 0.25, "gamma": 0.9, "initial_q": TABLE} | overrides
    start = start_from_source("cliff", settings)
    learner = Bench(start)
    *earlier, last = transitions or [STEP]
    for transition in earlier:
        learner.feed(transition)
    question = question_for(learner.explain(last), start.world)
    return question, lambda target, value: mark(question, start.settings, str(target), str(value))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *((text, [-0.45]) for text in ("-0.45", "−0,45", " – .45 ", "-4.5e-1", "= -0.45", "-9/20", "-,45", "-0,450")),
        ("+3.", [3]),
        ("1,250", [1.25, 1250]),
        *((text, [1234.5]) for text in ("1,234.5", "1.234,5", "1 234,5")),
        ("1,234,567", [1234567]),
    ],
)
def test_numbers_as_people_type_them(text, values):
    assert [reading.value for reading in readings(text)] == approx(values)


@pytest.mark.parametrize("text", ["", "five", "nan", "inf", "1/0", "1..2", "1,2,3", "--1", "1e999", "1 + 1"])
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(tdgui.InputError, match="is not a number"):
        readings(text)


@given(st.floats(-1e4, 1e4), st.integers(0, 6), st.sampled_from(".,"))
def test_a_rounded_number_reads_back(value, decimals, separator):
    reading = readings(f"{value:.{decimals}f}".replace(".", separator))[0]
    assert abs(reading.value - value) <= reading.rounding + 1e-9 and reading.rounding == approx(10.0**-decimals / 2)


def test_a_question_gives_both_rows_and_no_answer():
    question, _ = asked()
    assert question.numbers == {"α": "0.25", "γ": "0.9"} and question.transition["R"] == "−1"
    assert question.tables[0][1:] == [["Q(S,·)", "−1", "−2", "−3", "−4"], ["Q(S′,·)", "−7", "−5", "−11", "−9"]]
    assert (question.html().count("<tr>"), question.html(letters_across=20).count("<tr>")) == (3, 5)
    assert "5.5" not in question.html() and "2.87" not in question.html()


@pytest.mark.parametrize("value", ["-2.875", "−2,875", "-2.88", "-2.87", "-2,9", "-23/8"])
def test_right_answers(value):
    assert asked()[1]("-5,5", value).is_right


@pytest.mark.parametrize(
    ("target", "value", "advice"),
    [
        (-1 - 5, -3, "leaves out γ"),
        (-1 + 0.9 * -11, -4.225, "takes the minimum"),
        (0.9 * -5, -2.625, "leaves out the reward"),
        (0.9 * (-1 - 5), -2.85, "discounts the reward too"),
        (-1, -1.75, "drops the bootstrap"),
        (-1 + 0.9 * -1, -1.975, "bootstraps from S, not S′"),
        (-5.5, -5.5, "leaves out α"),
        (-5.5, 0.25 * -2 + 0.75 * -5.5, "swaps α and 1 − α"),
        (-5.5, -2 + 0.25 * -5.5, "does not subtract the old value"),
        (-5.5, 0.25 * -3.5, "assigns with ="),
        (-3.5, -2.875, "the error δ"),
        (-2.875, -5.5, "each other's boxes"),
        (-5.5, -3, "rounded too far"),
        (-14, -5, "None of the usual mistakes gives that. Compare your steps with the working. Your new value follows"),
    ],
)
def test_the_likely_mistake_is_named(target, value, advice):
    marking = asked()[1](target, value)
    assert advice in marking.advice and not marking.is_right and marking.target_is_right == (target == -5.5)


def test_mistakes_that_belong_to_an_ending_or_to_another_rule():
    assert "from a terminal state" in asked(STEP._replace(terminated=True))[1](-5.5, -2.875).advice
    assert "at a time limit" in asked(STEP._replace(truncated=True))[1](-1, -1.75).advice
    assert "the target of Q-learning" in asked(algorithm="sarsa")[1](-5.5, -2.875).advice


def test_a_rounding_that_is_exactly_a_mistake_counts_as_that():
    _, answer = asked(gamma=0.995)  # the target is −5.975
    assert answer("-5.98", "-2.99").is_right and "leaves out γ" in answer("-6.0", "-3.0").advice


def test_working_from_the_numbers_as_they_are_shown_is_right():
    question, answer = asked(initial_q=TABLE * np.pi * 100 / 7)
    (_, *row), (_, *next_row) = ([text.replace("−", "-") for text in row] for row in question.tables[0][1:])
    target = -1 + 0.9 * max(map(float, next_row))
    assert answer(target, float(row[1]) + 0.25 * (target - float(row[1]))).is_right
    assert not answer(target * 1.01, question.new_value).target_is_right


def test_that_holds_where_the_terms_nearly_cancel():
    table = np.zeros((48, 4))
    table[1] = [100.04, -100.0, 0, 0]  # shown as 100 and −100
    _, answer = asked(STEP._replace(reward=0.0), algorithm="expected-sarsa", epsilon=1.0, initial_q=table)
    assert answer(0, 0).is_right


def test_a_users_own_rule_in_their_own_words():
    Path("mine.py").write_text(
        "def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, caution=0.5):\n"
        "    ahead = caution * min(Q[next_state, a] for a in range(4)) + (1 - caution) * max(Q[next_state])\n"
        "    Q[state][action] = (1 - alpha) * Q[state][action] + alpha * (reward + gamma * ahead * (not terminated))\n"
    )
    question, answer = asked(algorithm="mine.py")
    assert question.numbers["caution"] == "0.5" and answer(-1 + 0.9 * -8, -3.55).is_right
    assert "leaves out γ" in answer(-9, -3.75).advice and "does not subtract" in answer(-8.2, -4.05).advice
    _, answer = asked(algorithm="mine.py", algorithm_options={"caution": 0.0})  # which is Q-learning
    assert "takes the minimum" in answer(-10.9, -4.225).advice


def test_n_steps_give_every_reward_and_the_earlier_cell():
    steps = Transition(0, 1, 2.0, 5, 0), Transition(5, 0, 3.0, 6, 3), Transition(6, 3, 4.0, 1, 2)
    question, answer = asked(*steps, algorithm="sarsa", n_step=3)
    assert [row[3] for row in question.tables[0]] == ["reward", "2", "3", "4"] and question.cell == "Q((0, 0), right)"
    target = 2 + 0.9 * 3 + 0.81 * 4 + 0.729 * -11
    assert answer(target, -2 + 0.25 * (target + 2)).is_right
    assert "by γ, not by γⁿ" in answer(2 + 0.9 * 3 + 0.81 * 4 + 0.9 * -11, 0).advice
    assert asked(*steps[:2], algorithm="sarsa", n_step=3)[0] is None


@pytest.mark.thorough
@pytest.mark.parametrize("name", built_ins())
def test_every_algorithm_can_be_asked_and_its_own_answer_is_right(name):
    algorithm = built_ins()[name]
    needs = {"lambda_": {"lambda": 0.8}, "n_step": {"n_step": 2}, "planning_steps": {"planning_steps": 2}}
    overrides = {key: value for asks, each in needs.items() if algorithm.asks(asks) for key, value in each.items()}
    overrides |= {"policy": "random", "initial_q": 0.5} if algorithm.predicts else {}
    question, answer = asked(STEP, Transition(1, 2, 3.0, 0, 1, truncated=True), algorithm=name, **overrides)
    assert answer(question.step.target, question.step.after).is_right
    assert not answer(question.step.target + 1, question.step.after + 1).target_is_right
