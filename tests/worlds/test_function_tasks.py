"""A task as plain functions. One file, steered by its options, serves most tests, so that it is compiled once."""

import importlib.util
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx
from support import ROOT, WALK, same_bits

import tdgui
from tdgui.errors import NeedsConsent
from tdgui.functions import guards
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.camera import Camera

# numba cannot make a Fraction, so this is the same task in Python.
SLOW_WALK = WALK.replace("    luck += rng", '    __import__("fractions").Fraction(1)\n    luck += rng')
SPACES = "from gymnasium.spaces import *\nobservation_space = Discrete(3)\naction_space = Discrete(2)\n"


def written(text, name="walk.py"):
    Path(name).write_text(text)
    return name


def test_it_learns_the_values_that_its_rules_imply():
    run = tdgui.train(env=written(WALK), gamma=1, epsilon=0.5, alpha={"kind": "visits", "power": 0.7}, episodes=30_000)
    ruin = (1 - 0.25 ** np.arange(1, 6)) / (1 - 0.25**6)  # the gambler's, at odds of 4 to 1
    assert not run.world.in_python
    assert run.v[1:6] == approx(ruin, abs=0.04)
    assert run.evaluate(4000).mean == approx(ruin[2], abs=0.01)


def test_python_gives_the_same_bits_and_says_once_where_numba_stopped(caplog):
    tdgui.Run(env=written(SLOW_WALK, "slow.py"))
    slow = tdgui.train(env="slow.py", steps=400)
    compiled = tdgui.train(env=written(WALK), steps=400)
    assert caplog.text.count("runs as Python") == 1 and "slow.py, line 17" in caplog.text
    assert same_bits(slow, compiled)
    assert slow.learners.now.pose.tolist() == compiled.learners.now.pose.tolist()
    slow.back(150)
    assert same_bits(slow, tdgui.train(env="walk.py", steps=250))


COUNTER = """
from gymnasium.spaces import *
observation_space = MultiDiscrete([4, 3], start=[{first}, 5])
action_space = Discrete(1)
def reset(): return 0
def observe(state): return {first} + state, 7 - state % 3
def step(state, action, last=3): return state + 1, 0, state + 1 == last
"""


@pytest.mark.parametrize("first", [-2, 2**33])  # rows are found in 32 bits only where the numbers fit
def test_whole_numbers_count_rows_from_the_start_of_their_space(first):
    run = tdgui.Run(env=written(COUNTER.format(first=first)))
    assert not run.world.in_python
    assert [run.step().next_state for _ in range(3)] == [3 * 1 + 1, 3 * 2 + 0, 3 * 3 + 2]
    with pytest.raises(tdgui.CodeError, match="outside the task's observation space"):
        tdgui.train(env="walk.py", env_options={"last": 5}, steps=5)


def test_code_that_numba_would_get_wrong_runs_as_python():
    text = SPACES + "def reset(): return 2\ndef step(state, action): return (state + 5) ** 41 % 3, 0, False\n"
    run = tdgui.Run(env=written(text))
    assert "does not do what it does in Python" in run.world.why_in_python


@pytest.mark.parametrize("text", [WALK, SLOW_WALK], ids=["compiled", "python"])
@pytest.mark.parametrize(
    ("fault", "line", "cause"),
    [
        (1, "reward = 1 //", "divides by zero"),
        (2, "def step", "reward = nan"),
        (3, "def observe", "is 70, which is outside"),
        (4, "def step", "should be finite"),
        (5, "place = MOVES", "index out of range"),
        (6, "while fault", "still going"),
    ],
)
def test_a_failure_has_its_line_cause_and_transition_and_spoils_nothing(text, fault, line, cause, monkeypatch):
    monkeypatch.setattr(guards, "COMPILED_SECONDS", 0.02)
    monkeypatch.setattr(guards, "PYTHON_SECONDS", 0.02)
    with pytest.raises(tdgui.CodeError, match=cause) as raised:
        tdgui.train(env=written(text), env_options={"fault": fault}, seed=1)
    run = raised.value.run
    assert line in text.splitlines()[raised.value.line - 1]
    assert f"walk.py, line {raised.value.line}" in str(raised.value)
    assert f"step {run.steps + 1} with seed 1: state = (4, " in str(raised.value)
    assert same_bits(run, tdgui.train(env="walk.py", steps=run.steps, seed=1))
    with pytest.raises(tdgui.EnvError, match=cause):
        run.step()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SPACES + "def step(state, action): pass", "it has no reset"),
        ("def reset(): return 0\ndef step(state, action): pass", "it has no observation_space"),
        (SPACES + "def reset(): return 'a'\ndef step(state, action): pass", "line 4: reset gave the state 'a'"),
        (SPACES + "def reset(): return (0,) * 300\ndef step(state, action): pass", "The limit is 256"),
        (SPACES + "def reset(): return 0\ndef step(s, a, rng, wind): pass", "line 5: step cannot ask for 'wind'"),
        (SPACES + "def reset(n=1): return 0\ndef step(s, a, n=2): pass", "n is 1 by default in another"),
        (SPACES + "def reset(): return 0\ndef step(s, a):\n  global x", "line 6: .* in the state"),
        (SPACES + "import random\ndef reset(): return random.random()\ndef step(s, a): pass", "line 5: .*`rng`"),
        (SPACES + "def reset(): return 0\ndef step(s, a) pass", "line 5: this is not valid Python"),
        (SPACES + "action_names = ['a']\ndef reset(): return 0\ndef step(s, a): pass", "a list of 2"),
    ],
)
def test_a_file_that_cannot_work_is_refused(text, words):
    with pytest.raises(tdgui.CodeError, match=words):
        tdgui.Run(env=written(text))


