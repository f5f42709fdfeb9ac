"""Each run's history of the state that the user has clicked, for the plots that show it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tdgui.errors import CodeError, EnvError, InputError
from tdgui.gui.training.session import Session
from tdgui.run.watching import GivenState, History, Watched, counts_steps, history_of
from tdgui.workspace.workspace import Workspace

REPLAY_SECONDS = 0.5  # that the worker may spend on one history


class Request(NamedTuple):
    state: GivenState
    by_step: bool
    length: int  # of the record at the time, in steps or episodes


class Histories:
    """The worker replays a run for its history. While the run trains, its frames add to that."""

    def __init__(self, session: Session, arrived: Callable[[], None]) -> None:
        self.session = session
        self.arrived = arrived
        self._asked: dict[int, Request] = {}
        self._known: dict[int, History] = {}

    def of(self, number: int) -> History | None:
        """That run's history, or None until the worker has answered."""
        frames = self.session.frames
        frame = frames[number]
        for table in (self._asked, self._known):
            for gone in table.keys() - frames.keys():
                del table[gone]
        by_step = counts_steps(frame.world, frame.recorded_episodes)
        request = Request(self._state(), by_step, frame.recorded_steps if by_step else frame.recorded_episodes)
        asked = self._asked.get(number)
        known = self._known.get(number)
        if asked and asked.state != request.state:
            self._known.pop(number, None)
            known = None
        was_cut = bool(known and known.readings[-1].steps > frame.recorded_steps)
        is_same_curve = asked and (asked.state, asked.by_step) == (request.state, request.by_step)
        can_extend = is_same_curve and self.session.moving and not was_cut
        if asked != request and not can_extend:
            self._asked[number] = request
            command = partial(_history, number, request.state, known.watched if known else None)
            self.session.do(command, partial(self._take, number, request), f"history of {number}")
        if known and self.session.moving:
            self._known[number] = known.extended(frame.steps, frame.episodes, frame.weights, frame.visits)
        known = self._known.get(number)
        if known and frame.turn and frame.turn.is_open:  # the quiz hides what the last step did
            return replace(known, readings=[reading for reading in known.readings if reading.steps < frame.steps])
        return known

    def _state(self) -> GivenState:
        session = self.session
        is_continuous = session.frame and session.frame.world.buckets.continuous
        if session.selected is not None and session.selected_observation is not None and is_continuous:
            return tuple(session.selected_observation.tolist())
        return session.selected

    def _take(self, number: int, request: Request, history: History | None) -> None:
        if history and self._asked.get(number) == request:
            self._known[number] = history
            self.arrived()


def _history(number: int, state: GivenState, watched: Watched | None, workspace: Workspace) -> History | None:
    if number not in workspace.runs or not workspace.runs[number].run.algorithm.trusted:
        return None
    timeline = workspace.runs[number].run.timeline
    try:
        return history_of(timeline, watched or Watched.of(timeline.start, state), REPLAY_SECONDS)
    except (CodeError, EnvError, InputError):  # a user's features may fail at a point that the agent has not come to
        return None
