"""An algorithm: a `learn` function, perhaps a `choose` function, and what they declare."""

import ast
import inspect
import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tdgui.errors import CodeError, NeedsConsent, suggest
from tdgui.functions.code import Code, definition_of, error_at
from tdgui.functions.syntax import assigned_names, own_nodes
from tdgui.learning.helpers import Memory
from tdgui.learning.parameters import PARAMETERS

OPTIMAL = "optimal"
ON_POLICY = "on-policy"
# The constants that a file may set.
DECLARED = ("NAME", "CONVERGES_TO", "FORM_OF", "TRACE", "DIFFERENTIAL", "OFF_POLICY", "TABULAR")
TABLES = ("Q", "V", "e", "N")


@dataclass(frozen=True)
class Declaration:
    """All that can be known of an algorithm without running it. A run file holds this beside the source."""

    name: str
    asks: tuple[str, ...]  # the PARAMETERS that its functions name
    options: dict[str, Any]  # with their defaults
    memory: dict[str, Memory]
    converges_to: str | None  # OPTIMAL, ON_POLICY, or None for neither
    chooses: bool = False  # whether it has its own `choose`
    calls: tuple[str, ...] = ()  # which of the methods `mark`, `is_first_visit` and `rho` it uses
    form_of: tuple[str, ...] = ()  # the built-ins that stand for this one when a setting calls for it
    trace: str = ""  # the kind of trace that does so
    differential: bool = False  # whether its values are relative to the average reward, with no discount
    off_policy: bool | None = None  # whether it can learn from another policy's actions, if it says
    tabular: bool = False  # whether it makes no sense with features

    def data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Declaration":
        fields: Any = {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}
        memory = {name: Memory(**each) for name, each in data["memory"].items()}
        return cls(**fields | {"memory": memory})


@dataclass(eq=False)
class Algorithm:
    setting: str  # what `algorithm` says for it
    code: Code
    entry: str  # the name of its learning function
    declared: Declaration
    built_in: bool = False
    trusted: bool = True  # code from a run file is not, until the user says so
    linked: dict[Any, Any] = field(default_factory=dict, repr=False)  # its runnable copies

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "functions"} | {"linked": {}}

    @classmethod
    def read(cls, setting: str, code: Code, entry: str = "", built_in: bool = False) -> "Algorithm":
        """Runs the code, to see what it defines."""
        entry = entry or _entry_of(code)
        declared = _declaration(code, entry)
        if not built_in:  # every launch reads all of the built-ins, and checking takes longer than reading
            _check(_functions(code, entry), list(declared.asks), declared.options, declared.memory)
        return cls(setting, code, entry, declared, built_in)

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def predicts(self) -> bool:
        return "V" in self.declared.asks

    @property
    def uses_ratios(self) -> bool:
        return self.asks("rho") or self.asks("next_rho") or "rho" in self.declared.calls

    @property
    def can_evaluate(self) -> bool:
        """Whether it can learn the Q of a fixed policy."""
        return not (self.predicts or self.declared.chooses) and (self.uses_ratios or self.asks("next_policy"))

    @property
    def off_policy(self) -> bool:
        """Whether it learns what it should from another policy's actions."""
        declared = self.declared
        if declared.chooses or declared.off_policy is not None:
            return bool(declared.off_policy) and not declared.chooses
        if self.uses_ratios or self.predicts:
            return self.uses_ratios
        uses_later_actions = any(map(self.asks, ("next_action", "e", "episode")))
        return declared.converges_to == OPTIMAL or (self.asks("next_policy") and not uses_later_actions)

    def asks(self, parameter: str) -> bool:
        return parameter in self.declared.asks

    @cached_property
    def functions(self) -> dict[str, Any]:
        """`learn`, and `choose` if it has one."""
        if not self.trusted:
            raise NeedsConsent.of("algorithm", self.setting)
        if _declaration(self.code, self.entry) != self.declared:
            raise CodeError(f"{self.code.name}: this is not the code that the run was trained with.")
        return _functions(self.code, self.entry)


def _entry_of(code: Code) -> str:
    """`learn`, or else the file's only function that takes a table."""
    if "learn" in code.namespace:
        return "learn"
    own = {name: value for name, value in code.namespace.items() if inspect.isfunction(value) and name != "choose"}
    found = [name for name, value in own.items() if {"Q", "V"} & inspect.signature(value).parameters.keys()]
    if len(found) != 1:
        way = f"Name one, as in {Path(code.name).name}:{found[0]}" if found else "Define learn(Q, state, action, ...)"
        raise CodeError(f"{code.name}: it is not clear which function is the algorithm. {way}.")
    return found[0]


def _functions(code: Code, entry: str) -> dict[str, Any]:
    found = {"learn": code.namespace.get(entry), "choose": code.namespace.get("choose")}
    found = {role: getattr(value, "py_func", value) for role, value in found.items()}  # under numba's decorator
    if not inspect.isfunction(found["learn"]):
        names = [name for name, value in code.namespace.items() if inspect.isfunction(value)]
        raise CodeError(f"{code.name}: {entry} is not a plain function there. {suggest(entry, names)}")
    return {role: value for role, value in found.items() if inspect.isfunction(value)}


