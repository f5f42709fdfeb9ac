"""A lesson's file, and walking through it."""

import re
from pathlib import Path

import pytest
from support import give, same_bits

import tdgui
from tdgui.files.writing import write_toml
from tdgui.studies.sources import design
from tdgui.workspace.lesson import OpenLesson
from tdgui.workspace.quiz import find_question

HEAD = 'preset = "cliff"\nepisodes = 6\nruns = [{ name = "slow", alpha = 0.1 }, { name = "quick" }]\n'
STEPS = """
[[step]]
view = "visits"
[[step]]
at = { step = 7 }
run = "quick"
[[step]]
at = { episode = 2 }
view = "policy"
[[step]]
text = "Look around."
[[step]]
at = "end"
"""


@pytest.fixture
def walk(workspace):
    Path("lesson.toml").write_text(HEAD + STEPS)
    return OpenLesson(design("lesson.toml"), workspace)


def turn(workspace, move, place):
    move(workspace, place)
    give(workspace, "set_speed", 1)
    return [live.run for live in workspace.on_stage]


def test_each_step_shows_the_run_that_python_gives_at_its_moment(workspace, walk):
    slow, quick = turn(workspace, walk.forward_to, 1)
    assert workspace.current.run is quick and same_bits(slow, tdgui.Run("cliff", alpha=0.1).train(steps=7))
    turn(workspace, walk.forward_to, 2)
    assert same_bits(quick, tdgui.Run("cliff").train(episodes=2))
    assert [run.episodes for run in turn(workspace, walk.forward_to, 4)] == [6, 6]
    turn(workspace, walk.back_to, 1)
    assert (slow.steps, quick.steps) == (7, 7) and slow.last_step
    assert slow.timeline.end.episodes == 6 and len(workspace.runs) == 2
    assert walk.shown_at(1).view == "visits" and walk.shown_at(3).view == "policy"


def test_a_step_with_no_moment_keeps_the_readers_and_comes_back_to_it(workspace, walk):
    turn(workspace, walk.forward_to, 2)
    give(workspace, "step")
    steps = [live.run.steps for live in workspace.on_stage]
    assert [run.steps for run in turn(workspace, walk.forward_to, 3)] == steps
    turn(workspace, walk.forward_to, 4)
    assert [run.steps for run in turn(workspace, walk.back_to, 3)] == steps


def test_pressing_next_again_before_a_moment_is_reached(workspace, walk):
    walk.forward_to(workspace, 2)
    assert [run.episodes for run in turn(workspace, walk.forward_to, 3)] == [2, 2]
    turn(workspace, walk.forward_to, 4)
    assert [run.episodes for run in turn(workspace, walk.back_to, 3)] == [2, 2]


@pytest.mark.parametrize("work", [("apply", {"alpha": 0.9}), ("apply", {"gamma": 0.5}), ("drive", 1)])
def test_the_readers_work_stays_in_the_list_and_the_lesson_shows_its_own_run(workspace, walk, work):
    turn(workspace, walk.forward_to, 1)
    give(workspace, *work)
    theirs = workspace.current.run
    before = theirs.settings, theirs.timeline.end
    _, quick = turn(workspace, walk.back_to, 2)
    assert same_bits(quick, tdgui.Run("cliff").train(episodes=2)) and quick.name == "quick"
    assert theirs in [live.run for live in workspace.runs.values()] and (theirs.settings, theirs.timeline.end) == before


def test_back_to_a_step_with_no_moment_keeps_untrained_settings_too(workspace, walk):
    for place in (2, 3, 4):
        turn(workspace, walk.forward_to, place)
    give(workspace, "apply", {"gamma": 0.5})
    assert [run.settings.gamma for run in turn(workspace, walk.back_to, 3)] == [1, 1]
    assert [live.run.settings.gamma for live in workspace.runs.values()] == [1, 1, 0.5, 0.5]


def test_reset_leaves_nothing_to_keep(workspace, walk):
    turn(workspace, walk.forward_to, 1)
    give(workspace, "reset")
    assert [run.episodes for run in turn(workspace, walk.forward_to, 2)] == [2, 2] and len(workspace.runs) == 2


def test_a_run_that_was_removed_is_made_again(workspace, walk):
    give(workspace, "remove", workspace.current.number)
    assert [(run.name, run.steps) for run in turn(workspace, walk.forward_to, 1)] == [("slow", 7), ("quick", 7)]


def test_a_lesson_of_release_0_1_0_is_one_step_and_a_study_has_none(workspace):
    Path("old.toml").write_text('title = "Old"\ntext = "Play."\n' + HEAD)
    assert [step.text for step in OpenLesson(design("old.toml"), workspace).steps] == ["Play."]
    assert OpenLesson(design("cliff"), workspace).steps == []


def test_the_next_question_skips_steps_that_teach_nothing_and_leaves_the_budget_alone(workspace):
    run = tdgui.Run("frozenlake", episodes=1).train()
    workspace.stage([run])
    find_question(workspace)
    give(workspace, "set_speed", 1)
    assert run.last_step.reward == 1 and run.returns.sum() == 1 and run.settings.episodes == 1


def test_a_studys_own_file_keeps_the_steps(walk):
    write_toml("again.toml", walk.study.values())
    assert design("again.toml").options.step == walk.steps


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("[[step]]\n[[step]]\nveiw = 'q'", "step 2: veiw = 'q': there is no such setting. Did you mean 'view'?"),
        ("[[step]]\nat = 5", 'step 1: at = 5: give "start"'),
        ("[[step]]\nat = { episode = 1, step = 1 }", "step 1: at = "),
        ("[[step]]\nat = { episode = -1 }", "step 1: at.episode = -1"),
        ("[[step]]\nspeed = 0", "step 1: speed = 0: give the steps a second"),
        ("[[step]]\nrun = 'quik'", "step 1: run = 'quik': none of `runs` has this name. Did you mean 'quick'?"),
        ("[[step]]\n[[step]]\nview = 'polcy'", "step 2: view = 'polcy': there is no such view. Did you mean 'policy'?"),
        ("[[step]]\nplot = ['td', 'lenght']", "step 1: plot = 'lenght': there is no such plot. Did you mean 'length'?"),
        ("[[step]]\nalpha = 0.1", "settings go above the first [[step]]"),
        ("[[steps]]\ntext = 'a'", "[[step]]"),
        ("step = 100", "The budget in steps is called steps."),
    ],
)
def test_a_fault_is_named_with_its_step(workspace, lines, message):
    Path("bad.toml").write_text(HEAD + lines)
    with pytest.raises(tdgui.InputError, match=re.escape(message)):
        OpenLesson(design("bad.toml"), workspace)
    assert not workspace.runs
