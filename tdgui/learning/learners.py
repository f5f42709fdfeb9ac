"""A batch of agents that differ only in seed: their arrays, and the call that advances them."""

from collections.abc import Sequence

import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.compiled.random import GOLDEN, mix
from tdgui.learning import methods, schedules, state
from tdgui.learning.dyna import dyna
from tdgui.learning.exploration import EXPLORATIONS
from tdgui.learning.loop import build_loop
from tdgui.learning.methods import Method
from tdgui.learning.state import NEVER, NONE
from tdgui.learning.traces import with_traces
from tdgui.settings import Settings
from tdgui.worlds.world import World

# By algorithm, or else by the setting that extends a one-step algorithm.
METHODS = {
    "": Method(methods.one_step),
    "lambda": Method(with_traces, indexed=True),
    "n_step": Method(methods.n_step),
    "planning_steps": Method(dyna, indexed=True, lasting=True),
    "double-q": Method(methods.double, extra_tables=2),
    "monte-carlo": Method(methods.monte_carlo, indexed=True, extra_tables=1),
}
# Double Q finds its own bootstrap. Monte Carlo needs one only when an episode is cut off.
RULES = {"double-q": "q-learning", "monte-carlo": "expected-sarsa"}
TABLES = ("q", "visits", "lookup", "extra")


