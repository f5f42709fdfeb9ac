"""The world of a task that is plain functions. All of its state is in the run's cursor, so it needs no replay."""

import ctypes
import pickle
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.errors import InputError, TaskError, notices
from tdgui.functions import guards
from tdgui.functions.code import error_at
from tdgui.functions.linking import Uncompilable
from tdgui.worlds.functional.calling import Caller
from tdgui.worlds.functional.compiling import checked_turns
from tdgui.worlds.functional.dynamics import IN_PYTHON, compiled_turns, dynamics_of
from tdgui.worlds.functional.interpreter import Interpreter, raised_in_the_loop, silenced
from tdgui.worlds.functional.reading import blaming_the_task
from tdgui.worlds.functional.turns import OBSERVE, RESET, BadResult
from tdgui.worlds.python_envs.copying import packed
from tdgui.worlds.world import ChosenOutcome, Dynamics, World

_announced: set[tuple[str, str]] = set()


@dataclass(eq=False, kw_only=True)
class FunctionWorld(World):
    function_options: dict[str, Any] = field()  # `field()` takes away World's default
    dynamics: Dynamics = field(init=False)

    def __post_init__(self) -> None:
        assert self.task.functions
        self.functions = self.task.functions
        interpreter = Interpreter(Caller(self.functions, self.function_options))
        self._interpreter = interpreter
        self.pose_size = len(interpreter.form.kinds)
        blank = interpreter.blank.copy()
        turns = IN_PYTHON
        try:
            with blaming_the_task():
                if self.functions.built_in:
                    turns = compiled_turns(interpreter.caller, interpreter.form, self.env_actions)
                elif not self.why_in_python:
                    turns = checked_turns(interpreter, self.env_actions)
        except Uncompilable as refusal:
            self._fall_back_to_python(str(refusal))
        if self.why_in_python:
            self._callback = interpreter.callback(self.env_actions)
            blank["interpreter"] = ctypes.cast(self._callback, ctypes.c_void_p).value
        self.dynamics = dynamics_of(turns, self.buckets.axes, blank)

    def _fall_back_to_python(self, why_in_python: str) -> None:
        self.why_in_python = why_in_python
        notice = self.functions.code.filename, why_in_python
        if notice not in _announced:
            _announced.add(notice)
            notices.warning("%s runs as Python, which is far slower: %s.", Path(self.name).name, why_in_python)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.remake:
            return super().__reduce__()
        arguments = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        return _unpickled, (packed(arguments),)

    @property
    def why_unrepeatable(self) -> str:
        if self.functions.built_in:
            return super().why_unrepeatable
        return (
            "This task does not repeat itself. Keep all that changes in its state, and draw all of its randomness "
            "from rng."
        )

    def observation(self, now: Record) -> Array | None:
        turn = self._turn(now, OBSERVE)
        return None if self._row_after(turn) is None else np.array(turn.observation)

    def guess_start(self, now: Record) -> None:
        turn = self._turn(now, RESET)
        row = self._row_after(turn)
        if row is not None:
            now.state = row
            now.pose[: self.pose_size] = turn.pose

    def can_follow(self, now: Record, action: int, outcome: ChosenOutcome) -> bool:
        turn = self._turn(now, action)
        turn.rng = outcome.seed
        return outcome.terminated or (self._row_after(turn) == outcome.next_state and not turn.terminated)

    def _turn(self, now: Record, action: int) -> Record:
        turn = self._interpreter.turn(now.pose)
        turn.rng = int(now.rng)
        turn.action = action
        return turn

    def _row_after(self, turn: Record) -> int | None:
        """The row that a turn leads to, or None if it fails. The run will say why, if it ever takes that turn."""
        with suppress(TaskError):
            return self._play(turn)
        return None

    def _play(self, turn: Record) -> int:
        """Plays a turn in the interpreter, apart from any run. Returns the row that it comes to."""
        with self._interpreter.explaining("reset" if turn.action == RESET else "step"), silenced():
            self._interpreter.play(turn, self.env_actions)
            try:
                self.buckets.check(turn.observation[:])
            except InputError as error:
                raise BadResult(self.functions.observer, f"an observation that has no row. {error}") from None
        return int(self.buckets.rows_of(np.array([turn.observation]))[0])

    def fail(self, now: Record, seed: int) -> NoReturn:
        turn = self._turn(now, RESET if now.over else int(now.held))
        if now.over:
            moment = f"This was the start of episode {now.episodes + 1:,} with seed {seed}."
        else:
            state = self._interpreter.calls.state_in(turn)
            action = f"{self.env_actions[now.held]} ({self.action_names[now.held]})"
            moment = f"This was step {now.steps + 1:,} with seed {seed}: state = {state}, action = {action}."
        error = self._error_in(turn)
        error.args = (f"{error}\n{moment}",)
        raise error from None

    def _error_in(self, turn: Record) -> TaskError:
        """Why a turn failed. Compiled code cannot say, so the turn is taken again in Python."""
        code = self.functions.code
        function = "reset" if turn.action == RESET else "step"
        raised = raised_in_the_loop()
        if isinstance(raised, KeyboardInterrupt):
            raise raised
        if raised:
            return self._interpreter.error_for(raised, function)
        stuck_at_line = guards.take_stopped_line()
        if stuck_at_line:
            return TaskError.of(error_at(code.filename, stuck_at_line, str(guards.endless(guards.COMPILED_SECONDS))))
        try:
            self._play(turn)
        except TaskError as error:
            return error
        if self.why_in_python:
            raise KeyboardInterrupt  # the only cause left is a Ctrl-C outside the callback's `try`
        cause = "Look for a division by zero, or for a whole number that passes 2**63"
        return TaskError(f"{code.name}: {function} failed when compiled, though Python lets it pass. {cause}.")


def _unpickled(arguments: bytes) -> FunctionWorld:
    return FunctionWorld(**pickle.loads(arguments))
