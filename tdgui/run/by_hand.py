"""From what a user says of a step's outcome to what the record holds."""

import numpy as np

from tdgui.compiled.jit import Record
from tdgui.errors import InputError
from tdgui.worlds.outcomes import Wish, outcome_for
from tdgui.worlds.world import Outcome, World

MOST_TRIES = 5000
MOST_TRIED_STEPS = 500_000  # each try may have to replay the episode


def chosen_outcome(world: World, now: Record, action: int, wish: Wish) -> Outcome:
    """`now` is the cursor before the step. A noisy reward that the user leaves open is drawn here."""
    possible = outcome_for(world, int(now.state), action, wish)
    rng = np.random.default_rng([int(now.key), int(now.steps)])
    reward = possible.reward
    if possible.noise:
        reward = rng.normal(reward, possible.noise) if wish.reward is None else wish.reward
    tries = min(MOST_TRIES, MOST_TRIED_STEPS // (int(now.t) + 1) + 1)
    for _ in range(tries):
        outcome = Outcome(possible.next_state, float(reward), possible.terminated, int(rng.integers(2**31)))
        if world.can_follow(now, action, outcome):
            return outcome
    raise InputError(
        f"{wish}: the environment did not give this outcome, of probability {possible.chance:.3g}, in {tries:,} tries. "
        "As a CSV file or a P dict, the task can be given any outcome.",
        "next_state",
    )
