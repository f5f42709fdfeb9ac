"""Values and greedy actions for one observation at a time, as a user's own loop asks for them.

NumPy takes about a microsecond for each call, so the usual path works on Python's numbers and lists.
"""

import random
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.features import encoding
from tdgui.features.encoding import Active
from tdgui.features.features import Features
from tdgui.features.functions import function_of
from tdgui.learning.learners import Learners
from tdgui.learning.policies.asked_policy import chances_from
from tdgui.run.edits import Edits
from tdgui.settings import limits
from tdgui.settings.functions import OwnFunction
from tdgui.worlds.python_envs.loading import OBJECT

RULED_OUT = float("-inf")


class Buffers(NamedTuple):
    """What the features' kernels need for one observation."""

    observations: Array
    scratch: Array
    active: Active
    sums: Array


class Player:
    """Answers `run.act` and `run.values`. It caches only what cannot change, and reads the table for every answer."""

    def __init__(self, learners: Learners, edits: Edits) -> None:
        self.learners = learners
        self.edits = edits
        self.buckets = learners.world.buckets
        # Plain tuples unpack faster than named ones.
        self._axes: list[Any] = [tuple(dimension.axis) for dimension in self.buckets.dimensions]
        self._ties = random.Random(learners.settings.seed)
        self._trains_on_users_object = learners.settings.env.endswith(OBJECT)
        policy = learners.settings.policy
        self._asked_policy = policy if isinstance(policy, OwnFunction) and self.buckets.continuous else None
        self._spare_buffers: list[Buffers] = []  # threads that ask at the same time each take their own

    def act(self, observation: Any) -> Any:
        learners = self.learners
        world = learners.world
        state, numbers = self._locate(observation)
        if self._asked_policy:
            values = chances_from(function_of(self._asked_policy, "policy"), world, numbers).tolist()
        elif learners.policy is not None:
            values = learners.policy[state].tolist()
        else:
            values = self._learned_values(state, numbers)
        if world.allowed is not None:
            for action, is_allowed in enumerate(world.allowed[state].tolist()):
                if not is_allowed:
                    values[action] = RULED_OUT
        best = max(values)
        greedy = [action for action, value in enumerate(values) if value == best]
        if self._trains_on_users_object:
            world.touched(moved=True)  # the user may be about to step the object that the run trains on
        return world.env_actions[self._ties.choice(greedy)]

    def values(self, observation: Any) -> Array:
        return np.array(self._learned_values(*self._locate(observation)))

    def _locate(self, observation: Any) -> tuple[int, list[float]]:
        """An observation's row and numbers, in one pass. An unusual one goes to `Buckets`, which words the errors."""
        buckets = self.buckets
        row = 0
        numbers = []
        try:
            for part, (count, scale, offset, is_whole) in zip(buckets.flatten(observation), self._axes, strict=True):
                if type(part) is np.ndarray:
                    break
                number = float(part)
                place = number * scale + offset
                if is_whole and not (0 <= place < count and number % 1 == 0):
                    break
                if place < 0:
                    bucket = 0
                elif place >= count:
                    bucket = count - 1
                else:
                    bucket = int(place)  # NaN raises ValueError
                row = row * count + bucket
                numbers.append(number)
            else:
                return row, numbers
        except (TypeError, ValueError, LookupError):
            pass
        return buckets.row(observation), buckets.values(observation)

    def _learned_values(self, state: int, numbers: list[float]) -> list[float]:
        """A state's values. If the user holds a copy of the table, their edits count, and an unusable one raises."""
        edits = self.edits
        if edits.copy is None:
            return self._values_in(self.learners.arrays.q, state, numbers)
        edits.check_if_just_lent()
        values = self._values_in(edits.copy[None], state, numbers)
        if sum(map(abs, values)) < limits.VALUE:
            return values
        edits.check()
        return self._values_in(edits.copy[None], state, numbers)

    def _values_in(self, stack: Array, state: int, numbers: list[float]) -> list[float]:
        """`stack` holds one table, or one set of weights."""
        features = self.learners.features
        if features is None:
            return stack[0, state].tolist()  # type: ignore[no-any-return]
        try:
            buffers = self._spare_buffers.pop()
        except IndexError:
            buffers = _buffers_for(features, len(numbers), stack.shape[2])
        observations, scratch, active, sums = buffers
        if listed := features.listed:
            row = slice(state, state + 1)
            active = Active(listed.counts[row], listed.indices[row], listed.values[row])
        else:
            observations[0] = numbers
            if encoding.encode_all(features.callable_encoding, observations, scratch, active) == 0:
                features.fail(observations[0])
        encoding.weighted_sums(active, stack, sums)
        values: list[float] = sums.tolist()[0][0]
        self._spare_buffers.append(buffers)
        return values


def _buffers_for(features: Features, dimensions: int, columns: int) -> Buffers:
    return Buffers(
        observations=np.zeros((1, dimensions)),
        scratch=np.zeros(dimensions + features.width),
        active=encoding.blank((1,), features.width),
        sums=np.zeros((1, 1, columns)),
    )
