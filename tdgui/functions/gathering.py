"""A function object as text: its own lines, with the imports, constants and helpers that it uses above them.

A function from a notebook cell can then be shown, saved and sent to other processes like a file.
"""

import ast
import dis
import inspect
import linecache
import math
import sys
import textwrap
from typing import Any

import cloudpickle
import numpy as np

from tdgui.errors import CodeError
from tdgui.functions.code import Code, definition_of, is_users, scope_of, undecorated

SMALL_ARRAY = 10_000  # items, up to which an array is written out
GAP = [(0, ""), (0, "")]  # two blank lines. A line that the user did not write has the number 0.


class Unreadable(Exception):
    """A function's text cannot be found, or is not what it runs."""


def gather(functions: dict[str, Any], constants: dict[str, Any]) -> Code:
    """Code that defines these functions and constants by these names."""
    name = getattr(next(iter(functions.values())), "__name__", "function")
    gathered = _Gathered()
    try:
        for key, value in (constants | functions).items():
            gathered.define(key, value, always_copy=key in functions)
        code = gathered.code(name)
        if any(_defaults(code.namespace[key]) != _defaults(function) for key, function in gathered.copied.items()):
            raise Unreadable
    except (Unreadable, CodeError):
        return Code(name, "", bound=functions | constants, complete=False)
    return code


class _Gathered:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.heading: list[str] = []  # imports and constants
        self.body: list[tuple[int, str]] = []  # the functions' lines, each with its number
        self.copied: dict[str, Any] = {}
        self.bound: dict[str, Any] = {}
        self.complete = True

    def code(self, name: str) -> Code:
        imports_first = sorted(self.heading, key=lambda line: " = " in line)
        body = self.body if self.heading else self.body[len(GAP) :]
        numbers, texts = zip(*[(0, line) for line in imports_first], *body, strict=True)
        return Code(name, "\n".join(texts) + "\n", bound=self.bound, complete=self.complete, line_numbers=numbers)

    def define(self, name: str, value: Any, always_copy: bool = False) -> None:
        """The user's own functions are copied, and libraries' are imported."""
        value = undecorated(value)
        if name in self.values:
            if self.values[name] is not value:
                raise Unreadable
            return
        self.values[name] = value
        if inspect.ismodule(value):
            self.heading.append(f"import {_imported_as(value, name)}")
            file = getattr(value, "__file__", None)
            if file and is_users(file):  # send the module itself, since a worker may lack it or have another
                cloudpickle.register_pickle_by_value(value)
                self.bound[name] = value
        elif inspect.isfunction(value) and (always_copy or is_users(value.__code__.co_filename)):
            self._copy(name, value)
        elif _is_importable(value):
            self.heading.append(f"from {value.__module__} import {_imported_as(value, name)}")
        else:
            self._write_out(name, value)

    def _write_out(self, name: str, value: Any) -> None:
        if not isinstance(value, int | float | str | np.generic):
            self.bound[name] = value  # the function may change it, and its author expects to see that
        text = _literal(value)
        if text is None:
            self.complete = False
            self.bound[name] = value
        else:
            self.heading.append(f"{name} = {text}")

    def _copy(self, name: str, function: Any) -> None:
        node = definition_of(function)
        if node is None or hasattr(function, "__wrapped__"):
            raise Unreadable
        self.copied[name] = function
        lines = linecache.getlines(function.__code__.co_filename)[node.lineno - 1 : node.end_lineno]
        text = textwrap.dedent("".join(lines))
        scope = scope_of(function)
        signature = [node.args, node.returns] if node.returns else [node.args]
        used = {part.id for tree in signature for part in ast.walk(tree) if isinstance(part, ast.Name)}
        for default, value in zip(node.args.defaults, function.__defaults__ or (), strict=False):
            if isinstance(default, ast.Name):  # it may have had another value when the function was defined
                self.define(default.id, value)
                used.discard(default.id)
        for each in sorted((used | global_names(function.__code__)) & scope.keys()):
            self.define(each, scope[each])
        self.body += [*GAP, *enumerate(text.splitlines(), node.lineno)]
        if name != node.name:
            self.body += [*GAP, (0, f"{name} = {node.name}")]


def _imported_as(value: Any, name: str) -> str:
    return name if name == value.__name__ else f"{value.__name__} as {name}"


def _defaults(function: Any) -> str:
    return repr((function.__defaults__, function.__kwdefaults__))


def global_names(code: Any) -> set[str]:
    """The names that code looks up outside itself."""
    names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    inner = (global_names(constant) for constant in code.co_consts if inspect.iscode(constant))
    return names.union(code.co_freevars, *inner)


def _is_importable(value: Any) -> bool:
    """Whether `from its_module import its_name` would give this very object."""
    module_name = getattr(value, "__module__", None)
    module = sys.modules.get(str(module_name))
    name = getattr(value, "__name__", "")
    return module_name != "__main__" and hasattr(module, name) and getattr(module, name) is value


def _literal(value: Any) -> str | None:
    """Python text that gives this value, or None if there is none."""
    if isinstance(value, np.ndarray) and value.size <= SMALL_ARRAY:
        items = _literal(value.tolist())
        if items:
            return f'__import__("numpy").array({items}, "{value.dtype}")'
    if isinstance(value, np.generic):
        return _literal(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    try:
        return repr(value) if ast.literal_eval(repr(value)) == value else None
    except (ValueError, SyntaxError):
        return None
