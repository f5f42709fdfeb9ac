"""How the loop calls an algorithm's functions: with the parameters that they name, and nothing else."""

import ast
import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tdgui.compiled.arraylike import plain
from tdgui.compiled.intrinsics import either, known_below
from tdgui.compiled.jit import compiled_as, inline_allocating
from tdgui.compiled.random import Generator, are_chances, sample
from tdgui.functions import recording, syntax
from tdgui.functions.code import definition_of
from tdgui.functions.linking import Linker
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop import targets
from tdgui.learning.loop.agent import Agent
from tdgui.learning.loop.state import FUNCTION_FAILED
from tdgui.learning.parameters import ERROR_NAMES, PARAMETERS
from tdgui.learning.structures.checks import NO_ACTION, refuse, usable
from tdgui.learning.structures.column import Column
from tdgui.learning.structures.last_outcomes import LastOutcomes
from tdgui.learning.structures.linear import seen, seen_traces, seen_visits
from tdgui.learning.structures.priority_queue import PriorityQueue
from tdgui.learning.structures.table import Tables
from tdgui.learning.structures.traces import Alphas

# The two calls, with gaps for the function's own arguments. Without a δ of its own, the error is the change over α.
LEARN = """
def learn(agent):
    plan, now = agent.plan, agent.now
    states = seen(agent.learned, agent.features, False, False).states
    state, next_state = known_below(agent.state, states), known_below(agent.next_state, states)
    action = known_below(now.action, agent.acting.actions)
    chosen_in, t = now.next_state, now.t
    {clear_spare}
    before = {before}
    {update_models}
    result = function({arguments})
    {remember}
    now.error += {error}
    return 0
"""
ESTIMATE = "seen(agent.learned, agent.features, False, False).stored(state, {column})"
MEASURED = "abs({estimate} - before) * (1 / max(now.step_alpha, 1e-300))"  # the division need not wait for the update
CHOOSE = """
def choose(agent, row):
    plan, now = agent.plan, agent.now
    chosen_in = now.next_state if now.taken else now.state
    state = agent.next_state if now.taken else agent.state
    t = now.t + now.taken
    now.spare = -1
    result = function({arguments})
    {remember}
    return action_from(plain(result[0]), agent, state, agent.choice(row)[1])
"""


class Calls(NamedTuple):
    learn: Callable[..., None]
    choose: Callable[..., int] | None
    digest: str  # of all the code and constants that they use


_compiled: dict[str, Calls] = {}  # by digest, so that the same code is compiled once however often it is read


def calls_of(
    algorithm: Algorithm, options: dict[str, Any], compiled: bool, frames: Any, added: dict[str, Any]
) -> Calls:
    """For the loop or for the interpreter. With `frames`, each call reports its lines to `frames(nodes)`.

    `added` are names for the functions to use in place of Python's own.
    """
    functions = algorithm.functions
    memory = algorithm.declared.memory
    nodes: list[Any] = []
    models = [_source(name, algorithm, options, None) for name, each in memory.items() if each.kind == "last_outcomes"]

    def numbers_of(function: Any) -> list[str]:
        return [name for name in _parameters(function) if name in memory and memory[name].kind == "number"]

    def edit(function: Any, node: ast.FunctionDef) -> None:
        if frames and function.__code__.co_filename == algorithm.code.filename:
            recording.instrument(node, nodes)
        if compiled and function is functions["learn"]:
            targets.unbranch_targets(node)
        if function in functions.values():
            syntax.return_more(node, numbers_of(function), ERROR_NAMES if function is functions["learn"] else None)

    linker = Linker(compiled, edit, algorithm.built_in, added | {"_frame": lambda: frames(nodes), targets.PICK: either})
    made: dict[str, Any] = {"choose": None}
    for role, function in functions.items():
        node = definition_of(function)
        names_its_error = node and any(set(syntax.assigned_names(x)) & set(ERROR_NAMES) for x in syntax.own_nodes(node))
        estimate = ESTIMATE.format(column="0" if algorithm.predicts else "action")
        arguments = [
            f"{name}=" * (parameter.kind is parameter.KEYWORD_ONLY) + _source(name, algorithm, options, node)
            for name, parameter in _parameters(function).items()
        ]
        stores = [
            f"agent.memory[agent.starts[{list(memory).index(name)}]] = usable(result[{i}])"
            for i, name in enumerate(numbers_of(function), 1)
        ]
        text = (LEARN if role == "learn" else CHOOSE).format(
            arguments=", ".join(arguments),
            clear_spare="now.spare = -1" if algorithm.asks("rng") else "",
            update_models="; ".join(f"{model}.remember()" for model in models),
            remember="; ".join(stores) or ("pass" if node else "result = (result,)"),
            before="0.0" if names_its_error else estimate,
            error="result[0]" if names_its_error else MEASURED.format(estimate=estimate),
        )
        used = Alphas, Column, Generator, LastOutcomes, PriorityQueue, Tables, action_from, known_below, usable
        views = seen, seen_traces, seen_visits
        namespace: dict[str, Any] = {each.__name__: each for each in (*used, *views)}
        namespace |= {"__name__": __name__}
        namespace |= {"function": linker.link(function), "plain": plain if compiled else _as_it_is}
        linker.digest.update(text.encode())
        exec(text, namespace)
        made[role] = namespace[role]
        made[role].__qualname__ = f"{role}_{linker.short_digest}"
        if compiled:  # the interpreter keeps its exceptions
            made[role] = _guarded(inline_allocating(made[role]))
    calls = Calls(made["learn"], made["choose"], linker.short_digest)
    return _compiled.setdefault(calls.digest, calls) if compiled else calls


