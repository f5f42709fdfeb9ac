"""A learner on its record. Going forward follows the record, checks each step against it, and then extends it."""

import time
import warnings
from collections.abc import Callable

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.learning.learners import UNEXPLAINED
from tdgui.learning.loop.state import DIVERGED, NEVER, NONE
from tdgui.run import snapshots
from tdgui.run.changes import Change
from tdgui.run.checkpoints import MOST_WAYPOINT_BYTES, Checkpoint, Checkpoints
from tdgui.run.log_growth import LogGrowth
from tdgui.run.record import FOREVER, Position, Record, Tail
from tdgui.run.start import Start
from tdgui.run.waypoints import WaypointClock
from tdgui.settings import Settings
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.world import World

# Steps in one call of the loop: few enough that Ctrl-C is soon heard.
COMPILED_SLICE = 2**18
PYTHON_SLICE = 2**11
SHORTEST_SLICE = 16
# The cells of a table that can be copied in a small share of a slice's time.
COMPILED_CELLS = 2**14
PYTHON_CELLS = 2**18
SMALL_TABLE = 100_000  # cells: quick enough to copy at every step
DEPARTED = "The recorded steps came out differently this time. The run goes on, and its old record is in `branches`."


class Unrepeatable(InputError):
    """Taking the recorded steps again gave another run."""

    def __init__(self, world: World) -> None:
        super().__init__(f"{world.why_unrepeatable} The run cannot go back, but it can go on.")


