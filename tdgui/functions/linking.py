"""Runnable copies of a user's function and of every helper that it calls: for numba, or for the interpreter."""

import ast
import builtins
import dis
import hashlib
import inspect
import linecache
import pickle
import random
import re
import types
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tdgui.compiled import structs
from tdgui.compiled.arraylike import plain
from tdgui.compiled.jit import inline_checked
from tdgui.functions import everyday, guards, syntax  # noqa: F401  # importing `everyday` extends numba
from tdgui.functions.code import MARK, definition_of, error_at, is_users, place, scope_of, undecorated
from tdgui.functions.gathering import global_names

Edit = Callable[[Any, ast.FunctionDef], None]  # given a function, changes its syntax tree
ADDED = {"_watch": guards.watch, "_size": guards.size, "_assigned": guards.assigned, "_plain": plain}
MISSING = object()
UNREPEATABLE = (
    "it draws from a generator of its own, so the run could not be repeated or undone. "
    "Name `rng` as a parameter, and use rng.random(), rng.integers(n), rng.choice(...) or rng.normal()"
)
NO_GLOBALS = (
    "a variable outside the function is not saved or undone with the run. "
    "Make it a parameter that is remembered, as in total=tdgui.number()"
)


class Uncompilable(Exception):
    """numba cannot compile a function. The message says where it stopped."""


def place_of_refusal(error: Exception, function: Any) -> str:
    """Where numba stopped. Its message names the innermost line first, and `function` is blamed if it names none."""
    found = re.search(rf'File "[^"<]*({MARK}[^>]*>)", line (\d+)', str(error))
    found = found or re.search(rf"({MARK}[^>]*>) \((\d+)\)", str(error))
    code = function.__code__
    filename, line = (found[1], int(found[2])) if found else (code.co_filename, code.co_firstlineno)
    text = linecache.getline(filename, line).strip()
    return f"numba cannot compile {place(filename, line)}" + (f" ({text})" if text else "")


class Linker:
    """Makes the copies, for numba if `compiled` and else for the interpreter.

    `edit` changes each function's syntax tree, and `added` has the names that its changes use. `trusted` code gets no
    guards. `no_globals` is the message for a global variable, and `inline` makes a copy callable from compiled code.
    """

    def __init__(
        self,
        compiled: bool,
        edit: Edit | None = None,
        trusted: bool = False,
        added: dict[str, Any] | None = None,
        no_globals: str = NO_GLOBALS,
        inline: Callable[[Any], Any] = inline_checked,
    ) -> None:
        self.no_globals = no_globals
        self.inline = inline
        self.compiled = compiled
        self.edit = edit
        self.trusted = trusted
        self.added = ADDED | (added or {})
        self.digest = hashlib.sha256()  # of all that the copies use
        self._copies: dict[Any, Any] = {}
        self._started: list[Any] = []  # a function that is here, and has no copy yet, calls itself

    @property
    def short_digest(self) -> str:
        """A name for all the code and values that have been linked so far."""
        return self.digest.hexdigest()[:16]

    def link(self, function: Any) -> Any:
        if function in self._copies:
            return self._copies[function]
        code = function.__code__
        if function in self._started:
            if self.compiled:
                raise Uncompilable(f"{place(code.co_filename, code.co_firstlineno)} calls itself")
            return lambda *arguments, **keywords: self._copies[function](*arguments, **keywords)
        self._started.append(function)
        scope = scope_of(function)
        node = definition_of(function)
        linked = self._rewritten(function, syntax.copy_of(node), scope) if node else self._as_it_is(function, scope)
        linked.__defaults__ = function.__defaults__
        linked.__kwdefaults__ = function.__kwdefaults__
        self._add_to_digest(function.__defaults__)
        # numba links by name across the process, so each copy needs a name of its own.
        linked.__qualname__ = f"{code.co_name.strip('<>')}_{self.short_digest}"
        self._copies[function] = self.inline(linked) if self.compiled else linked
        return linked

    def _rewritten(self, function: Any, node: ast.FunctionDef, scope: dict[str, Any]) -> Any:
        filename = function.__code__.co_filename
        local = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        local |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        _strip_header(node)
        for each in ast.walk(node):
            if isinstance(each, ast.Global) or (isinstance(each, ast.Nonlocal) and function.__closure__):
                raise error_at(filename, each.lineno, self.no_globals)
        namespace = {"__name__": __package__, "__builtins__": scope.get("__builtins__", builtins)} | self.added
        syntax.WholeRows().visit(node)
        if self.edit:
            self.edit(function, node)
        _Globals(self, filename, scope, local, namespace).visit(node)
        if not self.trusted:
            syntax.watch_loops(node)
        if self.compiled and not self.trusted:
            syntax.check_assignments(node)
        if self.compiled:
            syntax.ForNumba(local, partial(_takes_structs, namespace), structs.METHODS).visit(node)
        module = ast.fix_missing_locations(ast.Module([node], []))
        self.digest.update(ast.dump(module, include_attributes=True).encode())
        defined: dict[str, Any] = {}
        exec(compile(module, filename, "exec", dont_inherit=True), namespace, defined)
        return defined[node.name]

    def _as_it_is(self, function: Any, scope: dict[str, Any]) -> Any:
        """A copy of a function whose text cannot be read. It compiles only if it needs no guard."""
        code = function.__code__
        if not self.compiled:
            return types.FunctionType(code, function.__globals__, closure=function.__closure__)
        loops = any("JUMP_BACKWARD" in each.opname for each in dis.get_instructions(code))
        if loops or ("random" in code.co_names and "rng" not in code.co_varnames):
            raise Uncompilable(f"the text of {code.co_name} cannot be read")
        self.digest.update(code.co_code)
        self._add_to_digest((code.co_consts, code.co_names, code.co_varnames))
        used = {name: self.value(scope[name]) for name in sorted(global_names(code) & scope.keys())}
        for module in filter(inspect.ismodule, used.values()):
            attributes = [vars(module).get(name) for name in code.co_names]
            self._add_to_digest([attribute for attribute in attributes if not callable(attribute)])
        cells = tuple(types.CellType(used[name]) for name in code.co_freevars)
        return types.FunctionType(code, used | {"__name__": __package__, "__builtins__": builtins}, closure=cells)

    def value(self, value: Any) -> Any:
        """What a copy uses in place of something that the function refers to."""
        value = undecorated(value)
        if inspect.isfunction(value) and is_users(value.__code__.co_filename):
            linked = self.link(value)
            self._add_to_digest(linked.__qualname__)  # which of the helpers it is
            return linked
        self._add_to_digest(value)
        return guards.backwards if value is reversed and self.compiled else value

    def _add_to_digest(self, value: Any) -> None:
        if isinstance(value, tuple | list):
            self.digest.update(f"{type(value)} {len(value)}".encode())
            for item in value:
                self._add_to_digest(item)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.digest.update(pickle.dumps(value))
        else:
            self.digest.update(re.sub(r" at 0x\w+", "", repr(value)).encode())


