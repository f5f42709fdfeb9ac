"""Gymnasium's MountainCar."""

from tdgui.settings.model import option
from tdgui.worlds import mountaincar
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.options import Options
from tdgui.worlds.task import LEFT, RIGHT, Task


class MountainCarOptions(Options):
    goal_velocity: float = option(0.0, "Goal speed", "The least speed that counts at the flag.")


TASK = Task(
    "MountainCar",
    ids={"MountainCar-v0": "Rock a weak car up a hill"},
    actions=("push left", "coast", "push right"),
    dimensions=(Dimension("position", 20, -1.2, 0.6), Dimension("velocity", 20, -0.07, 0.07)),
    options=MountainCarOptions,
    physics=mountaincar,
    physics_options=("goal_velocity",),
    picture=rendered_in_pose,
    arrows=(LEFT, None, RIGHT),
    glyphs=("·", "·", "·"),
)
