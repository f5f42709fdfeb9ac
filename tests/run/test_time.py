"""However a run gets to a step, it has the same bits."""

import time
import zipfile

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import same_bits

import tdgui

CASES = {
    "q-learning": {"initial_q": 1},
    "sarsa": {
        "algorithm": "sarsa",
        "initial_q": 1,
        "max_steps": 9,
        "alpha": {"kind": "linear", "start": 1, "end": 0.1},
    },
    "traces": {"algorithm": "sarsa", "lambda_": 0.9, "trace": "dutch", "initial_q": 1},
    "n-step": {"algorithm": "sarsa", "n_step": 5, "initial_q": 1},
    "dyna": {"planning_steps": 3, "initial_q": 1},
    "double": {"algorithm": "double-q", "initial_q": 1},
    "monte-carlo": {"algorithm": "monte-carlo", "initial_q": 1},
    "cartpole": {"env": "CartPole-v1", "algorithm": "expected-sarsa", "eval_every": 7},
    "python": {"env": "Taxi-v4", "env_options": {"fickle_passenger": True}, "algorithm": "sarsa", "max_steps": 40},
}
moves = st.lists(
    st.tuples(st.sampled_from(["step", "steps", "episodes", "back", "go", "evaluate", "reload"]), st.integers(1, 300)),
    max_size=10,
)


@pytest.mark.parametrize("case", CASES)
@settings(max_examples=12)
@given(moves)
def test_any_mix_of_moves_ends_in_the_bits_of_a_straight_run(case, moves):
    run = tdgui.Run(**CASES[case])
    for move, count in moves:
        match move:
            case "step":
                run.step()
            case "steps":
                run.train(steps=count * (1 if case == "python" else count))
            case "episodes":
                run.train(episodes=count % 20)
            case "back":
                run.back(count)
            case "go":
                run.go_to(episode=count % (run.timeline.end[1] + 1))
            case "evaluate":
                run.evaluate(2)
            case "reload":
                run.save("run.tdrun")
                run = tdgui.load("run.tdrun")
    straight = tdgui.Run(**CASES[case] | {"eval_every": None}).train(steps=run.steps)
    assert same_bits(run, straight) and run.step() == straight.step()


@pytest.mark.parametrize("case", ["q-learning", "sarsa", "traces", "n-step", "python"])
@settings(max_examples=10)
@given(st.lists(st.none() | st.integers(0, 3) | st.floats(0.1, 0.9), max_size=25))
def test_changes_and_hand_chosen_actions_are_replayed_and_undone(case, script):
    run = tdgui.Run(**CASES[case])
    earlier = []
    for item in script:
        if isinstance(item, float):
            run.change(alpha=item, epsilon=item)
        else:
            earlier.append(run.q)
            assert item in (None, run.step(action=item).action)
    final = run.q
    steps = run.steps
    run.save("run.tdrun")
    loaded = tdgui.load("run.tdrun")
    loaded.go_to(step=0)
    loaded.go_to(step=steps)
    assert (loaded.q == final).all()
    for table in reversed(earlier):
        run.back()
        assert (run.q == table).all()


def test_a_hand_chosen_action_is_sarsas_last_a_prime():
    rows = [[0, 10, 20, 30]] * 48
    run = tdgui.Run(env="CliffWalking-v1", algorithm="sarsa", initial_q=rows, epsilon=0, alpha=0.5, gamma=1)
    assert run.step(action="up").next_action == 3 and run.q[36, 0] == 0.5 * (-1 + 30)
    run.step(action="right")
    assert run.q[36, 0] == 0.5 * (-1 + 10)


def test_choosing_what_the_agent_would_have_chosen_changes_nothing():
    free, driven = (tdgui.Run(**CASES["sarsa"]) for _ in "12")
    for _ in range(60):
        driven.step(action=free.step().action)
    assert same_bits(free, driven)


def test_lambda_can_come_and_go_mid_run():
    run = tdgui.Run("cliff").train(steps=500)
    for value in (0.9, 0, 0.5):
        run.change(lambda_=value)
        assert (len(run.train(steps=200).last_step.moves) > 1) == (value > 0)
    final = run.q
    run.go_to(step=0)
    assert run.settings.lambda_ == 0 and (run.train(steps=1100).q == final).all()
    with pytest.raises(tdgui.InputError, match=r"gamma.*cannot change mid-run"):
        run.change(gamma=0.5)


def test_a_change_after_going_back_starts_a_new_future():
    run = tdgui.train("cliff")
    run.go_to(episode=100)
    run.change(alpha=0.1)
    other = tdgui.Run("cliff").train(episodes=100)
    other.change(alpha=0.1)
    assert same_bits(run.train(), other.train())


def test_edits_to_the_table_count_and_are_replayed():
    run = tdgui.Run(epsilon=0).train(episodes=3)
    run.q[0] = [0, 0, 5, 0]
    assert run.act(0) == 2 and run.step().action == 2
    table = run.q
    run.back()
    run.step()
    assert (run.q == table).all()


def test_checkpoints_stay_few_and_close_together_in_a_long_run():
    run = tdgui.train(steps=100_000_000)
    marks = [checkpoint.steps for checkpoint in run.timeline.checkpoints]
    assert len(marks) <= 256 and np.diff([0, *marks, run.steps]).max() < run.steps / 100
    run.go_to(episode=100_000)
    assert same_bits(run, tdgui.train(episodes=100_000))


def test_a_python_environment_goes_back_across_checkpoints():
    run, other = (tdgui.Run(env=gymnasium.make("CartPole-v1"), algorithm="sarsa") for _ in "12")
    run.train(steps=5000).back(500)
    assert same_bits(run.train(steps=100), other.train(steps=4600))


class Slow(gymnasium.Wrapper):
    seconds = 0.0
    steps = 0  # of all copies

    def step(self, action):
        Slow.steps += 1
        time.sleep(Slow.seconds)
        return super().step(action)


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa"])
def test_a_slow_environment_goes_back_from_nearby_and_saves_the_same_files(algorithm, monkeypatch):
    def files(seconds):
        monkeypatch.setattr(Slow, "seconds", seconds)
        run = tdgui.Run(env=Slow(gymnasium.make("CartPole-v1")), algorithm=algorithm, max_steps=10).train(steps=600)
        before = Slow.steps
        run.back()
        run.go_to(episode=run.episodes - 1)
        replayed = Slow.steps - before
        run.change(alpha=0.9)
        run.train(steps=100).back(20)
        members = []
        for each in (run, *run.branches):
            each.save("run.tdrun")
            with zipfile.ZipFile("run.tdrun") as archive:
                members.append({name: archive.read(name) for name in archive.namelist()})
        return members, replayed

    slow, replayed = files(0.003)
    assert replayed < 400  # fewer than the run has
    assert slow == files(0)[0]


def test_history_holds_the_tables_as_they_were():
    for steps, episodes, table in tdgui.train("cliff", episodes=30).history(7):
        then = tdgui.Run("cliff").train(steps=steps)
        assert episodes == then.episodes and (table == then.q).all()


@pytest.mark.parametrize("points", [0, 2.5])
def test_history_refuses_points_that_are_not_a_count(points):
    run = tdgui.train(env=gymnasium.make("FrozenLake-v1"), episodes=3)
    with pytest.raises(tdgui.InputError, match="points"):
        list(run.history(points))
