"""Feeding an algorithm transitions that are given. It runs in the interpreter, so nothing has to be compiled."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions import guards
from tdgui.functions.code import failure, is_users
from tdgui.functions.time_limit import time_limit
from tdgui.learning import memory
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.witness import SPARE_MOVES, Witness
from tdgui.learning.loop.agent import Agent, Arrays
from tdgui.learning.loop.passes import Recipe, passes_of
from tdgui.learning.loop.single import halves_of
from tdgui.learning.loop.state import NEVER, NONE, REQUEST, RUNNING
from tdgui.learning.registry import uses
from tdgui.learning.structures.journal import MOVE, MOVES, ROOM
from tdgui.run.start import Start
from tdgui.settings import Settings
from tdgui.settings.algorithms import FUNCTION, OwnAlgorithm

CALL_SECONDS = 2  # of the processor's time, for one call of a user's function
EXPLAINED_STATEMENTS = 5000
_is_users = lru_cache(maxsize=1024)(is_users)  # the tracer asks at every call


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    terminated: bool = False
    truncated: bool = False


def settings_for(algorithm: Algorithm, settings: Settings, options: dict[str, Any]) -> Settings:
    """Settings that run this very algorithm, less any of λ, n and planning that it does not use."""
    name = OwnAlgorithm(f"{algorithm.name} {FUNCTION}")
    name.algorithm = algorithm
    unused: dict[str, Any] = {}
    if settings.extension not in uses(algorithm):
        unused["lambda"] = 0.0  # naming one turns the others off
    if algorithm.built_in and not algorithm.declared.trace and settings.trace == "dutch":
        unused["trace"] = "replacing"  # or the built-in that is made for that trace would take its place
    return settings.changed({"algorithm": name, "algorithm_options": options} | unused)


class Bench:
    """One learner, which is told what happened. It goes through the same passes as in the loop."""

    def __init__(self, start: Start, keeps_moves: bool = True) -> None:
        """Without `keeps_moves` it is quicker, but it has no `moves` and cannot `explain`."""
        self._keeps_moves = keeps_moves
        self.learners = start.learners([0])
        self.algorithm = self.learners.algorithm
        _ = self.algorithm.functions  # code from a file that the user has not agreed to run is refused here
        self.program = self.learners.program
        self.program.plans["limit"] = NEVER  # the transitions say where an episode is cut off
        self.learners.cursors["spacing"] = NEVER  # so that it keeps no curve of rewards
        self.learners.arrays = self.learners.arrays._replace(moves=np.zeros(SPARE_MOVES, MOVE))
        recipe = Recipe(_reset, _step, self.program.shape, self.program.policies, None, self.program.needs, False)
        self._begin_episode = passes_of(recipe).begin_episode
        self._act, self._move_on = halves_of(recipe)
        self._request = np.zeros(1, REQUEST)[0]
        self._request.careful = True  # or the loop would ignore the request's action
        self._agents_arrays: Arrays | None = None

    @property
    def q(self) -> Array:
        return self.learners.q[0]  # type: ignore[no-any-return]

    @property
    def moves(self) -> Array:
        """The latest update's writes to Q."""
        arrays = self.learners.arrays
        return arrays.moves[: arrays.tally[MOVES]]

    def feed(self, transition: Transition, seed: int = 0, model: Any = None) -> None:
        """Learns from a transition. `seed` is for the algorithm's `rng`, and `model` stands in for the learned one."""
        with np.errstate(all="ignore"):
            self._learn(self._take(transition, seed), model, None)

    def explain(self, transition: Transition, seed: int = 0, model: Any = None) -> Step:
        """Like `feed`, but records the update and returns it as a `Step`."""
        with np.errstate(all="ignore"):
            agent = self._take(transition, seed)
            witness = Witness(self.program, self.learners.arrays, by_hand=True, next_action=transition.next_action)
            witness.arrays = self.learners.arrays
            witness.arrays.tally[ROOM] = len(witness.arrays.moves)
            witness.recording.is_a_trial = False
            witness.recording.most = EXPLAINED_STATEMENTS
            self._learn(agent, model, witness.recording)
            return witness.step(np.zeros((0, 2), int), self.learners.settings)

    def chances(self, state: int, seed: int) -> Array:
        """The probabilities that the algorithm's own `choose` gives. If it picks an action, that one has them all."""
        agent = self.program.interpreter.agent(self.learners.arrays, 0)
        agent.now.state = state
        agent.now.rng = seed
        with np.errstate(all="ignore"), self._guarded():
            action = self.program.interpreter.choose(agent, 0)
        chances = np.array([agent.choice(0)[1][each] for each in range(agent.acting.actions)])
        return np.eye(len(chances))[action] if np.isnan(chances[0]) else chances

    def take_over(self, other: "Bench") -> None:
        """Goes on from what another has learned, as if an episode had just ended."""
        self.learners.q[:] = other.learners.q
        self.learners.visits[:] = other.learners.visits
        for count in ("steps", "episodes"):
            self.learners.cursors[count] = other.learners.cursors[count]
        for name, part in self.learners.memory.items():
            if self.learners.shapes[name] == other.learners.shapes.get(name):
                part[:] = other.learners.memory[name]

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What is learned inside is undone afterwards."""
        arrays = self.learners.arrays
        unchanging = ("moves", "log", "acting", "allowed", "features")  # or not worth undoing
        changing = [array for name, array in arrays._asdict().items() if name not in unchanging]
        kept = [array.copy() for array in changing]
        try:
            yield
        finally:
            self.learners.arrays = arrays._replace(log=self.learners.log)
            for array, values in zip(changing, kept, strict=True):
                array[...] = values

    def _take(self, transition: Transition, seed: int) -> Agent:
        """Moves the agent through a transition, up to where it would learn."""
        arrays = memory.with_room(self.learners.arrays, 0)
        self.learners.arrays = arrays
        arrays.tally[MOVES] = 0
        arrays.tally[ROOM] = len(arrays.moves)
        if arrays is not self._agents_arrays:  # making an agent takes a fifth of a step's time
            self._agent = self.program.interpreter.agent(arrays, 0, watching=self._keeps_moves)
            self._agents_arrays = arrays
        agent = self._agent
        agent.now.status = RUNNING
        agent.now.held = NONE
        if agent.now.over:
            self._begin_episode(agent, transition)
        self._request.action = transition.action
        self._act(agent, transition, self._request)
        agent.now.next_action = transition.next_action
        agent.now.rng = seed
        return agent

    def _learn(self, agent: Agent, model: Any, recording: Any) -> None:
        learned_model = agent.model
        agent.model = model or learned_model
        try:
            with self._guarded():
                self.program.interpreter.learn(agent, recording)
        finally:
            agent.model = learned_model
        self._move_on(agent, self._request)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Stops an endless loop sooner than training would, and turns any failure into a `CodeError`."""
        source = self.algorithm.code.source
        may_loop = not self.algorithm.built_in and (not source or "while" in source)
        limit = time_limit(CALL_SECONDS, guards.endless(CALL_SECONDS), _is_users_frame, time.thread_time)
        try:
            with limit if may_loop else nullcontext():  # tracing is slow
                yield
        except (Exception, SystemExit) as error:
            raise failure(error, self.algorithm.code.name) from None


def _reset(transition: Transition, now: Any) -> int:
    return transition.state


def _step(transition: Transition, now: Any, state: int, action: int, alone: bool) -> tuple[int, float, bool, bool]:
    return transition.next_state, transition.reward, transition.terminated, transition.truncated


def _is_users_frame(frame: FrameType) -> bool:
    is_ours = str(frame.f_globals.get("__name__")).startswith("tdgui.learning")  # some of that is made by exec
    return not is_ours and _is_users(frame.f_code.co_filename)
