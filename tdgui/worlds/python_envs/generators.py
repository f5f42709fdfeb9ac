"""The random generators that a user's environment may draw from. A run borrows them, and gives them back unchanged."""

import importlib
import random
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tdgui.worlds.python_envs.objects import SHIPPED, attributes, functions_in, layers

GLOBALS = {"random": random, "np.random": np.random}  # each module has the methods of its hidden generator
KINDS = (random.Random, np.random.RandomState, np.random.Generator)
borrowing = threading.RLock()  # global generators belong to the whole process, so threads take turns


class Generators:
    """Python's and NumPy's global generators, and any that an environment or its module holds."""

    def __init__(self, env: Any = None) -> None:
        held = {} if env is None else _held_by(env)
        self.all = [*GLOBALS.values(), *held.values()]
        # Each held generator's seed is salted with its name, so that no two give the same numbers.
        self.held = [(zlib.crc32(name.encode()), generator) for name, generator in held.items()]
        self.states: list[Any] | None = None  # as they were at the end of the last `borrowed` block

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        for salt, generator in self.held:
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)(seed ^ salt).state
            else:
                generator.seed(seed ^ salt)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Inside, the generators go on from the last such block. Afterwards they have the caller's states again."""
        with borrowing:
            callers = [_state_of(generator) for generator in self.all]
            try:
                if self.states:
                    self._set(self.states)
                yield
            finally:
                self.states = [_state_of(generator) for generator in self.all]
                self._set(callers)

    def _set(self, states: list[Any]) -> None:
        for generator, state in zip(self.all, states, strict=True):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = state
            elif hasattr(generator, "set_state"):
                generator.set_state(state)
            else:
                generator.setstate(state)


@contextmanager
def fixed_seeds() -> Iterator[None]:
    """Inside, every draw is the same each time. A layout that is drawn while a task is made is then part of the task.

    That includes NumPy generators made without a seed, which ask `randbits` for one.
    """
    seeding: Any = importlib.import_module("numpy.random.bit_generator")
    generators = Generators()
    with generators.borrowed():
        generators.seed(0)
        entropy = getattr(seeding, "randbits", None)
        seeding.randbits = _bits_for(threading.get_ident(), entropy)
        try:
            yield
        finally:
            seeding.randbits = entropy


def _bits_for(thread: int, entropy: Any) -> Any:
    """A stand-in for `randbits` that gives this thread fixed bits, and leaves other threads their entropy."""
    fixed = random.Random(0).getrandbits
    return lambda count: fixed(count) if threading.get_ident() == thread else entropy(count)


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if not hasattr(generator, "get_state"):
        return generator.getstate()
    state = generator.get_state(legacy=False)
    if state["bit_generator"] == "MT19937":
        state["state"]["key"] = state["state"]["key"].tolist()  # NumPy sets a list 15 times quicker than an array
    return state


def _held_by(env: Any) -> dict[str, Any]:
    """By name: the generators in the environment's attributes, and in the modules of its code."""
    classes = [kind for layer in layers(env) for kind in type(layer).__mro__]
    users_classes = [kind for kind in classes if not kind.__module__.startswith(("gymnasium.", *SHIPPED))]
    owners = [*layers(env), *users_classes]
    functions = [function for owner in owners for function in functions_in(owner)]
    modules = {id(function.__globals__): function.__globals__ for function in functions}
    namespaces = [*map(attributes, owners), *map(dict, modules.values())]
    if any("sample" in function.__code__.co_names for function in functions):  # it may sample one of its spaces
        spaces = {name: getattr(env, name, None) for name in ("observation_space", "action_space")}
        namespaces.append({name: getattr(space, "np_random", None) for name, space in spaces.items()})

    found: dict[str, Any] = {}
    for namespace in namespaces:
        for name, value in namespace.items():
            seedable = isinstance(value, KINDS) and not isinstance(value, random.SystemRandom)
            if not seedable or name == "_np_random":  # the adapter seeds that one
                continue
            if not any(value is other for other in found.values()):
                namesakes = sum(key.rstrip("'") == name for key in found)
                found[name + "'" * namesakes] = value  # rng, rng', rng'' and so on, so that each gets its own seed
    return found
