"""A policy that is a user's function of the observation. It gives an action, or a probability for each action.

On a continuous task the loop asks it at every step, since one bucket holds many observations.
"""

import math
from typing import Any, NoReturn

import numpy as np

from tdgui.compiled.jit import Array, inline
from tdgui.compiled.structs import Pointer
from tdgui.features.encoding import call_with_observation
from tdgui.features.functions import ObservationFunction, function_of
from tdgui.settings.functions import OwnFunction
from tdgui.worlds.spaces import observation_from
from tdgui.worlds.world import World

ROUNDING = 0.011  # by which probabilities may miss a sum of 1, as 0.33, 0.33, 0.33 do


@inline
def read_answer(answer: Any, first: int, length: int, chances: Any) -> bool:
    """Fills in the chances from `answer[first : first + length]`. Returns whether that was a policy's answer."""
    total = 0.0
    for action in range(len(chances)):
        if length == len(chances) and length > 1:
            chances[action] = answer[first + action]
        else:
            chances[action] = 1.0 if length == 1 and answer[first] == action else 0.0
        total += chances[action] if chances[action] >= 0 else math.inf
    return abs(total - 1) <= ROUNDING


@inline
def ask(call: Any, observation: Any, scratch: Pointer, chances: Any) -> bool:
    first = call_with_observation(call.address, observation, scratch)
    return read_answer(scratch, first, call.length, chances)


def chances_from(function: ObservationFunction, world: World, values: Any) -> Array:
    """For the observation that has these values."""
    answer = function.numbers(world.space, values)
    chances = np.zeros(world.shape[1])
    if not read_answer(answer, 0, len(answer), chances):
        shown = ", ".join(f"{number:g}" for number in answer[:10])
        way = f"an action from 0 to {len(chances) - 1}, or {len(chances)} probabilities that sum to 1"
        cause = f"it returned {shown}, where it should return {way}"
        raise function.error(function.fault(cause), observation_from(world.space, values))
    return np.asarray(chances / chances.sum())


class AskedPolicy:
    """The function, ready for the loop to call."""

    def __init__(self, function: ObservationFunction, world: World) -> None:
        self.function = function
        self.world = world
        centre = world.buckets.centres(np.array([0]))[0]
        self.length = len(function.numbers(world.space, centre))
        self._address = function.address(world.space, len(centre), self.length)

    @classmethod
    def of(cls, given: Any, setting: str, world: World) -> "AskedPolicy | None":
        """None where a table says it all."""
        if not (isinstance(given, OwnFunction) and world.buckets.continuous):
            return None
        return cls(function_of(given, setting), world)

    @property
    def call(self) -> tuple[int, int]:
        """As the loop's plan holds it."""
        return self._address, self.length

    def fail(self, values: Any) -> NoReturn:
        """Raises the error for an observation at which the loop got no usable answer."""
        function = self.function
        chances_from(function, self.world, values)
        function.numbers(self.world.space, values, self.length)
        cause = "it was interrupted, or it does not always give the same answer"
        raise function.error(function.fault(cause), observation_from(self.world.space, values))
