"""A step's arithmetic: the algorithm's own lines, whoever wrote them, with the numbers that they had."""

import ast
from typing import Any, NamedTuple

from tdgui.functions.recording import Executed
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import Whole, number_of, written
from tdgui.learning.structures.checks import TOO_LARGE
from tdgui.run.formulas import ALL_DIGITS, SHOWN_TERMS, USUAL_DIGITS, Formula, digits_apart, number, vector_of
from tdgui.run.indices import Indices
from tdgui.worlds.world import World

# Where many lines lead to the first update, only the first and the last few are shown.
FIRST_LINES = 3
LAST_LINES = 5
LINES_AFTER = 6  # shown after the first update
GAP = "…"
ROUNDING = 1e-13  # of a value: an error this small is in its last digits


class Line(NamedTuple):
    """`name` = `symbols` = `numbers` = `result`. Any part but the name may be empty."""

    name: str
    symbols: str = ""
    numbers: str = ""
    result: str = ""
    kind: str = "variable"  # or "update" (the step's first), "write", "test" or "action"


def arithmetic(step: Step, world: World | None = None) -> list[Line]:
    """The lines that led to the step's first update, and a few after it. Empty while a method waits.

    Given the `world`, states and actions are shown by their names.
    """
    if step.before is None:
        return []
    statements = [statement for statement in step.statements if _has_numbers(statement)]
    if step.update not in statements:  # the lines that made it could not be followed
        return [Line(f"{step.table}", result=number(step.after), kind="update")]
    place = statements.index(step.update)
    shown = [*_lines_before(statements, place), step.update, *_lines_after(statements, place)]
    table_writes = [statement for statement in statements if _writes_q_or_v(statement)]
    if table_writes and not set(table_writes) & set(shown):  # always show what happened to the table that acts
        shown.append(table_writes[0])
    indices = Indices(step, world) if world else None
    return [Line(GAP) if statement is None else _line(statement, step, indices) for statement in shown]


def _lines_before(statements: list[Executed], place: int) -> list[Executed | None]:
    """The statements to show before the one at `place`. None stands for those that are left out."""
    before: list[Executed | None] = [*statements[:place]]
    if len(before) > FIRST_LINES + LAST_LINES + 1:
        before[FIRST_LINES:-LAST_LINES] = [None]
    return before


def _lines_after(statements: list[Executed], place: int) -> list[Executed | None]:
    """The statements to show after the one at `place`. None ends them where there are too many, or a loop repeats."""
    seen = {statement.node for statement in statements[: place + 1]}
    after: list[Executed | None] = []
    for statement in statements[place + 1 :]:
        if len(after) == LINES_AFTER or statement.node in seen:
            return [*after, None]
        after.append(statement)
        seen.add(statement.node)
    return after


def _writes_q_or_v(statement: Executed) -> bool:
    write = written(statement)
    if write is None:
        return False
    _, table, _ = write
    return table.name in ("Q", "V")


def _has_numbers(statement: Executed) -> bool:
    """Whether a statement has numbers to show. A test of flags alone has none: the lines that follow it say enough."""
    node = statement.node
    if isinstance(node, ast.If):
        return any(isinstance(part, ast.Compare) for part in ast.walk(node.test))
    if isinstance(node, ast.Expr):
        return any(isinstance(result, Whole) for result in statement.results.values())
    numeric = [x for x in statement.results.values() if isinstance(x, int | float) or vector_of(x) is not None]
    return bool(numeric or written(statement))


