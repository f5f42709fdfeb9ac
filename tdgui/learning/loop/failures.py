"""Putting into words why the loop failed. Compiled code only knows whose function it was."""

from collections.abc import Sequence

import numpy as np

from tdgui.errors import CodeError
from tdgui.functions import guards
from tdgui.functions.code import error_at, failure
from tdgui.functions.recording import StopRecording
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.program import Program
from tdgui.learning.loop.state import FEATURES_FAILED, FUNCTION_FAILED, WORLD_FAILED
from tdgui.learning.policies.following import POLICY_FAULTS, Following

MID_UPDATE = {FUNCTION_FAILED, FEATURES_FAILED, *POLICY_FAULTS}  # the failures that can leave a step half done


def raise_any_failure(
    statuses: list[int], program: Program, arrays: Arrays, following: Following | None, seeds: Sequence[int]
) -> None:
    """`statuses` has one for each run. Whoever owns the code that failed finds the words."""
    if FUNCTION_FAILED in statuses:
        run = statuses.index(FUNCTION_FAILED)
        raise _algorithm_failure(program, arrays, run, seeds[run])
    if FEATURES_FAILED in statuses:
        assert program.features and arrays.features
        scratch = arrays.features.scratch[statuses.index(FEATURES_FAILED)]
        program.features.fail(scratch[: len(program.world.buckets.dimensions)])
    if following and not POLICY_FAULTS.isdisjoint(statuses):
        following.fail(statuses, arrays)
    if WORLD_FAILED in statuses:
        run = statuses.index(WORLD_FAILED)
        program.world.fail(arrays.cursors[run], seeds[run])


def _algorithm_failure(program: Program, arrays: Arrays, lane: int, seed: int) -> BaseException:
    """The error to raise, with the line, the cause and the transition."""
    code = program.algorithm.code
    world = program.world
    now = arrays.cursors[lane]
    raised = program.interpreter.raised.pop(lane, None)
    if isinstance(raised, KeyboardInterrupt):
        return raised
    if raised is None and (line := guards.take_stopped_line()):
        error = error_at(code.filename, line, str(guards.endless(guards.COMPILED_SECONDS)))
    elif raised := raised or _raised_in_python(program, arrays, lane):
        error = failure(raised, code.name)
    else:
        error = CodeError(f"{code.name}: it raised an exception, or came to a number that cannot be stored.")

    transition = f"S = {now.state} ({world.buckets.name(now.state)})"
    if now.taken:
        transition += f", A = {now.action} ({world.action_names[now.action]}), R = {now.reward:g}"
        transition += f", S′ = {now.next_state}"
        if now.terminated or now.truncated:
            transition += " (terminal)" if now.terminated else " (time limit)"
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
    except StopRecording:
        return None
    except (Exception, SystemExit) as error:
        return error
    return None
