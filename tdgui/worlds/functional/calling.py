"""How a task's functions are called on a turn. The same text is compiled, or run by the interpreter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdgui.compiled.jit import inline_allocating
from tdgui.functions.linking import Linker
from tdgui.worlds.functional import turns
from tdgui.worlds.functional.reading import GIVEN, TaskFunctions
from tdgui.worlds.functional.states import StateForm
from tdgui.worlds.spaces import dimensions_of, flattener, subspaces

# The source of `Calls`. `Caller.calls` fills in the braces with expressions for one task.
CALLS = """
def state_in(turn):
    return {state}

def reset(turn, rng):
    store_state("reset", checked({reset}), turn)

def step(turn, rng, action):
    state = state_in(turn)
    store_state("step", checked(store_answer({step}, turn)), turn)

def observe(turn):
    state = state_in(turn)
    store_observation({observer!r}, {observation}, turn)
    {rounding}
"""
NO_GLOBALS = "a variable outside the function is not saved or undone with the run. Keep all that changes in the state"


class Calls(NamedTuple):
    state_in: Callable[..., Any]
    reset: Callable[..., None]
    step: Callable[..., None]
    observe: Callable[..., None]


@dataclass(eq=False)
class Caller:
    """A task's functions with a value for each option."""

    task: TaskFunctions
    options: dict[str, Any]

    @cached_property
    def observation_space(self) -> Any:
        return self.task.space("observation_space", self.options)

    @cached_property
    def action_space(self) -> Any:
        return self.task.space("action_space", self.options)

    @cached_property
    def numeric_options(self) -> dict[str, Any]:
        """The options that are read from the turn, so that a sweep needs one compilation. Others are compiled in."""
        return {name: value for name, value in self.options.items() if isinstance(value, int | float)}

    def blank_turn(self, form: StateForm) -> Any:
        """An array of one turn, which holds the options."""
        dimensions = len(dimensions_of(self.observation_space))
        blank = np.zeros(1, turns.turn_type(len(form.kinds), dimensions, len(self.numeric_options)))
        blank["options"][0, : len(self.numeric_options)] = list(self.numeric_options.values())
        return blank

    def call(self, role: str, linker: Linker, names: dict[str, Any], from_turn: bool = True) -> str:
        """The text that calls one of the functions. What it refers to is added to `names`."""
        names[f"own_{role}"] = linker.link(self.task.functions[role])
        arguments = []
        for parameter, given in self.task.arguments(role):
            if given in GIVEN[role]:
                source = given
            elif given in self.numeric_options and from_turn:
                kind = next(kind for kind in turns.KINDS if isinstance(self.numeric_options[given], kind))
                source = f"{kind.__name__}(turn.options[{list(self.numeric_options).index(given)}])"
            else:
                source = f"{role}_{parameter.name}"
                names[source] = linker.value(self.options[given] if given else parameter.default)
            arguments.append(f"{parameter.name}={source}" if parameter.kind is parameter.KEYWORD_ONLY else source)
        return f"own_{role}({', '.join(arguments)})"

    def calls(self, form: StateForm, linker: Linker, checked: Callable[[Any], Any]) -> Calls:
        """`checked` is given each new state, and returns it."""
        names: dict[str, Any] = {}
        observation = self._observation_source(form, linker, names)
        text = CALLS.format(
            state=form.source(names),
            reset=self.call("reset", linker, names),
            step=self.call("step", linker, names),
            observer=self.task.observer,
            observation=observation,
            rounding=self._rounding_source(),
        )
        # The digest names the compiled code, so it has to cover the text and the fields of the state's named tuples.
        linker.digest.update(text.encode())
        linker.value([getattr(value, "_fields", None) for value in names.values()])
        helpers = turns.as_kind, turns.store_answer, turns.store_observation, turns.store_state, np.float32
        names |= {each.__name__: each for each in helpers} | {"checked": checked, "__name__": __name__}
        exec(text, names)
        if linker.compiled:
            for name in Calls._fields:
                names[name].__qualname__ = f"{name}_{linker.short_digest}"
                inline_allocating(names[name])
        return Calls(*(names[name] for name in Calls._fields))

    def _observation_source(self, form: StateForm, linker: Linker, names: dict[str, Any]) -> str:
        """An expression for the observation of `state`. What it refers to is added to `names`."""
        has_observe = "observe" in self.task.functions
        observation = self.call("observe", linker, names) if has_observe else "state"
        if _has_keys(self.observation_space):
            names["flatten"] = _flattener_by_key(self.observation_space)
            return f"flatten({observation})"
        if linker.compiled and not has_observe:  # the state's numbers will do, without making a state of them
            numbers = "".join(f"turn.pose[{i}]," for i in range(len(form.kinds)))
            return f"({numbers})"
        return observation

    def _rounding_source(self) -> str:
        """Statements that round the numbers that the space holds as float32, before they are put in buckets."""
        places = np.flatnonzero(_are_float32(self.observation_space))
        return "; ".join(f"turn.observation[{i}] = float32(turn.observation[{i}])" for i in places)


def _has_keys(space: Any) -> bool:
    return isinstance(space, spaces.Dict) or any(map(_has_keys, subspaces(space)))


def _flattener_by_key(space: Any) -> Callable[[Any], Any]:
    flatten = flattener(space)

    def by_key(observation: Any) -> Any:
        try:
            return flatten(observation)
        except (TypeError, LookupError):
            raise turns.BadResult("observe", f"no observation with the keys of {space}") from None

    return by_key


def _are_float32(space: Any) -> list[bool]:
    """For each number of an observation, whether the space holds it as float32."""
    if parts := subspaces(space):
        return [is_float32 for part in parts for is_float32 in _are_float32(part)]
    return [space.dtype == np.float32] * len(dimensions_of(space))
