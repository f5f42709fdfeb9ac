"""Dynamic programming as the book does it, a backup at a time, so that it can be watched.

Sutton and Barto, chapter 4. A `Planner` turns one `Moment` into the next, and changes neither.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact import paths
from tdgui.exact.bellman import look_ahead, sweep, transitions_of
from tdgui.exact.truth import model_of
from tdgui.worlds.world import World

EVALUATION = "policy-evaluation"
VALUE_ITERATION = "value-iteration"
POLICY_ITERATION = "policy-iteration"
METHODS = (EVALUATION, VALUE_ITERATION, POLICY_ITERATION)

# Both are shares of the largest value. TIED is far larger, so that an evaluation's error cannot break a tie.
SETTLED = 1e-12
TIED = 1e-9


@dataclass(frozen=True, eq=False)
class Moment:
    """Where planning stands."""

    values: Array
    earlier: Array  # the values when the latest sweep began
    waiting: Array  # the states that the latest sweep has yet to back up, in order
    policy: Array  # the one being evaluated; in value iteration, every offered action has a chance
    sweeps: int = 0  # finished ones
    backups: int = 0
    improvements: int = 0  # those that changed the policy
    moves: int = 0  # backups, and attempts to improve
    state: int | None = None  # the one just backed up; None at the start and after an improvement
    before: float = 0.0  # its value until then
    change: float = np.inf  # the book's Δ: the largest change in the last finished sweep
    settled: bool = False  # whether that sweep was the last move, and changed too little to go on
    switched: Array | None = None  # just after an improvement, the states whose actions it changed
    stable: bool = False  # whether it changed none, though the evaluation had settled
    endless: bool = False  # whether the policy has no finite values, as one that was improved too early may not

    @property
    def between_sweeps(self) -> bool:
        return not len(self.waiting)


class Planner:
    """Backs up the given `states`, in order. `policy` is the one to evaluate, or the first in policy iteration.

    Sweeps end when none changes a value by `tolerance`, the book's θ. Without one they go on to about twelve digits.
    """

    def __init__(
        self,
        world: World,
        gamma: float,
        method: str,
        states: Array,
        policy: Array | None = None,
        in_place: bool = False,
        tolerance: float | None = None,
    ) -> None:
        self.world = world
        self.model = model_of(world)
        self.gamma = gamma
        self.method = method
        self.states = states
        self.in_place = in_place
        self.tolerance = tolerance
        self.notes: list[str] = []
        self._transitions = transitions_of(self.model)
        self._no_costs = np.zeros(len(states))
        self._uniform = world.uniform_policy
        followed = self._uniform if policy is None or method == VALUE_ITERATION else world.chances(policy)
        if method == POLICY_ITERATION and gamma == 1:
            followed = self._made_proper(followed)
        zeros = np.zeros(len(states))
        self.start = Moment(zeros, zeros, self.order[:0], followed)

    @cached_property
    def order(self) -> Array:
        return np.flatnonzero(self.states)

    def is_finished(self, moment: Moment) -> bool:
        return moment.stable if self.method == POLICY_ITERATION else moment.settled

    def must_improve(self, moment: Moment) -> bool:
        """Whether the next move is an improvement of the policy."""
        just_swept = moment.between_sweeps and moment.state is not None
        return self.method == POLICY_ITERATION and (moment.settled or (moment.endless and just_swept))

    def advance(self, moment: Moment, most: int | None = None) -> Moment:
        """After the improvement that is due, or else the rest of a sweep, or at `most` so many of its backups."""
        if self.must_improve(moment):
            return self.improve(moment)
        due = self.order if moment.between_sweeps else moment.waiting
        return self.back_up(moment, due[:most])

    def back_up(self, moment: Moment, states: Array) -> Moment:
        """After backups of these states. A sweep ends once it has backed up every state, in whatever order."""
        if moment.between_sweeps:
            moment = replace(moment, earlier=moment.values, waiting=self.order)
        values = moment.values.copy()
        source = values if self.in_place else moment.earlier
        averaged = float(self.method != VALUE_ITERATION)
        # V(s) ← max_a Σ p (r + γ V(s′)) in value iteration, and otherwise V(s) ← Σ_a π(a|s) Σ p (r + γ V(s′)).
        sweep(self._transitions, states, moment.policy, averaged, self.gamma, source, values, self._no_costs, 1)

        in_order = np.array_equal(states, moment.waiting[: len(states)])
        waiting = moment.waiting[len(states) :] if in_order else np.setdiff1d(moment.waiting, states)
        ended = not len(waiting)
        change = float(np.abs(values - moment.earlier).max()) if ended else moment.change
        last = int(states[-1]) if len(states) else None
        return replace(
            moment,
            values=values,
            waiting=waiting,
            sweeps=moment.sweeps + ended,
            backups=moment.backups + len(states),
            moves=moment.moves + len(states),
            state=last,
            before=0.0 if last is None else float(moment.values[last]),
            change=change,
            settled=ended and self._is_small(change, values),
            switched=None,
            stable=False,
        )

    def improve(self, moment: Moment) -> Moment:
        """After policy improvement. Actions change only for clearly better ones, so ties cannot flip for ever."""
        q = self.action_values(moment.values)
        followed = (moment.policy * np.where(moment.policy > 0, q, 0)).sum(axis=1)
        margin = max(TIED * np.abs(moment.values).max(), self.tolerance or 0)
        switched = self.states & (q.max(axis=1) > followed + margin)
        policy = np.where(switched[:, None], self.greedy_policy(moment.values), moment.policy)
        return replace(
            moment,
            policy=policy,
            improvements=moment.improvements + bool(switched.any()),
            moves=moment.moves + 1,
            state=None,
            settled=False,
            switched=switched,
            stable=moment.settled and not switched.any(),
            endless=self.gamma == 1 and not moment.settled and bool(self._never_ending(policy > 0).any()),
        )

    def action_values(self, values: Array) -> Array:
        """Each action's Σ p (r + γ V(s′)), and −inf for those that a mask rules out."""
        q = np.empty(self.world.shape)
        look_ahead(self._transitions, values, self.gamma, q)
        return np.where(self._uniform > 0, q, -np.inf)

    def greedy(self, values: Array) -> Array:
        """The actions that are best one step ahead, to within rounding."""
        q = self.action_values(values)
        highest = q.max(axis=1, keepdims=True)
        best: Array = q >= highest - TIED * np.maximum(np.abs(values).max(), np.abs(highest))
        return best

    def greedy_policy(self, values: Array) -> Array:
        """Probabilities that are shared equally among the `greedy` actions."""
        best = self.greedy(values)
        chances: Array = best / best.sum(axis=1, keepdims=True)
        return chances

    def to_be_read(self, moment: Moment) -> Array:
        """The values that the next backup will read."""
        return moment.values if self.in_place or moment.between_sweeps else moment.earlier

    def read_by(self, moment: Moment) -> Array:
        """The values that the moment's last backup read."""
        if moment.state is None:
            return moment.values
        if not self.in_place:
            return moment.earlier
        values = moment.values.copy()
        values[moment.state] = moment.before
        return values

    def _is_small(self, change: float, values: Array) -> bool:
        if self.tolerance is None:
            return bool(change <= SETTLED * np.abs(values).max())
        return change < self.tolerance

    def _made_proper(self, policy: Array) -> Array:
        """The policy, made random in the states from which it never ends. At γ = 1 it would have no values there."""
        never_ending = self._never_ending(policy > 0)
        if not never_ending.any():
            return policy
        policy = np.where(never_ending[:, None], self._uniform, policy)
        hopeless = self._never_ending(policy > 0)
        if hopeless.any():
            place = self.world.buckets.name(int(hopeless.argmax()))
            raise InputError(
                f"gamma = 1: the first policy has no finite value in {place}, and acting at random never ends from "
                "there either. Use a gamma below 1, or another first policy.",
                "gamma",
            )
        count = int(never_ending.sum())
        states = "1 state" if count == 1 else f"{count:,} states"
        self.notes.append(f"The first policy never ends from {states}, so it starts out random there.")
        return policy

    def _never_ending(self, taken: Array) -> Array:
        """The states from which these actions never end the episode, and never stop paying or costing."""
        rewarded = (taken & (self._transitions.rewards != 0)).any(axis=1)
        past_all_rewards = ~paths.leading_to(self.model, taken, rewarded)
        exits = past_all_rewards | paths.ending(self.model, taken)
        never_ending: Array = self.states & ~paths.leading_to(self.model, taken, exits)
        return never_ending
