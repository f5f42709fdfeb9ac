"""A step that does not go the way of its action says why."""

from functools import partial

import gymnasium
import pytest

import tdgui
from tdgui.run.explanation import as_text
from tdgui.worlds.task import Transition


def said(world, state, action, next_state, reward=0.0):
    return world.task.detour(world, Transition(state, world.action_names.index(action), reward, next_state))


def grid(text):
    return tdgui.Run(env="tdgui/Grid-v0", env_options={"map": text}).world


@pytest.mark.parametrize("env", ["FrozenLake-v1", "CliffWalkingSlippery-v1"])
def test_every_outcome_is_a_slip_unless_it_is_the_one_on_dry_ground(env):
    world = tdgui.Run(env=env).world
    slippery = gymnasium.make(env).unwrapped.P
    dry = gymnasium.make(env, is_slippery=False).unwrapped.P
    for state in range(len(dry)):
        for action, name in enumerate(world.action_names):
            for _, next_state, reward, _ in slippery[state][action] if world.board.cells.flat[state] in "S." else []:
                has_slipped = (next_state, reward) != dry[state][action][0][1:3]
                text = said(world, state, name, next_state, reward)
                assert ("slipped" in text, "fell" in text) == (has_slipped, reward == -100)


def test_a_run_says_which_way_the_ice_slipped():
    run = tdgui.Run("frozenlake")
    explained = partial(as_text, settings=run.settings, world=run.world)
    assert "The ice slipped: the agent chose right, but slid down." in explained(run.step("right", next_state=4))
    assert "slip" not in explained(run.step("down", next_state=8))
    assert "slid left, where the way is blocked" in explained(run.step("down", next_state=8))


def test_wind_gusts_jumps_and_a_kings_slip():
    windy = grid("wind = 0 1 0\ngusts = 0.5\n...\n...\nS.G")
    assert said(windy, 6, "right", 7) == ""
    assert said(windy, 7, "left", 3) == "The wind pushed the agent up by 1."
    assert said(windy, 7, "left", 0) == "The wind pushed the agent up by 2, not the usual 1."
    assert said(windy, 7, "left", 6) == "The wind dropped for this step."
    assert said(windy, 1, "left", 0) == ""  # the edge stops the wind
    assert "chose up, but slid up-right." in said(grid("slip = 0.2\nmoves = 9\n..G\n.S."), 4, "up", 2, 1.0)
    assert "jump" in said(tdgui.Run(env="tdgui/Gridworld5x5-v0").world, 1, "left", 21, 10.0)


def test_the_taxi_slips_only_in_the_rain():
    world = tdgui.Run(env="Taxi-v4").world
    rainy = gymnasium.make("Taxi-v4", is_rainy=True).unwrapped.P
    dry = gymnasium.make("Taxi-v4").unwrapped.P
    for state in range(1, 500, 20):  # one for each cell
        for action, name in enumerate(world.action_names):
            for _, next_state, reward, _ in rainy[state][action]:
                has_slipped = next_state != dry[state][action][0][1]
                assert ("slipped" in said(world, state, name, next_state, reward)) == has_slipped


def test_the_racing_car_says_when_its_action_fails_and_when_it_crashes():
    world = tdgui.Run("racetrack").world
    row = world.buckets.row
    moving = row((4, 5, 0, 1))
    assert said(world, moving, "x+0 y+1", row((4, 7, 0, 2))) == ""
    assert said(world, moving, "x+0 y-1", row((4, 6, 0, 1))) == ""  # it may not stop
    assert "no effect" in said(world, moving, "x+0 y+1", row((4, 6, 0, 1)))
    assert "left the track" in said(world, row((8, 5, 1, 1)), "x+0 y+0", row((3, 0, 0, 0)))
