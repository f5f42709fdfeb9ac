"""Moving about a record. A jump restores a checkpoint and takes the steps from there again."""

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError, InputError
from tdgui.learning.loop.state import NEVER, NONE
from tdgui.run import snapshots
from tdgui.run.checkpoints import STEPS, Checkpoint
from tdgui.run.pace import Pace
from tdgui.run.timeline import Timeline, Unrepeatable
from tdgui.worlds.world import ChosenOutcome

RUN_UP = 32  # steps between the nearest checkpoint and a jump's target, so that the next Back is short
PROGRESS_SECONDS = 0.1
NOT_REDONE = "This run cannot go back, so its last update keeps the agent's own A′ and not the action chosen by hand."
QUICK_SLICES = 16  # a run of up to this many slices is replayed for its history


def seek(timeline: Timeline, steps: int = NEVER, episodes: int = NEVER) -> None:
    """Goes to a step or to an episode's end. If that is refused or interrupted, nothing changes."""
    now = timeline.learners.now
    between_episodes = now.over or not now.t
    is_there = timeline.steps == steps or (timeline.episodes == episodes and between_episodes)
    if is_there and not timeline.undone:
        return
    try:
        with _all_or_nothing(timeline) as origin:
            _verify_replay(timeline, origin, steps, episodes)
            _resume(timeline, _last_before(timeline.checkpoints.with_waypoints(), steps, episodes))
            timeline.forward(steps, episodes, explain=(steps, episodes))
    except Unrepeatable:
        end = timeline.checkpoints.end
        if not (end and end.steps > timeline.steps and (end.steps == steps or end.episodes == episodes)):
            raise
        timeline.restore(end)  # the way back to the record's end needs no replay
        timeline.undone = False


@contextmanager
def _all_or_nothing(timeline: Timeline) -> Iterator[Checkpoint | None]:
    """Puts the timeline back if anything inside fails. It yields the present, or None if that is off the record."""
    world = timeline.learners.world
    if not world.repeats_itself():  # a copy is asked first, so that a refusal leaves the real environment alone
        raise Unrepeatable(world)
    origin = timeline.checkpoint()
    checkpoints = timeline.checkpoints.copy()
    undone = timeline.undone
    if timeline.position == timeline.end:
        timeline.checkpoints.end = origin
    timeline.undone = False
    try:
        with _replaying(timeline):
            yield None if undone else origin
    except BaseException:
        timeline.restore(origin)
        timeline.checkpoints = checkpoints
        timeline.undone = undone
        raise


@contextmanager
def _replaying(timeline: Timeline) -> Iterator[None]:
    """Inside, a step that differs from the record raises `Unrepeatable`."""
    timeline.replaying = True
    try:
        yield
    finally:
        timeline.replaying = False


def _verify_replay(timeline: Timeline, origin: Checkpoint | None, steps: int, episodes: int) -> None:
    """Replays past the target to the next place whose table is known, and leaves a checkpoint near the target."""
    known = list(timeline.checkpoints)
    if origin:
        known.append(origin)
    near = _last_before(known, steps, episodes)
    near_steps, near_episodes = (near.steps, near.episodes) if near else (0, 0)
    is_far = steps - near_steps > 2 * RUN_UP and near_episodes < episodes - 1
    first_stop = (steps - RUN_UP, episodes - 1) if is_far else (steps, episodes)
    known += timeline.checkpoints.waypoints
    later = [each for each in known if each.steps > 0 and (each.steps >= steps or each.episodes >= episodes)]
    reference = min(later, key=STEPS, default=None)
    last = reference.steps if reference else timeline.end.steps
    _resume(timeline, _last_before(known, *first_stop))
    span = range(timeline.steps, last)
    if is_far:
        _replay(timeline, span, *first_stop)
        near = timeline.checkpoint()
    _replay(timeline, span, last, NEVER)
    if timeline.steps != last or (reference and not timeline.stands_at(reference)):
        raise Unrepeatable(timeline.learners.world)
    timeline.checkpoints.near = near


def _last_before(checkpoints: Iterable[Checkpoint], steps: int, episodes: int) -> Checkpoint | None:
    """The last checkpoint strictly before a place. That leaves a step to take, which can then be explained."""
    earlier = [each for each in checkpoints if each.steps < steps and each.episodes < episodes]
    return max(earlier, key=STEPS, default=None)


def _resume(timeline: Timeline, checkpoint: Checkpoint | None) -> None:
    timeline.restore(checkpoint)
    world = timeline.learners.world
    if not (timeline.learners.now.over or world.resume()):
        raise Unrepeatable(world)


def _replay(timeline: Timeline, span: range, steps: int, episodes: int) -> None:
    """Goes forward, and tells whoever is waiting how much of `span` is done."""
    pace = Pace(PROGRESS_SECONDS)
    pace.steps = RUN_UP
    while timeline.steps < min(steps, span.stop) and timeline.episodes < episodes and not timeline.diverged:
        with pace as stride:
            timeline.forward(min(steps, span.stop, timeline.steps + stride), episodes)
        if timeline.on_progress:
            timeline.on_progress((timeline.steps - span.start) / len(span))


