"""Changes to a function's syntax tree that keep its meaning. Names that they add start with an underscore."""

import ast
import pickle
from collections.abc import Callable, Collection, Iterator
from typing import Any

INNER_SCOPES = ast.FunctionDef, ast.Lambda, ast.ClassDef
COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


def copy_of(function: ast.FunctionDef) -> ast.FunctionDef:
    copied: ast.FunctionDef = pickle.loads(pickle.dumps(function))  # several times as quick as `copy.deepcopy`
    return copied


def statements(text: str, at: ast.AST) -> list[ast.stmt]:
    """New statements that count as being on another's line."""
    body = ast.parse(text).body
    for statement in body:
        for node in ast.walk(statement):
            ast.copy_location(node, at)
    return body


def call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), arguments[-1])


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside one, less those that have variables of their own."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*INNER_SCOPES, *COMPREHENSIONS)):
            yield from own_nodes(child)


def assigned_names(statement: ast.AST) -> list[str]:
    """The variables that a simple statement gives a value."""
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return []
    return [node.id for node in own_nodes(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _cell_assignments(tree: ast.AST, name: str) -> Iterator[ast.Assign]:
    """The statements `name[...] = ...`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).startswith(f"{name}["):
            yield node


def _mentions(tree: ast.AST, name: str) -> int:
    return sum(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))


def is_only_assigned(tree: ast.AST, name: str) -> bool:
    """Whether a table's cells are given values, and it is used in no other way."""
    return 0 < _mentions(tree, name) == len(list(_cell_assignments(tree, name)))


def is_ever_replaced(tree: ast.AST, name: str) -> bool:
    """Whether some line gives a table's cell a value without reading that table."""
    return any(not _mentions(statement.value, name) for statement in _cell_assignments(tree, name))


def edit_statements(node: Any, edit: Callable[[ast.stmt], list[ast.stmt]]) -> None:
    """Replaces each statement inside a node, at any depth, by what `edit` returns for it."""
    for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        edit_statements(part, edit)
    for name in ("body", "orelse", "finalbody"):
        edited = []
        for statement in getattr(node, name, ()):
            if not isinstance(statement, INNER_SCOPES):
                edit_statements(statement, edit)
            edited += edit(statement)
        if edited:
            setattr(node, name, edited)


def watch_loops(function: ast.FunctionDef) -> None:
    """Lets every loop be stopped when it has run too long."""

    def edit(statement: ast.stmt) -> list[ast.stmt]:
        if isinstance(statement, ast.While | ast.For):
            check = f"_turns += 1; _began = _watch(_turns, _began, {statement.lineno})"
            statement.body[:0] = statements(check, statement)
        return [statement]

    if any(isinstance(node, ast.While | ast.For) for node in own_nodes(function)):
        edit_statements(function, edit)
        function.body[:0] = statements("_turns = 0; _began = 0.0", function)


def return_more(function: ast.FunctionDef, kept: Collection[str], summed: Collection[str] | None) -> None:
    """Makes a function return a tuple: its result, then the final values of the variables in `kept`.

    With `summed`, the result is instead the total size of all the values that variables of those names were given.
    """
    more = "".join(f" float({name})," for name in kept)

    def edit(statement: ast.stmt) -> list[ast.stmt]:
        if isinstance(statement, ast.Return):
            (new,) = statements(f"return _total,{more}", statement)
            value = statement.value or ast.Constant(None)
            if summed is None:
                new.value.elts[0] = value  # type: ignore[attr-defined]
                return [new]
            return [ast.copy_location(ast.Expr(value), statement), new]
        if isinstance(statement, ast.AugAssign):
            return [statement]
        sizes = [f"_total += _size({name})" for name in assigned_names(statement) if name in (summed or ())]
        return [statement, *statements("\n".join(sizes), statement)]

    needs_a_return = summed is not None or not _always_returns(function.body)
    if needs_a_return and not isinstance(function.body[-1], ast.Return):
        function.body += statements("return", function.body[-1])
    edit_statements(function, edit)
    function.body[:0] = statements("_total = 0.0", function)


def _always_returns(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _always_returns(last.body) and _always_returns(last.orelse)
    return isinstance(last, ast.Return | ast.Raise)


def check_assignments(function: ast.FunctionDef) -> None:
    """Makes it an error, as in Python, to read a variable that only some paths give a value."""
    # A variable is certain if a top-level statement assigns it first, and doubtful if a branch or a loop does.
    certain = {argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)}
    doubtful: set[str] = set()
    for statement in function.body:
        certain |= set(assigned_names(statement)) - doubtful
        doubtful |= {name for node in own_nodes(statement) for name in assigned_names(node)} - certain
    for node in ast.walk(function):  # loops and comprehensions assign their variables in other ways
        if isinstance(node, ast.For | ast.comprehension | ast.NamedExpr):
            doubtful -= {part.id for part in ast.walk(node.target) if isinstance(part, ast.Name)}

    class Reads(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            if node.id not in doubtful or not isinstance(node.ctx, ast.Load):
                return node
            return call("_assigned", node, ast.copy_location(ast.Name(f"_has_{node.id}", ast.Load()), node))

    def edit(statement: ast.stmt) -> list[ast.stmt]:
        names = [name for name in assigned_names(statement) if name in doubtful]
        if isinstance(statement, ast.AugAssign):
            checks = "\n".join(f"_assigned(0, _has_{name})" for name in names)
            return [*statements(checks, statement), statement]
        flags = "\n".join(f"_has_{name} = True" for name in names)
        return [statement, *statements(flags, statement)]

    Reads().visit(function)
    edit_statements(function, edit)
    function.body[:0] = statements("\n".join(f"_has_{name} = False" for name in sorted(doubtful)), function)


def _is_everything(index: ast.AST) -> bool:
    return isinstance(index, ast.Slice) and not (index.lower or index.upper or index.step)


class WholeRows(ast.NodeTransformer):
    """`Q[s, :]` becomes `Q[s]`."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.slice, ast.Tuple) and len(node.slice.elts) == 2 and _is_everything(node.slice.elts[1]):
            node.slice = node.slice.elts[0]
        return node


class ForNumba(ast.NodeTransformer):
    """Hands NumPy real arrays in place of structs, and respells what numba lacks.

    `takes_structs` says whether a called expression can be given structs. `methods` are the structs' own.
    """

    def __init__(self, local: Collection[str], takes_structs: Callable[[ast.expr], bool], methods: Collection[str]):
        self.local = local
        self.takes_structs = takes_structs
        self.methods = methods

    def plain(self, node: ast.expr) -> ast.expr:
        """The expression, wrapped in a call that makes it an array if it could be a struct."""
        if isinstance(node, ast.Name):
            may_be_a_struct = node.id in self.local
        elif isinstance(node, ast.Call):
            may_be_a_struct = isinstance(node.func, ast.Name) and node.func.id == "_assigned"
        else:
            may_be_a_struct = isinstance(node, ast.Subscript | ast.IfExp)
        return call("_plain", node) if may_be_a_struct else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.MatMult):
            node.left = self.plain(node.left)
            node.right = self.plain(node.right)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        node.operand = self.plain(node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ops[0], ast.Is | ast.IsNot):
            node.left = self.plain(node.left)
            node.comparators = [self.plain(each) for each in node.comparators]
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        as_they_are = self.takes_structs(node.func) and not node.keywords
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr not in self.methods:
            node.func.value = self.plain(node.func.value)
        if not as_they_are:
            node.args = [self.plain(argument) for argument in node.args]
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self.plain(node.iter)
        return node

    visit_comprehension = visit_For

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        target = node.targets[0]
        if isinstance(target, ast.Subscript) and _is_everything(target.slice) and isinstance(node.value, ast.Constant):
            return statements(f"{ast.unparse(target.value)}.fill({node.value.value!r})", node)[0]
        self.generic_visit(node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        """`Q[s] += x` becomes `Q[s] = Q[s] + x`, where looking at `Q[s]` twice does no harm."""
        self.generic_visit(node)
        target = node.target
        if isinstance(target, ast.Subscript) and all(isinstance(x, ast.Name) for x in (target.value, target.slice)):
            before = ast.copy_location(ast.Subscript(target.value, target.slice, ast.Load()), node)
            after = ast.BinOp(self.plain(before), node.op, self.plain(node.value))
            return ast.copy_location(ast.Assign([target], ast.copy_location(after, node)), node)
        return node
