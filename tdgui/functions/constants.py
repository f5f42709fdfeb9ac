"""Replaces the global lists, sets and dicts that a function only reads with tuples, since numba cannot read them."""

import ast
from typing import Any

from tdgui.compiled.jit import inline_allocating
from tdgui.functions.syntax import call

MOST_ITEMS = 1000  # numba's limit for a tuple


class NotConstant(Exception):
    """A value has no form as a tuple of numbers or text."""


@inline_allocating
def value_at(keys: Any, values: Any, key: Any) -> Any:
    for place in range(len(keys)):
        if keys[place] == key:
            return values[place]
    raise KeyError


@inline_allocating
def value_or(keys: Any, values: Any, key: Any, default: Any) -> Any:
    for place in range(len(keys)):
        if keys[place] == key:
            return values[place]
    return default


LOOKUPS = {"_value_at": value_at, "_value_or": value_or}  # the names that the new code uses


def _frozen(value: Any) -> Any:
    if type(value) in (bool, int, float, str):
        return value
    if type(value) not in (list, tuple, set, frozenset) or not 0 < len(value) <= MOST_ITEMS:
        raise NotConstant
    return tuple(map(_frozen, value))


def _items(collection: Any) -> Any:
    """The items as a tuple. numba needs one type to index by a variable, so ints beside floats become floats."""
    items = _frozen(list(collection))
    return tuple(map(float, items)) if set(map(type, items)) == {int, float} else items


class AsTuples(ast.NodeTransformer):
    """Rewrites a function's reads of global collections. `scope` has the names that it takes from outside."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self.scope = scope

    def _outside(self, node: ast.expr) -> Any:
        return self.scope.get(node.id) if isinstance(node, ast.Name) else None

    def _tuple(self, node: ast.expr, kinds: tuple[type, ...] = (list, set, frozenset, dict)) -> ast.expr:
        """A constant in place of a name, if it names a collection of one of these kinds."""
        value = self._outside(node)
        try:
            return ast.copy_location(ast.Constant(_items(value)), node) if type(value) in kinds else node
        except NotConstant:
            return node

    def _lookup(self, function: str, name: ast.expr, arguments: list[ast.expr]) -> ast.expr | None:
        table = self._outside(name)
        if type(table) is not dict:
            return None
        try:
            return call(function, ast.Constant(_items(table)), ast.Constant(_items(table.values())), *arguments)
        except NotConstant:
            return None

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        node.value = self._tuple(node.value, (list,))
        return self._lookup("_value_at", node.value, [node.slice]) or node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = self._tuple(node.comparators[-1])
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._tuple(node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        called = node.func
        name = getattr(called, "attr", getattr(called, "id", ""))
        if isinstance(called, ast.Attribute) and name == "get" and len(node.args) == 2:
            return self._lookup("_value_or", called.value, node.args) or node
        if name in ("len", "enumerate", "zip"):
            node.args = [self._tuple(argument) for argument in node.args]
        if name == "choice":
            node.args = [self._choices(argument) for argument in node.args]
            for keyword in node.keywords:
                keyword.value = self._choices(keyword.value)
        return node

    def _choices(self, node: ast.expr) -> ast.expr:
        """What `rng.choice` picks from, or its probabilities."""
        if not isinstance(node, ast.List):
            return self._tuple(node, (list,))
        return ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)
