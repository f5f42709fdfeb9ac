"""Offers tasks/easy21.py under an id."""

from tdgui.worlds.functional.description import described
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped


class Easy21Env(FunctionEnv):
    shipped = shipped("easy21")


TASK = described(
    Easy21Env.shipped,
    name="Easy21",
    ids={"tdgui/Easy21-v0": "Hit or stick, with red cards that count against you"},
    first_layer="policy",
)
