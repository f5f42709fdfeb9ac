"""The compiled half of the bridge: the `reset` and `step` that the loop calls, which call back into Python.

Python gets one number, which says what is `asked`, and writes its answer into an array. `answers.py` describes both.
"""

import math
from typing import Any

import numpy as np

from tdgui.compiled.intrinsics import call_python
from tdgui.compiled.jit import Record, inline, inline_allocating
from tdgui.compiled.random import GOLDEN, mix
from tdgui.worlds.buckets import have_a_row, row_of
from tdgui.worlds.python_envs.answers import OBSERVATION, REWARD, TERMINATED, TRUNCATED
from tdgui.worlds.world import FAILED


@inline
def ask(data: Any, asked: int) -> int:
    """Returns the observation's row, or FAILED. The latest action `mask` is copied to that row of `allowed`."""
    axes, address, answer, mask, allowed = data
    answer[REWARD] = math.nan  # stays so if Python raises
    call_python(address, asked)
    observation = answer[OBSERVATION:]
    if not math.isfinite(answer[REWARD]) or not have_a_row(axes, observation, True):
        return FAILED
    state = row_of(axes, observation)
    for action in range(len(mask)):
        allowed[state, action] = mask[action]
    return state


@inline
def reset(data: Any, now: Record) -> int:
    seed = mix(now.key + GOLDEN * np.uint64(now.episodes)) >> np.uint64(33)  # 31 bits, which every library accepts
    return ask(data, -1 - int(np.int64(seed)))


@inline
def step(data: Any, now: Record, state: int, action: int, alone: bool) -> tuple[int, float, bool, bool]:
    next_state = ask(data, action)
    _, _, answer, _, _ = data
    return next_state, answer[REWARD], answer[TERMINATED] != 0, answer[TRUNCATED] != 0


@inline_allocating  # without reference counts, numba lets no function return a view
def observe(data: Any, now: Record) -> Any:
    _, _, answer, _, _ = data
    return answer[OBSERVATION:]