@pytest.mark.parametrize(("options", "words"), [({"grap": 1}, "Did you mean 'grip'"), ({"grip": "a"}, "a number")])
def test_bad_options_are_refused(options, words):
    with pytest.raises(tdgui.InputError, match=words):
        tdgui.Run(env=written(WALK), env_options=options)


def test_a_sweep_over_an_option_shares_one_loop():
    result = tdgui.study(env=written(WALK), epsilon=0, initial_q=[[0, 9]] * 7, alpha=1e-9, episodes=200, seeds=4,
                         vary={"env_options.grip": [0, 0.5, 1]}, out="study")  # fmt: skip
    assert result.returns.mean(axis=(1, 2)) == approx([0, 0.5, 1], abs=0.06)
    assert len({each.start.world.dynamics.step for each in result.configurations}) == 1
    written(WALK.replace("place = 70", "place = 71"))  # a line that no run reaches
    with pytest.raises(tdgui.InputError, match="different study"):
        tdgui.study("study/study.toml", env="walk.py", out="study")


def test_a_run_file_keeps_the_source_and_runs_it_only_with_consent(caplog):
    marking = WALK + "open('ran', 'w').close()\n"
    tdgui.train(env=written(marking), env_options={"grip": 0.6}, steps=101).save("run.tdrun")
    expected = tdgui.train(env="walk.py", env_options={"grip": 0.6}, steps=300)
    Path("ran").unlink()
    with pytest.raises(NeedsConsent) as raised:
        tdgui.load("run.tdrun")
    assert raised.value.stored == marking and not Path("ran").exists()

    written(WALK.replace("6: 1.0", "6: 5.0"))
    assert same_bits(tdgui.load("run.tdrun", env="walk.py").train(steps=199), expected)
    assert "has changed since" in caplog.text
    Path("walk.py").unlink()
    run = tdgui.load("run.tdrun", env="walk.py")
    run.back(50)
    assert same_bits(run.train(steps=249), expected)


def test_a_module_or_its_environment_is_the_same_task():
    expected = tdgui.train(env=written(WALK), env_options={"grip": 0.6}, steps=200)
    assert same_bits(tdgui.train(env=tdgui.make_env("walk.py", grip=0.6), steps=200), expected)
    spec = importlib.util.spec_from_file_location("walk", Path("walk.py").resolve())
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert tdgui.make_env(module, grip=0).unwrapped.options == {"grip": 0, "fault": 0}


def test_it_is_a_gymnasium_environment_and_draws_itself():
    env = tdgui.make_env(written(WALK + "max_steps = 2\n"), render_mode="rgb_array", grip=1)
    check_env(env.unwrapped)
    assert env.reset(seed=0) == (3, {})
    assert [env.step(1), env.step(1)] == [(4, 0, False, False, {}), (5, 0, False, True, {})]
    assert env.render()[0, :, 0].tolist() == [0, 0, 0, 0, 0, 255, 0]
    run = tdgui.Run(env="walk.py")
    step = run.step()
    assert run.world.limit == 2
    assert Camera(run.world).frame(step.next_state, run.learners.now.pose, 0)[0, :, 0].argmax() == step.next_state


def test_the_exported_player_holds_the_task():
    run = tdgui.train(env=written(WALK), env_options={"grip": 1}, episodes=200)
    run.export("player.py")
    Path("walk.py").unlink()
    assert runpy.run_path("player.py")["play"](20) == 1


def test_a_file_with_a_class_is_still_an_environment():
    text = WALK + "class Other:\n    actions = [0, 1]\n    n_states = 2\n    def reset(self): return 0\n"
    assert tdgui.Run(env=written(text + "    def step(self, action): return 1, 0, True\n")).q.shape == (2, 2)


def test_saving_the_file_starts_a_run_beside_the_last():
    workspace = Workspace()
    workspace.stage([tdgui.train(env=written(WALK), env_options={"grip": 1}, episodes=5)])
    workspace.look_at_files()
    for text in (WALK + "oops(", WALK.replace("return np.eye", "return 1 - np.eye")):
        written(text)
        while not workspace.look_at_files():
            pass
    workspace.pause()
    workspace.retitle()
    assert "not valid Python" in str(workspace.errors.pop())
    assert [live.title for live in workspace.on_stage] == ["Q-learning, task v1", "Q-learning, task v2"]
    assert workspace.current.run.settings.env_options == {"grip": 1}
    workspace.apply({"env_options": {"grip": 0.5}})
    assert ["1 - np.eye" in live.run.world.own_functions.code.source for live in workspace.on_stage] == [False, True]
    workspace.close()


