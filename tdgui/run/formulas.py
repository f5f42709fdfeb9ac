"""One of an algorithm's expressions as a formula: in the book's symbols, and with the numbers that it had."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from tdgui.learning.explaining.updates import Values, Whole, number_of
from tdgui.learning.parameters import PARAMETERS
from tdgui.learning.structures.checks import MASKED, TOO_LARGE

SHOWN_TERMS = 6
USUAL_DIGITS = 4
MOST_DIGITS_APART = 10  # numbers that are closer than this may look the same
EXACT_DIGITS = 15  # a decimal with up to this many comes back from a float as it was typed
ALL_DIGITS = 16  # stands for as many as it takes to give the very same float
LARGEST_DENOMINATOR = 40  # of a probability that is written as a fraction
SYMBOLS = {
    "beta": "β",
    "delta": "δ",
    "eta": "η",
    "theta": "θ",
    "kappa": "κ",
    "mu": "μ",
    "pi": "π",
    "sigma": "σ",
    "tau": "τ",
    "omega": "ω",
    "td_error": "δ",
    "average_reward": "R̄",
}
SYMBOLS |= {name: parameter.symbol for name, parameter in PARAMETERS.items() if parameter.symbol}
LOGIC, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(7)  # how tightly each kind of expression binds
OPERATORS: dict[type, tuple[str, int, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", SUM, operator.add),
    ast.Sub: ("−", SUM, operator.sub),
    ast.Mult: ("×", PRODUCT, operator.mul),
    ast.Div: ("/", PRODUCT, operator.truediv),
    ast.Pow: ("^", POWER, operator.pow),
    ast.Lt: ("<", COMPARISON, operator.lt),
    ast.LtE: ("≤", COMPARISON, operator.le),
    ast.Gt: (">", COMPARISON, operator.gt),
    ast.GtE: ("≥", COMPARISON, operator.ge),
    ast.Eq: ("is", COMPARISON, operator.eq),
    ast.NotEq: ("is not", COMPARISON, operator.ne),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"max": max, "min": min, "abs": abs}
# Calls that are clearer in words.
PHRASES = {
    "alphas.at": SYMBOLS["alpha"],
    "e.mark": "the visit",
    "episode.pop(0)": "the oldest step that waits",
    "episode.pop()": "the latest step that waits",
    "model.sample": "a remembered step",
}
SUMMARIES = {"max": "max", "amax": "max", "min": "min", "argmax": "argmax", "mean": "mean", "sum": "Σ"}


class Text(NamedTuple):
    text: str
    binding: int = ATOM
    value: Any = None  # what it comes to, as printed

    def as_operand(self, binding: int) -> str:
        """The text, in brackets if it binds less tightly than the operator beside it."""
        return self.text if self.binding >= binding else f"({self.text})"


def number(value: float | None, digits: int = USUAL_DIGITS) -> str:
    """A number for display. A missing, infinite or masked one is a dash."""
    if value is None or not math.isfinite(value) or value == MASKED:
        return "–"
    value = float(value) + 0.0  # turns −0 into 0
    if digits >= ALL_DIGITS:
        text = repr(value).removesuffix(".0")
    elif 10**digits - 0.5 <= abs(value) < 1e9:  # 12,345 is easier to read than 1.234e+04
        text = f"{value:,.0f}"
    else:
        text = f"{value:.{digits}g}"
    return text.replace("-", "−")


def digits_apart(*values: float) -> int:
    """How many digits it takes for numbers that differ to look different."""
    for digits in range(USUAL_DIGITS, MOST_DIGITS_APART + 1):
        texts = {number(value, digits) for value in values}
        if len(texts) == len(set(values)):
            return digits
    return USUAL_DIGITS


def vector_of(value: Any) -> Any:
    """The numbers of a row or an array of one dimension, or else None."""
    if isinstance(value, Values):
        return value.values
    return value if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf" else None


class Formula:
    """`values` holds what each part of an expression came to."""

    def __init__(self, values: dict[ast.AST, Any]) -> None:
        self.values = values

    def value(self, node: ast.AST) -> Any:
        return node.value if isinstance(node, ast.Constant) else number_of(self.values.get(node))

    def taken(self, node: ast.expr) -> ast.expr:
        """Of `x if test else y`, the side that was used."""
        while isinstance(node, ast.IfExp) and node.test in self.values:
            node = node.body if self.values[node.test] else node.orelse
        return node

    def symbols(self, node: ast.expr) -> Text:
        node = self.taken(node)
        value = self.values.get(node)
        if pair := self._dot_product_sides(node):
            return Text("Σ " + " ".join(self.symbols(each).text.replace("·", "a") for each in pair), PRODUCT)
        if isinstance(node, ast.Name) and isinstance(value, Whole) and value.name:
            return Text(f"{value.name}(S)" if len(value.cell) == 1 else f"{value.name}(S,A)")
        if isinstance(node, ast.Name):
            return Text(SYMBOLS.get(node.id, node.id))
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            return Text(number(node.value, EXACT_DIGITS))
        if isinstance(node, ast.Subscript):
            return self._cell(node)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Attribute):
            return Text(f"{self.symbols(node.value).as_operand(ATOM)}.{node.attr}")
        if isinstance(node, ast.BoolOp):
            word = " and " if isinstance(node.op, ast.And) else " or "
            return Text(word.join(self.symbols(each).as_operand(COMPARISON) for each in node.values), LOGIC)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return Text("−" + self.symbols(node.operand).as_operand(POWER), SUM)
        if operation := _operation(node):
            left = self.symbols(operation.left)
            right = self.symbols(operation.right)
            # A product is written side by side, as in γ λ, unless that would read as two words or two numbers.
            reads_as_words = re.search(r"\w\w$", left.text) is not None and right.text[0].isalpha()
            side_by_side = isinstance(operation.kind, ast.Mult) and not (right.text[0].isdigit() or reads_as_words)
            return _joined(left, operation.kind, right, " " if side_by_side else "")
        return Text(ast.unparse(node), ATOM if isinstance(node, ast.Tuple | ast.List) else LOGIC)

    def _cell(self, node: ast.Subscript) -> Text:
        base = self.values.get(node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        index = ",".join(self.symbols(part).text for part in parts)
        if isinstance(base, Whole) and base.name:
            is_a_row = isinstance(self.values.get(node), Values)
            return Text(f"{base.name}({index},·)" if is_a_row else f"{base.name}({index})")
        around = self.symbols(node.value).as_operand(ATOM)
        return Text(around.replace("·", index) if "·" in around else f"{around}[{index}]")

    def _call(self, node: ast.Call) -> Text:
        name = _called(node)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
        first_argument = node.args[0] if node.args else None
        row = receiver if receiver and self._vector(receiver) is not None else first_argument  # row.max() or max(row)
        if name in SUMMARIES and row and self._vector(row) is not None:
            return Text(f"{SUMMARIES[name]} {self.symbols(row).as_operand(ATOM)}", SIGN)
        if phrase := PHRASES.get(ast.unparse(node)) or PHRASES.get(ast.unparse(node.func)):
            return Text(phrase)
        is_a_method = receiver is not None and not isinstance(self.values.get(receiver), ModuleType)
        arguments = [self.symbols(each).text for each in node.args] + [ast.unparse(each) for each in node.keywords]
        return Text(f"{ast.unparse(node.func) if is_a_method else name}({', '.join(arguments)})")

    def _vector(self, node: ast.expr) -> Any:
        return vector_of(self.values.get(node))

    def _dot_product_sides(self, node: ast.expr) -> list[ast.expr] | None:
        """The two sides of an expression that is written as a dot product, and whose value is one."""
        sides = _written_as_dot_product(node)
        if len(sides) != 2:
            return None
        left, right = map(self._vector, sides)
        if left is None or right is None or len(left) != len(right):
            return None
        return sides if math.isclose(left @ right, self.value(node), rel_tol=1e-9, abs_tol=1e-9) else None

    def numbers(self, node: ast.expr, digits: int) -> Text | None:
        """The expression with numbers in place of its names. None where a part of it is not a number."""
        node = self.taken(node)
        sides = self._dot_product_sides(node)
        if sides and digits <= EXACT_DIGITS:
            pairs = zip(*map(self._vector, sides), strict=True)
            terms = [(x, y) for x, y in pairs if x and y]
            if 0 < len(terms) <= SHOWN_TERMS:
                products = [_joined(printed(x, digits), ast.Mult(), printed(y, digits), "×") for x, y in terms]
                return Text(" + ".join(each.text for each in products), SUM, sum(each.value for each in products))
        if operation := _operation(node):
            left = self._operand(operation.left, digits)
            right = self._operand(operation.right, digits)
            if left and right:
                return _joined(left, operation.kind, right)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS:
            arguments = [self.numbers(each, digits) for each in node.args]
            given = [argument for argument in arguments if argument]
            if given and len(given) == len(node.args) and not node.keywords:
                value = FUNCTIONS[node.func.id](*(each.value for each in given))
                return Text(f"{node.func.id}({', '.join(each.text for each in given)})", ATOM, value)
        value = self.value(node)
        return printed(value, digits) if isinstance(value, int | float) and abs(value) < TOO_LARGE else None

    def _operand(self, node: ast.expr, digits: int) -> Text | None:
        """In a sum, a comparison counts as 1 or 0."""
        is_a_flag = isinstance(node, ast.Compare) and isinstance(self.value(node), bool)
        return printed(self.value(node), digits) if is_a_flag else self.numbers(node, digits)


def printed(value: float, digits: int) -> Text:
    """A number as text, with the value that a reader would take that text for."""
    text = str(int(value)).replace("-", "−") if isinstance(value, int) else number(value, digits)
    return Text(text, SUM if value < 0 else ATOM, float(text.replace("−", "-").replace(",", "")))


def printed_chance(chance: float, digits: int) -> Text:
    """A third is 1/3, and a fifth is 0.2."""
    fraction = Fraction(chance).limit_denominator(LARGEST_DENOMINATOR)
    is_that_fraction = abs(fraction - chance) < 1e-9 * chance
    has_three_decimals = 1000 % fraction.denominator == 0
    if is_that_fraction and not has_three_decimals and digits < 10:  # the fraction is only sure to 9 digits
        return Text(str(fraction), PRODUCT, float(fraction))
    return printed(chance, digits)


def _called(node: ast.Call) -> str:
    """The function's own name: `dot` for `np.dot(x, y)`."""
    return ast.unparse(node.func).rpartition(".")[2]


