"""Watching a function run in the interpreter: which lines ran, and the value of every part of them."""

import ast
import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tdgui.functions import syntax

WATCHED = ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp


@dataclass(eq=False)
class Executed:
    """One statement, once."""

    node: ast.stmt  # of an `if`, only the test is recorded
    values: dict[ast.AST, Any]  # of the parts that were evaluated; for an assignment's target, its value before
    sources: dict[str, "Executed"]  # the statements that gave its variables their values
    loop: ast.stmt | None  # the innermost loop around it
    results: dict[ast.expr, Any] = field(default_factory=dict)  # its targets' values afterwards


class StopRecording(BaseException):
    """Stops a function that has shown all that is wanted."""


class Recording:
    """`freeze` turns a value into something that later writes do not change."""

    def __init__(self, freeze: Callable[[Any], Any]) -> None:
        self.freeze = freeze
        self.statements: list[Executed] = []
        self.lines: set[int] = set()

    def add(self, statement: Executed) -> None:
        self.statements.append(statement)


class CallRecorder:
    """What one call of an instrumented function reports to."""

    def __init__(self, recording: Recording, nodes: list[Any]) -> None:
        self.recording = recording
        self.nodes = nodes
        self.values: dict[ast.AST, Any] = {}
        self.sources: dict[str, Executed] = {}

    def see(self, part: int, value: Any) -> Any:
        """Notes the value of a part of the present statement, and passes it on."""
        self.values[self.nodes[part]] = self.recording.freeze(value)
        return value

    def reach(self, first: int, last: int) -> None:
        """Notes that these lines ran."""
        self.recording.lines.update(range(first, last + 1))

    def finish(self, statement: int, loop: int, *results: Any) -> Any:
        """Records the statement. Returns its first result, so that the call can stand for a test or a return value."""
        node = self.nodes[statement]
        frozen = dict(zip(_targets(node), map(self.recording.freeze, results), strict=False))
        executed = Executed(node, self.values, self.sources, self.nodes[loop], frozen)
        self.values = {}
        self.sources = self.sources | dict.fromkeys(_assigned_names(node), executed)
        self.recording.add(executed)
        return results[0] if results else None


_assigned_names = lru_cache(maxsize=4096)(syntax.assigned_names)  # a loop runs the same statements many times


def _targets(node: Any) -> list[ast.expr]:
    """What a statement changes or yields, as far as it can be looked at again without harm."""
    if isinstance(node, ast.If):
        return [node.test]
    if isinstance(node, ast.Return):
        return [node.value] if node.value else []
    if isinstance(node, ast.Expr):
        called = getattr(node.value, "func", None)
        return [called.value] if isinstance(called, ast.Attribute) and isinstance(called.value, ast.Name) else []
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    parts = target.elts if isinstance(target, ast.Tuple) else [target]
    return [part for part in parts if not any(isinstance(x, ast.Call | ast.Starred) for x in ast.walk(part))]


def instrument(function: ast.FunctionDef, nodes: list[Any]) -> None:
    """Makes a function report to a `CallRecorder` from `_frame()`. The parts that it reports are added to `nodes`."""
    originals = dict(zip(ast.walk(function), ast.walk(syntax.copy_of(function)), strict=True))
    loops: dict[ast.AST, ast.AST] = {}  # the innermost around each node, since the walk meets outer loops first
    for loop in ast.walk(function):
        if isinstance(loop, ast.For | ast.While):
            loops |= dict.fromkeys(ast.walk(loop), loop)

    def number(node: Any) -> ast.Constant:
        """Adds a node, as it was before any change, to `nodes`. Returns its index there."""
        nodes.append(originals.get(node))
        return ast.Constant(len(nodes) - 1)

    def report(method: str, at: ast.AST, *arguments: ast.expr) -> ast.Call:
        called = ast.Attribute(ast.Name("_seen", ast.Load()), method, ast.Load())
        return ast.copy_location(ast.Call(called, list(arguments), []), at)

    def watched(node: Any) -> Any:
        """An expression that reports its parts. A target is read, not written."""
        if isinstance(node, (*syntax.INNER_SCOPES, *syntax.COMPREHENSIONS, ast.JoinedStr, ast.NamedExpr)):
            return node
        new = copy.copy(node)
        for name, value in ast.iter_fields(node):
            if name == "ctx":
                new.ctx = ast.Load()
            elif isinstance(value, list):
                setattr(new, name, [watched(item) if isinstance(item, ast.expr) else item for item in value])
            elif isinstance(value, ast.expr) and not (name == "func" and isinstance(value, ast.Name)):
                setattr(new, name, watched(value))
        return report("see", node, number(node), new) if isinstance(node, WATCHED) else new

    def edit(statement: Any) -> list[ast.stmt]:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return [statement]
        reach = syntax.statements(f"_seen.reach({statement.lineno}, {_last_own_line(statement)})", statement)
        where = number(statement), number(loops.get(statement))
        if isinstance(statement, ast.If):
            statement.test = report("finish", statement, *where, watched(statement.test))
        elif isinstance(statement, ast.Return) and statement.value:
            statement.value = report("finish", statement, *where, watched(statement.value))
        elif isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr) and statement.value:
            targets = _targets(statement)
            read = [_as_read(target, statement) for target in targets]
            for target in targets:
                if isinstance(statement, ast.AugAssign) or isinstance(target, ast.Subscript):
                    reach.append(_if_readable(watched(target), statement))
            statement.value = watched(statement.value)
            finish = ast.Expr(report("finish", statement, *where, *read))
            return [*reach, statement, ast.copy_location(finish, statement)]
        return [*reach, statement]

    syntax.edit_statements(function, edit)
    function.body[:0] = syntax.statements("_seen = _frame()", function)


def _last_own_line(statement: Any) -> Any:
    """The last line of a simple statement, or of the header of one that has a body."""
    header = getattr(statement, "test", None) or getattr(statement, "iter", None)
    if header:
        return header.end_lineno
    return statement.lineno if hasattr(statement, "body") else statement.end_lineno


def _if_readable(expression: ast.expr, at: ast.AST) -> ast.stmt:
    """Evaluates an expression and ignores a LookupError, since a dict may lack a key until it is assigned."""
    attempt: Any = syntax.statements("try: 0\nexcept LookupError: pass", at)[0]
    attempt.body[0].value = expression
    return attempt  # type: ignore[no-any-return]


def _as_read(target: ast.expr, at: ast.AST) -> ast.expr:
    """A new expression that reads what `target` writes, and counts as being on the line of `at`."""
    expression = ast.parse(ast.unparse(target), mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, at)
    return expression