def test_our_own_file_is_a_task_that_a_user_could_have_written():
    theirs = tdgui.make_env(ROOT / "tdgui" / "tasks" / "cartpole.py")
    ours = gymnasium.make("CartPole-v1")
    assert theirs.reset(seed=3)[0] == approx(ours.reset(seed=3)[0])
    assert theirs.step(1)[0] == approx(ours.step(1)[0])


def stepped(task, state, action, **options):
    env = gymnasium.make(f"tdgui/{task}-v0", **options).unwrapped
    env.reset(seed=0)
    env.pose = state
    return env.step(action)[1:3], env.state


FASTER = 8  # the action that adds to both speeds


def test_the_racetrack():
    assert stepped("Racetrack", [4, 0, 0, 0], FASTER, noise=0) == ((-1, False), (5, 1, 1, 1))
    assert stepped("Racetrack", [4, 5, 0, 4], FASTER, noise=1) == ((-1, False), (4, 9, 0, 4))
    assert stepped("Racetrack", [4, 5, 0, 1], 0, noise=0)[1] == (4, 6, 0, 1)  # it cannot stop
    assert stepped("Racetrack", [14, 28, 4, 0], 4, noise=0) == ((-1, True), (16, 28, 4, 0))
    (_, ended), (x, *rest) = stepped("Racetrack", [8, 23, 2, 4], 4, noise=0)  # it would land, but cuts the corner
    assert not ended and 3 <= x <= 8 and rest == [0, 0, 0]
    assert tdgui.Run(env="tdgui/Racetrack-v0", env_options={"track": 2}).world.buckets.counts == (32, 30, 5, 5)


@pytest.mark.parametrize("track", [3, 1.5])
def test_a_track_that_does_not_exist_is_refused_in_the_tasks_own_words(track):
    with pytest.raises(tdgui.InputError, match="track should be 1 or 2"):
        tdgui.Run(env="tdgui/Racetrack-v0", env_options={"track": track})


def test_the_puddles():
    assert stepped("PuddleWorld", [0.2, 0.2], 1, noise=0) == ((-1, False), approx((0.25, 0.2)))
    assert stepped("PuddleWorld", [0.2, 0.65], 0, noise=0)[0] == (approx(-1 - 400 * 0.05), False)
    assert stepped("PuddleWorld", [0.4, 0.75], 1, noise=0)[0] == (approx(-1 - 400 * 0.2), False)
    assert stepped("PuddleWorld", [0.98, 0.93], 1, noise=0) == ((-1, True), (1, 0.93))


def test_easy21_pays_what_the_dealers_chain_implies():
    cards = dict.fromkeys(range(1, 11), 2 / 30) | {-value: 1 / 30 for value in range(1, 11)}
    worth = {total: float(np.sign(18 - total)) for total in range(17, 22)} | dict.fromkeys(range(1, 17), 0.0)
    for _ in range(200):  # of sticking on 18, by the dealer's sum
        worth |= {d: sum(p * worth.get(d + card, 1) for card, p in cards.items()) for d in range(1, 17)}
    run = tdgui.train(env="tdgui/Easy21-v0", epsilon=1, gamma=0, alpha={"kind": "visits"}, episodes=3_000_000)
    rows = [run.state_of((dealer, 18)) for dealer in range(1, 11)]
    assert run.q[rows, 0] == approx([worth[dealer] for dealer in range(1, 11)], abs=0.04)
    assert run.q[rows, 1].mean() == approx(-7 * 2 / 30, abs=0.01)  # a black 4 to 10 busts


def test_a_study_folder_keeps_the_source_and_runs_it_only_with_consent():
    marking = WALK + "open('ran', 'w').close()\n"
    first = tdgui.study(env=written(marking), episodes=20, seeds=2, workers=1, out="study")
    expected = first.run(0, 1).train()
    written(WALK.replace("6: 1.0", "6: 5.0"))
    Path("ran").unlink()
    with pytest.raises(NeedsConsent) as raised:
        tdgui.load_study("study").run(0, 1)
    assert raised.value.stored == marking and not Path("ran").exists()

    for env in ("walk.py", Path("walk.py").resolve(), "moved/walk.py"):
        assert same_bits(tdgui.load_study("study", env=env).run(0, 1).train(), expected)
    with pytest.raises(tdgui.InputError, match=r"walk\.py has changed"):
        tdgui.study(env="walk.py", episodes=20, seeds=2, out="study")
    Path("study/tasks.json").write_text('{"walk.py": 3}')
    with pytest.raises(tdgui.InputError, match=r"tasks\.json: this file is damaged"):
        tdgui.load_study("study")


def test_exported_settings_say_when_the_task_has_been_edited():
    run = tdgui.Run(env=written(WALK))
    run.export("same.toml")
    written(WALK.replace("6: 1.0", "6: 5.0"))
    run.export("edited.toml")
    assert "do not repeat it" not in Path("same.toml").read_text()
    assert "the task's code has changed" in Path("edited.toml").read_text()