def _written_as_dot_product(node: ast.expr) -> list[ast.expr]:
    """The x and y of `x @ y`, `dot(x, y)`, `x.dot(y)`, `expected(x, y)`, `sum(x * y)` or `(x * y).sum()`."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        return [node.left, node.right]
    if not isinstance(node, ast.Call):
        return []
    arguments = [node.func.value, *node.args] if isinstance(node.func, ast.Attribute) else node.args
    if _called(node) in ("expected", "dot"):
        return arguments[-2:]
    summed = arguments[-1] if _called(node) == "sum" and arguments else None
    if isinstance(summed, ast.BinOp) and isinstance(summed.op, ast.Mult):
        return [summed.left, summed.right]
    return []


class Operation(NamedTuple):
    left: ast.expr
    kind: ast.AST  # one of the OPERATORS
    right: ast.expr


def _operation(node: ast.expr) -> Operation | None:
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        return Operation(node.left, node.op, node.right)
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in OPERATORS:
        return Operation(node.left, node.ops[0], node.comparators[0])
    return None


def _joined(left: Text, kind: ast.AST, right: Text, between: str = "") -> Text:
    """Two texts and an operator as one text. `between` is written in place of the operator's usual sign."""
    sign, binding, function = OPERATORS[type(kind)]
    between = between or (sign if binding == POWER else f" {sign} ")
    regroups = isinstance(kind, ast.Add | ast.Mult) and not right.text.startswith("−")  # a + (b + c) is a + b + c
    left_binding = binding + 1 if binding == POWER else binding  # (a^b)^c keeps its brackets
    right_binding = binding if regroups else binding + 1  # and so does a − (b − c)
    text = left.as_operand(left_binding) + between + right.as_operand(right_binding)
    with np.errstate(all="ignore"):
        value = None if left.value is None else function(np.float64(left.value), right.value).item()
    return Text(text, binding, value)
