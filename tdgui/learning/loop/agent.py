"""One run's share of the arrays, as the loop and the algorithm see it."""

from typing import Any, NamedTuple

from tdgui.compiled.intrinsics import known_below, rarely
from tdgui.compiled.jit import Array, Record, inline
from tdgui.compiled.lanes import LANES, Span
from tdgui.compiled.structs import Pointer, pointer, struct
from tdgui.learning.loop.schedules import value_at
from tdgui.learning.policies.exploration import total_of
from tdgui.learning.structures.active import FeatureArrays, active_features, named
from tdgui.learning.structures.episode import Episode
from tdgui.learning.structures.journal import Journal
from tdgui.learning.structures.linear import seen
from tdgui.learning.structures.model import LearnedModel
from tdgui.learning.structures.row import Row
from tdgui.learning.structures.table import COUNTED, LEARNED, POLICY, REMEMBERED, Table
from tdgui.learning.structures.traces import Traces

# `choices` has a row for each of two steps, because A′ is chosen while A's row is still wanted.
NEXT_TARGET_ROW = 2  # for π(·|S′)
TARGET_ROW = 3  # for π(·|S), where another policy acts
CHOICE_ROWS = 4


class Shape(NamedTuple):
    """What a loop is compiled for, of the table's shape. The compiler then unrolls every loop over a row."""

    actions: int
    columns: int  # of the learned table: 1 in prediction
    masked: bool
    masks_learning: bool
    computes_features: bool


class Arrays(NamedTuple):
    """Those before `acting` have a row for each run."""

    cursors: Array
    q: Array
    visits: Array
    memory: Array  # the algorithm's own tables and numbers, end to end
    choices: Array
    trace_cells: Array
    trace_values: Array
    trace_alphas: Array
    trace_places: Array
    episode: Array
    last_visits: Array  # for each cell, the count of steps at its last visit
    outcomes: Array
    states_seen: Array
    chains: Array
    log: Array
    reward_totals: Array
    acting: Array  # the table that actions are chosen by: q, or one policy for all
    target: Array  # the probabilities of a fixed policy that does not act
    answers: Array  # room for an observation, and for what a policy's function makes of it
    allowed: Array
    options: Array
    starts: Array  # where each part of `memory` begins
    path: Array  # the first run's
    moves: Array
    tally: Array
    features: FeatureArrays | None


