import numpy as np
import pytest
from support import python, same_bits

import tdgui
from tdgui.run.explanation import as_text, choice


def test_budgets_and_records():
    run = tdgui.train(episodes=50)
    assert run.q.dtype == np.float64 and run.q.shape == (16, 4)
    assert len(run.returns) == len(run.lengths) == 50 and run.lengths.sum() == run.steps == run.visits.sum()
    assert run.train(episodes=5).episodes == 55
    assert tdgui.train("frozenlake", steps=123).steps == 123


def test_a_linear_schedule_keeps_the_length_that_it_was_made_with():
    run = tdgui.Run(epsilon={"kind": "linear", "start": 1, "end": 0}, episodes=10)
    run.change(episodes=1000)
    run.train(episodes=5)
    assert run.step().probabilities.min() >= 0.5 / 4 and run.learners.now.exploration == 0.5


def test_evaluating_and_acting_disturb_nothing():
    tested = tdgui.Run("tutorial-cartpole", eval_every=100)
    plain = tdgui.train("tutorial-cartpole")
    for _ in range(10):
        tested.act([0, 0, 0, 0])
        tested.train(episodes=100)
    assert same_bits(tested, plain)
    assert list(tested.evaluations) == list(range(100, 1001, 100)) and not plain.evaluations
    assert tested.evaluations[1000] == plain.evaluate()


def test_act_breaks_ties_uniformly():
    run = tdgui.Run(initial_q=[[1, 0, 1, 0]] * 16)
    assert np.bincount([run.act(0) for _ in range(2000)], minlength=4) == pytest.approx([1000, 0, 1000, 0], abs=90)


@pytest.mark.parametrize(
    ("until", "happened"),
    [
        ({"until": "reward"}, lambda step, before, run: step.reward != 0),
        ({"until": "state", "state": 10}, lambda step, before, run: step.next_state == 10),
        ({"until": "policy"}, lambda step, before, run: (run.world.greedy(before) != run.world.greedy(run.q)).any()),
    ],
)
def test_until_stops_at_the_first_such_step(until, happened):
    quick = tdgui.Run("frozenlake")
    slow = tdgui.Run("frozenlake")
    for _ in range(3):
        quick.train(**until)
        while True:
            before = slow.q
            if happened(slow.step(), before, slow):
                break
        assert quick.steps == slow.steps


def test_the_explanation_shows_this_steps_numbers():
    run = tdgui.Run(env="CliffWalking-v1", initial_q=[[0.2, 0.5, 0, 0]] * 48, gamma=0.9, alpha=0.1, max_steps=1)
    step = run.step(action="up")
    text = as_text(step, run.settings, run.world)
    assert "S = row 3, column 0; A = up; R = −1; S′ = row 2, column 0" in text
    assert "target = R + γ max Q(S′,·) = −1 + 0.9 × 0.5 = −0.55" in text
    assert "= −0.55 − 0.2 = −0.75" in text and "= 0.2 + 0.1 × (−0.75) = 0.125" in text
    assert "bootstrap is kept" in text and step.explored and "by hand" in choice(step, run.settings)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"env": "FrozenLake8x8-v1", "max_steps": 5}, "No reward"),
        ({"env": "CliffWalking-v1", "initial_q": [[1, 0, 0, 0]] * 48, "alpha": 1e-9}, "policy loops"),
        ({"env": "CartPole-v1", "ranges": [(-50, 50)] * 4}, "never visited"),
    ],
)
def test_diagnoses(options, words):
    assert words in " ".join(tdgui.train(episodes=30, **options).diagnoses())


def test_a_healthy_run_has_no_diagnosis():
    assert tdgui.train("taxi").diagnoses() == []


@pytest.mark.parametrize("action", [4, -1, 1.5, "north"])
def test_an_action_that_the_task_lacks_is_refused(action):
    with pytest.raises(tdgui.InputError, match="action"):
        tdgui.Run().step(action=action)


def test_training_imports_no_qt_or_plotting():
    script = "import sys, tdgui; tdgui.train('cliff').export('q.csv'); print(*sys.modules)"
    assert not {"PySide6", "pyqtgraph", "matplotlib", "pygame"} & set(python("-c", script, check=True).stdout.split())


def test_an_error_that_is_only_rounding_is_shown_as_zero():
    run = tdgui.Run(env={"a": {"go": [(1, "a", 0.1, False)]}}, gamma=1 / 3, initial_q=0.1500000000000003)
    step = run.step()
    assert 0 < abs(step.td_error) < 1e-15 and "δ = target − Q(S,A) = 0.15 − 0.15 = 0\n" in str(step)


def test_a_value_that_rounds_up_to_five_digits_is_not_written_with_an_exponent():
    explanation = str(tdgui.Run(env="CliffWalking-v1", initial_q=9999.7).step())
    assert "10,000" in explanation and "e+04" not in explanation


def test_a_task_that_pays_nothing_is_no_reason_to_blame_a_users_function():
    def learn(Q, state, action, reward, alpha):
        Q[state, action] += alpha * (reward - Q[state, action])

    unpaid = {0: {0: [(1.0, 0, 0.0, True)]}}
    assert tdgui.train(env=unpaid, algorithm=learn, episodes=50).diagnoses() == []
