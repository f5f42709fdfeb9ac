"""Gymnasium's Acrobot."""

from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import CONTINUOUS, Listing
from tdgui.worlds.options import Options

TASK = describe_task(
    shipped("acrobot"),
    name="Acrobot",
    ids={"Acrobot-v1": Listing("Acrobot", "Swing a two-link arm above a line", CONTINUOUS)},
    options=Options,
    picture=rendered_in_pose,
)