@struct
class Agent:
    lane: int
    plan: Record
    now: Record  # its cursor, which the loop copies to where no array can alias it
    home: Record  # where that is kept between calls
    features: Any  # ActiveFeatures, or None where there is a table
    learned: Table  # with features, the weights
    visits: Table
    acting: Any
    traces: Traces
    episode: Episode
    model: LearnedModel
    memory: Pointer
    starts: Pointer
    options: Pointer
    choices: Pointer
    looked: Pointer  # where the values in `choices` go: there, or beside those of the other lanes
    alone: bool  # whether it is not one of several lanes, and so may be explained
    last_visits: Pointer
    path: Pointer
    log: Pointer
    log_room: int
    reward_totals: Pointer
    target: Pointer
    answers: Pointer

    @property
    def state(self) -> Any:
        """S, as the algorithm names it."""
        return named(self.features, self.now.state, self.now.t)

    @property
    def next_state(self) -> Any:
        return named(self.features, self.now.next_state, self.now.t + 1)

    def table(self, part: int) -> Table:
        """One of the algorithm's own."""
        q = self.learned
        start = self.starts[part]
        return Table(REMEMBERED, self.memory, start, q.states, q.width, q.masked, q.allowed, q.visits, q.journal)

    def state_table(self, part: int) -> Table:
        q = self.learned
        return Table(REMEMBERED, self.memory, self.starts[part], q.states, 1, False, q.allowed, q.visits, q.journal)

    def visits_in(self, state: int) -> Span:
        return Span(self.visits.cells, state * self.visits.actions, self.visits.width, 1)

    def exploration_in(self, state: int) -> Any:
        """ε, the temperature or UCB's c."""
        if rarely(self.plan.exploration_by_visits):
            return value_at(self.plan.exploration, total_of(self.visits_in(state)))
        return self.now.exploration

    def choice(self, row: int) -> tuple[Span, Span]:
        """The values that an action is chosen by, and its chances. After them stands the ε, τ or c that applied."""
        width = self.acting.width
        start = row * (2 * width + 1)
        values = Span(self.looked, start if self.alone else 0, width, 1 if self.alone else LANES)
        return values, Span(self.choices, start + width, width, 1)

    def rho(self) -> Any:
        """π(A|S) / b(A|S)"""
        return self.ratio(TARGET_ROW, self.now.steps & 1, self.now.action)

    def next_rho(self) -> Any:
        now = self.now
        return 1.0 if now.terminated else self.ratio(NEXT_TARGET_ROW, (now.steps + 1) & 1, now.next_action)

    def ratio(self, target_row: int, behaviour_row: int, action: int) -> Any:
        """An action that the behaviour never takes can be chosen by hand. It then counts for nothing."""
        if not self.plan.off_policy:
            return 1.0
        chance = self.choice(behaviour_row)[1][action]
        return self.choice(target_row)[1][action] / chance if chance > 0 else 0.0

    def next_policy(self) -> Row:
        q = self.learned
        start = self.choice(NEXT_TARGET_ROW)[1].start
        return Row(Table(POLICY, self.choices, start, 1, self.acting.width, False, q.allowed, q.visits, q.journal), 0)


@inline
def agent_of(
    arrays: Arrays, lane: int, plan: Record, now: Record, watching: bool, shape: Shape, looked: Pointer, alone: bool
) -> Agent:
    actions, columns, masked, masks_learning, computes_features = shape
    lane = known_below(lane, len(arrays.cursors))
    states = arrays.q.shape[1]
    allowed = pointer(arrays.allowed)
    visits = pointer(arrays.visits[lane])
    acting = pointer(arrays.acting[0] if plan.acts_by_table else arrays.q[lane])
    journal = Journal(watching, pointer(arrays.moves), pointer(arrays.tally))
    features = active_features(arrays.features, lane, now, computes_features, plan.tilings)
    acts_by = Table(POLICY, acting, 0, states, actions, masked, allowed, visits, journal)
    return Agent(
        lane,
        plan,
        now,
        arrays.cursors[lane],
        features,
        Table(LEARNED, pointer(arrays.q[lane]), 0, states, columns, masks_learning, allowed, visits, journal),
        Table(COUNTED, visits, 0, arrays.visits.shape[1], actions, False, allowed, visits, journal),
        seen(acts_by, features, plan.acts_by_table != 0, False),
        Traces(
            now,
            plan.trace,
            states,
            columns,
            arrays.trace_cells.shape[1],
            pointer(arrays.trace_cells[lane]),
            pointer(arrays.trace_values[lane]),
            pointer(arrays.trace_alphas[lane]),
            pointer(arrays.trace_places[lane]),
        ),
        Episode(now, arrays.episode.shape[1], pointer(arrays.episode[lane])),
        LearnedModel(
            now,
            actions,
            columns,
            arrays.outcomes.shape[1],
            pointer(arrays.outcomes[lane]),
            pointer(arrays.states_seen[lane]),
            pointer(arrays.chains[lane]),
            visits,
        ),
        pointer(arrays.memory[lane]),
        pointer(arrays.starts),
        pointer(arrays.options),
        pointer(arrays.choices[lane]),
        looked,
        alone,
        pointer(arrays.last_visits[lane]),
        pointer(arrays.path),
        pointer(arrays.log[lane]),
        arrays.log.shape[1],
        pointer(arrays.reward_totals[lane]),
        pointer(arrays.target),
        pointer(arrays.answers),
    )
