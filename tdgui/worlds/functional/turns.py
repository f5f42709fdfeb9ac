"""A turn is the record that one `reset` or `step` works on. These functions check an answer and write it there.

Each has a compiled form and a Python form. The compiled one raises an error with no message. The turn is then taken
again in Python, whose form words the message.
"""

import math
from typing import Any

import numpy as np
from numba import types

from tdgui.compiled.jit import Record, compiled_as, inline_allocating, record_type
from tdgui.errors import brief

# In place of an action:
RESET = -1
OBSERVE = -2
LARGEST_EXACT = 2**53  # a float holds every whole number up to this
KINDS = (bool, int, float)  # each can hold the values of those before it
_types: Any = types


def turn_type(numbers: int, dimensions: int, options: int) -> np.dtype[Any]:
    """The record type of a turn, given how many numbers its state, its observation and its options have."""
    return record_type(
        rng="u8",
        action="i8",
        pose=("f8", (numbers,)),
        observation=("f8", (dimensions,)),
        reward="f8",
        terminated="?",
        truncated="?",
        answered="?",  # set by the interpreter once all is well
        options=("f8", (max(options, 1),)),
        interpreter="i8",  # the address to call for a task that runs as Python
    )


class BadResult(ValueError):
    """What a function returned cannot be used."""

    def __init__(self, function: str, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.function = function


def numbers_in(value: Any) -> list[Any] | None:
    """Python's own numbers from a number, or from nested tuples, lists or arrays. None if there is anything else."""
    if type(value) in KINDS:
        return [value]
    if isinstance(value, np.ndarray | np.generic):
        return numbers_in(value.tolist())
    if not isinstance(value, tuple | list):
        for kind in KINDS:
            if isinstance(value, kind):  # a subclass, such as an IntEnum
                return [kind(value)]
        return None
    found = []
    for part in value:
        numbers = numbers_in(part)
        if numbers is None:
            return None
        found += numbers
    return found


def state_numbers(function: str, state: Any) -> list[Any]:
    numbers = numbers_in(state)
    if not numbers:
        raise BadResult(function, f"the state {brief(state)}. A state should be a number or a tuple of numbers")
    for number in numbers:
        is_storable = math.isfinite(number) if type(number) is float else abs(number) <= LARGEST_EXACT
        if not is_storable:
            cause = "Its numbers should be finite, and whole ones within ±2**53"
            raise BadResult(function, f"the state {brief(state)}. {cause}")
    return numbers


def store_state(function: str, state: Any, turn: Record) -> None:
    numbers = state_numbers(function, state)
    if len(numbers) != len(turn.pose):
        raise BadResult(function, f"the state {brief(state)}. Like the first, it should be {_count(len(turn.pose))}")
    turn.pose[:] = numbers


def store_answer(answer: Any, turn: Record) -> Any:
    """Stores the reward and the endings that `step` gave, and returns the next state."""
    if not isinstance(answer, tuple | list) or len(answer) not in (3, 4):
        raise BadResult("step", f"{brief(answer)}. It should return (next_state, reward, terminated)")
    rewards = numbers_in(answer[1])
    if rewards is None or len(rewards) != 1 or not abs(rewards[0]) < math.inf:
        raise BadResult("step", f"reward = {brief(answer[1])}. It should be one finite number")
    turn.reward = rewards[0]
    for name, value in zip(("terminated", "truncated"), answer[2:], strict=False):
        if numbers_in(value) not in ([0], [1]):
            raise BadResult("step", f"{name} = {brief(value)}. It should be True or False")
        setattr(turn, name, bool(value))
    return answer[0]


def store_observation(function: str, observation: Any, turn: Record) -> None:
    numbers = numbers_in(observation)
    if numbers is None or len(numbers) != len(turn.observation):
        advice = "" if function == "observe" else ", or define observe(state)"
        wanted = f"{_count(len(turn.observation))}, to fit observation_space{advice}"
        raise BadResult(function, f"the observation {brief(observation)}. It should be {wanted}")
    turn.observation[:] = numbers


def _count(numbers: int) -> str:
    return "one number" if numbers == 1 else f"{numbers} numbers"


def as_kind(kind: Any, number: float) -> Any:
    """Turns a stored float back into the bool or int that it began as, unless that would change its value."""
    if kind is bool and number in (0, 1):
        return bool(number)
    return int(number) if kind is not float and number % 1 == 0 and abs(number) <= LARGEST_EXACT else number


@compiled_as(as_kind)
def _compiled_as_kind(kind: Any, number: Any) -> Any:
    """The kinds were widened before compiling, so each holds its number."""
    return lambda kind, number: kind(number)


def write(value: Any, numbers: Any, place: int) -> Any:
    """Compiled only. Writes a value's numbers from this place on, and returns the next place."""


@compiled_as(write)
def _compiled_write(value: Any, numbers: Any, place: Any) -> Any:
    if isinstance(value, _types.Float | _types.Integer | _types.Boolean):
        return _write_whole_number if isinstance(value, _types.Integer) else _write_number
    if isinstance(value, _types.BaseTuple):
        return _tuple_writer(len(value))
    if isinstance(value, _types.Array):
        return lambda value, numbers, place: _write_each(value.flat, numbers, place)
    return _write_each if isinstance(value, _types.List) else None


@inline_allocating
def _write_number(value: Any, numbers: Any, place: int) -> int:
    if place >= len(numbers):
        raise ValueError
    numbers[place] = value
    return place + 1


def _write_whole_number(value: Any, numbers: Any, place: int) -> int:
    if not -LARGEST_EXACT <= value <= LARGEST_EXACT:
        raise ValueError
    return _write_number(value, numbers, place)


@inline_allocating
def _write_each(value: Any, numbers: Any, place: int) -> int:
    for part in value:
        place = write(part, numbers, place)
    return place


def _tuple_writer(length: int) -> Any:
    """The parts of a tuple can differ in type, so a loop cannot go over them."""
    lines = [f"    place = write(value[{i}], numbers, place)" for i in range(length)]
    namespace = {"write": write, "__name__": __name__}
    exec("\n".join([f"def write_{length}(value, numbers, place):", *lines, "    return place"]), namespace)
    return namespace[f"write_{length}"]


@compiled_as(store_state)
def _compiled_store_state(function: Any, state: Any, turn: Any) -> Any:
    def store_state(function: str, state: Any, turn: Record) -> None:
        if write(state, turn.pose, 0) != len(turn.pose):
            raise ValueError
        zero = 0.0
        for place in range(len(turn.pose)):
            zero += 0.0 * turn.pose[place]  # NaN if any is not finite, at the cost of one test
        if zero != 0:
            raise ValueError

    return store_state


@inline_allocating
def _flag(value: Any) -> bool:
    if value != 0 and value != 1:
        raise ValueError
    return bool(value)


@inline_allocating
def _store_three_values(answer: Any, turn: Record) -> Any:
    turn.reward = answer[1]
    if not math.isfinite(turn.reward):
        raise ValueError
    turn.terminated = _flag(answer[2])
    return answer[0]


def _store_four_values(answer: Any, turn: Record) -> Any:
    turn.truncated = _flag(answer[3])
    return _store_three_values(answer, turn)


@compiled_as(store_answer)
def _compiled_store_answer(answer: Any, turn: Any) -> Any:
    if not isinstance(answer, _types.BaseTuple):
        return None
    if not all(isinstance(part, _types.Float | _types.Integer | _types.Boolean) for part in answer.types[1:]):
        return None
    return {3: _store_three_values, 4: _store_four_values}.get(len(answer))


@compiled_as(store_observation)
def _compiled_store_observation(function: Any, observation: Any, turn: Any) -> Any:
    def store_observation(function: str, observation: Any, turn: Record) -> None:
        if write(observation, turn.observation, 0) != len(turn.observation):
            raise ValueError

    return store_observation
