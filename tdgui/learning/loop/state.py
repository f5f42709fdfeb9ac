"""The records that the loop reads and writes. It keeps nothing elsewhere, so any step can be its last."""

from functools import cache
from typing import Any

import numpy as np

from tdgui.compiled.jit import record_type
from tdgui.worlds.world import POSE

NONE = -1  # no action, no state
NEVER = 2**62  # a count that is never reached

# Codes are positions in these tuples.
TRACES = ("accumulating", "replacing", "clearing", "dutch")
ACCUMULATING, REPLACING, CLEARING, DUTCH = range(4)
CONSTANT, LINEAR, EXPONENTIAL, GEOMETRIC, VISITS = range(5)
EVENTS = ("", "reward", "state", "policy")  # what training can stop at
_, AT_REWARD, AT_STATE, AT_POLICY_CHANGE = range(4)
RUNNING, PAUSED, NO_ROOM, DIVERGED, WORLD_FAILED, FUNCTION_FAILED, POLICY_CHANGED, FEATURES_FAILED = range(8)
BEHAVIOUR_FAILED, TARGET_FAILED, NOT_COVERED = range(16, 19)

# For VISITS, `start` is n0 and `pace` the power.
SCHEDULE = record_type(kind="i8", start="f8", end="f8", pace="f8")

# A policy that is a function: where to call it, and how many numbers it answers with.
CALL = record_type(address="i8", length="i8")

# The settings, as the loop reads them.
PLAN = record_type(
    gamma="f8",
    lambda_="f8",
    trace="i8",
    n_step="i8",
    planning_steps="i8",
    first_visit="i8",
    limit="i8",
    acts_by_table="i8",  # whether actions come from a fixed table, and not from what is learned
    alpha=SCHEDULE,
    exploration=SCHEDULE,  # of ε, the temperature or UCB's c
    off_policy="i8",  # whether the policy that acts is not the one that is learned about
    behaviour=CALL,
    target=CALL,
    # A loop is compiled for one value of each of these.
    alpha_by_visits="i8",
    exploration_by_visits="i8",
    tilings="i8",  # 0 unless tiles are found for each observation
    interpreter="i8",  # the address to call for an algorithm that runs as Python
)

# What one call of the loop is asked to do.
REQUEST = record_type(
    steps="i8",  # stop when a run has done this many in all
    episodes="i8",
    careful="i8",  # whether any of the fields below is in use
    pause_at_step="i8",  # pause before learning from the step that brings a run to this count
    pause_at_episode="i8",
    until="i8",  # one of EVENTS
    until_state="i8",
    action="i8",  # chosen by hand
    outcome_is_given="i8",  # by hand, in the four fields below
    next_state="i8",
    reward="f8",
    terminated="i8",
    seed="u8",
    watching="i8",  # whether the changes to Q are noted
)

# Where a run stands between steps.
POSITION = {
    "key": "u8",  # the generator as the seed set it
    "rng": "u8",
    "steps": "i8",
    "episodes": "i8",
    "status": "i8",
    "t": "i8",  # steps in this episode
    "over": "?",  # whether it has ended
    "state": "i8",
    "pose": ("f8", POSE),
    "held": "i8",  # an action that was chosen and is not yet taken
    "first": "i8",  # the episode's first state and action, as an index into the flattened table
    "total": "f8",  # its rewards so far
    "error": "f8",  # its |δ| so far
    "alpha": "f8",  # its values of the schedules
    "exploration": "f8",
}
# The step under way, from the task's answer until it has been learned from.
TRANSITION = {
    "taken": "?",
    "action": "i8",
    "reward": "f8",
    "next_state": "i8",
    "next_action": "i8",
    "terminated": "?",
    "truncated": "?",
    "step_draw": "i8",  # the draw that the task's step goes by
    "guess": "i8",  # the outcome that this draw most likely picks, if the action is the first
    "left": "i8",  # the state that the step began in, once it has been counted
    "exploring": "f8",  # the ε, τ or c of the choice under way, if that goes by visits
    "step_alpha": "f8",
    "spare": "i8",  # half of a draw that the algorithm's generator has not used yet
    "run": "i8",  # in a lane, which of the batch's it is
    "chosen": "i8",  # what the interpreter's `choose` answered
}
# How much of each growing memory is in use.
COUNTS = dict.fromkeys(("traces", "episode_start", "episode_length", "outcomes", "states_seen"), "i8")
REWARDS = {"earned": "f8", "spacing": "i8"}  # the total of all rewards, and the steps between notes of it
CURSOR = record_type(**POSITION, **TRANSITION, **COUNTS, **REWARDS)


@cache
def with_pose(fields: np.dtype[Any], size: int) -> np.dtype[Any]:
    """The same fields, with room for a pose of this many numbers."""
    if size <= POSE:
        return fields
    return record_type(**{name: fields[name] for name in fields.names or ()} | {"pose": ("f8", size)})


# A finished episode.
EPISODE = record_type(total="f8", length="i4", first="i4", error="f4", alpha="f4", exploration="f4")

PATH_STEPS = 512  # the latest steps, whose states and actions are kept for drawing