def _declaration(code: Code, entry: str) -> Declaration:
    functions = _functions(code, entry)
    asks: list[str] = []
    defaults: dict[str, Any] = {}
    for role, function in functions.items():
        for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if problem := _problem_with(parameter, role, defaults):
                raise _error_in(function, problem)
            if name in PARAMETERS and not isinstance(defaults.get(name, parameter.default), Memory):
                asks.append(name)
            else:
                defaults.setdefault(name, parameter.default)
    memory = {name: value for name, value in defaults.items() if isinstance(value, Memory)}
    options = {name: value for name, value in defaults.items() if name not in memory}

    constants = code.namespace
    converges_to = constants.get("CONVERGES_TO", _likely_limit(asks, "choose" in functions))
    if converges_to not in (OPTIMAL, ON_POLICY, None):
        raise CodeError(f'{code.name}: CONVERGES_TO should be "{OPTIMAL}", "{ON_POLICY}" or None.')
    own = [value for value in code.namespace.values() if inspect.isfunction(value)]
    texts = [code.source, *code.siblings.values(), *(f".{name}(" for each in own for name in each.__code__.co_names)]
    return Declaration(
        name=str(constants.get("NAME") or (Path(code.name).stem if entry == "learn" else entry)),
        asks=tuple(dict.fromkeys(asks)),
        options=options,
        memory=memory,
        converges_to=converges_to,
        chooses="choose" in functions,
        calls=tuple(name for name in ("mark", "is_first_visit", "rho") if any(f".{name}(" in text for text in texts)),
        form_of=tuple(constants.get("FORM_OF", ())),
        trace=str(constants.get("TRACE", "")),
        differential=bool(constants.get("DIFFERENTIAL")),
        off_policy=bool(constants["OFF_POLICY"]) if "OFF_POLICY" in constants else None,
        tabular=bool(constants.get("TABULAR")),
    )


def _likely_limit(asks: list[str], chooses: bool) -> str | None:
    """For a function that does not say. One that looks at its own policy learns that policy's values."""
    if not {"next_action", "next_policy", "episode"} & set(asks):
        return OPTIMAL
    return None if chooses else ON_POLICY


def _problem_with(parameter: inspect.Parameter, role: str, declared: dict[str, Any]) -> str:
    name = parameter.name
    default = parameter.default
    known = [each for each, about in PARAMETERS.items() if role == "learn" or about.when_choosing]
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return f"name each parameter, without a *. It can ask for {', '.join(known)}"
    if isinstance(default, Memory) or name in known or name in declared:
        return ""
    if default is parameter.empty or name in PARAMETERS:
        guess = suggest(name, known)
        return (
            f"{role} cannot ask for {name!r}. {guess + ' ' if guess.endswith('?') else ''}It can ask for "
            f"{', '.join(known)}. Any other parameter is an option, and needs a default, as in sigma=0.5"
        )
    if not isinstance(default, int | float | str) or (isinstance(default, float) and not math.isfinite(default)):
        return f"{name}'s default should be a number, True, False, some text, or memory such as tdgui.table()"
    return ""


def _check(functions: dict[str, Any], asks: list[str], options: dict[str, Any], memory: dict[str, Memory]) -> None:
    learn = functions["learn"]
    if ("Q" in asks) == ("V" in asks):
        raise _error_in(learn, "it should ask for either Q or V. For a V beside Q, write V=tdgui.state_table()")
    if "next_rho" in asks and "next_action" not in asks:
        raise _error_in(learn, "next_rho is the ratio for A′, so it should ask for next_action too")
    if "choose" in functions and ("V" in asks or "next_policy" in asks):
        raise _error_in(functions["choose"], "an algorithm with its own choose cannot ask for V or next_policy")
    for name, each in memory.items():
        if type(options.get(each.count, each.count)) is not int:  # type: ignore[arg-type]
            raise _error_in(learn, f"the count of {name} should be a whole number, or the name of such an option")
    tables = {*TABLES} & {*asks} | {name for name, each in memory.items() if each.kind != "number"}
    for function in functions.values():
        node = definition_of(function)
        given = inspect.signature(function).parameters.keys()
        if node is None and (given & memory.keys()) - tables:
            raise _error_in(function, "tdgui.number() needs the function's text. Define it in a file or a notebook")
        if node:
            _check_tables_are_not_rebound(node, tables & given, function.__code__.co_filename)


def _check_tables_are_not_rebound(function: ast.FunctionDef, tables: set[str], filename: str) -> None:
    assignments = (node for node in own_nodes(function) if isinstance(node, ast.Assign))
    for assignment in assignments:
        for name in assigned_names(assignment):
            if name in tables:
                cause = f"this makes {name} a new variable, and the table would not change. Use +=, *= or {name}[...] ="
                raise error_at(filename, assignment.lineno, cause)


def _error_in(function: Any, cause: str) -> CodeError:
    return error_at(function.__code__.co_filename, function.__code__.co_firstlineno, cause)
