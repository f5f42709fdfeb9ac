"""Whether a user's task runs compiled: numba has to take it, and the result has to do what Python does."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions import guards
from tdgui.functions.linking import Uncompilable, place_of_refusal
from tdgui.worlds.functional.dynamics import TooNarrow, Turns, compiled_turns, turn_kernel
from tdgui.worlds.functional.interpreter import Interpreter, silenced
from tdgui.worlds.functional.turns import RESET
from tdgui.worlds.python_envs import trial

TRIAL_STEPS = 100
TRIAL_SECONDS = 1  # for a task whose steps are slow in Python
COMPARED = ("pose", "observation", "reward", "terminated", "truncated")
_refusals: dict[str, str] = {}  # why numba could not compile a task, by `Turns.name`


def checked_turns(interpreter: Interpreter, actions: list[Any]) -> Turns:
    """The task's compiled turns, widening the state's form as often as needed. It may raise `Uncompilable`."""
    form = interpreter.form
    while True:
        turns = compiled_turns(interpreter.caller, form, actions)
        try:
            _compile(turns, interpreter)
        except TooNarrow as narrow:
            form = narrow.form
        else:
            _compare(turns, interpreter, actions)
            return turns


def _compile(turns: Turns, interpreter: Interpreter) -> None:
    if turns.name not in _refusals:
        play = turn_kernel(turns)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # numba's advice on speed
                play.compile((play.typeof_pyval(interpreter.blank),))
            return
        except TooNarrow:
            raise
        except Exception as error:  # numba raises many kinds
            _refusals[turns.name] = place_of_refusal(error, interpreter.caller.task.functions["step"])
    raise Uncompilable(_refusals[turns.name])


def _compare(turns: Turns, interpreter: Interpreter, actions: list[Any]) -> None:
    """Plays random steps both ways, and raises `Uncompilable` if they differ, as when numba's integers overflow.

    A turn that fails both ways ends the trial. The run will report it.
    """
    play = turn_kernel(turns)
    deadline = time.thread_time() + TRIAL_SECONDS
    compiled_turn = interpreter.blank.copy()
    is_over = True
    for column in trial.random_columns(len(actions), TRIAL_STEPS):
        compiled_turn["action"] = RESET if is_over else column
        compiled_turn["terminated"] = False
        compiled_turn["truncated"] = False
        python_turn = compiled_turn.copy()
        went_well = play(compiled_turn)
        stuck_at_line = guards.take_stopped_line()
        if stuck_at_line or time.thread_time() > deadline:
            return
        went_well_in_python = _plays_in_python(interpreter, python_turn, actions)
        if not (went_well or went_well_in_python):
            return
        if not (went_well and went_well_in_python and _agree(compiled_turn, python_turn)):
            function = "reset" if is_over else "step"
            name = Path(interpreter.caller.task.code.name).name
            raise Uncompilable(f"compiled, {function} in {name} does not do what it does in Python")
        is_over = compiled_turn["terminated"][0] or compiled_turn["truncated"][0]


def _agree(one: Array, other: Array) -> bool:
    differing = (name for name in COMPARED if one[name].tobytes() != other[name].tobytes())  # seldom any
    return all(np.allclose(one[name], other[name], equal_nan=True) for name in differing)


def _plays_in_python(interpreter: Interpreter, turn_array: Array, actions: list[Any]) -> bool:
    try:
        with silenced(), np.errstate(all="ignore"):
            interpreter.play(interpreter.turn_in(turn_array), actions)
    except (Exception, SystemExit):
        return False
    return True
