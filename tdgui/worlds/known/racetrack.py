"""Offers tasks/racetrack.py under an id."""

from tdgui.worlds.functional.description import described
from tdgui.worlds.functional.env import FunctionEnv
from tdgui.worlds.functional.reading import shipped


class RacetrackEnv(FunctionEnv):
    shipped = shipped("racetrack")


TASK = described(
    RacetrackEnv.shipped, name="Racetrack", ids={"tdgui/Racetrack-v0": "Race round a right turn, as in Exercise 5.12"}
)
