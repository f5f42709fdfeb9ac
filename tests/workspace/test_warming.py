import gymnasium
import pytest

import tdgui
from tdgui.workspace.warming import Warmer


@pytest.fixture(autouse=True)
def nothing_warmed(monkeypatch, tmp_path):
    monkeypatch.setattr("tdgui.compiled.cache.FOLDER", tmp_path)
    monkeypatch.setattr("tdgui.workspace.warming.NICENESS", 0)  # or it would wait for all the other tests
    monkeypatch.setattr("tdgui.workspace.warming.USUAL_ALGORITHMS", ("sarsa", "no-such-algorithm"))
    monkeypatch.setattr("tdgui.workspace.warming.LINEAR_ALGORITHMS", ("sarsa",))


def started_for(**settings):
    warmer = Warmer()
    warmer.follow(tdgui.Run(**settings))
    return warmer


def test_a_kind_of_task_is_warmed_until_that_is_done_once():
    interrupted = started_for()
    interrupted.close()
    assert interrupted.process.returncode != 0
    assert started_for().process.wait() == 0
    assert started_for(alpha=0.3, algorithm="double-q").process is None


def test_the_task_on_show_goes_first():
    warmer = started_for(env="Taxi-v4")
    earlier = warmer.process
    warmer.follow(tdgui.Run(env="CartPole-v1"))
    assert earlier.returncode and warmer.process is not earlier
    warmer.close()


def test_a_users_environment_is_not_opened_in_the_background():
    assert started_for(env=gymnasium.make("FrozenLake-v1")).process is None
