"""The usual TD target, compiled without its branch.

The processor cannot foresee which step ends an episode, and each wrong guess costs as much as two steps in lanes. So
where both sides of `… if terminated else …` can be worked out harmlessly, both are, and the answer is picked after.
"""

import ast

from tdgui.functions import syntax

PICK = "_either"  # what the function's new text calls `either`
# None of these can fail, change anything or give other than a number.
HARMLESS = {"reward", "gamma", "V[next_state]", "Q[next_state, next_action]", "Q[next_state].max()"}


def unbranch_targets(learn: ast.FunctionDef) -> None:
    supplied = _supplied(learn)
    for statement in learn.body:
        match statement:
            case ast.Assign(value=ast.IfExp(ast.Name("terminated") as terminated, at_the_end, otherwise) as target):
                names = {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
                if names <= supplied and _is_harmless(at_the_end) and _is_harmless(otherwise):
                    statement.value = syntax.call(PICK, terminated, at_the_end, otherwise)


def _supplied(learn: ast.FunctionDef) -> set[str]:
    """The parameters that hold what the loop gave them throughout."""
    parameters = [each.arg for each in learn.args.args]
    without_defaults = parameters[: len(parameters) - len(learn.args.defaults)]
    assigned = {node.id for node in ast.walk(learn) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return set(without_defaults) - assigned


def _is_harmless(side: ast.expr) -> bool:
    match side:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
            return _is_harmless(left) and _is_harmless(right)
        case ast.Constant(int() | float()):
            return True
    return ast.unparse(side) in HARMLESS