def _line(statement: Executed, step: Step, indices: Indices | None) -> Line:
    node: Any = statement.node
    formula = Formula(_tidied(statement.values, step))
    index_name = indices.name if indices else lambda *_: ""
    results = {target: x for target, x in _tidied(statement.results, step).items() if ast.unparse(target) != "_"}
    target, result = next(iter((results or statement.results).items()))
    if isinstance(node, ast.If):
        numbers = _numbers(formula, node.test, bool(result), USUAL_DIGITS) if isinstance(node.test, ast.Compare) else ""
        return Line("if", formula.symbols(node.test).text, numbers, "yes" if result else "no", "test")
    if isinstance(node, ast.Expr):
        cell = formula.symbols(target).text
        return Line(formula.symbols(node.value).text, cell, result=number(number_of(result)), kind="action")
    if len(statement.results) > 1:
        names = ", ".join(formula.symbols(each).text for each in results)
        values = ", ".join(index_name(each, value) or _shown(value) for each, value in results.items())
        return Line(names, formula.symbols(node.value).text, result=values)

    expression = ast.BinOp(target, node.op, node.value) if isinstance(node, ast.AugAssign) else node.value
    result = number_of(result)
    writes = written(statement) is not None
    digits = digits_apart(formula.value(target), result) if writes else USUAL_DIGITS
    name = "it returns" if isinstance(node, ast.Return) else formula.symbols(target).text
    numbers = _numbers(formula, expression, result, digits) if isinstance(result, int | float) else ""
    if not numbers and statement in step.gains:
        expression, formula = _along_features(statement, target, step.gains[statement])
        numbers = _numbers(formula, expression, result, digits)
    if statement is step.update:
        kind = "update"
    elif writes:
        kind = "write"
    else:
        kind = "variable"
    symbols = formula.symbols(expression).text
    index = "" if numbers else index_name(target, result)
    return Line(name, "" if symbols == name else symbols, numbers, index or _shown(result, digits), kind)


def _tidied(values: dict[Any, Any], step: Step) -> dict[Any, Any]:
    """An error that is only rounding is shown as 0, and not as the difference of two numbers of 16 digits."""
    if not (step.td_error and step.before and abs(step.td_error) < ROUNDING * abs(step.before)):
        return values
    return {node: 0.0 if isinstance(x, float) and x == step.td_error else x for node, x in values.items()}


def _along_features(statement: Executed, cell: Any, gain: float) -> tuple[ast.expr, Formula]:
    """What a write does to its own cell: the change is made to the weights, along x, and so comes back times x·x."""
    node: Any = statement.node
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub):
        sign = node.op
        change = node.value
    else:
        new_value = ast.BinOp(cell, node.op, node.value) if isinstance(node, ast.AugAssign) else node.value
        sign = ast.Add()
        change = ast.BinOp(new_value, ast.Sub(), cell)
    squared_length = ast.Name("‖x‖²")
    expression = ast.BinOp(cell, sign, ast.BinOp(change, ast.Mult(), squared_length))
    return expression, Formula(statement.values | {squared_length: gain})


def _numbers(formula: Formula, expression: ast.expr, result: float, result_digits: int) -> str:
    """An expression with as many digits as it takes to come to its result as printed."""
    for digits in range(result_digits, ALL_DIGITS + 1):
        found = formula.numbers(expression, digits)
        if found and number(found.value, result_digits) == number(result, result_digits):
            return "" if found.text == _shown(found.value, digits) else found.text
    return ""


def _shown(value: Any, digits: int = USUAL_DIGITS) -> str:
    vector = vector_of(value)
    if vector is not None:
        items = ["–" if item < -TOO_LARGE else number(item, 3) for item in vector[:SHOWN_TERMS].tolist()]
        if len(vector) > SHOWN_TERMS:
            items.append(GAP)
        return f"({', '.join(items)})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value, digits) if isinstance(value, int | float) else getattr(value, "name", GAP)


def line_text(line: Line) -> str:
    if line.kind == "test":
        return f"if {line.symbols}: " + ", ".join(filter(None, [line.numbers, line.result]))
    if line.kind == "action":
        return f"{line.name}: {line.symbols} = {line.result}"
    parts = filter(None, [line.name, line.symbols, line.numbers, line.result])
    return " = ".join(dict.fromkeys(parts))  # a part that repeats an earlier one is left out
