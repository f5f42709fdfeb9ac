"""Gymnasium's Taxi."""

from typing import ClassVar

import numpy as np

from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.camera import rendered_in_state
from tdgui.worlds.options import Options
from tdgui.worlds.task import DOWN, LEFT, RIGHT, UP, Scenery, Task

DEPOTS = ("red", "green", "yellow", "blue")
STREETS = ("r...g", ".....", ".....", ".....", "y..b.")
FENCES = ((0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2))


class TaxiOptions(Options):
    needs: ClassVar = {"rainy_probability": "is_rainy", "fickle_probability": "fickle_passenger"}

    is_rainy: bool = option(False, "Rainy", "A move may drift to either side.")
    rainy_probability: float = option(0.8, "Grip in rain", "The chance of not drifting.", ge=0, le=1)
    fickle_passenger: bool = option(False, "Fickle", "The passenger may change destination once aboard.")
    fickle_probability: float = option(0.3, "Fickleness", "The chance of that change.", ge=0, le=1)


TASK = Task(
    "Taxi",
    ids={"Taxi-v4": "Fetch a passenger and drive them to their stop"},
    actions=("south", "north", "east", "west", "pick up", "drop off"),
    dimensions=(
        Dimension("row", 5),
        Dimension("column", 5),
        Dimension("passenger", 5, labels=(*DEPOTS, "aboard")),
        Dimension("destination", 4, labels=DEPOTS),
    ),
    options=TaxiOptions,
    masks="optional",
    picture=rendered_in_state,
    arrows=(DOWN, UP, RIGHT, LEFT, None, None),
    glyphs=(" ", " ", " ", " ", "P", "D"),
    axes=(1, 0),
    scenery=Scenery(np.array([list(street) for street in STREETS]), FENCES),
)
