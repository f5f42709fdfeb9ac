"""An algorithm joined to a task: compiled into the loop where numba can, and else called back as Python."""

import ctypes
import gc
import hashlib
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled import lanes
from tdgui.compiled.jit import Array
from tdgui.errors import notices
from tdgui.features.features import Features
from tdgui.functions.linking import Uncompilable, place_of_refusal
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop.agent import Arrays, Shape
from tdgui.learning.loop.calling import Calls
from tdgui.learning.loop.interpreter import Interpreter, choose_in_python, learn_in_python, linked
from tdgui.learning.loop.lanes import build_lanes
from tdgui.learning.loop.passes import Recipe
from tdgui.learning.loop.plans import Constants
from tdgui.learning.loop.single import build_loop
from tdgui.learning.loop.state import REQUEST
from tdgui.learning.policies.off_policy import Policies
from tdgui.worlds.sampling import SamplingTables, certain
from tdgui.worlds.world import World

NEEDING_WORK = {"next_action", "next_policy", "e", "episode", "is_first_visit", "rho", "model"}
WALKED_LISTS = {"e", "model"}  # most of a step then goes over one of these, which keeps the processor busy as it is
FEWEST_IN_LANES = 4  # runs
MANY_IN_LANES = 10

_loops: dict[str, Any] = {}  # by their recipes' names
_refusals: dict[str, str] = {}  # for each algorithm that numba cannot compile, where it stopped
_announced: set[tuple[str, str]] = set()
_compiling = threading.Lock()


@contextmanager
def _compiler() -> Iterator[None]:
    with _compiling, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # numba's advice on speed
        was_collecting = gc.isenabled()
        gc.disable()  # numba makes so many objects that collecting would take a tenth of its time
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()


class Program:
    def __init__(
        self,
        world: World,
        features: Features | None,
        algorithm: Algorithm,
        options: dict[str, Any],
        policies: Policies,
        plans: Array,
        runs: int,
    ) -> None:
        self.runs = runs
        self.may_use_lanes = True  # a small job may say no, before its first step
        self.features = features
        self.world = world
        self.algorithm = algorithm
        self.options = options
        self.policies = policies
        self.plans = plans
        actions = world.shape[1]
        masked = world.allowed is not None
        columns = 1 if algorithm.predicts else actions
        computed = features is not None and not features.listed
        self.shape = Shape(actions, columns, masked, masked and not algorithm.predicts, computed)
        self._calls_python = False
        self.interpreter = Interpreter(algorithm, options, plans, self.shape)
        if algorithm.trusted and not algorithm.built_in:
            linked(algorithm, options, "python")  # refuses now what could never be repeated or undone

    @cached_property
    def _digest(self) -> str:
        """What tells this algorithm's code from any other's."""
        try:
            return linked(self.algorithm, self.options, "compiled").digest
        except Uncompilable as refusal:
            digest = hashlib.sha256(f"{self.algorithm.code.filename} {refusal}".encode()).hexdigest()
            self._give_up(digest, str(refusal))
            return digest

    @property
    def why_in_python(self) -> str:
        """Why the algorithm runs as Python, or "" if it does not."""
        return _refusals.get(self._digest, "") if "_digest" in vars(self) else ""

    @property
    def compiled(self) -> bool:
        """Whether the loop is ready. Asking runs none of the user's code."""
        return "_loop" in vars(self) and bool(self._loop.overloads)

    @property
    def needs(self) -> frozenset[str]:
        """What the loop has to keep up to date for this algorithm."""
        declared = self.algorithm.declared
        world = self.world
        overrides_outcomes = not isinstance(world.dynamics.data, SamplingTables) and (world.in_python or world.model)
        return frozenset(
            NEEDING_WORK & {*declared.asks, *declared.calls} | ({"outcome"} if overrides_outcomes else set())
        )

    @property
    def in_lanes(self) -> bool:
        """Whether the runs advance together. Any compiled algorithm and task can, but it is not always quicker."""
        if self.world.in_python or self._calls_python or not self.may_use_lanes:
            return False
        return self.runs >= self._fewest_in_lanes and self.shape.actions <= lanes.NUMBERS and lanes.have_wide_vectors()

    @property
    def _fewest_in_lanes(self) -> float:
        """Lanes gain by doing one run's work while another's waits. That pays less, the less a step has to wait for."""
        if self.needs & WALKED_LISTS:
            return math.inf
        is_a_look_up = self.world.dynamics.aim is not None
        return MANY_IN_LANES if is_a_look_up and self.needs & {"next_action", "episode"} else FEWEST_IN_LANES

    @cached_property
    def _loop(self) -> Any:
        declared = self.algorithm.declared
        dynamics = self.world.dynamics
        self._calls_python = self._digest in _refusals
        if self._calls_python:
            calls = Calls(
                learn_in_python, choose_in_python if declared.chooses else None, f"python{declared.chooses:d}"
            )
        else:
            calls = linked(self.algorithm, self.options, "compiled")
        needs = self.needs
        task = dynamics.name or dynamics.step.__module__.rpartition(".")[2]
        calls_python = self.world.in_python or self._calls_python
        constants = Constants.of(self.plans[0])
        kind = "linear" if self.features else "table"
        way = "lanes" if self.in_lanes else "single"
        compiled_for = way, task, kind, *self.shape, *self.policies, *constants, calls.digest, *sorted(needs)
        name = "-".join(map(str, compiled_for))
        if name not in _loops:
            recipe = Recipe(
                dynamics.reset,
                dynamics.step,
                self.shape,
                self.policies,
                calls.choose,
                needs,
                dynamics.can_fail,
                observe=dynamics.observe,
                aim=dynamics.aim,
            )
            if self.in_lanes:
                _loops.setdefault(name, build_lanes(name, recipe, calls.learn, constants))
            else:
                _loops.setdefault(name, build_loop(name, recipe, calls.learn, constants, calls_python))
        return _loops[name]

    def run(self, requests: Array, arrays: Arrays) -> None:
        data = self.world.dynamics.data
        request = requests[0]
        if request.outcome_is_given and isinstance(data, SamplingTables):  # its loop has no code for that
            data = certain(data, int(request.next_state), float(request.reward), bool(request.terminated))
        arguments = data, self.plans, requests, arrays
        self.compile(arrays)
        if not self.why_in_python:
            self._loop(*arguments)
            return
        callback: Callable[[int], None] = self.interpreter.callback(arrays, bool(request.watching))
        self.plans["interpreter"] = ctypes.cast(callback, ctypes.c_void_p).value  # type: ignore[arg-type]
        with np.errstate(all="ignore"):  # as in compiled code
            self._loop(*arguments)

    def compile(self, arrays: Arrays) -> None:
        if self._loop.overloads:  # `signatures` would hash every type, which takes longer than a short call of the loop
            return
        arguments = self.world.dynamics.data, self.plans, np.zeros(1, REQUEST), arrays
        with _compiler():
            try:
                self._loop.compile(tuple(map(self._loop.typeof_pyval, arguments)))
                return
            except Exception as error:  # numba raises many kinds
                if self.algorithm.built_in or self._calls_python:
                    raise
                self._give_up(self._digest, place_of_refusal(error, self.algorithm.functions["learn"]))
        del self._loop
        self.compile(arrays)

    def _give_up(self, digest: str, why_in_python: str) -> None:
        _refusals[digest] = why_in_python
        if (said := (self.algorithm.code.filename, why_in_python)) not in _announced:  # its constants may have changed
            _announced.add(said)
            notices.warning("%s runs as Python, which is far slower: %s.", self.algorithm.name, why_in_python)
