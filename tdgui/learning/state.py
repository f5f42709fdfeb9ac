"""All that the loop reads and writes. It keeps nothing elsewhere, so any step can be its last."""

from typing import NamedTuple

from tdgui.compiled.jit import Array, Record, record_type
from tdgui.worlds.world import POSE

NONE = -1  # no action, no state
NEVER = 2**62  # a count that is never reached

# Codes are positions in these tuples.
RULES = ("sarsa", "expected-sarsa", "q-learning", "state-value")
SARSA, EXPECTED_SARSA, Q_LEARNING, STATE_VALUE = range(4)
TRACES = ("accumulating", "replacing", "clearing", "dutch")
ACCUMULATING, REPLACING, CLEARING, DUTCH = range(4)
CONSTANT, LINEAR, EXPONENTIAL, GEOMETRIC, VISITS = range(5)
EVENTS = ("", "reward", "state", "policy")  # what an explained step can stop at
_, AT_REWARD, AT_STATE, AT_POLICY_CHANGE = range(4)
RUNNING, STOPPED, NO_ROOM, DIVERGED, WORLD_FAILED = range(5)

# For VISITS, `start` is n0 and `pace` the power.
SCHEDULE = record_type(kind="i8", start="f8", end="f8", pace="f8")

# The settings, as the loop reads them. `level` is ε, the temperature or UCB's c.
PLAN = record_type(
    rule="i8", trace="i8", n_step="i8", planning_steps="i8", limit="i8", gamma="f8", lambda_="f8",
    alpha=SCHEDULE, level=SCHEDULE, first_visit="?", masked="?", learning="?",
)  # fmt: skip

# One call's instructions: where to stop, which steps to explain, and any actions chosen by hand.
ORDER = record_type(
    steps="i8", episodes="i8", until="i8", until_state="i8", explain_from="i8", explain_last_episode="?",
    action="i8", next_action="i8",
)  # fmt: skip

# Where a run stands. `t`, `total`, `error` and `first` are about the episode; `held` is an action that was
# chosen and not yet taken; `used` counts `Agent.entries`.
CURSOR = record_type(
    key="u8", rng="u8", steps="i8", episodes="i8", t="i8", state="u8", held="i8", first="i8", status="i8",
    used="i8", states_seen="i8", total="f8", error="f8", alpha="f8", level="f8", q_old="f8",
    pose=("f8", POSE), over="?", explain="?",
)  # fmt: skip

# A finished episode. `first` is its first state and action, as an index into the flattened table.
EPISODE = record_type(total="f8", length="i4", first="i4", error="f4", alpha="f4", level="f4")

# Something that a method remembers: a live trace, a step of the episode, or an outcome in Dyna's model.
ENTRY = record_type(
    state="u4", action="u4", cell="u4", next="u4", link="u4", seen="u4", value="f8", weight="f8", terminated="?"
)

# An explained step: its numbers, some rows as they stood, the cells that it moved, and the way there.
NOTE = record_type(
    step="i8", t="i8", state="i8", action="i8", next_state="i8", next_action="i8", moves="i8", errors="i8",
    trail_from="i8", reward="f8", bootstrap="f8", target="f8", error="f8", before="f8", alpha="f8",
    targets=("f8", 3), sampled_action="i8", learner="i8", terminated="?", truncated="?", policy_changed="?",
)  # fmt: skip
VALUES, POLICY, NEXT_VALUES, NEXT_POLICY, OFFERED, CHANCES = range(6)  # `Agent.rows`; the last two are scratch
MOVE = record_type(state="i8", action="i8", before="f8", after="f8", trace="f8")
TRAIL = 4096  # explained steps of an episode that are remembered


class Agent(NamedTuple):
    """One run's share of the arrays."""

    plan: Record
    now: Record
    q: Array  # (states, actions); in prediction V is its first column
    flat: Array  # the same numbers by cell
    acting: Array  # the table that actions are chosen by: q, or the policy to predict
    allowed: Array
    visits: Array
    entries: Array
    lookup: Array  # by cell: where to look in `entries`
    extra: Array  # more tables: Double Q's two, or Monte Carlo's counts
    note: Record
    rows: Array
    moves: Array
