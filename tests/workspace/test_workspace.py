import gc
import threading
import weakref
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from support import ROOT, give, same_bits

import tdgui
from tdgui.workspace.autosave import Autosave


def titles(workspace):
    return [live.title for live in workspace.runs.values()]


def test_play_after_going_back_follows_the_record_past_the_budget(workspace):
    give(workspace, "stage", [tdgui.Run("cliff")])
    end = give(workspace, "run_to", 5000)
    give(workspace, "go_to", 1000)
    assert give(workspace, "play").steps == end.steps and len(workspace.runs) == 1


@pytest.mark.parametrize("unit", ["episodes", "steps"])
@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        (lambda unit: ["pause"], 30),
        (lambda unit: ["play"], 30),
        (lambda unit: ["reset"], 30),
        (lambda unit: ["apply", {"algorithm": "q-learning"}], 30),
        (lambda unit: ["side_by_side", [1], {"algorithm": "q-learning"}], 30),
        (lambda unit: ["apply", {unit: 70}], 70),
    ],
    ids=["nothing", "extended again", "reset", "another algorithm", "side by side", "typed"],
)
def test_another_task_gets_the_budget_that_was_set_and_not_the_one_that_play_extended(
    workspace, unit, meanwhile, expected
):
    give(workspace, "stage", [tdgui.Run("cliff", **{unit: 20})])
    give(workspace, "step")
    give(workspace, "apply", {unit: 30})
    give(workspace, "play")
    assert getattr(give(workspace, "play").settings, unit) == 50
    give(workspace, *meanwhile(unit))
    assert getattr(give(workspace, "apply", {"env": "FrozenLake-v1"}).settings, unit) == expected


def test_a_change_within_the_first_episode_leaves_the_old_run_in_the_list(workspace):
    give(workspace, "stage", [tdgui.Run("cliff")])
    for _ in range(20):
        give(workspace, "drive", 0)
    give(workspace, "go_to", 0)
    give(workspace, "apply", {"alpha": 0.25})
    assert [live.run.steps for live in workspace.runs.values()] == [0, 20]
    assert titles(workspace) == ["SARSA, α 0.25", "SARSA, α 0.5, as it was"]


def test_removed_runs_come_back_in_turn(workspace):
    for steps in (1, 2, 3, 4):
        give(workspace, "stage", [tdgui.Run("cliff").train(steps=steps)])
    for _ in range(3):
        give(workspace, "remove", workspace.current.number)
    assert [give(workspace, "undo_remove").steps for _ in range(3)] == [2, 3, 4]


@pytest.mark.parametrize("fate", [Path.unlink, lambda path: tdgui.Run().save(path)], ids=["deleted", "replaced"])
def test_a_run_whose_file_is_gone_counts_as_unsaved(workspace, fate):
    autosave, run = Autosave(claim=lambda: None), tdgui.train("cliff", episodes=5)
    give(workspace, "stage", [run])
    run.save("a.tdrun")
    autosave.saved_by_user(workspace.current, "a.tdrun")
    autosave.tick(workspace.runs, at_once=True)
    assert not autosave.path(1).exists()
    fate(Path("a.tdrun"))
    autosave.tick(workspace.runs, at_once=True)
    autosave.close(release=lambda: None)
    assert same_bits(tdgui.load(autosave.path(1)), run)


@pytest.mark.parametrize("steps", [0, 9], ids=["untrained", "mid-run"])
def test_side_by_side_a_change_goes_to_all_unless_one_is_singled_out(workspace, steps):
    runs = [tdgui.Run("cliff", algorithm=name).train(steps=steps) for name in ("sarsa", "q-learning")]
    give(workspace, "stage", runs)
    give(workspace, "apply", {"epsilon": 0.01})
    assert [live.run.settings.epsilon for live in workspace.on_stage] == [0.01, 0.01]
    assert titles(workspace) == ["SARSA", "Q-learning"]
    give(workspace, "select", workspace.on_stage[1].number)
    assert give(workspace, "apply", {"epsilon": 0.3}, True).steps == steps
    assert titles(workspace) == ["SARSA, ε 0.01", "Q-learning, ε 0.3"] and workspace.current is workspace.on_stage[1]


def test_a_change_that_one_run_cannot_take_changes_none(workspace):
    give(workspace, "stage", [tdgui.Run("cliff", algorithm=name) for name in ("sarsa", "monte-carlo")])
    with pytest.raises(tdgui.InputError, match="for Monte Carlo"):
        give(workspace, "apply", {"lambda": 0.5})
    assert titles(workspace) == ["SARSA", "Monte Carlo"]


