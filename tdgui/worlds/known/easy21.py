"""Offers tasks/easy21.py under an id."""

from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import GAMES, Listing


class Easy21Env(FunctionEnv):
    shipped = shipped("easy21")


TASK = describe_task(
    Easy21Env.shipped,
    name="Easy21",
    ids={"tdgui/Easy21-v0": Listing("Easy21", "Hit or stick, where red cards subtract", GAMES)},
    first_layer="policy",
)
