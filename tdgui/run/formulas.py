"""One of an algorithm's expressions as a formula: in the book's symbols, and with the numbers that it had."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from tdgui.learning.explaining.updates import Values, Whole, number_of
from tdgui.learning.parameters import PARAMETERS
from tdgui.learning.structures.checks import MASKED, TOO_LARGE

SHOWN_TERMS = 6
GREEK = dict(
    zip(
        ("beta", "delta", "eta", "theta", "kappa", "mu", "pi", "sigma", "tau", "omega", "td_error"),
        "βδηθκμπστωδ",
        strict=True,
    )
)
SYMBOLS = GREEK | {"average_reward": "R̄"}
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

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def number(value: float | None, digits: int = 4) -> str:
    if value is None or not math.isfinite(value) or value == MASKED:
        return "–"
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"
    if digits > 15:
        text = repr(float(value) + 0.0).removesuffix(".0")
    return text.replace("-", "−")


def digits_apart(*values: float) -> int:
    """How many digits it takes for numbers that differ to look different."""
    return next((d for d in range(4, 11) if len({number(value, d) for value in values}) == len(set(values))), 4)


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
        if pair := self._weighted(node):
            return Text("Σ " + " ".join(self.symbols(each).text.replace("·", "a") for each in pair), PRODUCT)
        if isinstance(node, ast.Name) and isinstance(value, Whole) and value.name:
            return Text(f"{value.name}({'S,A'[: 2 * len(value.cell) - 1]})")
        if isinstance(node, ast.Name):
            return Text(SYMBOLS.get(node.id, node.id))
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            return Text(number(node.value, 15))
        if isinstance(node, ast.Subscript):
            return self._cell(node)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Attribute):
            return Text(f"{self.symbols(node.value).within(ATOM)}.{node.attr}")
        if isinstance(node, ast.BoolOp):
            word = " and " if isinstance(node.op, ast.And) else " or "
            return Text(word.join(self.symbols(each).within(COMPARISON) for each in node.values), LOGIC)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return Text("−" + self.symbols(node.operand).within(POWER), SUM)
        if parts := _operation(node):
            left = self.symbols(parts[0])
            right = self.symbols(parts[2])
            reads_as_words = re.search(r"\w\w$", left.text) is not None and right.text[0].isalpha()
            side_by_side = isinstance(parts[1], ast.Mult) and not (right.text[0].isdigit() or reads_as_words)
            return _joined(left, parts[1], right, " " if side_by_side else "")
        return Text(ast.unparse(node), ATOM if isinstance(node, ast.Tuple | ast.List) else LOGIC)

    def _cell(self, node: ast.Subscript) -> Text:
        base = self.values.get(node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        index = ",".join(self.symbols(part).text for part in parts)
        if isinstance(base, Whole) and base.name:
            return Text(f"{base.name}({index}{',·' * isinstance(self.values.get(node), Values)})")
        around = self.symbols(node.value).within(ATOM)
        return Text(around.replace("·", index) if "·" in around else f"{around}[{index}]")

    def _call(self, node: ast.Call) -> Text:
        name = _called(node)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
        row = receiver if receiver and vector_of(self.values.get(receiver)) is not None else next(iter(node.args), None)
        if name in SUMMARIES and row and vector_of(self.values.get(row)) is not None:
            return Text(f"{SUMMARIES[name]} {self.symbols(row).within(ATOM)}", SIGN)
        if phrase := PHRASES.get(ast.unparse(node)) or PHRASES.get(ast.unparse(node.func)):
            return Text(phrase)
        is_a_method = receiver is not None and not isinstance(self.values.get(receiver), type(ast))
        arguments = [self.symbols(each).text for each in node.args] + [ast.unparse(each) for each in node.keywords]
        return Text(f"{ast.unparse(node.func) if is_a_method else name}({', '.join(arguments)})")

    def _weighted(self, node: ast.expr) -> list[ast.expr] | None:
        """The two sides of a dot product, however it is written."""
        sides: list[ast.expr] = []
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
            sides = [node.left, node.right]
        elif isinstance(node, ast.Call):
            given = [*([node.func.value] if isinstance(node.func, ast.Attribute) else []), *node.args]
            if _called(node) in ("expected", "dot"):
                sides = given[-2:]
            elif _called(node) == "sum" and given and isinstance(given[-1], ast.BinOp):
                sides = [given[-1].left, given[-1].right] if isinstance(given[-1].op, ast.Mult) else []
        vectors = [vector_of(self.values.get(side)) for side in sides]
        if len(vectors) != 2 or vectors[0] is None or vectors[1] is None or len(vectors[0]) != len(vectors[1]):
            return None
        return sides if math.isclose(vectors[0] @ vectors[1], self.value(node), rel_tol=1e-9, abs_tol=1e-9) else None

    def numbers(self, node: ast.expr, digits: int) -> Text | None:
        """None where a part of it is not a number."""
        node = self.taken(node)
        if (pair := self._weighted(node)) and digits <= 15:
            terms = [xy for xy in zip(*(vector_of(self.values[side]) for side in pair), strict=True) if all(xy)]
            if 0 < len(terms) <= SHOWN_TERMS:
                products = [_joined(printed(x, digits), ast.Mult(), printed(y, digits), "×") for x, y in terms]
                return Text(" + ".join(each.text for each in products), SUM, sum(each.value for each in products))
        if parts := _operation(node):
            left = self._operand(parts[0], digits)
            right = self._operand(parts[2], digits)
            if left and right:
                return _joined(left, parts[1], right)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS:
            given = [found for each in node.args if (found := self.numbers(each, digits))]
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
    text = str(int(value)).replace("-", "−") if isinstance(value, int) else number(value, digits)
    return Text(text, SUM if value < 0 else ATOM, float(text.replace("−", "-").replace(",", "")))


def printed_chance(chance: float, digits: int) -> Text:
    """A third is 1/3, and a fifth is 0.2."""
    fraction = Fraction(chance).limit_denominator(40)
    recurs = abs(fraction - chance) < 1e-9 * chance and 1000 % fraction.denominator and digits < 10
    return Text(str(fraction), PRODUCT, float(fraction)) if recurs else printed(chance, digits)


def _called(node: ast.Call) -> str:
    return ast.unparse(node.func).rpartition(".")[2]


def _operation(node: ast.expr) -> tuple[ast.expr, ast.AST, ast.expr] | None:
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        return node.left, node.op, node.right
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in OPERATORS:
        return node.left, node.ops[0], node.comparators[0]
    return None


def _joined(left: Text, kind: ast.AST, right: Text, between: str = "") -> Text:
    sign, binding, work = OPERATORS[type(kind)]
    between = between or (sign if binding == POWER else f" {sign} ")
    regroups = isinstance(kind, ast.Add | ast.Mult) and not right.text.startswith("−")  # a + (b + c) is a + b + c
    text = left.within(binding + (binding == POWER)) + between + right.within(binding + (not regroups))
    with np.errstate(all="ignore"):
        value = None if left.value is None else work(np.float64(left.value), right.value).item()
    return Text(text, binding, value)
