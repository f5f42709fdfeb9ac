"""A batch of agents that differ only in seed, and the call that advances them."""

from collections.abc import Sequence

import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.compiled.random import GOLDEN, mix
from tdgui.features.features import Features
from tdgui.learning import memory, snapshots
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.witness import Witness
from tdgui.learning.loop import schedules, state
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.failures import MID_UPDATE, raise_any_failure
from tdgui.learning.loop.plans import plans_of
from tdgui.learning.loop.program import Program
from tdgui.learning.loop.state import NEVER, NONE
from tdgui.learning.policies.following import Following
from tdgui.learning.registry import algorithm_for, options_of
from tdgui.learning.structures.journal import GREEDY_CHANGED
from tdgui.learning.suiting import check_suits
from tdgui.settings import Settings
from tdgui.worlds.world import ChosenOutcome, World

UNEXPLAINED = NEVER + 1, NEVER + 1


class Learners:
    """`initial` is the first table, weights or value. `policy` and `behaviour` are those settings' tables."""

    def __init__(
        self,
        world: World,
        settings: Settings,
        seeds: Sequence[int],
        initial: Array | float = 0.0,
        policy: Array | None = None,
        features: Features | None = None,
        behaviour: Array | None = None,
    ) -> None:
        self.behaviour = behaviour
        self._following: Following | None = None
        self.features = features
        self.seeds = seeds
        self.initial = initial
        self.policy = policy
        self.horizon = settings.episode_budget or 1
        self.copy_bytes = 0  # the most that an explained step may copy, for its expected update and the quiz
        self.restart(world, settings)

    def restart(self, world: World, settings: Settings) -> None:
        """Goes to step 0. The log is kept."""
        columns = 1 if algorithm_for(settings).predicts else world.shape[1]
        arrays = memory.new_arrays(len(self.seeds), world, columns, self.features)
        arrays = memory.with_reward_totals(arrays, settings.steps)
        self.arrays: Arrays = arrays._replace(log=self.log) if hasattr(self, "arrays") else arrays
        self.cursors["key"] = self.cursors["rng"] = mix(np.array(self.seeds, "u8") + GOLDEN)
        self.cursors["over"] = True
        self.cursors["held"] = NONE
        if np.any(self.initial):
            self.q[:] = self.initial
        self.last_step: Step | None = None
        self.torn = False  # whether the algorithm failed, perhaps halfway through an update
        self.shapes: memory.Shapes = {}
        self._path_from = 0  # the step from which the path is known
        self._remembering: Algorithm | None = None
        self.configure(world, settings)
        world.restart()

    def configure(self, world: World, settings: Settings) -> None:
        """Takes up settings, at the start or mid-run."""
        self.algorithm = algorithm_for(settings)
        self.world = world
        self.settings = settings
        options = options_of(self.algorithm, settings)
        check_suits(self.algorithm, settings, self.features)
        if self.algorithm is not self._remembering:
            self._remember_for(self.algorithm, options)
        if self._following is None or self._following.world is not world:
            self._following = Following.of(world, settings, self.policy, self.behaviour)
        plans = plans_of(settings, world, self.features, self.horizon)
        for scheduled in ("alpha", "exploration"):
            self.cursors[scheduled] = schedules.value_at(plans[0][scheduled], self.now.episodes)
        self.arrays = self._following.set_up(self.arrays, plans)._replace(
            allowed=np.ones((0, 0), bool) if world.allowed is None else world.allowed,
            options=np.array([0 if isinstance(value, str) else value for value in options.values()], float),
        )
        self.program = Program(
            world, self.features, self.algorithm, options, self._following.policies, plans, len(self.seeds)
        )

    def _remember_for(self, algorithm: Algorithm, options: dict[str, object]) -> None:
        self.shapes = memory.shapes_of(algorithm, options, self.q.shape[1], self.q.shape[2], self.world.shape)
        self.arrays = memory.with_memory(self.arrays, algorithm, self.shapes)
        self._remembering = algorithm
        for name, part in self.memory.items():
            start = memory.start_of(algorithm.declared.memory[name], self.initial, self.world, self.features)
            if np.any(start):
                part[:] = start

    @property
    def cursors(self) -> Array:
        return self.arrays.cursors

    @property
    def now(self) -> Record:
        """The first run's cursor."""
        return self.arrays.cursors[0]

    @property
    def q(self) -> Array:
        """What each agent has learned: Q, or V as one column. With features these are weights, with a row for each."""
        return self.arrays.q

    @property
    def tables(self) -> Array:
        """The same as values, with a row for each of the task's."""
        return self.features.by_row(self.q) if self.features else self.q

    @property
    def visits(self) -> Array:
        """By state and action. In prediction they are all in the first column."""
        return self.arrays.visits

    @property
    def memory(self) -> dict[str, Array]:
        """The algorithm's own tables and numbers, with a row for each run."""
        return dict(memory.parts_of(self.arrays, self.shapes))

    @property
    def traces(self) -> Array:
        """The first run's live ones."""
        return snapshots.live_traces(self.arrays)

    @property
    def log(self) -> Array:
        return self.arrays.log

    @log.setter
    def log(self, log: Array) -> None:
        self.arrays = self.arrays._replace(log=log)

    @property
    def acting(self) -> Array:
        """The tables that each agent's target policy comes from. With `acting_features`, they are weights."""
        if self.policy is not None:
            return np.broadcast_to(self.policy, self.visits.shape)
        return self.q if self.acting_features else self.tables

    @property
    def acting_features(self) -> Features | None:
        """The features that actions depend on, where no table can stand for them."""
        computed = self.features and not self.features.listed
        return self.features if computed and self.policy is None else None

    @property
    def budget(self) -> tuple[int, int]:
        """The steps and episodes at which training ends. One of them is never reached."""
        steps = self.settings.steps
        episodes = self.settings.episode_budget
        return NEVER if steps is None else steps, NEVER if episodes is None else episodes

    @property
    def _expected_episodes(self) -> int:
        """For sizing the log. With a budget in steps, a single run's is sized for short episodes."""
        short = self.settings.steps is not None and len(self.seeds) == 1
        return self.settings.expected_episodes * (4 if short else 1)

    def set_cells(self, cells: Array, values: Array) -> None:
        """Edits the first run's table, and each table of the algorithm's that starts as a copy of it."""
        self.q[0].flat[cells] = values
        for name, part in self.memory.items():
            declared = self.algorithm.declared.memory[name]
            if declared.start is None and declared.kind != "state_table":
                part[0].reshape(-1, self.q[0].size)[:, cells] = values

    @property
    def compiled(self) -> bool:
        return self.program.compiled

    def compile(self) -> None:
        """Gets the loop ready without taking a step."""
        self.program.compile(self.arrays)

    def advance(
        self,
        steps: int = NEVER,
        episodes: int = NEVER,
        explain: tuple[int, int] = UNEXPLAINED,
        until: str = "",
        until_state: int = NONE,
        action: int = NONE,
        next_action: int = NONE,
        outcome: ChosenOutcome | None = None,
    ) -> bool:
        """Runs until each agent has done `steps` or `episodes` in all. Returns whether `until` came first.

        With no step left to take, this only begins the next episode. The step that brings the run to either count in
        `explain`, or to `until`, is kept as `last_step`. `action`, its `outcome` and `next_action` are for a call that
        takes one step.
        """
        requests = np.zeros(1, state.REQUEST)
        request = requests[0]
        if not until and action == next_action == NONE:  # all but the last step need no care
            request.steps = min(steps, explain[0] - 1)
            request.episodes = min(episodes, explain[1] - 1)
            if (request.steps, request.episodes) == (steps, episodes):
                self._run(requests)
                return False
            if self.now.steps < request.steps and self.now.episodes < request.episodes:
                self._run(requests)
                if self.now.steps >= steps:
                    return False
        request.steps = steps
        request.episodes = episodes
        request.careful = True
        request.pause_at_step = explain[0] if next_action == NONE else steps
        request.pause_at_episode = explain[1]
        request.until = state.EVENTS.index(until)
        request.until_state = until_state
        request.action = action
        if outcome:
            self.advance(int(self.now.steps))  # begins an episode, if one is due
            self.world.reseed(outcome.seed)
            request.outcome_is_given = True
            request.next_state, request.reward, request.terminated, request.seed = outcome
        request.watching = until == "policy"
        self.arrays.tally[:] = 0
        arrived = False
        if self._run(requests) == state.PAUSED:
            now = self.now
            arrived = (until == "reward" and now.reward != 0) or (until == "state" and now.next_state == until_state)
            self._finish_paused_step(requests, next_action, explains=explain != UNEXPLAINED)
        return bool(arrived or (until == "policy" and self.arrays.tally[GREEDY_CHANGED]))

    def _finish_paused_step(self, requests: Array, next_action: int, explains: bool) -> None:
        """The loop has taken an action, and has not yet learned from it."""
        now = self.now
        request = requests[0]
        if next_action != NONE and not now.terminated:
            now.next_action = next_action
        request.steps = now.steps + 1
        request.watching = True
        if not explains:
            self._run(requests)
            return
        witness = Witness(self.program, self.arrays, request.action != NONE, next_action, self.copy_bytes)
        self.arrays = witness.arrays
        with witness:
            self._run(requests)
        self.last_step = witness.step(snapshots.recent_path(self.arrays, self._path_from), self.settings)

    def _run(self, requests: Array) -> int:
        """Calls the loop, again whenever it needs more room. Returns the first run's status."""
        status = self.cursors["status"]
        steps = self.cursors["steps"]
        steps_before = steps[0]
        while True:
            self._call_loop(requests)
            if steps[0] != steps_before:
                self.last_step = None
            statuses: list[int] = status.tolist()
            if any(statuses):
                status[status != state.DIVERGED] = state.RUNNING
                self.torn |= not MID_UPDATE.isdisjoint(statuses)
                raise_any_failure(statuses, self.program, self.arrays, self._following, self.seeds)
            is_done_alone = len(statuses) == 1 and steps[0] >= requests["steps"][0]
            if state.NO_ROOM not in statuses or is_done_alone:
                return statuses[0]

    def _call_loop(self, requests: Array) -> None:
        if self.cursors["taken"][0]:  # a paused step is finished without the task
            self.program.run(requests, self.arrays)
            return
        self.arrays = memory.with_room(self.arrays, self._expected_episodes)
        with self.world.stepping(mid_episode=not self.cursors["over"][0]) as ready:
            if not ready:
                self.abandon_episode()
            self.program.run(requests, self.arrays)

    def upcoming(self) -> Record:
        """The cursor as the next step will find it: between episodes, at the next one's start."""
        kept = self.cursors.copy()
        if not self.now.over:
            return kept[0]
        try:
            self.advance(steps=int(self.now.steps))
            return self.cursors.copy()[0]
        finally:
            self.cursors[:] = kept

    def snapshot(self) -> snapshots.Snapshot:
        """Copies of all that the first run needs to go on, besides its settings and its log."""
        return snapshots.take_snapshot(self.arrays, self.shapes, self._path_from) | self.world.snapshot()

    def restore(self, snapshot: snapshots.Snapshot) -> None:
        self.arrays = snapshots.restore_snapshot(self.arrays, self.shapes, snapshot)
        self._path_from = int(self.now.steps) - len(snapshot["path"])
        self.last_step = None
        self.torn = False
        self.world.restore(snapshot)

    def abandon_episode(self) -> None:
        """For an episode that cannot be brought back. The next step begins another."""
        self.cursors["over"] = True
        self.cursors["taken"] = False
        self.cursors["held"] = NONE
        self.torn = False
