"""A task's functions as the loop's `reset` and `step`: compiled where numba can, and else called back as Python."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import address_of, as_tuple, call_python, either, local_copy, rarely
from tdgui.compiled.jit import Array, Record, compiled_as, inline, inline_allocating, inline_strict, kernel
from tdgui.functions.code import scope_of
from tdgui.functions.constants import LOOKUPS, AsTuples
from tdgui.functions.linking import Linker
from tdgui.worlds.buckets import are_small_whole_numbers, have_a_row, row_of
from tdgui.worlds.functional.calling import NO_GLOBALS, Caller
from tdgui.worlds.functional.generator import TaskGenerator
from tdgui.worlds.functional.states import StateForm
from tdgui.worlds.functional.turns import OBSERVE, RESET
from tdgui.worlds.world import FAILED, Dynamics


class Turns(NamedTuple):
    """Each takes a turn, fills in its answer, and returns whether all went well."""

    reset: Callable[[Record], bool]
    step: Callable[[Record], bool]
    observe: Callable[[Record], bool]
    name: str  # unique to the task's code
    built_in: bool = False  # one of ours, whose observations need no check


class TooNarrow(Exception):
    """Raised while compiling, when a function returns a state that needs this wider form."""

    def __init__(self, form: StateForm) -> None:
        self.form = form


@inline
def _ask_python(turn: Record) -> Any:
    call_python(turn.interpreter, address_of(turn))
    return turn.answered


IN_PYTHON = Turns(_ask_python, _ask_python, _ask_python, "python")
_compiled: dict[str, Turns] = {}
_dynamics: dict[tuple[str, int, bool, bool], Dynamics] = {}
_turn_kernels: dict[str, Any] = {}


def compiled_turns(caller: Caller, form: StateForm, actions: list[Any]) -> Turns:
    """A task's turns, for numba. They are compiled when a kernel first calls them, and shared by equal code."""
    linker = Linker(True, _use_tuples, caller.task.built_in, LOOKUPS, no_globals=NO_GLOBALS, inline=inline_strict)
    action_at = _action_picker(actions, linker)
    _, reset, step, observe = caller.calls(form, linker, _form_check(form))
    built_in = caller.task.built_in
    name = ("builtin" if built_in else "task") + linker.short_digest

    def reset_turn(turn: Record) -> bool:
        try:
            reset(turn, TaskGenerator(turn))
            observe(turn)
        except Exception:
            return False
        return True

    def step_turn(turn: Record) -> bool:
        try:
            step(turn, TaskGenerator(turn), action_at(turn.action))
            observe(turn)
        except Exception:
            return False
        return True

    def observe_turn(turn: Record) -> bool:
        try:
            observe(turn)
        except Exception:
            return False
        return True

    for function in (reset_turn, step_turn, observe_turn):
        inline_allocating(_named(function, name))
    return _compiled.setdefault(name, Turns(reset_turn, step_turn, observe_turn, name, built_in))


def _named(function: Any, name: str) -> Any:
    """Gives a function a unique name. numba links by name across the process, so two that shared one would clash."""
    function.__qualname__ = f"{function.__name__}_{name}"
    return function


def _use_tuples(function: Any, node: ast.FunctionDef) -> None:
    """Rewrites a function's use of outside constants with `AsTuples`. A local name hides an outside one."""
    local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
    scope = scope_of(function)
    AsTuples({name: value for name, value in scope.items() if name not in local}).visit(node)


def _action_picker(actions: list[Any], linker: Linker) -> Any:
    """A compiled function from a column of the table to the action that `step` takes."""
    first = actions[0]
    linker.value(actions)
    if isinstance(first, int):
        return inline(_named(lambda column: first + column, linker.short_digest))
    values: Any = np.array(actions) if isinstance(first, np.ndarray) else tuple(actions)
    return inline_allocating(_named(lambda column: values[column], linker.short_digest))


