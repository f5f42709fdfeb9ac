"""Gymnasium's CartPole."""

import math

from tdgui.settings.model import option
from tdgui.worlds import cartpole
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.options import Options
from tdgui.worlds.task import LEFT, RIGHT, Task


class CartPoleOptions(Options):
    sutton_barto_reward: bool = option(False, "Book reward", "0 a step and −1 for a fall, not 1 a step.")


TASK = Task(
    "CartPole",
    ids={"CartPole-v1": "Balance a pole on a cart for 500 steps"},
    actions=("push left", "push right"),
    dimensions=(
        Dimension("position", 3, -2.4, 2.4),
        Dimension("velocity", 3, -1.5, 1.5),
        Dimension("angle", 8, -0.21, 0.21),
        Dimension("angular velocity", 12, -1.5, 1.5),
    ),
    # The speeds have no bounds, so people choose their own.
    usual_limits=((2.4, 4, 0.2095, 4), (4.8, 4, 0.418, 4), (2.4, 3, 0.5, 2), (4.8, 0.5, 0.418, math.radians(50))),
    options=CartPoleOptions,
    physics=cartpole,
    physics_options=("_sutton_barto_reward",),
    picture=rendered_in_pose,
    arrows=(LEFT, RIGHT),
)
