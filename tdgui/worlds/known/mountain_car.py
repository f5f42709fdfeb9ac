"""Gymnasium's MountainCar."""

from tdgui.settings.model import option
from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import CONTINUOUS, Listing
from tdgui.worlds.options import Options


class MountainCarOptions(Options):
    goal_velocity: float = option(0.0, "Goal speed", "The least speed that counts at the flag.")


TASK = describe_task(
    shipped("mountain_car"),
    name="MountainCar",
    ids={"MountainCar-v0": Listing("MountainCar", "Rock a weak car up a hill", CONTINUOUS)},
    options=MountainCarOptions,
    option_attributes=("goal_velocity",),
    picture=rendered_in_pose,
)