def _form_check(form: StateForm) -> Callable[[Any], Any]:
    """A function that returns its state unchanged. Compiling a call raises `TooNarrow` if the form cannot hold it."""

    def checked(state: Any) -> Any:
        """Compiled only. It does its work on the state's type."""

    @compiled_as(checked)
    def _compiled_checked(state: Any) -> Any:
        wider = form.widened(state)
        if wider.kinds != form.kinds:
            raise TooNarrow(wider)
        return lambda state: state

    return checked


def turn_kernel(turns: Turns) -> Any:
    """A kernel that plays an array's first turn, apart from any loop. It returns whether all went well."""
    reset_turn, step_turn, _, name, _ = turns

    def play(turn_array: Array) -> bool:
        return reset_turn(turn_array[0]) if turn_array[0].action == RESET else step_turn(turn_array[0])

    if name not in _turn_kernels:
        _turn_kernels[name] = kernel(_named(play, name))
    return _turn_kernels[name]


def dynamics_of(turns: Turns, axes: Array, blank: Array) -> Dynamics:
    """The loop's `data` is the axes, `blank` and the options. `blank` is an array of one turn, for calls to copy."""
    any_whole = bool(axes["whole"].any())
    all_small = are_small_whole_numbers(axes)
    key = turns.name, len(axes), any_whole, all_small
    if key not in _dynamics:
        _dynamics[key] = _dynamics_without_data(turns, len(axes), any_whole, all_small)
    options = tuple(blank["options"][0].tolist())
    return _dynamics[key]._replace(data=(axes, blank, options))


def _dynamics_without_data(turns: Turns, dimensions: int, any_whole: bool, all_small: bool) -> Dynamics:
    reset_turn, step_turn, observe_turn, _, built_in = turns
    in_python = turns is IN_PYTHON

    def finish(now: Record, turn: Record, axes: Array, answered: bool, alone: bool) -> Any:
        """The next row. Branches spare a single run the wait for the checks, but lanes can have none."""
        if alone and rarely(not answered):
            return FAILED
        went_well = answered & (built_in or have_a_row(axes, turn.observation, any_whole))
        if alone and rarely(not went_well):
            return FAILED
        _copy_to_cursor(now, turn, went_well)
        return either(went_well, row_of(axes, turn.observation, alone, all_small), FAILED)

    def reset(data: Any, now: Record) -> Any:
        axes, blank, options = data
        turn = local_copy(blank[0])
        _fill_from_cursor(now, turn, RESET, options)
        return finish(now, turn, axes, reset_turn(turn), True)

    def step(data: Any, now: Record, state: int, action: int, alone: bool) -> tuple[int, float, bool, bool]:
        axes, blank, options = data
        turn = local_copy(blank[0])
        _fill_from_cursor(now, turn, action, options)
        next_state = finish(now, turn, axes, step_turn(turn), alone)
        return next_state, turn.reward, turn.terminated, turn.truncated

    def observe(data: Any, now: Record) -> Any:
        _, blank, options = data
        turn = local_copy(blank[0])
        _fill_from_cursor(now, turn, OBSERVE, options)
        # This state was observed a moment ago, so only Ctrl-C can make it fail. Try again: the next turn reports it.
        if not observe_turn(turn) and in_python:
            observe_turn(turn)
        return as_tuple(turn.observation)

    name = f"{turns.name}_{dimensions}_{any_whole:d}{all_small:d}"
    for function in (finish, reset, step, observe):
        inline(_named(function, name))
    return Dynamics(reset, step, None, observe, name, can_fail=True)


@inline
def _fill_from_cursor(now: Record, turn: Record, action: int, options: Any) -> None:
    """Fills a turn from the cursor. Options come as a tuple, since reading an array would stop lanes vectorising."""
    for place in range(len(options)):
        turn.options[place] = options[place]
    turn.rng = now.rng
    turn.action = action
    turn.terminated = False
    turn.truncated = False
    for place in range(len(turn.pose)):
        turn.pose[place] = now.pose[place]


@inline
def _copy_to_cursor(now: Record, turn: Record, went_well: bool) -> None:
    """Copies a turn that went well to the cursor. A failed one is left for Python to retake."""
    now.rng = either(went_well, turn.rng, now.rng)
    for place in range(len(turn.pose)):
        now.pose[place] = either(went_well, turn.pose[place], now.pose[place])