class _Globals(ast.NodeTransformer):
    """Binds each outside name, and each attribute of a module, to the value that it has now."""

    def __init__(self, linker: Linker, filename: str, scope: dict[str, Any], local: set[str], bound: dict[str, Any]):
        self.linker = linker
        self.filename = filename
        self.scope = vars(builtins) | scope
        self.local = local
        self.bound = bound

    def _look_up(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id not in self.local:
            return self.scope.get(node.id, MISSING)
        if isinstance(node, ast.Attribute):
            owner = self._look_up(node.value)
            if inspect.ismodule(owner):
                return getattr(owner, node.attr, MISSING)
        return MISSING

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> ast.AST:
        value = self._look_up(node)
        if value is MISSING or not isinstance(node.ctx, ast.Load) or ast.unparse(node) in self.linker.added:
            return self.generic_visit(node)
        if _is_another_generator(value):
            raise error_at(self.filename, node.lineno, UNREPEATABLE)
        name = ast.unparse(node).replace(".", "__")
        self.bound[name] = self.linker.value(value)
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    visit_Name = visit_Attribute


def _is_another_generator(value: Any) -> bool:
    owner = getattr(value, "__self__", value)
    generators = np.random.Generator | np.random.RandomState | random.Random
    return isinstance(owner, generators) or str(getattr(value, "__module__", "")).startswith("numpy.random")


def _takes_structs(namespace: dict[str, Any], called: ast.expr) -> bool:
    """Whether what is called can be given tdgui's structs as they are, and needs no real arrays."""
    if isinstance(called, ast.Attribute):
        return called.attr in structs.METHODS
    value = namespace.get(called.id) if isinstance(called, ast.Name) else None
    return _is_helper(value) or structs.is_done_by_structs(value)


def _is_helper(value: Any) -> bool:
    """Whether it is the copy of a user's function, or one of tdgui's own for users to call."""
    return inspect.isfunction(value) and value.__module__.startswith("tdgui.") and value is not guards.backwards


def _strip_header(node: ast.FunctionDef) -> None:
    """Removes decorators, annotations and defaults, which have been evaluated already."""
    node.decorator_list = []
    node.returns = None
    node.args.defaults = []
    node.args.kw_defaults = [None] * len(node.args.kwonlyargs)
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