class Timeline:
    """Holds the learner, its record, the checkpoints along that, and the tails that were cut from it."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.learners = start.learners([start.settings.seed])
        self.record = Record()
        self.tails: list[Tail] = []  # what was cut from the record, oldest first
        self.undone = False  # whether actions chosen by hand were undone. The next step then leaves the record.
        self.replaying = False  # whether a step that differs from the record is refused
        self.previous: Checkpoint | None = None  # one step back, if that step's update may have to be done again
        self.on_progress: Callable[[float], None] | None = None  # told the share done of a jump; it may raise
        self.cuts = 0  # counts the times that the record was shortened
        self.revision = 0  # counts cuts, changes and actions chosen by hand
        self.checkpoints = Checkpoints(0)
        self._log_growth = LogGrowth()
        self._choose_slice_and_spacing()

    def _choose_slice_and_spacing(self) -> None:
        """Chooses how many steps one call of the loop takes, and how far apart the checkpoints are."""
        settings = self.start.settings
        self.in_python = self.start.world.in_python or bool(self.learners.program.why_in_python)
        # Roughly how many one-step updates a step is worth.
        cost_in_steps = 1 + settings.n_step // 4 + settings.planning_steps + (settings.lambda_ > 0)
        cost_in_steps *= self.start.features.width if self.start.features else 1
        self.slice_steps = PYTHON_SLICE if self.in_python else max(COMPILED_SLICE // cost_in_steps, SHORTEST_SLICE)
        # A large table's checkpoints are further apart, so that copying it stays a small share of the time.
        cells_a_slice = PYTHON_CELLS if self.in_python else COMPILED_CELLS
        self.checkpoints.spacing = self.slice_steps * max(1, self.learners.q.size // cells_a_slice)
        has_room = 8 * self.learners.q.nbytes < MOST_WAYPOINT_BYTES  # for a few, with their counts of visits
        self._waypoint_clock = WaypointClock() if self.in_python and has_room else None

    @property
    def steps(self) -> int:
        return int(self.learners.cursors["steps"][0])

    @property
    def episodes(self) -> int:
        return int(self.learners.cursors["episodes"][0])

    @property
    def position(self) -> Position:
        return Position(self.steps, self.episodes)

    @property
    def end(self) -> Position:
        return self.record.end

    @property
    def diverged(self) -> bool:
        return bool(self.learners.cursors["status"][0] == DIVERGED)

    @property
    def log(self) -> Array:
        """Every finished episode of the record."""
        return self.learners.log[0, : self.end.episodes]

    def forward(
        self,
        steps: int = NEVER,
        episodes: int = NEVER,
        explain: tuple[int, int] = UNEXPLAINED,
        until: str = "",
        state: int = NONE,
    ) -> bool:
        """Goes on until `steps` or `episodes` are done in all. Returns whether `until` came first.

        The step that brings the run to either count in `explain` is explained.
        """
        if not self.learners.compiled and self.steps < steps:
            self.learners.compile()
        if self.learners.program.why_in_python and not self.in_python:  # numba has only now refused the algorithm
            self._choose_slice_and_spacing()
        while self.steps < steps and self.episodes < episodes and not self.diverged:
            step, episode = self.position
            if self.undone:
                self.cut(self.position)
            action = self.record.actions.get(step, NONE)
            next_action = self.record.next_actions.get(step, NONE)
            outcome = self.record.outcomes.get(step)
            by_hand = action != NONE or next_action != NONE
            stop = step + 1 if by_hand else min(steps, self._next_stop(step))
            if steps == step + 1 and self._may_be_redone():
                self.learners.advance(step)  # begins an episode, if one is due
                self.previous = self.checkpoint()
            logged = None
            if step < self.end.steps:  # the loop will write over recorded episodes, at most one for each step
                logged = snapshots.copy_of_log(self.log[episode : episode + stop - step])
            began = time.perf_counter()
            try:
                stopped = self.learners.advance(stop, episodes, explain, until, state, action, next_action, outcome)
            finally:
                if self.steps > step:
                    self._extend_or_check_record(episode, logged)
            self._keep_waypoint_if_due(self.steps - step, time.perf_counter() - began)
            if stopped:
                return True
        return False

    def _next_stop(self, step: int) -> int:
        """The step at which the next call of the loop has to end."""
        end = self.end.steps if step < self.end.steps else NEVER
        most = min(self.slice_steps, self._waypoint_clock.steps_left) if self._waypoint_clock else self.slice_steps
        return min(step + most, self.record.next_intervention(step), self.checkpoints.next_step(step), end)

    def _keep_waypoint_if_due(self, steps: int, seconds: float) -> None:
        """Called when so many steps have just taken so long."""
        clock = self._waypoint_clock
        if clock is None:
            return
        clock.trained(steps, seconds)
        if clock.is_due and not self.diverged:
            began = time.perf_counter()
            self.checkpoints.add_waypoint(self.checkpoint())
            clock.copied(time.perf_counter() - began)

    def _may_be_redone(self) -> bool:
        """Whether to keep a checkpoint from before this step, in case an action chosen by hand changes its A′.

        A Python environment may have no other way back.
        """
        if self.replaying or not snapshots.chooses_ahead(self.learners):
            return False
        is_cheap = self.learners.q.size <= SMALL_TABLE
        has_actions_by_hand = bool(self.record.actions)
        if not self.start.world.is_all_in_cursor:
            return is_cheap or has_actions_by_hand
        return has_actions_by_hand if is_cheap else self.steps in self.record.actions

    def _extend_or_check_record(self, first: int, logged: Array | None) -> None:
        """Extends the record with the steps just taken, or checks them against it if they were on it already.

        In that case, `logged` is what the log held from episode `first` on.
        """
        self.apply_changes()
        now = self.position
        if logged is None:
            self.record.end = now
            self._log_growth.keep_up(self.learners, first, now.episodes)
        elif not self._matches_record(first, logged):
            taken = snapshots.copy_of_log(self.learners.log[0, first : now.episodes])
            self.learners.log[0, first : first + len(logged)] = logged
            if self.replaying:
                raise Unrepeatable(self.learners.world)
            self.cut(now, differs_from=first)
            self.learners.log[0, first : now.episodes] = taken
            warnings.warn(DEPARTED, RuntimeWarning, stacklevel=5)
        if now.steps % self.checkpoints.spacing == 0 and not self.checkpoints.at(now.steps):
            self.checkpoints.add(self.checkpoint())

    def _matches_record(self, first: int, logged: Array) -> bool:
        now = self.position
        if (now.steps == self.end.steps or self.diverged) and now != self.end:
            return False
        again = self.learners.log[0, first : now.episodes]
        known = self.checkpoints.at(now.steps)
        return snapshots.same_episodes(again, logged[: len(again)]) and (known is None or self.stands_at(known))

    def stands_at(self, checkpoint: Checkpoint) -> bool:
        return snapshots.agree(self.learners.snapshot(), checkpoint.arrays)

    def change(self, change: Change) -> None:
        self.cut(self.position)
        self._apply(change)
        self.record.add_change(self.steps, change)

    def apply_changes(self) -> None:
        """Takes up the changes that were recorded at this step."""
        for change in self.record.changes.get(self.steps, ()):
            self._apply(change)

    def _apply(self, change: Change) -> None:
        self._configure(change.applied_to(self.learners.settings))
        if change.cells is not None and change.values is not None:
            self.learners.set_cells(change.cells, change.values)

    def _configure(self, settings: Settings) -> None:
        """Puts these settings in force. An edited map's world is made again, since worlds are too large to keep."""
        world = self.learners.world
        if settings.env_options != self.learners.settings.env_options and world.takes_map:
            unedited = settings.env_options == self.start.settings.env_options
            world = self.start.world if unedited else make_world(settings)
            snapshots.require(world.shape == self.start.world.shape)
        self.learners.configure(world, settings)

    def cut(self, end: Position, differs_from: int | None = None) -> None:
        """Makes the record end here, ready for something new. Nothing else shortens it, and what it loses is kept.

        `differs_from` is the first episode that may have come out differently, if a replay did.
        """
        checkpoints = self.checkpoints.remove_from(end.steps)
        if self.previous and self.previous.steps >= end.steps:
            self.previous = None
        repeatable = differs_from is None
        if not repeatable:
            self.checkpoints.waypoints = []  # the steps did not stop at them, so any may be off the new record
        if end != self.end or not repeatable:
            # The tail starts a step early, since an action by hand alters the update before it.
            start = Position(max(end.steps - 1, 0), end.episodes if differs_from is None else differs_from)
            if self.tails and self.tails[-1].repeatable:
                self.tails[-1].checkpoints = []  # they are large, and a replay can stand in for them
            log = snapshots.copy_of_log(self.log[start.episodes :])
            self.tails.append(Tail(start, self.record.part(start, FOREVER), log, checkpoints, repeatable))
            self.record = self.record.until(end)
            self.learners.log = snapshots.copy_of_log(self.log)[None]  # the old one may be being saved
            self.cuts += 1
        if self.undone:
            self.record.next_actions.pop(end.steps - 1, None)
        self.undone = False
        self.revision += 1

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.steps, self.episodes, self.learners.settings, self.learners.snapshot())

    def restore(self, checkpoint: Checkpoint | None) -> None:
        """Goes to a checkpoint, or with None to the start."""
        if checkpoint is None:
            self.learners.restart(self.start.world, self.start.settings)
            self.apply_changes()
        else:
            self._configure(checkpoint.settings)
            self.learners.restore(checkpoint.arrays)

    def replica(self, cuts: int = 0) -> "Timeline":
        """Another timeline, at step 0 of this record as it was before the last `cuts` cuts."""
        other = Timeline(self.start.with_own_env())
        record = self.record.copy()
        log = self.log
        checkpoints = list(self.checkpoints)
        for tail in reversed(self.tails[len(self.tails) - cuts :]):
            record = record.joined(tail)
            log = snapshots.joined_logs(log[: tail.start.episodes], tail.log)
            checkpoints = [kept for kept in checkpoints if 0 < kept.steps <= tail.start.steps] + tail.checkpoints
        other.adopt(record, snapshots.copy_of_log(log), checkpoints)
        other.restore(None)
        return other

    def adopt(self, record: Record, log: Array, checkpoints: list[Checkpoint]) -> None:
        """Gives a new timeline a record that was made elsewhere."""
        self.record = record
        self.learners.log = log[None]
        by_step = {checkpoint.steps: checkpoint for checkpoint in checkpoints}
        self.checkpoints.regular = [by_step[step] for step in sorted(by_step)]
        self.checkpoints.end = by_step.get(record.end.steps)
