"""Offers tasks/puddle_world.py under an id."""

from tdgui.worlds.functional.description import described
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped


class PuddleWorldEnv(FunctionEnv):
    shipped = shipped("puddle_world")


TASK = described(
    PuddleWorldEnv.shipped,
    name="PuddleWorld",
    ids={"tdgui/PuddleWorld-v0": "Reach the far corner and keep out of the puddles"},
)
