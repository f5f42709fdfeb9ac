"""Gymnasium's Taxi."""

from typing import ClassVar

import numpy as np

from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.camera import rendered_in_state
from tdgui.worlds.listing import GRIDS, Listing
from tdgui.worlds.options import Options
from tdgui.worlds.task import DOWN, LEFT, RIGHT, UP, Direction, Scenery, Task, Transition
from tdgui.worlds.world import World

DEPOTS = ("red", "green", "yellow", "blue")
STREETS = ("r...g", ".....", ".....", ".....", "y..b.")  # each depot is marked by its initial
COMPASS = {DOWN: "south", UP: "north", RIGHT: "east", LEFT: "west"}  # in the order of their actions
FENCES = ((0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2))  # the (row, column) of each cell with one on its right


class TaxiOptions(Options):
    needs: ClassVar = {"rainy_probability": "is_rainy", "fickle_probability": "fickle_passenger"}

    is_rainy: bool = option(False, "Rainy", "A move may drift to either side.")
    rainy_probability: float = option(0.8, "Success rate", "The chance that a move does not drift.", ge=0, le=1)
    fickle_passenger: bool = option(False, "Fickle rider", "The passenger may change destination once aboard.")
    fickle_probability: float = option(0.3, "Change chance", "The chance of that change.", ge=0, le=1)


def detour(world: World, step: Transition) -> str:
    if world.buckets.shown != world.task.dimensions or step.action >= len(COMPASS):
        return ""
    row, column, _, destination = world.buckets.coordinates(step.state)
    next_row, next_column, _, next_destination = world.buckets.coordinates(step.next_state)
    meant = list(COMPASS)[step.action]
    went = next_row - row, next_column - column
    slipped = f"The taxi slipped in the rain: it chose {COMPASS[meant]}, but slid"

    sentences = []
    if went != meant and went in COMPASS:
        sentences.append(f"{slipped} {COMPASS[went]}.")
    elif went != meant and _is_open(row, column, meant):
        sentences.append(f"{slipped} to a side where the way is blocked.")
    if next_destination != destination:
        sentences.append(f"The passenger now wants to go to {DEPOTS[next_destination]}.")
    return " ".join(sentences)


def _is_open(row: int, column: int, direction: Direction) -> bool:
    down, right = direction
    is_in_town = 0 <= row + down < len(STREETS) and 0 <= column + right < len(STREETS[0])
    is_fenced = right != 0 and (row, min(column, column + right)) in FENCES
    return is_in_town and not is_fenced


TASK = Task(
    "Taxi",
    ids={"Taxi-v4": Listing("Taxi", "Fetch a passenger and drive to their stop", GRIDS)},
    actions=(*COMPASS.values(), "pick up", "drop off"),
    dimensions=(
        Dimension("row", 5),
        Dimension("column", 5),
        Dimension("passenger", 5, labels=(*DEPOTS, "aboard")),
        Dimension("destination", 4, labels=DEPOTS),
    ),
    options=TaxiOptions,
    masks="optional",
    detour=detour,
    picture=rendered_in_state,
    arrows=(*COMPASS, None, None),
    glyphs=(" ", " ", " ", " ", "P", "D"),
    axes=(1, 0),
    scenery=Scenery(np.array([list(street) for street in STREETS]), FENCES),
)
