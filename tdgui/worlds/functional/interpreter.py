"""Running a task as Python: when numba cannot compile it, as a Gymnasium environment, and to explain an error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.intrinsics import CALLBACK
from tdgui.compiled.jit import Array, Record
from tdgui.errors import TaskError
from tdgui.functions.code import error_at, failure
from tdgui.functions.linking import Linker
from tdgui.worlds.functional.calling import NO_GLOBALS, Caller
from tdgui.worlds.functional.generator import PythonGenerator, TaskGenerator
from tdgui.worlds.functional.states import StateForm
from tdgui.worlds.functional.turns import OBSERVE, RESET, BadResult

_thread = threading.local()  # holds `is_silenced`, and `raised`: the exception that stopped the loop


def _print(*words: Any, **options: Any) -> None:
    if not getattr(_thread, "is_silenced", False):
        print(*words, **options)


@contextmanager
def silenced() -> Iterator[None]:
    """Inside, the task's `print` prints nothing. This is for steps that are not the run's own."""
    _thread.is_silenced = True
    try:
        yield
    finally:
        _thread.is_silenced = False


def raised_in_the_loop() -> BaseException | None:
    """The first exception that the loop's calls met on this thread. It is then forgotten."""
    raised: BaseException | None = vars(_thread).pop("raised", None)
    return raised


class Interpreter:
    """Runs a task's functions as Python. It keeps none of the task's state, so runs and threads can share it."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._linker = Linker(compiled=False, added={"print": _print}, no_globals=NO_GLOBALS)
        with self.explaining(), silenced():
            reset = self._function("reset", "rng")
            self.form = StateForm.of(reset(np.random.default_rng(0)))
            self.calls = caller.calls(self.form, self._linker, lambda state: state)
        self.blank = caller.blank_turn(self.form)
        self._structure: Any = np.ctypeslib.as_ctypes_type(self.blank.dtype)

    def _function(self, role: str, parameters: str) -> Any:
        """One of the task's functions with its options bound, so that it takes just these parameters."""
        names: dict[str, Any] = {}
        call = self.caller.call(role, self._linker, names, from_turn=False)
        return eval(f"lambda {parameters}: {call}", names)

    @cached_property
    def draw(self) -> Any:
        """The file's `draw`, as a function of the state and the last action."""
        return self._function("draw", "state, action")

    def turn_in(self, turn_array: Array) -> Record:
        """An array's one turn, with fields that read as Python's own numbers."""
        return self._structure.from_buffer(turn_array)

    def turn(self, pose: Any = ()) -> Record:
        """A new turn, with the state that a pose holds."""
        turn = self._structure.from_buffer_copy(self.blank)
        numbers = list(pose)[: len(turn.pose)]  # a cursor's pose may have room to spare
        turn.pose[: len(numbers)] = numbers
        return turn

    def play(self, turn: Record, actions: list[Any]) -> None:
        """Does what the turn asks for, with the turn's own generator. `actions` has the value of each column."""
        rng = PythonGenerator(TaskGenerator(turn))
        if turn.action == RESET:
            self.calls.reset(turn, rng)
        elif turn.action != OBSERVE:
            self.calls.step(turn, rng, _own_copy(actions[turn.action]))
        self.calls.observe(turn)

    def callback(self, actions: list[Any]) -> Any:
        """What the loop calls, with the address of a turn. It catches everything, so the loop leaves in good order."""

        def answer(address: int) -> None:
            try:
                turn = self._structure.from_address(address)
                if hasattr(_thread, "raised") and turn.action != OBSERVE:
                    return  # the loop has to leave, so that this can be raised
                with np.errstate(all="ignore"):  # as in compiled code
                    self.play(turn, actions)
                turn.answered = True
            except BaseException as error:
                vars(_thread).setdefault("raised", error)

        return CALLBACK(answer)

    @contextmanager
    def explaining(self, function: str = "reset") -> Iterator[None]:
        """Inside, whatever goes wrong is raised with its line and its cause."""
        try:
            with np.errstate(all="ignore"):
                yield
        except (Exception, SystemExit) as error:
            raise self.error_for(error, function) from error

    def error_for(self, error: BaseException, function: str) -> TaskError:
        """The error with its line. A bad answer that names no function is blamed on `function`."""
        task = self.caller.task
        if not isinstance(error, BadResult):
            return TaskError.of(failure(error, task.code.name))
        function = error.function or function
        code = task.functions.get(function, task.functions["step"]).__code__
        return TaskError.of(error_at(code.co_filename, code.co_firstlineno, f"{function} gave {error.cause}"))


def _own_copy(action: Any) -> Any:
    """`step` may write to an action that is an array."""
    return action.copy() if isinstance(action, np.ndarray) else action
