"""Finding the update among the statements that an algorithm ran: which cell moved, and towards what target."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from tdgui.compiled.jit import Array
from tdgui.functions.recording import Executed


class Whole(NamedTuple):
    """A table, or a multiple of one, as a statement saw it."""

    name: str  # "" for a multiple
    value: float  # at this step's state and action
    cell: tuple[int, ...]  # which that is
    estimates: bool = False  # whether it is learned, or starts from `initial_q`


class Values(NamedTuple):
    """A row of a table, as a statement saw it."""

    table: Whole
    state: int
    values: Array


class Update(NamedTuple):
    statement: Executed
    table: str
    cell: tuple[int, ...]
    before: float
    after: float
    alpha: float
    target: float | None  # None if the code names none
    td_error: float | None


def cell_of(node: ast.AST, values: dict[ast.AST, Any]) -> tuple[Whole, tuple[int, ...]] | None:
    """The table and the cell that an expression is, if it is one. A whole table counts as this step's cell."""
    if isinstance(node, ast.Name) and isinstance(whole := values.get(node), Whole):
        return whole, whole.cell
    if not isinstance(node, ast.Subscript):
        return None
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    index: Any = tuple(part.value if isinstance(part, ast.Constant) else values.get(part) for part in parts)
    index = index[0] if isinstance(index[0], tuple) else index
    if not all(isinstance(each, int) for each in index):  # a slice, or several cells
        return None
    base = values.get(node.value)
    if isinstance(base, Values):
        return base.table, (base.state, *index)
    return (base, index) if isinstance(base, Whole) and len(index) == len(base.cell) else None


def written(statement: Executed) -> tuple[ast.expr, Whole, tuple[int, ...]] | None:
    """The target, the table and the cell of a statement that writes one."""
    if isinstance(statement.node, ast.Assign | ast.AugAssign):
        for target in statement.results:
            is_a_write = isinstance(statement.node, ast.AugAssign) or isinstance(target, ast.Subscript)
            if is_a_write and (found := cell_of(target, statement.values)):
                return target, *found
    return None


def number_of(value: Any) -> Any:
    return value.value if isinstance(value, Whole) else value


def first_update(statements: list[Executed], alpha: float) -> Update | None:
    """The first write that moves a cell towards a target; failing that, the first write to an estimate."""
    writes = [(statement, *found) for statement in statements if (found := written(statement))]
    estimates = [write for write in writes if write[2].estimates]
    aimed = ((write, error) for write in writes if (error := _error_in(write[0], write[2].name, write[3])))
    write, error = next(aimed, (estimates[0] if estimates else None, None))
    if write is None:
        return None
    statement, target, table, cell = write
    # A rule may take several lines over one cell.
    last = [each for each in writes if (each[2].name, each[3], each[0].loop) == (table.name, cell, statement.loop)]
    final = last[-1] if statement.loop is None else write
    before = float(number_of(statement.values[target]))
    after = float(number_of(final[0].results[final[1]]))
    return Update(statement, table.name, cell, before, after, _alpha_in(statement, alpha), *(error or (None, None)))


def _parts(statement: Executed, seen: set[Executed] | None = None) -> Iterator[tuple[ast.AST, Executed]]:
    """The parts of a statement's value, then those of the statements that its variables came from."""
    seen = set() if seen is None else seen
    seen.add(statement)
    nodes = [node for node in ast.walk(statement.node.value) if node in statement.values]  # type: ignore[attr-defined]
    yield from ((node, statement) for node in nodes)
    for node in nodes:
        source = statement.sources.get(node.id) if isinstance(node, ast.Name) else None
        if source and source not in seen and len(seen) < 50:
            yield from _parts(source, seen)


def names_behind(statement: Executed) -> set[str]:
    """The variables and parameters that a statement's value came from."""
    return {node.id for node, _ in _parts(statement) if isinstance(node, ast.Name)}


def _error_in(statement: Executed, table: str, cell: tuple[int, ...]) -> tuple[float, float] | None:
    """The target and δ, where the new value depends on some `target − cell`."""
    for node, where in _parts(statement):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and _is_cell(node.right, where, table, cell):
            target: Any = node.left.value if isinstance(node.left, ast.Constant) else where.values.get(node.left)
            if isinstance(where.values[node], float) and target is not None:
                return float(target), float(where.values[node])
    return None


def _is_cell(node: ast.AST, statement: Executed, table: str, cell: tuple[int, ...]) -> bool:
    while isinstance(node, ast.Name) and (source := statement.sources.get(node.id)):
        if not isinstance(source.node, ast.Assign):
            return False
        node = source.node.value
        statement = source
    found = cell_of(node, statement.values) if isinstance(node, ast.Subscript) else None
    return found is not None and (found[0].name, found[1]) == (table, cell)


def _alpha_in(statement: Executed, usual: float) -> float:
    """The α that a statement got from `alphas.at`, or else the step's."""
    for node, where in _parts(statement):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "alphas.at":
            return float(where.values[node])
    return usual
