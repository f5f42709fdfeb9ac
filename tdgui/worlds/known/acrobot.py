"""Gymnasium's Acrobot."""

from tdgui.worlds import acrobot
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.options import Options
from tdgui.worlds.task import LEFT, RIGHT, Task

TASK = Task(
    "Acrobot",
    ids={"Acrobot-v1": "Swing a two-link arm above a line"},
    actions=("torque back", "no torque", "torque forward"),
    dimensions=(
        Dimension("cos upper", 3, -1, 1),
        Dimension("sin upper", 3, -1, 1),
        Dimension("cos lower", 3, -1, 1),
        Dimension("sin lower", 3, -1, 1),
        Dimension("upper speed", 8, -5, 5),
        Dimension("lower speed", 8, -10, 10),
    ),
    options=Options,
    physics=acrobot,
    picture=rendered_in_pose,
    arrows=(LEFT, None, RIGHT),
    glyphs=("·", "·", "·"),
)