def _guarded(call: Callable[..., Any]) -> Callable[..., Any]:
    """Turns an exception into a status. It is a function apart, since each line inside a `try` is slow to compile."""

    @inline_allocating
    def guarded(*arguments: Any) -> Any:
        now = arguments[0].now
        drawn_from = now.rng
        try:
            return call(*arguments)
        except Exception:
            now.status = FUNCTION_FAILED
            now.rng = drawn_from  # so that the interpreter meets the same error
            return 0

    return guarded


def _plain_type(value: Any) -> type:
    return next(kind for kind in (bool, int, float) if isinstance(value, kind))


def _as_it_is(value: Any) -> Any:
    return value


def _parameters(function: Any) -> Any:
    return inspect.signature(function, follow_wrapped=False).parameters


def _source(name: str, algorithm: Algorithm, options: dict[str, Any], function: ast.FunctionDef | None) -> str:
    """The expression that supplies a parameter."""
    memory = algorithm.declared.memory
    # With features, an assignment that ignores the old value sets it. Any other is a step along x.
    only_assigned = function is not None and syntax.is_only_assigned(function, name)
    replaces = name == "e" and syntax.is_ever_replaced(ast.parse(algorithm.code.source), name)
    if name in options:
        value = options[name]
        stored = f"agent.options[{list(options).index(name)}]"
        # Text is compiled in. Numbers are read, so that a sweep over them needs one compilation.
        return repr(value) if isinstance(value, str) else f"{_plain_type(value).__name__}({stored})"
    if name not in memory:
        parameter = PARAMETERS[name]
        source = parameter.source.format(only_assigned=only_assigned, replaces=replaces)
        return f"Column({source})" if algorithm.predicts and parameter.by_state else source
    part = list(memory).index(name)
    kind = memory[name].kind
    if kind == "number":
        return f"agent.memory[agent.starts[{part}]]"
    if kind == "last_outcomes":
        return f"LastOutcomes(now, agent.acting, agent.memory, agent.starts[{part}])"
    if kind == "priority_queue":
        return f"PriorityQueue(agent.acting, agent.memory, agent.starts[{part}])"
    if kind == "state_table" or (kind == "table" and algorithm.predicts):
        return f"Column(seen(agent.state_table({part}), agent.features, False, {only_assigned}))"
    table = f"seen(agent.table({part}), agent.features, False, {only_assigned})"
    if kind == "table":
        return table
    count = memory[name].count
    return f"Tables({table}, {_source(count, algorithm, options, function) if count in options else count})"


def action_from(answer: Any, agent: Agent, state: int, chances: Any) -> Any:
    """`choose` answers with an action, or with every action's probability."""
    if isinstance(answer, int | np.integer):
        return _given_action(int(answer), agent, state, chances)
    if np.ndim(answer) != 1:
        raise ValueError(f"choose should return an action, or a probability for each action, not {answer!r}")
    return _sampled_action(np.asarray(answer, float), agent, state, chances)


@compiled_as(action_from)
def _compiled_action_from(answer: Any, agent: Any, state: Any, chances: Any) -> Any:
    return _given_action if isinstance(answer, types.Integer) else _sampled_action


@inline_allocating
def _given_action(answer: Any, agent: Agent, state: int, chances: Any) -> Any:
    if not 0 <= answer < len(chances):
        refuse(NO_ACTION, answer, len(chances))
    if not agent.acting.offers(state, answer):
        raise ValueError("choose picked an action that the mask rules out")
    chances[0] = math.nan  # they are not known
    return np.int64(answer)


def _sampled_action(answer: Any, agent: Agent, state: int, chances: Any) -> Any:
    if len(answer) != len(chances) or not are_chances(answer):
        raise ValueError("choose should return a probability for each action, and they should sum to 1")
    action = _given_action(sample(answer, Generator(agent.now).bits()), agent, state, chances)
    for each in range(len(chances)):
        chances[each] = answer[each]
    return action
