"""Getting the compiler ready while the user edits, so that the first save starts as promptly as later ones."""

import warnings
from typing import Any

import numba

from tdgui.compiled.jit import OPTIONS
from tdgui.learning.program import Program, _compiling

_warm: set[object] = set()  # the kinds of task whose parts this process has compiled


def needs_warming(program: Program) -> bool:
    """A loop that came from the disk's cache leaves its parts uncompiled, and they take longer than the loop."""
    if not program.compiled or program.obstacle:
        return False
    kind = program.world.dynamics.step
    needed = kind not in _warm and not program._loop.stats.cache_misses
    _warm.add(kind)
    return needed


def warm_up(program: Program) -> None:
    """Compiles a copy of the loop and throws it away. It runs none of the user's code."""
    loop = program._loop
    copy: Any = numba.njit(**OPTIONS)(loop.py_func)
    with _compiling, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # numba's advice on speed
        copy.compile(loop.signatures[0])
