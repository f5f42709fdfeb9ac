"""Running an algorithm as Python: when numba cannot compile it, to explain a step, and to put an error into words."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tdgui.compiled.intrinsics import CALLBACK, call_python
from tdgui.compiled.jit import Array, Record, inline
from tdgui.compiled.lanes import copy_fields
from tdgui.compiled.structs import pointer
from tdgui.functions.recording import CallRecorder, Recording, StopRecording
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop.agent import Agent, Arrays, Shape, agent_of
from tdgui.learning.loop.calling import Calls, calls_of
from tdgui.learning.loop.state import FUNCTION_FAILED

LEARN = 2  # what the loop asks for: this, or else the row for a choice
MOST_WRITES = 10_000  # in a trial
_watching = threading.local()  # its `recording` is the one that this thread's functions report to


@inline
def learn_in_python(agent: Agent) -> None:
    _ask(agent, LEARN)


@inline
def choose_in_python(agent: Agent, row: int) -> Any:
    _ask(agent, row)
    return agent.now.chosen


@inline
def _ask(agent: Agent, question: int) -> None:
    copy_fields(agent.home, agent.now)
    call_python(agent.plan.interpreter, 3 * agent.lane + question)
    copy_fields(agent.now, agent.home)


def _print(*words: Any, **options: Any) -> None:
    """A trial repeats what the compiled function does, so it keeps quiet."""
    if not _watching.trial:
        print(*words, **options)


def linked(algorithm: Algorithm, options: dict[str, Any], mode: str) -> Calls:
    """An algorithm's functions as "compiled", "python" or "recorded"."""
    key = mode, *(value if isinstance(value, str) else type(value) for value in options.values())
    if key not in algorithm.linked:
        frames = (lambda nodes: CallRecorder(_watching.recording, nodes)) if mode == "recorded" else None
        algorithm.linked[key] = calls_of(
            algorithm, options, mode == "compiled", frames, {} if mode == "compiled" else {"print": _print}
        )
    return algorithm.linked[key]  # type: ignore[no-any-return]


@cache
def _structure(dtype: np.dtype[Any]) -> Any:
    return np.ctypeslib.as_ctypes_type(dtype)


def fields_of(records: Array, index: int) -> Record:
    """A record whose fields read as Python's own numbers, far more quickly than NumPy's do."""
    return _structure(records.dtype).from_buffer(records, index * records.itemsize)


class Overlay:
    """An array whose changes are kept aside, so that a trial costs only what it writes."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self.changes: dict[int, Any] = {}

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self.changes[index] if index in self.changes else self.array[index]
        values = self.array.copy()
        values[list(self.changes)] = list(self.changes.values())
        return values[index]

    def __setitem__(self, index: int, value: Any) -> None:
        if len(self.changes) >= MOST_WRITES:
            raise StopRecording
        self.changes[int(index)] = self.array.dtype.type(value)


class Interpreter:
    def __init__(self, algorithm: Algorithm, options: dict[str, Any], plans: Array, shape: Shape) -> None:
        self.algorithm = algorithm
        self.options = options
        self.plans = plans
        self.shape = shape
        self.raised: dict[int, BaseException] = {}  # by lane
        self.recording: Recording | None = None  # for the next real update

    def agent(self, arrays: Arrays, lane: int, watching: bool = False) -> Agent:
        now = fields_of(arrays.cursors, lane)
        looked = pointer(arrays.choices[lane])
        return agent_of(arrays, lane, fields_of(self.plans, 0), now, watching, self.shape, looked, True)

    def stand_in(self, arrays: Arrays, lane: int) -> Agent:
        """An agent that can learn from the step under way without changing anything."""
        agent = self.agent(arrays._replace(cursors=arrays.cursors.copy()), lane)
        agent.learned.cells = Overlay(agent.learned.cells)
        agent.memory = Overlay(agent.memory)
        agent.choices = agent.looked = agent.choices.copy()
        for name in ("cells", "values", "alphas", "places"):
            setattr(agent.traces, name, Overlay(getattr(agent.traces, name)))
        return agent

    def learn(self, agent: Agent, recording: Recording | None = None) -> None:
        _watching.recording = recording
        _watching.trial = isinstance(agent.memory, Overlay)
        try:
            linked(self.algorithm, self.options, "recorded" if recording else "python").learn(agent)
        finally:
            _watching.recording = None  # or it would keep the run, and its environment, alive

    def choose(self, agent: Agent, row: int) -> int:
        choose = linked(self.algorithm, self.options, "python").choose
        assert choose
        _watching.trial = isinstance(agent.memory, Overlay)
        return choose(agent, row)

    def callback(self, arrays: Arrays, watching: bool) -> Callable[[int], None]:
        """What the loop calls. It catches everything, so that the loop always leaves in good order."""
        agents: dict[int, Agent] = {}

        def answer(asked: int) -> None:
            lane, question = divmod(asked, 3)
            try:
                agent = agents.get(lane) or agents.setdefault(lane, self.agent(arrays, lane, watching))
                if question == LEARN:
                    self.learn(agent, self.recording)
                else:
                    agent.now.chosen = self.choose(agent, question)
            except BaseException as error:
                self.raised[lane] = error
                arrays.cursors["status"][lane] = FUNCTION_FAILED

        return CALLBACK(answer)
