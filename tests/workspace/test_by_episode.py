import pytest
from support import give, same_bits

import tdgui


@pytest.fixture
def two(workspace):
    give(workspace, "stage", [tdgui.Run("cliff", algorithm=name) for name in ("sarsa", "q-learning")])
    workspace.set_by_episode(True)
    return [live.run for live in workspace.on_stage]


def test_runs_that_go_by_episode_wait_for_each_other(workspace, two):
    workspace.play()
    while min(run.episodes for run in two) < 3:
        workspace.goal.pace.steps = 20
        workspace.work()
        assert abs(two[0].episodes - two[1].episodes) <= 1
    assert two[0].episodes == two[1].episodes == 3 and two[0].steps != two[1].steps


def test_waiting_changes_nothing_that_they_learn(workspace, two):
    give(workspace, "play")
    assert all(same_bits(run, tdgui.train("cliff", algorithm=run.settings.algorithm)) for run in two)


def test_the_episode_button_brings_a_run_that_is_behind_up_to_the_other(workspace, two):
    two[0].train(episodes=4)
    give(workspace, "finish_episode")
    assert [run.episodes for run in two] == [4, 4]
    give(workspace, "finish_episode")
    assert [run.episodes for run in two] == [5, 5]
