"""Offers tasks/puddle_world.py under an id."""

from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import CONTINUOUS, Listing


class PuddleWorldEnv(FunctionEnv):
    shipped = shipped("puddle_world")


TASK = describe_task(
    PuddleWorldEnv.shipped,
    name="PuddleWorld",
    ids={"tdgui/PuddleWorld-v0": Listing("Puddle world", "Reach the far corner and avoid the puddles", CONTINUOUS)},
)
