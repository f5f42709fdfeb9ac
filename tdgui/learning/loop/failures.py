"""Putting into words why an algorithm's function failed. Compiled code only knows that it did."""

import numpy as np

from tdgui.errors import CodeError
from tdgui.functions import guards
from tdgui.functions.code import error_at, failure
from tdgui.functions.recording import Enough
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.program import Program


def failure_of(program: Program, arrays: Arrays, lane: int, seed: int) -> BaseException:
    """The error to raise, with the line, the cause and the transition."""
    code = program.algorithm.code
    world = program.world
    now = arrays.cursors[lane]
    raised = program.interpreter.raised.pop(lane, None)
    if isinstance(raised, KeyboardInterrupt):
        return raised
    if raised is None and (line := vars(guards.overdue).pop("line", None)):
        error = error_at(code.filename, line, str(guards.endless(guards.COMPILED_SECONDS)))
    elif raised := raised or _raised_in_python(program, arrays, lane):
        error = failure(raised, code.name)
    else:
        error = CodeError(f"{code.name}: it raised an exception, or came to a number that cannot be stored.")

    transition = f"S = {now.state} ({world.buckets.name(now.state)})"
    if now.taken:
        ending = " (terminal)" if now.terminated else " (time limit)" if now.truncated else ""
        transition += f", A = {now.action} ({world.action_names[now.action]}), R = {now.reward:g}"
        transition += f", S′ = {now.next_state}{ending}"
    error.args = (f"{error}\nThis was step {now.steps + 1:,} with seed {seed}: {transition}.",)
    error.__suppress_context__ = True
    return error


def _raised_in_python(program: Program, arrays: Arrays, lane: int) -> BaseException | None:
    """Tries the step again in the interpreter, whose exceptions know their line."""
    interpreter = program.interpreter
    agent = interpreter.stand_in(arrays, lane)
    try:
        with np.errstate(all="ignore"):
            if program.algorithm.declared.chooses and (program.algorithm.asks("next_action") or not agent.now.taken):
                interpreter.choose(agent, 0)
            if agent.now.taken:
                interpreter.learn(agent)
    except Enough:
        return None
    except (Exception, SystemExit) as error:
        return error
    return None
