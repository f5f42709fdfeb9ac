"""Whether a user's task runs compiled: numba has to take it, and the result has to do what Python does."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions import guards
from tdgui.functions.linking import Uncompilable, place_of_refusal
from tdgui.worlds.functional.dynamics import TooNarrow, Turns, compiled_turns, player_of
from tdgui.worlds.functional.interpreter import Interpreter, silenced
from tdgui.worlds.functional.turns import RESET
from tdgui.worlds.python_envs import trial

TRIAL_STEPS = 100
TRIAL_SECONDS = 1  # for a task whose steps are slow in Python
COMPARED = ("pose", "observation", "reward", "terminated", "truncated")
_refusals: dict[str, str] = {}  # by the name of the turns that numba could not compile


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
        player = player_of(turns)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # numba's advice on speed
                player.compile((player.typeof_pyval(interpreter.blank),))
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
    play = player_of(turns)
    deadline = time.thread_time() + TRIAL_SECONDS
    held = interpreter.blank.copy()
    is_over = True
    for column in trial.random_columns(len(actions), TRIAL_STEPS):
        held["action"] = RESET if is_over else column
        held["terminated"] = held["truncated"] = False
        in_python = held.copy()
        went_well = play(held)
        if vars(guards.overdue).pop("line", None) or time.thread_time() > deadline:
            return
        went_well_in_python = _plays_in_python(interpreter, in_python, actions)
        if not (went_well or went_well_in_python):
            return
        if not (went_well and went_well_in_python and _agree(held, in_python)):
            function = "reset" if is_over else "step"
            name = Path(interpreter.caller.task.code.name).name
            raise Uncompilable(f"compiled, {function} in {name} does not do what it does in Python")
        is_over = held["terminated"][0] or held["truncated"][0]


def _agree(one: Array, other: Array) -> bool:
    first, second = (np.concatenate([turn[name].ravel() for name in COMPARED]) for turn in (one, other))
    return np.allclose(first, second, equal_nan=True)


def _plays_in_python(interpreter: Interpreter, held: Array, actions: list[Any]) -> bool:
    try:
        with silenced(), np.errstate(all="ignore"):
            interpreter.play(interpreter.turn_in(held), actions)
    except (Exception, SystemExit):
        return False
    return True
