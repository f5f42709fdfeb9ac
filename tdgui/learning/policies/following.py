"""From a run's `policy` and `behaviour` to what its loop needs in order to follow them."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.state import BEHAVIOUR_FAILED, NOT_COVERED, TARGET_FAILED
from tdgui.learning.policies.asked_policy import AskedPolicy
from tdgui.learning.policies.off_policy import FIXED, Policies, not_covered
from tdgui.settings import Settings
from tdgui.worlds.world import World

POLICY_FAULTS = {BEHAVIOUR_FAILED, TARGET_FAILED, NOT_COVERED}


@dataclass
class Following:
    world: World
    policies: Policies
    acting: Array | None = None  # the table that actions are chosen by, if it is not Q
    target: Array | None = None  # the probabilities of a fixed target that does not act
    asked_behaviour: AskedPolicy | None = None
    asked_target: AskedPolicy | None = None

    @classmethod
    def of(cls, world: World, settings: Settings, policy: Array | None, behaviour: Array | None) -> "Following":
        asked = AskedPolicy.of(settings.policy, "policy", world)
        if behaviour is not None:
            asked_behaviour = AskedPolicy.of(settings.behaviour, "behaviour", world)
            policies = Policies(
                FIXED, settings.exploration if policy is None else FIXED, bool(asked_behaviour), bool(asked)
            )
            target = None if policy is None else world.chances(policy)
            return cls(world, policies, world.chances(behaviour), target, asked_behaviour, asked)
        if policy is None:
            return cls(world, Policies(settings.exploration))
        by_chances = asked or (settings.policy is not None and world.holds_chances(policy))
        return cls(world, Policies(FIXED if by_chances else "epsilon-greedy", "", bool(asked)), policy, None, asked)

    def set_up(self, arrays: Arrays, plans: Array) -> Arrays:
        plans["acts_by_table"] = self.acting is not None
        plans["off_policy"] = bool(self.policies.target)
        for role, asked in (("behaviour", self.asked_behaviour), ("target", self.asked_target)):
            if asked:
                plans[role] = asked.call
        return arrays._replace(
            acting=arrays.q if self.acting is None else self.acting[None],
            target=np.zeros(0) if self.target is None else self.target.ravel(),
            answers=np.zeros(len(self.world.buckets.dimensions) + self.world.shape[1]),
        )

    def fail(self, statuses: list[int], arrays: Arrays) -> NoReturn:
        """Raises what stopped the loop."""
        status = min(POLICY_FAULTS.intersection(statuses))
        now = arrays.cursors[statuses.index(status)]
        if status == NOT_COVERED:
            raise not_covered(self.world, int(now.state), int(now.action))
        asked = self.asked_target if status == TARGET_FAILED else self.asked_behaviour
        assert asked
        asked.fail(arrays.answers[: len(self.world.buckets.dimensions)])
