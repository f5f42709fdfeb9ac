"""Checking the action and the outcome that a user chooses for a step."""

import numpy as np

from tdgui.compiled.jit import Record
from tdgui.errors import InputError, bad_setting, suggest, whole_number
from tdgui.worlds.outcomes import WantedOutcome, outcome_for, state_name
from tdgui.worlds.world import ChosenOutcome, World

OUTCOME_SEEDS = 2**31  # an outcome's seed is below this
MOST_TRIES = 5000  # seeds that are tried, to make an environment give the chosen outcome
MOST_TRIED_STEPS = 500_000  # each try may have to replay the episode


def column_of(world: World, action: int | str) -> int:
    """The table's column for an action that is given by its number or its name."""
    names = world.action_names
    if not isinstance(action, str):
        return whole_number("action", action, len(names) - 1)
    if action not in names:
        raise bad_setting("action", action, f"this task has no such action. {suggest(action, names)}")
    return names.index(action)


def check_allowed(world: World, state: int, action: int | str) -> None:
    if world.allowed is None or world.allowed[state, column_of(world, action)]:
        return
    offered = ", ".join(world.action_names[column] for column in np.flatnonzero(world.allowed[state]))
    reason = f"the action mask rules it out in state {state_name(world, state)}. Choose from {offered}."
    raise bad_setting("action", action, reason)


def chosen_outcome(world: World, now: Record, action: int, wanted: WantedOutcome) -> ChosenOutcome:
    """`now` is the cursor before the step. A noisy reward that the user leaves open is drawn here."""
    possible = outcome_for(world, int(now.state), action, wanted)
    rng = np.random.default_rng([int(now.key), int(now.steps)])
    reward = possible.reward
    if possible.noise:
        reward = rng.normal(reward, possible.noise) if wanted.reward is None else wanted.reward
    tries = min(MOST_TRIES, MOST_TRIED_STEPS // (int(now.t) + 1) + 1)
    for _ in range(tries):
        outcome = ChosenOutcome(
            possible.next_state, float(reward), possible.terminated, int(rng.integers(OUTCOME_SEEDS))
        )
        if world.can_follow(now, action, outcome):
            return outcome
    raise InputError(
        f"{wanted}: the environment did not give this outcome, of probability {possible.chance:.3g}, "
        f"in {tries:,} tries. As a CSV file or a P dict, the task can be given any outcome.",
        "next_state",
    )