def test_a_name_goes_when_it_is_no_longer_true(workspace):
    runs = [tdgui.Run("dyna-maze", algorithm="q-learning", planning_steps=steps) for steps in (5, 50)]
    give(workspace, "stage", runs, ["A little planning", "Much planning"])
    give(workspace, "apply", {"gamma": 0.9})
    assert titles(workspace) == ["A little planning", "Much planning"]
    give(workspace, "apply", {"planning_steps": 99}, True)
    assert titles(workspace) == ["Dyna-Q, planning steps 99", "Much planning"]


def test_a_title_says_whether_an_option_is_on_or_off(workspace):
    give(workspace, "stage", [tdgui.Run(env="FrozenLake-v1", env_options={"is_slippery": on}) for on in (True, False)])
    assert [title.rpartition(", ")[2] for title in titles(workspace)] == ["slippery on", "slippery off"]


def test_the_error_curve_is_saved_with_a_run(workspace):
    give(workspace, "stage", [tdgui.Run("cliff")])
    errors = give(workspace, "play").errors
    workspace.current.run.save("a.tdrun")
    assert len(errors) > 100 and tdgui.load("a.tdrun").timeline.record.errors == errors


@pytest.mark.parametrize("source", ["python", ROOT / "tests" / "fixtures" / "0.1.0" / "runs" / "changed-map.tdrun"])
def test_the_error_curve_is_measured_for_a_run_that_has_none(workspace, source):
    run = tdgui.train("cliff") if source == "python" else tdgui.load(source)
    steps = run.steps
    frame = give(workspace, "stage", [run])
    assert len(frame.errors) >= 20 and frame.steps == steps
    for episode in (2, max(frame.errors) - max(frame.errors) % 20):
        run.go_to(episode=episode)
        assert frame.errors[episode] == pytest.approx(run.truth().rms_error(run.q))


def test_no_curve_is_made_up_for_a_run_that_does_not_replay(workspace):
    run = tdgui.train("cliff", episodes=50)
    run.timeline.log["length"][-1] += 1
    give(workspace, "stage", [run])
    workspace.current.solver.truth(wait=True)
    frame = give(workspace, "pause")
    assert not frame.errors and not frame.tests and "cannot be replayed" in frame.unsolved


def test_a_small_task_does_not_wait_for_the_solving_of_large_ones(workspace):
    may_finish = threading.Event()
    slow_solves = [workspace._threads.submit(may_finish.wait, 30) for _ in range(2)]
    give(workspace, "stage", [tdgui.Run("cliff")])
    frame = give(workspace, "run_to", 3)
    assert frame.errors and not any(each.done() for each in slow_solves)
    may_finish.set()


def test_a_run_that_is_replaced_is_freed_without_the_garbage_collector(workspace):
    give(workspace, "stage", [tdgui.Run("cliff")])
    workspace.current.solver.truth(wait=True)
    replaced = weakref.ref(workspace.current)
    gc.disable()
    try:
        give(workspace, "apply", {"seed": 1})
        assert replaced() is None
    finally:
        gc.enable()


def test_a_frame_has_the_rates_that_the_last_step_used(workspace):
    visits = {"kind": "visits"}
    assert give(workspace, "stage", [tdgui.Run("cliff", alpha=visits, epsilon=visits)]).alpha is None
    give(workspace, "run_to", 3)
    for _ in range(5):
        frame = give(workspace, "step")
        counts = frame.visits[frame.step.state]
        assert frame.alpha == pytest.approx(1 / counts[frame.step.action])
        assert frame.exploration == pytest.approx(1 / counts.sum()) == 4 * frame.step.probabilities.min()


class Ladder(gymnasium.Env):
    """Its table says that no rung pays. The top one does, and only a steady climb gets there."""

    observation_space, action_space = Discrete(41), Discrete(2)
    initial_state_distrib = np.eye(41)[0]

    def __init__(self):
        self.P = {s: {0: [(1.0, 0, 0.0, True)], 1: [(1.0, min(s + 1, 40), 0.0, s >= 39)]} for s in range(41)}

    def reset(self, seed=None, options=None):
        self.s = 0
        return 0, {}

    def step(self, action):
        _, self.s, _, terminated = self.P[self.s][action][0]
        return self.s, float(self.s == 40), terminated, False, {}


def test_nothing_is_called_exact_once_the_model_is_ruled_out(workspace):
    give(workspace, "stage", [tdgui.Run(env=Ladder(), episodes=10)])
    before = give(workspace, "play")
    assert before.errors and all(test.exact for test in before.tests.values())
    for _ in range(41):
        after = give(workspace, "drive", 1)
    assert not after.errors and after.truth is None and not any(test.exact for test in after.tests.values())
