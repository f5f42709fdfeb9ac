"""The expected update that goes with a sampled one.

The algorithm's own function is tried on every outcome that the step could have had, so this holds for any function.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning.algorithm import OPTIMAL
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import first_update, names_behind
from tdgui.learning.explaining.witness import Witness
from tdgui.learning.loop.agent import NEXT_TARGET_ROW
from tdgui.learning.loop.state import NONE
from tdgui.learning.structures.linear import seen
from tdgui.learning.structures.row import Row
from tdgui.worlds.model import Outcomes
from tdgui.worlds.outcomes import possible_outcomes
from tdgui.worlds.world import World

MOST_TRIALS = 150  # of the function, each a fraction of a millisecond
MOST_OUTCOMES = 2000


class Expected(NamedTuple):
    """Σ p × target, over the outcomes of the step's S and A; for V, over those of all the policy's actions."""

    outcomes: Outcomes
    targets: Array
    ahead: Array | None  # the x of each target, where they are all r + γ x
    gamma: float
    stand_in: str  # "" if the targets are the function's own; else the x of the one-step rule that stands in
    actions: Array | None = None  # each outcome's, if they are of several. Its chance then includes the action's.


def expected_update(step: Step, policy: Array | None = None) -> Expected | None:
    """None where the step kept no copy of what it found, or no rule can be said to go with the function.

    `policy` is the table of the one whose V is being learned.
    """
    if step.paused is None:
        return None
    world = step.paused.program.world.at(int(step.paused.arrays.cursors["steps"][0]))
    if world.model is None:
        return None
    chances = (np.arange(world.shape[1]) == step.action).astype(float)
    follows_it = True
    if step.paused.program.algorithm.predicts:
        chances = step.probabilities if policy is None else world.chances(policy)[step.state]
        follows_it = np.allclose(chances, step.probabilities)
    taken = np.flatnonzero(chances).tolist()
    parts = [outcomes_of(world, step.state, action) for action in taken]
    actions = np.repeat(taken, [len(part.chance) for part in parts])
    outcomes = Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
    outcomes = outcomes._replace(chance=outcomes.chance * chances[actions])
    if len(outcomes.chance) > MOST_OUTCOMES:
        return None
    with np.errstate(all="ignore"):
        expected = (_own(step, outcomes, actions) if follows_it else None) or _one_step(step, outcomes, actions)
    return expected._replace(actions=actions) if expected and len(taken) > 1 else expected


def outcomes_of(world: World, state: int, action: int) -> Outcomes:
    """With those that differ in nothing as one, as in p(s′, r | s, a)."""
    return Outcomes(*map(np.array, zip(*possible_outcomes(world, state, action), strict=True)))


def _own(step: Step, outcomes: Outcomes, actions: Array) -> Expected | None:
    """The function's own targets, averaged over A′ where it samples one. None unless they come from this step alone."""
    assert step.paused
    program = step.paused.program
    algorithm = program.algorithm
    samples_action = algorithm.asks("next_action")
    trials = len(outcomes.chance) * (len(step.values) if samples_action else 1)
    can_be_tried = not program.why_in_python and trials <= MOST_TRIALS
    unknown_chances = algorithm.declared.chooses and (samples_action or algorithm.asks("next_policy"))
    unknown_chances |= samples_action and bool(program.policies.target)  # a step keeps only the target's for A′
    if not (can_be_tried and step.update) or unknown_chances or algorithm.asks("episode"):
        return None
    if "reward" not in names_behind(step.update):
        return None

    gamma = float(program.interpreter.plans[0]["gamma"])
    targets = np.zeros(len(outcomes.chance))
    discounts = gamma > 0
    for k, reward in enumerate(outcomes.reward.tolist()):
        ended = bool(outcomes.terminated[k])
        next_actions = {0: 1.0}
        if samples_action and not ended:
            chances = _witness(step, outcomes, actions, k).facts["next_probabilities"]
            next_actions = {action: chance for action, chance in enumerate(chances.tolist()) if chance}
        for next_action, chance in next_actions.items():
            if (trial := _try(step, _witness(step, outcomes, actions, k), next_action)) is None:
                return None
            target, seen = trial
            targets[k] += chance * target
            discounts &= any(math.isclose(target, reward + gamma * x, abs_tol=1e-12) for x in ([0] if ended else seen))
    return Expected(outcomes, targets, (targets - outcomes.reward) / gamma if discounts else None, gamma, "")


def _try(step: Step, witness: Witness, next_action: int) -> tuple[float, list[float]] | None:
    """The target of the same cell's update, and the numbers that the function met on its way there."""
    witness.agent.now.next_action = next_action
    next_policy = witness.agent.choice(NEXT_TARGET_ROW)[1]
    for action, chance in enumerate(witness.facts["next_probabilities"]):
        next_policy[action] = chance
    with witness:
        statements = witness.recording.statements
    update = first_update(statements, witness.alpha)
    if update is None or update.cell != witness.cell or not update.alpha:
        return None
    target = update.target
    if target is None:  # the one that would give this change
        features = witness.agent.features
        gain = 1.0 if features is None else features.share * features.squared_length(update.cell[0])
        target = update.before + (update.after - update.before) / (update.alpha * gain or math.inf)
    return target, [x for statement in statements for x in statement.values.values() if isinstance(x, float)]


def _one_step(step: Step, outcomes: Outcomes, actions: Array) -> Expected | None:
    """The Bellman backup of what the algorithm says that it learns."""
    assert step.paused
    program = step.paused.program
    algorithm = program.algorithm
    if algorithm.declared.differential:
        return None
    if algorithm.predicts:
        rule = "V(S′)"
    elif algorithm.declared.converges_to is None:
        return None
    else:
        rule = "max Q(S′,·)" if algorithm.declared.converges_to == OPTIMAL else "Σ π(a|S′) Q(S′,a)"

    def value_after(k: int) -> Any:
        witness = _witness(step, outcomes, actions, k)
        if algorithm.predicts:
            agent = witness.agent
            return Row(seen(agent.learned, agent.features, False, False), agent.next_state).contents()[0]
        values = witness.facts["next_values"]
        chances = witness.facts["next_probabilities"]
        return values.max() if algorithm.declared.converges_to == OPTIMAL else chances @ np.where(chances, values, 0)

    gamma = float(program.interpreter.plans[0]["gamma"])
    ahead = np.array([0.0 if ended else value_after(k) for k, ended in enumerate(outcomes.terminated)])
    return Expected(outcomes, outcomes.reward + gamma * ahead, ahead, gamma, rule)


def _witness(step: Step, outcomes: Outcomes, actions: Array, k: int) -> Witness:
    """The paused step, as if it had had outcome k."""
    assert step.paused
    program, arrays = step.paused
    cursors = arrays.cursors.copy()
    cursors["action"] = actions[k]
    cursors["next_state"] = outcomes.next[k]
    cursors["reward"] = outcomes.reward[k]
    cursors["terminated"] = outcomes.terminated[k]
    return Witness(program, arrays._replace(cursors=cursors), step.by_hand, NONE)