class Learners:
    """`initial` is the first table or value, and `policy` a table whose greedy policy is to be predicted.

    With `learning` off they play the greedy policy of `policy` and change nothing.
    """

    def __init__(
        self,
        world: World,
        settings: Settings,
        seeds: Sequence[int],
        initial: Array | float = 0.0,
        policy: Array | None = None,
        learning: bool = True,
    ) -> None:
        self.seeds, self.initial, self.policy, self.learning = seeds, initial, policy, learning
        self.horizon = settings.episode_budget or 1
        self.log = np.zeros((len(seeds), 0), state.EPISODE)
        self.moves, self.trail = np.zeros(0, state.MOVE), np.zeros(state.TRAIL, "i8")
        self.restart(world, settings)

    def restart(self, world: World, settings: Settings) -> None:
        """Goes to step 0."""
        runs, (states, actions) = len(self.seeds), world.shape
        self.cursors = np.zeros(runs, state.CURSOR)
        self.cursors["key"] = self.cursors["rng"] = mix(np.array(self.seeds, "u8") + GOLDEN)
        self.cursors["over"], self.cursors["held"] = True, NONE
        self.q = np.zeros((runs, states, actions))
        self.visits = np.zeros((runs, states, actions), "i8")
        self.entries = np.zeros((runs, 64), state.ENTRY)
        self.note, self.rows = np.zeros(1, state.NOTE), np.zeros((6, actions))
        self.note["step"] = NONE
        self.method: Method | None = None
        self.configure(world, settings)
        if np.any(self.initial):
            self.set_table(self.initial)
        if self.learning:
            world.restart()

    @property
    def now(self) -> Record:
        """The first run's cursor."""
        return self.cursors[0]

    def configure(self, world: World, settings: Settings) -> None:
        """Takes up settings, at the start or mid-run."""
        self.world, self.settings = world, settings
        method = METHODS.get(settings.algorithm, METHODS[settings.extension])
        if method != self.method:
            runs, states, actions = self.q.shape
            self.method = method
            self.lookup = np.zeros((runs, states * actions * method.indexed), "u4")
            self.extra = np.zeros((runs, method.extra_tables, states, actions))
            self.cursors["used"] = 0
        fixed = self.policy is not None
        exploration = "epsilon-greedy" if fixed else settings.exploration
        level = {"softmax": settings.temperature, "ucb": settings.ucb_c}.get(exploration, settings.epsilon)
        rule = "state-value" if fixed else RULES.get(settings.algorithm, settings.algorithm)
        self.plans = np.zeros(1, state.PLAN)
        plan = self.plans[0]
        plan.rule, plan.trace = state.RULES.index(rule), state.TRACES.index(settings.trace)
        plan.gamma, plan.lambda_, plan.limit = settings.gamma, settings.lambda_, world.limit
        plan.n_step, plan.planning_steps = settings.n_step, settings.planning_steps
        plan.first_visit, plan.masked = settings.visit == "first", world.allowed is not None
        plan.alpha = schedules.pack(settings.alpha, self.horizon)
        plan.level = schedules.pack(0.0 if fixed else level, self.horizon)
        plan.learning = self.learning
        self.cursors["alpha"] = schedules.value_at(plan.alpha, self.now.episodes)
        self.cursors["level"] = schedules.value_at(plan.level, self.now.episodes)
        reset, step, _ = world.dynamics
        self._loop = build_loop(reset, step, world.shape[1], EXPLORATIONS[exploration], method)

    @property
    def budget(self) -> tuple[int, int]:
        """The steps and episodes at which training ends. One of them is never reached."""
        steps, episodes = self.settings.steps, self.settings.episode_budget
        return NEVER if steps is None else steps, NEVER if episodes is None else episodes

    @property
    def tables(self) -> Array:
        """What each agent has learned: Q, or V as one column."""
        return self.q if self.policy is None else self.q[:, :, :1]

    @property
    def acting(self) -> Array:
        """The tables whose greedy policy counts as each agent's."""
        return self.q if self.policy is None else np.broadcast_to(self.policy, self.q.shape)

    def set_table(self, table: Array | float) -> None:
        self.q[:] = table
        if self.settings.algorithm == "double-q":
            self.extra[:] = table

    def set_cells(self, cells: Array, values: Array) -> None:
        """Sets some cells, given as flat indices into `tables[0]`, in every table that starts at `initial_q`."""
        states, actions = np.divmod(cells, self.tables.shape[2])
        self.q[:, states, actions] = values
        if self.settings.algorithm == "double-q":
            self.extra[:, :, states, actions] = values

    @property
    def compiled(self) -> bool:
        return bool(self._loop.signatures)  # type: ignore[attr-defined]

    def compile(self) -> None:
        """Gets the loop ready without taking a step."""
        self.advance(episodes=0)

    def advance(
        self,
        steps: int = NEVER,
        episodes: int = NEVER,
        explain_from: int = NEVER,
        until: str = "",
        until_state: int = NONE,
        action: int = NONE,
        next_action: int = NONE,
    ) -> bool:
        """Runs until each agent has done `steps` or `episodes` in all. Returns whether `until` came first.

        With no step left to take, this only begins the next episode.
        """
        explaining = explain_from != NEVER
        order = (steps, episodes, state.EVENTS.index(until), until_state, explain_from, explaining, action, next_action)
        orders, world, status = np.array([order], state.ORDER), self.world, self.cursors["status"]
        allowed = np.ones((0, 0), bool) if world.allowed is None else world.allowed
        policies = self.q if self.policy is None else self.policy[None]
        while True:
            self._make_room(explaining)
            memory = self.visits, self.entries, self.lookup, self.extra, self.log
            notes = self.note, self.rows, self.moves, self.trail
            with world.stepping(mid_episode=bool(episodes) and not self.now.over) as ready:
                if not ready:  # the episode cannot be restored, so another begins
                    self.now.over, self.now.held = True, NONE
                arrays = self.cursors, self.q, policies, allowed, *memory, *notes
                self._loop(world.dynamics.data, self.plans, orders, arrays)
            found = set(status.tolist())
            if found != {state.RUNNING}:
                status[status != state.DIVERGED] = state.RUNNING
            if state.WORLD_FAILED in found:
                world.fail(0 if self.now.over else int(self.now.t) + 1)
            if state.NO_ROOM not in found or (len(status) == 1 and self.now.steps >= steps):
                return state.STOPPED in found

    def upcoming(self) -> Record:
        """The cursor as the next step will find it: between episodes, at the next one's start."""
        if not self.now.over:
            return self.cursors.copy()[0]
        kept = self.cursors.copy()
        self.advance(steps=int(self.now.steps))
        begun, self.cursors = self.cursors, kept
        return begun[0]

    def _make_room(self, explaining: bool) -> None:
        runs = len(self.cursors)
        done, used = (max(self.cursors[name].tolist()) for name in ("episodes", "used"))
        if done >= self.log.shape[1]:
            # Pages that are never written cost nothing, so ask for plenty and seldom copy.
            expected = self.settings.expected_episodes * (
                4 if runs == 1 else 1
            )  # a single run's budget is often extended
            self.log = _widened(self.log, max(min(expected, 2**25 // runs) + 1, 4 * done, 16))
        if used >= self.entries.shape[1]:
            self.entries = _widened(self.entries, 2 * used)
        most_moves = self.entries.shape[1] + self.settings.planning_steps + 2
        if explaining and len(self.moves) < most_moves:
            self.moves = np.zeros(most_moves, state.MOVE)

    def snapshot(self) -> dict[str, Array]:
        """Copies of all that the first run needs to go on, besides its settings and its log."""
        arrays = {name: getattr(self, name)[0].copy() for name in TABLES}
        arrays |= {"cursor": self.cursors.copy(), "rows": self.rows[: state.OFFERED].copy()}
        arrays["entries"] = self.entries[0, : self.now.used].copy()
        return arrays | self.world.snapshot()

    def restore(self, arrays: dict[str, Array]) -> None:
        for name in TABLES:
            getattr(self, name)[0] = arrays[name]
        self.cursors[:], self.rows[: state.OFFERED] = arrays["cursor"], arrays["rows"]
        self.entries = _widened(arrays["entries"][None], max(2 * len(arrays["entries"]), 64))
        self.note["step"] = NONE
        self.world.restore(arrays)


def _widened(array: Array, width: int) -> Array:
    wider: Array = np.zeros((len(array), width), array.dtype)
    wider.view("u1")[:, : array.shape[1] * array.itemsize] = array.view("u1")  # as bytes: far quicker than by field
    return wider
