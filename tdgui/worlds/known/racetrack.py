"""Offers tasks/racetrack.py under an id."""

from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import GRIDS, Listing
from tdgui.worlds.task import Transition
from tdgui.worlds.world import World


class RacetrackEnv(FunctionEnv):
    shipped = shipped("racetrack")


def detour(world: World, step: Transition) -> str:
    x, y, right, up = world.buckets.coordinates(step.state)
    next_x, next_y, next_right, next_up = world.buckets.coordinates(step.next_state)
    if next_y == next_right == next_up == 0:  # at rest on the starting line
        has_moved = (next_x, next_y) != (x, y)
        return "The car left the track, and is back on the starting line." if has_moved else ""

    more_right = step.action // 3 - 1
    more_up = step.action % 3 - 1
    top_speed = world.buckets.counts[-1] - 1
    meant = [min(max(speed, 0), top_speed) for speed in (right + more_right, up + more_up)]
    if any(meant) and meant != [next_right, next_up]:  # an action that would stop the car never has an effect
        return "The wheels slipped: this time the action had no effect on the speed."
    return ""


TASK = describe_task(
    RacetrackEnv.shipped,
    name="Racetrack",
    ids={"tdgui/Racetrack-v0": Listing("Racetrack", "Race round a turn by changing the speeds (Exercise 5.12)", GRIDS)},
    detour=detour,
)