def retake(timeline: Timeline) -> bool:
    """Takes the steps up to the present again, which explains the last one. Returns whether they were the same.

    It also undoes whatever a function that failed has left of its update.
    """
    steps = timeline.steps
    if not timeline.learners.world.repeats_itself():
        return False
    origin = timeline.checkpoint()
    try:
        with _replaying(timeline):
            _resume(timeline, _last_before(timeline.checkpoints.with_waypoints(), steps, NEVER))
            timeline.forward(steps, explain=(steps, NEVER))
    except BaseException as error:
        timeline.restore(origin)
        if not isinstance(error, InputError | EnvError):
            raise
        return False
    return True


def undo(timeline: Timeline, steps: int) -> None:
    """Goes back to a step as it was before any later action was chosen by hand. The record stays whole."""
    undone = timeline.undone or any(steps <= step < timeline.steps for step in timeline.record.actions)
    if undone and steps - 1 in timeline.record.next_actions:
        seek(timeline, steps - 1)  # that step's A′ was chosen by hand, so it is taken again with the agent's own
        action = timeline.record.actions.get(steps - 1, NONE)
        outcome = timeline.record.outcomes.get(steps - 1)
        timeline.learners.advance(steps, explain=(steps, NEVER), action=action, outcome=outcome)
        timeline.apply_changes()
    else:
        seek(timeline, steps)
    timeline.undone = undone


def choose(timeline: Timeline, action: int, outcome: ChosenOutcome | None = None) -> None:
    """Records the next action and any outcome. Under SARSA it is the last update's A′, so that update is redone."""
    here = timeline.position
    recorded = timeline.record.actions.get(here.steps), timeline.record.outcomes.get(here.steps)
    if recorded == (action, outcome) and not timeline.undone:
        return  # the record goes that way already
    now = timeline.learners.now
    redo = snapshots.chooses_ahead(timeline.learners) and now.t and int(now.held) not in (NONE, action)
    if redo:
        try:
            _step_back(timeline)
        except Unrepeatable:
            warnings.warn(NOT_REDONE, RuntimeWarning, stacklevel=4)
            redo = False
    timeline.cut(here)
    timeline.record.add_action(here.steps, action, outcome)
    if redo:
        timeline.record.add_next_action(here.steps - 1, action)
        with _replaying(timeline):
            timeline.forward(here.steps, explain=(here.steps, NEVER))


def _step_back(timeline: Timeline) -> None:
    """Goes back one step. Where it can, it keeps a Python environment's last answer instead of replaying it."""
    world = timeline.learners.world
    previous = timeline.previous
    at_hand = previous and previous.steps == timeline.steps - 1 and timeline.position == timeline.end
    answer = world.last_answer() if at_hand else None
    if at_hand and (answer or world.is_all_in_cursor):
        timeline.restore(previous)
        if answer:
            world.answer_again(answer)
    else:
        seek(timeline, timeline.steps - 1)


def branch(timeline: Timeline, cuts: int) -> Timeline:
    """The record as it was before the last `cuts` cuts. It stands at its end, or as near to that as it can."""
    other = timeline.replica(cuts)
    if other.checkpoints.end:
        other.restore(other.checkpoints.end)
    else:
        try:
            seek(other, other.end.steps)
        except Unrepeatable:
            other.restore(_last_before(other.checkpoints, NEVER, NEVER))
    return other


def history(timeline: Timeline, points: int, geometric: bool = False) -> Iterator[tuple[int, int, Array]]:
    """(steps, episodes, table) from the start to now: replayed if that is quick and faithful, else from checkpoints."""
    now = timeline.steps
    if other := _faithful_replica(timeline):
        marks = {int(now ** (i / points)) if geometric else now * i // points for i in range(points)}
        for steps in sorted(mark for mark in marks if mark < now):
            other.forward(steps)
            yield steps, other.episodes, other.learners.q[0]
    else:
        yield 0, 0, np.broadcast_to(timeline.start.initial, timeline.learners.q[0].shape)
        kept = [checkpoint for checkpoint in timeline.checkpoints.regular if 0 < checkpoint.steps < now]
        stride = max(math.ceil(len(kept) / points), 1)
        for checkpoint in kept[::stride]:
            yield checkpoint.steps, checkpoint.episodes, checkpoint.arrays["q"]
    yield now, timeline.episodes, timeline.learners.q[0]


def _faithful_replica(timeline: Timeline) -> Timeline | None:
    """A copy at step 0, if replaying it is quick and has been seen to give the same run."""
    is_quick = not timeline.in_python and timeline.steps <= QUICK_SLICES * timeline.slice_steps
    if not (is_quick and timeline.learners.algorithm.trusted):
        return None
    other = timeline.replica()
    other.replaying = True
    try:
        other.forward(timeline.steps)
    except Unrepeatable:
        return None
    if not (timeline.undone or other.stands_at(timeline.checkpoint())):
        return None
    other.restore(None)
    return other
